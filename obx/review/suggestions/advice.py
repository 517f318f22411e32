"""From a table to suggested terms, each with the number of rows that it is proved to add."""

import random
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from obx.base.batches import in_batches
from obx.base.deadline import Deadline, OutOfTime
from obx.context.context import Context
from obx.explain.explanations import RowExplanations
from obx.explain.search import ExplainOptions
from obx.review.suggestions.lines import Lines, lines_for
from obx.review.suggestions.proving import (
    ProvedGains,
    RowWithTerms,
    SufficiencyOracle,
    useful_first,
)
from obx.space.attributes import Instance
from obx.space.formulas import Within, all_of, holds

# The search serves at most so many rows; of a smaller table, also variations on its rows, which
# keep the terms from fitting those rows alone.
MAX_ROWS_SEARCHED = 2000
_VARIATIONS_PER_ROW, _VARIED_SHARE = 4, 1 / 6

# Of the time that is left, the shares for finding the unexplained rows, then for the search, and
# then for putting the terms in order. The rest is for the proofs.
_SORTING_SHARE, _SEARCH_SHARE, _ORDERING_SHARE = 0.25, 0.6, 0.2


@dataclass(frozen=True)
class Suggested:
    """`gains` counts by class the rows that this term explains, given the ones before it."""

    conditions: tuple[Within, ...]
    lines: Lines
    gains: Counter[int]


@dataclass(frozen=True)
class Advice:
    """Counts are by class: of proofs, or if that is the `aim`, of reasons that are wholly in terms.
    `unknown` rows were left undecided, before or after."""

    terms: tuple[Suggested, ...]
    rows: Counter[int]
    before: Counter[int]
    unknown: int
    finished: bool
    aim: Literal["proofs", "reasons"] = "proofs"
    is_fallback: bool = False

    @property
    def after(self) -> Counter[int]:
        return sum((term.gains for term in self.terms), self.before.copy())


def advise(
    context: Context,
    options: ExplainOptions,
    limit: int,
    intervals: int,
    deadline: Deadline,
    findings: Sequence[RowExplanations] = (),
) -> Advice:
    """Terms for the rows of the context's data. `findings` tell what is known of them already."""
    instances = list(context.population or ())
    random.Random(0).shuffle(instances)
    oracle = SufficiencyOracle(context, options)
    rows = oracle.with_terms(instances)
    sorting = deadline.share(_SORTING_SHARE)
    known = {f.instance: f.status == "explained" for f in findings if f.status != "unknown"}
    verdicts = [
        known[r.instance] if r.instance in known else oracle.verdict(r, sorting) for r in rows
    ]
    gaps = [row for row, verdict in zip(rows, verdicts, strict=True) if verdict is False]
    before = Counter(row.predicted for row, verdict in zip(rows, verdicts, strict=True) if verdict)
    sizes = Counter(row.predicted for row in rows)
    found: list[tuple[Within, ...]] = []
    finished = None not in verdicts
    if gaps and context.population and context.model.form.used - options.excluded:
        from obx.review.suggestions.search import TermSearch
        from obx.review.suggestions.surrogate import surrogate_of

        searching = deadline.share(_SEARCH_SHARE)
        try:
            served = [*gaps, *_unexplained_variations(context, oracle, instances, searching)]
            searching.check()
            surrogate = surrogate_of(context, context.population)
            searching.check()
        except OutOfTime:
            finished = False
        else:
            searched = served[:MAX_ROWS_SEARCHED]
            search = TermSearch(surrogate, searched, sizes, options.excluded, intervals)
            found = search.terms(limit, searching)
            finished &= search.is_finished
    formulas = list(map(all_of, found))
    order = useful_first(oracle, gaps, formulas, deadline.share(_ORDERING_SHARE))
    found = [found[index] for index in order]
    proof = ProvedGains(oracle, gaps, [formulas[index] for index in order], deadline)
    gains = proof.gains()
    lines = lines_for(context.spec, [found[index] for index in gains])
    terms = map(Suggested, (found[index] for index in gains), lines, gains.values())
    unknown = verdicts.count(None) + proof.unknown
    return Advice(tuple(terms), sizes, before, unknown, finished and not unknown)


def _unexplained_variations(
    context: Context, oracle: SufficiencyOracle, instances: Sequence[Instance], deadline: Deadline
) -> Iterator[RowWithTerms]:
    width = len(context.space.attributes)
    for batch in in_batches(_variations(context, instances), width, deadline):
        yield from (c for c in oracle.with_terms(batch) if oracle.verdict(c, deadline) is False)


def _variations(context: Context, instances: Sequence[Instance]) -> Iterator[Instance]:
    """Rows with a few values taken from other rows."""
    chance, width = random.Random(0), len(context.space.attributes)
    wanted = min(_VARIATIONS_PER_ROW * len(instances), MAX_ROWS_SEARCHED - len(instances))
    for _ in range(wanted):
        keys = list(chance.choice(instances))
        for position in chance.sample(range(width), max(1, round(width * _VARIED_SHARE))):
            keys[position] = chance.choice(instances)[position]
        if all(holds(assumed.formula, tuple(keys)) for assumed in context.space.assumptions):
            yield tuple(keys)
