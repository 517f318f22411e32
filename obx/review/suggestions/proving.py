"""Counting, by proof, the rows that terms explain."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from obx.base.deadline import Deadline, Undecided
from obx.context.context import Context
from obx.explain.options import ExplainOptions
from obx.solvers.deletion import delete_needless
from obx.space.attributes import Instance
from obx.space.formulas import AllOf, Formula, holds, positions
from obx.space.population import Population

# The new terms are put in order by what so many rows need.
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
        self._context = context
        self._prover = context.prover()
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
        return [
            RowWithTerms(instance, predicted, tuple(own))
            for instance, predicted, own in zip(instances, predictions, terms, strict=True)
        ]

    def verdict(self, row: RowWithTerms, deadline: Deadline) -> bool | None:
        """Whether the row's terms decide its class; None if that is unknown."""
        try:
            return self.is_explained(row, (), deadline)
        except Undecided:
            return None

    def is_explained(self, row: RowWithTerms, more: Sequence[Formula], deadline: Deadline) -> bool:
        """Whether the row's terms decide its class, together with `more` terms that it has."""
        formulas = [*row.terms, *more]
        # Formulas are slow to hash. Their ids are safe, since callers keep them alive meanwhile.
        key = (row.predicted, *map(id, formulas))
        if key not in self._known:
            deadline.check()
            self._known[key] = not self._has_exception(row, formulas, deadline)
        return self._known[key]

    def _has_exception(
        self, row: RowWithTerms, formulas: list[Formula], deadline: Deadline
    ) -> bool:
        """A row of the data is one far more cheaply than the prover finds one."""
        if data := self._context.population:
            predictions = self._context.predictions_by(deadline)[data.meets(AllOf(tuple(formulas)))]
            if (predictions != row.predicted).any():
                return True
        rivals = self._prover.other_classes(row.predicted)
        return self._prover.find(formulas, rivals, deadline, row.instance) is not None


class ProvedGains:
    """Credits each row to the new term that completes its proof, as terms are added in order.

    `unknown` counts the rows that were left undecided.
    """

    def __init__(
        self,
        oracle: SufficiencyOracle,
        gaps: Sequence[RowWithTerms],
        formulas: Sequence[Formula],
        deadline: Deadline,
    ) -> None:
        self._oracle = oracle
        self._formulas = formulas
        self._deadline = deadline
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
        """For each term's index, the number of rows of each class that the term settles.

        A term that settles no row is left out, unless some row's proof needs it.
        """
        gains = {index: Counter[int]() for index in range(len(self._formulas))}
        for gap, own in self._settled:
            gains[own[-1]][gap.predicted] += 1
        settling_none = [index for index in reversed(gains) if not gains[index]]
        for index in settling_none:
            with suppress(Undecided):
                if self._try_dropping(index):
                    del gains[index]
        return gains

    def _try_dropping(self, index: int) -> bool:
        """Take a term out of every proof that has it, if all of them hold without it."""
        proofs = [(gap, own) for gap, own in self._settled if index in own]
        for gap, own in proofs:
            if not self._suffice(gap, [other for other in own if other != index]):
                return False
        for _, own in proofs:
            own.remove(index)
        return True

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
    # How many rows need each set of terms.
    needs: Counter[frozenset[int]] = Counter()
    for gap in gaps[:_ORDERING_ROWS]:
        with suppress(Undecided):
            needed = _needed_terms(oracle, gap, formulas, deadline)
            if needed is not None:
                needs[needed] += 1

    def rows_per_term(terms: frozenset[int]) -> float:
        return sum(rows for needed, rows in needs.items() if needed <= terms) / len(terms)

    order: list[int] = []
    while needs:
        best = max(needs, key=rows_per_term)
        order += sorted(best)
        needs = Counter(needed - best for needed in needs.elements() if needed - best)
    return order + [index for index in range(len(formulas)) if index not in order]


def _needed_terms(
    oracle: SufficiencyOracle, gap: RowWithTerms, formulas: Sequence[Formula], deadline: Deadline
) -> frozenset[int] | None:
    """A minimal set of the new terms that explains the row, or None if even all of them do not."""

    def suffice(indices: list[int]) -> bool:
        return oracle.is_explained(gap, [formulas[index] for index in sorted(indices)], deadline)

    own = [index for index, formula in enumerate(formulas) if holds(formula, gap.instance)]
    if not suffice(own):
        return None
    latest_first = own[::-1]
    return frozenset(delete_needless(latest_first, lambda rest, _: suffice(rest)))
