"""Explaining many rows, with what one row's proof tells about the others.

A proof in terms alone, and its being best, carry over to every row that it covers. A proof with
conditions covers a row too, but does not settle its status: that takes a counterexample with all
of that row's terms. That a list is complete never carries over.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from obx.base.deadline import Deadline, raise_if_cancelled
from obx.context.confirming import confirm
from obx.context.context import Context
from obx.explain.explanations import RowExplanations
from obx.explain.options import ExplainOptions
from obx.explain.search import explain
from obx.prove.prover import Prover
from obx.space.attributes import Instance
from obx.space.formulas import holds, positions
from obx.space.population import Population
from obx.spec.conjunctions import Conjunction

# Each index forgets its oldest entries past this many, so memory and look-ups stay bounded.
_INDEX_SIZE = 8192

Bits = NDArray[np.uint64]
T = TypeVar("T")


class _SetIndex(Generic[T]):
    """Things indexed by sets of terms."""

    def __init__(self, words: int) -> None:
        self._sets = np.zeros((words, _INDEX_SIZE), dtype=np.uint64)
        self._things: list[T] = []
        self._added = 0

    def add(self, terms: Bits, thing: T) -> None:
        slot = self._added % _INDEX_SIZE
        self._sets[:, slot], self._things[slot : slot + 1] = terms, [thing]
        self._added += 1

    def under_subsets(self, terms: Bits) -> Iterator[T]:
        return self._where_empty(self._sets[:, : len(self._things)] & ~terms[:, None])

    def under_supersets(self, terms: Bits) -> Iterator[T]:
        return self._where_empty(~self._sets[:, : len(self._things)] & terms[:, None])

    def _where_empty(self, differences: Bits) -> Iterator[T]:
        return (self._things[slot] for slot in np.flatnonzero(~differences.any(axis=0)))


class SharedProofs:
    """What one worker has proved so far, by the predicted class."""

    def __init__(self, context: Context, options: ExplainOptions, timeout: float | None) -> None:
        self._context, self._timeout = context, timeout
        self._options = replace(options, settle_completeness=options.limit != 1)
        distinct = context.vocabulary.distinct(options.terms)
        self._formulas = [f for f in distinct if options.excluded.isdisjoint(positions(f))]
        self._index = {distinct[formula]: index for index, formula in enumerate(self._formulas)}
        self._words = len(self._formulas) // 64 + 1
        classes = range(len(context.model.classes))
        self._in_terms = [_SetIndex[Conjunction](self._words) for _ in classes]
        self._with_conditions = [_SetIndex[Conjunction](self._words) for _ in classes]
        self._counterexamples = [_SetIndex[Instance](self._words) for _ in classes]
        context.prepare()

    def __call__(self, instances: Sequence[Instance]) -> list[RowExplanations]:
        context = self._context
        population = Population(instances, len(context.space.attributes))
        has = np.zeros((len(instances), 64 * self._words), dtype=bool)
        for index, formula in enumerate(self._formulas):
            has[:, index] = population.meets(formula)
        rows = zip(instances, context.model.form.predict(instances), _packed(has), strict=True)
        prover = context.prover()
        outcomes = [self._explain(prover, *row) for row in rows]
        if shown := dict.fromkeys(f.counterexample for f in outcomes if f.counterexample):
            confirm(context, list(shown))
        return outcomes

    def _explain(
        self, prover: Prover, instance: Instance, predicted: int, terms: Bits
    ) -> RowExplanations:
        if proof := next(self._in_terms[predicted].under_subsets(terms), None):
            return RowExplanations(instance, predicted, "explained", conjunctions=(proof,))
        candidates = self._with_conditions[predicted].under_subsets(terms)
        covering = (c for c in candidates if all(holds(part, instance) for part in c.conditions))
        fallback = next(covering, None)
        if fallback and (
            other := next(self._counterexamples[predicted].under_supersets(terms), None)
        ):
            return RowExplanations(
                instance, predicted, "needs_conditions", True, (fallback,), other
            )

        deadline = Deadline(self._timeout)
        found = explain(
            self._context, instance, predicted, self._options, deadline, prover, fallback
        )
        raise_if_cancelled()
        if found.unsettled is None:
            self._remember(found, fallback)
        return found

    def _remember(self, found: RowExplanations, fallback: Conjunction | None) -> None:
        proofs = [c for c in found.conjunctions if c is not fallback]
        if found.status == "explained" and self._options.limit == 1:
            self._in_terms[found.predicted].add(self._terms_of(proofs[0]), proofs[0])
        elif found.status == "needs_conditions" and (other := found.counterexample):
            profile = [i for i, formula in enumerate(self._formulas) if holds(formula, other)]
            self._counterexamples[found.predicted].add(self._bits(profile), other)
            for proof in proofs:
                self._with_conditions[found.predicted].add(self._terms_of(proof), proof)

    def _terms_of(self, conjunction: Conjunction) -> Bits:
        return self._bits([self._index[term] for term in conjunction.terms])

    def _bits(self, indices: list[int]) -> Bits:
        has = np.zeros(64 * self._words, dtype=bool)
        has[indices] = True
        return _packed(has)


def _packed(has: NDArray[np.bool_]) -> Bits:
    return np.packbits(has, axis=-1).view(np.uint64)
