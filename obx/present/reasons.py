"""Short reasons, told as a decision notice."""

import math
from collections.abc import Iterator

from obx.context.context import Context
from obx.present.wording import class_name, meaning_of, value_text
from obx.reasons.finder import MeasuredRule, RowReasons
from obx.reasons.records import part_record
from obx.results.blocks import Block, Heading, Item, Items, Paragraph, caveats_blocks
from obx.results.phrases import counted, listed, no_answer, percent
from obx.space.attributes import Instance
from obx.space.formulas import Formula, Junction, holds, positions

# A share of fewer rows than this says nothing.
FEW_ROWS = 5


def grounds_blocks(context: Context, grounds: RowReasons) -> Iterator[Block]:
    measured, causes = grounds.measured, grounds.causes
    yield Heading(f"Prediction: {class_name(context, measured.predicted)}")
    if grounds.unsettled:
        yield Paragraph(no_answer(grounds.unsettled))
        return
    if causes:
        yield Paragraph("The main reasons:" if len(causes) > 1 else "The main reason:")
        items = (
            Item(
                part_record(context, cause.part)["label"],
                (values_text(context, grounds.instance, cause.part.formula),),
                cause.weight,
                meaning_of(context, cause.part.term) if cause.part.term else "",
            )
            for cause in causes
        )
        yield Items(tuple(items), numbered=True)
    elif not measured.proved:
        yield Paragraph("No reason was found that the model leans on.")
    yield Paragraph(how_often(context, measured, grounds.asked))
    yield Paragraph(what_is_proved(context, measured))
    yield from caveats_blocks(context.caveats())


def values_text(context: Context, row: Instance, formula: Formula) -> str:
    """The row's values that make the formula true."""
    attributes, shown = context.space.attributes, _deciding(formula, row)
    return listed(
        [f"{attributes[p].name} is {value_text(attributes[p], row[p])}" for p in sorted(shown)]
    )


def _deciding(formula: Formula, row: Instance) -> frozenset[int]:
    if not isinstance(formula, Junction):
        return positions(formula)
    met = sorted((_deciding(part, row) for part in formula.parts if holds(part, row)), key=len)
    return frozenset().union(*met[: formula.count])


def how_often(context: Context, measured: MeasuredRule, asked: float) -> str:
    precision, base = measured.precision, percent(measured.base_rate or 0, 1)
    having = f" with {_these(measured)}" if measured.parts else ""
    if precision is None:
        return f"No held-out case{having} is left to check on; {base} of all get this prediction."
    cases = counted(precision.rows, "other case")
    if 2 * precision.distinct <= precision.rows:
        cases += f" (copies of {precision.distinct:,})"
    if precision.distinct < FEW_ROWS:
        hits = round(precision.estimate * precision.rows)
        return (
            f"Of {cases}{having}, {hits:,} got this prediction; that is too few to measure on. "
            f"Of all cases, {base} get it."
        )
    interval = f"likely {math.floor(100 * precision.low)}% to {math.ceil(100 * precision.high)}%"
    weak = f", which does not assure the {100 * asked:g}% asked for" * (measured.status == "weak")
    doubt = "" if measured.proved else f" ({interval}{weak})"
    return (
        f"Of {cases}{having}, {percent(precision.estimate, 1)} got this prediction{doubt}, "
        f"against {base} of all cases."
    )


def what_is_proved(context: Context, measured: MeasuredRule) -> str:
    having = f" with {_these(measured)}" if measured.parts else ""
    if measured.proved:
        return f"Proved: every possible case{having} gets this prediction."
    if measured.exception is None:
        return "This is measured, and no guarantee: there may be exceptions."
    other = class_name(context, context.model.form.predict([measured.exception])[0])
    case = "a real case" if measured.exception_is_real else "an invented case"
    return f"This is measured, and no guarantee: {case}{having} gets {other}."


def _these(measured: MeasuredRule) -> str:
    return "these reasons" if len(measured.parts) > 1 else "this reason"


def rule_item(context: Context, measured: MeasuredRule) -> Item:
    labels = [f"“{part_record(context, part)['label']}”" for part in measured.parts]
    precision, covers = measured.precision, f"covers {percent(measured.coverage, 1)} of all rows"
    right = "too few rows to measure"
    if precision and precision.distinct >= FEW_ROWS:
        rows = counted(precision.rows, "held-out row")
        right = f"right on {percent(precision.estimate, 1)} of {rows}"
    base = percent(measured.base_rate or 0, 1)
    weak = f", weak (against {base} of all rows)" if measured.status == "weak" else ""
    return Item(listed(labels), (f"{'proved' if measured.proved else right}{weak}; {covers}",))
