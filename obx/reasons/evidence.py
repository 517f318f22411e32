"""The data, as half to choose rules on and half to measure them on."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import betaincinv

from obx.base.errors import QueryError
from obx.explain.context import Context
from obx.reasons.candidates import candidates
from obx.space.attributes import Instance
from obx.space.formulas import Formula, all_of
from obx.space.population import Mask, Population
from obx.spec.vocabulary import TermKind

# The search sees about so many rows. A small table is made up to that by rows that each take a
# share of their cells from other rows; those count in no figure that is reported.
_SEARCHED_ROWS, _MIXED_SHARE = 10_000, 0.3
_CONFIDENCE = 0.95

Bits = NDArray[np.uint64]


@dataclass(frozen=True)
class Precision:
    """Of so many `rows`, the share with the prediction, and its Clopper-Pearson interval."""

    estimate: float
    low: float
    high: float
    rows: int

    @staticmethod
    def of(hits: int, rows: int) -> "Precision | None":
        tail = (1 - _CONFIDENCE) / 2
        low = float(betaincinv(hits, rows - hits + 1, tail)) if hits else 0.0
        high = float(betaincinv(hits + 1, rows - hits, 1 - tail)) if hits < rows else 1.0
        return Precision(hits / rows, low, high, rows) if rows else None


class Evidence:
    """`has` holds, for each of the `parts`, a bit for each of the `searched` rows; `gets` does so
    for each class. The first of those rows are the `donors`, which are real."""

    def __init__(self, context: Context, kind: TermKind) -> None:
        if not context.population:
            raise QueryError(
                "reasons need data: their precision is counted on real rows. Pass a table of valid "
                "rows as data= (--data); a proof from explain needs none"
            )
        self.rows, self.predictions = context.population, context.predictions
        order = np.random.default_rng(0).permutation(len(self.rows))
        chosen = order[: min((len(order) + 1) // 2, 2 * _SEARCHED_ROWS)]
        self.is_held_out = np.ones(len(order), bool)
        self.is_held_out[chosen] = False
        self.donors = self.rows.taking(chosen)
        self.searched = _with_mixtures(context, self.donors)
        mixtures = list(self.searched.taking(np.arange(len(chosen), len(self.searched))))
        predicted = context.model.form.predict(mixtures) if mixtures else []
        self.labels = np.append(self.predictions[chosen], predicted).astype(int)
        self.parts = list(candidates(context, kind, self.donors))
        self.has = packed(
            [self.searched.meets(part.formula) for part in self.parts], len(self.labels)
        )
        self.gets = packed(
            [self.labels == k for k in range(len(context.model.classes))], len(self.labels)
        )
        self.mean_scores = context.model.scores(
            list(self.donors.taking(np.arange(len(chosen))[:500]))
        ).mean(axis=0)

    def precision(self, met: Mask, predicted: int, row: Instance | None) -> Precision | None:
        """The row that the rule was chosen for is no evidence for it, so it does not count."""
        counted = met & self.is_held_out
        rows, hits = int(counted.sum()), int((self.predictions[counted] == predicted).sum())
        own = row is not None and bool((counted & self.rows.equals(row)).any())
        return Precision.of(hits - own, rows - own)

    def searched_exception(self, formula: Formula, predicted: int) -> Instance | None:
        others = np.flatnonzero(self.searched.meets(formula) & (self.labels != predicted))
        return self.searched[others[0]] if len(others) else None


def evidence_of(context: Context, kind: TermKind) -> Evidence:
    if ("evidence", kind) not in context.cache:
        context.cache["evidence", kind] = Evidence(context, kind)
    return context.cache["evidence", kind]


def packed(masks: list[Mask], rows: int) -> Bits:
    padded = np.zeros((len(masks), -(-rows // 64) * 64), bool)
    padded[:, :rows] = np.reshape(masks, (len(masks), rows))
    return np.packbits(padded, axis=1).view(np.uint64)


def _with_mixtures(context: Context, real: Population) -> Population:
    if len(real) >= _SEARCHED_ROWS / 2:
        return real
    random, shape = np.random.default_rng(1), (_SEARCHED_ROWS - len(real), len(real.keys))
    own = random.integers(len(real), size=(shape[0], 1))
    other = random.integers(len(real), size=shape)
    sources = np.where(random.random(shape) < _MIXED_SHARE, other, own)
    everything = real.taking(np.vstack([np.indices((len(real), shape[1]))[0], sources]))
    assumed = all_of(assumption.formula for assumption in context.space.assumptions)
    return everything.taking(np.flatnonzero(everything.meets(assumed)))
