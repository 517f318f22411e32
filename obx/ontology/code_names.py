"""The texts by which a table may name a class: ids, names, labels and exact synonyms."""

import re
from collections.abc import Iterator

from obx.ontology.lexicon import OBO, Lexicon
from obx.ontology.literals import Text
from obx.ontology.terms import SKOS, local_name

_OBO_IN_OWL = "http://www.geneontology.org/formats/oboInOwl#"
_IDS = _OBO_IN_OWL + "id", SKOS + "notation"
_EXACT_SYNONYMS = _OBO_IN_OWL + "hasExactSynonym", SKOS + "altLabel"
_ALTERNATIVE_ID = _OBO_IN_OWL + "hasAlternativeId"
_REPLACED_BY = OBO + "IAO_0100001", "http://purl.org/dc/terms/isReplacedBy"
_OBO_NAME = re.compile(r"([A-Za-z][A-Za-z0-9]*)_([\w.-]+)")
# Such as I50.9. Digits alone could be any number, and letters alone any word.
_BARE_ID = re.compile(r"\w+:([A-Za-z]+\d[\w.-]*)")


def id_of(iri: str) -> str:
    """An OBO id, such as HP:0001250; or else the local name."""
    obo = _OBO_NAME.fullmatch(iri.removeprefix(OBO))
    return f"{obo[1]}:{obo[2]}" if obo else local_name(iri)


def names_of(lexicon: Lexicon, iri: str) -> tuple[list[str], ...]:
    """A class's ids, its labels, its exact synonyms, and its id without the prefix. That is their
    order of precedence."""
    ids = [iri, local_name(iri), *_annotations(lexicon, iri, _IDS)]
    labels = [lexicon.label(iri), *lexicon.other_labels.get(iri, ())]
    bare = _BARE_ID.fullmatch(id_of(iri))
    return ids, labels, _annotations(lexicon, iri, _EXACT_SYNONYMS), [bare[1]] if bare else []


def former_ids(lexicon: Lexicon) -> Iterator[tuple[str, str]]:
    """Each alternative id, and each id of an obsolete class that has one replacement, with the IRI
    of the class that now stands for it."""
    by_id = {id_of(iri): iri for iri in lexicon.classes}

    def current(iri: str) -> str | None:
        seen = set()
        while iri in lexicon.obsolete and iri not in seen:
            seen.add(iri)
            successors = {by_id.get(own, own) for own in _annotations(lexicon, iri, _REPLACED_BY)}
            if len(successors) == 1:
                iri = successors.pop()
        return None if iri in lexicon.obsolete else iri

    for iri in sorted(lexicon.obsolete):
        if successor := current(iri):
            yield from ((iri, successor), (local_name(iri), successor))
    for iri in lexicon.annotations.get(_ALTERNATIVE_ID, ()):
        if successor := current(iri):
            yield from ((own, successor) for own in _annotations(lexicon, iri, (_ALTERNATIVE_ID,)))


def _annotations(lexicon: Lexicon, iri: str, predicates: tuple[str, ...]) -> list[str]:
    return [
        value.value if isinstance(value, Text) else value
        for predicate in predicates
        for value in lexicon.annotations.get(predicate, {}).get(iri, ())
    ]
