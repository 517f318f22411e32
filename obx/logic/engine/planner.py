"""Choosing a method from the shape of a formula, never from the name that it was given."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache

from obx.logic.engine import methods
from obx.logic.engine.evaluation import Evaluator
from obx.logic.engine.methods import Progress, Task
from obx.logic.engine.orders import ByCount, ByInclusion, as_minimal, recognised
from obx.logic.engine.patterns import shown
from obx.logic.engine.sufficiency import Sufficiency, sufficiency_of
from obx.logic.formulas import Formula, Minimal, all_of, conjuncts, defined, has_universal
from obx.logic.language.queries import Query
from obx.logic.structure import Bindings, Partial

_REFINEMENT = "refine universal quantifiers by counterexamples"


@dataclass(frozen=True)
class Plan:
    """`steps` say in words how `answers` finds them; it does no work until it is iterated."""

    steps: tuple[str, ...]
    answers: Iterator[Partial]


def plan_answers(
    evaluator: Evaluator, query: Query, name: str, bindings: Bindings, progress: Progress
) -> Plan:
    condition, goal = _shape(query, name)
    if goal is None:
        task = Task(evaluator, name, query.formula, bindings)
        steps = (f"list the solutions of a SAT encoding of {name}",)
        return Plan(steps + _refining(query.formula), methods.every_answer(task))
    if not evaluator.holds(condition, bindings):
        return Plan((f"none: a part of the query without {name} is false",), iter(()))
    return _plan_minimal(evaluator, goal, bindings, progress)


def plan_truth(
    evaluator: Evaluator, query: Query, bindings: Bindings
) -> tuple[tuple[str, ...], Callable[[], bool]]:
    """The steps, and the function that takes them."""
    for name in sorted(query.formula.free):
        condition, goal = _shape(query, name)
        if goal is None:
            continue
        order = recognised(goal)
        if order is None:
            methods.refuse_non_order(evaluator, goal, bindings)
        elif isinstance(order, ByCount):
            return _plan_comparison(evaluator, condition, goal, order, bindings)
    steps = ("evaluate the connectives directly, and each outermost quantifier by a search",)
    return steps + _refining(query.formula), lambda: evaluator.holds(query.formula, bindings)


def _plan_comparison(
    evaluator: Evaluator, condition: Formula, goal: Minimal, order: ByCount, bindings: Bindings
) -> tuple[tuple[str, ...], Callable[[], bool]]:
    """Finding an optimum from cores is much faster than refuting a bound on the count."""
    plan = _plan_minimal(evaluator, goal, bindings, Progress())
    subject = bindings[goal.subject]

    def count(partial: Partial) -> int:
        return sum(shown(order.pattern, {**bindings, goal.name: partial}))

    def decide() -> bool:
        return (
            evaluator.holds(condition, bindings)
            and evaluator.holds(goal.body, {**bindings, goal.name: subject})
            and count(next(plan.answers)) == count(subject)
        )

    return (plan.steps[0], f"compare that optimum with {goal.subject}"), decide


def _plan_minimal(
    evaluator: Evaluator, goal: Minimal, bindings: Bindings, progress: Progress
) -> Plan:
    body = evaluator.reduced(goal.body, bindings)
    task = Task(evaluator, goal.name, body, bindings, progress=progress)
    order = recognised(goal)
    if order is None:
        methods.refuse_non_order(evaluator, goal, bindings)
        step = "improve a solution by SAT until nothing comes before it in the order"
        answers = methods.by_improvement(task, goal)
    elif isinstance(order, ByInclusion):
        step = f"{'add' if order.larger else 'drop'} features under SAT assumptions"
        answers = methods.by_inclusion(task, order)
        if not order.larger and (shape := sufficiency_of(task, task.counted(order))):
            steps = "drop each feature that the class does not need", f"for more answers, {step}"
            return Plan(steps, _first_then(shape, shape.minimal, answers))
    else:
        step = f"find the {'greatest' if order.larger else 'least'} count by core-guided MaxSAT"
        answers = methods.by_count(task, order)
        by_size = order == ByCount((defined(goal.name),), larger=False)
        if by_size and (shape := sufficiency_of(task, range(evaluator.structure.dimension))):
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
def _shape(query: Query, name: str) -> tuple[Formula, Minimal | None]:
    """The query as a condition on the other variables, and a `min` that looks for this one."""
    parts = conjuncts(query.formula)
    condition = all_of(part for part in parts if name not in part.free)
    rest = all_of(part for part in parts if name in part.free)
    return condition, as_minimal(rest, name) or as_minimal(query.formula, name)
