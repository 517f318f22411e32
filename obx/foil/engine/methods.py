"""The general ways to list a formula's answers, each on one incremental search.

This is the computation problem of the ExplAIner paper (§5), and that of Opt-FOIL (§5.2).
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from obx.base.errors import Problem, QueryError
from obx.foil.engine.evaluation import Evaluator
from obx.foil.engine.maxsat import satisfy_maximal, satisfy_most
from obx.foil.engine.orders import ByCount, ByInclusion
from obx.foil.engine.patterns import Scope, Unknown
from obx.foil.engine.search import Search
from obx.foil.formulas import Formula, Minimal, negation
from obx.foil.structure import Bindings, Partial
from obx.solvers.bit_sets import among
from obx.solvers.sat import FALSE


@dataclass
class Progress:
    """What is proved on the way to a least count: a partial instance that meets the formula but
    may not be the best, and a count that none is below."""

    best: Partial | None = None
    lower_bound: int | None = None

    def bound(self, count: int) -> int:
        self.lower_bound = max(count, self.lower_bound or 0)
        return self.lower_bound


@dataclass
class Task:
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

    def start(self) -> tuple[Search, Unknown]:
        search = Search(self.evaluator)
        unknown = search.require(self.name, self.formula, self.bindings)
        for conflict in self.conflicts:
            slots = among(unknown.slots, conflict)
            search.sat.add([-slot.get(None, FALSE) for slot in slots])
        return search, unknown

    def counted(self, order: ByInclusion) -> Sequence[int]:
        """The features that the order compares."""
        if order.disregarded is None:
            return range(self.evaluator.structure.dimension)
        return [f for f, value in enumerate(self.bindings[order.disregarded]) if value is None]


def every_answer(task: Task) -> Iterator[Partial]:
    search, unknown = task.start()
    for answer in task.found:
        search.exclude(unknown, answer)
    while search.solve():
        yield (answer := search.value(unknown))
        search.exclude(unknown, answer)


def by_inclusion(task: Task, order: ByInclusion) -> Iterator[Partial]:
    search, unknown = task.start()
    counted = task.counted(order)

    def exclude_worse(answer: Partial) -> None:
        no_better = _beyond(search, unknown, answer, not order.larger, counted)
        escapes = [-literal for literal in no_better]
        if len(counted) < len(answer):
            # What differs only in disregarded features is an answer too.
            search.exclude(unknown, answer)
            escapes.append(search.sat.all_of(unknown.slots[f][answer[f]] for f in counted))
        search.sat.add(escapes)

    for answer in task.found:
        exclude_worse(answer)
    while search.solve():
        _to_extreme(search, unknown, order.larger, counted, [])
        yield (answer := search.value(unknown))
        exclude_worse(answer)


def by_count(task: Task, order: ByCount) -> Iterator[Partial]:
    search, unknown = task.start()
    showing = search.showing(order.pattern, {**task.bindings, task.name: unknown})
    soft = showing if order.larger else [-literal for literal in showing]
    search.sat.prefer(soft)
    if task.progress.best is None:
        if not search.solve():
            return
        task.progress.best = search.value(unknown)
    optimal = satisfy_most(search, soft, lambda n: None if order.larger else task.progress.bound(n))
    for answer in task.found:
        search.exclude(unknown, answer)
    while optimal is not None and search.solve(optimal):
        yield (answer := search.value(unknown))
        search.exclude(unknown, answer)


def by_improvement(task: Task, goal: Minimal) -> Iterator[Partial]:
    """Improve a candidate until nothing comes before it.

    Each answer is checked against the whole formula, so the list is right even for an order that
    the planner had no time to settle.
    """
    candidates, candidate = task.start()
    rivals, rival = task.start()
    not_before = negation(goal.order)
    listed = set()
    while candidates.solve():
        chain = [candidates.value(candidate)]
        candidates.exclude(candidate, chain[0])
        while True:
            scope: Scope = {**task.bindings, goal.name: chain[-1], goal.rival: rival}
            before = rivals.encode(goal.order, scope)
            if not rivals.solve([before]):
                break
            # Take a long stride in the direction of the step.
            if growth := chain[-1].count(None) - rivals.value(rival).count(None):
                _to_extreme(rivals, rival, growth > 0, range(len(rival.slots)), [before])
            if (better := rivals.value(rival)) in chain:
                circle = [*chain[chain.index(better) :], better]
                shown = " after ".join(str(task.evaluator.structure.show(p)) for p in circle)
                raise not_an_order(goal, f"it puts {shown}")
            chain.append(better)
        if (answer := chain[-1]) not in listed:
            listed.add(answer)
            yield answer
            candidates.exclude(candidate, answer)
            scope = {**task.bindings, goal.name: candidate, goal.rival: answer}
            candidates.sat.add([candidates.encode(not_before, scope)])


def not_an_order(goal: Minimal, reason: str) -> QueryError:
    return QueryError(Problem(f"this is not a strict partial order: {reason}", goal.place))


def _to_extreme(
    search: Search, unknown: Unknown, larger: bool, features: Sequence[int], kept: Sequence[int]
) -> None:
    """Move from the last solution to a ⊂-minimal one below it, or a maximal one above it."""
    undefined = [unknown.slots[feature].get(None, FALSE) for feature in features]
    soft = [-literal for literal in undefined] if larger else undefined
    search.sat.prefer(soft)
    onward = _beyond(search, unknown, search.value(unknown), larger, features)
    satisfy_maximal(search, [*kept, *onward], soft)


def _beyond(
    search: Search, unknown: Unknown, partial: Partial, above: bool, features: Sequence[int]
) -> list[int]:
    """Literals that together say that the unknown is ⊇ the partial instance, or else ⊆ it."""
    pairs = [(unknown.slots[feature], partial[feature]) for feature in features]
    if above:
        return [slot[value] for slot, value in pairs if value is not None]
    return [search.sat.any_of((slot.get(None, FALSE), slot[value])) for slot, value in pairs]
