"""A formula as standard SQL that selects exactly the rows which meet it.

A formula has no `not` above an atom, so an atom that SQL makes unknown acts as false, as it should.

>>> age = Attribute.integer("age", 18, 100, missing=True)
>>> print(select(Within(0, ValueSet.between(65, 100), age.domain), Space((age,)), "patients"))
SELECT * FROM "patients" AS t
WHERE t."age" >= 65
"""

import math
from dataclasses import dataclass
from fractions import Fraction

from obx.base.errors import LimitError, QueryError
from obx.export.bounds import bounds
from obx.space.arithmetic import expanded
from obx.space.attributes import Attribute, Value, exact
from obx.space.formulas import (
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

_LARGEST_INTEGER = 2**63 - 1


def select(formula: Formula, space: Space, table: str, approximate: bool = False) -> str:
    parts = conjuncts(formula) or (formula,)  # WHERE needs a test even if nothing is asked.
    tests = "\n  AND ".join(_test(part, space, approximate) for part in parts)
    source = _quoted(table, '"')
    return f"SELECT * FROM {source} AS t\nWHERE {tests}"


def _test(formula: Formula, space: Space, approximate: bool) -> str:
    match formula:
        case Within(position, values):
            return _within(space.attributes[position], values)
        case AllOf(parts):
            return _joined("AND", [_test(part, space, approximate) for part in parts])
        case AnyOf(parts):
            return _joined("OR", [_test(part, space, approximate) for part in parts])
        case Junction(parts, count):
            flags = (f"CASE WHEN {_test(p, space, approximate)} THEN 1 ELSE 0 END" for p in parts)
            return f"{_joined('+', list(flags))} >= {count}"
    assert isinstance(formula, Comparison)
    test = _exact(formula)
    if test is None:
        if not isinstance(cases := expanded(formula), Comparison):
            return _test(cases, space, approximate)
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


def _within(attribute: Attribute, values: ValueSet) -> str:
    column = _column(attribute)
    singles, ranges = bounds(attribute, values)
    tests = [
        _joined("AND", [f"{column} {sign} {_literal(value)}" for sign, value in ends])
        if ends
        else f"{column} IS NOT NULL"
        for ends in ranges
    ]
    if MISSING in values:
        tests.append(f"{column} IS NULL")
        # An empty cell is missing too.
        if any(isinstance(c, str) for c in attribute.categories) and "" not in attribute.categories:
            singles.append("")
    if len(singles) == 1:
        tests.insert(0, f"{column} = {_literal(singles[0])}")
    elif singles:
        tests.insert(0, f"{column} IN ({', '.join(map(_literal, singles))})")
    return _joined("OR", tests)


def _column(attribute: Attribute) -> str:
    # Without the table, SQLite takes the name of an absent column for a string.
    return "t." + _quoted(attribute.name, '"')


def _quoted(text: str, mark: str) -> str:
    if "\0" in text:
        raise QueryError(f"SQL cannot write {text!r}, which holds a null character")
    return mark + text.replace(mark, mark * 2) + mark


def _literal(value: Value) -> str:
    if isinstance(value, str):
        return _quoted(value, "'")
    if isinstance(value, int) and abs(value) > _LARGEST_INTEGER:
        raise QueryError(f"SQL would round {value}, which is past its 64-bit integers")
    # SQLite rounds twice, so it misreads a decimal that lies almost midway between two floats.
    if isinstance(value, float) and abs(exact(value) - Fraction(value)) > 0.495 * math.ulp(value):
        return f"{value:.18e}"
    return str(value).upper() if isinstance(value, bool) else repr(value)


def _relation(sign: str) -> str:
    return "<>" if sign == "!=" else sign


def _rounded(expression: Expression) -> str:
    if isinstance(expression, Fraction):
        return f"({float(expression)!r})"
    if isinstance(expression, Variable):
        return f"CAST({_column(expression.attribute)} AS DOUBLE PRECISION)"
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

    def apply(self, sign: str, other: "_Integer") -> "_Integer":
        if sign == "*" and _ONE in (self, other):
            return other if self == _ONE else self
        bound = self.bound * other.bound if sign == "*" else self.bound + other.bound
        if max(bound, self.bound, other.bound) > _LARGEST_INTEGER:
            raise _InexactError
        if len(self.sql) + len(other.sql) > MAX_SQL_ARITHMETIC:
            raise LimitError(f"the SQL of a comparison passes {MAX_SQL_ARITHMETIC:,} characters")
        return _Integer(f"({self.sql} {sign} {other.sql})", bound)


_ONE = _Integer("1", 1)


def _exact(comparison: Comparison) -> str | None:
    """The comparison without rounding: of two reals as they are, or of integers, multiplied out."""
    left, relation, right = comparison.left, _relation(comparison.relation), comparison.right
    if (
        isinstance(left, Variable)
        and isinstance(right, Variable)
        and left.attribute.kind == right.attribute.kind != "categorical"
    ):
        return f"{_column(left.attribute)} {relation} {_column(right.attribute)}"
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
        top, bottom = expression.numerator, expression.denominator
        return _Integer(str(top), abs(top)), _Integer(str(bottom), bottom)
    if isinstance(expression, Variable):
        attribute, present = expression.attribute, expression.attribute.domain.present
        if attribute.kind != "integer":
            raise _InexactError
        bound = max(abs(present.first), abs(present.last))
        return _Integer(f"CAST({_column(attribute)} AS BIGINT)", bound), _ONE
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
