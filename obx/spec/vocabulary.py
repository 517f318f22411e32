"""For each term of a specification, the formula of the instances that have it.

In DL-Lite_R every term of an instance follows from a single mapping head. So a term's certain
answers are the instances that meet one of the mappings whose head entails it: a formula. Rules
add conjunctions to it.

>>> from obx.spec.loading import parse_spec
>>> spec = parse_spec('''
... attribute age: integer 0..120
... class Senior subclass of Adult
... age >= 65 -> Senior
... ''')
>>> vocabulary = Vocabulary(spec)
>>> [spec.ontology.spell(term) for term in vocabulary.of((70,))]
['Senior', 'Adult']
"""

from collections import defaultdict
from dataclasses import dataclass
from typing import Literal

from obx.base.caching import cached_property
from obx.base.errors import QueryError
from obx.ontology.tbox import AUXILIARY
from obx.ontology.terms import NOTHING, THING, Exists, Named, Term, signature
from obx.space.attributes import Instance
from obx.space.formulas import ALWAYS, NEVER, Formula, any_of, holds
from obx.spec.spec import Mapping, Spec

TermKind = Literal["basic", "qualified"]


@dataclass(frozen=True)
class TermSource:
    """A head that entails a term; it has no mapping if it is `Thing`, which always holds."""

    head: Term
    mapping: Mapping | None

    @property
    def formula(self) -> Formula:
        return self.mapping.condition.formula if self.mapping else ALWAYS


class Vocabulary:
    """The terms that some instance may have, the plainest to read first."""

    def __init__(self, spec: Spec) -> None:
        self.spec = spec
        ontology = spec.ontology
        sources: dict[Term, list[TermSource]] = defaultdict(list)
        heads = [TermSource(head, mapping) for mapping in spec.mappings for head in mapping.heads]
        for source in (TermSource(Named(THING), None), *heads):
            for term in ontology.consequences(source.head):
                sources[term].append(source)
        self._sources = dict(sources)
        self._distinct: dict[TermKind, dict[Formula, Term]] = {}
        # Terms with the same sources share one formula, which a long subclass chain makes matter.
        shared: dict[tuple[int, ...], Formula] = {}
        self._formulas: dict[Term, Formula] = {}
        for term, its in sources.items():
            key = tuple(map(id, its))
            if key not in shared:
                shared[key] = any_of(source.formula for source in its)
            self._formulas[term] = shared[key]
        if ontology.has_rules:
            self._formulas = dict(spec.facts)
        self._formulas = {term: f for term, f in self._formulas.items() if _is_shown(term)}

    @cached_property
    def _ranked(self) -> tuple[Term, ...]:
        heads, spell = set(self.spec.heads), self.spec.ontology.spell

        def plainness(term: Term) -> tuple[bool, bool, bool, str]:
            return isinstance(term, Exists), term not in heads, _is_basic(term), spell(term)

        return tuple(sorted(self._formulas, key=plainness))

    def terms(self, kind: TermKind = "qualified") -> tuple[Term, ...]:
        if kind not in ("basic", "qualified"):
            raise QueryError(f"terms is basic or qualified, not {kind}")
        return self._ranked if kind == "qualified" else tuple(filter(_is_basic, self._ranked))

    def formula(self, term: Term) -> Formula:
        """The certain answers of any term."""
        return ALWAYS if term == Named(THING) else self._formulas.get(term, NEVER)

    @cached_property
    def defined(self) -> frozenset[Term]:
        """The classes that several terms give together."""
        origins = self.spec.derivations.origins if self.spec.ontology.has_rules else {}
        named = (term for term in self._ranked if isinstance(term, Named))
        return frozenset(
            t for t in named if any(isinstance(o, frozenset) for o in origins.get(t, ()))
        )

    def sources(self, term: Term) -> list[TermSource]:
        return self._sources.get(term, [])

    def of(self, instance: Instance, kind: TermKind = "qualified") -> list[Term]:
        """The saturated chase of an instance."""
        return [term for term in self.terms(kind) if holds(self._formulas[term], instance)]

    def distinct(self, kind: TermKind = "qualified") -> dict[Formula, Term]:
        """The plainest term for each formula that tells some instances apart."""
        if kind not in self._distinct:
            plainest: dict[Formula, Term] = {}
            for term in self.terms(kind):
                plainest.setdefault(self._formulas[term], term)
            self._distinct[kind] = {f: t for f, t in plainest.items() if f not in (ALWAYS, NEVER)}
        return self._distinct[kind]


def _is_shown(term: Term) -> bool:
    is_own = not any(iri.startswith(AUXILIARY) or iri == NOTHING for iri in signature(term))
    return is_own and term != Named(THING)


def _is_basic(term: Term) -> bool:
    return isinstance(term, Named) or term.filler == THING
