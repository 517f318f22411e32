"""Can some attributes alone change this decision, or any decision?"""

import random
from collections.abc import Iterable, Iterator

from obx.backends.choice import prover_for
from obx.backends.pairs import Pairs
from obx.base.deadline import Deadline, Undecided
from obx.context.context import Context
from obx.explain.counterexamples import tidied
from obx.explain.explanations import Sensitivity
from obx.explain.readable import with_round_numbers
from obx.prove.witnesses import plain_instance
from obx.space.attributes import Instance
from obx.space.formulas import Formula, holds
from obx.space.valuesets import ValueSet

# With data, this many rows are tried first: a real row makes a more telling example.
_ROWS_TO_TRY = 200
_WALKS = 200


def sensitivity(
    context: Context, positions: tuple[int, ...], row: Instance | None, deadline: Deadline
) -> Sensitivity:
    context.require_copy()
    if context.model.form.used.isdisjoint(positions):
        return Sensitivity(positions, False)
    try:
        if row is not None:
            pair = _for_rows(context, positions, [row], deadline)
        else:
            pair = _for_any(context, positions, deadline)
    except Undecided as undecided:
        return Sensitivity(positions, None, unsettled=str(undecided))
    return Sensitivity(positions, pair is not None, pair)


def _for_rows(
    context: Context, positions: tuple[int, ...], rows: Iterable[Instance], deadline: Deadline
) -> tuple[Instance, Instance] | None:
    prover = context.prover()
    for row in rows:
        rivals = prover.others(context.model.form.predict([row])[0])
        pins = _pins(context, row, positions)
        if other := prover.find(pins, rivals, deadline, row):
            return row, tidied(context, other, pins, rivals, row, deadline)
    return None


def _for_any(
    context: Context, positions: tuple[int, ...], deadline: Deadline
) -> tuple[Instance, Instance] | None:
    rows = context.population.rows(slice(_ROWS_TO_TRY)) if context.population else []
    pairs = Pairs(context.space, positions)
    try:
        if pair := _for_rows(context, positions, rows, deadline):
            return pair
        if pair := _for_rows(context, positions, _close_calls(context, deadline), deadline):
            return _rounded(context, pairs, pairs.joined(*pair), deadline)
    except Undecided:
        deadline.check()
    model, differing = context.backend.class_changes(pairs, range(len(context.model.classes)))
    near = pairs.joined(rows[0], rows[0]) if rows else None
    found = prover_for(model, pairs.space).find([], differing, deadline, near)
    return None if found is None else _rounded(context, pairs, found, deadline)


def _rounded(
    context: Context, pairs: Pairs, found: Instance, deadline: Deadline
) -> tuple[Instance, Instance]:
    def differs(pair: Instance) -> bool:
        return len(set(context.model.form.predict(pairs.split(pair)))) > 1

    return pairs.split(with_round_numbers(pairs.space, found, differs, deadline))


def _close_calls(context: Context, deadline: Deadline) -> Iterator[Instance]:
    """Instances where a random walk from one class to another crosses over. A weak attribute can
    tip only such a case, and a search that follows bounds is poor at finding one."""
    prover, space, rng = context.prover(), context.space, random.Random(0)
    for _ in range(_WALKS if prover.follows_bounds else 0):
        keys = list(plain_instance(space))
        for position in range(len(keys)):
            if cells := context.cells(position):
                keys[position] = cells.values(rng.randrange(len(cells))).nearest(0)
        (predicted,) = context.model.form.predict([tuple(keys)])
        goal = prover.find([], prover.others(predicted), deadline, tuple(keys))
        if goal is None:
            return
        walk = [tuple(keys)]
        for position in rng.sample(range(len(keys)), len(keys)):
            keys[position] = goal[position]
            walk.append(tuple(keys))
        crossing = [p == predicted for p in context.model.form.predict(walk)].index(False)
        for instance in walk[crossing - 1 : crossing + 1]:
            if all(holds(assumption.formula, instance) for assumption in space.assumptions):
                yield instance


def _pins(context: Context, row: Instance, free: tuple[int, ...]) -> list[Formula]:
    held = (position for position in range(len(row)) if position not in free)
    return [context.space.within(position, ValueSet.of(row[position])) for position in held]
