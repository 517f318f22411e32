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

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from types import MappingProxyType

from obx.base.caching import BoundedCache, cached_property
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
from obx.ontology.stated_ranges import caveats_of_axioms, could_matter
from obx.ontology.tbox import AUXILIARY, NO_AXIOM, Axiom, HornRule, LeftOut, Subterm, TBox
from obx.ontology.terms import (
    BOTTOM,
    NOTHING,
    THING,
    Exists,
    Named,
    Role,
    Term,
    absent_class,
    signature,
)
from obx.ontology.values import as_value, individual_of
from obx.solvers.deletion import delete_needless

_CACHED_SIGNATURES = 64


@dataclass(frozen=True, repr=False, eq=False)
class Ontology:
    """A TBox, its names, and what was left out of it.

    Under the `logic` dl-lite, the TBox's Horn rules and role chains are left out too.
    `consequences`, `why` and `clashes` use only the DL-Lite_R axioms, under either logic.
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
        # Only the fields are pickled. A copy of the lexicon has none of its cached indexes.
        lexicon = replace(self.lexicon)
        fields = self.tbox, lexicon, self.missing_imports, self.logic, self.files, self.iris
        return Ontology, fields

    @property
    def has_rules(self) -> bool:
        return self.logic == "horn" and bool(self.tbox.rules or self.tbox.chains)

    def saturation(self) -> Saturation:
        """Each call makes a new one, since threads must not share it."""
        return Saturation(self.reasoner, self._consistency.is_empty_role)

    def derivations(self, heads: Sequence[Term]) -> Derivations:
        in_force = self
        if not self.has_rules:
            in_force = replace(self, tbox=replace(self.tbox, rules=(), chains=()))
        return Derivations(in_force.reasoner, in_force.saturation(), heads)

    def why_from(self, heads: Sequence[Term], term: Term) -> tuple[list[Term], tuple[str, ...]]:
        """A minimal subset of the heads that entails the term by the rules, and the axioms used."""
        saturation = self.saturation()
        needed = delete_needless(list(heads), lambda rest, _: term in saturation.of(rest).terms)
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
            ranges={**tbox.ranges, **more.ranges},
        )
        return replace(self, tbox=tbox, lexicon=replace(names, labels={**names.labels, **labels}))

    def ranges_of(self, role: str) -> dict[str, DataRange]:
        """The ranges that a value of this data property may be in, by their auxiliary classes."""
        above = self.reasoner.roles_above(Role(role))
        ranges = sorted(self.tbox.ranges.items())
        return {iri: values for iri, (own, values) in ranges if Role(own) in above}

    def with_fractions_in(self, role: str) -> "Ontology":
        """A copy in which this data property's integer ranges also hold fractions.

        That drops rules such as “whatever is above 17 is 18 or more”.
        """
        ranges = self.ranges_of(role)

        def still_holds(rule: HornRule) -> bool:
            inner = signature(rule.premises[0])[0]
            if not rule.is_containment or inner not in ranges:
                return True
            outer = signature(rule.conclusion)[0]
            return ranges[inner].with_fractions().is_within(ranges[outer].with_fractions())

        rules = tuple(filter(still_holds, self.tbox.rules))
        if rules == self.tbox.rules:
            return self
        return replace(self, tbox=replace(self.tbox, rules=rules))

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
            stated = superterms.get(sub, ())
            if sup not in stated:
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

    def with_names(
        self, individuals: Mapping[str, str | None], data_roles: Iterable[str] = ()
    ) -> "Ontology":
        """A copy with more individuals, each with a label or None, and more data properties. The
        ontology's own labels stay."""
        own = self.lexicon.individuals
        added = {iri: own.get(iri) or label for iri, label in individuals.items()}
        return replace(
            self,
            tbox=replace(self.tbox, data_roles=self.tbox.data_roles.union(data_roles)),
            lexicon=replace(self.lexicon, individuals={**own, **added}),
        )

    @property
    def classes(self) -> frozenset[str]:
        return self.lexicon.classes

    @property
    def left_out(self) -> tuple[LeftOut, ...]:
        return tuple(filter(self._is_left_out, self.tbox.left_out))

    def left_out_about(self, names: Iterable[str]) -> list[LeftOut]:
        """The left-out axioms that could give these classes and roles more consequences."""
        in_module = filter(self._is_left_out, left_out_in_module(self.tbox, names))
        return [axiom for axiom in in_module if could_matter(axiom, self.reasoner)]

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
        if absent := absent_class(term):
            return f"no {spell(absent, 'class')}"
        if isinstance(term, Named):
            return spell(term.iri, "class")
        inverse = "inverse " if term.role.inverse else ""
        return f"{inverse}{spell(term.role.iri, 'role')} some {spell(term.filler, 'class')}"

    def label(self, term: Term) -> str:
        """The term in an expert's words."""
        label = self.lexicon.label
        if (absent := absent_class(term)) and signature(term)[0] not in self.lexicon.labels:
            return f"no {_within_a_sentence(label(absent))} recorded"
        if isinstance(term, Named):
            return label(term.iri)
        role = label(term.role.iri)
        if term.role.inverse:
            target = f"target of “{role}”"
            return target if term.filler == THING else f"{target} from {label(term.filler)}"
        return role if term.filler == THING else f"{role}: {label(term.filler)}"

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
        """Each head that nothing can have, and each clashing pair among the other heads."""
        for clashing, axioms in self._consistency.clashes(heads):
            yield Clash(clashing, partial(self._sentences, axioms))

    def subsumptions(self, deadline: Deadline = NO_DEADLINE) -> Iterator[tuple[str, str]]:
        """Each entailed pair of a class and a class above it. An empty one has only `Nothing`."""
        saturation = self.saturation() if self.has_rules else None
        can_clash = bool(self.tbox.disjoint_terms or self.tbox.reflexive)
        for iri in sorted(self.classes):
            deadline.check()
            named = Named(iri)
            above: Collection[Term] = self.reasoner.closure(named)
            has_links = any(isinstance(term, Exists) for term in above)
            # Most classes of a large ontology only have named classes above them.
            if saturation and (
                has_links or not saturation.rules_by_premise.keys().isdisjoint(above)
            ):
                above = saturation.of([named], is_root=False).terms
            may_be_empty = has_links or can_clash
            if BOTTOM in above or (
                may_be_empty and self._consistency.refutation(named) is not None
            ):
                yield iri, NOTHING
            else:
                yield from ((iri, sup) for sup in sorted(named_classes(above)) if sup != iri)

    def at_or_below(self, iri: str) -> Sequence[str]:
        """The class and those that are entailed to be below it, in order."""
        return sorted(self.classes) if iri == THING else self._hierarchy[0].get(iri, ())

    def at_or_above(self, iri: str) -> Sequence[str]:
        return self._hierarchy[1].get(iri, ())

    @cached_property
    def _hierarchy(self) -> tuple[dict[str, list[str]], dict[str, list[str]]]:
        above = {iri: [iri] for iri in sorted(self.classes)}
        for sub, sup in self.subsumptions():
            above[sub].append(sup)
        below = defaultdict(list)
        for sub, sups in above.items():
            for sup in sups:
                below[sup].append(sub)
        return dict(below), above

    def without_disjointness(self, among: Collection[str]) -> "Ontology":
        """A copy in which no two of these classes are stated to be disjoint."""
        groups: list[tuple[Term, ...]] = []
        for group in self.tbox.disjoint_terms:
            freed = [term for term in group if isinstance(term, Named) and term.iri in among]
            others = [term for term in group if term not in freed]
            if len(freed) < 2:
                groups.append(group)
            elif others:
                groups += ((term, *others) for term in freed)
        if tuple(groups) == self.tbox.disjoint_terms:
            return self
        return replace(self, tbox=replace(self.tbox, disjoint_terms=tuple(groups)))

    def caveats(self, terms: Iterable[Term]) -> tuple[Caveat, ...]:
        """What was left out and could give these terms more consequences."""
        names = frozenset(iri for term in terms for iri in signature(term))
        return self._caveats_by_names.value(names, partial(self._caveats_about, names))

    def _caveats_about(self, names: frozenset[str]) -> tuple[Caveat, ...]:
        return *caveats_of_axioms(self.left_out_about(names), self.lexicon), *self.import_caveats

    @property
    def import_caveats(self) -> tuple[Caveat, ...]:
        return tuple(
            Caveat("import", f"the import <{iri}> was not found; its axioms are left out")
            for iri in self.missing_imports
        )

    def overall_caveats(self) -> tuple[Caveat, ...]:
        """All that was left out, in short, for an answer that is about every name."""
        kinds = Counter(axiom.kind for axiom in self.left_out)
        if not kinds:
            return self.import_caveats
        tally = ", ".join(f"{kind} ({number:,})" for kind, number in kinds.items())
        logic = "obx's Horn logic" if self.logic == "horn" else "DL-Lite_R"
        summary = Caveat("axiom", f"axioms outside {logic} are left out: {tally}")
        return summary, *self.import_caveats

    @cached_property
    def digest(self) -> str:
        """A fingerprint of the axioms and labels, the same in every process."""
        tbox, names = self.tbox, self.lexicon
        parts: list[Iterable[object]] = [
            tbox.superterms.items(),
            tbox.superroles.items(),
            tbox.disjoint_terms,
            tbox.disjoint_roles,
            tbox.reflexive,
            tbox.irreflexive,
            tbox.data_roles,
            [axiom for axiom in tbox.left_out if axiom.kind != NO_AXIOM],
            names.classes,
            names.roles,
            names.labels.items(),
            self.missing_imports,
        ]
        if self.has_rules:
            parts += [tbox.rules, tbox.chains]
        return digest(ascii(sorted(map(content_text, part))) for part in parts)

    @cached_property
    def reasoner(self) -> Reasoner:
        return Reasoner(self.tbox)

    @cached_property
    def _consistency(self) -> Consistency:
        return Consistency(self.reasoner)

    @cached_property
    def _caveats_by_names(self) -> BoundedCache:
        return BoundedCache(_CACHED_SIGNATURES)

    def _sentences(self, find_axioms: Callable[[], list[Axiom]]) -> tuple[str, ...]:
        sentences = []
        for axiom in find_axioms():
            text = sentence(axiom, self.lexicon.label)
            if isinstance(axiom, Subterm):
                # The sentence that led to a nested filler has spelt out its parts already.
                sub = signature(axiom.sub)[0]
                if sub.startswith(AUXILIARY) and not individual_of(sub):
                    continue
                # That a value is linked to goes without saying.
                if as_value(axiom.sub) and isinstance(axiom.sup, Exists):
                    continue
                if place := self.tbox.places.get((axiom.sub, axiom.sup)):
                    text += f" ({place.source}:{place.line})"
            sentences.append(text)
        return tuple(filter(None, dict.fromkeys(sentences)))


def _within_a_sentence(label: str) -> str:
    """“Abnormality of the eye” loses its capital. “EEG abnormality” and “BodyPart” do not."""
    first, space, rest = label.partition(" ")
    return first.lower() + space + rest if first[1:].islower() else label
