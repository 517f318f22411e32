"""The part of an ontology that a picture of some terms needs."""

from collections.abc import Iterable

from obx.ontology.ontology import Ontology
from obx.ontology.tbox import AUXILIARY
from obx.ontology.terms import TOP, Term, signature

_LEVELS_ABOVE = 4


def hierarchy(ontology: Ontology, terms: Iterable[Term]) -> dict[Term, Term | None]:
    """The terms and their nearer ancestors, each with the most specific of those that is strictly
    above it. That makes a forest, even where classes have several parents or are equivalent."""
    kept = level = dict.fromkeys(terms)
    for _ in range(_LEVELS_ABOVE):
        above = (parent for term in level for parent in ontology.reasoner.directly_above(term))
        level = dict.fromkeys(term for term in above if term not in kept and _is_shown(term))
        kept = kept | level
    ancestors = {term: ontology.consequences(term) & kept.keys() for term in kept}
    return {
        term: max(
            sorted(other for other in ancestors[term] if term not in ancestors[other]),
            key=lambda other: len(ancestors[other]),
            default=None,
        )
        for term in kept
    }


def _is_shown(term: Term) -> bool:
    return term != TOP and not any(iri.startswith(AUXILIARY) for iri in signature(term))
