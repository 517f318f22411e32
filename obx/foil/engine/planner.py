"""Choosing a method from the shape of a formula, never from the name that it was given."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import takewhile
from typing import NamedTuple

from obx.base.deadline import Undecided
from obx.base.errors import QueryError
from obx.foil.engine import methods
from obx.foil.engine.evaluation import Evaluator
from obx.foil.engine.guessing import guessed
from obx.foil.engine.methods import Progress, Task
from obx.foil.engine.orders import (
    ByCount,
    ByInclusion,
    is_uniform,
    recognised,
    restricted,
    split_minimal,
)
from obx.foil.engine.sufficiency import Sufficiency, sufficiency_of
from obx.foil.engine.validity import order_violations
from obx.foil.engine.witnesses import SearchingEvaluator
from obx.foil.formulas import (
    ALWAYS,
    Formula,
    Minimal,
    all_of,
    conjuncts,
    defined,
    has_universal,
    without_universals,
)
from obx.foil.language.queries import Query
from obx.foil.structure import Bindings, Partial

_REFINEMENT = "refine universal quantifiers by counterexamples"

# Candidates that may fail a filter before refinement, which rules out many at once, takes over.
_PATIENCE = 8
_ORDER_CHECK_SECONDS = 0.5


@dataclass(frozen=True)
class Plan:
    """`steps` say in words how `answers` finds them; it does no work until it is iterated.

    Answers that are `few` can all be listed in polynomial time.
    """

    steps: tuple[str, ...]
    answers: Iterator[Partial]
    few: bool = False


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
        return Plan((step, *_refining(query.formula)), _guessed_then_all(whole))
    if not evaluator.holds(shape.condition, bindings):
        return Plan((f"none: a part of the query without {name} is false",), iter(()))
    if shape.filter == ALWAYS:
        return _plan_minimal(evaluator, shape.goal, bindings, progress)
    return _plan_filtered(whole, shape.goal, shape.filter)


def plan_truth(
    evaluator: Evaluator, query: Query, bindings: Bindings
) -> tuple[tuple[str, ...], Callable[[], bool]]:
    """The steps, and the function that takes them."""
    shapes = [shape for name in sorted(query.formula.free) if (shape := _shape(query, name))]
    for goal, _, _ in shapes:
        if recognised(goal) is None:
            _refuse_non_order(evaluator, goal, bindings)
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


def _guessed_then_all(whole: Task) -> Iterator[Partial]:
    for answer in guessed(whole.evaluator, whole.name, whole.formula, whole.bindings):
        whole.found.append(answer)
        yield answer
    yield from methods.every_answer(whole)


def _plan_filtered(whole: Task, goal: Minimal, condition: Formula) -> Plan:
    plan_of = partial(_plan_minimal, whole.evaluator, bindings=whole.bindings, progress=Progress())
    if recognised(goal) == ByInclusion(larger=True) and (plan := plan_of(goal)).few:
        steps = (*plan.steps, "keep the answers that meet the other conditions")
        return Plan(steps, filter(partial(_passes, whole, condition), plan.answers))
    uniform = [part for part in conjuncts(condition) if is_uniform(part, goal)]
    others = all_of(part for part in conjuncts(condition) if part not in uniform)
    # What is best of all and passes the filter is also best of what passes it.
    plan = plan_of(restricted(goal, without_universals(others)))
    if others != ALWAYS:
        steps = (*plan.steps, "keep the answers that are optimal without the other conditions too")
        plan = Plan(steps, _optimal_among(plan.answers, goal, others, whole))
    if uniform:
        steps = (*plan.steps, "test the conditions on the count, which all the answers share")
        plan = Plan(steps, takewhile(partial(_passes, whole, all_of(uniform)), plan.answers))
    return plan


def _passes(whole: Task, condition: Formula, answer: Partial) -> bool:
    return whole.evaluator.holds(condition, {**whole.bindings, whole.name: answer})


def _optimal_among(
    candidates: Iterator[Partial], goal: Minimal, condition: Formula, whole: Task
) -> Iterator[Partial]:
    by_count = isinstance(recognised(goal), ByCount)
    optimal, rejected = False, 0
    for candidate in candidates:
        # By count, all candidates have the same one, so the first speaks for the rest.
        if not (by_count and optimal):
            optimal = _is_optimal(whole.evaluator, goal, {**whole.bindings, whole.name: candidate})
        if optimal and _passes(whole, condition, candidate):
            whole.found.append(candidate)
            yield candidate
        elif by_count and not optimal:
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
        _refuse_non_order(evaluator, goal, bindings)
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
            if shape.conflicts is not None:
                steps = first, "for more answers, leave out each minimal way to another class"
                return Plan(steps, _first_then(shape, shape.maximal, shape.other_maximal()), True)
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


def _refuse_non_order(evaluator: Evaluator, goal: Minimal, bindings: Bindings) -> None:
    """Look briefly for proof that, with these parameters, the order is no strict partial order."""
    structure = evaluator.structure
    brief = SearchingEvaluator(structure, evaluator.deadline.share(seconds=_ORDER_CHECK_SECONDS))
    for violation in order_violations(goal.order, goal.rival, goal.name):
        try:
            values = brief.witnesses(violation.names, violation.formula, bindings)
        except (Undecided, QueryError):
            # A structure refuses to range over values that it cannot list.
            evaluator.deadline.check()
            return
        if values is not None:
            shown = [structure.show(values[name]) for name in violation.names]
            raise methods.not_an_order(goal, violation.template.format(*shown))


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
