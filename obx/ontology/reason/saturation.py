"""What a Horn TBox entails of an individual, with the premises of each inference.

This is consequence-based reasoning as in ELK (Kazakov, Krötzsch and Simančík, 2014). Each `r some
C` calls for a successor. Successors are shared, by that link and by the classes of the predecessor
that a rule can see along the inverse role; so there are finitely many.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from obx.base.errors import LimitError
from obx.ontology.reason.reasoner import Reasoner, role_chain
from obx.ontology.tbox import Axiom, Chain, DisjointTerms, Rule, Subterm
from obx.ontology.terms import BOTTOM, THING, TOP, Exists, Named, Role, Term

MAX_INFERENCES = 20_000_000


class Step(NamedTuple):
    """Why something holds: its premises, each of an individual, and the axioms used."""

    premises: tuple[tuple["Individual", "Term | Edge"], ...] = ()
    axioms: tuple[Axiom, ...] = ()


@dataclass(eq=False)
class Individual:
    """A root gets every `r some C` that holds; others get those that some rule asks for."""

    is_root: bool = False
    facts: dict[Term, Step] = field(default_factory=dict)
    edges: dict["Edge", Step] = field(default_factory=dict)
    links: dict[Exists, frozenset[Named]] = field(default_factory=dict)
    visible: list[Named] = field(default_factory=list)
    seats: dict[int, Term] = field(default_factory=dict)
    predecessors: list[tuple["Individual", Role]] = field(default_factory=list)


Edge = tuple[Role, Individual]


class Saturation:
    """Not for several threads at once."""

    def __init__(self, reasoner: Reasoner, is_impossible: Callable[[Role], bool]) -> None:
        self._reasoner, self._is_impossible, tbox = reasoner, is_impossible, reasoner.tbox
        self.rules: dict[Term, list[Rule]] = defaultdict(list)
        # For each class, the roles along which some rule looks for it.
        self._sought: dict[Term, set[Role]] = defaultdict(set)
        for rule in tbox.rules:
            for premise in rule.premises:
                self.rules[premise].append(rule)
                if isinstance(premise, Exists) and premise.filler != THING:
                    self._sought[Named(premise.filler)].add(premise.role)
        self.seats: dict[Term, list[int]] = defaultdict(list)
        for group, members in enumerate(tbox.disjoint_terms):
            for member in members:
                self.seats[member].append(group)
        self._compositions: dict[tuple[Role, Role], list[Chain]] = {}
        self._successors: dict[tuple[Exists, frozenset[Named]], Individual] = {}
        self._pending: deque[tuple[Individual, Term | Edge]] = deque()
        self._unfinished: list[Individual] = []

    def of(self, terms: Iterable[Term], is_root: bool = True) -> Individual:
        """An individual that has these terms."""
        individual = Individual(is_root)
        for term in (TOP, *terms):
            self._add(individual, term, Step())
        self._finish(individual)
        return individual

    def through(self, link: Exists, shown: frozenset[Named]) -> Iterable[Term]:
        """What an individual gets from this link alone, when the successor sees these classes."""
        probe = Individual(is_root=True)
        self._join(probe, (link.role, self._successor(link, shown)), Step())
        self._finish(probe, inert=probe)
        return probe.facts

    def shown(self, individual: Individual, link: Exists) -> frozenset[Named]:
        """The individual's classes that a rule can see from the far end of the link."""
        back = self._reasoner.roles_above(link.role.inverted)
        return frozenset(c for c in individual.visible if not self._sought[c].isdisjoint(back))

    def axioms(self, individual: Individual, term: Term) -> list[Axiom]:
        """Those by which it came to have the term, the earliest first."""
        queue: list[tuple[Individual, Term | Edge]] = [(individual, term)]
        seen, used = set(queue), list[Axiom]()
        for owner, fact in queue:
            step = owner.edges[fact] if isinstance(fact, tuple) else owner.facts[fact]
            used += step.axioms[::-1]
            queue += (premise for premise in step.premises if premise not in seen)
            seen.update(step.premises)
        return used[::-1]

    def _add(self, individual: Individual, term: Term, step: Step, is_link: bool = True) -> None:
        """`is_link` is false for an `r some C` whose successor is there already."""
        if term not in individual.facts:
            individual.facts[term] = step
            self._pending.append((individual, term))
            if (
                is_link
                and isinstance(term, Exists)
                and term.role.iri not in self._reasoner.tbox.data_roles
            ):
                individual.links[term] = frozenset([BOTTOM])  # Not yet connected.
                self._unfinished.append(individual)

    def _join(self, individual: Individual, edge: Edge, step: Step) -> None:
        if edge not in individual.edges:
            individual.edges[edge] = step
            self._pending.append((individual, edge))

    def _finish(self, start: Individual, inert: Individual | None = None) -> None:
        """Links are connected only when nothing else is pending, to spare passing successors."""
        touched, count = {start}, 0
        while self._pending or self._unfinished:
            if not self._pending:
                self._connect(self._unfinished.pop())
                continue
            individual, fact = self._pending.popleft()
            if (count := count + 1) > MAX_INFERENCES:
                raise LimitError(
                    f"the ontology takes over {MAX_INFERENCES:,} inferences; try logic dl-lite"
                )
            if isinstance(fact, tuple):
                touched.add(fact[1])
                self._follow(individual, fact)
            elif individual is not inert:
                self._apply(individual, fact)
        # All is saturated, so nothing has news for a predecessor any more.
        for individual in touched:
            individual.predecessors.clear()

    def _connect(self, individual: Individual) -> None:
        for link, before in list(individual.links.items()):
            if (shown := self.shown(individual, link)) != before:
                individual.links[link] = shown
                terms: list[Term] = [link, *sorted(shown)]
                premises = tuple((individual, term) for term in terms)
                self._join(individual, (link.role, self._successor(link, shown)), Step(premises))

    def _successor(self, link: Exists, shown: frozenset[Named]) -> Individual:
        if (link, shown) not in self._successors:
            made = self._successors[link, shown] = Individual()
            back = link.role.inverted
            for term in TOP, Named(link.filler), *[BOTTOM] * self._is_impossible(link.role):
                self._add(made, term, Step())
            for seen in TOP, *sorted(shown):
                self._see(made, back, seen, ())
        return self._successors[link, shown]

    def _apply(self, individual: Individual, term: Term) -> None:
        reasoner, own = self._reasoner, ((individual, term),)
        stated = reasoner.tbox.superterms.get(term, ())
        for sup in reasoner.directly_above(term):
            is_stated = sup in stated
            self._add(individual, sup, Step(own, (Subterm(term, sup),) * is_stated), is_stated)
        for rule in self.rules.get(term, ()):
            if all(premise in individual.facts for premise in rule.premises):
                premises = tuple((individual, premise) for premise in rule.premises)
                self._add(individual, rule.conclusion, Step(premises, (rule,)))
        for group in self.seats.get(term, ()):
            other = individual.seats.setdefault(group, term)
            if other != term or reasoner.tbox.disjoint_terms[group].count(term) > 1:
                self._add(
                    individual,
                    BOTTOM,
                    Step((*own, (individual, other)), (DisjointTerms(other, term),)),
                )
        if isinstance(term, Named):
            if term in self._sought:
                individual.visible.append(term)
                self._unfinished += [individual] * bool(individual.links)
            for role in reasoner.loops:
                self._see(individual, role, term, own)
            for predecessor, role in individual.predecessors:
                self._see(predecessor, role, term, (*own, (predecessor, (role, individual))))

    def _follow(self, individual: Individual, edge: Edge) -> None:
        role, successor = edge
        successor.predecessors.append((individual, role))
        for term in [term for term in successor.facts if isinstance(term, Named)]:
            self._see(individual, role, term, ((successor, term), (individual, edge)))
        if self._reasoner.tbox.chains:
            for onward in list(successor.edges):
                self._compose(individual, edge, onward)
            for predecessor, earlier in list(individual.predecessors):
                self._compose(predecessor, (earlier, individual), edge)

    def _compose(self, start: Individual, first: Edge, second: Edge) -> None:
        if (roles := (first[0], second[0])) not in self._compositions:
            one, two = map(self._reasoner.roles_above, roles)
            chains = self._reasoner.tbox.chains
            self._compositions[roles] = [c for c in chains if c.first in one and c.second in two]
        for chain in self._compositions[roles]:
            step = Step(((start, first), (first[1], second)), (chain,))
            self._join(start, (chain.whole, second[1]), step)

    def _see(
        self,
        individual: Individual,
        role: Role,
        term: Named,
        premises: tuple[tuple[Individual, Term | Edge], ...],
    ) -> None:
        """The individual has a neighbour of this class, along the role."""
        if term == BOTTOM:
            self._add(individual, BOTTOM, Step(premises))
            return
        above = self._reasoner.roles_above(role)
        for sup in self._wanted(individual, term, above):
            step = Step(premises, tuple(role_chain(above, sup)) if sup != role else ())
            self._add(individual, Exists(sup, term.iri), step, is_link=False)

    def _wanted(self, individual: Individual, term: Named, roles: Iterable[Role]) -> Iterator[Role]:
        sought = self._sought.get(term, ())
        return (role for role in roles if individual.is_root or term == TOP or role in sought)
