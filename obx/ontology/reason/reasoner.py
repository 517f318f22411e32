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

# The terms of an individual, each with the term that it first followed from.
Closure = dict[Term, Term | None]


class Reasoner:
    def __init__(self, tbox: TBox) -> None:
        self.tbox = tbox
        # These caches are keyed by the ontology's own roles and terms, so its size bounds them.
        self._roles_above: dict[Role, dict[Role, Role | None]] = {}
        self._fillers: dict[Exists, list[str]] = {}
        self._consequences: dict[Term, frozenset[Term]] = {}
        stated = [Role(iri, inverse) for iri in tbox.reflexive for inverse in (False, True)]
        self.reflexive_roles = reach(stated, self._superroles)
        """The roles that link everything to itself."""

    def roles_above(self, role: Role) -> dict[Role, Role | None]:
        """The role and every role above it, each with the role that it was first reached from."""
        if role not in self._roles_above:
            self._roles_above[role] = reach([role], self._superroles)
        return self._roles_above[role]

    def closure(self, *terms: Term) -> Closure:
        """The basic terms of an individual that has these, and the `R some C` stated of them."""
        return reach([*terms, TOP], self.directly_above)

    def successor(self, link: Exists) -> Closure:
        """The closure of the anonymous individual that `link` requires. A data value has none."""
        if link.role.iri in self.tbox.data_roles:
            return {}
        return self.closure(Named(link.filler), Exists(link.role.inverted))

    def directly_above(self, term: Term) -> Iterator[Term]:
        yield from self.tbox.superterms.get(term, ())
        if isinstance(term, Named):
            if self.reflexive_roles and term == TOP:
                yield from (
                    Exists(role) for role in self.reflexive_roles if role.iri in self.tbox.reflexive
                )
        elif term.filler == THING:
            yield from map(Exists, self._superroles(term.role))
        else:
            yield Exists(term.role)

    def consequences(self, term: Term) -> frozenset[Term]:
        """Every term that an individual with `term` must have, except `Thing`."""
        if term not in self._consequences:
            self._consequences[term] = self._find_consequences(term)
        return self._consequences[term]

    def _find_consequences(self, term: Term) -> frozenset[Term]:
        closure = self.closure(term)
        classes = named_classes(closure)
        found: set[Term] = set(map(Named, classes))
        found.update(Exists(role, iri) for role in self.reflexive_roles for iri in classes)
        for link in closure:
            if not isinstance(link, Exists):
                continue
            found.add(Exists(link.role))
            if fillers := self._fillers_of(link):
                for role in self.roles_above(link.role):
                    found.update(Exists(role, iri) for iri in fillers)
        return frozenset(found)

    def derivation(self, head: Term, term: Term) -> list[Axiom]:
        """Axioms that lead from `head` to one of its consequences."""
        closure = self.closure(head)
        if term in closure:
            return self.axioms_to(closure, term)
        if isinstance(term, Exists):
            derivations = list(self._derivations_by_neighbours(closure, term))
            if derivations:
                return min(derivations, key=len)
        raise ValueError(f"{term} is no consequence of {head}")

    def _derivations_by_neighbours(self, closure: Closure, term: Exists) -> Iterator[list[Axiom]]:
        """A derivation for each successor that satisfies `term`, and for the individual itself."""
        filler = Named(term.filler)
        for link in closure:
            if not isinstance(link, Exists):
                continue
            above = self.roles_above(link.role)
            if term.role in above and term.filler in self._fillers_of(link):
                yield [
                    *self.axioms_to(closure, link),
                    *subrole_axioms(above, term.role),
                    *self.axioms_to(self.successor(link), filler),
                ]
        if term.role in self.reflexive_roles and filler in closure:
            yield self.axioms_to(closure, filler) + self.reflexivity_axioms(term.role)

    def axioms_to(self, closure: Closure, end: Term) -> list[Axiom]:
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

    def reflexivity_axioms(self, role: Role) -> list[Axiom]:
        """The axioms by which one of the `reflexive_roles` is reflexive."""
        stated = path(self.reflexive_roles, role)[0]
        return [Reflexive(stated.iri), *subrole_axioms(self.reflexive_roles, role)]

    def _superroles(self, role: Role) -> tuple[Role, ...]:
        return self.tbox.superroles.get(role, ())

    def _fillers_of(self, link: Exists) -> list[str]:
        if link not in self._fillers:
            self._fillers[link] = named_classes(self.successor(link))
        return self._fillers[link]


def subrole_axioms(above: dict[Role, Role | None], end: Role) -> list[Axiom]:
    """The inclusions that lead up to `end`, in a result of `Reasoner.roles_above`."""
    return [Subrole(sub, sup) for sub, sup in pairwise(path(above, end))]


def named_classes(terms: Iterable[Term]) -> list[str]:
    """The user's own classes among these terms."""
    return [
        term.iri
        for term in terms
        if isinstance(term, Named) and term.iri != THING and not term.iri.startswith(AUXILIARY)
    ]
