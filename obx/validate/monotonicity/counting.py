"""The real rows at which a claim of monotonicity fails, as the model itself scores them."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from obx.backends.monotone import MonotoneClaim
from obx.backends.pairs import Pair
from obx.base.batches import batches
from obx.base.deadline import Deadline, OutOfTime
from obx.context.context import Context
from obx.models.forms import Floats
from obx.prove.prover import distinctions_in
from obx.space.attributes import Instance
from obx.space.cells import Cells
from obx.space.formulas import all_of, holds
from obx.space.population import Population
from obx.space.valuesets import MISSING, ValueSet
from obx.validate.monotonicity.scores import ClassScore

# So many values are tried for a row.
_MOST_VALUES = 300
# A float64 score may be the sum of thousands of trees, each with its rounding.
_FINEST_SHARE = 1e-12


@dataclass(frozen=True)
class Count:
    """So many `rows` were tried. Each that fails has a pair in `failures`, the worst first."""

    rows: int
    failures: tuple[Pair, ...]


def count_failures(
    context: Context, claim: MonotoneClaim, data: Population, most_scored: int, deadline: Deadline
) -> Count:
    """A long table is sampled, so that the model scores about so many instances. The count stops
    at the deadline."""
    ordered = context.space.within(claim.position, _ordered_values(context, claim))
    numbers = np.flatnonzero(data.meets(all_of([claim.where, ordered])))
    keys = _values_to_try(context, claim, data)
    sample = numbers[:: len(numbers) * len(keys) // most_scored + 1]
    cells_of_a_row = (len(keys) + 1) * len(context.space.attributes)
    tried, failures = 0, list[tuple[float, Pair]]()
    with suppress(OutOfTime):
        for part in batches(len(sample), cells_of_a_row, deadline):
            rows = list(data.take(sample[part]))
            failures += _failures(context, claim, rows, keys)
            tried += len(rows)
    return Count(tried, tuple(pair for _, pair in sorted(failures, reverse=True)))


def _ordered_values(context: Context, claim: MonotoneClaim) -> ValueSet:
    return ValueSet.of(*claim.order) or context.space.attributes[claim.position].domain.present


def _values_to_try(context: Context, claim: MonotoneClaim, data: Population) -> Sequence[int]:
    """The listed categories, or one of the data's numbers from each cell."""
    if claim.order:
        return claim.order
    keys = [key for key in data.keys[claim.position] if key != MISSING]
    cells = context.cells(claim.position)
    of_where = distinctions_in([claim.where], claim.position)
    if cells is not None and of_where is not None:
        finer = Cells.cut(cells.domain, of_where)
        keys = list({(cells.index(key), finer.index(key)): key for key in keys}.values())
    return keys[:: len(keys) // _MOST_VALUES + 1]


def _failures(
    context: Context, claim: MonotoneClaim, rows: Sequence[Instance], keys: Sequence[int]
) -> Iterator[tuple[float, Pair]]:
    """For each row that fails, its largest loss and the pair that shows it."""
    at, width = claim.position, len(keys) + 1
    # Each row comes first as it is, and then with each of the keys.
    variants = [(*row[:at], key, *row[at + 1 :]) for row in rows for key in (row[at], *keys)]
    scores = ClassScore(context.model, claim.predicted)(variants).reshape(-1, width)

    rising = claim.order or sorted({variant[at] for variant in variants})
    rank_of = {key: rank for rank, key in enumerate(rising)}
    ranks = np.reshape([rank_of[variant[at]] for variant in variants], scores.shape)
    directions = np.sign(ranks - ranks[:, :1])

    given = all_of([claim.where, *(assumed.formula for assumed in context.space.assumptions)])
    is_possible = np.reshape([holds(given, variant) for variant in variants], scores.shape)
    losses = np.where(is_possible, claim.sign * directions * (scores[:, :1] - scores), 0)

    for index in np.flatnonzero(losses.max(axis=1) > _rounding(scores)).tolist():
        worst = int(losses[index].argmax())
        row, other = rows[index], variants[index * width + worst]
        yield losses[index, worst], (row, other) if directions[index, worst] > 0 else (other, row)


def _rounding(scores: Floats) -> float:
    """A smaller difference between these scores may be the library's rounding."""
    share = max(float(np.finfo(scores.dtype).resolution), _FINEST_SHARE)
    return share * float(np.abs(scores[np.isfinite(scores)]).max(initial=0))
