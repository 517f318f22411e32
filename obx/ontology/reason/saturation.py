"""What a Horn TBox entails of an individual, with the premises of each inference.

This is consequence-based reasoning as in ELK (Kazakov, Krötzsch and Simančík, 2014). A term
`r some C` is called a link here, and it requires a successor: an anonymous individual of class C.

A rule with the premise `inverse r some A` lets the successor depend on whether its predecessor is
an A. Such classes are *visible* to the successor. One successor serves every individual with the
same link and the same visible classes, so there are finitely many.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from obx.base.errors import LimitError
from obx.ontology.reason.reasoner import Reasoner, subrole_axioms
from obx.ontology.tbox import Axiom, DisjointTerms, HornRule, RoleChain, Subterm
from obx.ontology.terms import BOTTOM, THING, TOP, Exists, Named, Role, Term

MAX_INFERENCES = 20_000_000

# Stands in for the visible classes of a link that has no successor yet.
_NOT_CONNECTED = frozenset([BOTTOM])

Edge = tuple[Role, "Individual"]

# An individual, and a term or an edge that it has.
_Fact = tuple["Individual", Term | Edge]


class Justification(NamedTuple):
    """The facts and the axioms from which a fact was first inferred."""

    premises: tuple[_Fact, ...] = ()
    axioms: tuple[Axiom, ...] = ()


@dataclass(eq=False)
class Individual:
    """A root gets every `r some C` that holds of it. Others get only those that a rule needs."""

    is_root: bool = False
    terms: dict[Term, Justification] = field(default_factory=dict)
    edges: dict[Edge, Justification] = field(default_factory=dict)
    # For each link, the classes that were visible when it was last connected to a successor.
    links: dict[Exists, frozenset[Named]] = field(default_factory=dict)
    # Its classes that are the filler of some rule's premise.
    sought_classes: list[Named] = field(default_factory=list)
    # The first term that it got from each group of disjoint terms.
    term_by_group: dict[int, Term] = field(default_factory=dict)
    predecessors: list[tuple["Individual", Role]] = field(default_factory=list)


class Saturation:
    """Infers the terms of individuals. It keeps work in progress, so threads must not share it."""

    def __init__(self, reasoner: Reasoner, is_empty_role: Callable[[Role], bool]) -> None:
        self._reasoner = reasoner
        self._tbox = reasoner.tbox
        self._is_empty_role = is_empty_role
        self.rules_by_premise: dict[Term, list[HornRule]] = defaultdict(list)
        # For each class C, the roles r for which some rule has the premise `r some C`.
        self._roles_seeking: dict[Term, set[Role]] = defaultdict(set)
        for rule in self._tbox.rules:
            for premise in rule.premises:
                self.rules_by_premise[premise].append(rule)
                if isinstance(premise, Exists) and premise.filler != THING:
                    self._roles_seeking[Named(premise.filler)].add(premise.role)
        self.disjoint_groups: dict[Term, list[int]] = defaultdict(list)
        for group, members in enumerate(self._tbox.disjoint_terms):
            for member in members:
                self.disjoint_groups[member].append(group)
        self._chains_by_roles: dict[tuple[Role, Role], list[RoleChain]] = {}
        self._successors: dict[tuple[Exists, frozenset[Named]], Individual] = {}
        self._pending: deque[_Fact] = deque()
        self._to_connect: dict[Individual, None] = {}

    def of(self, terms: Iterable[Term], is_root: bool = True) -> Individual:
        """A new individual that has these terms and all that they entail."""
        individual = Individual(is_root)
        for term in (TOP, *terms):
            self._add_term(individual, term, Justification())
        self._saturate(individual)
        return individual

    def terms_from_link(self, link: Exists, visible: frozenset[Named]) -> Iterable[Term]:
        """The terms that an individual gets directly from the successor of this one link."""
        probe = Individual(is_root=True)
        self._add_edge(probe, (link.role, self._successor(link, visible)), Justification())
        self._saturate(probe, is_probe=True)
        return probe.terms

    def visible_classes(self, individual: Individual, link: Exists) -> frozenset[Named]:
        """The individual's classes on which the link's successor can depend."""
        roles_back = self._reasoner.roles_above(link.role.inverted)
        return frozenset(
            named
            for named in individual.sought_classes
            if not self._roles_seeking[named].isdisjoint(roles_back)
        )

    def axioms(self, individual: Individual, term: Term) -> list[Axiom]:
        """The axioms by which the individual came to have the term, the earliest first."""
        queue: list[_Fact] = [(individual, term)]
        seen = set(queue)
        latest_first: list[Axiom] = []
        for owner, fact in queue:
            why = owner.edges[fact] if isinstance(fact, tuple) else owner.terms[fact]
            latest_first += reversed(why.axioms)
            queue += (premise for premise in why.premises if premise not in seen)
            seen.update(why.premises)
        return latest_first[::-1]

    def _add_term(
        self, individual: Individual, term: Term, why: Justification, needs_successor: bool = True
    ) -> None:
        """`needs_successor` is false for an `r some C` that an existing neighbour satisfies."""
        if term in individual.terms:
            return
        individual.terms[term] = why
        self._pending.append((individual, term))
        if not needs_successor or not isinstance(term, Exists):
            return
        if term.role.iri not in self._tbox.data_roles:
            individual.links[term] = _NOT_CONNECTED
            self._to_connect[individual] = None

    def _add_edge(self, individual: Individual, edge: Edge, why: Justification) -> None:
        if edge not in individual.edges:
            individual.edges[edge] = why
            self._pending.append((individual, edge))

    def _saturate(self, start: Individual, is_probe: bool = False) -> None:
        """Infer until nothing is new. A probe collects terms, but nothing is inferred from them."""
        touched = {start}
        inferences = 0
        while self._pending or self._to_connect:
            # Links wait until nothing else is pending. Each class that became visible after a
            # link was connected would call for another successor.
            if not self._pending:
                waiting, _ = self._to_connect.popitem()
                self._connect_links(waiting)
                continue
            individual, fact = self._pending.popleft()
            inferences += 1
            if inferences > MAX_INFERENCES:
                raise LimitError(
                    f"the ontology takes over {MAX_INFERENCES:,} inferences; try logic dl-lite"
                )
            if isinstance(fact, tuple):
                touched.add(fact[1])
                self._infer_from_edge(individual, fact)
            elif not (is_probe and individual is start):
                self._infer_from_term(individual, fact)
        # A saturated individual gets no more terms, so it need not notify its predecessors.
        for individual in touched:
            individual.predecessors.clear()

    def _connect_links(self, individual: Individual) -> None:
        for link, visible_before in list(individual.links.items()):
            visible = self.visible_classes(individual, link)
            if visible == visible_before:
                continue
            individual.links[link] = visible
            terms: list[Term] = [link, *sorted(visible)]
            why = Justification(tuple((individual, term) for term in terms))
            self._add_edge(individual, (link.role, self._successor(link, visible)), why)

    def _successor(self, link: Exists, visible: frozenset[Named]) -> Individual:
        if (link, visible) not in self._successors:
            successor = self._successors[link, visible] = Individual()
            self._add_term(successor, TOP, Justification())
            self._add_term(successor, Named(link.filler), Justification())
            if self._is_empty_role(link.role):
                self._add_term(successor, BOTTOM, Justification())
            role_back = link.role.inverted
            for named in TOP, *sorted(visible):
                self._infer_from_neighbour(successor, role_back, named, ())
        return self._successors[link, visible]

    def _infer_from_term(self, individual: Individual, term: Term) -> None:
        fact = individual, term
        stated = self._tbox.superterms.get(term, ())
        for sup in self._reasoner.directly_above(term):
            is_stated = sup in stated
            why = Justification((fact,), (Subterm(term, sup),) if is_stated else ())
            self._add_term(individual, sup, why, needs_successor=is_stated)
        for rule in self.rules_by_premise.get(term, ()):
            if all(premise in individual.terms for premise in rule.premises):
                premises = tuple((individual, premise) for premise in rule.premises)
                self._add_term(individual, rule.conclusion, Justification(premises, (rule,)))
        for group in self.disjoint_groups.get(term, ()):
            other = individual.term_by_group.setdefault(group, term)
            # A term that a group lists twice is disjoint from itself.
            if other != term or self._tbox.disjoint_terms[group].count(term) > 1:
                why = Justification((fact, (individual, other)), (DisjointTerms(other, term),))
                self._add_term(individual, BOTTOM, why)
        if isinstance(term, Named):
            self._notify_neighbours(individual, term)

    def _notify_neighbours(self, individual: Individual, named: Named) -> None:
        """Pass a new class on to the successors, along reflexive roles, and to the predecessors."""
        fact = individual, named
        if named in self._roles_seeking:
            individual.sought_classes.append(named)
            if individual.links:
                self._to_connect[individual] = None
        for role in self._reasoner.reflexive_roles:
            self._infer_from_neighbour(individual, role, named, (fact,))
        for predecessor, role in individual.predecessors:
            edge = role, individual
            self._infer_from_neighbour(predecessor, role, named, (fact, (predecessor, edge)))

    def _infer_from_edge(self, individual: Individual, edge: Edge) -> None:
        role, successor = edge
        successor.predecessors.append((individual, role))
        classes = [term for term in successor.terms if isinstance(term, Named)]
        for named in classes:
            premises = (successor, named), (individual, edge)
            self._infer_from_neighbour(individual, role, named, premises)
        if self._tbox.chains:
            for onward in list(successor.edges):
                self._apply_chains(individual, edge, onward)
            for predecessor, earlier_role in list(individual.predecessors):
                self._apply_chains(predecessor, (earlier_role, individual), edge)

    def _apply_chains(self, start: Individual, first: Edge, second: Edge) -> None:
        first_role, middle = first
        second_role, end = second
        roles = first_role, second_role
        if roles not in self._chains_by_roles:
            above_first = self._reasoner.roles_above(first_role)
            above_second = self._reasoner.roles_above(second_role)
            self._chains_by_roles[roles] = [
                chain
                for chain in self._tbox.chains
                if chain.first in above_first and chain.second in above_second
            ]
        for chain in self._chains_by_roles[roles]:
            why = Justification(((start, first), (middle, second)), (chain,))
            self._add_edge(start, (chain.whole, end), why)

    def _infer_from_neighbour(
        self, individual: Individual, role: Role, named: Named, premises: tuple[_Fact, ...]
    ) -> None:
        """Add what follows from the role linking the individual to something of this class."""
        if named == BOTTOM:
            self._add_term(individual, BOTTOM, Justification(premises))
            return
        above = self._reasoner.roles_above(role)
        wants_every_role = individual.is_root or named == TOP
        seeking = self._roles_seeking.get(named, ())
        for sup in above:
            if wants_every_role or sup in seeking:
                axioms = tuple(subrole_axioms(above, sup)) if sup != role else ()
                why = Justification(premises, axioms)
                self._add_term(individual, Exists(sup, named.iri), why, needs_successor=False)
