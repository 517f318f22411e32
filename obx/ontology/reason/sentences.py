"""Axioms as plain sentences. Labels stand in quotes, so that any label keeps them grammatical."""

from collections.abc import Callable

from obx.ontology.tbox import (
    Axiom,
    DisjointRoles,
    DisjointTerms,
    HornRule,
    Irreflexive,
    Reflexive,
    RoleChain,
    Subrole,
    Subterm,
)
from obx.ontology.terms import BOTTOM, THING, TOP, Exists, Named, Role, Term
from obx.ontology.values import individual_of


def sentence(axiom: Axiom, label: Callable[[str], str]) -> str:
    def quoted(iri: str) -> str:
        return f"“{label(iri)}”"

    def having(term: Term) -> str:
        if isinstance(term, Named):
            return "exists" if term == TOP else f"counts as {quoted(term.iri)}"
        other = "something" if term.filler == THING else f"some {quoted(term.filler)}"
        if individual_of(term.filler):
            other = quoted(term.filler)
        if term.role.inverse:
            return f"is the target of a link {quoted(term.role.iri)} from {other}"
        return f"has a link {quoted(term.role.iri)} to {other}"

    def links(first: Role, verb: str, second: Role) -> str:
        reverse = "the reverse of " if first.inverse != second.inverse else ""
        return f"{quoted(first.iri)} {verb} {reverse}{quoted(second.iri)}"

    match axiom:
        case HornRule() | RoleChain():
            return axiom.text
        case Subterm(sub, sup) if sup == BOTTOM:
            return f"nothing {having(sub)}"
        case Subterm(sub, sup) if sub == TOP:
            return f"everything {having(sup)}"
        case Subterm(Named(sub_iri), sup) if individual_of(sub_iri):
            return f"{quoted(sub_iri)} {having(sup)}"
        case Subterm(Named(sub_iri), Named(sup_iri)):
            return f"{quoted(sub_iri)} is a kind of {quoted(sup_iri)}"
        case Subterm(Exists(Role(role, True), filler), sup) if filler == THING:
            return f"whatever {quoted(role)} points to {having(sup)}"
        case Subterm(sub, sup):
            return f"whatever {having(sub)} {having(sup)}"
        case Subrole(sub_role, sup_role):
            return links(sub_role, "is a special case of", sup_role)
        case DisjointTerms(Named(first_iri), Named(second_iri)):
            return f"nothing counts as both {quoted(first_iri)} and {quoted(second_iri)}"
        case DisjointTerms(first, second):
            return f"nothing both {having(first)} and {having(second)}"
        case DisjointRoles(first_role, second_role):
            return links(first_role, "never links the same two things as", second_role)
        case Reflexive(role):
            return f"everything has a link {quoted(role)} to itself"
        case Irreflexive(role):
            return f"nothing has a link {quoted(role)} to itself"
