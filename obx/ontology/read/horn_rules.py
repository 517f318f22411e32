"""Axioms beyond DL-Lite_R as rules over terms, with an auxiliary class for each nested part.

`A ⊑ r only B` becomes `inverse r some A ⊑ B`, so the rules need nothing but `some`.
"""

from collections.abc import Callable, Collection, Iterator, Mapping

from obx.ontology.ranges import DataRange
from obx.ontology.read.expressions import (
    Boolean,
    Expression,
    Restriction,
    Uninterpreted,
    auxiliary_iri,
    parts,
    show,
)
from obx.ontology.reason.graphs import reach
from obx.ontology.tbox import HornRule
from obx.ontology.terms import BOTTOM, TOP, Exists, Named, Role, Term


class HornRuleBuilder:
    def __init__(self, name: Callable[[str], str], data_roles: Collection[str]) -> None:
        self.rules: set[HornRule] = set()
        # For each auxiliary class that stands for a data range: the data property, and the range.
        self.ranges: dict[str, tuple[str, DataRange]] = {}
        # The classes among `ranges` that the last axiom concludes.
        self.last_stated_ranges: list[str] = []
        self._name = name
        self._data_roles = data_roles
        self._axiom_text = ""

    def add(self, left: Expression, right: Expression) -> bool:
        """Add rules for the Horn part of `left ⊑ right`. Return whether that was all of it."""
        self._axiom_text = f"whatever fits “{self._shown(left)}” counts as “{self._shown(right)}”"
        self.last_stated_ranges = []
        premises = self._premises(left)
        return premises is not None and self._conclude(premises, right)

    def range_rules(self, superroles: Mapping[Role, Collection[Role]]) -> Iterator[HornRule]:
        """Rules that whatever has a value in a range has some value, and has one in each wider
        range of the same data property or of a property above it.
        """
        for sub, (role, inner) in self.ranges.items():
            yield HornRule((Named(sub),), Exists(Role(role)), "")
            above = reach([Role(role)], lambda own: superroles.get(own, ()))
            for sup, (other, outer) in self.ranges.items():
                if sub != sup and Role(other) in above and inner.is_within(outer):
                    text = f"{inner} lies within {outer}{self._subrole_clause(role, other)}"
                    yield HornRule((Named(sub),), Named(sup), text, is_containment=True)

    def _subrole_clause(self, role: str, other: str) -> str:
        if role == other:
            return ""
        return f", and a value of {self._name(role)} is one of {self._name(other)}"

    def _shown(self, expression: Expression) -> str:
        text = show(expression, self._name, ranges=True)
        return text.strip("'") if isinstance(expression, Named) else text

    def _add_rule(self, premises: list[Term], conclusion: Term) -> None:
        if conclusion == TOP or conclusion in premises:
            return
        distinct = tuple(sorted(set(premises))) if premises else (TOP,)
        self.rules.add(HornRule(distinct, conclusion, self._axiom_text))

    def _auxiliary(self, side: str, expression: Expression) -> Named:
        """A class for an expression on one side of an axiom. Each side needs its own, since the
        rules relate the two in one direction only."""
        # The `repr` of an expression leaves out its data ranges.
        ranges = [part.range for part in parts(expression) if isinstance(part, Uninterpreted)]
        return Named(auxiliary_iri((side, expression, ranges)))

    def _range_class(self, expression: Restriction) -> Named | None:
        """The class of whatever has a value in the restriction's data range, if it has one."""
        filler = expression.filler
        if not isinstance(filler, Uninterpreted) or not filler.range or expression.role.inverse:
            return None
        named = self._auxiliary("", Restriction("some", expression.role, filler))
        self.ranges[named.iri] = expression.role.iri, filler.range
        return named

    def _premises(self, expression: Expression) -> list[Term] | None:
        """Terms that an individual has exactly when it is known to fit the expression.

        None if no terms can say that.
        """
        match expression:
            case Named():
                return [expression]
            case Boolean("and" | "or" as operator, operands):
                by_operand = [terms for terms in map(self._premises, operands) if terms is not None]
                if len(by_operand) < len(operands):
                    return None
                if operator == "and":
                    return [term for terms in by_operand for term in terms]
                union_class = self._auxiliary("left", expression)
                for terms in by_operand:
                    self._add_rule(terms, union_class)
                return [union_class]
            case Restriction("some" | "min", role, filler, 1):
                if named := self._range_class(expression):
                    return [named]
                inner = self._premises(filler)
                if inner is not None and (filler == TOP or role.iri not in self._data_roles):
                    return [Exists(role, self._class_for(inner))]
        return None

    def _class_for(self, premises: list[Term]) -> str:
        """The IRI of a class that whatever has all the premises belongs to."""
        if len(premises) == 1 and isinstance(premises[0], Named):
            return premises[0].iri
        iri = auxiliary_iri(sorted(premises))
        self._add_rule(premises, Named(iri))
        return iri

    def _conclude(self, premises: list[Term], expression: Expression) -> bool:
        """Add rules from the premises to the expression. Return whether they express all of it."""
        match expression:
            case Named():
                self._add_rule(premises, expression)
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
                no_link = Boolean("not", (Restriction("some", role, filler),))
                return self._conclude(premises, no_link)
            case Restriction("only", role, filler) if role.iri not in self._data_roles:
                return self._conclude([Exists(role.inverted, self._class_for(premises))], filler)
            case Restriction("some" | "min" | "exactly" as operator, _, _, count):
                fits = self._conclude_link(premises, expression)
                return fits and operator != "exactly" and count == 1
        return False

    def _conclude_link(self, premises: list[Term], expression: Restriction) -> bool:
        role, filler = expression.role, expression.filler
        if isinstance(filler, Uninterpreted) or role.iri in self._data_roles:
            range_class = self._range_class(expression)
            if range_class is None:
                self._add_rule(premises, Exists(role))
                return filler == TOP
            self._add_rule(premises, range_class)
            self.last_stated_ranges.append(range_class.iri)
            return True
        target = filler if isinstance(filler, Named) else self._auxiliary("right", filler)
        self._add_rule(premises, Exists(role, target.iri))
        return self._conclude([target], filler)
