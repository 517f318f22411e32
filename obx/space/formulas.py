"""The form in which conditions are evaluated and proved.

A formula is in negation normal form. Whatever concerns one attribute is a set of its values, so
`age > 17 and not age >= 65` is a single `Within`; only arithmetic across attributes remains as a
`Comparison`. Build formulas with `within`, `all_of`, `any_of` and `negation`, which simplify.
"""

import operator
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import Any

from obx.space.attributes import Attribute, Instance
from obx.space.valuesets import MISSING, ValueSet

RELATIONS: dict[str, Callable[[Any, Any], Any]] = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
OPERATIONS: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
}


@dataclass(frozen=True, slots=True)
class Variable:
    """The value of the attribute at `position` of the space."""

    position: int
    attribute: Attribute = field(hash=False)


@dataclass(frozen=True, slots=True)
class Arithmetic:
    """`operands[0] operators[0] operands[1] …`, worked out from left to right."""

    operands: tuple["Expression", ...]
    operators: tuple[str, ...]


Expression = Fraction | Variable | Arithmetic


@dataclass(frozen=True, slots=True)
class Within:
    """The attribute at `position` has one of `values`, a part of its `domain`."""

    position: int
    values: ValueSet
    domain: ValueSet

    def __hash__(self) -> int:
        return hash((self.position, self.values.edges))


@dataclass(frozen=True, slots=True)
class Comparison:
    """False with a missing value or a division by zero, unless `negated`, which flips it all."""

    left: Expression
    relation: str
    right: Expression
    negated: bool = False


@dataclass(frozen=True)
class _Junction:
    """Formulas are the keys of every prover's caches, so a junction remembers its hash."""

    parts: tuple["Formula", ...]

    @cached_property
    def _hash(self) -> int:
        return hash(self.parts)

    def __hash__(self) -> int:
        return self._hash

    def __reduce__(self) -> tuple[object, ...]:
        # Another process may hash the same parts differently.
        return type(self), (self.parts,)


class AllOf(_Junction):
    pass


class AnyOf(_Junction):
    pass


Formula = Within | Comparison | AllOf | AnyOf

ALWAYS = AllOf(())
NEVER = AnyOf(())


def within(position: int, values: ValueSet, domain: ValueSet) -> Formula:
    values &= domain
    if not values:
        return NEVER
    return ALWAYS if values == domain else Within(position, values, domain)


def all_of(parts: Iterable[Formula]) -> Formula:
    return _joined(AllOf, parts)


def any_of(parts: Iterable[Formula]) -> Formula:
    return _joined(AnyOf, parts)


def conjuncts(formula: Formula) -> tuple[Formula, ...]:
    return formula.parts if isinstance(formula, AllOf) else (formula,)


def _joined(junction: type[AllOf] | type[AnyOf], parts: Iterable[Formula]) -> Formula:
    sets: dict[int, list[Within]] = {}
    others: dict[Formula, None] = {}
    for part in parts:
        for piece in part.parts if isinstance(part, junction) else (part,):
            if isinstance(piece, Within):
                sets.setdefault(piece.position, []).append(piece)
            else:
                others[piece] = None
    merged = [_merged(junction, group) for group in sets.values()]
    neutral, absorbing = (ALWAYS, NEVER) if junction is AllOf else (NEVER, ALWAYS)
    kept = [part for part in (*merged, *others) if part != neutral]
    if absorbing in kept:
        return absorbing
    return kept[0] if len(kept) == 1 else junction(tuple(kept))


def _merged(junction: type[AllOf] | type[AnyOf], group: Sequence[Within]) -> Formula:
    position, domain = group[0].position, group[0].domain
    if len(group) == 1:
        return group[0]
    if junction is AnyOf:
        united = ValueSet.covering(span for part in group for span in part.values.spans())
        return within(position, united, domain)
    excluded = ValueSet.covering(span for part in group for span in (domain - part.values).spans())
    return within(position, domain - excluded, domain)


def negation(formula: Formula) -> Formula:
    match formula:
        case Within(position, values, domain):
            return Within(position, domain - values, domain)
        case Comparison(left, relation, right, negated):
            return Comparison(left, relation, right, not negated)
        case AllOf(parts):
            return AnyOf(tuple(map(negation, parts)))
        case AnyOf(parts):
            return AllOf(tuple(map(negation, parts)))


def holds(formula: Formula, instance: Instance) -> bool:
    if isinstance(formula, Within):
        return instance[formula.position] in formula.values
    if isinstance(formula, Comparison):
        left, right = value_of(formula.left, instance), value_of(formula.right, instance)
        defined = left is not None and right is not None
        return (defined and RELATIONS[formula.relation](left, right)) != formula.negated
    truths = (holds(part, instance) for part in formula.parts)
    return all(truths) if isinstance(formula, AllOf) else any(truths)


def value_of(expression: Expression, instance: Instance) -> Fraction | None:
    """None where a value is missing or a divisor is zero."""
    if isinstance(expression, Fraction):
        return expression
    if isinstance(expression, Variable):
        key = instance[expression.position]
        return None if key == MISSING else expression.attribute.number(key)
    total = value_of(expression.operands[0], instance)
    for sign, operand in zip(expression.operators, expression.operands[1:], strict=True):
        value = value_of(operand, instance)
        if total is None or value is None or (sign == "/" and value == 0):
            return None
        total = OPERATIONS[sign](total, value)
    return total


def atoms(formula: Formula) -> Iterator[Within | Comparison]:
    if isinstance(formula, AllOf | AnyOf):
        for part in formula.parts:
            yield from atoms(part)
    else:
        yield formula


def variables(*expressions: Expression) -> Iterator[Variable]:
    for expression in expressions:
        if isinstance(expression, Variable):
            yield expression
        elif isinstance(expression, Arithmetic):
            yield from variables(*expression.operands)


def positions(formula: Formula) -> frozenset[int]:
    """The attributes that a formula mentions."""
    if isinstance(formula, Within):
        return frozenset((formula.position,))
    found: set[int] = set()
    for atom in atoms(formula):
        if isinstance(atom, Within):
            found.add(atom.position)
        else:
            found.update(variable.position for variable in variables(atom.left, atom.right))
    return frozenset(found)


def moved(formula: Formula, to: Mapping[int, int]) -> Formula:
    """The same formula about other positions, which have the same domains."""
    match formula:
        case Within(position, values, domain):
            return Within(to.get(position, position), values, domain)
        case Comparison(left, relation, right, negated):
            return Comparison(_moved(left, to), relation, _moved(right, to), negated)
        case AllOf(parts) | AnyOf(parts):
            return type(formula)(tuple(moved(part, to) for part in parts))


def _moved(expression: Expression, to: Mapping[int, int]) -> Expression:
    if isinstance(expression, Variable):
        return Variable(to.get(expression.position, expression.position), expression.attribute)
    if isinstance(expression, Arithmetic):
        return Arithmetic(tuple(_moved(o, to) for o in expression.operands), expression.operators)
    return expression
