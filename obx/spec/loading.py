"""A specification from a file or a text.

>>> parse_spec('''
... attribute age: integer 0..120
... age >= 65 -> Senior
... ''')
<Spec specification: 1 attributes, 1 mappings, 1 classes>
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING, Any

from obx.base.collector import collector_paused
from obx.base.errors import LimitError, ObxError, import_extra
from obx.base.files import StrPath, fingerprint, read_text
from obx.ontology.ontology import Ontology
from obx.ontology.read.loading import load_ontology
from obx.space.attributes import Category
from obx.space.model_columns import ModelColumns
from obx.spec.lines import Lines
from obx.spec.ontology_lines import path_in, read_classes
from obx.spec.reading import SpecReader
from obx.spec.spec import Classes, Spec, Unfitted
from obx.tables.database import Database
from obx.tables.spelt_gaps import listed_spellings

if TYPE_CHECKING:
    from sqlalchemy import URL

MAX_SPEC_BYTES = 5_000_000

# Takes the arguments of `load_ontology`.
OntologyLoader = Callable[..., Ontology]

_OF_THE_ONTOLOGY = "language", "ignore_missing_imports", "logic", "skos"
_OTHER_FILES = {
    "a model, which goes after --model": "skops json ubj pkl pickle joblib rule cbm",
    "a table, from which “obx init --data” drafts one": "csv tsv xlsx xlsm parquet pq",
    "an ontology, which a specification names in an “ontology” line": "ttl owl rdf ofn omn obo",
    "standard mappings, which a specification names in a “mappings” line": "obda r2rml",
}


def load_spec(
    path: StrPath,
    *,
    ontologies: Sequence[Any] = (),
    language: str = "en",
    ignore_missing_imports: bool = False,
    logic: str = "horn",
    skos: bool = False,
    missing: Iterable[Category] | None = None,
    database: "str | URL | Database | None" = None,
) -> Spec:
    """Read a `.obx` file and the ontologies that it names.

    `ontologies` adds more: paths, Owlready2 ontologies or rdflib graphs. Labels are taken in
    `language`. The `logic` horn keeps defined classes, and dl-lite is the paper's. `skos` reads a
    thesaurus's concepts as classes. `missing` lists the tables' own spellings of a missing value,
    such as "?" or -9. `database` is the URL of the tables that its `mappings` lines join. Whether
    the specification is consistent is checked by `Explainer` and `check`.
    """
    options = _options(language, ignore_missing_imports, logic, skos, missing, database)
    lines = None
    try:
        lines = Lines(read_text(path, MAX_SPEC_BYTES), str(path))
        spec = _read(lines, Path(path).parent, ontologies, load_ontology, options)
        # With ontologies from the caller, files alone cannot make the specification again.
        files = {} if ontologies else _fingerprints(fingerprint(path), spec)
        return replace(spec, files=files, options=options)
    except ObxError as error:
        kind = _other_kind_of_file(Path(path))
        if kind is None or (lines and lines["attribute"]):
            raise
        message = f"{path} is not a specification, which is a .obx file; it seems to be {kind}"
        raise type(error)(message) from None


def parse_spec(
    text: str,
    *,
    ontologies: Sequence[Any] = (),
    language: str = "en",
    ignore_missing_imports: bool = False,
    logic: str = "horn",
    skos: bool = False,
    missing: Iterable[Category] | None = None,
    database: "str | URL | Database | None" = None,
) -> Spec:
    """Like `load_spec`, from text; `ontology` lines are relative to the working folder."""
    if len(text) > MAX_SPEC_BYTES:
        raise LimitError(f"the specification is longer than {MAX_SPEC_BYTES:,} characters")
    options = _options(language, ignore_missing_imports, logic, skos, missing, database)
    lines = Lines(text, "specification")
    spec = _read(lines, Path(), ontologies, load_ontology, options)
    return replace(spec, options=options)


def spec_as_if_saved(text: str, path: Path, options: dict[str, Any], load: OntologyLoader) -> Spec:
    """What `load_spec` would give if the file had this text. Its ontologies come from `load`."""
    content = text.encode(errors="replace")
    if len(content) > MAX_SPEC_BYTES:
        raise LimitError(f"{path} would be larger than the limit of {MAX_SPEC_BYTES:,} bytes")
    lines = Lines(text.removeprefix("\ufeff"), path.name)
    options = {**options, "database": Database.at(options["database"])}
    spec = _read(lines, path.parent, (), load, options)
    own = str(path.resolve()), sha256(content).hexdigest()
    return replace(spec, files=_fingerprints(own, spec), options=options)


@collector_paused()
def fitted_to(spec: Spec, columns: ModelColumns) -> Spec:
    """The specification with its coded attributes as a model with these columns reads them."""
    if spec.unfitted is None or spec.columns == columns:
        return spec
    lines = Lines(spec.unfitted.text, spec.source)
    fitted = SpecReader(lines, spec.unfitted.classes, columns, _missing(spec.options)).read()
    kept = {name: getattr(spec, name) for name in ("warnings", "files", "options", "unfitted")}
    return replace(fitted, columns=columns, **kept)


@collector_paused()
def _read(
    lines: Lines, folder: Path, extra: Sequence[Any], load: OntologyLoader, options: dict[str, Any]
) -> Spec:
    naming = lines["ontology"]
    sources = [*(folder / path_in(line) for line in naming), *extra]
    loaded = None
    with lines.gathering_problems(naming[0].place() if len(naming) == 1 else None):
        loaded = load(sources, **{name: options[name] for name in _OF_THE_ONTOLOGY})
    classes = _classes(lines, folder, loaded, not sources, options) if loaded else None
    spec = SpecReader(lines, classes, ModelColumns(), _missing(options)).read()
    is_coded = spec.space.sets or any(attribute.coded for attribute in spec.space.plain)
    return replace(spec, unfitted=Unfitted(lines.text, classes)) if classes and is_coded else spec


def _classes(
    lines: Lines, folder: Path, loaded: Ontology, declares_by_use: bool, options: dict[str, Any]
) -> Classes | None:
    """None if the mappings cannot be read."""
    if not lines["mappings"]:
        return read_classes(lines, loaded, declares_by_use)
    import_extra("sqlglot", "databases", "a “mappings” line")
    from obx.spec.mappings_lines import classes_with_mappings

    with lines.gathering_problems(lines["mappings"][0].place()):
        return classes_with_mappings(lines, folder, loaded, declares_by_use, options)
    return None


def _options(
    language: str,
    ignore_missing_imports: bool,
    logic: str,
    skos: bool,
    missing: Iterable[Category] | None,
    database: "str | URL | Database | None",
) -> dict[str, Any]:
    return {
        "language": language,
        "ignore_missing_imports": ignore_missing_imports,
        "logic": logic,
        "skos": skos,
        "missing": listed_spellings(missing) or None,
        "database": Database.at(database),
    }


def _missing(options: Mapping[str, Any]) -> tuple[Category, ...]:
    return tuple(options.get("missing") or ())


def _fingerprints(own: tuple[str, str], spec: Spec) -> dict[str, tuple[str, str]]:
    files = {"specification": own}
    for number, file in enumerate(spec.ontology.files, 1):
        files[f"ontology {number}"] = fingerprint(file)
    for number, file in enumerate(spec.imported.files if spec.imported else (), 1):
        files[f"mappings {number}"] = fingerprint(file)
    return files


def _other_kind_of_file(path: Path) -> str | None:
    """What the file seems to be by its suffix, if that is a model, a table or an ontology."""
    suffix = path.suffix.lower().removeprefix(".")
    for kind, suffixes in _OTHER_FILES.items():
        if suffix in suffixes.split() and path.is_file():
            return kind
    return None
