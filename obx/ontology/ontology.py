"""An ontology, as the rest of obx sees it.

>>> from obx.base.errors import Place
>>> cat, pet = Named("urn:zoo#Cat"), Named("urn:zoo#Pet")
>>> zoo = Ontology().declaring(
...     {cat.iri: "cat", pet.iri: "pet"}, [], [(cat.iri, pet, Place("zoo.obx", 2, 1))]
... )
>>> sorted(map(zoo.spell, zoo.consequences(cat)))
['Cat', 'Pet']
>>> zoo.why(cat, pet)
('“cat” is a kind of “pet” (zoo.obx:2)',)
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from types import MappingProxyType

from obx.base.caching import cached_property
from obx.base.deadline import NO_DEADLINE, Deadline
from obx.base.digests import content_text, digest
from obx.base.errors import Caveat, Place
from obx.ontology.lexicon import Kind, Lexicon
from obx.ontology.ranges import DataRange
from obx.ontology.reason.consistency import Clash, Consistency
from obx.ontology.reason.derivations import Derivations
from obx.ontology.reason.locality import left_out_in_module
from obx.ontology.reason.reasoner import Reasoner, named_classes
from obx.ontology.reason.saturation import Saturation
from obx.ontology.reason.sentences import sentence
from obx.ontology.tbox import AUXILIARY, NO_AXIOM, Axiom, LeftOut, Rule, Subterm, TBox
from obx.ontology.terms import BOTTOM, NOTHING, THING, Named, Role, Term, signature
from obx.solvers.deletion import delete_needless


@dataclass(frozen=True, repr=False, eq=False)
class Ontology:
    """A TBox, its names, and what was left out of it. The `logic` dl-lite leaves its rules out too.

    `consequences`, `why` and `clashes` are by the DL-Lite_R axioms alone.
    """

    tbox: TBox = field(default_factory=TBox)
    lexicon: Lexicon = field(default_factory=Lexicon)
    missing_imports: tuple[str, ...] = ()
    logic: str = "horn"
    files: tuple[Path, ...] = ()
    iris: tuple[str, ...] = ()

    def __repr__(self) -> str:
        return (
            f"<Ontology: {len(self.classes):,} classes, {len(self.lexicon.roles):,} roles, "
            f"{len(self.left_out):,} axioms left out>"
        )

    def __reduce__(self) -> tuple[object, ...]:
        # The copy of the lexicon has none of its indexes.
        origin = self.missing_imports, self.logic, self.files, self.iris
        return Ontology, (self.tbox, replace(self.lexicon), *origin)

    @property
    def has_rules(self) -> bool:
        return self.logic == "horn" and bool(self.tbox.rules or self.tbox.chains)

    def saturation(self) -> Saturation:
        """A new one, since it is not for several threads."""
        return Saturation(self.reasoner, self._consistency.is_empty)

    def derivations(self, heads: Sequence[Term]) -> Derivations:
        lite = (
            self if self.has_rules else replace(self, tbox=replace(self.tbox, rules=(), chains=()))
        )
        return Derivations(lite.reasoner, lite.saturation(), heads)

    def why_from(self, heads: Sequence[Term], term: Term) -> tuple[list[Term], tuple[str, ...]]:
        """A minimal part of these heads that gives the term by the rules, and the axioms used."""
        saturation = self.saturation()
        needed = delete_needless(list(heads), lambda rest, _: term in saturation.of(rest).facts)
        return needed, self._sentences(partial(saturation.axioms, saturation.of(needed), term))

    def merged(self, more: TBox, labels: Mapping[str, str]) -> "Ontology":
        """A copy with more axioms about its own classes and roles."""
        tbox, names = self.tbox, self.lexicon
        added = {
            sub: (*tbox.superterms.get(sub, ()), *sups) for sub, sups in more.superterms.items()
        }
        tbox = replace(
            tbox,
            superterms={**tbox.superterms, **added},
            disjoint_terms=tbox.disjoint_terms + more.disjoint_terms,
            left_out=tuple(sorted({*tbox.left_out, *more.left_out})),
            rules=tbox.rules + more.rules,
        )
        return replace(self, tbox=tbox, lexicon=replace(names, labels={**names.labels, **labels}))

    def ranges_of(self, role: str) -> dict[str, DataRange]:
        """The ranges that a value of this data property may be in, by their auxiliary classes."""
        above = self.reasoner.roles_above(Role(role))
        ranges = sorted(self.tbox.ranges.items())
        return {iri: values for iri, (own, values) in ranges if Role(own) in above}

    def with_fractions_in(self, role: str) -> "Ontology":
        """A copy in which this data property's ranges hold the fractions within their bounds.

        So what is above 17 no longer has to be 18 or more.
        """
        widened = self.ranges_of(role)

        def still_holds(rule: Rule) -> bool:
            sub, sup = signature(rule.premises[0])[0], signature(rule.conclusion)[0]
            if not rule.is_containment or sub not in widened:
                return True
            return widened[sub].with_fractions().is_within(widened[sup].with_fractions())

        rules = tuple(filter(still_holds, self.tbox.rules))
        return (
            self
            if rules == self.tbox.rules
            else replace(self, tbox=replace(self.tbox, rules=rules))
        )

    def declaring(
        self,
        classes: Mapping[str, str | None],
        roles: Iterable[str],
        subclass_of: Iterable[tuple[str, Term, Place]],
    ) -> "Ontology":
        """A copy with more classes (each with a label or None), roles and subclass axioms."""
        superterms, places = dict(self.tbox.superterms), dict(self.tbox.places)
        for iri, sup, place in subclass_of:
            sub = Named(iri)
            if sup not in (stated := superterms.get(sub, ())):
                superterms[sub] = (*stated, sup)
                places[sub, sup] = place
        names = self.lexicon
        return replace(
            self,
            tbox=replace(self.tbox, superterms=superterms, places=places),
            lexicon=replace(
                names,
                classes=names.classes.union(classes),
                roles=names.roles.union(roles),
                labels={**names.labels, **{iri: text for iri, text in classes.items() if text}},
            ),
        )

    @property
    def classes(self) -> frozenset[str]:
        return self.lexicon.classes

    @property
    def left_out(self) -> tuple[LeftOut, ...]:
        return tuple(filter(self._is_left_out, self.tbox.left_out))

    def left_out_about(self, names: Iterable[str]) -> list[LeftOut]:
        return list(filter(self._is_left_out, left_out_in_module(self.tbox, names)))

    def _is_left_out(self, axiom: LeftOut) -> bool:
        return not axiom.is_horn or self.logic != "horn"

    def resolve(
        self, written: str, kind: Kind, prefixes: Mapping[str, str] = MappingProxyType({})
    ) -> str:
        """The IRI of a local name, a prefixed name, an OBO id, an `<IRI>` or a `'label'`."""
        return self.lexicon.resolve(written, kind, prefixes)

    def defines(self, local_name: str) -> bool:
        return self.lexicon.defines(local_name)

    def is_obsolete(self, iri: str) -> bool:
        return iri in self.lexicon.obsolete

    def spell(self, term: Term) -> str:
        """The term as a specification would write it."""
        spell = self.lexicon.spell
        if isinstance(term, Named):
            return spell(term.iri, "class")
        inverse = "inverse " if term.role.inverse else ""
        return f"{inverse}{spell(term.role.iri, 'role')} some {spell(term.filler, 'class')}"

    def label(self, term: Term) -> str:
        """The term in an expert's words."""
        label = self.lexicon.label
        if isinstance(term, Named):
            return label(term.iri)
        role = f"target of “{label(term.role.iri)}”" if term.role.inverse else label(term.role.iri)
        if term.filler == THING:
            return role
        return f"{role}{' from' if term.role.inverse else ':'} {label(term.filler)}"

    def parents(self, iri: str) -> tuple[str, ...]:
        """The named classes stated to be directly above this one."""
        stated = named_classes(self.tbox.superterms.get(Named(iri), ()))
        return tuple(parent for parent in stated if parent != iri)

    def consequences(self, term: Term) -> frozenset[Term]:
        """Every term that an individual with `term` must have, but for `Thing`."""
        return self.reasoner.consequences(term)

    def why(self, head: Term, term: Term) -> tuple[str, ...]:
        """A short chain of axioms from `head` to one of its consequences, in plain sentences."""
        return self._sentences(partial(self.reasoner.derivation, head, term))

    def clashes(self, heads: Sequence[Term]) -> Iterator[Clash]:
        """Each head that nothing can have, and each pair of the others that nothing can."""
        for clashing, axioms in self._consistency.clashes(heads):
            yield Clash(clashing, partial(self._sentences, axioms))

    def subsumptions(self, deadline: Deadline = NO_DEADLINE) -> Iterator[tuple[str, str]]:
        """Each entailed pair of a class and another above it; only `Nothing` above an empty one."""
        saturation = self.saturation() if self.has_rules else None
        for iri in sorted(self.classes):
            deadline.check()
            own = Named(iri)
            above = saturation.of([own], False).facts if saturation else self.reasoner.closure(own)
            if BOTTOM in above or self._consistency.refutation(own) is not None:
                yield iri, NOTHING
            else:
                yield from ((iri, sup) for sup in sorted(named_classes(above)) if sup != iri)

    def caveats(self, terms: Iterable[Term]) -> tuple[Caveat, ...]:
        """What was left out and could give these terms more consequences."""
        seed = frozenset(iri for term in terms for iri in signature(term))
        found = self._caveats.get(seed)
        if found is None:
            if len(self._caveats) >= 64:
                self._caveats.clear()
            found = self._caveats[seed] = (
                *(
                    Caveat("axiom", f"left out ({axiom.kind}): {axiom.text}")
                    for axiom in self.left_out_about(seed)
                ),
                *self.import_caveats,
            )
        return found

    @property
    def import_caveats(self) -> tuple[Caveat, ...]:
        return tuple(
            Caveat("import", f"the import <{iri}> was not found; its axioms are left out")
            for iri in self.missing_imports
        )

    def overall_caveats(self) -> tuple[Caveat, ...]:
        """All that was left out, in short, for an answer that is about every name."""
        kinds = Counter(axiom.kind for axiom in self.left_out)
        tally = ", ".join(f"{kind} ({number:,})" for kind, number in kinds.items())
        logic = "obx's Horn logic" if self.logic == "horn" else "DL-Lite_R"
        axioms = [Caveat("axiom", f"axioms outside {logic} are left out: {tally}")]
        return (*(axioms if kinds else ()), *self.import_caveats)

    @cached_property
    def digest(self) -> str:
        """A fingerprint of the axioms and labels, the same in every process."""
        tbox, names = self.tbox, self.lexicon
        parts = (
            *(tbox.superterms.items(), tbox.superroles.items(), tbox.disjoint_terms),
            *(tbox.disjoint_roles, tbox.reflexive, tbox.irreflexive, tbox.data_roles),
            [axiom for axiom in tbox.left_out if axiom.kind != NO_AXIOM],
            *(names.classes, names.roles, names.labels.items(), self.missing_imports),
            *[tbox.rules, tbox.chains] * self.has_rules,
        )
        return digest(ascii(sorted(map(content_text, part))) for part in parts)

    @cached_property
    def reasoner(self) -> Reasoner:
        return Reasoner(self.tbox)

    @cached_property
    def _consistency(self) -> Consistency:
        return Consistency(self.reasoner)

    @cached_property
    def _caveats(self) -> dict[frozenset[str], tuple[Caveat, ...]]:
        return {}

    def _sentences(self, find_axioms: Callable[[], list[Axiom]]) -> tuple[str, ...]:
        sentences = []
        for axiom in find_axioms():
            text = sentence(axiom, self.lexicon.label)
            if isinstance(axiom, Subterm):
                # The sentence that led to a nested filler has spelt out its parts already.
                if signature(axiom.sub)[0].startswith(AUXILIARY):
                    continue
                if place := self.tbox.places.get((axiom.sub, axiom.sup)):
                    text += f" ({place.source}:{place.line})"
            sentences.append(text)
        return tuple(filter(None, dict.fromkeys(sentences)))
