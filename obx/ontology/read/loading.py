"""Loading ontologies with their imports. It never reaches the network and never runs code."""

import io
import os
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from obx.base.collector import collector_paused
from obx.base.errors import OntologyError
from obx.ontology.ontology import Ontology
from obx.ontology.read.axioms import read_ontology
from obx.ontology.read.imports import CATALOG, declared_iris, find_import, normal_iri
from obx.ontology.read.rdf import graph_triples, rdflib_triples
from obx.ontology.read.syntaxes import file_triples
from obx.ontology.read.triples import Triples, invalid_iri, is_iri
from obx.ontology.terms import OWL, RDF, RDFS

# A document's triples, and the folders in which to look for its imports.
_OntologyDocument = tuple[Triples, tuple[Path, ...]]


@collector_paused()
def load_ontology(
    sources: Sequence[Any],
    *,
    language: str = "en",
    ignore_missing_imports: bool = False,
    logic: str = "horn",
    skos: bool = False,
) -> Ontology:
    """One ontology from paths, Owlready2 ontologies and rdflib graphs, labelled in `language`."""
    if logic not in ("horn", "dl-lite"):
        raise OntologyError(f"logic is horn or dl-lite, not {logic}")
    files = [Path(source) for source in sources if isinstance(source, str | os.PathLike)]
    documents = [document for source in sources for document in _documents(source)]
    missing = _add_imports(documents, files)
    if missing and not ignore_missing_imports:
        raise OntologyError(
            *(
                f"the import <{iri}> was not found, and obx downloads nothing. Save it beside the "
                f"ontology, list it in {CATALOG}, or go without it: --ignore-missing-imports "
                "(in Python, ignore_missing_imports=True)"
                for iri in missing
            )
        )
    triples = Triples()
    for document, _ in documents:
        triples.update(document)
    tbox, names = read_ontology(triples, language, skos)
    bad = [iri for iri in names.classes | names.roles if " " in iri or '"' in iri]
    if bad:
        warnings.warn(f"{invalid_iri(min(bad))}, or it cannot be named or exported", stacklevel=2)
    return Ontology(
        tbox=tbox,
        lexicon=names,
        missing_imports=missing,
        logic=logic,
        files=tuple(files),
        iris=_ontology_iris(documents[: len(sources)]),
    )


def _ontology_iris(documents: Sequence[_OntologyDocument]) -> tuple[str, ...]:
    typed = (pair for triples, _ in documents for pair in triples.pairs(RDF + "type"))
    return tuple(iri for iri, kind in typed if kind == OWL + "Ontology" and is_iri(iri))


def _documents(source: Any) -> Iterator[_OntologyDocument]:
    if isinstance(source, str | os.PathLike):
        path = Path(source)
        yield file_triples(path), (path.resolve().parent,)
        return
    import owlready2
    import rdflib

    if isinstance(source, rdflib.Graph):
        yield graph_triples(source.triples), ()
    elif isinstance(source, owlready2.Ontology):
        for part in dict.fromkeys([source, *source.indirectly_imported_ontologies()]):
            saved = io.BytesIO()
            part.save(saved, format="ntriples")
            yield rdflib_triples(saved.getvalue(), "turtle", part.base_iri), ()
    else:
        raise OntologyError(
            "an ontology is a path, an Owlready2 ontology or an rdflib graph, "
            f"not {type(source).__name__}"
        )


def _add_imports(documents: list[_OntologyDocument], files: list[Path]) -> tuple[str, ...]:
    """Append each import that is found to `documents` and `files`. Return the others' IRIs."""
    loaded = {normal_iri(iri) for iri in (OWL, RDF, RDFS)}
    loaded.update(*(declared_iris(triples) for triples, _ in documents))
    missing = set()
    for triples, folders in documents:
        for iri in sorted({str(value) for _, value in triples.pairs(OWL + "imports")}):
            if normal_iri(iri) in loaded:
                continue
            if found := find_import(iri, folders):
                path, imported = found
                files.append(path)
                loaded |= {normal_iri(iri), *declared_iris(imported)}
                documents.append((imported, tuple(dict.fromkeys([*folders, path.parent]))))
            else:
                missing.add(iri)
    return tuple(sorted(iri for iri in missing if normal_iri(iri) not in loaded))
