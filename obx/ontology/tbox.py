"""A TBox in the normal form of DL-Lite_R, with Horn rules and left-out axioms beside it."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from obx.base.errors import Place
from obx.ontology.ranges import DataRange
from obx.ontology.terms import Role, Term

AUXILIARY = "urn:obx:auxiliary#"
"""The namespace of the classes that stand for nested fillers; no result mentions them."""

NO_AXIOM = "no OWL axiom"
"""The kind of a left-out statement that only looks like an axiom."""

Trigger = frozenset[frozenset[str]]
"""Sets of IRIs. An axiom can matter only once all the IRIs of one of the sets do."""


@dataclass(frozen=True, order=True)
class LeftOut:
    """An axiom, or the part of one, that lies outside DL-Lite_R. Rules say all of it if it
    `is_horn`."""

    stored_as = "LeftOut kind text"
    kind: str
    text: str
    signature: frozenset[str] = field(default=frozenset(), compare=False, repr=False)
    trigger: Trigger = field(default=frozenset(), compare=False, repr=False)
    is_horn: bool = field(default=False, compare=False, repr=False)


@dataclass(frozen=True, order=True)
class Rule:
    """Whatever has all the premises has the conclusion. `text` tells of the axiom behind it.

    A rule that `is_containment` has no axiom behind it: it says that one data range lies within
    another.
    """

    stored_as = "Rule premises conclusion text"
    premises: tuple[Term, ...]
    conclusion: Term
    text: str
    is_containment: bool = field(default=False, compare=False, repr=False)


@dataclass(frozen=True, order=True)
class Chain:
    """A link by `first` and then one by `second` make one by `whole`. Each chain has a twin that
    `is_reversed`."""

    stored_as = "Chain first second whole text"
    first: Role
    second: Role
    whole: Role
    text: str
    is_reversed: bool


@dataclass(frozen=True)
class TBox:
    """Left sides and disjoint terms are basic: a named class, or `role some Thing`.

    `superroles` holds each inclusion in both directions, and `places` says where a specification
    stated an inclusion. `ranges` has the data property and the values that an auxiliary class
    stands for. Those that an axiom gives to something are `stated_ranges`, with its trigger.
    """

    superterms: Mapping[Term, tuple[Term, ...]] = field(default_factory=dict)
    superroles: Mapping[Role, tuple[Role, ...]] = field(default_factory=dict)
    disjoint_terms: tuple[tuple[Term, ...], ...] = ()
    disjoint_roles: tuple[tuple[Role, Role], ...] = ()
    reflexive: tuple[str, ...] = ()
    irreflexive: tuple[str, ...] = ()
    data_roles: frozenset[str] = frozenset()
    left_out: tuple[LeftOut, ...] = ()
    places: Mapping[tuple[Term, Term], Place] = field(default_factory=dict)
    rules: tuple[Rule, ...] = ()
    chains: tuple[Chain, ...] = ()
    ranges: Mapping[str, tuple[str, DataRange]] = field(default_factory=dict)
    stated_ranges: Mapping[str, Trigger] = field(default_factory=dict)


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


Axiom = Subterm | Subrole | DisjointTerms | DisjointRoles | Reflexive | Irreflexive | Rule | Chain
