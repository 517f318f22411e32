"""Without proofs: trying two models on real rows, and on mixtures of them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from obx.base.batches import batches
from obx.base.deadline import Deadline, OutOfTime
from obx.context.context import Context
from obx.space.formulas import Formula, all_of
from obx.space.population import Population
from obx.validate.comparison.search import Disagreement
from obx.validate.comparison.table import PredictedRow

_MIXTURES = 20_000
_MOST_MIXED_CELLS = 2_000_000


class Trial(NamedTuple):
    found: Disagreement | None
    tries: int
    cut_short: str | None = None


def try_models(
    old: Context, new: Context, where: Formula, known: Sequence[PredictedRow], deadline: Deadline
) -> Trial:
    """The `known` rows come first, then the data's, and then mixtures."""
    if differing := next((row for row in known if row.before != row.after), None):
        return Trial(Disagreement(differing.instance, is_real=True), len(known))
    width, tries = len(old.space.attributes), len(known)
    data = old.population or new.population or Population((row.instance for row in known), width)
    granted = all_of([where, *(assumption.formula for assumption in old.space.assumptions)])
    try:
        for rows, is_real in (data, True), (_mixtures(data), False):
            rows = rows.take(np.flatnonzero(rows.meets(granted)))
            for part in map(rows.part, batches(len(rows), width, deadline)):
                tries += len(part)
                differs = np.not_equal(old.model.form.predict(part), new.model.form.predict(part))
                for instance in part.take(np.flatnonzero(differs)):
                    # On its very boundary, a model may answer otherwise for one row alone.
                    if old.predict(instance) != new.predict(instance):
                        return Trial(Disagreement(instance, is_real), tries)
            deadline.check()
    except OutOfTime as stopped:
        return Trial(None, tries, str(stopped))
    return Trial(None, tries)


def _mixtures(data: Population) -> Population:
    """Each takes some of its values from one row, and the rest from another."""
    width = len(data.keys)
    size = min(_MIXTURES, _MOST_MIXED_CELLS // width) if data else 0
    random = np.random.default_rng(0)
    first, second = random.integers(max(len(data), 1), size=(2, size))
    shares = random.random(size)
    columns = [
        (keys, data.ranks_at(position)[np.where(random.random(size) < shares, first, second)])
        for position, keys in enumerate(data.keys)
    ]
    return Population.of_columns(size, columns)
