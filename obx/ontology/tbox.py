"""A TBox in the normal form of DL-Lite_R, with Horn rules and left-out axioms beside it."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from obx.base.errors import Place
from obx.ontology.literals import Text
from obx.ontology.ranges import DataRange
from obx.ontology.terms import Role, Term

AUXILIARY = "urn:obx:auxiliary#"
"""The namespace of the classes that stand for nested fillers; no result mentions them."""

NO_AXIOM = "no OWL axiom"
"""The `LeftOut.kind` of a statement that only looks like an axiom, such as `skos:broader`."""

Trigger = frozenset[frozenset[str]]
"""When an axiom can matter: once a locality module holds every IRI of one of these sets."""


@dataclass(frozen=True)
class StatedRange:
    """Every value of the data property `role` is in the `datatype`. obx knows its `values` if they
    are numbers or listed."""

    role: str
    datatype: str
    values: DataRange | None


@dataclass(frozen=True, order=True)
class LeftOut:
    """An axiom, or the part of one, that lies outside DL-Lite_R.

    `signature` has the names that it mentions. If it `is_horn`, the Horn rules and role chains
    express all of it, so it is left out only under the logic dl-lite. It has a `range` if that is
    all that it states. If it `names_a_value`, the TBox's `of_individuals` has it instead.
    """

    stored_as = "LeftOut kind text"
    kind: str
    text: str
    signature: frozenset[str] = field(default=frozenset(), compare=False, repr=False)
    trigger: Trigger = field(default=frozenset(), compare=False, repr=False)
    is_horn: bool = field(default=False, compare=False, repr=False)
    range: StatedRange | None = field(default=None, compare=False, repr=False)
    names_a_value: bool = field(default=False, compare=False, repr=False)


@dataclass(frozen=True, order=True)
class HornRule:
    """Whatever has all the premises has the conclusion. `text` is its axiom as a sentence.

    A rule that `is_containment` comes from no axiom: it says that one data range lies within
    another.
    """

    stored_as = "Rule premises conclusion text"
    premises: tuple[Term, ...]
    conclusion: Term
    text: str
    is_containment: bool = field(default=False, compare=False, repr=False)


@dataclass(frozen=True, order=True)
class RoleChain:
    """A link by `first`, followed by a link by `second`, entails a link by `whole`.

    Each chain is stored a second time over the inverse roles, and that copy `is_reversed`.
    """

    stored_as = "Chain first second whole text"
    first: Role
    second: Role
    whole: Role
    text: str
    is_reversed: bool


@dataclass(frozen=True)
class TBox:
    """An ontology's axioms.

    The keys of `superterms` and the disjoint terms are basic: a named class, or `role some Thing`.
    """

    superterms: Mapping[Term, tuple[Term, ...]] = field(default_factory=dict)
    # Each inclusion is here twice: between the roles, and between their inverses.
    superroles: Mapping[Role, tuple[Role, ...]] = field(default_factory=dict)
    # Groups of pairwise disjoint terms.
    disjoint_terms: tuple[tuple[Term, ...], ...] = ()
    disjoint_roles: tuple[tuple[Role, Role], ...] = ()
    reflexive: tuple[str, ...] = ()
    irreflexive: tuple[str, ...] = ()
    data_roles: frozenset[str] = frozenset()
    left_out: tuple[LeftOut, ...] = ()
    # Where a specification stated an inclusion.
    places: Mapping[tuple[Term, Term], Place] = field(default_factory=dict)
    rules: tuple[HornRule, ...] = ()
    chains: tuple[RoleChain, ...] = ()
    # For each auxiliary class that stands for a data range: the data property, and the range.
    ranges: Mapping[str, tuple[str, DataRange]] = field(default_factory=dict)
    # The classes among `ranges` that an axiom concludes, each with the trigger of such axioms.
    stated_ranges: Mapping[str, Trigger] = field(default_factory=dict)
    # Assertions, and the axioms with `R value x`. They count where a specification has such a term.
    of_individuals: "TBox | None" = None
    # Each individual's asserted links, in both directions, to an IRI or a literal.
    links: Mapping[str, tuple[tuple[Role, str | Text], ...]] = field(default_factory=dict)


@dataclass(frozen=True)
class Subterm:
    sub: Term
    sup: Term


@dataclass(frozen=True)
class Subrole:
    sub: Role
    sup: Role


@dataclass(frozen=True)
class DisjointTerms:
    first: Term
    second: Term


@dataclass(frozen=True)
class DisjointRoles:
    first: Role
    second: Role


@dataclass(frozen=True)
class Reflexive:
    role: str


@dataclass(frozen=True)
class Irreflexive:
    role: str


Axiom = (
    Subterm
    | Subrole
    | DisjointTerms
    | DisjointRoles
    | Reflexive
    | Irreflexive
    | HornRule
    | RoleChain
)
