"""A claim of monotonicity, tried on all instances and then on the real rows."""

from collections.abc import Iterator

from obx.backends.monotone import MonotoneClaim
from obx.backends.pairs import Pair
from obx.base.deadline import Deadline, Undecided
from obx.base.errors import QueryError
from obx.context.context import Context
from obx.present.wording import class_name, value_text, values_table
from obx.results.base import MeasurableResult, Outcome, frozen_result, known_truth, outcome_of_claim
from obx.results.blocks import Block, Heading, Paragraph, caveats_blocks
from obx.results.phrases import counted, no_answer, none_found, percent, told_apart
from obx.space.attributes import Category, Values
from obx.validate.monotonicity.counting import count_failures
from obx.validate.monotonicity.scores import ClassScore
from obx.validate.monotonicity.search import find_violation
from obx.validate.where import where_phrase

# The instances that the model scores for the count. After a proof, it is only a second opinion.
_SCORED_AFTER_A_PROOF = 30_000
_SCORED_OTHERWISE = 300_000
_MOST_SCORED_CELLS = 30_000_000
# With data, this share of the time goes to the search, and the rest to the count.
_SEARCH_SHARE = 0.8


@frozen_result
class Monotonicity(MeasurableResult):
    """`holds` is None if unknown. Where it is False, the `pair` has the lower value first, and the
    model gives these `scores` there. With data, of so many `rows` so many are `failing`.

    The claim is about the model's method `scored_by`; where that is None, about the class itself.
    """

    attribute: str
    direction: str
    prediction: Category
    where: str | None
    holds: bool | None
    pair: tuple[Values, Values] | None
    scores: tuple[float, float] | None
    pair_is_real: bool
    rows: int | None
    failing: int | None
    scored_by: str | None
    _context: Context
    _claim: MonotoneClaim
    _pair: Pair | None

    def __bool__(self) -> bool:
        return known_truth(self.holds, "holds", self.unsettled)

    def _outcome(self) -> Outcome:
        return outcome_of_claim(self.holds)

    def _blocks(self) -> Iterator[Block]:
        context, cause = self._context, self._higher_value()
        verb, effect = self._wrong_way()
        effect += where_phrase(self.where)
        if self.holds:
            rounding = ", but for rounding" if self.scored_by else ""
            yield Heading(f"Proved: {cause} never {verb}s {effect}{rounding}.")
        elif self._pair:
            yield Heading(f"Refuted: {cause} can {verb} {effect}.")
            yield Paragraph(self._about_the_pair())
            titles = ("without it", "with it") if self._claim.term else ("lower", "higher")
            yield values_table(context, dict(zip(titles, self._pair, strict=True)))
        elif self.measured:
            yield Heading(no_answer(f"of cases where {cause} {verb}s {effect}, {self.unsettled}"))
        else:
            yield Heading(no_answer(self.unsettled))
        if self.rows:
            share = "none"
            if self.failing:
                share = f"{self.failing:,} ({percent(self.failing, self.rows)})"
            yield Paragraph(f"Of {counted(self.rows, 'real row')} tried, it fails at {share}.")
        has_terms = self.where or self._claim.term
        yield from caveats_blocks(self.caveats if has_terms else context.caveats_without_terms())

    def _higher_value(self) -> str:
        context = self._context
        if self._claim.term is not None:
            return f"gaining “{context.spec.ontology.label(context.read_term(self.attribute))}”"
        attribute = context.space.attributes[self._claim.position]
        order = " < ".join(value_text(attribute, key) for key in self._claim.order)
        return f"a higher {attribute.title} ({order})" if order else f"a higher {attribute.title}"

    def _wrong_way(self) -> tuple[str, str]:
        """The verb and the object of what the claim rules out."""
        claim = self._claim
        name = class_name(self._context, claim.predicted)
        if self.scored_by is None:
            return "lose" if claim.is_increasing else "gain", f"the prediction {name}"
        if self._context.model.response is None:
            return "lower" if claim.is_increasing else "raise", f"the score of {name}"
        # Bands share one score, and the lowest band gains as that falls.
        must_rise = claim.is_increasing == (claim.predicted > 0)
        return "lower" if must_rise else "raise", "the model's score"

    def _about_the_pair(self) -> str:
        kind = "One of these two is a real row." if self.pair_is_real else "These two are invented."
        if not self.scores or not self._context.model.scored_by:
            return kind
        lower, higher = told_apart(*self.scores)
        return f"{kind} The score goes from {lower} to {higher}."


def monotone(
    context: Context, claim: MonotoneClaim, name: str, where: str | None, deadline: Deadline
) -> Monotonicity:
    """`name` is the claim's attribute or term, and `where` its query, as the user wrote them."""
    data, space = context.population, context.space
    pair, unsettled = None, None
    if context.proofs:
        try:
            pair = find_violation(context, claim, deadline.share(_SEARCH_SHARE if data else 1))
        except Undecided as undecided:
            unsettled = str(undecided)
    elif data is None:
        raise QueryError("without proofs, a claim is tried on the rows of data=")

    rows, failing, tries = None, None, None
    if data is not None:
        is_proved = context.proofs and pair is None and unsettled is None
        most_scored = _SCORED_AFTER_A_PROOF if is_proved else _SCORED_OTHERWISE
        most_scored = min(most_scored, _MOST_SCORED_CELLS // len(space.attributes))
        count = count_failures(context, claim, data, most_scored, deadline)
        rows, failing = count.rows, len(count.failures)
        if not context.proofs:
            tries, unsettled = count.tries, none_found(count.tries)
        if count.failures:
            pair, unsettled = count.failures[0], None

    score = ClassScore(context.model, claim.predicted)
    return Monotonicity(
        attribute=name,
        direction="increasing" if claim.is_increasing else "decreasing",
        prediction=context.model.classes[claim.predicted],
        where=where,
        holds=None if unsettled else pair is None,
        pair=(space.values(pair[0]), space.values(pair[1])) if pair else None,
        scores=tuple(score.shown(pair).tolist()) if pair else None,
        pair_is_real=bool(failing),
        rows=rows,
        failing=failing,
        scored_by=score.method,
        measured=not context.proofs,
        tries=tries,
        caveats=context.caveats(),
        unsettled=unsettled,
        _context=context,
        _claim=claim,
        _pair=pair,
    )
