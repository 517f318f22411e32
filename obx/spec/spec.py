"""A specification, once it is read."""

from collections import defaultdict
from collections.abc import Iterable
from collections.abc import Mapping as Lookup
from dataclasses import dataclass, field, replace
from typing import Any

from obx.base.caching import cached_property
from obx.base.digests import content_text, digest
from obx.base.errors import Caveat, Place, Problem, SpecError
from obx.ontology.ontology import Ontology
from obx.ontology.read.expressions import Expression
from obx.ontology.reason.derivations import Derivations
from obx.ontology.terms import Named, Term
from obx.space.attributes import Instance
from obx.space.codes import Codes
from obx.space.formulas import Formula, any_of, holds
from obx.space.model_columns import ModelColumns
from obx.space.space import Condition, Space
from obx.spec.reason_lines import ReasonLine
from obx.spec.recorded import Recorded
from obx.spec.restrictions import Restrictions
from obx.spec.terms import TermReader


@dataclass(frozen=True)
class Mapping:
    """An instance that meets the condition has the heads.

    `written` is the text of its line, and `names_terms` says whether the condition names a term.
    It `is_implied` if that line declares a coded attribute.
    """

    condition: Condition
    heads: tuple[Term, ...]
    written: str = ""
    names_terms: bool = False
    is_implied: bool = False


@dataclass(frozen=True)
class ClassLine:
    """What a `class` line says of its term."""

    term: Named
    parents: tuple[Term, ...]
    definition: Expression | None
    place: Place


@dataclass(frozen=True)
class Classes:
    """A specification's ontology, with all that its `class`, `label` and `prefix` lines say.

    `codes` remembers those below each root of a coded attribute, as that is written.
    """

    ontology: Ontology
    prefixes: Lookup[str, str]
    lines: tuple[ClassLine, ...]
    codes: dict[str, Codes] = field(default_factory=dict)


@dataclass(frozen=True)
class Unfitted:
    """What a specification with coded attributes is read from again, once a model's columns are
    known."""

    text: str
    classes: Classes


def formulas_by_head(mappings: Iterable[Mapping]) -> dict[Term, Formula]:
    conditions = defaultdict(list)
    for mapping in mappings:
        for head in mapping.heads:
            conditions[head].append(mapping.condition.formula)
    return {head: any_of(formulas) for head, formulas in conditions.items()}


@dataclass(frozen=True, repr=False, eq=False)
class Spec:
    """Attributes, mappings and an ontology. Get one from `obx.load_spec` or `obx.parse_spec`."""

    source: str
    space: Space
    mappings: tuple[Mapping, ...] = ()
    ontology: Ontology = field(default_factory=Ontology)
    prefixes: Lookup[str, str] = field(default_factory=dict)
    warnings: tuple[Problem, ...] = ()
    # The fingerprint of each file, if files alone made it.
    files: Lookup[str, tuple[str, str]] = field(default_factory=dict)
    # The options that it was read with.
    options: Lookup[str, Any] = field(default_factory=dict)
    # Each data property whose values an attribute gives, with the attribute's position.
    ties: tuple[tuple[str, int], ...] = ()
    # Caveats for the ontology's data ranges that obx does not read exactly as OWL does.
    range_caveats: tuple[Caveat, ...] = ()
    reason_lines: tuple[ReasonLine, ...] = ()
    restrictions: Restrictions = field(default_factory=Restrictions)
    class_lines: tuple[ClassLine, ...] = ()
    recorded: Recorded = field(default_factory=Recorded)
    # What the specification's own lines take for granted, beside its assumptions.
    declared_caveats: tuple[Caveat, ...] = ()
    # Only with coded attributes. `columns` are those of the model that they were fitted to.
    unfitted: Unfitted | None = None
    columns: ModelColumns | None = None

    def __repr__(self) -> str:
        return (
            f"<Spec {self.source}: {len(self.space.declared_names):,} attributes, "
            f"{len(self.mappings):,} mappings, {len(self.ontology.classes):,} classes>"
        )

    @cached_property
    def heads(self) -> tuple[Term, ...]:
        return tuple(dict.fromkeys(head for mapping in self.mappings for head in mapping.heads))

    @cached_property
    def derivations(self) -> Derivations:
        return self.ontology.derivations(self.heads)

    @cached_property
    def facts(self) -> dict[Term, Formula]:
        """The formula of each head. With Horn rules, also of each term that follows, even
        `Nothing`.
        """
        given = formulas_by_head(self.mappings)
        if not self.ontology.has_rules:
            return given
        return self.derivations.formulas(sorted(self.derivations.origins), given)

    @cached_property
    def in_dl_lite(self) -> "Spec":
        if not self.ontology.has_rules:
            return self
        if any(mapping.names_terms for mapping in self.mappings):
            raise SpecError(
                f"{self.source} names terms in conditions, so load it with logic dl-lite"
            )
        return replace(self, ontology=replace(self.ontology, logic="dl-lite"))

    def term_reader(self, source: str, problems: list[Problem]) -> TermReader:
        may_be_absent = self.recorded.may_be_absent
        codes = list(self.unfitted.classes.codes.values()) if self.unfitted else []
        return TermReader(self.ontology, self.prefixes, source, problems, [], may_be_absent, codes)

    def fired_by(self, instance: Instance) -> dict[Term, Mapping]:
        """Each head that the instance has, with a mapping that gives it."""
        met = (own for own in self.mappings if holds(own.condition.formula, instance))
        return {head: mapping for mapping in met for head in mapping.heads}

    def caveats(self, *terms: Term) -> tuple[Caveat, ...]:
        """What a proof about the heads, and about these terms, leaves out or takes for granted."""
        caveats = (
            *self.declared_caveats,
            *self.ontology.caveats((*self.heads, *terms)),
            *self.space.caveats,
        )
        if not self.ontology.has_rules:
            return caveats
        gaps = (Caveat("axiom", gap) for gap in sorted(self.derivations.gaps))
        return (*caveats, *self.range_caveats, *gaps)

    @cached_property
    def digest(self) -> str:
        """A fingerprint of the attributes, assumptions, mappings and reasons; comments do not
        count."""
        assumed = [assumption.formula for assumption in self.space.assumptions]
        mapped = [(mapping.condition.formula, mapping.heads) for mapping in self.mappings]
        lines = *self.reason_lines, *self.recorded.absent_below
        # Only where there are any, so that the digests in released journals stay.
        meanings = [
            repr(own)
            for own in self.space.plain
            if own.is_ordered or own.special_codes or own.missing_spellings
        ]
        text = content_text((self.space.attributes, assumed, mapped, *lines, *meanings))
        return digest([text.encode("ascii", "backslashreplace").decode()])
