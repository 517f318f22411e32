"""The model and the table that a user hands over, before any attribute is known."""

import copy
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from typing import Any

from obx.base.errors import SpecError
from obx.base.files import StrPath
from obx.context.consistency import require_consistent
from obx.context.setup import Setup
from obx.models.loading import (
    infer_space,
    input_columns,
    load_model,
    model_columns,
    model_fingerprint,
)
from obx.models.rules import RuleFile
from obx.space.attributes import Value
from obx.space.model_columns import ModelColumns
from obx.spec.loading import fitted_to
from obx.spec.spec import Spec
from obx.tables.foreign import as_pandas, is_frame, spread_sample
from obx.tables.sources import TableFile, TableSource, attribute_order, distinct_cells


@dataclass(frozen=True)
class Sources:
    """If the `loaded` model came from a file, `model_file` has its path and its SHA-256.

    If the `data` was made from an `array`, that is kept: other attributes name its columns anew.
    If it `is_stand_in`, it only has the form of the real data, whose codes had these `spellings`.
    """

    setup: Setup
    loaded: Any
    model_file: tuple[str, str] | None
    data: "TableSource | None"
    array: Any = None
    is_stand_in: bool = False
    spellings: Mapping[str, Collection[Value]] = field(default_factory=dict)

    @staticmethod
    def load(model: Any, data: "TableSource | None", setup: Setup) -> "Sources":
        setup = setup.checked()
        loaded = load_model(model, trust_pickle=setup.trust_pickle)
        model_file = model_fingerprint(model) if isinstance(model, str | PathLike) else None
        return Sources(setup.with_columns_described(model, loaded), loaded, model_file, data)

    @property
    def is_opaque(self) -> bool:
        """Whether the model is left uncopied. A rule is its own copy."""
        return not self.setup.proofs and not isinstance(self.loaded, RuleFile)

    @property
    def held_data(self) -> TableFile | None:
        """The data, if it is the snapshot of a file or of a database's table."""
        return self.data if isinstance(self.data, TableFile) and self.data.is_held else None

    @property
    def sample(self) -> Any:
        """Enough rows of a frame to show its dtypes; None if the data is no frame."""
        return spread_sample(self.data) if is_frame(self.data) else None

    def specification(self, spec: Spec | StrPath) -> Spec:
        """A specification that is fitted to the model, and proved to be consistent."""
        read = spec if isinstance(spec, Spec) else self.setup.load_spec(spec)
        return require_consistent(self.fitted(read))

    def fitted(self, spec: Spec) -> Spec:
        return fitted_to(spec, self.columns_for(spec)) if spec.unfitted else spec

    def columns_for(self, spec: Spec) -> ModelColumns:
        """What the specification's coded attributes need to know of the model."""
        order = self.setup.columns or (None if spec.space.sets else spec.space.declared_names)
        if self.is_opaque:
            columns = ModelColumns(dict.fromkeys(self._opaque_names(spec), ()))
        else:
            columns = model_columns(self.loaded, order)
        if self.is_stand_in:
            return replace(columns, spellings=self.spellings)
        has_headers = is_frame(self.data) or isinstance(self.data, TableFile | str | PathLike)
        if self.data is None or not has_headers or isinstance(self.loaded, RuleFile):
            return columns
        coded = [attribute.name for attribute in spec.space.plain if attribute.coded]
        unspelt = [name for name in coded if not columns.trained.get(name)]
        return replace(columns, spellings={own: distinct_cells(self.data, own) for own in unspelt})

    def _opaque_names(self, spec: Spec) -> Sequence[str]:
        """A model that does not name its columns gets the table's."""
        from obx.models.opaque_inputs import input_names

        named = self.setup.columns or input_names(self.loaded)
        return named or ([] if self.data is None else attribute_order(spec.space, self.data))

    def with_named_columns(self) -> "Sources":
        """The same, where an array has become a frame with the model's columns."""
        if is_frame(self.data) or not hasattr(self.data, "shape"):
            return self
        names = self.setup.columns or (None if self.is_opaque else input_columns(self.loaded))
        return replace(self, data=as_pandas(self.data, None, names), array=copy.copy(self.data))

    def as_given(self) -> "Sources":
        """The reverse of `with_named_columns`."""
        return self if self.array is None else replace(self, data=self.array, array=None)

    def inferred_spec(self) -> Spec:
        """A specification with no terms, whose attributes are as the data shows them."""
        if not is_frame(self.data):
            raise SpecError("give a specification, or a DataFrame as data= to take one from")
        frame = as_pandas(self.data, None)
        if self.is_opaque:
            from obx.models.opaque_inputs import opaque_space

            return Spec("data", opaque_space(self.loaded, frame, self.setup.columns))
        return Spec("data", infer_space(self.loaded, frame, self.setup.columns))


def require_spec(spec: object) -> None:
    if not isinstance(spec, Spec | str | PathLike):
        hint = "pass a table as data=" if hasattr(spec, "columns") else "the model comes first"
        raise SpecError(f"a specification is a Spec or a path, not {type(spec).__name__}; {hint}")
