"""Formulas with arithmetic, decided by z3.

z3 reasons about all real numbers, so its "none" is a proof. Its solutions, though, need not be
float64 values: each is rounded to one and checked exactly. Where no rounding works, the gap
between two floats is ruled out and z3 is asked again, a bounded number of times.
"""

from collections.abc import Callable, Sequence
from fractions import Fraction
from itertools import islice, pairwise, zip_longest

import z3

from obx.base.deadline import Deadline, Undecided
from obx.prove.witnesses import roundings
from obx.solvers.deletion import delete_needless
from obx.solvers.smt import satisfiable
from obx.space.attributes import Attribute, Instance
from obx.space.curves import Curve
from obx.space.formulas import (
    OPERATIONS,
    RELATIONS,
    AllOf,
    AtLeast,
    Atom,
    Expression,
    Formula,
    Junction,
    OtherCodes,
    Total,
    Variable,
    Within,
    fold,
    holds,
    positions,
)
from obx.space.space import Space
from obx.space.valuesets import MISSING, ValueSet

_MAX_GAPS = 30
_MOST_ROUNDINGS = 60


class ArithmeticSolver:
    """Decides whether the `formulas`, and any z3 constraints added with `require`, have a solution.
    Make a new solver for each question."""

    def __init__(self, space: Space, formulas: Sequence[Formula]) -> None:
        self._space = space
        self._formulas = formulas
        # A context of its own makes the answers independent of earlier questions.
        self._context = z3.Context()
        self._solver = z3.Solver(ctx=self._context)
        self._unknowns: dict[int, z3.ArithRef] = {}
        # Each formula is required only if its switch is assumed, so that z3 can name a core.
        self._switches = [z3.Bool(f"formula{i}", self._context) for i in range(len(formulas))]
        for switch, formula in zip(self._switches, formulas, strict=True):
            self.require(z3.Implies(switch, self.truth(formula)))

    def require(self, constraint: z3.BoolRef) -> None:
        self._solver.add(constraint)

    def constant(self, number: Fraction | int) -> z3.ArithRef:
        return z3.RealVal(str(number), self._context)

    def number(self, position: int) -> z3.ArithRef:
        """An attribute's value, where it is numeric and present."""
        attribute, unknown = self._space.attributes[position], self._unknown(position)
        if attribute.is_numeric:
            return z3.ToReal(unknown) if attribute.kind == "integer" else unknown
        keys = range(len(attribute.categories))
        zero = self.constant(0)
        return z3.Sum([z3.If(unknown == k, self.constant(attribute.number(k)), zero) for k in keys])

    def truth(self, formula: Formula) -> z3.BoolRef:
        return fold(formula, self._atom, self._junction)

    def _atom(self, atom: Atom) -> z3.BoolRef:
        if isinstance(atom, Within):
            return self._within(atom.position, atom.values)
        if isinstance(atom, OtherCodes):
            return z3.BoolVal(atom.negated, self._context)
        if isinstance(atom, Total):
            total = z3.Sum([self.constant(0), *map(self._curve, atom.curves)])
            return (total >= self.constant(atom.bound)) != z3.BoolVal(atom.negated, self._context)
        defined = [z3.Not(self._missing(p)) for p in sorted(positions(atom))]
        sides = self._value(atom.left, defined), self._value(atom.right, defined)
        truth = z3.And(*defined, RELATIONS[atom.relation](*sides))
        return z3.Not(truth) if atom.negated else truth

    def _curve(self, curve: Curve) -> z3.ArithRef:
        # One line ends at a float and the next starts at the following float. Keep z3 out of the
        # real numbers between them.
        inside = [self._within(curve.position, values) for values, _, _ in curve.lines]
        self.require(z3.Or(*inside, self._context))
        value = self.constant(0)
        for is_inside, (_, slope, offset) in zip(inside, curve.lines, strict=True):
            sloped = self.constant(slope) * self.number(curve.position) if slope else 0
            value = z3.If(is_inside, sloped + self.constant(offset), value)
        return value

    def _junction(self, junction: Junction, parts: list[z3.BoolRef]) -> z3.BoolRef:
        if isinstance(junction, AtLeast):
            return z3.AtLeast(*parts, junction.count)
        return (z3.And if isinstance(junction, AllOf) else z3.Or)(*parts, self._context)

    def find(
        self,
        rest: Instance,
        deadline: Deadline,
        accept: Callable[[Instance], bool] = lambda _: True,
    ) -> Instance | None:
        """A solution that `accept` takes, with the values of `rest` for other attributes."""

        def is_solution(instance: Instance) -> bool:
            return all(holds(f, instance) for f in self._formulas) and accept(instance)

        for _ in range(_MAX_GAPS):
            if not satisfiable(self._solver, deadline, *self._switches):
                return None
            instance = self._in_floats(rest, is_solution, deadline)
            if instance is not None:
                return instance
        raise Undecided("the arithmetic has real solutions, but none was found in float64 values")

    def core(self, deadline: Deadline) -> list[int]:
        """The indices of a minimal set of formulas with no solution. Call it after `find` gave
        None."""
        named = {str(switch) for switch in self._solver.unsat_core()}
        kept = [i for i, switch in enumerate(self._switches) if str(switch) in named]

        def is_needless(rest: list[int], _: int) -> bool:
            return not satisfiable(self._solver, deadline, *(self._switches[i] for i in rest))

        return delete_needless(kept, is_needless)

    def _in_floats(
        self, rest: Instance, is_solution: Callable[[Instance], bool], deadline: Deadline
    ) -> Instance | None:
        """Turn z3's solution in real numbers into one in float64 values.

        The real attributes are fixed to short decimals one at a time, until rounding the others
        gives a solution. The result is None if that fails.
        """
        fixed = list(self._switches)
        reals = [p for p in sorted(self._unknowns) if self._space.attributes[p].kind == "real"]
        model = self._solver.model()
        for position in [*reals, None]:
            for rounded in self._rounded_instances(model, rest):
                if is_solution(rounded):
                    return rounded
            if position is None or z3.is_true(model.eval(self._missing(position), True)):
                continue
            attribute, unknown = self._space.attributes[position], self._unknowns[position]
            solved = _fraction(model.eval(unknown, True))
            for key in roundings(attribute, solved):
                pin = unknown == self.constant(attribute.number(key))
                if satisfiable(self._solver, deadline, *fixed, pin):
                    fixed.append(pin)
                    model = self._solver.model()
                    break
            else:
                self._rule_out_gap(position, solved)
                return None
        return None

    def _rounded_instances(self, model: z3.ModelRef, rest: Instance) -> list[Instance]:
        """z3's solution as instances, with all of its real numbers rounded to ever more digits."""
        choices: list[list[int]] = [[key] for key in rest]
        for position, unknown in self._unknowns.items():
            attribute, solved = self._space.attributes[position], model.eval(unknown, True)
            if z3.is_true(model.eval(self._missing(position), True)):
                keys = [MISSING]
            elif attribute.kind == "real":
                keys = list(islice(roundings(attribute, _fraction(solved)), _MOST_ROUNDINGS))
                keys += islice(attribute.at_least(_fraction(solved)).keys(), 1)
            else:
                keys = [solved.as_long()]
            choices[position] = [k for k in keys if k in attribute.domain] or [rest[position]]
        return [
            tuple(keys[-1] if key is None else key for key, keys in zip(row, choices, strict=True))
            for row in zip_longest(*choices)
        ]

    def _rule_out_gap(self, position: int, number: Fraction) -> None:
        """Forbid the real numbers between the two floats on either side of `number`."""
        attribute, unknown = self._space.attributes[position], self._unknowns[position]
        below, above = attribute.at_most(number), attribute.at_least(number)
        sides = []
        if below:
            sides.append(unknown <= self.constant(attribute.number(below.last)))
        if above:
            sides.append(unknown >= self.constant(attribute.number(above.first)))
        self.require(z3.Or(*sides, self._context))

    def _unknown(self, position: int) -> z3.ArithRef:
        """The value of a number, or the key of a category."""
        if position not in self._unknowns:
            attribute = self._space.attributes[position]
            sort = z3.Real if attribute.kind == "real" else z3.Int
            unknown = self._unknowns[position] = sort(f"value{position}", self._context)
            present = attribute.domain.present
            low, high = (
                self._key_constant(attribute, key) for key in (present.first, present.last)
            )
            # Open ends are left open: numbers of 300 digits would only slow z3 down.
            if not attribute.is_open_at(present.first):
                self.require(unknown >= low)
            if not attribute.is_open_at(present.last):
                self.require(unknown <= high)
            # A special code may lie far outside the range.
            for (_, below), (above, _) in pairwise(present.spans()):
                at_most, at_least = (self._key_constant(attribute, key) for key in (below, above))
                self.require(z3.Or(unknown <= at_most, unknown >= at_least, self._context))
        return self._unknowns[position]

    def _missing(self, position: int) -> z3.BoolRef:
        if self._space.attributes[position].may_be_missing:
            return z3.Bool(f"missing{position}", self._context)
        return z3.BoolVal(False, self._context)

    def _within(self, position: int, values: ValueSet) -> z3.BoolRef:
        attribute, unknown = self._space.attributes[position], self._unknown(position)
        present = attribute.domain.present
        spans = []
        for first, last in values.present.spans():
            ends = []
            if first > present.first:
                ends.append(unknown >= self._key_constant(attribute, first))
            if last < present.last:
                ends.append(unknown <= self._key_constant(attribute, last))
            spans.append(z3.And(*ends, self._context))
        inside = z3.Or(*spans, self._context)
        return z3.If(self._missing(position), z3.BoolVal(MISSING in values, self._context), inside)

    def _key_constant(self, attribute: Attribute, key: int) -> z3.ArithRef:
        if attribute.kind == "real":
            return self.constant(attribute.number(key))
        return z3.IntVal(key, self._context)

    def _value(self, expression: Expression, defined: list[z3.BoolRef]) -> z3.ArithRef:
        """An expression in z3. The condition that each divisor is not zero is added to
        `defined`."""
        if isinstance(expression, Fraction):
            return self.constant(expression)
        if isinstance(expression, Variable):
            return self.number(expression.position)
        total = self._value(expression.operands[0], defined)
        for sign, operand in zip(expression.operators, expression.operands[1:], strict=True):
            value = self._value(operand, defined)
            if sign == "/":
                defined.append(value != 0)
            total = OPERATIONS[sign](total, value)
        return total


def _fraction(value: z3.ArithRef) -> Fraction:
    try:
        return (value.approx(40) if z3.is_algebraic_value(value) else value).as_fraction()
    except ValueError:
        raise Undecided("the arithmetic leads to numbers of thousands of digits") from None
