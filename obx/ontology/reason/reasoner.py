"""What a DL-Lite_R TBox entails of an individual, and by which axioms.

No axiom has two premises, so an individual's basic terms are those reachable in a graph. Each
`R some C` among them gives it an anonymous successor, whose own terms follow from `C` and
`inverse R some Thing` alone. With reflexive roles, an individual is its own successor too.
"""

from collections.abc import Iterable, Iterator
from itertools import pairwise

from obx.ontology.reason.graphs import path, reach
from obx.ontology.tbox import AUXILIARY, Axiom, Reflexive, Subrole, Subterm, TBox
from obx.ontology.terms import THING, TOP, Exists, Named, Role, Term

Reached = dict[Term, Term | None]


class Reasoner:
    def __init__(self, tbox: TBox) -> None:
        self.tbox = tbox
        self._roles_above: dict[Role, dict[Role, Role | None]] = {}
        self._fillers: dict[Exists, list[str]] = {}
        self._consequences: dict[Term, frozenset[Term]] = {}
        loops = [Role(iri, inverse) for iri in tbox.reflexive for inverse in (False, True)]
        self.loops = reach(loops, self._superroles)
        """The roles that link everything to itself."""

    def roles_above(self, role: Role) -> dict[Role, Role | None]:
        if role not in self._roles_above:
            self._roles_above[role] = reach([role], self._superroles)
        return self._roles_above[role]

    def closure(self, *terms: Term) -> Reached:
        """The basic terms of an individual that has these, and the `R some C` stated of them."""
        return reach([*terms, TOP], self.directly_above)

    def successor(self, link: Exists) -> Reached:
        """The closure of the anonymous individual that `link` calls for."""
        if link.role.iri in self.tbox.data_roles:
            return {}
        return self.closure(Named(link.filler), Exists(link.role.inverted))

    def directly_above(self, term: Term) -> Iterator[Term]:
        yield from self.tbox.superterms.get(term, ())
        if isinstance(term, Named):
            if self.loops and term == TOP:
                yield from (Exists(role) for role in self.loops if role.iri in self.tbox.reflexive)
        elif term.filler == THING:
            yield from map(Exists, self._superroles(term.role))
        else:
            yield Exists(term.role)

    def consequences(self, term: Term) -> frozenset[Term]:
        if term not in self._consequences:
            closure = self.closure(term)
            classes = named_classes(closure)
            found: set[Term] = set(map(Named, classes))
            found.update(Exists(role, iri) for role in self.loops for iri in classes)
            for link in closure:
                if isinstance(link, Exists):
                    found.add(Exists(link.role))
                    fillers = self._fillers_of(link)
                    for role in self.roles_above(link.role) if fillers else ():
                        found.update(Exists(role, iri) for iri in fillers)
            self._consequences[term] = frozenset(found)
        return self._consequences[term]

    def derivation(self, head: Term, term: Term) -> list[Axiom]:
        """Axioms that lead from `head` to one of its consequences."""
        closure = self.closure(head)
        if term in closure:
            return self.chain(closure, term)
        if isinstance(term, Exists):
            filler = Named(term.filler)
            chains = [
                self.chain(closure, link)
                + role_chain(self.roles_above(link.role), term.role)
                + self.chain(self.successor(link), filler)
                for link in closure
                if isinstance(link, Exists)
                and term.role in self.roles_above(link.role)
                and term.filler in self._fillers_of(link)
            ]
            if term.role in self.loops and filler in closure:
                chains.append(self.chain(closure, filler) + self.loop_chain(term.role))
            if chains:
                return min(chains, key=len)
        raise ValueError(f"{term} is no consequence of {head}")

    def chain(self, closure: Reached, end: Term) -> list[Axiom]:
        """The axioms by which a closure came to hold `end`."""
        axioms: list[Axiom] = []
        for sub, sup in pairwise(path(closure, end)):
            if sup in self.tbox.superterms.get(sub, ()):
                axioms.append(Subterm(sub, sup))
            elif isinstance(sup, Exists) and isinstance(sub, Named):
                axioms.append(Reflexive(sup.role.iri))
            elif isinstance(sup, Exists) and isinstance(sub, Exists) and sub.filler == THING:
                axioms.append(Subrole(sub.role, sup.role))
        return axioms

    def loop_chain(self, role: Role) -> list[Axiom]:
        return [Reflexive(path(self.loops, role)[0].iri), *role_chain(self.loops, role)]

    def _superroles(self, role: Role) -> tuple[Role, ...]:
        return self.tbox.superroles.get(role, ())

    def _fillers_of(self, link: Exists) -> list[str]:
        if link not in self._fillers:
            self._fillers[link] = named_classes(self.successor(link))
        return self._fillers[link]


def role_chain(above: dict[Role, Role | None], end: Role) -> list[Axiom]:
    return [Subrole(sub, sup) for sub, sup in pairwise(path(above, end))]


def named_classes(terms: Iterable[Term]) -> list[str]:
    """The user's own classes among these terms."""
    return [
        term.iri
        for term in terms
        if isinstance(term, Named) and term.iri != THING and not term.iri.startswith(AUXILIARY)
    ]
