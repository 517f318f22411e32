"""Which terms nothing can have, alone or in pairs."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import combinations, product

from obx.ontology.reason.graphs import path
from obx.ontology.reason.reasoner import Reached, Reasoner, role_chain
from obx.ontology.tbox import Axiom, DisjointRoles, DisjointTerms, Irreflexive
from obx.ontology.terms import BOTTOM, TOP, Exists, Role, Term


@dataclass(frozen=True)
class Clash:
    """Heads that no individual can have together; none if the ontology alone is inconsistent."""

    heads: tuple[Term, ...]
    _sentences: Callable[[], tuple[str, ...]] = field(compare=False, repr=False)

    @property
    def axioms(self) -> tuple[str, ...]:
        """The axioms that forbid it, as plain sentences."""
        return self._sentences()


class Consistency:
    def __init__(self, reasoner: Reasoner) -> None:
        self._reasoner = reasoner
        self._tbox = tbox = reasoner.tbox
        # A seat is a group of pairwise disjoint terms, and a position in that group.
        self._seats: dict[Term, list[tuple[int, int]]] = defaultdict(list)
        for group, members in enumerate(tbox.disjoint_terms):
            for position, member in enumerate(members):
                self._seats[member].append((group, position))
        self._rivals: dict[Role, list[Role]] = defaultdict(list)
        for first, second in tbox.disjoint_roles:
            self._rivals[first].append(second)
            self._rivals[first.inverted].append(second.inverted)
        self._satisfiable: set[Exists] = set()

    def clashes(
        self, heads: Sequence[Term]
    ) -> Iterator[tuple[tuple[Term, ...], Callable[[], list[Axiom]]]]:
        """Each minimal set of heads that clashes, with a function that finds the axioms."""
        if (axioms := self.refutation(TOP)) is not None:
            yield (), axioms.copy
            return
        heads = list(dict.fromkeys(heads))
        seated: dict[int, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
        for index, head in enumerate(heads):
            if (axioms := self.refutation(head)) is not None:
                yield (head,), axioms.copy
            elif self._seats:
                for term in self._reasoner.closure(head):
                    for group, position in self._seats.get(term, ()):
                        seated[group][position].append(index)
        seen = set()
        for positions in seated.values():
            for these, those in combinations(positions.values(), 2):
                for one, other in product(these, those):
                    if (indices := (min(one, other), max(one, other))) not in seen:
                        seen.add(indices)
                        pair = heads[indices[0]], heads[indices[1]]
                        yield pair, partial(self._pair_refutation, pair)

    def refutation(self, term: Term) -> list[Axiom] | None:
        """The axioms by which nothing can have `term`, or None if something can."""
        if (axioms := self._loop_conflict()) is not None:
            return axioms
        own = self._reasoner.closure(term)
        # An individual is the term's own (None), or the successor that a link calls for.
        parents: dict[Exists, Exists | None] = {}
        queue: list[Exists | None] = [None]
        for link in queue:
            closure = own if link is None else self._reasoner.successor(link)
            axioms = None if link is None else self._role_conflict(link.role)
            if axioms is None:
                axioms = self._conflict(closure)
            if axioms is not None:
                return axioms if link is None else self._descent(own, path(parents, link)) + axioms
            for onward in closure:
                if (
                    isinstance(onward, Exists)
                    and onward not in parents
                    and onward not in self._satisfiable
                ):
                    parents[onward] = link
                    queue.append(onward)
        self._satisfiable.update(parents)
        return None

    def is_empty(self, role: Role) -> bool:
        return self._role_conflict(role) is not None

    def _descent(self, closure: Reached, links: list[Exists]) -> list[Axiom]:
        axioms = []
        for link in links:
            axioms += self._reasoner.chain(closure, link)
            closure = self._reasoner.successor(link)
        return axioms

    def _pair_refutation(self, pair: tuple[Term, Term]) -> list[Axiom]:
        return self._conflict(self._reasoner.closure(*pair)) or []

    def _conflict(self, closure: Reached) -> list[Axiom] | None:
        chain = partial(self._reasoner.chain, closure)
        if BOTTOM in closure:
            return chain(BOTTOM)
        occupants: dict[int, Term] = {}
        for term in closure if self._seats else ():
            for group, _ in self._seats.get(term, ()):
                if group in occupants:
                    other = occupants[group]
                    return [*chain(other), *chain(term), DisjointTerms(other, term)]
                occupants[group] = term
        return None

    def _role_conflict(self, role: Role) -> list[Axiom] | None:
        above = self._reasoner.roles_above(role)
        return self._disjoint_among(above, partial(role_chain, above))

    def _loop_conflict(self) -> list[Axiom] | None:
        loops, chain = self._reasoner.loops, self._reasoner.loop_chain
        for iri in self._tbox.irreflexive if loops else ():
            if Role(iri) in loops:
                return [*chain(Role(iri)), Irreflexive(iri)]
        return self._disjoint_among(loops, chain)

    def _disjoint_among(
        self, roles: dict[Role, Role | None], chain: Callable[[Role], list[Axiom]]
    ) -> list[Axiom] | None:
        for role in roles:
            for rival in self._rivals.get(role, ()):
                if rival in roles:
                    return [*chain(role), *chain(rival), DisjointRoles(role, rival)]
        return None
