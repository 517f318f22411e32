"""Axioms beyond DL-Lite_R as rules over terms, with an auxiliary class for each nested part.

`A ⊑ r only B` becomes `inverse r some A ⊑ B`, so the rules need nothing but `some`.
"""

import hashlib
from collections.abc import Callable, Collection, Iterator, Mapping

from obx.ontology.ranges import DataRange
from obx.ontology.read.expressions import Boolean, Expression, Opaque, Restriction, parts, show
from obx.ontology.reason.graphs import reach
from obx.ontology.tbox import AUXILIARY, Rule
from obx.ontology.terms import BOTTOM, TOP, Exists, Named, Role, Term


class RuleBuilder:
    def __init__(self, name: Callable[[str], str], data_roles: Collection[str]) -> None:
        self.rules: set[Rule] = set()
        self.ranges: dict[str, tuple[str, DataRange]] = {}
        # The ranges that the last axiom gives to something.
        self.last_stated: list[str] = []
        self.labels: dict[str, str] = {}
        self._name, self._data_roles, self._text = name, data_roles, ""

    def add(self, left: Expression, right: Expression) -> bool:
        """State what is Horn of `left ⊑ right`, and say whether that was all of it."""
        self._text = f"whatever fits “{self._shown(left)}” counts as “{self._shown(right)}”"
        self.last_stated = []
        premises = self._premises(left)
        return premises is not None and self._conclude(premises, right)

    def among_ranges(self, superroles: Mapping[Role, Collection[Role]]) -> Iterator[Rule]:
        """A value in a range is a value, and is in each wider range of each property above."""
        for sub, (role, inner) in self.ranges.items():
            yield Rule((Named(sub),), Exists(Role(role)), "")
            above = reach([Role(role)], lambda own: superroles.get(own, ()))
            for sup, (other, outer) in self.ranges.items():
                if sub != sup and Role(other) in above and inner.is_within(outer):
                    text = f"{inner} lies within {outer}{self._through(role, other)}"
                    yield Rule((Named(sub),), Named(sup), text, is_containment=True)

    def _through(self, role: str, other: str) -> str:
        if role == other:
            return ""
        return f", and a value of {self._name(role)} is one of {self._name(other)}"

    def _shown(self, expression: Expression) -> str:
        text = show(expression, self._name, ranges=True)
        return text.strip("'") if isinstance(expression, Named) else text

    def _state(self, premises: list[Term], conclusion: Term) -> None:
        if conclusion != TOP and conclusion not in premises:
            self.rules.add(Rule(tuple(sorted(set(premises))) or (TOP,), conclusion, self._text))

    def _auxiliary(self, side: str, expression: Expression) -> Named:
        ranges = [part.range for part in parts(expression) if isinstance(part, Opaque)]
        iri = (
            AUXILIARY + hashlib.sha256(ascii((side, expression, ranges)).encode()).hexdigest()[:24]
        )
        self.labels[iri] = self._shown(expression)
        return Named(iri)

    def _range(self, expression: Restriction) -> Named | None:
        filler = expression.filler
        if not isinstance(filler, Opaque) or not filler.range or expression.role.inverse:
            return None
        named = self._auxiliary("", Restriction("some", expression.role, filler))
        self.ranges[named.iri] = expression.role.iri, filler.range
        return named

    def _premises(self, expression: Expression) -> list[Term] | None:
        """Terms that something has just when it is known to be this; None if there are none."""
        match expression:
            case Named():
                return [expression]
            case Boolean("and" | "or" as operator, operands):
                options = [own for own in map(self._premises, operands) if own is not None]
                if len(options) < len(operands):
                    return None
                if operator == "and":
                    return [term for own in options for term in own]
                either = self._auxiliary("left", expression)
                for own in options:
                    self._state(own, either)
                return [either]
            case Restriction("some" | "min", role, filler, 1):
                if named := self._range(expression):
                    return [named]
                inner = self._premises(filler)
                if inner is not None and (filler == TOP or role.iri not in self._data_roles):
                    return [Exists(role, self._named(inner))]
        return None

    def _named(self, premises: list[Term]) -> str:
        if len(premises) == 1 and isinstance(premises[0], Named):
            return premises[0].iri
        iri = AUXILIARY + hashlib.sha256(ascii(sorted(premises)).encode()).hexdigest()[:24]
        self._state(premises, Named(iri))
        return iri

    def _conclude(self, premises: list[Term], expression: Expression) -> bool:
        match expression:
            case Named():
                self._state(premises, expression)
                return True
            case Boolean("and", operands) | Boolean("or", (_,) as operands):
                fitted = [self._conclude(premises, operand) for operand in operands]
                return all(fitted)
            case Boolean("not", (operand,)):
                others = self._premises(operand)
                return others is not None and self._conclude([*premises, *others], BOTTOM)
            case Restriction("min", _, _, 0):
                return True
            case Restriction("max" | "exactly", role, filler, 0):
                return self._conclude(
                    premises, Boolean("not", (Restriction("some", role, filler),))
                )
            case Restriction("only", role, filler) if role.iri not in self._data_roles:
                return self._conclude([Exists(role.inverted, self._named(premises))], filler)
            case Restriction("some" | "min" | "exactly" as operator, _, _, count):
                return self._link(premises, expression) and operator != "exactly" and count == 1
        return False

    def _link(self, premises: list[Term], expression: Restriction) -> bool:
        role, filler = expression.role, expression.filler
        if isinstance(filler, Opaque) or role.iri in self._data_roles:
            self._state(premises, (named := self._range(expression)) or Exists(role))
            self.last_stated += [named.iri] if named else []
            return bool(named) or filler == TOP
        target = filler if isinstance(filler, Named) else self._auxiliary("right", filler)
        self._state(premises, Exists(role, target.iri))
        return self._conclude([target], filler)
