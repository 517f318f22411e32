"""Terms for short reasons: the raw conditions that most rows' reasons need, each given a name."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

from obx.base.deadline import Deadline, OutOfTime
from obx.context.context import Context
from obx.explain.options import ExplainOptions
from obx.reasons.by_rule.finder import RuleFinder
from obx.reasons.options import ReasonOptions
from obx.reasons.parts import Part, conjunction_of
from obx.review.suggestions.result import NewTerm, Suggestions, suggestions_of
from obx.space.attributes import Instance
from obx.space.formulas import Within

_BATCH = 100
_FULL_CREDIT = 60


def suggest_for_reasons(
    context: Context,
    rows: Sequence[Instance],
    options: ExplainOptions,
    limit: int,
    deadline: Deadline,
) -> Suggestions:
    """The context's data are the rows that reasons are measured on."""
    predictions = context.model.form.predict(rows) if rows else []
    rules = _rules(context, rows, options, deadline)
    # Each row that has reasons: its class, and the conditions among them that have no name yet.
    unnamed = [
        (predicted, list(conjunction_of(rule).conditions))
        for rule, predicted in zip(rules, predictions, strict=False)
        if rule
    ]
    before = Counter(predicted for predicted, conditions in unnamed if not conditions)

    new_terms: list[NewTerm] = []
    while len(new_terms) < limit and (best := _most_needed([own for _, own in unnamed])):
        gains = Counter(predicted for predicted, conditions in unnamed if conditions == [best])
        new_terms.append(((best,), gains))
        unnamed = [(predicted, [c for c in own if c != best]) for predicted, own in unnamed]
    while new_terms and not new_terms[-1][1]:
        new_terms.pop()

    return suggestions_of(
        context,
        new_terms,
        aim="reasons",
        rows=Counter(predictions),
        before=before,
        unknown=len(rows) - len(rules),
        finished=len(rules) == len(rows),
        deadline=deadline,
    )


def _rules(
    context: Context, rows: Sequence[Instance], options: ExplainOptions, deadline: Deadline
) -> list[list[Part]]:
    """The rules of as many of the first rows as time allows."""
    if not rows:
        return []
    rules = []
    with suppress(OutOfTime):
        asked = ReasonOptions(terms=options.terms, excluded=options.excluded)
        finder = RuleFinder(context, asked, ready_by=deadline)
        for start in range(0, len(rows), _BATCH):
            rules += finder.rules(rows[start : start + _BATCH], deadline)
    return rules


def _most_needed(unnamed: Sequence[Sequence[Within]]) -> Within | None:
    """A row counts for more the fewer conditions it still needs."""
    credit: Counter[Within] = Counter()
    for conditions in unnamed:
        for condition in dict.fromkeys(conditions):
            credit[condition] += _FULL_CREDIT // len(conditions) ** 2
    return credit.most_common(1)[0][0] if credit else None
