"""Loading ontologies and their imports, without the network and without running code."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from obx.ontology.ontology import Ontology
from obx.ontology.reading import read_ontology
from obx.ontology.triples import Triples


def load_ontology(
    sources: Sequence[Any], *, language: str = "en", ignore_missing_imports: bool = False
) -> Ontology:
    if not sources:
        return Ontology()
    from obx.ontology.syntaxes import file_triples

    triples = Triples()
    for source in sources:
        triples.update(file_triples(Path(source)))
    return Ontology(*read_ontology(triples, language))
