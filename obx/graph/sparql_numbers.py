"""Numbers in a query, by SPARQL's own rules, where rdflib departs from them.

rdflib matches `IN` by spelling, sets a decimal against a double without making it one, and orders a
number against a text.
"""

import math
import struct
from collections.abc import Callable
from decimal import Decimal
from types import SimpleNamespace
from typing import Any

from rdflib import RDF, Literal, URIRef
from rdflib.plugins.sparql import operators
from rdflib.plugins.sparql.parserutils import Expr
from rdflib.plugins.sparql.sparql import SPARQLError

from obx.ontology.query.sparql import nodes
from obx.ontology.terms import XSD
from obx.space.formulas import OPERATIONS, RELATIONS

_DOUBLE, _FLOAT = URIRef(XSD + "double"), URIRef(XSD + "float")

_Number = int | Decimal | float


def use_standard_numbers(algebra: Any) -> None:
    """Have the comparisons, products, signs and casts of this query evaluated here."""
    evaluators: dict[str, Callable[[Any, Any], Any]] = {
        "RelationalExpression": _relation,
        "MultiplicativeExpression": _product,
        "UnaryMinus": _opposite,
        "Function": _cast,
    }
    for node in list(nodes(algebra)):
        if isinstance(node, Expr) and node.name in evaluators:
            # rdflib calls this as a method of the node.
            node._evalfn = evaluators[node.name].__get__(node)


def is_number(node: Any) -> bool:
    return isinstance(node, Literal) and type(node.value) in (int, Decimal, float)


def same_number(one: Any, other: Any) -> bool:
    return is_number(one) and is_number(other) and _compare(one, "=", other)


def _relation(expression: Expr, _: Any) -> Literal:
    left, sign, right = expression.expr, expression.op, expression.other
    if right is None:
        return left
    if sign not in ("IN", "NOT IN"):
        return Literal(_compare(left, sign, right))
    is_listed = _is_among(left, [] if right == RDF.nil else right)
    return Literal(is_listed if sign == "IN" else not is_listed)


def _is_among(value: Any, members: list[Any]) -> bool:
    """`IN` is a disjunction of `=`, in which an error counts only if no member is equal."""
    failure = None
    for member in members:
        try:
            if _compare(value, "=", member):
                return True
        except SPARQLError as error:
            failure = error
    if failure:
        raise failure
    return False


def _compare(left: Any, sign: str, right: Any) -> bool:
    if is_number(left) and is_number(right):
        return RELATIONS[sign](*_promoted(left, right))
    if sign not in ("=", "!=") and (is_number(left) or is_number(right)):
        raise SPARQLError("only a number is above or below a number")
    comparison: Any = SimpleNamespace(expr=left, op=sign, other=right)
    return bool(operators.RelationalExpression(comparison, None).value)  # type: ignore[arg-type]


def _opposite(expression: Expr, _: Any) -> Literal:
    operand = expression.expr
    if not is_number(operand):
        raise SPARQLError("only a number has an opposite")
    # Python's minus sign rounds a decimal to 28 digits.
    number = operand.value
    opposite = number.copy_negate() if isinstance(number, Decimal) and number else -number
    return Literal(opposite, datatype=_FLOAT if operand.datatype == _FLOAT else None)


def _product(expression: Expr, _: Any) -> Literal:
    total, factors = expression.expr, expression.other
    for sign, factor in zip(expression.op or (), factors or (), strict=True):
        if not is_number(total) or not is_number(factor):
            raise SPARQLError("only numbers are multiplied and divided")
        left, right = _promoted(total, factor)
        total = Literal(_quotient(left, right) if sign == "/" else OPERATIONS[sign](left, right))
    return total


def _quotient(dividend: _Number, divisor: _Number) -> _Number:
    if isinstance(dividend, float):
        if divisor:
            return dividend / float(divisor)
        # As in IEEE 754, this is an infinity with the right sign, or NaN for zero over zero.
        return dividend * math.copysign(math.inf, divisor)
    if not divisor:
        raise SPARQLError("division by zero")
    return Decimal(dividend) / Decimal(divisor)


def _promoted(left: Literal, right: Literal) -> tuple[_Number, _Number]:
    """Both numbers as doubles if either is one, or else as 32-bit floats if either is one."""
    datatypes = left.datatype, right.datatype
    if _DOUBLE in datatypes:
        return _as_double(left), _as_double(right)
    if _FLOAT in datatypes:
        return _as_float32(left.value), _as_float32(right.value)
    return left.value, right.value


def _as_double(number: Literal) -> float:
    if number.datatype == _FLOAT:
        return _as_float32(number.value)
    # By way of a decimal, too large an integer becomes infinite instead of raising.
    return float(Decimal(number.value))


def _as_float32(number: _Number) -> float:
    double = float(Decimal(number))
    try:
        return struct.unpack("<f", struct.pack("<f", double))[0]
    except OverflowError:
        return math.copysign(math.inf, double)


def _cast(expression: Expr, context: Any) -> Any:
    """Let Ctrl-C through a cast. rdflib takes it for a bad value, and would just drop the row."""
    try:
        return operators.Function(expression, context)
    except SPARQLError as error:
        if isinstance(error.__context__, KeyboardInterrupt | SystemExit):
            raise error.__context__ from None
        raise
