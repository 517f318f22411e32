"""One text of the specification, once it is read."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
from numpy.typing import NDArray

from obx.base.caching import BoundedCache, cached_property
from obx.base.digests import digest
from obx.base.errors import DataError, ObxError, QueryError
from obx.context.context import Context
from obx.context.inputs import Inputs
from obx.context.sources import Sources
from obx.ontology.ontology import Ontology
from obx.ontology.read.loading import load_ontology
from obx.ontology.terms import Term
from obx.space.formulas import Formula
from obx.space.population import Mask, Population
from obx.spec.loading import spec_as_if_saved
from obx.spec.spec import Spec
from obx.workbench.assessment import Assessment
from obx.workbench.document import Document
from obx.workbench.statements import TermStatements

_REMEMBERED_VERSIONS = 8


@dataclass(frozen=True, eq=False)
class Version:
    text: str
    inputs: Inputs
    context: Context

    @property
    def spec(self) -> Spec:
        return self.context.spec

    @property
    def rows(self) -> Population:
        assert self.context.population is not None
        return self.context.population

    @cached_property
    def numbers(self) -> NDArray[np.int64]:
        """The number in the table of each of the `rows`."""
        return self.inputs.row_numbers(self.context)

    @cached_property
    def document(self) -> Document:
        return Document(self.text)

    @cached_property
    def statements(self) -> TermStatements:
        return TermStatements(self.spec, self.document)

    @cached_property
    def declared_parents(self) -> dict[Term, list[Term]]:
        """Those that the specification's own `class` lines give."""
        parents: dict[Term, list[Term]] = defaultdict(list)
        for line in self.spec.class_lines:
            parents[line.term] += line.parents
        return dict(parents)

    @cached_property
    def assessment(self) -> Assessment:
        return Assessment(self.context, self.numbers)

    def counts(self, formula: Formula) -> list[int]:
        """How many rows of each class meet a formula."""
        return self.counts_among(self.rows.meets(formula))

    def counts_among(self, chosen: Mask) -> list[int]:
        predictions = self.context.predictions[chosen]
        return np.bincount(predictions, minlength=len(self.context.model.classes)).tolist()

    def require_prediction(self, position: int) -> None:
        if not 0 <= position < len(self.context.model.classes):
            raise QueryError("The model has no such prediction.")


class Versions:
    """Reads texts of one specification. The model, the table and the ontologies are read again only
    where that is needed."""

    def __init__(self, path: Path, sources: Sources) -> None:
        self._path, self._sources = path, sources
        self._ontologies = _OntologyFiles()
        self._known = BoundedCache(_REMEMBERED_VERSIONS)
        self._latest: Version | None = None
        self._lock = Lock()

    def revision(self, text: str) -> str:
        """It changes with the text, and when an ontology's file does."""
        return digest([ascii(text), str(self._ontologies.changes())])

    def spec(self, text: str) -> Spec:
        """The text as a specification, which may be inconsistent."""
        options = self._sources.setup.spec_keywords
        return spec_as_if_saved(text, self._path, options, self._ontologies.load)

    def known(self, text: str) -> Version | None:
        return self._known.get(self.revision(text))

    def of(self, text: str, spec: Spec | None = None) -> Version:
        """`spec` is what the text gives, if the caller has read it already."""
        revision = self.revision(text)
        if known := self._known.get(revision):
            return known
        with self._lock:
            return self._known.value(revision, lambda: self._read(text, spec or self.spec(text)))

    def if_valid(self, text: str) -> Version | None:
        try:
            return self.of(text)
        except ObxError:
            return None

    def _read(self, text: str, spec: Spec) -> Version:
        spec = self._sources.specification(spec)
        if self._latest:
            inputs, context = self._latest.inputs.under(spec, self._latest.context)
        else:
            inputs = Inputs.read(self._sources, spec.space)
            context = inputs.context(spec)
        if not context.population:
            cause = inputs.rows and inputs.rows.first_error
            raise DataError(
                f"no row of the table fits the specification{f': {cause}' if cause else ''}"
            )
        self._latest = Version(text, inputs, context)
        return self._latest


class _OntologyFiles:
    """Keeps what was loaded, until one of its files is changed."""

    def __init__(self) -> None:
        self._loaded = BoundedCache(2)
        self._stamps: dict[Path, tuple[int, int] | None] = {}
        self._changes = 0

    def load(self, paths: Sequence[Path], **options: Any) -> Ontology:
        key = self.changes(), *paths
        # These are watched even if they do not load.
        self._watch(paths)
        ontology: Ontology = self._loaded.value(key, lambda: load_ontology(paths, **options))
        self._watch(ontology.files)
        return ontology

    def _watch(self, files: Sequence[Path]) -> None:
        self._stamps = {file: _stamp(file) for file in files} | self._stamps

    def changes(self) -> int:
        """How often a file was found changed."""
        stamps = {file: _stamp(file) for file in self._stamps}
        if stamps != self._stamps:
            self._stamps = stamps
            self._changes += 1
        return self._changes


def _stamp(file: Path) -> tuple[int, int] | None:
    try:
        status = file.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size
