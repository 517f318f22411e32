"""A specification, once it is read."""

from collections.abc import Mapping as Lookup
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from obx.base.caching import cached_property
from obx.base.digests import content_text, digest
from obx.base.errors import Caveat, Place, Problem, SpecError
from obx.ontology.ontology import Ontology
from obx.ontology.read.expressions import Expression
from obx.ontology.reason.derivations import Derivations
from obx.ontology.terms import Named, Role, Term
from obx.ontology.values import as_value
from obx.space.attributes import Instance
from obx.space.codes import Codes
from obx.space.formulas import Formula, holds
from obx.space.model_columns import ModelColumns
from obx.space.space import Space
from obx.spec.data_properties import DataPropertyTie
from obx.spec.left_out_mappings import MappingGaps
from obx.spec.mapping import Mapping, formulas_by_head
from obx.spec.reason_lines import ReasonLine
from obx.spec.recorded import Recorded
from obx.spec.restrictions import Restrictions
from obx.spec.terms import TermReader

if TYPE_CHECKING:
    from obx.spec.imported import Imported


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
    imported: "Imported | None" = None


@dataclass(frozen=True)
class Unfitted:
    """What a specification with coded attributes is read from again, once a model's columns are
    known."""

    text: str
    classes: Classes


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
    property_ties: tuple[DataPropertyTie, ...] = ()
    # What its `mappings` lines give, and the terms that those leave incomplete.
    imported: "Imported | None" = None
    gaps: MappingGaps | None = None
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
    def ties(self) -> tuple[tuple[str, int], ...]:
        """Each data property that an `as` gives its values, with the attribute's position."""
        roles_above = self.ontology.reasoner.roles_above
        declared = (tie for tie in self.property_ties if not tie.imported_from)
        return tuple(
            (own.iri, tie.position) for tie in declared for own in roles_above(Role(tie.role))
        )

    @cached_property
    def has_values(self) -> bool:
        """Whether a row may be linked to a named individual or a literal, other than by an `as`."""
        return bool(self.imported) or any(map(as_value, self.ontology.tbox.superterms))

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
        of_gaps = self.gaps.caveats(terms) if self.gaps else ()
        return (*of_gaps, *self.caveats_beside_gaps(*terms))

    def caveats_beside_gaps(self, *terms: Term) -> tuple[Caveat, ...]:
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
