"""Can some attributes alone change this decision, or any decision?"""

from itertools import islice

from obx.deadline import Deadline, Undecided
from obx.explain.counterexamples import tidied
from obx.explain.pairs import Pairs
from obx.explain.results import Sensitivity
from obx.explain.setting import Setting
from obx.prove.prover import prover_for
from obx.space.attributes import Instance
from obx.space.formulas import Formula
from obx.space.valuesets import ValueSet

# With data, this many rows are tried first: a real row makes a more telling example.
_ROWS_TO_TRY = 200


def sensitivity(
    setting: Setting, positions: tuple[int, ...], row: Instance | None, deadline: Deadline
) -> Sensitivity:
    if setting.model.form.used.isdisjoint(positions):
        return Sensitivity(positions, False)
    try:
        if row is not None:
            pair = _for_rows(setting, positions, [row], deadline)
        else:
            pair = _for_any(setting, positions, deadline)
    except Undecided as undecided:
        return Sensitivity(positions, None, unsettled=str(undecided))
    return Sensitivity(positions, pair is not None, pair)


def _for_rows(
    setting: Setting, positions: tuple[int, ...], rows: list[Instance], deadline: Deadline
) -> tuple[Instance, Instance] | None:
    prover = setting.prover()
    for row, predicted in zip(rows, setting.model.form.predict(rows), strict=True):
        pins, rivals = _pins(setting, row, positions), prover.others(predicted)
        if other := prover.find(pins, rivals, deadline, row):
            return row, tidied(setting, other, pins, rivals, row)
    return None


def _for_any(
    setting: Setting, positions: tuple[int, ...], deadline: Deadline
) -> tuple[Instance, Instance] | None:
    rows = list(islice(setting.population or (), _ROWS_TO_TRY))
    try:
        if pair := _for_rows(setting, positions, rows, deadline):
            return pair
    except Undecided:
        deadline.check()
    pairs = Pairs(setting.model, setting.space, positions)
    model, differing = pairs.differing()
    near = (*rows[0], *(rows[0][position] for position in positions)) if rows else None
    found = prover_for(model, pairs.space).find([], differing, deadline, near)
    return None if found is None else pairs.split(found)


def _pins(setting: Setting, row: Instance, free: tuple[int, ...]) -> list[Formula]:
    held = (position for position in range(len(row)) if position not in free)
    return [setting.space.within(position, ValueSet.of(row[position])) for position in held]
