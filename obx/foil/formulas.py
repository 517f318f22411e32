"""The one form that every query is lowered to, in negation normal form.

Whatever ignores the model counts the features that show a pattern (`AtMost`). Whatever concerns
the model asks if a partial instance can reach a class (`Reach`). A bound variable is named `#h`,
with h above that of every binder inside it, so renaming never captures a variable, and formulas
that differ only in their bound names are equal.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from obx.base.caching import cached_property
from obx.base.errors import Place


class Test(NamedTuple):
    """At a feature, `left` and `right` are defined and equal; or not so, if not `wanted`."""

    left: str
    right: str
    wanted: bool


# A feature shows a pattern when it passes all of its tests.
Pattern = tuple[Test, ...]


def same(left: str, right: str, wanted: bool = True) -> Test:
    return Test(min(left, right), max(left, right), wanted)


def defined(name: str, wanted: bool = True) -> Test:
    return Test(name, name, wanted)


def pattern(*tests: Test) -> Pattern:
    return tuple(sorted(set(tests)))


class _Node:
    @property
    def children(self) -> tuple["Formula", ...]:
        return ()

    @cached_property
    def size(self) -> int:
        return 1 + sum(child.size for child in self.children)

    @cached_property
    def depth(self) -> int:
        return 1 + max((child.depth for child in self.children), default=0)

    @cached_property
    def height(self) -> int:
        """The number in the highest bound name."""
        return max((child.height for child in self.children), default=0)


@dataclass(frozen=True)
class AtMost(_Node):
    """The features that show `plus`, less those that show `minus`, number at most `bound`."""

    plus: Pattern | None
    minus: Pattern | None
    bound: int

    @cached_property
    def free(self) -> frozenset[str]:
        tests = (*(self.plus or ()), *(self.minus or ()))
        return frozenset(name for test in tests for name in (test.left, test.right))

    @property
    def forbidden(self) -> Pattern | None:
        """The pattern, if this says just that no feature shows it."""
        return self.plus if self.minus is None and self.bound == 0 else None


@dataclass(frozen=True)
class Reach(_Node):
    """Some instance that fits `name` has the class `positive`; or none, if not `wanted`."""

    name: str
    positive: bool
    wanted: bool
    place: Place | None = field(default=None, compare=False)

    @cached_property
    def free(self) -> frozenset[str]:
        return frozenset((self.name,))


@dataclass(frozen=True)
class _Junction(_Node):
    parts: tuple["Formula", ...]

    @property
    def children(self) -> tuple["Formula", ...]:
        return self.parts

    @cached_property
    def free(self) -> frozenset[str]:
        return frozenset().union(*(part.free for part in self.parts))


class And(_Junction):
    pass


class Or(_Junction):
    pass


@dataclass(frozen=True)
class _Quantifier(_Node):
    name: str
    body: "Formula"
    place: Place | None = field(default=None, compare=False)

    @property
    def children(self) -> tuple["Formula", ...]:
        return (self.body,)

    @cached_property
    def height(self) -> int:
        return int(self.name[1:])

    @cached_property
    def free(self) -> frozenset[str]:
        return self.body.free - {self.name}


class Exists(_Quantifier):
    pass


class Forall(_Quantifier):
    @cached_property
    def refutation(self) -> "Formula":
        """What a counterexample meets."""
        return negation(self.body)


@dataclass(frozen=True)
class Minimal(_Node):
    """`subject` meets `body`, and nothing that also does comes before it.

    `body` speaks of `name`, and `order` says that `rival` comes before `name`.
    """

    subject: str
    name: str
    body: "Formula"
    rival: str
    order: "Formula"
    place: Place | None = field(default=None, compare=False)

    @property
    def children(self) -> tuple["Formula", ...]:
        return self.body, self.order

    @cached_property
    def size(self) -> int:
        return 2 * self.body.size + self.order.size + 3

    @cached_property
    def height(self) -> int:
        return int(self.rival[1:])

    @cached_property
    def parameters(self) -> frozenset[str]:
        return (self.body.free | self.order.free) - {self.name, self.rival}

    @cached_property
    def free(self) -> frozenset[str]:
        return self.parameters | {self.subject}

    @cached_property
    def expansion(self) -> "Formula":
        own = {self.name: self.subject}
        beaten = all_of([renamed(self.order, own), renamed(self.body, {self.name: self.rival})])
        return all_of([renamed(self.body, own), Forall(self.rival, negation(beaten), self.place)])


Formula = AtMost | Reach | And | Or | Exists | Forall | Minimal

ALWAYS = And(())
NEVER = Or(())


def all_of(parts: Iterable[Formula]) -> Formula:
    return _joined(And, NEVER, parts)


def any_of(parts: Iterable[Formula]) -> Formula:
    return _joined(Or, ALWAYS, parts)


def _joined(junction: type[And | Or], absorbing: Formula, parts: Iterable[Formula]) -> Formula:
    kept: list[Formula] = []
    for part in parts:
        if isinstance(part, junction):
            kept += part.parts
        elif part == absorbing:
            return absorbing
        else:
            kept.append(part)
    return kept[0] if len(kept) == 1 else junction(tuple(kept))


def exists(name: str, body: Formula, place: Place | None = None) -> Formula:
    if name not in body.free:
        return body
    bound = f"#{body.height + 1}"
    return Exists(bound, renamed(body, {name: bound}), place)


def forall(name: str, body: Formula, place: Place | None = None) -> Formula:
    return negation(exists(name, negation(body), place))


def minimal(
    subject: str, body: Formula, before: str, after: str, order: Formula, place: Place | None
) -> Minimal:
    height = max(body.height, order.height)
    name, rival = f"#{height + 1}", f"#{height + 2}"
    order = renamed(order, {before: rival, after: name})
    return Minimal(subject, name, renamed(body, {subject: name}), rival, order, place)


def negation(formula: Formula) -> Formula:
    match formula:
        case AtMost(plus, minus, bound):
            return AtMost(minus, plus, -bound - 1)
        case Reach():
            return replace(formula, wanted=not formula.wanted)
        case And(parts):
            return any_of(map(negation, parts))
        case Or(parts):
            return all_of(map(negation, parts))
        case Exists(name, body, place):
            return Forall(name, negation(body), place)
        case Forall(name, _, place):
            return Exists(name, formula.refutation, place)
        case Minimal():
            return negation(formula.expansion)


def renamed(formula: Formula, names: Mapping[str, str], place: Place | None = None) -> Formula:
    """The formula with other free variables, and, if one is given, all of it at `place`."""
    if place is None and formula.free.isdisjoint(names):
        return formula
    match formula:
        case AtMost(plus, minus, bound):
            return AtMost(_renamed_pattern(plus, names), _renamed_pattern(minus, names), bound)
        case Reach(name, positive, wanted, own):
            return Reach(names.get(name, name), positive, wanted, place or own)
        case And(parts) | Or(parts):
            return type(formula)(tuple([renamed(part, names, place) for part in parts]))
        case Exists(name, body, own) | Forall(name, body, own):
            return type(formula)(name, renamed(body, names, place), place or own)
        case Minimal(subject, name, body, rival, order, own):
            body, order = renamed(body, names, place), renamed(order, names, place)
            return Minimal(names.get(subject, subject), name, body, rival, order, place or own)


def _renamed_pattern(tests: Pattern | None, names: Mapping[str, str]) -> Pattern | None:
    if tests is None:
        return None
    return pattern(*(same(names.get(a, a), names.get(b, b), wanted) for a, b, wanted in tests))


def conjuncts(formula: Formula) -> tuple[Formula, ...]:
    return formula.parts if isinstance(formula, And) else (formula,)


def necessary_atoms(formula: Formula) -> Iterator[AtMost]:
    """Counts of its free variables that hold whenever the formula does."""
    for part in conjuncts(formula):
        if isinstance(part, AtMost):
            yield part
        elif isinstance(part, Exists):
            yield from (atom for atom in necessary_atoms(part.body) if part.name not in atom.free)
        elif isinstance(part, Or) and part.parts:
            first, *others = (list(necessary_atoms(option)) for option in part.parts)
            shared = set(first).intersection(*others)
            yield from (atom for atom in first if atom in shared)
        elif isinstance(part, Minimal):
            yield from necessary_atoms(part.expansion)


def subformulas(formula: Formula) -> Iterator[Formula]:
    """The formula and all within it, in the order of writing."""
    waiting = [formula]
    while waiting:
        yield (current := waiting.pop())
        waiting += reversed(current.children)


def is_atomic(formula: Formula) -> bool:
    """Whether the formula ignores the model."""
    return not any(isinstance(part, Reach) for part in subformulas(formula))


def has_universal(formula: Formula) -> bool:
    return any(isinstance(part, Forall | Minimal) for part in subformulas(formula))


def without_universals(formula: Formula) -> Formula:
    """A formula that this one implies."""
    match formula:
        case Forall():
            return ALWAYS
        case Minimal():
            return without_universals(formula.expansion)
        case And(parts):
            return all_of(map(without_universals, parts))
        case Or(parts):
            return any_of(map(without_universals, parts))
        case Exists(name, body, place):
            body = without_universals(body)
            return Exists(name, body, place) if name in body.free else body
    return formula
