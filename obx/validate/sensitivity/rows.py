"""Which of many rows can change class: by trying other values in batches, and then by proofs."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, product

import numpy as np

from obx.backends.pairs import Pair
from obx.base.deadline import Deadline, OutOfTime, Undecided
from obx.base.errors import QueryError
from obx.context.context import Context
from obx.space.donors import Donation, Donors, given
from obx.space.formulas import all_of, holds
from obx.space.population import Mask, Population
from obx.validate.sensitivity.freedom import Freedom

# Every combination of values is tried if there are no more than this.
_MOST_COMBINATIONS = 200
_MOST_DONORS = 40
_AMOUNTS_OF_A_NUMBER = 30


@dataclass
class ChangingRows:
    """`pairs` has each row that can change class, by its index, with an instance that shows it.
    Those and the rows that are proved not to `are_settled`. The model was asked about so many
    `tries`, and the search may have been `cut_short`."""

    are_settled: Mask
    pairs: dict[int, Pair] = field(default_factory=dict)
    tries: int = 0
    cut_short: str | None = None


def changing_rows(
    context: Context, freedom: Freedom, rows: Population, deadline: Deadline, one: bool = False
) -> ChangingRows:
    """With `one`, the search may end at the first that it finds."""
    found = ChangingRows(np.zeros(len(rows), bool))
    try:
        before = _classes(context, rows, deadline)
        donations, is_exhaustive = _values_to_try(context, freedom, rows)
        for donation in donations:
            deadline.check()
            _try(context, freedom, rows, before, donation, found, deadline)
            if one and found.pairs:
                return found
        if is_exhaustive:
            found.are_settled[:] = True
        elif context.proofs:
            _prove(context, freedom, rows, before, found, deadline)
    except OutOfTime as stopped:
        found.cut_short = str(stopped)
    return found


def _classes(context: Context, rows: Population, deadline: Deadline) -> Sequence[int]:
    return list(chain.from_iterable(context.predict_rows(rows, deadline)))


def _values_to_try(
    context: Context, freedom: Freedom, rows: Population
) -> tuple[list[Donation], bool]:
    """Also whether trying them all is a proof. It is if there is one value from each cell, and the
    copy predicts exactly."""
    positions = freedom.named
    if context.proofs:
        cells = [own for own in map(context.cells, positions) if own]
        is_plain = not freedom.followers and not context.space.sets
        if not (is_plain and context.backend.predicts_exactly) or len(cells) < len(positions):
            return [], False
        choices: Sequence[Sequence[int]] = [own.starts for own in cells]
    else:
        choices = [_ordinary_keys(context, position) for position in positions]
    if math.prod(map(len, choices)) <= _MOST_COMBINATIONS:
        return [dict(zip(positions, own, strict=True)) for own in product(*choices)], context.proofs
    return ([] if context.proofs else list(_some_values(context, positions, choices))), False


def _ordinary_keys(context: Context, position: int) -> list[int]:
    """Every category; or amounts from all over the data, and the values that are no amounts."""
    attribute, data = context.space.attributes[position], context.population
    if not attribute.is_numeric:
        return list(attribute.domain.keys())
    if not data:
        raise QueryError("without proofs, the values to try are taken from data=")
    seen = data.keys[position]
    spread = [*seen[:: len(seen) // _AMOUNTS_OF_A_NUMBER + 1], *seen.present[-1:]]
    return sorted({*spread, *(attribute.domain - attribute.regular).keys()})


def _some_values(
    context: Context, positions: Sequence[int], choices: Sequence[Sequence[int]]
) -> Iterator[Donation]:
    """Those of some real rows, and then each value alone."""
    if data := context.population:
        yield from Donors.among(data, np.ones(len(data), bool), positions).thinned(_MOST_DONORS)
    for position, keys in zip(positions, choices, strict=True):
        yield from ({position: key} for key in keys)


def _try(
    context: Context,
    freedom: Freedom,
    rows: Population,
    before: Sequence[int],
    donation: Donation,
    found: ChangingRows,
    deadline: Deadline,
) -> None:
    """Give these values to each row that is still open."""
    assumed = all_of(assumption.formula for assumption in context.space.assumptions)
    variants = rows.with_values(donation)
    indices = np.flatnonzero(~found.are_settled & variants.meets(assumed))
    after = _classes(context, variants.take(indices), deadline)
    found.tries += len(indices)
    for index, predicted in zip(indices.tolist(), after, strict=True):
        if predicted != before[index]:
            row = rows[index]
            other = given(row, donation)
            # A row's other codes may hold some of the attributes in place.
            if not context.space.sets or holds(all_of(freedom.beside(context.space, row)), other):
                found.pairs[index] = row, other
                found.are_settled[index] = True


def _prove(
    context: Context,
    freedom: Freedom,
    rows: Population,
    before: Sequence[int],
    found: ChangingRows,
    deadline: Deadline,
) -> None:
    prover = context.prover()
    for index, (row, predicted) in enumerate(zip(rows, before, strict=True)):
        deadline.check()
        pins = freedom.beside(context.space, row)
        try:
            other = prover.find(pins, prover.other_classes(predicted), deadline, row)
        except OutOfTime:
            raise
        except Undecided:
            continue
        found.are_settled[index] = True
        if other:
            found.pairs[index] = row, other
