"""A formula as standard SQL that selects exactly the rows which meet it.

A formula has no `not` above an atom, so an atom that SQL makes unknown acts as false, as it should.

>>> from obx.space.attributes import Attribute
>>> age = Attribute.integer("age", 18, 100)
>>> print(select(Within(0, ValueSet.between(65, 100), age.domain), Space((age,)), "patients"))
SELECT * FROM "patients" AS t
WHERE CAST(t."age" AS DOUBLE PRECISION) >= 65
"""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from obx.base.errors import LimitError, QueryError
from obx.export.bounds import bounds
from obx.export.sql_columns import LARGEST_INTEGER, SqlColumn, number_literal, quoted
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
    OtherCodes,
    Variable,
    Within,
    atoms,
    conjuncts,
    positions,
    variables,
)
from obx.space.space import Space
from obx.space.valuesets import MISSING, ValueSet

MAX_SQL_ARITHMETIC = 100_000


def select(
    formula: Formula,
    space: Space,
    table: str,
    approximate: bool = False,
    schemas: Sequence[str] = (),
) -> str:
    read = (space.attributes[position] for position in positions(formula))
    has_other_codes = any(isinstance(atom, OtherCodes) for atom in atoms(formula))
    if has_other_codes or any(attribute.flag or attribute.coded for attribute in read):
        raise QueryError(
            "SQL cannot read a coded attribute's ids and labels as obx does; use the pandas mask, "
            "or to_sparql"
        )
    columns = [SqlColumn(attribute) for attribute in space.plain]
    parts = conjuncts(formula) or (formula,)  # WHERE needs a test even if nothing is asked.
    tests = "\n  AND ".join(_test(part, columns, approximate) for part in parts)
    source = ".".join(quoted(own, '"') for own in (*schemas, table))
    return f"SELECT * FROM {source} AS t\nWHERE {tests}"


def _test(formula: Formula, columns: list[SqlColumn], approximate: bool) -> str:
    match formula:
        case Within(position, values):
            return _within(columns[position], values)
        case AllOf(parts):
            return _joined("AND", [_test(part, columns, approximate) for part in parts])
        case AnyOf(parts):
            return _joined("OR", [_test(part, columns, approximate) for part in parts])
        case Junction(parts, count):
            flags = (f"CASE WHEN {_test(p, columns, approximate)} THEN 1 ELSE 0 END" for p in parts)
            return f"{_joined('+', list(flags))} >= {count}"
    assert isinstance(formula, Comparison)
    return _comparison_test(formula, columns, approximate)


def _comparison_test(comparison: Comparison, columns: list[SqlColumn], approximate: bool) -> str:
    """Use exact arithmetic if possible, or else a list of cases, or else floats if allowed."""
    left, right = comparison.left, comparison.right
    test = _exact_test(comparison)
    if test is None:
        cases = expanded(comparison)
        if not isinstance(cases, Comparison):
            return _test(cases, columns, approximate)
        if not approximate:
            names = dict.fromkeys(variable.attribute.name for variable in variables(left, right))
            raise QueryError(
                f"SQL would round the arithmetic on {' and '.join(names)}, so it could select "
                "other rows at the boundary; pass approximate=True, or use the pandas mask"
            )
        test = f"{_float_sql(left)} {_relation(comparison.relation)} {_float_sql(right)}"
    # NOT would leave an unknown test unknown, where the negation must be true.
    return f"CASE WHEN {test} THEN 1 ELSE 0 END = 0" if comparison.negated else test


def _joined(operator: str, tests: list[str]) -> str:
    if len(tests) > 100:  # Databases limit the depth of an expression, and a chain is deep.
        half = len(tests) // 2
        tests = [_joined(operator, tests[:half]), _joined(operator, tests[half:])]
    if len(tests) > 1:
        return f"({f' {operator} '.join(tests)})"
    if tests:
        return tests[0]
    return "1 = 1" if operator == "AND" else "1 = 0"


def _within(column: SqlColumn, values: ValueSet) -> str:
    singles, ranges = bounds(column.attribute, values)
    tests = column.equality_tests(singles)
    for ends in ranges:
        limits = [column.compared(sign, bound) for sign, bound in ends]
        tests.append(_joined("AND", limits) if limits else column.is_present())
    if MISSING in values:
        tests += column.missing_tests()
    return _joined("OR", tests)


def _relation(sign: str) -> str:
    return "<>" if sign == "!=" else sign


def _float_sql(expression: Expression) -> str:
    if isinstance(expression, Fraction):
        return f"({number_literal(float(expression))})"
    if isinstance(expression, Variable):
        return SqlColumn(expression.attribute).as_float()
    total, *others = map(_float_sql, expression.operands)
    for sign, other in zip(expression.operators, others, strict=True):
        operand = f"NULLIF({other}, 0)" if sign == "/" else other
        total = f"({total} {sign} {operand})"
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


def _exact_test(comparison: Comparison) -> str | None:
    """The comparison without rounding, or None if there is no such test.

    Two attributes of one numeric kind are compared as they are. Arithmetic on integers is brought
    over a common denominator, so that the database never divides.
    """
    left, right = comparison.left, comparison.right
    relation = _relation(comparison.relation)
    if (
        isinstance(left, Variable)
        and isinstance(right, Variable)
        and left.attribute.kind == right.attribute.kind != "categorical"
    ):
        read = SqlColumn.as_float if left.attribute.kind == "real" else SqlColumn.as_integer
        return f"{read(SqlColumn(left.attribute))} {relation} {read(SqlColumn(right.attribute))}"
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
    """The expression's numerator and denominator. What must not be zero is added to `divisors`."""
    if isinstance(expression, Fraction):
        return _Integer.of(expression.numerator), _Integer.of(expression.denominator)
    if isinstance(expression, Variable):
        attribute = expression.attribute
        if attribute.kind != "integer":
            raise _InexactError
        present = attribute.domain.present
        bound = max(abs(present.first), abs(present.last))
        return _Integer(SqlColumn(attribute).as_integer(), bound), _ONE
    numerator, denominator = _ratio(expression.operands[0], divisors)
    for sign, operand in zip(expression.operators, expression.operands[1:], strict=True):
        next_numerator, next_denominator = _ratio(operand, divisors)
        if sign == "*":
            numerator = numerator.apply("*", next_numerator)
            denominator = denominator.apply("*", next_denominator)
        elif sign == "/":
            divisors.append(next_numerator)
            numerator = numerator.apply("*", next_denominator)
            denominator = denominator.apply("*", next_numerator)
        else:
            left = numerator.apply("*", next_denominator)
            right = next_numerator.apply("*", denominator)
            numerator = left.apply(sign, right)
            denominator = denominator.apply("*", next_denominator)
    return numerator, denominator
