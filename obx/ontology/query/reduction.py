"""The first half of PerfectRef: the ways in which a query's variables can be anonymous.

PerfectRef (Calvanese, De Giacomo, Lembo, Lenzerini and Rosati, 2007) unifies atoms and applies
inclusions backwards, in every order. Unifying pays only when it frees a variable to match an
anonymous successor, so here the two happen in one step that removes the variable. Class and role
hierarchies stay folded: an atom is the set of all the terms that entail it.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from obx.base.deadline import Deadline
from obx.base.errors import LimitError
from obx.ontology.query.queries import Argument, ConjunctiveQuery, Variable
from obx.ontology.reason.graphs import reach
from obx.ontology.reason.reasoner import Reasoner
from obx.ontology.terms import TOP, Exists, Named, Role, Term

MAX_REDUCTIONS = 50_000

Demand = frozenset[Term]
"""Terms of which an individual must have one; whatever entails a member is a member."""


@dataclass(frozen=True)
class Reduction:
    """A query whose arguments all match named individuals."""

    answer: tuple[Argument, ...]
    demands: frozenset[tuple[Argument, Demand]]
    links: frozenset[tuple[str, Argument, Argument]]


class Reducer:
    """Reduces queries for data that states `facts` of individuals, and no other terms.

    Unless the data is `linked`, no role links two of its individuals, and only the reductions
    without links are wanted.
    """

    def __init__(self, reasoner: Reasoner, facts: Sequence[Term], linked: bool) -> None:
        self._reasoner = reasoner
        self._linked = linked
        self._directly_below: dict[Term, list[Term]] = defaultdict(list)
        self._possible = reach([TOP, *facts], self._onward)
        stated = set(facts)
        for term in self._possible:
            stated.update(reasoner.tbox.superterms.get(term, ()))
            for above in reasoner.directly_above(term):
                self._directly_below[above].append(term)
        # Any other `R some C` is met by a neighbour that one of these calls for.
        self._generators: dict[Role, list[Exists]] = defaultdict(list)
        for term in stated:
            if isinstance(term, Exists):
                self._generators[term.role].append(term)

    def reductions(self, query: ConjunctiveQuery, deadline: Deadline) -> list[Reduction]:
        """Their answers over the data alone are the query's certain answers."""
        demands = [
            (atom.arguments[0], self._demand([Named(atom.predicate)]))
            for atom in query.atoms
            if len(atom.arguments) == 1
        ]
        links = [
            (atom.predicate, atom.arguments[0], atom.arguments[1])
            for atom in query.atoms
            if len(atom.arguments) == 2
        ]
        if not all(demand for _, demand in demands):
            return []
        found = [self._tidy(query.answer, demands, links)]
        seen = set(found)
        for reduction in found:
            deadline.check()
            for step in self._steps(reduction):
                if step not in seen:
                    seen.add(step)
                    found.append(step)
            if len(found) > MAX_REDUCTIONS:
                raise LimitError(
                    f"the query's variables can match in more than the limit of "
                    f"{MAX_REDUCTIONS:,} ways; use fewer of them"
                )
        return [reduction for reduction in found if self._linked or not reduction.links]

    def _onward(self, term: Term) -> list[Term]:
        seeds = self._seeds(term) if isinstance(term, Exists) else []
        return [*self._reasoner.directly_above(term), *seeds]

    def _seeds(self, generator: Exists) -> list[Term]:
        """What a successor has before any inclusion is applied."""
        if generator.role.iri in self._reasoner.tbox.data_roles:
            return []
        return [Named(generator.filler), Exists(generator.role.inverted)]

    def _demand(self, terms: Iterable[Term]) -> Demand:
        possible = [term for term in terms if term in self._possible]
        return frozenset(reach(possible, lambda term: self._directly_below.get(term, ())))

    def _steps(self, reduction: Reduction) -> Iterator[Reduction]:
        inward: dict[Argument, list[tuple[Role, Argument]]] = defaultdict(list)
        for iri, source, target in reduction.links:
            inward[target].append((Role(iri), source))
            inward[source].append((Role(iri, inverse=True), target))
        arguments = {*inward, *(argument for argument, _ in reduction.demands)}
        leaves = [a for a in arguments if isinstance(a, Variable) and a not in reduction.answer]
        for leaf in () if self._linked else sorted(leaves, key=str):
            # Taking such leaves in one order only keeps a query with many of them cheap.
            if self._must_be_a_successor(inward[leaf]):
                yield from self._without(reduction, leaf, inward[leaf])
                return
        for iri, source, target in reduction.links:
            if Role(iri) in self._reasoner.loops:
                yield from self._unified(reduction, {source, target})
        for leaf in leaves:
            yield from self._without(reduction, leaf, inward[leaf])

    def _must_be_a_successor(self, inward: list[tuple[Role, Argument]]) -> bool:
        """Whether these links go to one neighbour, which is neither the same nor a successor."""
        return (
            len({neighbour for _, neighbour in inward}) == 1
            and not all(role in self._reasoner.loops for role, _ in inward)
            and not any(self._generators_of([role.inverted for role, _ in inward]))
        )

    def _generators_of(self, roles: list[Role]) -> Iterator[Exists]:
        for role, generators in self._generators.items():
            if all(needed in self._reasoner.roles_above(role) for needed in roles):
                yield from generators

    def _without(
        self, reduction: Reduction, leaf: Variable, inward: list[tuple[Role, Argument]]
    ) -> Iterator[Reduction]:
        """Match `leaf` to a successor of one individual, which all its neighbours then are."""
        neighbours = {neighbour for _, neighbour in inward}
        if leaf in neighbours:
            return
        own = [demand for argument, demand in reduction.demands if argument == leaf]
        demand = self._demand(
            generator
            for generator in self._generators_of([role for role, _ in inward])
            if not any(wanted.isdisjoint(self._seeds(generator)) for wanted in own)
        )
        if demand:
            # A leaf with no neighbour moves up to the parent of the successor.
            parents = neighbours or {leaf}
            kept = {pair for pair in reduction.demands if pair[0] != leaf}
            rest = Reduction(
                reduction.answer,
                frozenset(kept | {(parent, demand) for parent in parents}),
                frozenset(link for link in reduction.links if leaf not in link[1:]),
            )
            yield from self._unified(rest, parents)

    def _unified(self, reduction: Reduction, same: set[Argument]) -> Iterator[Reduction]:
        constants = [argument for argument in same if not isinstance(argument, Variable)]
        if len(constants) > 1:
            return
        kept = min(constants or same.intersection(reduction.answer) or same, key=str)

        def renamed(argument: Argument) -> Argument:
            return kept if argument in same else argument

        yield self._tidy(
            tuple(map(renamed, reduction.answer)),
            [(renamed(argument), demand) for argument, demand in reduction.demands],
            [(iri, renamed(source), renamed(target)) for iri, source, target in reduction.links],
        )

    def _tidy(
        self,
        answer: tuple[Argument, ...],
        demands: list[tuple[Argument, Demand]],
        links: list[tuple[str, Argument, Argument]],
    ) -> Reduction:
        """Drop the atoms that always hold, and the demands that another atom implies."""
        loops = self._reasoner.loops
        links = [(iri, a, b) for iri, a, b in links if a != b or Role(iri) not in loops]
        given: dict[Argument, list[Term]] = defaultdict(lambda: [TOP])
        for iri, source, target in links:
            given[source].append(Exists(Role(iri)))
            given[target].append(Exists(Role(iri, inverse=True)))
        needed = (
            (argument, demand)
            for argument, demand in demands
            if demand.isdisjoint(given[argument])
            and not any(other == argument and tighter < demand for other, tighter in demands)
        )
        return Reduction(answer, frozenset(needed), frozenset(links))
