"""What follows from the terms `R value x`.

`R value x` implies `R some X`, where the auxiliary class X has only x in it, and lies below each
class of x. That is sound. It misses only what two links to one individual entail together.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace

from obx.base.errors import Caveat
from obx.ontology.literals import Text
from obx.ontology.ontology import Ontology
from obx.ontology.ranges import DataRange
from obx.ontology.reason.graphs import reach
from obx.ontology.reason.reasoner import named_classes
from obx.ontology.tbox import AUXILIARY, HornRule, TBox
from obx.ontology.terms import THING, Exists, Named, Role, Term, signature
from obx.ontology.values import HasValue, as_value, individual_of, nominal, value_term


def with_values(
    ontology: Ontology, terms: Collection[Term], described: Mapping[str, Collection[Term]]
) -> Ontology:
    """The ontology with the axioms of these terms, and with all that it says of individuals.
    `described` has further terms of some individuals."""
    stated = ontology.tbox.of_individuals or TBox()
    left_out = tuple(axiom for axiom in ontology.tbox.left_out if not axiom.names_a_value)
    ontology = replace(ontology, tbox=replace(ontology.tbox, left_out=left_out))
    ontology = ontology.merged(stated, {})

    values = list(filter(None, map(as_value, [*terms, *_terms_of(stated)])))
    rules = tuple(_along_chains(ontology, values))
    values += filter(None, (as_value(rule.conclusion) for rule in rules))
    superterms: dict[Term, list[Term]] = defaultdict(list)
    for individual, own_terms in described.items():
        superterms[nominal(individual)] += sorted(own_terms)
    for own in reach(sorted(values, key=repr), lambda below: _directly_above(ontology, below)):
        for sub, sup in _inclusions(ontology, own):
            superterms[sub].append(sup)
    more = TBox({sub: tuple(sups) for sub, sups in superterms.items()}, rules=rules)
    return ontology.merged(more, {})


def caveats_of_individuals(ontology: Ontology, heads: Iterable[Term]) -> Iterator[Caveat]:
    """Where an individual may have classes that obx does not see."""
    classes: dict[str, set[frozenset[str]]] = defaultdict(set)
    for role, value in filter(None, map(as_value, heads)):
        if isinstance(value, str):
            successor = ontology.reasoner.successor(Exists(role, nominal(value).iri))
            classes[value].add(frozenset(named_classes(successor)))
    if by_role := [own for own, seen in classes.items() if len(seen) > 1]:
        name = ontology.lexicon.label(min(by_role))
        yield Caveat(
            "axiom",
            f"a class that one role's range gives an individual, such as “{name}”, does not count "
            "for its other roles; state that class of the individual if it should",
        )
    if ontology.has_rules and (target := min(_sought_backward(ontology, classes), default=None)):
        name = ontology.lexicon.label(target)
        message = f"the ontology's links to an individual, such as “{name}”, are not followed back"
        yield Caveat("axiom", message)


def _terms_of(tbox: TBox) -> Iterator[Term]:
    groups = (*tbox.superterms.values(), *tbox.disjoint_terms)
    of_rules = ((*rule.premises, rule.conclusion) for rule in tbox.rules)
    for term in *tbox.superterms, *(term for group in (*groups, *of_rules) for term in group):
        yield Named(signature(term)[-1])


def _directly_above(ontology: Ontology, own: HasValue) -> list[HasValue]:
    return [HasValue(role, own.value) for role in ontology.tbox.superroles.get(own.role, ())]


def _inclusions(ontology: Ontology, own: HasValue) -> Iterator[tuple[Term, Term]]:
    term = value_term(*own)
    yield from ((term, value_term(*above)) for above in _directly_above(ontology, own))
    if not isinstance(own.value, Text):
        yield term, Exists(own.role, nominal(own.value).iri)
        return
    yield term, Exists(own.role)
    only = DataRange(members=(own.value,))
    for iri, values in ontology.ranges_of(own.role.iri).items():
        if values.holds(own.value):
            yield term, Named(iri)
        if (
            not values.kind
            and values.is_within(only)
            and ontology.tbox.ranges[iri][0] == own.role.iri
        ):
            yield Named(iri), term


def _along_chains(ontology: Ontology, values: Iterable[HasValue]) -> Iterator[HornRule]:
    """A role chain may lead on to another individual, as from a town to its country."""

    def links_from(term: Term) -> list[Exists]:
        links = (own for own in _stated(ontology, term) if isinstance(own, Exists))
        return [link for link in links if individual_of(link.filler)]

    starts = [nominal(value) for _, value in values if isinstance(value, str)]
    reached = reach(starts, lambda own: [Named(link.filler) for link in links_from(own)])
    ends: set[tuple[Role, str]] = {
        (chain.whole, link.filler)
        for chain in ontology.tbox.chains
        for individual in reached
        for link in links_from(individual)
        if chain.second in ontology.reasoner.roles_above(link.role)
    }
    for role, filler in sorted(ends):
        if not role.iri.startswith(AUXILIARY):
            yield HornRule(
                (Exists(role, filler),), value_term(role, individual_of(filler) or ""), ""
            )


def _stated(ontology: Ontology, term: Term) -> tuple[Term, ...]:
    return ontology.tbox.superterms.get(term, ())


def _sought_backward(ontology: Ontology, individuals: Iterable[str]) -> Iterator[str]:
    """Those with a link from another individual, along which a rule or a chain may look back."""
    tbox = ontology.tbox
    premises = (own for rule in tbox.rules for own in rule.premises)
    sought = {own.role for own in premises if isinstance(own, Exists) and own.filler != THING}
    sought.update(chain.second for chain in tbox.chains if not chain.is_reversed)
    for individual in individuals:
        links = (own for own in _stated(ontology, nominal(individual)) if isinstance(own, Exists))
        backward = (link.role for link in links if link.role.inverse)
        if any(not sought.isdisjoint(ontology.reasoner.roles_above(own)) for own in backward):
            yield individual
