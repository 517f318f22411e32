"""Recognising, by their shape, the orders that have faster methods and need no check."""

from dataclasses import dataclass
from functools import lru_cache

from obx.logic.formulas import (
    AtMost,
    Forall,
    Formula,
    Minimal,
    Or,
    Pattern,
    all_of,
    any_of,
    conjuncts,
    negation,
    renamed,
)
from obx.logic.predicates import strictly_subsumed, subsumed_outside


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


def as_minimal(formula: Formula, subject: str) -> Minimal | None:
    """The formula as a `min` that looks for `subject`, if it is one or spells one out."""
    if isinstance(formula, Minimal):
        return formula if formula.subject == subject not in formula.parameters else None
    parts = conjuncts(formula)
    for universal in parts:
        if not isinstance(universal, Forall):
            continue
        body = [part for part in parts if part is not universal]
        # As in `expansion`: `rival` is free in the refutation, and no binder there is above it.
        name, rival = f"#{formula.height + 1}", f"#{formula.height + 2}"
        beaten = conjuncts(renamed(universal.refutation, {universal.name: rival}))
        copies = [renamed(part, {subject: rival}) for part in body]
        if all(copy in beaten for copy in copies):
            order = renamed(all_of(part for part in beaten if part not in copies), {subject: name})
            goal = Minimal(subject, name, renamed(all_of(body), {subject: name}), rival, order)
            if recognised(goal):
                return goal
    return None
