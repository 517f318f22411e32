"""From OWL axioms to a DL-Lite_R TBox: keep every part that fits, and record the rest."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import combinations, product
from typing import NamedTuple

from obx.base.caching import cached_property
from obx.ontology.literals import Text
from obx.ontology.read.expressions import (
    Boolean,
    Expression,
    Restriction,
    Uninterpreted,
    auxiliary_iri,
    parts,
    show,
    with_value_terms,
)
from obx.ontology.read.horn_rules import HornRuleBuilder
from obx.ontology.read.triggers import all_triggers, needing, trigger_of
from obx.ontology.reason.graphs import reach
from obx.ontology.tbox import AUXILIARY, LeftOut, RoleChain, StatedRange, TBox, Trigger
from obx.ontology.terms import BOTTOM, THING, TOP, Exists, Named, Role, Term

_LEFT_OUT_KINDS = {
    "or": "union",
    "not": "complement",
    "only": "universal restriction",
    "min": "cardinality",
    "max": "cardinality",
    "exactly": "cardinality",
}


class _StatedChain(NamedTuple):
    """A role chain of any length. `kind` and `text` identify it among the left-out axioms."""

    links: Sequence[Role]
    whole: Role
    kind: str
    text: str


class TBoxBuilder:
    def __init__(self, label: Callable[[str], str], data_roles: Iterable[str]) -> None:
        self.classes: set[str] = set()
        self.roles: set[str] = set()
        self.reflexive: set[str] = set()
        self.irreflexive: set[str] = set()
        self.auxiliary_labels: dict[str, str] = {}
        self.links: dict[str, list[tuple[Role, str | Text]]] = defaultdict(list)
        self._label = label
        self._data_roles = frozenset(data_roles)
        self._superterms: dict[Term, list[Term]] = defaultdict(list)
        self._superroles: dict[Role, set[Role]] = defaultdict(set)
        self._disjoint_terms: set[tuple[Term, ...]] = set()
        self._disjoint_roles: set[tuple[Role, Role]] = set()
        self._left_out: dict[tuple[str, str], LeftOut] = {}
        self._stated_ranges: dict[str, Trigger] = defaultdict(frozenset)
        self._horn = HornRuleBuilder(self.name, self._data_roles)
        self._chains: list[_StatedChain] = []

    @cached_property
    def of_individuals(self) -> "TBoxBuilder":
        return TBoxBuilder(self._label, self._data_roles)

    def build(self) -> TBox:
        self._mark_horn_chains()
        chains = tuple(sorted(self._binary_chains()))
        rules = {*self._horn.rules, *self._horn.range_rules(self._superroles)}
        has_individuals = "of_individuals" in vars(self)
        return TBox(
            rules=tuple(sorted(rules, key=repr)),
            chains=chains,
            ranges=self._horn.ranges,
            stated_ranges=dict(self._stated_ranges),
            superterms={sub: tuple(sorted(set(sups))) for sub, sups in self._superterms.items()},
            superroles={sub: tuple(sorted(sups)) for sub, sups in self._superroles.items()},
            disjoint_terms=tuple(sorted(self._disjoint_terms)),
            disjoint_roles=tuple(sorted(self._disjoint_roles)),
            reflexive=tuple(sorted(self.reflexive)),
            irreflexive=tuple(sorted(self.irreflexive)),
            data_roles=self._data_roles,
            left_out=tuple(sorted(self._left_out.values())),
            links={individual: tuple(own) for individual, own in self.links.items()},
            of_individuals=self.of_individuals.build() if has_individuals else None,
        )

    def name(self, iri: str) -> str:
        label = self._label(iri)
        return label if label.isidentifier() else f"'{label}'"

    def subclass(self, sub: Expression, sup: Expression) -> None:
        if isinstance(sub, Named) and isinstance(sup, Named):
            self.classes.update((sub.iri, sup.iri))
            self._add_inclusion(sub, sup)
            return
        self._declare_names(sub, sup)
        for left, right in product(_split(sub, "or"), _split(sup, "and")):
            if not self._include(left, right):
                self._add_beyond_dl_lite(left, right)

    def _add_beyond_dl_lite(self, left: Expression, right: Expression) -> None:
        """Record `left ⊑ right` as left out of DL-Lite_R, and keep its Horn part as rules."""
        trigger = all_triggers([trigger_of(left), trigger_of(right, truth=False)])
        if not trigger:
            return  # Nothing can break the axiom, so it says nothing.
        text = f"{show(left, self.name)} SubClassOf {show(right, self.name)}"
        names = self._declare_names(left, right)
        is_horn = self._horn.add(left, right)
        kind = _left_out_kind(left, right)
        is_new = (kind, text) not in self._left_out
        self.leave_out(kind, text, names, trigger, is_horn)
        if is_new and (stated := _stated_range(left, right)):
            self._left_out[kind, text] = replace(self._left_out[kind, text], range=stated)
        for iri in self._horn.last_stated_ranges:
            self._stated_ranges[iri] |= trigger
        with_values = with_value_terms(left), with_value_terms(right)
        if with_values != (left, right):
            self.of_individuals.subclass(*with_values)
            self._left_out[kind, text] = replace(self._left_out[kind, text], names_a_value=True)

    def chain(self, links: Sequence[Role], whole: Role, kind: str, text: str) -> None:
        needed = [link.iri for link in links]
        self.roles.update([whole.iri, *needed])
        self.leave_out(kind, text, [whole.iri, *needed], needing(*needed))
        if len(links) > 1:
            self._chains.append(_StatedChain(links, whole, kind, text))

    def _binary_chains(self) -> Iterator[RoleChain]:
        """Each chain and its inverse, cut into steps of two links by way of auxiliary roles."""
        for number, (links, whole, _, text) in enumerate(self._chains):
            links_back = [link.inverted for link in reversed(links)]
            for (first, *rest), last in (links, whole), (links_back, whole.inverted):
                for step, second in enumerate(rest, 1):
                    auxiliary = Role(f"{AUXILIARY}chain{number}.{step}", last.inverse)
                    composed = last if step == len(rest) else auxiliary
                    yield RoleChain(first, second, composed, text, is_reversed=last != whole)
                    first = composed

    def _mark_horn_chains(self) -> None:
        """Mark the chains whose every consequence saturation finds.

        It follows a chain only forward, from an individual to its successors. That misses a chain
        that goes back along a link, and what a chain's far end learns from its start.
        """
        for chain in self._chains:
            if not self._may_run_backward(chain) and not self._may_inform_far_end(chain):
                key = chain.kind, chain.text
                self._left_out[key] = replace(self._left_out[key], is_horn=True)

    def _may_run_backward(self, chain: _StatedChain) -> bool:
        """Whether one of the chain's roles can link a successor back to its predecessor."""
        concluded = [sup for sups in self._superterms.values() for sup in sups]
        concluded += (rule.conclusion for rule in self._horn.rules)
        backward = {term.role.inverted for term in concluded if isinstance(term, Exists)}
        backward.update(Role(iri, inverse) for iri in self.reflexive for inverse in (False, True))
        backward.update(
            other.whole.inverted for other in self._chains if other.whole not in chain.links
        )
        return not self._roles_above(backward).isdisjoint(chain.links)

    def _may_inform_far_end(self, chain: _StatedChain) -> bool:
        """Whether an axiom's premise looks back along the chain, for more than its last link."""
        back_along_chain = self._roles_above([chain.whole.inverted])
        back_along_last_link = self._roles_above([chain.links[-1].inverted])
        premises = set(self._superterms).union(*self._disjoint_terms)
        premises.update(*(rule.premises for rule in self._horn.rules))
        return any(
            premise.filler != THING or premise.role not in back_along_last_link
            for premise in premises
            if isinstance(premise, Exists) and premise.role in back_along_chain
        )

    def _roles_above(self, roles: Iterable[Role]) -> set[Role]:
        return set(reach(roles, lambda role: self._superroles.get(role, ())))

    def disjoint(self, members: Sequence[Expression]) -> None:
        self._declare_names(*members)
        basic_terms = [term for member in members if (term := _as_basic_term(member))]
        if len(basic_terms) > 1:
            self._disjoint_terms.add(tuple(sorted(basic_terms)))
        # A pair with a member that is not basic becomes `first ⊑ not second`. The pair is ordered,
        # a basic member first, so that the order of the members does not change the TBox.
        basic = [member for member in members if _as_basic_term(member)]
        others = [member for member in members if not _as_basic_term(member)]
        for pair in *combinations(others, 2), *product(basic, others):
            first, second = sorted(pair, key=lambda part: (not _as_basic_term(part), repr(part)))
            self.subclass(first, Boolean("not", (second,)))

    def subrole(self, sub: Role, sup: Role) -> None:
        self.roles.update((sub.iri, sup.iri))
        if sub != sup:
            self._superroles[sub].add(sup)
            self._superroles[sub.inverted].add(sup.inverted)

    def disjoint_roles(self, members: Sequence[Role]) -> None:
        self.roles.update(role.iri for role in members)
        self._disjoint_roles.update(combinations(sorted(members), 2))

    def leave_out(
        self, kind: str, text: str, names: Iterable[str], trigger: Trigger, is_horn: bool = False
    ) -> None:
        signature = frozenset(names)
        # Two axioms have the same text if their names have the same labels. One entry covers both.
        if earlier := self._left_out.get((kind, text)):
            signature |= earlier.signature
            trigger |= earlier.trigger
            is_horn &= earlier.is_horn
        self._left_out[kind, text] = LeftOut(kind, text, signature, trigger, is_horn)

    def _declare_names(self, *expressions: Expression) -> set[str]:
        """Declare the names that these use, and return them."""
        within = [part for expression in expressions for part in parts(expression)]
        classes = {part.iri for part in within if isinstance(part, Named)}
        roles = {part.role.iri for part in within if isinstance(part, Restriction)}
        self.classes |= classes
        self.roles |= roles
        return classes | roles

    def _add_inclusion(self, sub: Term, sup: Term) -> None:
        if sup not in (sub, TOP):
            self._superterms[sub].append(sup)

    def _include(self, left: Expression, right: Expression) -> bool:
        """Add the part of `left ⊑ right` that fits DL-Lite_R. Return whether that was all of it."""
        if term := _as_basic_term(left):
            return self._require(term, right)
        conjuncts = [part for part in _split(left, "and") if part != TOP]
        if right == BOTTOM and len(conjuncts) == 2:
            return self._include(conjuncts[0], Boolean("not", (conjuncts[1],)))
        if len(conjuncts) == 1 and (term := _as_basic_term(conjuncts[0])):
            return self._require(term, right)
        return False

    def _require(self, term: Term, expression: Expression) -> bool:
        """Like `_include`, where the left side is a basic term."""
        match expression:
            case Named():
                self._add_inclusion(term, expression)
                return True
            case Boolean("and", operands) | Boolean("or", (_,) as operands):
                fitted = [self._require(term, operand) for operand in operands]
                return all(fitted)
            case Boolean("not", (operand,)):
                return self._exclude(term, operand)
            case Restriction("min", _, _, 0):
                return True
            case Restriction("max" | "exactly", role, filler, 0):
                return self._exclude(term, Restriction("some", role, filler))
            case Restriction("only", role, filler) if filler == BOTTOM:
                return self._exclude(term, Restriction("some", role, TOP))
            case Restriction("only", role, filler) if term == TOP:
                # This is the role's range. That of a data property has no place in DL-Lite_R.
                if role.iri not in self._data_roles:
                    return self._require(Exists(role.inverted), filler)
            case Restriction("some" | "min" | "exactly" as operator, role, filler, count):
                fits = self._require_link(term, role, filler)
                return fits and operator != "exactly" and count == 1
        return False

    def _require_link(self, term: Term, role: Role, filler: Expression) -> bool:
        if isinstance(filler, Uninterpreted) or role.iri in self._data_roles:
            self._add_inclusion(term, Exists(role))
            return filler == TOP
        if isinstance(filler, Named):
            self._add_inclusion(term, Exists(role, filler.iri))
            return True
        iri = auxiliary_iri(filler)
        self.auxiliary_labels[iri] = show(filler, self.name)
        self._add_inclusion(term, Exists(role, iri))
        return self._require(Named(iri), filler)

    def _exclude(self, term: Term, expression: Expression) -> bool:
        """Make the term disjoint from each basic alternative. Return whether all were basic."""
        others = [_as_basic_term(part) for part in _split(expression, "or")]
        self._disjoint_terms.update(tuple(sorted((term, other))) for other in others if other)
        return all(others)


def _as_basic_term(expression: Expression) -> Term | None:
    match expression:
        case Named():
            return expression
        case Restriction("some" | "min", role, Named(filler), 1) if filler == THING:
            return Exists(role)
    return None


def _split(expression: Expression, operator: str) -> list[Expression]:
    if isinstance(expression, Boolean) and expression.operator == operator:
        return [part for operand in expression.operands for part in _split(operand, operator)]
    return [expression]


def _stated_range(left: Expression, right: Expression) -> StatedRange | None:
    match right:
        case Restriction("only", role, Uninterpreted("datatype", text, values)) if left == TOP:
            return StatedRange(role.iri, text, values)
    return None


def _left_out_kind(left: Expression, right: Expression) -> str:
    """What a caveat calls the construct that puts `left ⊑ right` outside DL-Lite_R."""
    if not _as_basic_term(left):
        return "sufficient condition"
    within = list(parts(right))
    for part in within:
        if isinstance(part, Uninterpreted):
            return part.kind
    operators = (part.operator for part in within if isinstance(part, Boolean | Restriction))
    return next(
        (_LEFT_OUT_KINDS[operator] for operator in operators if operator in _LEFT_OUT_KINDS),
        "datatype",
    )
