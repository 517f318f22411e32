"""How often each reason is given among the rows of a class."""

from collections import Counter
from collections.abc import Iterator, Sequence

from obx.context.context import Context
from obx.present.wording import by_title
from obx.reasons.found import RowReasons
from obx.reasons.result import coded_label
from obx.reasons.short_rule import part_fields
from obx.results.base import Fields
from obx.results.blocks import Block, Paragraph, Table
from obx.space.space import Space

MOST_ATTRIBUTES_LISTED = 40


def given_reasons(context: Context, found: Sequence[RowReasons]) -> tuple[Fields, ...]:
    """The commonest first. Each is given in so many `rows`, and comes `first` in so many."""
    given = Counter(part for own in found for part in own.rule.parts)
    first = Counter(part for own in found for part in own.rule.parts[:1])
    counted = (
        Fields(part_fields(context, part), rows=rows, first=first[part])
        for part, rows in given.items()
    )
    return tuple(sorted(counted, key=lambda reason: (-reason.rows, reason.query)))


def unnamed_attributes(context: Context, found: Sequence[RowReasons]) -> dict[str, int]:
    """In how many rows each attribute is unnamed, the commonest first."""
    counts = Counter(position for own in found for position in own.unnamed)
    ranked = sorted(counts, key=lambda position: (-counts[position], position))
    return {context.space.attributes[position].name: counts[position] for position in ranked}


def given_reasons_blocks(
    space: Space, reasons: Sequence[Fields], unnamed: dict[str, int]
) -> Iterator[Block]:
    if reasons:
        yield Paragraph("The reasons that are given for it:")
        lines = ((coded_label(own), f"{own.rows:,}", f"{own.first:,}") for own in reasons)
        yield Table(("reason", "rows", "as the first"), tuple(lines))
    if unnamed:
        yield Paragraph("What counted for more than a row's last reason, and has no reason:")
        yield attributes_table(space, unnamed, "rows")


def attributes_table(space: Space, counts: dict[str, int], heading: str) -> Table:
    lines = [(title, f"{rows:,}") for title, rows in by_title(space, counts)]
    more = len(lines) - MOST_ATTRIBUTES_LISTED
    if more > 0:
        lines[MOST_ATTRIBUTES_LISTED:] = [(f"and {more:,} more", "")]
    return Table(("attribute", heading), tuple(lines))
