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
from obx.space.donors import Donation, Donors, given
from obx.space.formulas import ALWAYS, Formula, all_of, holds
from obx.space.population import Population
from obx.space.valuesets import ValueSet
from obx.validate.monotonicity.scores import ClassScore

# So many values are tried for a row.
_MOST_VALUES = 300
# Fewer without proofs, where more rows are worth more.
_MOST_MEASURED_VALUES = 40
_DONORS_OF_A_SIDE = 10
# A float64 score may be the sum of thousands of trees, each with its rounding.
_FINEST_SHARE = 1e-12


@dataclass(frozen=True)
class Count:
    """So many `rows` were tried. Each that fails has a pair in `failures`, the worst first. Other
    values were tried so many times in all."""

    rows: int
    failures: tuple[Pair, ...]
    tries: int


def count_failures(
    context: Context, claim: MonotoneClaim, data: Population, most_scored: int, deadline: Deadline
) -> Count:
    """A long table is sampled, so that the model scores about so many instances. The count stops
    at the deadline."""
    numbers = np.flatnonzero(data.meets(all_of([claim.where, _in_the_order(context, claim)])))
    donations = _values_to_try(context, claim, data)
    sample = numbers[:: len(numbers) * len(donations) // most_scored + 1]
    cells_of_a_row = (len(donations) + 1) * len(context.space.attributes)
    tried, failures = 0, list[tuple[float, Pair]]()
    with suppress(OutOfTime):
        for part in batches(len(sample), cells_of_a_row, deadline):
            rows = list(data.take(sample[part]))
            failures += _failures(context, claim, rows, donations)
            tried += len(rows)
    worst_first = tuple(pair for _, pair in sorted(failures, reverse=True))
    return Count(tried, worst_first, tried * len(donations))


def _in_the_order(context: Context, claim: MonotoneClaim) -> Formula:
    if claim.term is not None:
        return ALWAYS
    regular = context.space.attributes[claim.position].regular
    return context.space.within(claim.position, ValueSet.of(*claim.order) or regular)


def _values_to_try(context: Context, claim: MonotoneClaim, data: Population) -> list[Donation]:
    """For a term, those of some rows with it, and of some without."""
    if claim.term is None:
        return [{claim.position: key} for key in _keys_to_try(context, claim, data)]
    has_term = data.meets(claim.term)
    sides = (Donors.among(data, chosen, claim.positions) for chosen in (~has_term, has_term))
    return [donation for side in sides for donation in side.thinned(_DONORS_OF_A_SIDE)]


def _ranks(claim: MonotoneClaim, instances: Sequence[Instance]) -> list[int]:
    """The place of each in the claim's order."""
    if claim.term is not None:
        return [holds(claim.term, instance) for instance in instances]
    keys = [instance[claim.position] for instance in instances]
    rank_of = {key: rank for rank, key in enumerate(claim.order or sorted(set(keys)))}
    return [rank_of[key] for key in keys]


def _keys_to_try(context: Context, claim: MonotoneClaim, data: Population) -> Sequence[int]:
    """The listed categories, or one of the data's numbers from each cell."""
    if claim.order:
        return claim.order
    regular = context.space.attributes[claim.position].regular
    keys = [key for key in data.keys[claim.position] if key in regular]
    cells = context.cells(claim.position) if context.proofs else None
    of_where = distinctions_in([claim.where], claim.position)
    if cells is not None and of_where is not None:
        finer = Cells.cut(cells.domain, of_where)
        keys = list({(cells.index(key), finer.index(key)): key for key in keys}.values())
    most = _MOST_VALUES if context.proofs else _MOST_MEASURED_VALUES
    return list(dict.fromkeys([*keys[:: len(keys) // most + 1], *keys[-1:]]))


def _failures(
    context: Context, claim: MonotoneClaim, rows: Sequence[Instance], donations: Sequence[Donation]
) -> Iterator[tuple[float, Pair]]:
    """For each row that fails, its largest loss and the pair that shows it."""
    width = len(donations) + 1
    # Each row comes first as it is, and then with each of the values. Its other codes are dropped,
    # so that they have no say in whether it has a term.
    rows = list(map(context.space.without_other_codes, rows)) if claim.term else rows
    variants = [given(row, donation) for row in rows for donation in ({}, *donations)]
    scores = ClassScore(context.model, claim.predicted)(variants).reshape(-1, width)

    ranks = np.array(_ranks(claim, variants), int).reshape(scores.shape)
    directions = np.sign(ranks - ranks[:, :1])

    granted = all_of([claim.where, *(assumed.formula for assumed in context.space.assumptions)])
    following = [all_of(own.beside(row) for own in claim.followers) for row in rows]
    meets = [
        holds(following[index // width], variant) and holds(granted, variant)
        for index, variant in enumerate(variants)
    ]
    is_possible = np.reshape(meets, scores.shape)
    losses = np.where(is_possible, claim.sign * directions * (scores[:, :1] - scores), 0)

    for index in np.flatnonzero(losses.max(axis=1) > _rounding(scores)).tolist():
        worst = int(losses[index].argmax())
        row, other = rows[index], variants[index * width + worst]
        yield losses[index, worst], (row, other) if directions[index, worst] > 0 else (other, row)


def _rounding(scores: Floats) -> float:
    """A smaller difference between these scores may be the library's rounding."""
    share = max(float(np.finfo(scores.dtype).resolution), _FINEST_SHARE)
    return share * float(np.abs(scores[np.isfinite(scores)]).max(initial=0))
