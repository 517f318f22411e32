"""A graph's links to named individuals and to literals, and what follows from them.

A row's attributes give it terms by their formulas. These facts come on top of those.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping

from obx.base.errors import Caveat
from obx.ontology.literals import Text
from obx.ontology.read.triples import Node
from obx.ontology.reason.reasoner import named_classes
from obx.ontology.terms import BOTTOM, RDF, THING, Exists, Named, Role, Term
from obx.ontology.values import as_value, nominal, value_term
from obx.spec.spec import Spec

Triple = tuple[str, str, Node]


class Facts:
    """`links` has each role's pairs, with those of the roles below it. All `terms` of a row or an
    individual follow from those that it has here."""

    def __init__(self, spec: Spec) -> None:
        self._ontology = spec.ontology
        self.links: dict[str, dict[tuple[str, Node], None]] = defaultdict(dict)
        self.terms: dict[str, set[Term]] = defaultdict(set)
        self._classes: dict[Term, list[str]] = {}
        self._linked: dict[str, dict[Term, tuple[Role, Node]]] = defaultdict(dict)

    def state(self, subject: str, role: Role, other: Node) -> None:
        """A literal that is there in another spelling is not added again."""
        if role.iri == RDF + "type" and isinstance(other, str):
            self.terms[subject].add(Named(other))
            return
        self.terms[subject].add(Exists(role))
        if isinstance(other, str):
            self.terms[other].update([nominal(other), Exists(role.inverted)])
        for above in self._ontology.reasoner.roles_above(role):
            if (term := value_term(above, other)) not in self._linked[subject]:
                self._linked[subject][term] = above, other
                is_reversed = above.inverse and isinstance(other, str)
                self.links[above.iri][
                    (str(other), subject) if is_reversed else (subject, other)
                ] = None

    def individuals(self, rows: Collection[str]) -> list[str]:
        return [own for own in self.terms if own not in rows]

    def close(self, heads_of_rows: Mapping[str, Iterable[Term]]) -> None:
        """Draw the conclusions, once all is stated. A row also has the heads of its attributes."""
        individuals = self.individuals(heads_of_rows)
        saturation = self._ontology.saturation() if self._ontology.has_rules else None
        saturated: dict[frozenset[Term], set[Term]] = {}
        for subject in *individuals, *heads_of_rows:
            stated = self.terms[subject].union(self._of_links(subject))
            if saturation and stated:
                heads = frozenset(stated.union(heads_of_rows.get(subject, ())))
                if heads not in saturated:
                    saturated[heads] = set(saturation.of(sorted(heads)).terms)
                # Real rows may break an ontology; all would follow from that.
                stated = stated if BOTTOM in saturated[heads] else saturated[heads]
            self.terms[subject] = stated

    def classes_of(self, subject: str) -> set[str]:
        return set().union(*map(self._classes_above, self.terms.get(subject, ())))

    def _classes_above(self, term: Term) -> list[str]:
        if term not in self._classes:
            above = self._ontology.reasoner.closure(term)
            self._classes[term] = named_classes(own for own in above if not as_value(own))
        return self._classes[term]

    def triples(self) -> Iterator[Triple]:
        for subject in list(self.terms):
            yield from ((subject, RDF + "type", iri) for iri in self.classes_of(subject))
        for role, pairs in self.links.items():
            yield from ((subject, role, other) for subject, other in pairs)

    def caveats(self) -> Iterator[Caveat]:
        """One, if a rule or a chain could draw more from two linked things together."""
        tbox = self._ontology.tbox
        premises = (own for rule in tbox.rules for own in rule.premises if isinstance(own, Exists))
        roles = {own.role.iri for own in premises if own.filler != THING}
        roles.update(chain.first.iri for chain in tbox.chains)
        if self._ontology.has_rules and (linked := sorted(roles & self.links.keys())):
            role = self._ontology.lexicon.label(linked[0])
            message = f"there may be more answers: axioms are not applied all along “{role}”"
            yield Caveat("axiom", message)

    def has_link(self, subject: str, term: Exists) -> bool:
        """Whether a named individual meets `R some C` for it."""
        others = (other for role, other in self._linked[subject].values() if role == term.role)
        is_any = term == Exists(term.role)
        return any(is_any or term.filler in self.classes_of(str(other)) for other in others)

    def _of_links(self, subject: str) -> Iterator[Term]:
        """Only a rule can tell a link by its other end's classes, or by a range."""
        ontology = self._ontology
        for term, (role, other) in self._linked.get(subject, {}).items():
            if term in ontology.tbox.superterms:
                yield term
            elif ontology.has_rules and isinstance(other, Text):
                ranges = ontology.ranges_of(role.iri).items()
                yield from (Named(iri) for iri, values in ranges if values.holds(other))
            elif ontology.has_rules:
                yield from (Exists(role, iri) for iri in self.classes_of(str(other)))
