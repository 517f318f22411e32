"""Recognising two kinds of order by their shape: by inclusion, and by a count.

Both have faster methods than the general one, and are known to be strict partial orders.
"""

from dataclasses import dataclass
from functools import lru_cache

from obx.foil.formulas import (
    And,
    AtMost,
    Formula,
    Minimal,
    Or,
    Pattern,
    Universal,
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
    """The order ⊂, or ⊃ if the `larger` comes first.

    It ignores the features that the variable `disregarded` defines.
    """

    larger: bool
    disregarded: str | None = None


@dataclass(frozen=True)
class ByCount:
    """The order by how many features show a pattern: fewest first, or most first if `larger`."""

    pattern: Pattern
    larger: bool


@lru_cache(maxsize=256)
def recognised_order(goal: Minimal) -> ByInclusion | ByCount | None:
    """The kind of order that the goal has among the solutions of its body, if it is a known one."""
    comparisons = _comparisons(goal)
    if comparisons is None:
        return None
    for larger in (False, True):
        low, high = (goal.name, goal.rival) if larger else (goal.rival, goal.name)
        if comparisons == set(conjuncts(strictly_subsumed(low, high))):
            return ByInclusion(larger)
        for mask in goal.parameters:
            not_reversed = negation(subsumed_outside(mask, high, low))
            if comparisons == {subsumed_outside(mask, low, high), not_reversed}:
                return ByInclusion(larger, disregarded=mask)
        if pattern := _compared_count(comparisons, low, high, goal.name):
            return ByCount(pattern, larger)
    return None


def _comparisons(goal: Minimal) -> set[Formula] | None:
    """The conjuncts of the order that compare its two variables.

    None means that some other conjunct says more than the body does already.
    """
    name, rival = goal.name, goal.rival
    required = conjuncts(goal.body)
    required_of_rival = [renamed(part, {name: rival}) for part in required]
    stated = conjuncts(goal.order)
    true_parts = (*stated, *required, *required_of_rival)
    false_atoms = {negation(part) for part in true_parts if isinstance(part, AtMost)}
    comparisons: set[Formula] = set()
    for part in stated:
        if isinstance(part, Or):
            part = any_of(option for option in part.parts if option not in false_atoms)
        if {name, rival} <= part.free:
            comparisons.add(part)
        elif renamed(part, {rival: name}) not in required:
            return None
    return comparisons


def _compared_count(comparisons: set[Formula], low: str, high: str, name: str) -> Pattern | None:
    """If the comparisons say just that `low` shows some pattern less often than `high` does, that
    pattern, written for the variable `name`."""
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


def depends_only_on_count(condition: Formula, goal: Minimal) -> bool:
    """Whether the condition depends on the subject only through the count that is compared.

    All answers have the same count, so such a condition holds of all of them or of none.
    """
    order = recognised_order(goal)
    if not isinstance(order, ByCount):
        return False
    if isinstance(condition, And | Or):
        return all(depends_only_on_count(part, goal) for part in condition.parts)
    if not isinstance(condition, AtMost):
        return False
    compared = renamed(AtMost(order.pattern, None, 0), {goal.name: goal.subject})
    counts = (AtMost(pattern, None, 0) for pattern in (condition.plus, condition.minus))
    return all(count == compared or goal.subject not in count.free for count in counts)


def split_minimal(formula: Formula, subject: str) -> tuple[Minimal, Formula] | None:
    """Split a conjunction into a `min` that looks for `subject`, and the rest.

    The `min` may be written as one, or spelled out with a universal quantifier.
    """
    parts = conjuncts(formula)
    for chosen in parts:
        others = [part for part in parts if part is not chosen]
        if isinstance(chosen, Minimal):
            if chosen.subject == subject and subject not in chosen.parameters:
                return chosen, all_of(others)
        elif isinstance(chosen, Universal):
            goal, rest = _as_minimal(chosen, others, subject)
            if recognised_order(goal):
                return goal, rest
    return None


def _as_minimal(
    universal: Universal, others: list[Formula], subject: str
) -> tuple[Minimal, Formula]:
    """Read φ(x) ∧ ψ(x) ∧ ¬∃y (φ(y) ∧ order(y, x)) as min[φ, order], with ψ left over."""
    of_rival = conjuncts(renamed(universal.refutation, {universal.name: _RIVAL}))
    copies = {part: renamed(part, {subject: _RIVAL}) for part in others}
    body = all_of(part for part in others if copies[part] in of_rival)
    rest = all_of(part for part in others if copies[part] not in of_rival)
    order = all_of(part for part in of_rival if part not in copies.values())
    return minimal(subject, body, _RIVAL, subject, order, universal.place), rest


def restricted(goal: Minimal, condition: Formula) -> Minimal:
    """The goal with a further condition on its subject added to its body."""
    own = {goal.name: goal.subject, goal.rival: _RIVAL}
    body = all_of([renamed(goal.body, own), condition])
    return minimal(goal.subject, body, _RIVAL, goal.subject, renamed(goal.order, own), goal.place)
