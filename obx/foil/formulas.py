"""The one form that every query is lowered to, in negation normal form.

There are two kinds of atom. `AtMost` ignores the model, and counts the features that show a
pattern: x ⊆ y says that no feature shows "x is defined, and is not the same as y". `Reach` asks
whether a partial instance reaches a class: AllPos(x) says that x does not reach the negative one.

A bound variable is named `#h`, where the number h is above that of every variable bound inside
it. So renaming never captures a variable, and formulas that differ only in their bound names are
equal.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from obx.base.caching import cached_property
from obx.base.errors import Place


class FeatureTest(NamedTuple):
    """Tests whether the variables `left` and `right` are both defined and equal at a feature.

    The feature passes if the outcome is the `wanted` one.
    """

    left: str
    right: str
    wanted: bool


# A feature shows a pattern when it passes all of its tests.
Pattern = tuple[FeatureTest, ...]


def same(left: str, right: str, wanted: bool = True) -> FeatureTest:
    return FeatureTest(min(left, right), max(left, right), wanted)


def defined(name: str, wanted: bool = True) -> FeatureTest:
    return FeatureTest(name, name, wanted)


def pattern(*tests: FeatureTest) -> Pattern:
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

    @property
    def required(self) -> Pattern | None:
        """The pattern, if this says just that some feature shows it."""
        return self.minus if self.plus is None and self.bound == -1 else None


@dataclass(frozen=True)
class Reach(_Node):
    """Some instance that fits `name` has the class `positive`. A false `wanted` negates this."""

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


class Existential(_Quantifier):
    pass


class Universal(_Quantifier):
    @cached_property
    def refutation(self) -> "Formula":
        """The formula that a counterexample meets."""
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
        """The same statement, written with a universal quantifier."""
        to_subject = {self.name: self.subject}
        subject_meets_body = renamed(self.body, to_subject)
        rival_meets_body = renamed(self.body, {self.name: self.rival})
        rival_comes_first = renamed(self.order, to_subject)
        rival_wins = all_of([rival_comes_first, rival_meets_body])
        return all_of([subject_meets_body, Universal(self.rival, negation(rival_wins), self.place)])


Formula = AtMost | Reach | And | Or | Existential | Universal | Minimal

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
    return Existential(bound, renamed(body, {name: bound}), place)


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
        case Existential(name, body, place):
            return Universal(name, negation(body), place)
        case Universal(name, _, place):
            return Existential(name, formula.refutation, place)
        case Minimal():
            return negation(formula.expansion)


def renamed(formula: Formula, names: Mapping[str, str], place: Place | None = None) -> Formula:
    """Rename free variables. If a `place` is given, every part of the formula moves to it."""
    if place is None and formula.free.isdisjoint(names):
        return formula
    match formula:
        case AtMost(plus, minus, bound):
            return AtMost(_renamed_pattern(plus, names), _renamed_pattern(minus, names), bound)
        case Reach(name, positive, wanted, old_place):
            return Reach(names.get(name, name), positive, wanted, place or old_place)
        case And(parts) | Or(parts):
            return type(formula)(tuple([renamed(part, names, place) for part in parts]))
        case Existential(name, body, old_place) | Universal(name, body, old_place):
            return type(formula)(name, renamed(body, names, place), place or old_place)
        case Minimal(subject, name, body, rival, order, old_place):
            subject = names.get(subject, subject)
            body = renamed(body, names, place)
            order = renamed(order, names, place)
            return Minimal(subject, name, body, rival, order, place or old_place)


def _renamed_pattern(tests: Pattern | None, names: Mapping[str, str]) -> Pattern | None:
    if tests is None:
        return None
    return pattern(*(same(names.get(a, a), names.get(b, b), wanted) for a, b, wanted in tests))


def conjuncts(formula: Formula) -> tuple[Formula, ...]:
    return formula.parts if isinstance(formula, And) else (formula,)


def necessary_atoms(formula: Formula) -> Iterator[AtMost]:
    """Atoms about the formula's free variables that hold whenever the formula does."""
    for part in conjuncts(formula):
        if isinstance(part, AtMost):
            yield part
        elif isinstance(part, Existential):
            yield from (atom for atom in necessary_atoms(part.body) if part.name not in atom.free)
        elif isinstance(part, Or) and part.parts:
            first, *others = (list(necessary_atoms(option)) for option in part.parts)
            shared = set(first).intersection(*others)
            yield from (atom for atom in first if atom in shared)
        elif isinstance(part, Minimal):
            yield from necessary_atoms(part.expansion)


def subformulas(formula: Formula) -> Iterator[Formula]:
    """The formula and every formula within it, in the order of writing."""
    waiting = [formula]
    while waiting:
        current = waiting.pop()
        yield current
        waiting += reversed(current.children)


def is_atomic(formula: Formula) -> bool:
    """Whether the formula ignores the model."""
    return not any(isinstance(part, Reach) for part in subformulas(formula))


def has_universal(formula: Formula) -> bool:
    return any(isinstance(part, Universal | Minimal) for part in subformulas(formula))


def without_universals(formula: Formula) -> Formula:
    """Replace each universal part by true, which gives a formula that this one implies."""
    match formula:
        case Universal():
            return ALWAYS
        case Minimal():
            return without_universals(formula.expansion)
        case And(parts):
            return all_of(map(without_universals, parts))
        case Or(parts):
            return any_of(map(without_universals, parts))
        case Existential(name, body, place):
            body = without_universals(body)
            return Existential(name, body, place) if name in body.free else body
    return formula
