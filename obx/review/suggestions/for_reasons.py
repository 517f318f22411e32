"""Terms for short reasons: the raw conditions that most rows' reasons need, each given a name."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

from obx.base.deadline import Deadline, OutOfTime
from obx.context.context import Context
from obx.explain.search import ExplainOptions
from obx.reasons.candidates import conjunction_of
from obx.reasons.finder import ReasonFinder, ReasonOptions
from obx.review.suggestions.advice import Advice, Suggested
from obx.review.suggestions.lines import lines_for
from obx.space.attributes import Instance
from obx.space.formulas import Within

_BATCH = 100


def advise_reasons(
    context: Context,
    rows: Sequence[Instance],
    options: ExplainOptions,
    limit: int,
    deadline: Deadline,
) -> Advice:
    """The context's data are the rows that reasons are measured on."""
    predictions = context.model.form.predict(rows) if rows else []
    # The conditions that each row still needs; None for a row that has no reasons.
    needs: list[list[Within] | None] = []
    if rows:
        asked = ReasonOptions(terms=options.terms, excluded=options.excluded)
        with suppress(OutOfTime):
            finder = ReasonFinder(context, asked, None, ready_by=deadline)
            while len(needs) < len(rows):
                rules = finder.rules(rows[len(needs) : len(needs) + _BATCH], deadline)
                needs += ([*conjunction_of(rule).conditions] if rule else None for rule in rules)
    pairs = list(zip(needs, predictions, strict=False))
    before = Counter(predicted for need, predicted in pairs if need == [])
    gains: dict[Within, Counter[int]] = {}
    while len(gains) < limit and any(needs):
        credit: Counter[Within] = Counter()
        for need in filter(None, needs):
            credit.update(dict.fromkeys(need, 60 // len(need) ** 2))
        ((best, _),) = credit.most_common(1)
        gains[best] = Counter(predicted for need, predicted in pairs if need == [best])
        for need in filter(None, needs):
            need[:] = (condition for condition in need if condition != best)
    chosen = [(condition,) for condition in gains]
    while chosen and not gains[chosen[-1][0]]:
        chosen.pop()
    terms = tuple(map(Suggested, chosen, lines_for(context.spec, chosen), gains.values()))
    unknown = len(rows) - len(needs)
    return Advice(terms, Counter(predictions), before, unknown, not unknown, "reasons")
