"""The standard mappings that give no terms in proofs, and the terms that they could have given."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from obx.base.caching import cached_property
from obx.base.errors import Caveat
from obx.ontology.ontology import Ontology
from obx.ontology.reason.derivations import Derivations
from obx.ontology.reason.graphs import reach
from obx.ontology.terms import THING, Exists, Named, Role, Term, absent_class
from obx.ontology.value_axioms import role_in
from obx.ontology.values import as_value
from obx.results.phrases import counted

if TYPE_CHECKING:
    from obx.obda.triple_maps import TermMap, TripleMap

Omission = Literal["columns", "elsewhere", "untranslatable", "values", "own", "individuals"]

_MOST_NAMED = 3


@dataclass(frozen=True)
class LeftOutMapping:
    """It could give the `heads`, and link by the `roles` to whatever its `other` end gives. If it
    `is_open`, that may be of any class.

    | `kind` | what is left out |
    |---|---|
    | columns | all, since it reads columns that are no attributes; a graph still has its triples |
    | elsewhere | the same, and a graph lacks them too |
    | untranslatable | all, though it is about the attributes |
    | values | which value a row has; that it has one is a term |
    | own | the name of an individual that each row has to itself; its classes are in terms |
    | individuals | classes of the individuals that rows are linked to |
    """

    triple_map: "TripleMap"
    kind: Omission
    cause: str
    heads: tuple[Term, ...] = ()
    roles: tuple[Role, ...] = ()
    other: "TermMap | None" = None
    is_open: bool = False

    def leaves_whole(self, term: Term, ontology: Ontology) -> bool:
        """Whether the term follows from the part that is not left out: that there is a link."""
        linked = (ontology.consequences(Exists(role)) for role in self.roles)
        return self.kind in ("values", "individuals") and all(term in own for own in linked)

    def may_link(self, term: Term, ontology: Ontology) -> bool:
        """Whether the term is `R value x` or `R some C`, and rests on where such a link leads."""
        above = (own for role in self.roles for own in ontology.reasoner.roles_above(role))
        if isinstance(term, Exists):
            if not self.is_open or term.filler == THING or term.role not in above:
                return False
            return all(term not in ontology.consequences(Exists(role)) for role in self.roles)
        own = as_value(term)
        if own is None or own.role not in above:
            return False
        # A chain may lead on from the other end, to any individual.
        if self.is_open and any(chain.whole == own.role for chain in ontology.tbox.chains):
            return True
        if self.other is None:
            return False
        return not isinstance(own.value, str) or bool(self.other.among([own.value]))


@dataclass(frozen=True, eq=False)
class MappingGaps:
    """`heads` are those of the mappings in use. `named_for` has, by a head, the terms that the
    conditions of its mappings name. Every instance has the `universal` terms already."""

    ontology: Ontology
    left_out: Sequence[LeftOutMapping]
    heads: Sequence[Term]
    named_for: Mapping[Term, Collection[Term]]
    universal: Collection[Term]

    def caveats(self, terms: Iterable[Term]) -> Iterator[Caveat]:
        """One, if more instances may have some of these terms than obx sees."""
        touched = {term: self._touching(term) for term in terms}
        if causes := [own for found in touched.values() for own in found]:
            labels = [f"“{self.ontology.label(term)}”" for term, found in touched.items() if found]
            yield Caveat(
                "mapping",
                f"nothing is proved of instances that have {_some_of(labels)} only by "
                f"{_mappings(causes)}",
            )

    def caveats_of_a_graph(
        self, terms: Iterable[Term] | None, evaluated: Collection["TripleMap"]
    ) -> Iterator[Caveat]:
        """One, if it may lack triples about these terms, or with None about any. It has those of
        the `evaluated` mappings; but no condition sees the terms that only they give."""
        touching = self.left_out if terms is None else [m for t in terms for m in self._touching(t)]
        in_conditions = (term for named in self.named_for.values() for term in named)
        unseen = (own.triple_map for term in in_conditions for own in self._touching(term))
        complete = set(evaluated).difference(unseen)
        if lacking := [own for own in touching if own.triple_map not in complete]:
            yield Caveat("mapping", f"more may follow from {_mappings(lacking)}")

    def caveats_of_the_search(self) -> Iterator[Caveat]:
        """One, if the attributes give terms that no search has tried."""
        kinds = "untranslatable", "values"
        if untried := [own for own in self.left_out if own.kind in kinds]:
            yield Caveat("mapping", f"further terms may come from {_mappings(untried)}")

    def _touching(self, term: Term) -> list[LeftOutMapping]:
        present = Named(absent) if (absent := absent_class(term)) else term

        if present in self.universal:
            return []

        def behind(own: Term) -> list[Term]:
            sources = list(self.named_for.get(own, ()))
            for origin in self._derivations.origins.get(own, ()):
                sources += sorted(origin) if isinstance(origin, frozenset) else [origin]
            return [source for source in sources if source not in self.universal]

        premises = reach([present], behind)
        found = [own for premise in premises for own in self._by_head.get(premise, ())]
        for linking in present, *(own for head in premises for own in self.named_for.get(head, ())):
            found += (own for own in self.left_out if own.may_link(linking, self.ontology))
        return [own for own in found if not own.leaves_whole(present, self.ontology)]

    @cached_property
    def _by_head(self) -> dict[Term, list[LeftOutMapping]]:
        """With each link that an axiom has as a premise."""
        tbox = self.ontology.tbox
        premises = {*tbox.superterms, *(own for rule in tbox.rules for own in rule.premises)}
        links = defaultdict(list)
        for term in sorted(premises):
            if role := role_in(term):
                links[role].append(term)

        by_head = defaultdict(list)
        for mapping in self.left_out:
            heads = list(mapping.heads)
            for role in mapping.roles:
                above = self.ontology.reasoner.roles_above(role)
                candidates = (term for own in above for term in links[own])
                heads += (term for term in candidates if mapping.may_link(term, self.ontology))
                heads += map(Named, self.ontology.ranges_of(role.iri))
            for head in heads:
                by_head[head].append(mapping)
        return dict(by_head)

    @cached_property
    def _derivations(self) -> Derivations:
        return self.ontology.derivations(list(dict.fromkeys([*self.heads, *self._by_head])))


def _some_of(texts: Sequence[str]) -> str:
    more = f" or {len(texts) - _MOST_NAMED:,} more" if len(texts) > _MOST_NAMED else ""
    return (", " if more else " or ").join(texts[:_MOST_NAMED]) + more


def _mappings(left_out: Sequence[LeftOutMapping]) -> str:
    names = list(dict.fromkeys(own.triple_map for own in left_out))
    such_as = "" if len(names) == 1 else "such as "
    return f"{counted(len(names), 'left-out mapping')} ({such_as}{names[0]}); obx check says why"
