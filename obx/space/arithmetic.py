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
    MIRRORED,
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

# A linear expression: the slope of each attribute by its position, and the offset.
_Linear = tuple[dict[int, Fraction], Fraction]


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
    (variable,) = mentioned
    attribute = variable.attribute
    slopes, offset = line
    slope = slopes.get(variable.position, 0)
    if slope == 0:
        values = attribute.domain.present if RELATIONS[relation](offset, 0) else ValueSet()
    else:
        # Dividing by a negative slope turns the relation round.
        solved_relation = relation if slope > 0 else MIRRORED[relation]
        values = meeting(attribute, solved_relation, -offset / slope)
    return within(variable.position, values, attribute.domain)


def meeting(attribute: Attribute, relation: str, bound: Fraction) -> ValueSet:
    """The present values of an attribute that stand in this relation to a number."""
    present = attribute.domain.present
    if not attribute.is_numeric:
        test = RELATIONS[relation]
        keys = range(len(attribute.categories))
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
    """An equivalent formula without arithmetic if the domains are small, or else the comparison."""
    if comparison.negated:
        return negation(expanded(replace(comparison, negated=False)))
    formula = _expand_by_cases(comparison.left, comparison.relation, comparison.right, _MAX_CASES)
    return comparison if formula is None else formula


def _expand_by_cases(
    left: Expression, relation: str, right: Expression, budget: int
) -> Formula | None:
    """Try each value of the attribute that has fewest, until the comparison is linear in the last.

    None if that takes more than `budget` combinations of values.
    """
    formula = compare(left, relation, right)
    if not any(isinstance(atom, Comparison) for atom in atoms(formula)):
        return formula
    mentioned = sorted(set(variables(left, right)), key=lambda v: (_size(v), v.position))
    variable = mentioned[0]
    attribute = variable.attribute
    if max(_size(variable), math.prod(map(_size, mentioned[:-1]))) > budget:
        return None
    keys_by_outcome: dict[Formula, list[int]] = {}
    for key in attribute.domain.present.keys():  # noqa: SIM118
        number = attribute.number(key)
        new_left = _substituted(left, variable, number)
        new_right = _substituted(right, variable, number)
        outcome = _expand_by_cases(new_left, relation, new_right, budget // _size(variable))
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


def linear_terms(expression: Expression) -> _Linear | None:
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
        total = _combined(total, sign, line)
    return total


def _combined(left: _Linear, sign: str, right: _Linear) -> _Linear | None:
    left_slopes, left_offset = left
    right_slopes, right_offset = right
    operation = OPERATIONS[sign]
    if sign in "+-":
        slopes = {
            position: operation(left_slopes.get(position, 0), right_slopes.get(position, 0))
            for position in left_slopes | right_slopes
        }
    elif sign == "*" and not left_slopes:
        slopes = {position: left_offset * slope for position, slope in right_slopes.items()}
    elif right_slopes or (sign == "/" and right_offset == 0):
        return None
    else:
        slopes = {
            position: operation(slope, right_offset) for position, slope in left_slopes.items()
        }
    nonzero = {position: slope for position, slope in slopes.items() if slope}
    return nonzero, operation(left_offset, right_offset)
