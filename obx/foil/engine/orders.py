"""Recognising, by their shape, the orders that have faster methods and need no check."""

from dataclasses import dataclass
from functools import lru_cache

from obx.foil.formulas import (
    And,
    AtMost,
    Forall,
    Formula,
    Minimal,
    Or,
    Pattern,
    all_of,
    any_of,
    conjuncts,
    minimal,
    negation,
    renamed,
)
from obx.foil.predicates import strictly_subsumed, subsumed_outside

# No variable that a user writes has this name.
_RIVAL = "@rival"


@dataclass(frozen=True)
class ByInclusion:
    """⊂, or ⊃ if the `larger` comes first, outside the features that `disregarded` defines."""

    larger: bool
    disregarded: str | None = None


@dataclass(frozen=True)
class ByCount:
    """Fewer features show the pattern, or more if the `larger` count comes first."""

    pattern: Pattern
    larger: bool


@lru_cache(maxsize=256)
def recognised(goal: Minimal) -> ByInclusion | ByCount | None:
    """What the order comes to, among the partial instances that meet the body."""
    name, rival = goal.name, goal.rival
    required = conjuncts(goal.body)
    stated = conjuncts(goal.order)
    facts = (*stated, *required, *(renamed(part, {name: rival}) for part in required))
    denied = {negation(fact) for fact in facts if isinstance(fact, AtMost)}
    comparisons: set[Formula] = set()
    for part in stated:
        if isinstance(part, Or):
            part = any_of(option for option in part.parts if option not in denied)
        if {name, rival} <= part.free:
            comparisons.add(part)
        elif renamed(part, {rival: name}) not in required:
            return None
    for larger, pair in (False, (rival, name)), (True, (name, rival)):
        if comparisons == set(conjuncts(strictly_subsumed(*pair))):
            return ByInclusion(larger)
        for mask in goal.parameters:
            reverse = negation(subsumed_outside(mask, *reversed(pair)))
            if comparisons == {subsumed_outside(mask, *pair), reverse}:
                return ByInclusion(larger, mask)
        if pattern := _compared_count(comparisons, *pair, name):
            return ByCount(pattern, larger)
    return None


def _compared_count(comparisons: set[Formula], low: str, high: str, name: str) -> Pattern | None:
    """The pattern, of `name`, if the comparisons say just that `low` shows it less than `high`."""
    for part in comparisons:
        if not isinstance(part, AtMost) or part.bound != -1 or not (part.plus and part.minus):
            continue
        count = AtMost(part.plus, None, 0)
        if (
            high not in count.free
            and renamed(count, {low: high}) == AtMost(part.minus, None, 0)
            and comparisons <= {part, AtMost(part.plus, part.minus, 0)}
        ):
            own = renamed(count, {low: name})
            return own.plus if isinstance(own, AtMost) else None
    return None


def is_uniform(condition: Formula, goal: Minimal) -> bool:
    """Whether the condition sees only the count that the order compares, which answers share."""
    order = recognised(goal)
    if not isinstance(order, ByCount):
        return False
    if isinstance(condition, And | Or):
        return all(is_uniform(part, goal) for part in condition.parts)
    if not isinstance(condition, AtMost):
        return False
    compared = renamed(AtMost(order.pattern, None, 0), {goal.name: goal.subject})
    counts = (AtMost(pattern, None, 0) for pattern in (condition.plus, condition.minus))
    return all(count == compared or goal.subject not in count.free for count in counts)


def split_minimal(formula: Formula, subject: str) -> tuple[Minimal, Formula] | None:
    """A `min` that looks for `subject`, written as one or spelled out, and what else is said."""
    parts = conjuncts(formula)
    for chosen in parts:
        others = [part for part in parts if part is not chosen]
        if isinstance(chosen, Minimal) and chosen.subject == subject not in chosen.parameters:
            return chosen, all_of(others)
        if isinstance(chosen, Forall):
            beaten = conjuncts(renamed(chosen.refutation, {chosen.name: _RIVAL}))
            copies = {part: renamed(part, {subject: _RIVAL}) for part in others}
            body = all_of(part for part in others if copies[part] in beaten)
            order = all_of(part for part in beaten if part not in copies.values())
            goal = minimal(subject, body, _RIVAL, subject, order, chosen.place)
            if recognised(goal):
                return goal, all_of(part for part in others if copies[part] not in beaten)
    return None


def restricted(goal: Minimal, condition: Formula) -> Minimal:
    """The same order, over only what meets a further condition on the subject."""
    own = {goal.name: goal.subject, goal.rival: _RIVAL}
    body = all_of([renamed(goal.body, own), condition])
    return minimal(goal.subject, body, _RIVAL, goal.subject, renamed(goal.order, own), goal.place)
