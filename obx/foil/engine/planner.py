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
from obx.foil.engine.methods import AnswerTask, Progress
from obx.foil.engine.orders import (
    ByCount,
    ByInclusion,
    depends_only_on_count,
    recognised_order,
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
from obx.foil.language.queries import FoilQuery
from obx.foil.structure import Bindings, Partial

_REFINEMENT = "refine universal quantifiers by counterexamples"

# After so many candidates fail a filter, refinement takes over, since it rules out many at once.
_MOST_REJECTED = 8
_ORDER_CHECK_SECONDS = 0.5


@dataclass(frozen=True)
class QueryPlan:
    """`steps` say in words how `answers` finds them; it does no work until it is iterated.

    If `is_polynomial`, all the answers can be listed in polynomial time.
    """

    steps: tuple[str, ...]
    answers: Iterator[Partial]
    is_polynomial: bool = False


class _MinQuery(NamedTuple):
    """A query that is the conjunction of a `min` and two more formulas.

    The `filter` mentions the variable that the `min` looks for, and the `condition` does not.
    """

    goal: Minimal
    condition: Formula
    filter: Formula


def plan_answers(
    evaluator: Evaluator, query: FoilQuery, name: str, bindings: Bindings, progress: Progress
) -> QueryPlan:
    min_query = _as_min_query(query, name)
    whole = AnswerTask(evaluator, name, query.formula, bindings)
    if min_query is None:
        step = f"list the solutions of a SAT encoding of {name}"
        return QueryPlan((step, *_refinement_steps(query.formula)), _guessed_then_all(whole))
    if not evaluator.holds(min_query.condition, bindings):
        return QueryPlan((f"none: a part of the query without {name} is false",), iter(()))
    if min_query.filter == ALWAYS:
        return _plan_minimal(evaluator, min_query.goal, bindings, progress)
    return _plan_filtered(whole, min_query.goal, min_query.filter)


def plan_truth(
    evaluator: Evaluator, query: FoilQuery, bindings: Bindings
) -> tuple[tuple[str, ...], Callable[[], bool]]:
    """How to decide a query whose variables are all bound: in words, and as a function to call."""
    readings = [_as_min_query(query, name) for name in sorted(query.formula.free)]
    min_queries = [reading for reading in readings if reading is not None]
    for min_query in min_queries:
        if recognised_order(min_query.goal) is None:
            _refuse_non_order(evaluator, min_query.goal, bindings)
    for min_query in min_queries:
        goal = min_query.goal
        if isinstance(recognised_order(goal), ByCount):
            rest = all_of([min_query.condition, min_query.filter])
            step = f"find an optimal count, and compare {goal.subject} with it"
            return (step,), partial(_holds_and_is_optimal, evaluator, rest, goal, bindings)
    step = "evaluate the connectives directly, and each outermost quantifier by a search"
    steps = (step, *_refinement_steps(query.formula))
    return steps, partial(evaluator.holds, query.formula, bindings)


def _holds_and_is_optimal(
    evaluator: Evaluator, rest: Formula, goal: Minimal, bindings: Bindings
) -> bool:
    return evaluator.holds(rest, bindings) and _is_optimal(evaluator, goal, bindings)


def _is_optimal(evaluator: Evaluator, goal: Minimal, bindings: Bindings) -> bool:
    if not isinstance(recognised_order(goal), ByCount):
        return evaluator.holds(goal, bindings)
    # Finding an optimum from cores is much faster than refuting a bound on the count.
    own = {**bindings, goal.name: bindings[goal.subject]}
    if not evaluator.holds(goal.body, own):
        return False
    best = next(_plan_minimal(evaluator, goal, bindings, Progress()).answers)
    return not evaluator.holds(goal.order, {**own, goal.rival: best})


def _guessed_then_all(whole: AnswerTask) -> Iterator[Partial]:
    for answer in guessed(whole.evaluator, whole.name, whole.formula, whole.bindings):
        whole.found.append(answer)
        yield answer
    yield from methods.every_answer(whole)


def _plan_filtered(whole: AnswerTask, goal: Minimal, condition: Formula) -> QueryPlan:
    """Plan a `min` whose answers must also meet a condition. `whole` is the entire query."""
    plan_of = partial(_plan_minimal, whole.evaluator, bindings=whole.bindings, progress=Progress())
    if recognised_order(goal) == ByInclusion(larger=True):
        plan = plan_of(goal)
        if plan.is_polynomial:
            steps = (*plan.steps, "keep the answers that meet the other conditions")
            return QueryPlan(steps, filter(partial(_passes, whole, condition), plan.answers))
    on_count = [part for part in conjuncts(condition) if depends_only_on_count(part, goal)]
    others = all_of(part for part in conjuncts(condition) if part not in on_count)
    # An optimum that passes the filter is also an optimum of the solutions that pass it. So those
    # optima are the only candidates.
    plan = plan_of(restricted(goal, without_universals(others)))
    if others != ALWAYS:
        steps = (*plan.steps, "keep the answers that are optimal without the other conditions too")
        plan = QueryPlan(steps, _optimal_among(plan.answers, goal, others, whole))
    if on_count:
        steps = (*plan.steps, "test the conditions on the count, which all the answers share")
        plan = QueryPlan(steps, takewhile(partial(_passes, whole, all_of(on_count)), plan.answers))
    return plan


def _passes(whole: AnswerTask, condition: Formula, answer: Partial) -> bool:
    return whole.evaluator.holds(condition, {**whole.bindings, whole.name: answer})


def _optimal_among(
    candidates: Iterator[Partial], goal: Minimal, condition: Formula, whole: AnswerTask
) -> Iterator[Partial]:
    """Keep the candidates that are optimal for the goal and meet the condition."""
    by_count = isinstance(recognised_order(goal), ByCount)
    is_optimal = False
    rejected = 0
    for candidate in candidates:
        # By count, all candidates have the same one, so the first speaks for the rest.
        if not (by_count and is_optimal):
            bindings = {**whole.bindings, whole.name: candidate}
            is_optimal = _is_optimal(whole.evaluator, goal, bindings)
        if by_count and not is_optimal:
            return
        if is_optimal and _passes(whole, condition, candidate):
            whole.found.append(candidate)
            yield candidate
            continue
        rejected += 1
        if rejected > _MOST_REJECTED:
            yield from methods.every_answer(whole)
            return


def _plan_minimal(
    evaluator: Evaluator, goal: Minimal, bindings: Bindings, progress: Progress
) -> QueryPlan:
    body = evaluator.reduced(goal.body, bindings)
    task = AnswerTask(evaluator, goal.name, body, bindings, progress=progress)
    order = recognised_order(goal)
    if isinstance(order, ByInclusion):
        return _plan_by_inclusion(task, order)
    if isinstance(order, ByCount):
        return _plan_by_count(task, order)
    _refuse_non_order(evaluator, goal, bindings)
    step = "improve a solution by SAT until nothing comes before it in the order"
    return QueryPlan((step, *_refinement_steps(body)), methods.by_improvement(task, goal))


def _plan_by_inclusion(task: AnswerTask, order: ByInclusion) -> QueryPlan:
    step = f"{'add' if order.larger else 'drop'} features under SAT assumptions"
    by_sat = methods.by_inclusion(task, order)
    sufficiency = None
    if not order.larger or order.disregarded is None:
        sufficiency = sufficiency_of(task, task.counted(order), wanted=order.larger)
    if sufficiency is None:
        return QueryPlan((step, *_refinement_steps(task.formula)), by_sat)

    more = f"for more answers, {step}"
    if not order.larger:
        first = "drop each feature that the class does not need"
        return QueryPlan((first, more), _first_then(sufficiency, sufficiency.minimal, by_sat))
    first = "bring an instance of another class closer, feature by feature"
    if sufficiency.conflicts is None:
        return QueryPlan((first, more), _first_then(sufficiency, sufficiency.maximal, by_sat))
    more = "for more answers, leave out each minimal way to another class"
    answers = _first_then(sufficiency, sufficiency.maximal, sufficiency.other_maximal())
    return QueryPlan((first, more), answers, is_polynomial=True)


def _plan_by_count(task: AnswerTask, order: ByCount) -> QueryPlan:
    step = f"find the {'greatest' if order.larger else 'least'} count by core-guided MaxSAT"
    by_maxsat = methods.by_count(task, order)
    least_size = ByCount((defined(task.name),), larger=False)
    sufficiency = None
    if order == least_size:
        features = range(task.evaluator.structure.dimension)
        sufficiency = sufficiency_of(task, features, wanted=False)
    if sufficiency is None:
        return QueryPlan((step, *_refinement_steps(task.formula)), by_maxsat)

    first = "find a minimum hitting set of the ways to another class"
    more = f"for more answers, or if that proves hard, {step}"
    return QueryPlan((first, more), _first_then(sufficiency, sufficiency.minimum, by_maxsat))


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
    sufficiency: Sufficiency, first: Callable[[], Partial | None], further: Iterator[Partial]
) -> Iterator[Partial]:
    """One answer by a fast method, and the rest by a method that skips those already found."""
    if not sufficiency.has_solution():
        return
    answer = first()
    if answer is not None:
        sufficiency.task.found.append(answer)
        yield answer
    yield from further


def _refinement_steps(formula: Formula) -> tuple[str, ...]:
    return (_REFINEMENT,) if has_universal(formula) else ()


@lru_cache(maxsize=256)
def _as_min_query(query: FoilQuery, name: str) -> _MinQuery | None:
    split = split_minimal(query.formula, name)
    if split is None:
        return None
    goal, rest = split
    condition = all_of(part for part in conjuncts(rest) if name not in part.free)
    on_subject = all_of(part for part in conjuncts(rest) if name in part.free)
    return _MinQuery(goal, condition, filter=on_subject)
