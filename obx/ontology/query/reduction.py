"""The first half of PerfectRef: the ways in which a query's variables can be anonymous.

PerfectRef (Calvanese, De Giacomo, Lembo, Lenzerini and Rosati, 2007) unifies atoms and applies
inclusions backwards, in every order. Unifying pays only when it frees a variable to match an
anonymous successor, so here the two happen in one step that removes the variable.

Class and role hierarchies are not expanded yet. A class atom becomes a *demand*: the set of all the
terms that entail it. A *generator* is a stated `R some C`, which requires a successor.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from obx.base.deadline import Deadline
from obx.base.errors import LimitError
from obx.ontology.query.queries import Argument, ConjunctiveQuery, QueryVariable
from obx.ontology.reason.graphs import reach
from obx.ontology.reason.reasoner import Reasoner
from obx.ontology.terms import TOP, Exists, Named, Role, Term

MAX_REDUCTIONS = 50_000

Demand = frozenset[Term]
"""An individual must have one of these terms. Any term that entails a member is a member too."""


@dataclass(frozen=True)
class Reduction:
    """A query whose arguments all match named individuals."""

    answer: tuple[Argument, ...]
    demands: frozenset[tuple[Argument, Demand]]
    links: frozenset[tuple[str, Argument, Argument]]


class Reducer:
    """Reduces queries over data that states only the terms in `facts` of its individuals.

    `linked` says whether a role may link two individuals of the data. If not, only the reductions
    without links are wanted.
    """

    def __init__(self, reasoner: Reasoner, facts: Sequence[Term], linked: bool) -> None:
        self._reasoner = reasoner
        self._linked = linked
        self._subterms: dict[Term, list[Term]] = defaultdict(list)
        # The terms that an individual of the data, or an anonymous one, can have.
        self._possible = reach([TOP, *facts], self._next_terms)
        stated = set(facts)
        for term in self._possible:
            stated.update(reasoner.tbox.superterms.get(term, ()))
            for above in reasoner.directly_above(term):
                self._subterms[above].append(term)
        # An `R some C` that is only inferred is met by the successor of a stated one.
        self._generators: dict[Role, list[Exists]] = defaultdict(list)
        for term in stated:
            if isinstance(term, Exists):
                self._generators[term.role].append(term)

    def reductions(self, query: ConjunctiveQuery, deadline: Deadline) -> list[Reduction]:
        """Queries whose answers over the data alone are together this query's certain answers."""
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
        found = [self._simplified(query.answer, demands, links)]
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

    def _next_terms(self, term: Term) -> list[Term]:
        """What follows from a term in one step, for the same individual or for its successor."""
        of_successor = self._successor_terms(term) if isinstance(term, Exists) else []
        return [*self._reasoner.directly_above(term), *of_successor]

    def _successor_terms(self, generator: Exists) -> list[Term]:
        """What a successor has before any inclusion is applied."""
        if generator.role.iri in self._reasoner.tbox.data_roles:
            return []
        return [Named(generator.filler), Exists(generator.role.inverted)]

    def _demand(self, terms: Iterable[Term]) -> Demand:
        possible = [term for term in terms if term in self._possible]
        return frozenset(reach(possible, lambda term: self._subterms.get(term, ())))

    def _steps(self, reduction: Reduction) -> Iterator[Reduction]:
        """The reductions that are one step further than this one."""
        inward: dict[Argument, list[tuple[Role, Argument]]] = defaultdict(list)
        for iri, source, target in reduction.links:
            inward[target].append((Role(iri), source))
            inward[source].append((Role(iri, inverse=True), target))
        arguments = {*inward, *(argument for argument, _ in reduction.demands)}
        existential = [
            a for a in arguments if isinstance(a, QueryVariable) and a not in reduction.answer
        ]
        if not self._linked:
            # A variable that can only be a successor goes first. Removing those in one fixed
            # order keeps a query with many of them cheap.
            for variable in sorted(existential, key=str):
                if self._must_be_a_successor(inward[variable]):
                    yield from self._match_to_successor(reduction, variable, inward[variable])
                    return
        for iri, source, target in reduction.links:
            if Role(iri) in self._reasoner.reflexive_roles:
                yield from self._unified(reduction, {source, target})
        for variable in existential:
            yield from self._match_to_successor(reduction, variable, inward[variable])

    def _must_be_a_successor(self, inward: list[tuple[Role, Argument]]) -> bool:
        """Whether a variable with these incoming links can only be its neighbour's successor."""
        if len({neighbour for _, neighbour in inward}) != 1:
            return False
        roles = [role for role, _ in inward]
        may_be_the_neighbour = all(role in self._reasoner.reflexive_roles for role in roles)
        may_be_its_parent = any(self._generators_of([role.inverted for role in roles]))
        return not may_be_the_neighbour and not may_be_its_parent

    def _generators_of(self, roles: list[Role]) -> Iterator[Exists]:
        """The generators whose successor is linked by every one of these roles."""
        for role, generators in self._generators.items():
            if all(needed in self._reasoner.roles_above(role) for needed in roles):
                yield from generators

    def _match_to_successor(
        self, reduction: Reduction, variable: QueryVariable, inward: list[tuple[Role, Argument]]
    ) -> Iterator[Reduction]:
        """Remove a variable by matching it to an anonymous successor, if that can be done.

        A successor has one parent, so all the variable's neighbours become one argument.
        """
        neighbours = {neighbour for _, neighbour in inward}
        if variable in neighbours:
            return
        own_demands = [demand for argument, demand in reduction.demands if argument == variable]
        parent_demand = self._demand(
            generator
            for generator in self._generators_of([role for role, _ in inward])
            if not any(own.isdisjoint(self._successor_terms(generator)) for own in own_demands)
        )
        if not parent_demand:
            return
        # A variable with no neighbour is kept, and now stands for the successor's parent.
        parents = neighbours or {variable}
        demands = {pair for pair in reduction.demands if pair[0] != variable}
        demands |= {(parent, parent_demand) for parent in parents}
        links = frozenset(link for link in reduction.links if variable not in link[1:])
        yield from self._unified(Reduction(reduction.answer, frozenset(demands), links), parents)

    def _unified(self, reduction: Reduction, same: set[Argument]) -> Iterator[Reduction]:
        """The reduction with the `same` arguments made one; nothing if two are constants."""
        constants = [argument for argument in same if not isinstance(argument, QueryVariable)]
        if len(constants) > 1:
            return
        # A constant's name is kept before an answer variable's, and that before any other.
        kept = min(constants or same.intersection(reduction.answer) or same, key=str)

        def renamed(argument: Argument) -> Argument:
            return kept if argument in same else argument

        yield self._simplified(
            tuple(map(renamed, reduction.answer)),
            [(renamed(argument), demand) for argument, demand in reduction.demands],
            [(iri, renamed(source), renamed(target)) for iri, source, target in reduction.links],
        )

    def _simplified(
        self,
        answer: tuple[Argument, ...],
        demands: list[tuple[Argument, Demand]],
        links: list[tuple[str, Argument, Argument]],
    ) -> Reduction:
        """Drop the atoms that always hold, and the demands that another atom implies."""
        links = [
            (iri, source, target)
            for iri, source, target in links
            if source != target or Role(iri) not in self._reasoner.reflexive_roles
        ]
        given: dict[Argument, list[Term]] = defaultdict(lambda: [TOP])
        for iri, source, target in links:
            given[source].append(Exists(Role(iri)))
            given[target].append(Exists(Role(iri, inverse=True)))

        def is_implied(argument: Argument, demand: Demand) -> bool:
            if not demand.isdisjoint(given[argument]):
                return True
            return any(other == argument and tighter < demand for other, tighter in demands)

        needed = (pair for pair in demands if not is_implied(*pair))
        return Reduction(answer, frozenset(needed), frozenset(links))
