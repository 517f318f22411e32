"""The form in which conditions are evaluated and proved.

A formula is in negation normal form. Whatever concerns one attribute is a set of its values, so
`age > 17 and not age >= 65` is a single `Within`; only arithmetic across attributes remains as a
`Comparison`. Build formulas with `within`, `all_of`, `any_of`, `at_least` and `negation`, which
simplify.

Formulas share their parts, so each is a directed acyclic graph. Equal junctions are one object
(hash-consing), and every function here visits a shared junction once.
"""

import operator
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from threading import Lock
from typing import Any, Self, TypeVar
from weakref import WeakValueDictionary

from obx.base.caching import cached_property
from obx.space.attributes import Attribute, Instance
from obx.space.curves import Curve
from obx.space.valuesets import MISSING, ValueSet

RELATIONS: dict[str, Callable[[Any, Any], Any]] = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
# The relation that holds once the two sides are swapped.
MIRRORED = {"=": "=", "!=": "!=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}
OPERATIONS: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
}


@dataclass(frozen=True, slots=True)
class Variable:
    """The value of the attribute at `position` of the space."""

    stored_as = "Variable position attribute"
    position: int
    attribute: Attribute = field(hash=False)


@dataclass(frozen=True, slots=True)
class Arithmetic:
    """`operands[0] operators[0] operands[1] …`, worked out from left to right."""

    stored_as = "Arithmetic operands operators"
    operands: tuple["Expression", ...]
    operators: tuple[str, ...]


Expression = Fraction | Variable | Arithmetic


@dataclass(frozen=True, slots=True)
class Within:
    """The attribute at `position` has one of `values`, a part of its `domain`."""

    stored_as = "Within position values domain"
    position: int
    values: ValueSet
    domain: ValueSet

    def __hash__(self) -> int:
        return hash((self.position, self.values.edges))


@dataclass(frozen=True, slots=True)
class Comparison:
    """`left relation right`, which is false if a value is missing or a divisor is zero.

    If `negated`, it is true exactly where it would be false, those cases included.
    """

    stored_as = "Comparison left relation right negated"
    left: Expression
    relation: str
    right: Expression
    negated: bool = False


@dataclass(frozen=True, slots=True)
class Total:
    """The `curves` add up to `bound` or more; or to less, if `negated`.

    obx makes these itself, as for a budget. A specification has no syntax for one.
    """

    curves: tuple[Curve, ...]
    bound: Fraction
    negated: bool = False


@dataclass(frozen=True, slots=True)
class OtherCodes:
    """A row lists `count` or more of some codes that the model does not read; or fewer, if
    `negated`. Each of the `masks` has a position, and the bits there that are such codes.

    No instance of the domain lists one, so to a prover this is a constant, and it mentions no
    attribute. It only keeps real rows from a term such as `no X`. A term may hold it only negated:
    a row then has the term only if the row without its other codes does, and the proof covers it.
    """

    stored_as = "OtherCodes masks count negated"
    masks: tuple[tuple[int, int], ...]
    count: int = 1
    negated: bool = False


class Junction:
    """At least `count` of the `parts` hold."""

    __match_args__ = ("parts", "count")
    parts: tuple["Formula", ...]
    count: int
    _hash: int

    def __new__(cls, parts: tuple["Formula", ...], count: int | None = None) -> Self:
        if count is None:
            count = len(parts) if cls is AllOf else 1
        key = parts, count
        with _interning:
            junction = _junctions.get((cls, key))
            if junction is None:
                junction = _junctions[cls, key] = super().__new__(cls)
                junction.parts = parts
                junction.count = count
                junction._hash = hash(key)
        return junction

    def __hash__(self) -> int:
        return self._hash

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self.parts, self.count)

    def __repr__(self) -> str:
        count = f", count={self.count}" if isinstance(self, AtLeast) else ""
        return f"{type(self).__name__}(parts={self.parts!r}{count})"

    @cached_property
    def _negation(self) -> "Junction":
        dual = {AllOf: AnyOf, AnyOf: AllOf}.get(type(self), AtLeast)
        return dual(tuple(map(negation, self.parts)), len(self.parts) - self.count + 1)

    @cached_property
    def _positions(self) -> frozenset[int]:
        return frozenset().union(*map(positions, self.parts))

    @cached_property
    def _positions_read(self) -> frozenset[int]:
        return frozenset().union(*map(positions_read, self.parts))


# Every junction that is in use, so that an equal one is never made.
_junctions: WeakValueDictionary[object, Any] = WeakValueDictionary()
_interning = Lock()


class AllOf(Junction):
    stored_as = "AllOf parts"


class AnyOf(Junction):
    stored_as = "AnyOf parts"


class AtLeast(Junction):
    """A junction whose `count` is more than one, and less than the number of its parts."""

    stored_as = "AtLeast parts count"


Atom = Within | Comparison | Total | OtherCodes
Formula = Atom | Junction
T = TypeVar("T")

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


def at_least(count: int, parts: Iterable[Formula]) -> Formula:
    given = list(parts)
    kept = [part for part in given if part not in (ALWAYS, NEVER)]
    count -= given.count(ALWAYS)
    if count <= 0:
        return ALWAYS
    if count > len(kept):
        return NEVER
    if count == 1:
        return any_of(kept)
    if count == len(kept):
        return all_of(kept)
    return AtLeast(tuple(kept), count)


