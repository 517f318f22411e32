"""A specification, once it is read."""

from collections.abc import Mapping as Lookup
from dataclasses import dataclass, field

from obx.base.caching import cached_property
from obx.base.digests import content_text, digest
from obx.base.errors import Caveat, Problem
from obx.ontology.ontology import Ontology
from obx.ontology.terms import Term
from obx.space.space import Condition, Space


@dataclass(frozen=True)
class Mapping:
    """An instance that meets the condition has the heads."""

    condition: Condition
    heads: tuple[Term, ...]


@dataclass(frozen=True, repr=False, eq=False)
class Spec:
    """Attributes, mappings and an ontology. Get one from `obx.load_spec` or `obx.parse_spec`."""

    source: str
    space: Space
    mappings: tuple[Mapping, ...] = ()
    ontology: Ontology = field(default_factory=Ontology)
    prefixes: Lookup[str, str] = field(default_factory=dict)
    warnings: tuple[Problem, ...] = ()

    def __repr__(self) -> str:
        return (
            f"<Spec {self.source}: {len(self.space.attributes):,} attributes, "
            f"{len(self.mappings):,} mappings, {len(self.ontology.classes):,} classes>"
        )

    @cached_property
    def heads(self) -> tuple[Term, ...]:
        return tuple(dict.fromkeys(head for mapping in self.mappings for head in mapping.heads))

    def caveats(self, *terms: Term) -> tuple[Caveat, ...]:
        """What a proof about the heads, and about these terms, leaves out or takes for granted."""
        return (*self.ontology.caveats((*self.heads, *terms)), *self.space.caveats)

    @cached_property
    def digest(self) -> str:
        """A fingerprint of the attributes, assumptions and mappings; comments do not count."""
        assumed = [assumption.formula for assumption in self.space.assumptions]
        mapped = [(mapping.condition.formula, mapping.heads) for mapping in self.mappings]
        text = content_text((self.space.attributes, assumed, mapped))
        return digest([text.encode("ascii", "backslashreplace").decode()])
