"""The search for two instances of different classes that differ only as they may."""

import random
from collections.abc import Iterable, Iterator

from obx.backends.choice import prover_for
from obx.backends.pairs import Pair, Pairs
from obx.base.deadline import Deadline, Undecided
from obx.context.context import Context
from obx.explain.counterexamples import tidied
from obx.explain.readable import with_round_numbers
from obx.space.attributes import Instance
from obx.space.formulas import holds
from obx.validate.sensitivity.freedom import Freedom

# With data, this many rows are tried first: a real row makes a more telling example.
_ROWS_TO_TRY = 200
_WALKS = 200


def changing_pair(
    context: Context, freedom: Freedom, row: Instance | None, deadline: Deadline
) -> Pair | None:
    """With a `row`, that is the first of the two. None is a proof that there are none."""
    filled = (own for _, own in context.space.filled_by_other_codes(row)) if row else ()
    if context.model.form.used.isdisjoint(set(freedom.positions).union(*filled)):
        return None
    if row is None:
        return _for_any(context, freedom, deadline)
    return _for_rows(context, freedom, [row], deadline)


def _for_rows(
    context: Context, freedom: Freedom, rows: Iterable[Instance], deadline: Deadline
) -> Pair | None:
    prover = context.prover()
    for row in rows:
        rivals = prover.other_classes(context.predict(row))
        pins = freedom.beside(context.space, row)
        if other := prover.find(pins, rivals, deadline, row):
            return row, tidied(context, other, pins, rivals, row, deadline)
    return None


def _for_any(context: Context, freedom: Freedom, deadline: Deadline) -> Pair | None:
    rows = context.population.rows(slice(_ROWS_TO_TRY)) if context.population else []
    pairs = Pairs(context.space, freedom.positions)
    try:
        if pair := _for_rows(context, freedom, rows, deadline):
            return pair
        if pair := _for_rows(context, freedom, _close_calls(context, deadline), deadline):
            return _rounded(context, pairs, pairs.joined(*pair), deadline)
    except Undecided:
        # Those were only short cuts, so the full search may still decide.
        deadline.check()
    model, differing = context.backend.class_changes(pairs, range(len(context.model.classes)))
    start = context.space.start_near(rows[0]) if rows else None
    near = start and pairs.joined(start, start)
    following = list(map(pairs.following, freedom.followers.values()))
    found = prover_for(model, pairs.space).find(following, differing, deadline, near)
    return None if found is None else _rounded(context, pairs, found, deadline)


def _rounded(context: Context, pairs: Pairs, found: Instance, deadline: Deadline) -> Pair:
    def differs(pair: Instance) -> bool:
        return len(set(context.model.form.predict(pairs.split(pair)))) > 1

    return pairs.split(with_round_numbers(pairs.space, found, differs, deadline))


def _close_calls(context: Context, deadline: Deadline) -> Iterator[Instance]:
    """Instances where a random walk from one class to another crosses over. A weak attribute can
    tip only such a case, and a search that follows bounds is poor at finding one."""
    prover, space, rng = context.prover(), context.space, random.Random(0)
    for _ in range(_WALKS if prover.uses_branch_and_bound else 0):
        keys = list(space.plain_instance)
        for position in range(len(keys)):
            if cells := context.cells(position):
                keys[position] = cells.values(rng.randrange(len(cells))).nearest(0)
        predicted = context.predict(tuple(keys))
        goal = prover.find([], prover.other_classes(predicted), deadline, tuple(keys))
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
