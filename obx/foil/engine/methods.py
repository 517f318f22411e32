"""The general ways to list a formula's answers, each on one incremental search.

This is the computation problem of the ExplAIner paper (§5), and that of Opt-FOIL (§5.2).
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from obx.base.errors import Problem, QueryError
from obx.foil.engine.encoding import FormulaSolver
from obx.foil.engine.evaluation import Evaluator
from obx.foil.engine.maxsat import satisfy_maximal, satisfy_most
from obx.foil.engine.orders import ByCount, ByInclusion
from obx.foil.engine.patterns import Scope, Unknown
from obx.foil.formulas import Formula, Minimal, negation
from obx.foil.structure import Bindings, Partial
from obx.solvers.bit_sets import among
from obx.solvers.sat import FALSE


@dataclass
class Progress:
    """What is proved so far in the search for a least count.

    `best` meets the formula, but may not be optimal. No answer has a count below `lower_bound`.
    """

    best: Partial | None = None
    lower_bound: int | None = None

    def raise_bound(self, count: int) -> int:
        """Record a proved lower bound, and return the highest so far."""
        self.lower_bound = max(count, self.lower_bound or 0)
        return self.lower_bound


@dataclass
class AnswerTask:
    """Find the values of `name` that meet `formula`.

    An earlier method may have `found` some, and learnt `conflicts`: bit sets of features, of which
    every answer defines one.
    """

    evaluator: Evaluator
    name: str
    formula: Formula
    bindings: Bindings
    found: list[Partial] = field(default_factory=list)
    conflicts: list[int] = field(default_factory=list)
    progress: Progress = field(default_factory=Progress)

    def new_solver(self) -> tuple[FormulaSolver, Unknown]:
        """A solver whose solutions meet the formula, and its unknown for the variable."""
        solver = FormulaSolver(self.evaluator)
        unknown = solver.require(self.name, self.formula, self.bindings)
        for conflict in self.conflicts:
            slots = among(unknown.slots, conflict)
            solver.sat.add([-slot.get(None, FALSE) for slot in slots])
        return solver, unknown

    def counted(self, order: ByInclusion) -> Sequence[int]:
        """The features that the order compares."""
        if order.disregarded is None:
            return range(self.evaluator.structure.dimension)
        return [f for f, value in enumerate(self.bindings[order.disregarded]) if value is None]


def every_answer(task: AnswerTask) -> Iterator[Partial]:
    solver, unknown = task.new_solver()
    for answer in task.found:
        solver.exclude(unknown, answer)
    while solver.solve():
        answer = solver.value(unknown)
        yield answer
        solver.exclude(unknown, answer)


def by_inclusion(task: AnswerTask, order: ByInclusion) -> Iterator[Partial]:
    """The ⊂-minimal solutions, or the maximal ones."""
    solver, unknown = task.new_solver()
    counted = task.counted(order)

    def exclude_worse(answer: Partial) -> None:
        no_better = _comparison_literals(solver, unknown, answer, not order.larger, counted)
        escapes = [-literal for literal in no_better]
        if len(counted) < len(answer):
            # What differs only in disregarded features is an answer too.
            solver.exclude(unknown, answer)
            escapes.append(solver.sat.all_of(unknown.slots[f][answer[f]] for f in counted))
        solver.sat.add(escapes)

    for answer in task.found:
        exclude_worse(answer)
    while solver.solve():
        _to_extreme(solver, unknown, order.larger, counted, [])
        answer = solver.value(unknown)
        yield answer
        exclude_worse(answer)


def by_count(task: AnswerTask, order: ByCount) -> Iterator[Partial]:
    """The solutions with the least count, or with the greatest."""
    solver, unknown = task.new_solver()
    showing = solver.showing(order.pattern, {**task.bindings, task.name: unknown})
    soft = showing if order.larger else [-literal for literal in showing]
    solver.sat.prefer(soft)
    if task.progress.best is None:
        if not solver.solve():
            return
        task.progress.best = solver.value(unknown)

    def on_bound(falsified: int) -> None:
        if not order.larger:
            task.progress.raise_bound(falsified)

    optimal = satisfy_most(solver, soft, on_bound)
    for answer in task.found:
        solver.exclude(unknown, answer)
    while optimal is not None and solver.solve(optimal):
        answer = solver.value(unknown)
        yield answer
        solver.exclude(unknown, answer)


def by_improvement(task: AnswerTask, goal: Minimal) -> Iterator[Partial]:
    """Improve a candidate until nothing comes before it.

    Each answer is checked against the whole formula, so the list is right even for an order that
    the planner had no time to settle.
    """
    candidates, candidate = task.new_solver()
    rivals, rival = task.new_solver()
    not_before = negation(goal.order)
    listed = set()
    while candidates.solve():
        start = candidates.value(candidate)
        candidates.exclude(candidate, start)
        answer = _fully_improved(task, goal, start, rivals, rival)
        if answer not in listed:
            listed.add(answer)
            yield answer
            candidates.exclude(candidate, answer)
            scope: Scope = {**task.bindings, goal.name: candidate, goal.rival: answer}
            candidates.sat.add([candidates.encode(not_before, scope)])


def _fully_improved(
    task: AnswerTask, goal: Minimal, start: Partial, rivals: FormulaSolver, rival: Unknown
) -> Partial:
    """Follow the order down from `start` to a solution that no other comes before."""
    chain = [start]
    while True:
        current = chain[-1]
        scope: Scope = {**task.bindings, goal.name: current, goal.rival: rival}
        comes_before = rivals.encode(goal.order, scope)
        if not rivals.solve([comes_before]):
            return current
        # If this step adds features or drops them, go on that way as far as possible.
        growth = current.count(None) - rivals.value(rival).count(None)
        if growth:
            _to_extreme(rivals, rival, growth > 0, range(len(rival.slots)), [comes_before])
        better = rivals.value(rival)
        if better in chain:
            circle = [*chain[chain.index(better) :], better]
            shown = " after ".join(str(task.evaluator.structure.show(p)) for p in circle)
            raise not_an_order(goal, f"it puts {shown}")
        chain.append(better)


def not_an_order(goal: Minimal, reason: str) -> QueryError:
    return QueryError(Problem(f"this is not a strict partial order: {reason}", goal.place))


def _to_extreme(
    solver: FormulaSolver,
    unknown: Unknown,
    larger: bool,
    features: Sequence[int],
    kept: Sequence[int],
) -> None:
    """Move from the last solution to a ⊂-minimal one below it, or a maximal one above it."""
    undefined = [unknown.slots[feature].get(None, FALSE) for feature in features]
    soft = [-literal for literal in undefined] if larger else undefined
    solver.sat.prefer(soft)
    onward = _comparison_literals(solver, unknown, solver.value(unknown), larger, features)
    satisfy_maximal(solver, [*kept, *onward], soft)


def _comparison_literals(
    solver: FormulaSolver, unknown: Unknown, partial: Partial, above: bool, features: Sequence[int]
) -> list[int]:
    """Literals that together say that the unknown is ⊇ the partial instance, or else ⊆ it."""
    pairs = [(unknown.slots[feature], partial[feature]) for feature in features]
    if above:
        return [slot[value] for slot, value in pairs if value is not None]
    return [solver.sat.any_of((slot.get(None, FALSE), slot[value])) for slot, value in pairs]
