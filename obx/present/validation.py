"""A validator's results, in words."""

from collections.abc import Iterator

from obx.explain.context import Context
from obx.present.blocks import Block, Heading, Item, Items, Paragraph, Table
from obx.present.reasons import rule_item
from obx.present.results import caveats_blocks, values_table
from obx.present.wording import class_name, counted, no_answer, percent
from obx.validate.comparison import Changes, Disagreement
from obx.validate.monotonicity import ClaimVerdict


def monotonicity_blocks(
    context: Context, result: ClaimVerdict, where: str | None
) -> Iterator[Block]:
    claim, among = result.claim, f" where {where}" if where else ""
    name = context.space.attributes[claim.position].name
    way = "lower" if claim.is_increasing else "raise"
    score = f"the score of {class_name(context, claim.predicted)}{among}"
    if result.holds:
        yield Heading(f"Proved: a higher {name} never {way}s {score}, but for rounding.")
    elif result.pair and result.scores:
        yield Heading(f"Refuted: a higher {name} can {way} {score}.")
        kind = "One of these two is a real row" if result.failing else "These two are invented"
        yield Paragraph(
            f"{kind}. The score goes from {result.scores[0]:.6g} to {result.scores[1]:.6g}."
        )
        yield values_table(context, dict(zip(("lower", "higher"), result.pair, strict=True)))
    else:
        yield Heading(no_answer(result.unsettled))
    if result.rows and not result.holds:
        yield Paragraph(
            f"Of {counted(result.rows, 'real row')} tried, it fails at {result.failing:,} "
            f"({percent(result.failing or 0, result.rows)})."
        )
    yield from caveats_blocks(context.caveats() if where else context.caveats_without_terms())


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
    yield from caveats_blocks(list(dict.fromkeys([*old.caveats(), *new.caveats()])))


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