def conjuncts(formula: Formula) -> tuple[Formula, ...]:
    return formula.parts if isinstance(formula, AllOf) else (formula,)


def _joined(junction: type[AllOf] | type[AnyOf], parts: Iterable[Formula]) -> Formula:
    """Flatten nested junctions of this kind, merge each attribute's sets, and drop constants."""
    sets: dict[int, list[Within]] = {}
    others: dict[Formula, None] = {}
    for part in parts:
        pieces = part.parts if isinstance(part, junction) else (part,)
        for piece in pieces:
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
    """The union or the intersection of several sets of one attribute's values."""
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
        case Total(curves, bound, negated):
            return Total(curves, bound, not negated)
        case OtherCodes(masks, count, negated):
            return OtherCodes(masks, count, not negated)
    return formula._negation


def fold(
    formula: Formula, of_atom: Callable[[Atom], T], of_junction: Callable[[Junction, list[T]], T]
) -> T:
    """Work out a value for each node from those of its parts."""
    known: dict[Junction, T] = {}

    def value(node: Formula) -> T:
        if not isinstance(node, Junction):
            return of_atom(node)
        if node not in known:
            known[node] = of_junction(node, list(map(value, node.parts)))
        return known[node]

    return value(formula)


def holds(formula: Formula, instance: Instance, known: dict[int, bool] | None = None) -> bool:
    """Whether the instance meets the formula. `known` has the junctions met so far, by `id`."""
    if isinstance(formula, Within):
        return instance[formula.position] in formula.values
    if isinstance(formula, Comparison):
        left, right = value_of(formula.left, instance), value_of(formula.right, instance)
        defined = left is not None and right is not None
        return (defined and RELATIONS[formula.relation](left, right)) != formula.negated
    if isinstance(formula, Total):
        total = sum(curve.at(instance[curve.position]) for curve in formula.curves)
        return (total >= formula.bound) != formula.negated
    if isinstance(formula, OtherCodes):
        listed = sum((instance[position] & mask).bit_count() for position, mask in formula.masks)
        return (listed >= formula.count) != formula.negated
    known = {} if known is None else known
    if id(formula) not in known:
        # How many more parts must hold, and how many more may fail.
        needed = formula.count
        spare = len(formula.parts) - formula.count
        for part in formula.parts:
            if holds(part, instance, known):
                needed -= 1
            else:
                spare -= 1
            if needed == 0 or spare < 0:
                break
        known[id(formula)] = needed <= 0
    return known[id(formula)]


def value_of(expression: Expression, instance: Instance) -> Fraction | None:
    """The expression's exact value, or None if a value is missing or a divisor is zero."""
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


def atoms(formula: Formula) -> list[Atom]:
    found: list[Atom] = []
    fold(formula, found.append, lambda *_: None)
    return found


def variables(*expressions: Expression) -> Iterator[Variable]:
    for expression in expressions:
        if isinstance(expression, Variable):
            yield expression
        elif isinstance(expression, Arithmetic):
            yield from variables(*expression.operands)


def positions(formula: Formula) -> frozenset[int]:
    """The positions of the attributes that a formula mentions."""
    if isinstance(formula, Within):
        return frozenset((formula.position,))
    if isinstance(formula, Comparison):
        return frozenset(variable.position for variable in variables(formula.left, formula.right))
    if isinstance(formula, Total):
        return frozenset(curve.position for curve in formula.curves)
    return frozenset() if isinstance(formula, OtherCodes) else formula._positions


def positions_read(formula: Formula) -> frozenset[int]:
    """The `positions`, and those at which it looks for a row's other codes."""
    if isinstance(formula, OtherCodes):
        return frozenset(position for position, _ in formula.masks)
    return formula._positions_read if isinstance(formula, Junction) else positions(formula)


def with_no_other_code_required(formula: Formula) -> Formula:
    """The formula as a term may be: listing an other code never helps a row to meet it."""

    def of_atom(atom: Atom) -> Formula:
        return NEVER if isinstance(atom, OtherCodes) and not atom.negated else atom

    return fold(formula, of_atom, lambda node, parts: at_least(node.count, parts))


def with_positions(formula: Formula, to: Mapping[int, int]) -> Formula:
    """The formula with its positions replaced as `to` says. The new ones have the same domains."""

    def of_atom(atom: Atom) -> Formula:
        if isinstance(atom, Within):
            return replace(atom, position=to.get(atom.position, atom.position))
        if isinstance(atom, OtherCodes):
            return atom
        assert isinstance(atom, Comparison)
        return replace(atom, left=_moved(atom.left, to), right=_moved(atom.right, to))

    return fold(formula, of_atom, lambda node, parts: type(node)(tuple(parts), node.count))


def _moved(expression: Expression, to: Mapping[int, int]) -> Expression:
    if isinstance(expression, Variable):
        return Variable(to.get(expression.position, expression.position), expression.attribute)
    if isinstance(expression, Arithmetic):
        return Arithmetic(tuple(_moved(o, to) for o in expression.operands), expression.operators)
    return expression
