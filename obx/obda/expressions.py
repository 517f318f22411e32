"""SQL expressions, and their values in SQL's three-valued logic. None is NULL, and unknown.

>>> depth = Column(ROW, "depth")
>>> is_shallow = Call("not", (Call(">", (depth, Constant(100))),))
>>> [evaluate(is_shallow, {depth: cell}) for cell in (50, 500, None)]
[True, False, None]
"""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from datetime import date, datetime, time
from fractions import Fraction
from typing import Any

from obx.obda.errors import UntranslatableError
from obx.obda.texts import applied, are_equal, as_a_result, is_like, loosely
from obx.ontology.literals import number_in
from obx.ontology.values import decimal_text
from obx.space.formulas import OPERATIONS, RELATIONS

ROW = -1
"""The number of the table whose row is explained."""

# A number is exact. A date or a time of a database is one of Python's.
SqlValue = bool | int | Fraction | str | date | time | None

_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_TRUTHS = {"true": True, "t": True, "1": True, "false": False, "f": False, "0": False}


@dataclass(frozen=True)
class Column:
    """A column of the table with this number in a query; with None, of the query's result."""

    table: int | None
    name: str


@dataclass(frozen=True)
class Constant:
    value: SqlValue


@dataclass(frozen=True)
class Call:
    """The operator `if` takes a condition, the value where it is true, and the value elsewhere.
    `unsupported` stands for what obx cannot evaluate, and takes the message."""

    operator: str
    operands: tuple["Expression", ...]


Expression = Column | Constant | Call
Cells = Mapping[Column, SqlValue]


def parts_of(expression: Expression) -> Iterator[Expression]:
    """The expression and all within it."""
    queue = [expression]
    for part in queue:
        yield part
        if isinstance(part, Call):
            queue += part.operands


def columns_in(*expressions: Expression) -> list[Column]:
    parts = (part for expression in expressions for part in parts_of(expression))
    return list(dict.fromkeys(part for part in parts if isinstance(part, Column)))


def substituted(expression: Expression, replacement: Callable[[Column], Expression]) -> Expression:
    if isinstance(expression, Call):
        operands = (substituted(own, replacement) for own in expression.operands)
        return Call(expression.operator, tuple(operands))
    return replacement(expression) if isinstance(expression, Column) else expression


def equated(condition: Expression) -> list[tuple[Column, Column]]:
    """If the condition says that two columns are equal, those in both orders."""
    match condition:
        case Call("=", (Column() as one, Column() as other)):
            return [(one, other), (other, one)]
    return []


def is_not_null(expression: Expression) -> Expression:
    return Call("not", (Call("is null", (expression,)),))


def evaluate(expression: Expression, cells: Cells) -> SqlValue:
    if isinstance(expression, Column):
        return cells[expression]
    if isinstance(expression, Constant):
        return expression.value
    operator, operands = expression.operator, expression.operands
    if operator == "unsupported":
        raise UntranslatableError(evaluate(operands[0], cells))
    if operator in ("and", "or"):
        truths = {truth_of(own, cells) for own in operands}
        decisive = operator == "or"
        return decisive if decisive in truths else (None if None in truths else not decisive)
    if operator == "not":
        truth = truth_of(operands[0], cells)
        return None if truth is None else not truth
    if operator == "if":
        chosen = evaluate(operands[1] if truth_of(operands[0], cells) else operands[2], cells)
        return as_a_result(chosen) if isinstance(chosen, str) else chosen
    values = [evaluate(own, cells) for own in operands]
    if operator == "is null":
        return values[0] is None
    if None in values:
        return None
    if operator in RELATIONS:
        return _compared(operator, operands, values)
    if operator in OPERATIONS:
        result: SqlValue = OPERATIONS[operator](*map(_whole_number, values))
        return result
    texts = list(map(lexical_form, values))
    if operator == "ilike":
        return is_like(*map(str.lower, texts))
    return is_like(*texts) if operator == "like" else applied(_OF_TEXTS[operator], *texts)


def truth_of(expression: Expression, cells: Cells) -> bool | None:
    """SQLite and MySQL hold a Boolean as a number."""
    value = evaluate(expression, cells)
    return None if value is None else bool(_number(value))


def lexical_form(value: SqlValue) -> str:
    """A value as it stands in a template or a literal."""
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, Fraction):
        return decimal_text(value)
    return value.isoformat() if isinstance(value, date | time) else str(value)


def equality_key(value: SqlValue) -> str:
    """Two cells can be equal only if their keys are."""
    return loosely(_as_text(value.date() if isinstance(value, datetime) else value))


def _as_text(value: SqlValue) -> str:
    """A table's file does not tell 7 from "7"."""
    return lexical_form(int(value) if isinstance(value, bool) else value)


def _compared(relation: str, operands: tuple[Expression, ...], values: list[SqlValue]) -> bool:
    left, right = (
        _in_the_type_of(other, value) if isinstance(operand, Constant) else value
        for operand, value, other in zip(operands, values, values[::-1], strict=True)
    )
    if isinstance(left, int | Fraction) and isinstance(right, int | Fraction):
        return bool(RELATIONS[relation](left, right))
    keys = _as_text(left), _as_text(right)
    are_dates = all(map(_DATE.fullmatch, keys))
    if not are_dates and (isinstance(left, date | time) or isinstance(right, date | time)):
        raise UntranslatableError("it compares times, or dates that are not written as 2020-12-31")
    if relation in ("=", "!="):
        return are_equal(*keys) == (relation == "=")
    if not are_dates:
        raise UntranslatableError(f"it compares texts with {relation}, as a collation decides")
    return bool(RELATIONS[relation](*keys))


def _in_the_type_of(other: SqlValue, constant: SqlValue) -> SqlValue:
    """A text in SQL is read as a number or a Boolean where it is compared with one."""
    if not isinstance(constant, str) or not isinstance(other, int | Fraction):
        return constant
    read = _TRUTHS.get(constant.lower()) if isinstance(other, bool) else number_in(constant)
    if read is None and isinstance(other, bool):
        raise UntranslatableError(f"it compares a Boolean with '{constant}'")
    return constant if read is None else read


def _whole_number(value: SqlValue) -> int | Fraction:
    number = _number(value)
    if number.denominator != 1:
        raise UntranslatableError("it computes with a fraction, which a database may round")
    return number


def _number(value: SqlValue) -> int | Fraction:
    if not isinstance(value, int | Fraction):
        raise UntranslatableError(f"it takes “{lexical_form(value)}” for a number or a Boolean")
    return value


_OF_TEXTS: dict[str, Callable[..., Any]] = {
    "||": lambda *texts: "".join(texts),
    "lower": str.lower,
    "upper": str.upper,
    "trim": lambda text: text.strip(" "),
    "length": len,
    "replace": lambda text, old, new: text.replace(old, new) if old else text,
}
