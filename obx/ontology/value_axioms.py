"""What follows from the terms `R value x`.

`R value x` implies `R some X`, where the auxiliary class X has only x in it, and lies below each
class of x. That is sound. It misses only what two links to one individual entail together.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import chain

from obx.base.errors import Caveat
from obx.ontology.literals import Text
from obx.ontology.ontology import Ontology
from obx.ontology.ranges import DataRange
from obx.ontology.reason.graphs import reach
from obx.ontology.reason.reasoner import named_classes
from obx.ontology.tbox import AUXILIARY, NO_AXIOM, HornRule, TBox
from obx.ontology.terms import THING, Exists, Named, Role, Term, signature
from obx.ontology.values import HasValue, as_value, individual_of, nominal, value_term

# What is said of some individuals beside the ontology: classes, and each link with its other end.
Describe = Callable[[Collection[str]], Mapping[str, Collection[Term]]]


def with_values(ontology: Ontology, terms: Collection[Term], describe: Describe | None) -> Ontology:
    """The ontology with the axioms of these terms, and with what is said of their individuals."""
    stated = ontology.tbox.of_individuals or TBox()
    sought = sought_roles(ontology, terms)
    left_out = tuple(axiom for axiom in ontology.tbox.left_out if not axiom.names_a_value)
    ontology = replace(ontology, tbox=replace(ontology.tbox, left_out=left_out))
    ontology = ontology.merged(stated, {})

    named = [*terms, *_terms_of(stated)]
    superterms = _of_individuals(ontology, named, describe, sought)
    values = list(filter(None, map(as_value, chain(named, *superterms.values()))))
    rules = tuple(_along_chains(ontology, values))
    values += filter(None, (as_value(rule.conclusion) for rule in rules))
    for own in reach(sorted(values, key=repr), lambda below: _directly_above(ontology, below)):
        for sub, sup in _inclusions(ontology, own):
            superterms[sub].append(sup)
    more = TBox({sub: tuple(sups) for sub, sups in superterms.items()}, rules=rules)
    return ontology.merged(more, {})


def sought_roles(ontology: Ontology, terms: Iterable[Term]) -> Callable[[Role], bool]:
    """Whether some axiom may ask where a link by a role leads, beside whether there is one. A chain
    does, if it can start from one of the `terms` or from another such link."""
    roles_above, sought = ontology.reasoner.roles_above, set[Role]()
    for tbox in ontology.tbox, ontology.tbox.of_individuals or TBox():
        premises = (own for rule in tbox.rules for own in rule.premises)
        sought.update(filter(None, map(role_in, [*premises, *filter(as_value, _terms_of(tbox))])))
        sought.update(Role(iri) for iri, _ in tbox.ranges.values())
        for axiom in tbox.left_out:
            is_known = axiom.range or axiom.names_a_value or axiom.is_horn or axiom.kind == NO_AXIOM
            for iri in () if is_known else axiom.signature:
                sought.update([Role(iri), Role(iri, inverse=True)])

    def continued(role: Role) -> Iterator[Role]:
        for own in ontology.tbox.chains:
            if own.first in roles_above(role):
                sought.add(own.second)
                yield from (own.second, own.whole)
            if role in roles_above(own.whole):
                sought.update([own.first, own.second])
                yield from (own.first, own.second)

    reach([*sought, *filter(None, map(role_in, terms))], continued)
    return lambda role: not sought.isdisjoint(roles_above(role))


def individual_in(term: Term) -> str | None:
    """The one that the term links to: that of `R value x`, or a blank node."""
    if own := as_value(term):
        return own.value if isinstance(own.value, str) else None
    return individual_of(term.filler) if isinstance(term, Exists) else None


def role_in(term: Term) -> Role | None:
    if own := as_value(term):
        return own.role
    return term.role if isinstance(term, Exists) else None


def caveats_of_individuals(ontology: Ontology, heads: Iterable[Term]) -> Iterator[Caveat]:
    """Where one link gives an individual a class that obx does not see through another."""
    tbox, of_heads = ontology.tbox, _stated_of_a_row(ontology, heads)
    links: dict[str, set[Term]] = defaultdict(set)
    # An individual's own links are known from both of their ends.
    nominals = (own for own in tbox.superterms if individual_of(signature(own)[0]))
    stated = (term for own in nominals for term in tbox.superterms[own] if as_value(term))
    known = ontology.reasoner.closure(*stated).keys() - of_heads
    for term in filter(as_value, tbox.superterms):
        if term not in known and (individual := individual_in(term)):
            links[individual].add(term)
    premises = (own for rule in tbox.rules for own in rule.premises if ontology.has_rules)
    looked_back = {own.role for own in premises if isinstance(own, Exists) and own.filler != THING}

    def classes_by(term: Term, individual: str) -> set[str]:
        role = role_in(term)
        assert role is not None
        above = ontology.reasoner.roles_above(role.inverted)
        # What such a rule gives the individual depends on the row.
        by_rules = {own.iri for own in looked_back.intersection(above)}
        successor = ontology.reasoner.successor(Exists(role, nominal(individual).iri))
        return by_rules.union(named_classes(successor))

    for individual, terms in sorted(links.items()):
        classes = {term: classes_by(term, individual) for term in terms} if terms & of_heads else {}
        if any(classes[head] != set().union(*classes.values()) for head in terms & of_heads):
            yield Caveat(
                "axiom",
                "a class that one role's range gives an individual, such as "
                f"“{ontology.lexicon.label(individual)}”, does not count for its other roles; "
                "state that class of the individual if it should",
            )
            return


def _stated_of_a_row(ontology: Ontology, heads: Iterable[Term]) -> set[Term]:
    """The heads, and all that an axiom may conclude of a row, other than by a role's hierarchy."""
    tbox = ontology.tbox
    rules = (rule for rule in tbox.rules if ontology.has_rules and rule.text)
    stated = {*heads, *(rule.conclusion for rule in rules)}
    for term in ontology.reasoner.closure(*stated):
        own = as_value(term)
        by_hierarchy = (
            {value_term(*above) for above in _directly_above(ontology, own)} if own else ()
        )
        stated.update(above for above in tbox.superterms.get(term, ()) if above not in by_hierarchy)
    return stated


def _of_individuals(
    ontology: Ontology,
    terms: Iterable[Term],
    describe: Describe | None,
    is_sought: Callable[[Role], bool],
) -> dict[Term, list[Term]]:
    """The terms of each individual that these terms lead to, also by way of others."""
    superterms: dict[Term, list[Term]] = defaultdict(list)
    seen: set[str] = set()
    while reached := set(filter(None, map(individual_in, terms))) - seen:
        seen |= reached
        described, terms = describe(reached) if describe else {}, []
        for individual in sorted(reached):
            asserted = (value_term(*own) for own in ontology.tbox.links.get(individual, ()))
            said = {*asserted, *described.get(individual, ())}
            # Where no axiom asks for more, it is enough that there is a link.
            kept = {Exists(r) if (r := role_in(own)) and not is_sought(r) else own for own in said}
            superterms[nominal(individual)] += sorted(kept)
            terms += kept
    return superterms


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
    ends = {
        (own.whole, value)
        for role, value in values
        for own in ontology.tbox.chains
        if isinstance(value, str) and own.second in ontology.reasoner.roles_above(role)
    }
    for role, individual in sorted(ends):
        if not role.iri.startswith(AUXILIARY):
            link = Exists(role, nominal(individual).iri)
            yield HornRule((link,), value_term(role, individual), "")
