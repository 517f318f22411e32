"""Choosing a method from the shape of a formula, never from the name that it was given."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import NamedTuple

from obx.logic.engine import methods
from obx.logic.engine.evaluation import Evaluator
from obx.logic.engine.methods import Progress, Task
from obx.logic.engine.orders import ByCount, ByInclusion, recognised, restricted, split_minimal
from obx.logic.engine.sufficiency import Sufficiency, sufficiency_of
from obx.logic.formulas import ALWAYS, Formula, Minimal, all_of, conjuncts, defined, has_universal
from obx.logic.language.queries import Query
from obx.logic.structure import Bindings, Partial

_REFINEMENT = "refine universal quantifiers by counterexamples"

# Candidates that may fail a filter before refinement, which rules out many at once, takes over.
_PATIENCE = 8


@dataclass(frozen=True)
class Plan:
    """`steps` say in words how `answers` finds them; it does no work until it is iterated."""

    steps: tuple[str, ...]
    answers: Iterator[Partial]


class _Shape(NamedTuple):
    """A query as a `min`, a `condition` on the other variables, and a `filter` on its subject."""

    goal: Minimal
    condition: Formula
    filter: Formula


def plan_answers(
    evaluator: Evaluator, query: Query, name: str, bindings: Bindings, progress: Progress
) -> Plan:
    shape = _shape(query, name)
    whole = Task(evaluator, name, query.formula, bindings)
    if shape is None:
        step = f"list the solutions of a SAT encoding of {name}"
        return Plan((step, *_refining(query.formula)), methods.every_answer(whole))
    if not evaluator.holds(shape.condition, bindings):
        return Plan((f"none: a part of the query without {name} is false",), iter(()))
    if shape.filter == ALWAYS:
        return _plan_minimal(evaluator, shape.goal, bindings, progress)
    # What is best of all and passes the filter is also best of what passes it.
    passing = _plan_minimal(evaluator, restricted(shape.goal, shape.filter), bindings, Progress())
    steps = (*passing.steps, "keep the answers that are optimal without the other conditions too")
    return Plan(steps, _optimal_among(passing.answers, shape.goal, whole))


def plan_truth(
    evaluator: Evaluator, query: Query, bindings: Bindings
) -> tuple[tuple[str, ...], Callable[[], bool]]:
    """The steps, and the function that takes them."""
    shapes = [shape for name in sorted(query.formula.free) if (shape := _shape(query, name))]
    for goal, _, _ in shapes:
        if recognised(goal) is None:
            methods.refuse_non_order(evaluator, goal, bindings)
    for goal, condition, side in shapes:
        if isinstance(recognised(goal), ByCount):
            rest = all_of([condition, side])
            steps = (f"find an optimal count, and compare {goal.subject} with it",)
            return steps, partial(_holds_beside, evaluator, rest, goal, bindings)
    steps = ("evaluate the connectives directly, and each outermost quantifier by a search",)
    return steps + _refining(query.formula), partial(evaluator.holds, query.formula, bindings)


def _holds_beside(evaluator: Evaluator, rest: Formula, goal: Minimal, bindings: Bindings) -> bool:
    return evaluator.holds(rest, bindings) and _is_optimal(evaluator, goal, bindings)


def _is_optimal(evaluator: Evaluator, goal: Minimal, bindings: Bindings) -> bool:
    if not isinstance(recognised(goal), ByCount):
        return evaluator.holds(goal, bindings)
    # Finding an optimum from cores is much faster than refuting a bound on the count.
    own = {**bindings, goal.name: bindings[goal.subject]}
    if not evaluator.holds(goal.body, own):
        return False
    best = next(_plan_minimal(evaluator, goal, bindings, Progress()).answers)
    return not evaluator.holds(goal.order, {**own, goal.rival: best})


def _optimal_among(candidates: Iterator[Partial], goal: Minimal, whole: Task) -> Iterator[Partial]:
    by_count = isinstance(recognised(goal), ByCount)
    rejected = 0
    for candidate in candidates:
        bindings = {**whole.bindings, goal.subject: candidate}
        # All candidates have one count, so the first speaks for the rest.
        if (by_count and whole.found) or _is_optimal(whole.evaluator, goal, bindings):
            whole.found.append(candidate)
            yield candidate
        elif by_count:
            return
        elif (rejected := rejected + 1) > _PATIENCE:
            yield from methods.every_answer(whole)
            return


def _plan_minimal(
    evaluator: Evaluator, goal: Minimal, bindings: Bindings, progress: Progress
) -> Plan:
    body = evaluator.reduced(goal.body, bindings)
    task = Task(evaluator, goal.name, body, bindings, progress=progress)
    order, features = recognised(goal), range(evaluator.structure.dimension)
    if order is None:
        methods.refuse_non_order(evaluator, goal, bindings)
        step = "improve a solution by SAT until nothing comes before it in the order"
        answers = methods.by_improvement(task, goal)
    elif isinstance(order, ByInclusion):
        step = f"{'add' if order.larger else 'drop'} features under SAT assumptions"
        answers = methods.by_inclusion(task, order)
        more = f"for more answers, {step}"
        if not order.larger and (shape := sufficiency_of(task, task.counted(order), wanted=False)):
            first = "drop each feature that the class does not need"
            return Plan((first, more), _first_then(shape, shape.minimal, answers))
        if order == ByInclusion(True) and (shape := sufficiency_of(task, features, wanted=True)):
            first = "bring an instance of another class closer, feature by feature"
            return Plan((first, more), _first_then(shape, shape.maximal, answers))
    else:
        step = f"find the {'greatest' if order.larger else 'least'} count by core-guided MaxSAT"
        answers = methods.by_count(task, order)
        by_size = order == ByCount((defined(goal.name),), larger=False)
        if by_size and (shape := sufficiency_of(task, features, wanted=False)):
            first = "find a minimum hitting set of the ways to another class"
            steps = first, f"for more answers, or if that proves hard, {step}"
            return Plan(steps, _first_then(shape, shape.minimum, answers))
    return Plan((step, *_refining(body)), answers)


def _first_then(
    shape: Sufficiency, first: Callable[[], Partial | None], further: Iterator[Partial]
) -> Iterator[Partial]:
    if shape.possible():
        if (answer := first()) is not None:
            shape.task.found.append(answer)
            yield answer
        yield from further


def _refining(formula: Formula) -> tuple[str, ...]:
    return (_REFINEMENT,) if has_universal(formula) else ()


@lru_cache(maxsize=256)
def _shape(query: Query, name: str) -> _Shape | None:
    split = split_minimal(query.formula, name)
    if split is None:
        return None
    goal, rest = split
    condition = all_of(part for part in conjuncts(rest) if name not in part.free)
    return _Shape(goal, condition, all_of(part for part in conjuncts(rest) if name in part.free))
