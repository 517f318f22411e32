"""A validator's results, in words."""

from collections.abc import Iterator

from obx.backends.monotone import MonotoneClaim
from obx.context.context import Context
from obx.present.reasons import rule_item
from obx.present.results import values_table
from obx.present.wording import class_name, value_text
from obx.results.blocks import Block, Heading, Item, Items, Paragraph, Table, caveats_blocks
from obx.results.phrases import counted, no_answer, percent, told_apart
from obx.validate.comparison import Changes, Disagreement, caveats_of
from obx.validate.monotonicity.scores import ClassScore
from obx.validate.monotonicity.verdict import ClaimVerdict


def monotonicity_blocks(
    context: Context, result: ClaimVerdict, where: str | None
) -> Iterator[Block]:
    claim, among = result.claim, f" where {where}" if where else ""
    score = ClassScore(context.model, claim.predicted)
    cause, (verb, effect) = _higher_value(context, claim), _wrong_way(context, claim, score)
    if result.holds:
        rounding = ", but for rounding" if score.method else ""
        yield Heading(f"Proved: {cause} never {verb}s {effect}{among}{rounding}.")
    elif result.pair and result.scores:
        yield Heading(f"Refuted: {cause} can {verb} {effect}{among}.")
        kind = "One of these two is a real row." if result.failing else "These two are invented."
        lower, higher = told_apart(*result.scores)
        change = f" The score goes from {lower} to {higher}." if context.model.scored_by else ""
        yield Paragraph(kind + change)
        yield values_table(context, dict(zip(("lower", "higher"), result.pair, strict=True)))
    else:
        yield Heading(no_answer(result.unsettled))
    if result.rows:
        failing = result.failing or 0
        share = f"{failing:,} ({percent(failing, result.rows)})" if failing else "none"
        yield Paragraph(f"Of {counted(result.rows, 'real row')} tried, it fails at {share}.")
    yield from caveats_blocks(context.caveats() if where else context.caveats_without_terms())


def _higher_value(context: Context, claim: MonotoneClaim) -> str:
    attribute = context.space.attributes[claim.position]
    order = " < ".join(value_text(attribute, key) for key in claim.order)
    return f"a higher {attribute.name} ({order})" if order else f"a higher {attribute.name}"


def _wrong_way(context: Context, claim: MonotoneClaim, score: ClassScore) -> tuple[str, str]:
    """The verb and the object of what the claim rules out."""
    name = class_name(context, claim.predicted)
    if score.method is None:
        return "lose" if claim.is_increasing else "gain", f"the prediction {name}"
    if context.model.response is None:
        return "lower" if claim.is_increasing else "raise", f"the score of {name}"
    must_rise = claim.is_increasing == (claim.predicted > 0)
    return "lower" if must_rise else "raise", "the model's score"


def disagreement_blocks(
    old: Context, new: Context, result: Disagreement, where: str | None
) -> Iterator[Block]:
    among = f" where {where}" if where else ""
    if result.instance:
        before, after = (
            class_name(c, c.model.form.predict([result.instance])[0]) for c in (old, new)
        )
        kind = "real row" if result.is_real else "invented instance"
        yield Heading(f"The models can disagree{among}.")
        yield Paragraph(f"This {kind} gets {before} from the old one, and {after} from the new:")
        table = values_table(old, {kind: result.instance})
        yield Table(table.header, table.rows[:-1])
    elif result.can_differ is None:
        yield Heading(no_answer(result.unsettled))
    else:
        yield Heading(f"Proved: the models agree on every possible instance{among}.")
    if result.changes:
        yield from _changes_blocks(result.changes)
    if result.unsettled and result.can_differ is not None:
        yield Paragraph(f"This is unfinished: {result.unsettled}.")
    yield from caveats_blocks(caveats_of(old, new))


def _changes_blocks(changes: Changes) -> Iterator[Block]:
    count = len(changes.changed)
    yield Heading(f"{count:,} of {counted(changes.rows, 'row')} change class.")
    if changes.rules:
        yield Paragraph("Where they do, as measured on the table:")
        yield Items(tuple(rule_item(changes.about, rule) for rule in changes.rules))
    if changes.explanations:
        yield Paragraph("Under the new model, the old explanations of the first rows:")
        verdicts = {True: "still hold", False: "no longer hold", None: "are undecided"}
        for outcome, verdict in verdicts.items():
            if rows := [str(number) for number, _, held in changes.explanations if held is outcome]:
                yield Items((Item(f"{len(rows)} {verdict}", (f"rows {', '.join(rows)}",)),))
