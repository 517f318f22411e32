"""Giving the ontology the axioms of each `R value x` that a line or a standard mapping names."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from obx.base.errors import SpecError
from obx.ontology.ontology import Ontology
from obx.ontology.terms import Role, Term
from obx.ontology.value_axioms import individual_in, role_in, sought_roles, with_values
from obx.spec.lines import Lines
from obx.spec.terms import VALUE_TERMS, TermReader

if TYPE_CHECKING:
    from obx.spec.imported import Imported, Unread


def with_value_terms(
    lines: Lines, terms: TermReader, imported: "Imported | None"
) -> tuple[Ontology, "Imported | None"]:
    """What is `imported` also gets the omissions about those terms' individuals."""
    named = list(_in_lines(lines, terms))
    if imported is None:
        return with_values(terms.ontology, named, None) if named else terms.ontology, None
    from obx.spec.omitted_heads import of_individuals

    named += (head for own in imported.mappings for head in own.heads)
    named += (head for own in imported.left_out for head in own.heads)
    ontology = with_values(terms.ontology, named, imported.descriptions.terms_of)
    ontology = ontology.declaring(dict.fromkeys(imported.descriptions.classes()), (), ())
    unread = [*imported.unread, *_unread(imported, named)]
    left_out = [
        *imported.left_out,
        *of_individuals(unread, ontology, sought_roles(terms.ontology, named)),
    ]
    return ontology, replace(imported, left_out=left_out, database_digest=imported.lookups.digest())


def _in_lines(lines: Lines, terms: TermReader) -> Iterator[Term]:
    """Their problems are found when their lines are read."""
    trial = replace(terms, problems=[], warnings=[])
    for node, line in lines.nodes(*VALUE_TERMS):
        with suppress(SpecError):
            yield trial.term(node, line.number)


def _unread(imported: "Imported", named: Sequence[Term]) -> Iterator["Unread"]:
    """Any role may lead to an individual that is only reached by way of others."""
    roles_to: dict[str, set[Role]] = defaultdict(set)
    for term in named:
        if (individual := individual_in(term)) and (role := role_in(term)):
            roles_to[individual].add(role)
    every_role = set().union(*roles_to.values())
    for side, (cause, individuals) in imported.descriptions.failed.items():
        roles = set().union(*(roles_to.get(own, every_role) for own in individuals))
        yield side, cause, tuple(sorted(roles))
