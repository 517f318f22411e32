"""Choosing each name's label among those that an ontology gives it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from obx.ontology.literals import Text
from obx.ontology.read.triples import Triples
from obx.ontology.terms import RDFS, SKOS, local_name

# In order of preference.
_LABEL_PREDICATES = (RDFS + "label", SKOS + "prefLabel")

# How well a label's language suits the wanted one, from best to worst.
_SAME_TAG, _SAME_LANGUAGE, _UNTAGGED, _ENGLISH, _FOREIGN = range(5)


def read_labels(
    triples: Triples, language: str
) -> tuple[dict[str, str], dict[str, tuple[str, ...]]]:
    """Each name's best label for this language, and each name's other labels."""
    candidates = defaultdict(list)
    for predicate_rank, predicate in enumerate(_LABEL_PREDICATES):
        for iri, text in literals_of(triples, [predicate]):
            if label := " ".join(text.value.split()):
                language_rank = _language_rank(text.language.lower(), language.lower())
                candidates[iri].append((language_rank, predicate_rank, label))
    labels = {}
    other_labels = {}
    for iri, ranked in candidates.items():
        language_rank, _, best = min(ranked)
        # A local name that is a word reads better than a foreign label. An identifier does not.
        if language_rank < _FOREIGN or not local_name(iri).isalpha():
            labels[iri] = best
        if others := {label for _, _, label in ranked} - {labels.get(iri)}:
            other_labels[iri] = tuple(sorted(others))
    return labels, other_labels


def literals_of(triples: Triples, predicates: Iterable[str]) -> Iterator[tuple[str, Text]]:
    """The subject and the value of each triple that has one of the predicates and a literal."""
    for predicate in predicates:
        for subject, value in triples.pairs(predicate):
            if isinstance(value, Text):
                yield subject, value


def _language_rank(tag: str, wanted: str) -> int:
    language = tag.partition("-")[0]
    if tag == wanted:
        return _SAME_TAG
    if language == wanted.partition("-")[0]:
        return _SAME_LANGUAGE
    if not tag:
        return _UNTAGGED
    return _ENGLISH if language == "en" else _FOREIGN
