"""Each term as a monotone formula over mapping heads, where inferences have several premises."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import combinations

from obx.ontology.reason.graphs import components, reach
from obx.ontology.reason.reasoner import Reasoner
from obx.ontology.reason.saturation import Saturation
from obx.ontology.terms import BOTTOM, TOP, Exists, Named, Role, Term
from obx.space.formulas import ALWAYS, NEVER, Formula, all_of, any_of

# A view is a subset of the classes that are visible to a successor. So many are tried for a link.
MAX_VIEWS = 1024

# What a term can come from: a head, or the premises of an inference that has several.
Origin = Term | frozenset[Term]

# Premises, and their conclusion.
_Inference = tuple[Sequence[Term], Term]


class Derivations:
    """Every way in which the heads give each term.

    A term holds when one of its `origins` does. `gaps` has a sentence for each reason why the
    heads may entail more than that.
    """

    def __init__(self, reasoner: Reasoner, saturation: Saturation, heads: Sequence[Term]) -> None:
        self.gaps = set(_chain_gaps(reasoner, heads))
        conclusions: dict[Origin, set[Term]] = defaultdict(set)
        for premises, conclusion in self._inferences(reasoner, saturation, heads):
            distinct = frozenset(premises)
            origin = premises[0] if len(distinct) == 1 else distinct
            conclusions[origin].add(conclusion)
        self.origins = _origins(heads, conclusions)

    def heads_behind(self, terms: Iterable[Term]) -> set[Term]:
        """The heads on which any of these terms depends."""
        origins = self._origins_behind(terms)
        return {origin for origin in origins if not isinstance(origin, frozenset)}

    def formulas(self, terms: Iterable[Term], given: Mapping[Term, Formula]) -> dict[Term, Formula]:
        """When each term holds, `given` when each head does. This is a least fixpoint."""
        terms = list(terms)
        known: dict[Origin, Formula] = {TOP: ALWAYS}

        def formula(term: Term) -> Formula:
            origins = self.origins.get(term, ())
            return any_of(known.get(origin, NEVER) for origin in origins)

        for component in components(self._origins_behind(terms), self._origins_of_premises):
            # Each round lets a derivation go one step further along a cycle.
            for _ in range(len(component)):
                for origin in component:
                    if isinstance(origin, frozenset):
                        known[origin] = all_of(map(formula, sorted(origin)))
                    elif origin != TOP:
                        known[origin] = given.get(origin, NEVER)
        return {term: formula(term) for term in terms}

    def _origins_of(self, terms: Iterable[Term]) -> list[Origin]:
        return [origin for term in terms for origin in self.origins.get(term, ())]

    def _origins_of_premises(self, origin: Origin) -> list[Origin]:
        return self._origins_of(sorted(origin)) if isinstance(origin, frozenset) else []

    def _origins_behind(self, terms: Iterable[Term]) -> list[Origin]:
        return list(reach(self._origins_of(terms), self._origins_of_premises))

    def _inferences(
        self, reasoner: Reasoner, saturation: Saturation, heads: Sequence[Term]
    ) -> Iterator[_Inference]:
        """The inferences about an individual that has every head. One with fewer needs no other."""
        root = saturation.of(heads)
        # The terms that a mapping or an axiom states. Only links among them require a successor.
        stated = set(heads)
        terms_by_group: dict[int, list[Term]] = defaultdict(list)
        for term in root.terms:
            for sup in reasoner.directly_above(term):
                yield (term,), sup
            stated.update(reasoner.tbox.superterms.get(term, ()))
            for rule in saturation.rules_by_premise.get(term, ()):
                if all(premise in root.terms for premise in rule.premises):
                    stated.add(rule.conclusion)
                    yield rule.premises, rule.conclusion
            for group in saturation.disjoint_groups.get(term, ()):
                for other in terms_by_group[group]:
                    yield (term, other), BOTTOM
                terms_by_group[group].append(term)
            if isinstance(term, Named):
                for role in reasoner.reflexive_roles:
                    yield (term,), Exists(role, term.iri)
        for link in stated:
            if isinstance(link, Exists) and link.role.iri not in reasoner.tbox.data_roles:
                visible = saturation.visible_classes(root, link)
                yield from self._inferences_from_link(saturation, link, visible)

    def _inferences_from_link(
        self, saturation: Saturation, link: Exists, visible: frozenset[Named]
    ) -> Iterator[_Inference]:
        """What the link's successor gives back, with each least view that makes it do so."""
        unconditional = set(saturation.terms_from_link(link, frozenset()))
        for term in unconditional:
            yield (link,), term
        if not visible or unconditional == set(saturation.terms_from_link(link, visible)):
            return
        terms_by_view = {frozenset[Named](): unconditional}
        for view in _nonempty_subsets(visible):
            if len(terms_by_view) >= MAX_VIEWS:
                self.gaps.add("some “only” axioms combine in more ways than were tried")
                return
            terms_by_view[view] = set(saturation.terms_from_link(link, view))
            from_smaller_views = (terms_by_view[view - {named}] for named in view)
            premises: list[Term] = [link, *view]
            for term in terms_by_view[view].difference(*from_smaller_views):
                yield premises, term


def _origins(
    heads: Sequence[Term], conclusions: Mapping[Origin, set[Term]]
) -> dict[Term, list[Origin]]:
    closures: dict[Term, set[Term]] = {}

    def closure(terms: Iterable[Term]) -> set[Term]:
        """All that follows from the terms by inferences with a single premise."""
        for term in terms:
            if term not in closures:
                closures[term] = set(reach([term], lambda premise: conclusions.get(premise, ())))
        return set().union(*(closures[term] for term in terms))

    origins: dict[Term, list[Origin]] = defaultdict(list)
    for head in dict.fromkeys([TOP, *heads]):
        for term in closure([head]):
            origins[term].append(head)
    premise_sets = [origin for origin in conclusions if isinstance(origin, frozenset)]
    for premises in sorted(premise_sets, key=sorted):
        # What one premise gives alone does not need the others. Leaving it out breaks the cycle
        # between a defined class and its parts.
        for term in closure(conclusions[premises]) - closure(premises):
            origins[term].append(premises)
    return origins


def _chain_gaps(reasoner: Reasoner, heads: Sequence[Term]) -> Iterator[str]:
    """Saturation follows a role chain only forward, so it misses one that uses a head's inverse."""
    backward = set[Role]()
    for head in heads:
        if isinstance(head, Exists):
            backward.update(reasoner.roles_above(head.role.inverted))
    for chain in reasoner.tbox.chains:
        if not chain.is_reversed and backward & {chain.first, chain.second}:
            yield f"not followed back along a mapped link: {chain.text}"


def _nonempty_subsets(classes: frozenset[Named]) -> Iterator[frozenset[Named]]:
    """The smallest come first."""
    for size in range(1, len(classes) + 1):
        yield from map(frozenset, combinations(sorted(classes), size))
