"""An imported model: obx's exact copy beside the original."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, NamedTuple

from obx.base.errors import Caveat, ModelError
from obx.space.attributes import Category, Instance
from obx.space.space import Space

if TYPE_CHECKING:
    from obx.models.calibrated_mean import CalibratedMean
    from obx.models.forms import Floats, Form

ScoreMethod = Literal["predict_proba", "decision_function", "predict"]
# A classifier's scores come from the first of these that it has.
SCORE_METHODS: tuple[ScoreMethod, ...] = "predict_proba", "decision_function"

NEEDS_PROOFS = "this needs proofs, and an Explainer with proofs=False only measures"
ONLY_MEASURED = "with proofs=False the model is only measured, and nothing is proved"
WITHOUT_PROOFS = (
    "For measured answers, write obx.Explainer(model, spec, data=table, proofs=False), or give "
    "--no-proofs --data TABLE to reasons, why-not, sensitivity, monotone, compare, summary or "
    "report"
)


class LackingAttributeError(ModelError):
    """The model reads a column that is no attribute."""


class Decision(NamedTuple):
    """`score` is the predicted class's probability. Where the class has none, it is the model's own
    number, such as its decision function; and None if the model has no number at all."""

    predicted: int
    score: float | None


class Outputs(NamedTuple):
    """The library's class of each instance, and its score of each class if it has any. Bands all
    have the model's one number."""

    classes: list[int]
    scores: "Floats | None"


@dataclass(frozen=True)
class Opaque:
    """The form of a model that is not copied. It may read the attributes that are `used`."""

    predict: Callable[[Sequence[Instance]], list[int]]
    used: frozenset[int]


@dataclass(frozen=True, eq=False)
class Model:
    """`classes` are the model's own labels, as plain Python values.

    `replay` predicts through the library that made the model, where `form.predict` uses the copy.
    Both give positions in `classes`. `scores` are the library's too, with a column for each class;
    they come from the method that it is `scored_by`, and with none they are 1 and 0. Where the
    classes are bands that the user has cut in one number, `response` gives that number.
    A model that cannot say which number stood for a gap names the attributes that it was
    `trained_with_gaps` in; for any other model that is None.
    `digest` is equal, in any process, for equal copies. Those may still part at a tie, unless their
    `decision` is equal too, which names the threshold or calibration.
    `space` is the specification's, with the values that the model was trained on. `columns` names
    the attribute that feeds each column of a model that has no names for them. Where the classes
    are bands of one probability or score, `recut` gives the model with other `cuts`.
    """

    description: str
    classes: tuple[Category, ...]
    form: "Form | CalibratedMean | Opaque"
    replay: Callable[[Sequence[Instance]], list[int]]
    scores: Callable[[Sequence[Instance]], "Floats"]
    digest: str
    space: Space
    columns: tuple[str, ...] | None = None
    caveats: tuple[Caveat, ...] = ()
    warnings: tuple[str, ...] = ()
    cuts: tuple[float, ...] = ()
    recut: Callable[[Sequence[float]], "Model"] | None = None
    decision: str = ""
    scored_by: ScoreMethod | None = None
    response: Callable[[Sequence[Instance]], "Floats"] | None = None
    # Whether a step of its pipeline computes with a column, as a scaler does.
    has_arithmetic: bool = False
    trained_with_gaps: frozenset[int] | None = None
    # Instances near the model's boundaries, on which the copy was checked.
    probes: Sequence[Instance] = ()
    scored_decisions: Callable[[Sequence[Instance]], list[Decision]] | None = None
    scored_outputs: Callable[[Sequence[Instance]], Outputs] | None = None

    def decisions(self, instances: Sequence[Instance]) -> list[Decision]:
        """The library's class and score of each instance."""
        if self.scored_decisions and instances:
            return self.scored_decisions(instances)
        return [Decision(predicted, None) for predicted in self.replay(instances)]

    def outputs(self, instances: Sequence[Instance]) -> Outputs:
        """In as few calls to the library as it allows."""
        if self.scored_outputs:
            return self.scored_outputs(instances)
        return Outputs(self.replay(instances), None)


def class_labels(
    own: tuple[Category, ...], given: tuple[Category, ...] | None
) -> tuple[Category, ...]:
    """The model's own labels, or the user's names for them, in the same order."""
    if given is None:
        return own
    listed = ", ".join(map(str, own))
    if len(given) != len(own) or len(set(given)) != len(own):
        raise ModelError(
            f"the model has {len(own)} classes ({listed}); give {len(own)} different names, "
            f"not {', '.join(map(str, given)) or 'none'}"
        )
    if given != own and set(given) == set(own):
        raise ModelError(f"the model's classes are {listed}, in that order; do not reorder them")
    return given
