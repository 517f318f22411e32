"""Counting, by proof, the rows that terms explain."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from obx.base.deadline import Deadline, Undecided
from obx.context.context import Context
from obx.explain.options import ExplainOptions
from obx.solvers.deletion import delete_needless
from obx.space.attributes import Instance
from obx.space.formulas import Formula, holds, positions
from obx.space.population import Population

_ORDERING_ROWS = 300


@dataclass(frozen=True)
class RowWithTerms:
    """A row, with its class and its terms."""

    instance: Instance
    predicted: int
    terms: tuple[Formula, ...]


class SufficiencyOracle:
    """Asks the prover whether terms decide a row, once for all rows with the same terms."""

    def __init__(self, context: Context, options: ExplainOptions) -> None:
        self._context, self._prover = context, context.prover()
        distinct = context.vocabulary.distinct(options.terms)
        self._formulas = [f for f in distinct if options.excluded.isdisjoint(positions(f))]
        self._known: dict[tuple[int, ...], bool] = {}

    def with_terms(self, instances: Sequence[Instance]) -> list[RowWithTerms]:
        population = Population(instances, len(self._context.space.attributes))
        terms: list[list[Formula]] = [[] for _ in instances]
        for formula in self._formulas:
            for row in population.meets(formula).nonzero()[0].tolist():
                terms[row].append(formula)
        predictions = self._context.model.form.predict(instances) if instances else []
        return list(map(RowWithTerms, instances, predictions, map(tuple, terms)))

    def verdict(self, row: RowWithTerms, deadline: Deadline) -> bool | None:
        """Whether the row's terms decide; None if that is unknown."""
        try:
            return self.is_explained(row, (), deadline)
        except Undecided:
            return None

    def is_explained(self, row: RowWithTerms, more: Sequence[Formula], deadline: Deadline) -> bool:
        """Whether the row's terms decide, together with these other terms of its own."""
        formulas = [*row.terms, *more]
        # The formulas outlive the oracle's use, and are slow to hash.
        key = (row.predicted, *map(id, formulas))
        if key not in self._known:
            deadline.check()
            rivals = self._prover.others(row.predicted)
            self._known[key] = self._prover.find(formulas, rivals, deadline, row.instance) is None
        return self._known[key]


class ProvedGains:
    """For each row, the first of the new terms with which it is explained."""

    def __init__(
        self,
        oracle: SufficiencyOracle,
        gaps: Sequence[RowWithTerms],
        formulas: Sequence[Formula],
        deadline: Deadline,
    ) -> None:
        self._oracle, self._formulas, self._deadline = oracle, formulas, deadline
        # Each row that is proved, with its new terms up to the one that settles it.
        self._settled: list[tuple[RowWithTerms, list[int]]] = []
        self.unknown = 0
        for gap in gaps:
            own = [index for index, f in enumerate(formulas) if holds(f, gap.instance)]
            try:
                if own and self._suffice(gap, own):
                    self._settled.append((gap, self._shortest_prefix(gap, own)))
            except Undecided:
                self.unknown += 1

    def gains(self) -> dict[int, Counter[int]]:
        """By the index of each term that some proof needs, the rows that it settles."""
        gains = {index: Counter[int]() for index in range(len(self._formulas))}
        for gap, own in self._settled:
            gains[own[-1]][gap.predicted] += 1
        for index in [index for index in reversed(gains) if not gains[index]]:
            users = [(gap, own) for gap, own in self._settled if index in own]
            with suppress(Undecided):
                if all(self._suffice(gap, [i for i in own if i != index]) for gap, own in users):
                    del gains[index]
                    for _, own in users:
                        own.remove(index)
        return gains

    def _shortest_prefix(self, gap: RowWithTerms, own: list[int]) -> list[int]:
        lengths = range(1, len(own))
        shorter = bisect_left(lengths, True, key=lambda n: self._suffice(gap, own[:n]))
        return own[: shorter + 1]

    def _suffice(self, gap: RowWithTerms, indices: Sequence[int]) -> bool:
        more = [self._formulas[index] for index in indices]
        return self._oracle.is_explained(gap, more, self._deadline)


def useful_first(
    oracle: SufficiencyOracle,
    gaps: Sequence[RowWithTerms],
    formulas: Sequence[Formula],
    deadline: Deadline,
) -> list[int]:
    """An order of the new terms in which few of them explain many rows, going by a sample."""

    def suffice(gap: RowWithTerms, indices: list[int], _: object = None) -> bool:
        return oracle.is_explained(gap, [formulas[index] for index in indices[::-1]], deadline)

    needs: Counter[frozenset[int]] = Counter()
    for gap in gaps[:_ORDERING_ROWS]:
        with suppress(Undecided):
            own = [index for index, f in enumerate(formulas) if holds(f, gap.instance)][::-1]
            if suffice(gap, own):
                needs[frozenset(delete_needless(own, partial(suffice, gap)))] += 1
    order: list[int] = []
    while needs:
        step = max(needs, key=lambda own: sum(needs[n] for n in needs if n <= own) / len(own))
        order += sorted(step)
        needs = Counter(need - step for need in needs.elements() if need - step)
    return order + [index for index in range(len(formulas)) if index not in order]
