"""Finding an imported ontology on disk: through a catalog, or among the files alongside."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from urllib.parse import unquote, urljoin, urlsplit
from xml.etree import ElementTree
from xml.parsers.expat import ExpatError

from obx.base.errors import OntologyError
from obx.base.files import reading
from obx.ontology.lexicon import OBO
from obx.ontology.read.syntaxes import file_triples
from obx.ontology.read.triples import Triples, is_iri
from obx.ontology.read.xml_check import check_xml
from obx.ontology.terms import OWL, RDF

CATALOG = "catalog-v001.xml"

_IN_CATALOG = "{urn:oasis:names:tc:entity:xmlns:xml:catalog}"
_SUFFIXES = {".jsonld", ".nt", ".obo", ".ofn", ".omn", ".owl", ".owx", ".rdf", ".ttl", ".xml"}
_HEADER_BYTES = 20_000


def normal_iri(iri: str) -> str:
    """An ontology's IRI without the ending that its importers add or drop at will."""
    return iri.rstrip("/#")


def declared_iris(triples: Triples) -> set[str]:
    """The IRIs and version IRIs by which a document can be imported."""
    names = [iri for iri, kind in triples.pairs(RDF + "type") if kind == OWL + "Ontology"]
    names += (str(version) for _, version in triples.pairs(OWL + "versionIRI"))
    return {normal_iri(iri) for iri in names if is_iri(iri)}


def find_import(iri: str, folders: Sequence[Path]) -> tuple[Path, Triples] | None:
    from urllib.request import url2pathname

    catalogued = (location for folder in folders for location in _catalog_locations(iri, folder))
    for location in *catalogued, iri:
        url = urlsplit(location)
        # On Windows, even a look at //host/share reaches the network.
        is_local = not url.netloc and not re.match(r"[/\\]{2}", unquote(url.path))
        if url.scheme == "file" and is_local:
            path = Path(url2pathname(url.path))
            if path.is_file():
                return path, file_triples(path)
    for folder in folders:
        if found := _find_in_folder(iri, folder):
            return found
    return None


def _catalog_locations(iri: str, folder: Path) -> Iterator[str]:
    path = folder / CATALOG
    if not path.is_file():
        return
    with reading(path):
        data = path.read_bytes()
    try:
        check_xml(data)
    except (ExpatError, OntologyError, LookupError, ValueError) as error:
        raise OntologyError(f"cannot read {path}: {error}") from error
    catalog = ElementTree.fromstring(data)
    for entry in catalog.iter(_IN_CATALOG + "uri"):
        if normal_iri(entry.get("name", "")) == normal_iri(iri):
            yield urljoin(path.as_uri(), entry.get("uri", ""))
    for entry in catalog.iter(_IN_CATALOG + "rewriteURI"):
        start = entry.get("uriStartString")
        if start is not None and iri.startswith(start):
            yield urljoin(path.as_uri(), entry.get("rewritePrefix", "") + iri.removeprefix(start))


def _find_in_folder(iri: str, folder: Path) -> tuple[Path, Triples] | None:
    """A file that declares this IRI, or one that is named after it and declares none."""
    wanted = normal_iri(iri)
    stem = _unzipped_name(Path(wanted.replace("#", "/"))).stem
    with reading(folder):
        files = [p for p in folder.iterdir() if _unzipped_name(p).suffix.lower() in _SUFFIXES]

    def is_named_after_iri(path: Path) -> bool:
        return _unzipped_name(path).stem == stem

    likeliest_first = sorted(files, key=lambda path: (not is_named_after_iri(path), path))
    for path in filter(Path.is_file, likeliest_first):
        if is_named_after_iri(path):
            triples = file_triples(path)
            declared = declared_iris(triples)
            # An OBO file's import by a bare name comes as a fragment of its own IRI.
            if wanted.startswith(OBO) and "#" in wanted:
                return path, triples
            # An OBO file declares the IRI of its OWL release.
            if not declared or declared & {wanted, wanted.removesuffix(".obo") + ".owl"}:
                return path, triples
        elif path.name != CATALOG and wanted.encode() in _header(path):
            try:
                triples = file_triples(path)
            except OntologyError:
                continue  # It only happens to lie in this folder.
            if wanted in declared_iris(triples):
                return path, triples
    return None


def _unzipped_name(path: Path) -> Path:
    return Path(path.name.removesuffix(".gz"))


def _header(path: Path) -> bytes:
    with reading(path), path.open("rb") as file:
        return file.read(_HEADER_BYTES)
