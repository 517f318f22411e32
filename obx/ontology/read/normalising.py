"""From OWL axioms to a DL-Lite_R TBox: keep every part that fits, and record the rest."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, combinations, product

from obx.ontology.read.expressions import (
    Boolean,
    Expression,
    Opaque,
    Restriction,
    all_of,
    can_hold,
    needing,
    parts,
    show,
)
from obx.ontology.read.horn import RuleBuilder
from obx.ontology.reason.graphs import reach
from obx.ontology.tbox import AUXILIARY, Chain, LeftOut, TBox, Trigger
from obx.ontology.terms import BOTTOM, THING, TOP, Exists, Named, Role, Term

_KINDS = {
    "or": "union",
    "not": "complement",
    "only": "universal restriction",
    "min": "cardinality",
    "max": "cardinality",
    "exactly": "cardinality",
}


class TBoxBuilder:
    def __init__(self, label: Callable[[str], str], data_roles: Iterable[str]) -> None:
        self.classes: set[str] = set()
        self.roles: set[str] = set()
        self.reflexive: set[str] = set()
        self.irreflexive: set[str] = set()
        self.auxiliary_labels: dict[str, str] = {}
        self._label = label
        self._data_roles = frozenset(data_roles)
        self._superterms: dict[Term, list[Term]] = defaultdict(list)
        self._superroles: dict[Role, set[Role]] = defaultdict(set)
        self._disjoint_terms: set[tuple[Term, ...]] = set()
        self._disjoint_roles: set[tuple[Role, Role]] = set()
        self._left_out: dict[tuple[str, str], LeftOut] = {}
        self._stated_ranges: dict[str, Trigger] = defaultdict(frozenset)
        self.horn = RuleBuilder(self.name, self._data_roles)
        self._chains: list[tuple[Sequence[Role], Role, tuple[str, str]]] = []

    def build(self) -> TBox:
        ranges = self.horn.ranges
        chains = tuple(sorted(self._binary_chains()))
        rules = {*self.horn.rules, *self.horn.among_ranges(self._superroles)}
        return TBox(
            rules=tuple(sorted(rules, key=repr)),
            chains=chains,
            ranges=ranges,
            stated_ranges=dict(self._stated_ranges),
            superterms={sub: tuple(sorted(set(sups))) for sub, sups in self._superterms.items()},
            superroles={sub: tuple(sorted(sups)) for sub, sups in self._superroles.items()},
            disjoint_terms=tuple(sorted(self._disjoint_terms)),
            disjoint_roles=tuple(sorted(self._disjoint_roles)),
            reflexive=tuple(sorted(self.reflexive)),
            irreflexive=tuple(sorted(self.irreflexive)),
            data_roles=self._data_roles,
            left_out=tuple(sorted(self._left_out.values())),
        )

    def name(self, iri: str) -> str:
        label = self._label(iri)
        return label if label.isidentifier() else f"'{label}'"

    def subclass(self, sub: Expression, sup: Expression) -> None:
        if isinstance(sub, Named) and isinstance(sup, Named):
            self.classes.update((sub.iri, sup.iri))
            self._state(sub, sup)
            return
        self._note(sub, sup)
        for left, right in product(_split(sub, "or"), _split(sup, "and")):
            if not self._include(left, right):
                text = f"{show(left, self.name)} SubClassOf {show(right, self.name)}"
                trigger = all_of([can_hold(left), can_hold(right, False)])
                if trigger:
                    names, is_horn = self._note(left, right), self.horn.add(left, right)
                    self.leave_out(_kind(left, right), text, names, trigger, is_horn)
                    for iri in self.horn.last_stated:
                        self._stated_ranges[iri] |= trigger

    def chain(self, links: Sequence[Role], whole: Role, kind: str, text: str) -> None:
        needed = [link.iri for link in links]
        self.roles.update([whole.iri, *needed])
        self.leave_out(kind, text, [whole.iri, *needed], needing(*needed))
        if len(links) > 1:
            self._chains.append((links, whole, (kind, text)))

    def _binary_chains(self) -> Iterator[Chain]:
        """Each chain and its inverse, two links at a time. Those that this is complete for are
        marked as Horn."""
        for number, (links, whole, key) in enumerate(self._chains):
            if self._runs_forward(links, whole):
                self._left_out[key] = replace(self._left_out[key], is_horn=True)
            back = [link.inverted for link in reversed(links)]
            for (first, *rest), last in (links, whole), (back, whole.inverted):
                for step, second in enumerate(rest, 1):
                    part = Role(f"{AUXILIARY}chain{number}.{step}", last.inverse)
                    made = last if step == len(rest) else part
                    yield Chain(first, second, made, key[1], last != whole)
                    first = made

    def _runs_forward(self, links: Sequence[Role], whole: Role) -> bool:
        """Chains are followed from an individual to its successors. That misses a chain that goes
        back along a link, and what the far end of one learns from its start."""
        stated = [
            *chain.from_iterable(self._superterms.values()),
            *(r.conclusion for r in self.horn.rules),
        ]
        sought = (p for rule in self.horn.rules for p in rule.premises if isinstance(p, Exists))
        inverses = {term.role.inverted for term in stated if isinstance(term, Exists)}
        loops = (Role(iri, inverse) for iri in self.reflexive for inverse in (False, True))
        made = (role.inverted for _, role, _ in self._chains if role not in links)
        backward, seen = (
            reach(roles, lambda role: self._superroles.get(role, ()))
            for roles in ([*inverses, *loops, *made], [whole.inverted])
        )
        known = reach([links[-1].inverted], lambda role: self._superroles.get(role, ()))
        said = {*self._superterms, *chain.from_iterable(self._disjoint_terms), *sought}
        watched = (t for t in said if isinstance(t, Exists) and t.role in seen)
        return backward.keys().isdisjoint(links) and all(
            t.filler == THING and t.role in known for t in watched
        )

    def disjoint(self, members: Sequence[Expression]) -> None:
        self._note(*members)
        basic = [term for member in members if (term := _basic(member))]
        others = [member for member in members if not _basic(member)]
        if len(basic) > 1:
            self._disjoint_terms.add(tuple(sorted(basic)))
        rest = [member for member in members if _basic(member)]
        for one, other in *combinations(others, 2), *product(rest, others):
            first, second = sorted((one, other), key=lambda e: (not _basic(e), repr(e)))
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
        # Two axioms read alike where labels do.
        if twin := self._left_out.get((kind, text)):
            signature, trigger = signature | twin.signature, trigger | twin.trigger
            is_horn &= twin.is_horn
        self._left_out[kind, text] = LeftOut(kind, text, signature, trigger, is_horn)

    def _note(self, *expressions: Expression) -> set[str]:
        """Declare the names that these use, and return them."""
        within = [part for expression in expressions for part in parts(expression)]
        classes = {part.iri for part in within if isinstance(part, Named)}
        roles = {part.role.iri for part in within if isinstance(part, Restriction)}
        self.classes |= classes
        self.roles |= roles
        return classes | roles

    def _state(self, sub: Term, sup: Term) -> None:
        if sup not in (sub, TOP):
            self._superterms[sub].append(sup)

    def _include(self, left: Expression, right: Expression) -> bool:
        """State what fits of `left ⊑ right`, and say whether that was all of it."""
        if term := _basic(left):
            return self._require(term, right)
        conjuncts = [part for part in _split(left, "and") if part != TOP]
        if right == BOTTOM and len(conjuncts) == 2:
            return self._include(conjuncts[0], Boolean("not", (conjuncts[1],)))
        if len(conjuncts) == 1 and (term := _basic(conjuncts[0])):
            return self._require(term, right)
        return False

    def _require(self, term: Term, expression: Expression) -> bool:
        match expression:
            case Named():
                self._state(term, expression)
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
                return role.iri not in self._data_roles and self._require(
                    Exists(role.inverted), filler
                )
            case Restriction("some" | "min" | "exactly" as operator, role, filler, count):
                fits = self._require_link(term, role, filler)
                return fits and operator != "exactly" and count == 1
        return False

    def _require_link(self, term: Term, role: Role, filler: Expression) -> bool:
        if isinstance(filler, Opaque) or role.iri in self._data_roles:
            self._state(term, Exists(role))
            return filler == TOP
        if isinstance(filler, Named):
            self._state(term, Exists(role, filler.iri))
            return True
        iri = AUXILIARY + hashlib.sha256(ascii(filler).encode()).hexdigest()[:24]
        self.auxiliary_labels[iri] = show(filler, self.name)
        self._state(term, Exists(role, iri))
        return self._require(Named(iri), filler)

    def _exclude(self, term: Term, expression: Expression) -> bool:
        rivals = [_basic(part) for part in _split(expression, "or")]
        self._disjoint_terms.update(tuple(sorted((term, rival))) for rival in rivals if rival)
        return all(rivals)


def _basic(expression: Expression) -> Term | None:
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


def _kind(left: Expression, right: Expression) -> str:
    if not _basic(left):
        return "sufficient condition"
    within = list(parts(right))
    for part in within:
        if isinstance(part, Opaque):
            return part.kind
    operators = (part.operator for part in within if isinstance(part, Boolean | Restriction))
    return next((_KINDS[operator] for operator in operators if operator in _KINDS), "datatype")
