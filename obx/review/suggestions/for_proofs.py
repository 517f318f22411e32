"""Terms for proofs, each with the number of rows that it is proved to add."""

import random
from collections import Counter
from collections.abc import Iterator, Sequence

from obx.base.batches import in_batches
from obx.base.deadline import Deadline, OutOfTime
from obx.context.context import Context
from obx.explain.explanations import RowExplanations
from obx.explain.options import ExplainOptions
from obx.review.suggestions.proving import (
    ProvedGains,
    RowWithTerms,
    SufficiencyOracle,
    useful_first,
)
from obx.review.suggestions.result import Suggestions, suggestions_of
from obx.space.attributes import Instance
from obx.space.formulas import Within, all_of, holds

# The search serves at most so many rows; of a smaller table, also variations on its rows, which
# keep the terms from fitting those rows alone.
MAX_ROWS_SEARCHED = 2000
_VARIATIONS_PER_ROW, _VARIED_SHARE = 4, 1 / 6

# Of the time that is left, the shares for finding the unexplained rows, then for the search, and
# then for putting the terms in order. The rest is for the proofs.
_SORTING_SHARE, _SEARCH_SHARE, _ORDERING_SHARE = 0.25, 0.6, 0.2


def suggest_for_proofs(
    context: Context,
    options: ExplainOptions,
    limit: int,
    intervals: int,
    deadline: Deadline,
    known: Sequence[RowExplanations] = (),
) -> Suggestions:
    """Terms for the rows of the context's data, of which some explanations may be `known`."""
    instances = list(context.population or ())
    random.Random(0).shuffle(instances)
    oracle = SufficiencyOracle(context, options)
    rows = oracle.with_terms(instances)
    verdicts = _whether_explained(oracle, rows, known, deadline.share(_SORTING_SHARE))
    explained = [row for row, verdict in zip(rows, verdicts, strict=True) if verdict]
    gaps = [row for row, verdict in zip(rows, verdicts, strict=True) if verdict is False]
    sizes = Counter(row.predicted for row in rows)

    found: list[tuple[Within, ...]] = []
    is_search_finished = True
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
            is_search_finished = False
        else:
            searched = served[:MAX_ROWS_SEARCHED]
            search = TermSearch(surrogate, searched, sizes, options.excluded, intervals)
            found = search.terms(limit, searching)
            is_search_finished = search.is_finished

    formulas = list(map(all_of, found))
    order = useful_first(oracle, gaps, formulas, deadline.share(_ORDERING_SHARE))
    proof = ProvedGains(oracle, gaps, [formulas[index] for index in order], deadline)
    new_terms = [(found[order[place]], gains) for place, gains in proof.gains().items()]
    unknown = verdicts.count(None) + proof.unknown
    return suggestions_of(
        context,
        new_terms,
        aim="proofs",
        rows=sizes,
        before=Counter(row.predicted for row in explained),
        unknown=unknown,
        finished=is_search_finished and not unknown,
        deadline=deadline,
    )


def _whether_explained(
    oracle: SufficiencyOracle,
    rows: Sequence[RowWithTerms],
    known: Sequence[RowExplanations],
    deadline: Deadline,
) -> list[bool | None]:
    """Whether each row's terms alone explain it; None if that is unknown."""
    settled = {own.instance: own.status == "explained" for own in known if own.status != "unknown"}
    return [
        settled[row.instance] if row.instance in settled else oracle.verdict(row, deadline)
        for row in rows
    ]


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
