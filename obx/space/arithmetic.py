"""Comparisons as sets of values, wherever that is exact and small.

`2 * age > 90` is linear in one attribute, so it is an interval. `critic + public >= 10` over small
domains is a short list of boxes. Only what is left needs an arithmetic solver.
"""

import math
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache

from obx.space.attributes import Attribute
from obx.space.formulas import (
    ALWAYS,
    NEVER,
    OPERATIONS,
    RELATIONS,
    Arithmetic,
    Comparison,
    Expression,
    Formula,
    Variable,
    all_of,
    any_of,
    atoms,
    negation,
    value_of,
    variables,
    within,
)
from obx.space.valuesets import ValueSet

# How many combinations of values one comparison may be tried on.
_MAX_CASES = 512

_MIRRORED = {"=": "=", "!=": "!=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}


def compare(left: Expression, relation: str, right: Expression) -> Formula:
    """The comparison, as a set of values if it is linear in one attribute."""
    mentioned = set(variables(left, right))
    difference = Arithmetic((left, right), ("-",))
    if not mentioned:
        value = value_of(difference, ())
        return ALWAYS if value is not None and RELATIONS[relation](value, 0) else NEVER
    line = linear_terms(difference) if len(mentioned) == 1 else None
    if line is None:
        return Comparison(left, relation, right)
    (variable,), slope, offset = mentioned, sum(line[0].values()), line[1]
    attribute = variable.attribute
    if slope == 0:
        values = attribute.domain.present if RELATIONS[relation](offset, 0) else ValueSet()
    else:
        values = meeting(attribute, relation if slope > 0 else _MIRRORED[relation], -offset / slope)
    return within(variable.position, values, attribute.domain)


def meeting(attribute: Attribute, relation: str, bound: Fraction) -> ValueSet:
    """The present values of an attribute that stand in this relation to a number."""
    present = attribute.domain.present
    if not attribute.is_numeric:
        test, keys = RELATIONS[relation], range(len(attribute.categories))
        return ValueSet.of(*(key for key in keys if test(attribute.number(key), bound)))
    at_least, at_most = attribute.at_least(bound), attribute.at_most(bound)
    return {
        ">=": at_least,
        "<=": at_most,
        "=": at_least & at_most,
        "<": present - at_least,
        ">": present - at_most,
        "!=": present - (at_least & at_most),
    }[relation]


@lru_cache(maxsize=4096)
def expanded(comparison: Comparison) -> Formula:
    """The same comparison without arithmetic where the domains are small, or else itself."""
    if comparison.negated:
        return negation(expanded(replace(comparison, negated=False)))
    formula = _by_cases(comparison.left, comparison.relation, comparison.right, _MAX_CASES)
    return comparison if formula is None else formula


def _by_cases(left: Expression, relation: str, right: Expression, budget: int) -> Formula | None:
    formula = compare(left, relation, right)
    if not any(isinstance(atom, Comparison) for atom in atoms(formula)):
        return formula
    mentioned = sorted(set(variables(left, right)), key=lambda v: (_size(v), v.position))
    variable, attribute = mentioned[0], mentioned[0].attribute
    if max(_size(variable), math.prod(map(_size, mentioned[:-1]))) > budget:
        return None
    keys_by_outcome: dict[Formula, list[int]] = {}
    for key in attribute.domain.present.keys():  # noqa: SIM118
        number = attribute.number(key)
        sides = (_substituted(side, variable, number) for side in (left, right))
        outcome = _by_cases(next(sides), relation, next(sides), budget // _size(variable))
        if outcome is None:
            return None
        keys_by_outcome.setdefault(outcome, []).append(key)
    return any_of(
        all_of([within(variable.position, ValueSet.of(*keys), attribute.domain), outcome])
        for outcome, keys in keys_by_outcome.items()
    )


def _size(variable: Variable) -> int:
    return variable.attribute.domain.present.size


def _substituted(expression: Expression, variable: Variable, number: Fraction) -> Expression:
    if isinstance(expression, Arithmetic):
        operands = tuple(_substituted(o, variable, number) for o in expression.operands)
        return Arithmetic(operands, expression.operators)
    return number if expression == variable else expression


def linear_terms(expression: Expression) -> tuple[dict[int, Fraction], Fraction] | None:
    """The slopes by position, and the offset; None if it is not linear, or divides by zero."""
    if isinstance(expression, Fraction):
        return {}, expression
    if isinstance(expression, Variable):
        return {expression.position: Fraction(1)}, Fraction(0)
    total = linear_terms(expression.operands[0])
    for sign, operand in zip(expression.operators, expression.operands[1:], strict=True):
        line = linear_terms(operand)
        if total is None or line is None:
            return None
        (a, b), (c, d), operation = total, line, OPERATIONS[sign]
        if sign in "+-":
            slopes = {p: operation(a.get(p, 0), c.get(p, 0)) for p in a | c}
        elif sign == "*" and not a:
            slopes = {p: b * slope for p, slope in c.items()}
        elif c or (sign == "/" and not d):
            return None
        else:
            slopes = {p: operation(slope, d) for p, slope in a.items()}
        total = {p: slope for p, slope in slopes.items() if slope}, operation(b, d)
    return total
