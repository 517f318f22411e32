"""Each term as a monotone formula over mapping heads, where inferences have several premises."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import combinations

from obx.ontology.reason.graphs import components, reach
from obx.ontology.reason.reasoner import Reasoner
from obx.ontology.reason.saturation import Saturation
from obx.ontology.terms import BOTTOM, TOP, Exists, Named, Term
from obx.space.formulas import ALWAYS, NEVER, Formula, all_of, any_of

# Of the sets of an individual's classes that one successor can see, so many are tried.
MAX_VIEWS = 1024

# What a term can come from: a head, or the premises of an inference.
Origin = Term | frozenset[Term]


class Derivations:
    """`gaps` tells of what these heads may entail beyond the formulas."""

    def __init__(self, reasoner: Reasoner, saturation: Saturation, heads: Sequence[Term]) -> None:
        self.gaps: set[str] = set()
        follows: dict[Origin, set[Term]] = defaultdict(set)
        for premises, conclusion in self._inferences(reasoner, saturation, heads):
            follows[premises[0] if len(set(premises)) == 1 else frozenset(premises)].add(conclusion)
        joint = [origin for origin in follows if isinstance(origin, frozenset)]
        closures: dict[Term, set[Term]] = {}

        def closure(terms: Iterable[Term]) -> set[Term]:
            for term in terms:
                if term not in closures:
                    closures[term] = set(reach([term], lambda own: follows.get(own, ())))
            return set().union(*(closures[term] for term in terms))

        self.origins: dict[Term, list[Origin]] = defaultdict(list)
        for head in dict.fromkeys([TOP, *heads]):
            for term in closure([head]):
                self.origins[term].append(head)
        for inference in sorted(joint, key=sorted):
            # What one premise gives alone needs no inference; that breaks a definition's circle.
            for term in closure(follows[inference]) - closure(inference):
                self.origins[term].append(inference)

    def heads_under(self, terms: Iterable[Term]) -> set[Term]:
        return {origin for origin in self._under(terms) if not isinstance(origin, frozenset)}

    def formulas(self, terms: Iterable[Term], given: Mapping[Term, Formula]) -> dict[Term, Formula]:
        """The least fixpoint, where each head holds under the formula that is `given`."""
        terms = list(terms)
        known: dict[Origin, Formula] = {TOP: ALWAYS}

        def formula(term: Term) -> Formula:
            origins = self.origins.get(term, ())
            return any_of(known.get(origin, NEVER) for origin in origins)

        for circle in components(self._under(terms), self._before):
            # Each round lets a derivation go one step further round the circle.
            for _ in circle:
                for origin in circle:
                    if isinstance(origin, frozenset):
                        known[origin] = all_of(map(formula, sorted(origin)))
                    elif origin != TOP:
                        known[origin] = given.get(origin, NEVER)
        return {term: formula(term) for term in terms}

    def _before(self, origin: Origin) -> list[Origin]:
        premises = sorted(origin) if isinstance(origin, frozenset) else ()
        return [earlier for premise in premises for earlier in self.origins.get(premise, ())]

    def _under(self, terms: Iterable[Term]) -> list[Origin]:
        return list(reach((o for term in terms for o in self.origins.get(term, ())), self._before))

    def _inferences(
        self, reasoner: Reasoner, saturation: Saturation, heads: Sequence[Term]
    ) -> Iterator[tuple[Sequence[Term], Term]]:
        """All that an individual with every head makes; one with fewer makes some of them."""
        root, stated = saturation.of(heads), set(heads)
        seated: dict[int, list[Term]] = defaultdict(list)
        for term in root.facts:
            yield from (((term,), sup) for sup in reasoner.directly_above(term))
            stated.update(reasoner.tbox.superterms.get(term, ()))
            for rule in saturation.rules.get(term, ()):
                if all(premise in root.facts for premise in rule.premises):
                    stated.add(rule.conclusion)
                    yield rule.premises, rule.conclusion
            for group in saturation.seats.get(term, ()):
                yield from (((term, other), BOTTOM) for other in seated[group])
                seated[group].append(term)
            if isinstance(term, Named):
                yield from (((term,), Exists(role, term.iri)) for role in reasoner.loops)
        backward = {
            role
            for head in heads
            if isinstance(head, Exists)
            for role in reasoner.roles_above(head.role.inverted)
        }
        for chain in reasoner.tbox.chains:
            if not chain.is_reversed and backward & {chain.first, chain.second}:
                self.gaps.add(f"not followed back along a mapped link: {chain.text}")
        for link in stated:
            if isinstance(link, Exists) and link.role.iri not in reasoner.tbox.data_roles:
                yield from self._through(saturation, link, saturation.shown(root, link))

    def _through(
        self, saturation: Saturation, link: Exists, shown: frozenset[Named]
    ) -> Iterator[tuple[Sequence[Term], Term]]:
        given = {frozenset[Named](): set(saturation.through(link, frozenset()))}
        yield from (((link,), term) for term in given[frozenset()])
        if not shown or given[frozenset()] == set(saturation.through(link, shown)):
            return
        sizes = range(1, len(shown) + 1)
        for view in (frozenset(own) for size in sizes for own in combinations(sorted(shown), size)):
            if len(given) >= MAX_VIEWS:
                self.gaps.add("some “only” axioms combine in more ways than were tried")
                return
            given[view] = set(saturation.through(link, view))
            new = given[view].difference(*(given[view - {term}] for term in view))
            premises: list[Term] = [link, *view]
            yield from ((premises, term) for term in new)
