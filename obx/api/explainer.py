"""The `Explainer`: one model, one specification, and every question about them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

from obx.api.questions.explaining import ExplainingQuestions
from obx.api.questions.querying import QueryingQuestions
from obx.api.questions.recourse import RecourseQuestions
from obx.api.questions.reviewing import ReviewingQuestions
from obx.api.questions.validating import ValidatingQuestions
from obx.base.files import StrPath
from obx.base.waiting import waiting
from obx.context.setup import Setup

if TYPE_CHECKING:
    from obx.space.attributes import Category
    from obx.spec.spec import Spec
    from obx.tables.sources import TableSource


class Explainer(
    ExplainingQuestions,
    RecourseQuestions,
    ReviewingQuestions,
    ValidatingQuestions,
    QueryingQuestions,
):
    """Explains and proves the decisions of one model.

    `model` is a fitted estimator, a Pipeline, a booster or a model file's path. `data` is a table
    by which explanations are ranked; without `spec`, the attributes are taken from it. `classes`
    names the classes where the model does not, and `threshold` is the probability from which a
    model of two classes gives the second. A pickle runs code, so it needs `trust_pickle`.
    `cuts` make bands of a regressor's prediction, or of the second class's probability; a value at
    a cut is in the upper band.

    For a model fitted without names, `columns` names the attribute of each column.
    `category_codes` states that, where a model has lost its categories' names, the values are
    their codes. With `proofs=False`, anything that predicts will do, and gets `reasons` only.

    Every question has a `timeout` in seconds, or None. When it passes, on Ctrl-C, or at a
    `Cancellation`, the answer holds what is proved so far. An Explainer can be pickled, and used
    from several threads.
    """

    def __init__(
        self,
        model: Any,
        spec: "Spec | StrPath | None" = None,
        data: "TableSource | None" = None,
        *,
        classes: "Sequence[Category] | None" = None,
        threshold: float | None = None,
        trust_pickle: bool = False,
        columns: Sequence[str] | None = None,
        category_codes: bool = False,
        proofs: bool = True,
        cuts: Sequence[float] | None = None,
    ) -> None:
        from obx.context.inputs import Inputs
        from obx.context.sources import Sources, require_spec

        setup = Setup(
            classes=classes,
            threshold=threshold,
            trust_pickle=trust_pickle,
            columns=columns,
            category_codes=category_codes,
            proofs=proofs,
            cuts=cuts,
        )
        if spec is not None:
            require_spec(spec)
        with waiting("Reading the model, the specification and the data"):
            sources = Sources.load(model, data, setup)
            if spec is None:
                sources = sources.with_named_columns()
                spec = sources.inferred_spec()
            spec = sources.specification(spec)
            self._inputs = Inputs.read(sources, spec.space).with_snapshot()
            self._context = self._inputs.context(spec)

    def __repr__(self) -> str:
        return f"<Explainer: {self._context.model.description}, under {self.spec!r}>"

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._context.prepare()

    @property
    def spec(self) -> "Spec":
        return self._context.spec

    @property
    def classes(self) -> "tuple[Category, ...]":
        return self._context.model.classes

    @property
    def columns(self) -> tuple[str, ...] | None:
        """The attribute that feeds each column of a model that was fitted without names."""
        return self._context.model.columns

    def with_spec(self, spec: "Spec | StrPath") -> Self:
        """An Explainer of the same model, data and options, under another specification.

        Neither the model's file nor the table's is read again. It is quick as long as the
        attributes stay the same. A path is read with the options of this Explainer's specification.
        """
        from obx.context.sources import require_spec

        require_spec(spec)
        with waiting("Reading the specification"):
            sources = replace(self._inputs.sources, setup=self._context.setup)
            inputs, context = self._inputs.under(sources.specification(spec), self._context)
        edited = object.__new__(type(self))
        vars(edited).update(vars(self), _inputs=inputs, _context=context)
        return edited

    def record(self, result: Any, path: StrPath) -> None:
        """Write the claims of a result of `explain`, `reasons`, `why_not` or `verify`, for
        `obx.recheck`. The model and the specification must have come from files."""
        from obx.records.writing import RecordWriter

        RecordWriter(self._inputs, self._context).write(result, path)
