"""Which terms nothing can have, alone or in pairs."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import combinations, product

from obx.ontology.reason.graphs import path
from obx.ontology.reason.reasoner import Closure, Reasoner, subrole_axioms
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
    """Finds clashes by the DL-Lite_R axioms alone, and the axioms that cause each."""

    def __init__(self, reasoner: Reasoner) -> None:
        self._reasoner = reasoner
        self._tbox = tbox = reasoner.tbox
        # For each term, the groups of pairwise disjoint terms that list it, and its position there.
        self._memberships: dict[Term, list[tuple[int, int]]] = defaultdict(list)
        for group, members in enumerate(tbox.disjoint_terms):
            for position, member in enumerate(members):
                self._memberships[member].append((group, position))
        self._disjoint_roles: dict[Role, list[Role]] = defaultdict(list)
        for first, second in tbox.disjoint_roles:
            self._disjoint_roles[first].append(second)
            self._disjoint_roles[first.inverted].append(second.inverted)
        # The links that `refutation` has found no conflict below.
        self._satisfiable: set[Exists] = set()

    def clashes(
        self, heads: Sequence[Term]
    ) -> Iterator[tuple[tuple[Term, ...], Callable[[], list[Axiom]]]]:
        """Each minimal set of heads that clashes, with a function that finds the axioms."""
        if (axioms := self.refutation(TOP)) is not None:
            yield (), axioms.copy
            return
        satisfiable = []
        for head in dict.fromkeys(heads):
            if (axioms := self.refutation(head)) is not None:
                yield (head,), axioms.copy
            else:
                satisfiable.append(head)
        if self._memberships:
            for pair in self._clashing_pairs(satisfiable):
                yield pair, partial(self._pair_refutation, pair)

    def _clashing_pairs(self, heads: list[Term]) -> Iterator[tuple[Term, Term]]:
        """The pairs of heads that entail different members of one group of disjoint terms."""
        # By group and then by position in the group: the indices of the heads that entail it.
        entailing: dict[int, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
        for index, head in enumerate(heads):
            for term in self._reasoner.closure(head):
                for group, position in self._memberships.get(term, ()):
                    entailing[group][position].append(index)
        seen = set()
        for by_position in entailing.values():
            for these, those in combinations(by_position.values(), 2):
                for indices in product(these, those):
                    first, second = sorted(indices)
                    if (first, second) not in seen:
                        seen.add((first, second))
                        yield heads[first], heads[second]

    def refutation(self, term: Term) -> list[Axiom] | None:
        """The axioms by which nothing can have `term`, or None if something can."""
        if (axioms := self._reflexivity_conflict()) is not None:
            return axioms
        root = self._reasoner.closure(term)
        if (axioms := self._term_conflict(root)) is not None:
            return axioms
        # Search the anonymous successors breadth first. Each is known by the link that requires it.
        parents: dict[Exists, Exists | None] = dict.fromkeys(self._unchecked_links(root))
        queue = list(parents)
        for link in queue:
            closure = self._reasoner.successor(link)
            axioms = self._role_conflict(link.role)
            if axioms is None:
                axioms = self._term_conflict(closure)
            if axioms is not None:
                return self._axioms_along(root, path(parents, link)) + axioms
            for onward in self._unchecked_links(closure):
                if onward not in parents:
                    parents[onward] = link
                    queue.append(onward)
        self._satisfiable.update(parents)
        return None

    def is_empty_role(self, role: Role) -> bool:
        return self._role_conflict(role) is not None

    def _unchecked_links(self, closure: Closure) -> list[Exists]:
        links = (term for term in closure if isinstance(term, Exists))
        return [link for link in links if link not in self._satisfiable]

    def _axioms_along(self, closure: Closure, links: list[Exists]) -> list[Axiom]:
        """The axioms that require each of the links in turn, from one successor to the next."""
        axioms = []
        for link in links:
            axioms += self._reasoner.axioms_to(closure, link)
            closure = self._reasoner.successor(link)
        return axioms

    def _pair_refutation(self, pair: tuple[Term, Term]) -> list[Axiom]:
        return self._term_conflict(self._reasoner.closure(*pair)) or []

    def _term_conflict(self, closure: Closure) -> list[Axiom] | None:
        """The axioms by which the closure holds `Nothing` or two disjoint terms, if it does."""
        axioms_to = partial(self._reasoner.axioms_to, closure)
        if BOTTOM in closure:
            return axioms_to(BOTTOM)
        if not self._memberships:
            return None
        term_by_group: dict[int, Term] = {}
        for term in closure:
            for group, _ in self._memberships.get(term, ()):
                if group in term_by_group:
                    other = term_by_group[group]
                    return [*axioms_to(other), *axioms_to(term), DisjointTerms(other, term)]
                term_by_group[group] = term
        return None

    def _role_conflict(self, role: Role) -> list[Axiom] | None:
        above = self._reasoner.roles_above(role)
        return self._disjoint_among(above, partial(subrole_axioms, above))

    def _reflexivity_conflict(self) -> list[Axiom] | None:
        """The axioms by which a reflexive role is irreflexive, or two are disjoint; or None."""
        reflexive = self._reasoner.reflexive_roles
        if not reflexive:
            return None
        for iri in self._tbox.irreflexive:
            if Role(iri) in reflexive:
                return [*self._reasoner.reflexivity_axioms(Role(iri)), Irreflexive(iri)]
        return self._disjoint_among(reflexive, self._reasoner.reflexivity_axioms)

    def _disjoint_among(
        self, roles: dict[Role, Role | None], axioms_to: Callable[[Role], list[Axiom]]
    ) -> list[Axiom] | None:
        for role in roles:
            for other in self._disjoint_roles.get(role, ()):
                if other in roles:
                    return [*axioms_to(role), *axioms_to(other), DisjointRoles(role, other)]
        return None
