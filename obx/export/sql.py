"""A formula as standard SQL that selects exactly the rows which meet it.

A formula has no `not` above an atom, so an atom that SQL makes unknown acts as false, as it should.

>>> from obx.space.attributes import Attribute
>>> age = Attribute.integer("age", 18, 100)
>>> print(select(Within(0, ValueSet.between(65, 100), age.domain), Space((age,)), "patients"))
SELECT * FROM "patients" AS t
WHERE CAST(t."age" AS DOUBLE PRECISION) >= 65
"""

from dataclasses import dataclass
from fractions import Fraction

from obx.base.errors import LimitError, QueryError
from obx.export.bounds import bounds
from obx.export.sql_cells import LARGEST_INTEGER, Cell, number_literal, quoted
from obx.space.arithmetic import expanded
from obx.space.formulas import (
    OPERATIONS,
    AllOf,
    AnyOf,
    Arithmetic,
    Comparison,
    Expression,
    Formula,
    Junction,
    Variable,
    Within,
    conjuncts,
    variables,
)
from obx.space.space import Space
from obx.space.valuesets import MISSING, ValueSet

MAX_SQL_ARITHMETIC = 100_000


def select(formula: Formula, space: Space, table: str, approximate: bool = False) -> str:
    cells = [Cell(attribute) for attribute in space.attributes]
    parts = conjuncts(formula) or (formula,)  # WHERE needs a test even if nothing is asked.
    tests = "\n  AND ".join(_test(part, cells, approximate) for part in parts)
    source = quoted(table, '"')
    return f"SELECT * FROM {source} AS t\nWHERE {tests}"


def _test(formula: Formula, cells: list[Cell], approximate: bool) -> str:
    match formula:
        case Within(position, values):
            return _within(cells[position], values)
        case AllOf(parts):
            return _joined("AND", [_test(part, cells, approximate) for part in parts])
        case AnyOf(parts):
            return _joined("OR", [_test(part, cells, approximate) for part in parts])
        case Junction(parts, count):
            flags = (f"CASE WHEN {_test(p, cells, approximate)} THEN 1 ELSE 0 END" for p in parts)
            return f"{_joined('+', list(flags))} >= {count}"
    assert isinstance(formula, Comparison)
    test = _exact(formula)
    if test is None:
        if not isinstance(cases := expanded(formula), Comparison):
            return _test(cases, cells, approximate)
        if not approximate:
            names = dict.fromkeys(v.attribute.name for v in variables(formula.left, formula.right))
            raise QueryError(
                f"SQL would round the arithmetic on {' and '.join(names)}, so it could select "
                "other rows at the boundary; pass approximate=True, or use the pandas mask"
            )
        test = f"{_rounded(formula.left)} {_relation(formula.relation)} {_rounded(formula.right)}"
    return f"CASE WHEN {test} THEN 1 ELSE 0 END = 0" if formula.negated else test


def _joined(operator: str, tests: list[str]) -> str:
    if len(tests) > 100:  # Databases limit the depth of an expression, and a chain is deep.
        half = len(tests) // 2
        tests = [_joined(operator, tests[:half]), _joined(operator, tests[half:])]
    if len(tests) > 1:
        return f"({f' {operator} '.join(tests)})"
    return tests[0] if tests else "1 = 1" if operator == "AND" else "1 = 0"


def _within(cell: Cell, values: ValueSet) -> str:
    singles, ranges = bounds(cell.attribute, values)
    tests = cell.ways_to_be(singles)
    for ends in ranges:
        limits = [cell.compared(sign, bound) for sign, bound in ends]
        tests.append(_joined("AND", limits) if limits else cell.is_present())
    if MISSING in values:
        tests += cell.ways_to_be_missing()
    return _joined("OR", tests)


def _relation(sign: str) -> str:
    return "<>" if sign == "!=" else sign


def _rounded(expression: Expression) -> str:
    if isinstance(expression, Fraction):
        return f"({number_literal(float(expression))})"
    if isinstance(expression, Variable):
        return Cell(expression.attribute).as_float()
    total, *others = map(_rounded, expression.operands)
    for sign, other in zip(expression.operators, others, strict=True):
        total = f"({total} {sign} {f'NULLIF({other}, 0)' if sign == '/' else other})"
    return total


class _InexactError(Exception):
    """The arithmetic does not fit in 64-bit integers."""


@dataclass(frozen=True)
class _Integer:
    """An integer expression, and a bound on its absolute value."""

    sql: str
    bound: int
    constant: int | None = None

    @staticmethod
    def of(constant: int) -> "_Integer":
        return _Integer(str(constant), abs(constant), constant)

    def apply(self, sign: str, other: "_Integer") -> "_Integer":
        if sign == "*" and _ONE in (self, other):
            return other if self == _ONE else self
        bound = self.bound * other.bound if sign == "*" else self.bound + other.bound
        if max(bound, self.bound, other.bound) > LARGEST_INTEGER:
            raise _InexactError
        if self.constant is not None and other.constant is not None:
            # A database would work this out in 32 bits.
            return _Integer.of(OPERATIONS[sign](self.constant, other.constant))
        if len(self.sql) + len(other.sql) > MAX_SQL_ARITHMETIC:
            raise LimitError(f"the SQL of a comparison passes {MAX_SQL_ARITHMETIC:,} characters")
        return _Integer(f"({self.sql} {sign} {other.sql})", bound)


_ONE = _Integer.of(1)


def _exact(comparison: Comparison) -> str | None:
    """The comparison without rounding: of two reals as they are, or of integers, multiplied out."""
    left, relation, right = comparison.left, _relation(comparison.relation), comparison.right
    if (
        isinstance(left, Variable)
        and isinstance(right, Variable)
        and left.attribute.kind == right.attribute.kind != "categorical"
    ):
        read = Cell.as_float if left.attribute.kind == "real" else Cell.as_integer
        return f"{read(Cell(left.attribute))} {relation} {read(Cell(right.attribute))}"
    divisors: list[_Integer] = []
    try:
        numerator, denominator = _ratio(Arithmetic((left, right), ("-",)), divisors)
    except _InexactError:
        return None
    # With no divisor, the denominator is a positive constant.
    sign = f" * CASE WHEN {denominator.sql} < 0 THEN -1 ELSE 1 END" if divisors else ""
    guards = [f"{divisor.sql} <> 0" for divisor in divisors]
    return _joined("AND", [*guards, f"{numerator.sql}{sign} {relation} 0"])


def _ratio(expression: Expression, divisors: list[_Integer]) -> tuple[_Integer, _Integer]:
    if isinstance(expression, Fraction):
        return _Integer.of(expression.numerator), _Integer.of(expression.denominator)
    if isinstance(expression, Variable):
        attribute, present = expression.attribute, expression.attribute.domain.present
        if attribute.kind != "integer":
            raise _InexactError
        bound = max(abs(present.first), abs(present.last))
        return _Integer(Cell(attribute).as_integer(), bound), _ONE
    a, b = _ratio(expression.operands[0], divisors)
    for sign, operand in zip(expression.operators, expression.operands[1:], strict=True):
        c, d = _ratio(operand, divisors)
        if sign == "*":
            a, b = a.apply("*", c), b.apply("*", d)
        elif sign == "/":
            divisors.append(c)
            a, b = a.apply("*", d), b.apply("*", c)
        else:
            a, b = a.apply("*", d).apply(sign, c.apply("*", b)), b.apply("*", d)
    return a, b
