"""How the inputs are read.

One value holds all of it. Commands make it from their flags, workers get it with the context, and
records and journals store it. This module imports little, since `obx --help` needs it.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from obx.base.files import StrPath
from obx.base.options import Option
from obx.base.passwords import is_url

if TYPE_CHECKING:
    from obx.models.options import ModelOptions
    from obx.space.attributes import Category
    from obx.spec.spec import Spec
    from obx.tables.database import Database
    from obx.tables.sources import TableFile

_OF_THE_MODEL = "classes", "threshold", "columns", "category_codes", "cuts"
_OF_THE_ONTOLOGY = "language", "ignore_missing_imports", "logic", "skos"
OF_THE_SPEC = *_OF_THE_ONTOLOGY, "missing"


@dataclass(frozen=True, repr=False)
class Setup:
    encoding: Annotated[str, Option("The table's text encoding.", "NAME")] = "utf-8-sig"
    missing: Annotated[
        "Sequence[Category] | None",
        Option("The table's own spellings of a missing value.", "?,-9", syntax="names"),
    ] = None

    classes: Annotated[
        "Sequence[Category] | None",
        Option("The classes' names, where the model file has none.", "A,B", syntax="names"),
    ] = None
    threshold: Annotated[
        float | None, Option("The probability from which the second class wins.", "P")
    ] = None
    columns: Annotated[
        Sequence[str] | None,
        Option("The attribute of each column of an unnamed model.", "A,B", syntax="names"),
    ] = None
    category_codes: Annotated[
        bool, Option("Values are the codes of categories that have no names.")
    ] = False
    cuts: Annotated[
        Sequence[float] | None,
        Option("Make bands of a regressor's value, or of a probability.", "X,…", syntax="numbers"),
    ] = None
    trust_pickle: Annotated[bool, Option("Load a pickle or joblib model, which runs its code.")] = (
        False
    )
    proofs: Annotated[bool, Option("With --no-proofs, any model that predicts will do.")] = True

    language: Annotated[str, Option("The language of the labels.", "TAG")] = "en"
    ignore_missing_imports: Annotated[bool, Option("Go on without imports that are not found.")] = (
        False
    )
    logic: Annotated[str, Option("horn keeps defined classes.", "horn|dl-lite")] = "horn"
    skos: Annotated[bool, Option("Read a thesaurus's concepts as classes.")] = False
    database: Annotated[
        "str | Database | None",
        Option("The database whose tables the mappings join.", "URL", syntax="text"),
    ] = None

    def __repr__(self) -> str:
        return f"<Setup {self.stored()}>"

    @property
    def model_keywords(self) -> dict[str, Any]:
        """What `Explainer` and `check` are told about the model."""
        return self._fields(*_OF_THE_MODEL, "trust_pickle")

    @property
    def spec_keywords(self) -> dict[str, Any]:
        """What `load_spec` is told."""
        return self._fields(*OF_THE_SPEC, "database")

    @property
    def ontology_keywords(self) -> dict[str, Any]:
        return self._fields(*_OF_THE_ONTOLOGY)

    def model_options(self) -> "ModelOptions":
        from obx.models.options import ModelOptions

        return ModelOptions(**self._fields(*_OF_THE_MODEL))

    def checked(self) -> "Setup":
        """The same, with the user's lists and arrays copied into plain tuples."""
        return replace(self, **vars(self.model_options()))

    def with_columns_described(self, source: object, loaded: object) -> "Setup":
        """The same, with the `columns` that the model's folder gives, unless the user gave some."""
        from obx.models.loading import described_columns

        described = described_columns(source, loaded) if self.columns is None else None
        return replace(self, columns=tuple(described)) if described else self

    def load_spec(self, path: StrPath) -> "Spec":
        from obx.spec.loading import load_spec

        return load_spec(path, **self.spec_keywords)

    def table(self, location: str, name: str | None = None, sql: str | None = None) -> "TableFile":
        """A file; or from the database at a URL, the table of this `name` or the query `sql`."""
        from obx.tables.held_rows import HeldRows
        from obx.tables.sources import TableFile

        source = HeldRows.of(location, name, sql) if is_url(location) else Path(location)
        return TableFile(source, self.encoding)

    def stored(self) -> dict[str, dict[str, Any]]:
        """The JSON form. It leaves out `trust_pickle` and `database`, which no file may decide for
        its reader."""
        return {"model": self._fields(*_OF_THE_MODEL, "proofs"), "spec": self._fields(*OF_THE_SPEC)}

    @staticmethod
    def from_stored(stored: Mapping[str, Mapping[str, Any]], trust_pickle: bool) -> "Setup":
        return Setup(**stored["model"], **stored["spec"], trust_pickle=trust_pickle)

    def _fields(self, *names: str) -> dict[str, Any]:
        return {name: getattr(self, name) for name in names}
