"""A model's summary and the suggested terms, told in words."""

from collections.abc import Iterator

from obx.context.context import Context
from obx.present.reasons import rule_item
from obx.present.wording import CUT_SHORT, class_name, conjunction_text
from obx.results.blocks import Block, Heading, Item, Items, Paragraph, Table, caveats_blocks
from obx.results.phrases import counted, listed, percent
from obx.review.suggestions.advice import Advice
from obx.review.summary import Overview
from obx.space.spelling import spell_value

STATUS_WORDS = {
    "explained": "in terms alone",
    "needs_conditions": "with conditions",
    "needs_excluded": "only with excluded attributes",
    "unknown": "unknown",
    "invalid": "invalid",
}


def overview_blocks(context: Context, overview: Overview) -> Iterator[Block]:
    statuses = overview.statuses
    tally = [f"{statuses[key]:,} {words}" for key, words in STATUS_WORDS.items() if statuses[key]]
    yield Heading(f"{counted(statuses.total(), 'row')}{': ' if tally else ''}{listed(tally)}.")
    for own in (own for own in overview.classes if own.rows):
        yield Heading(
            f"Prediction {class_name(context, own.predicted)}: {counted(own.rows, 'row')}, "
            f"{own.statuses['explained']:,} in terms alone. The list covers {own.covered:,} "
            f"({percent(own.covered, own.rows)})."
        )
        items = tuple(
            Item(
                conjunction_text(context, cover.conjunction, None),
                (
                    f"covers {counted(cover.rows, 'row')}, {cover.new:,} of them new",
                    *([CUT_SHORT] if cover.conjunction.unsettled else []),
                ),
            )
            for cover in own.covers
        )
        if items:
            yield Items(items, numbered=True)
        if own.rules:
            yield Paragraph("Short rules for it:")
            yield Items(tuple(rule_item(context, rule) for rule in own.rules))
    if overview.gaps:
        yield Heading("Where the terms fell short:")
        attributes = context.space.attributes
        gaps = tuple((attributes[position].name, f"{rows:,}") for position, rows in overview.gaps)
        yield Table(("attribute", "rows with a condition on it"), gaps)
    yield from caveats_blocks(context.caveats())


def advice_notes(advice: Advice, invalid: int) -> Iterator[str]:
    """What the figures leave out."""
    if invalid:
        yield f"Left out: {counted(invalid, 'invalid row')}."
    if advice.unknown:
        yield f"Undecided, and not counted as explained: {counted(advice.unknown, 'row')}."
    if advice.aim == "reasons":
        yield "These aim at short reasons. The counts are measured, and prove nothing."
    if advice.is_fallback:
        yield "No new terms were found that prove more of the rows."
    if not advice.finished:
        yield "The search is unfinished, so more time may find better terms."


def advice_text(context: Context, advice: Advice, invalid: int) -> str:
    """Lines for a specification, with all else as comments."""
    rows, before, after = advice.rows, advice.before, advice.after
    header = [
        f"In terms alone: {before.total():,} of {counted(rows.total(), 'row')} now, and "
        f"{after.total():,} with {counted(len(advice.terms), 'new term')}.",
        *(
            f"  {spell_value(label)}: {before[index]:,} of {rows[index]:,} now, "
            f"and then {after[index]:,}"
            for index, label in enumerate(context.model.classes)
            if rows[index]
        ),
        *advice_notes(advice, invalid),
    ]
    terms = (f"# {gain_text(advice, t.gains.total())}\n{t.lines.text}" for t in advice.terms)
    return "\n\n".join(["\n".join(f"# {line}" for line in header), *terms])


def gain_text(advice: Advice, gain: int) -> str:
    if gain and advice.aim == "reasons":
        return f"Puts the reasons of {counted(gain, 'more row')} wholly in terms."
    return f"Proved to explain {counted(gain, 'more row')}." if gain else "Later terms need this."
