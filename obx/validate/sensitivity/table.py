"""The rows of a table whose class some attributes alone can change, by group."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

from obx.backends.pairs import Pair
from obx.base.deadline import Deadline
from obx.context.confirming import confirm
from obx.context.context import Context
from obx.context.groups import Group, groups_of
from obx.context.table_rows import read_table_rows
from obx.present.wording import class_name
from obx.results.base import Fields
from obx.results.blocks import Block, Heading, Paragraph, Table
from obx.results.phrases import counted, first_numbers, percent
from obx.tables.sources import TableSource
from obx.validate.sensitivity.freedom import Freedom
from obx.validate.sensitivity.rows import changing_rows


@dataclass(frozen=True)
class SensitiveRows:
    """`changed`, `undecided` and `groups` are the fields of `Sensitivity`. `example` is a pair for
    the first that changes."""

    valid: int
    invalid: int
    changed: tuple[Fields, ...]
    undecided: tuple[int, ...]
    groups: tuple[Fields, ...]
    example: Pair | None
    tries: int
    cut_short: str | None

    def blocks(self, context: Context) -> Iterator[Block]:
        least = "At least " if self.undecided else ""
        yield Heading(
            f"{least}{len(self.changed):,} of {counted(self.valid, 'row')} can change class."
        )
        if self.changed:
            rows = first_numbers("row", [own.row for own in self.changed])
            yield Paragraph(f"The model itself confirms it for {rows}.")
        if self.groups:
            names = (class_name(context, own) for own in range(len(context.model.classes)))
            header = "group", "rows", "can change", *(f"from {name}" for name in names), "undecided"
            yield Table(header, tuple(_line(context, group) for group in self.groups))
        if unchanged := self.valid - len(self.changed) - len(self.undecided):
            yield Paragraph(f"Proved: {counted(unchanged, 'row')} cannot.")
        if self.undecided:
            yield Paragraph(f"For {counted(len(self.undecided), 'row')}, {self.doubt(context)}.")
        if self.invalid:
            yield Paragraph(f"Left out as invalid: {counted(self.invalid, 'row')}.")

    def doubt(self, context: Context) -> str:
        """Why some rows are undecided."""
        if self.cut_short:
            return f"nothing is known yet: {self.cut_short}"
        if context.proofs:
            return "it could not be decided"
        return f"no change was found in {self.tries:,} tries in all, which is no proof"


def _line(context: Context, group: Fields) -> tuple[str, ...]:
    return (
        f"{context.space.title_of(group.by)}: {group.group}",
        f"{group.rows:,}",
        f"{group.changed:,} ({percent(group.changed, group.rows)})",
        *(f"{rows:,}" for rows in group.changed_from),
        f"{group.undecided:,}",
    )


def sensitive_rows(
    context: Context, freedom: Freedom, table: TableSource, by: Sequence[str], deadline: Deadline
) -> SensitiveRows:
    read = read_table_rows(context.space, table)
    groups = groups_of(context, table, read, by)
    found = changing_rows(context, freedom, read.valid, deadline)

    pairs = {int(read.numbers[index]): found.pairs[index] for index in sorted(found.pairs)}
    instances = list(chain.from_iterable(pairs.values()))
    if context.proofs:
        confirm(context, instances)
    predicted = context.model.form.predict(instances) if instances else []
    old, new = (dict(zip(pairs, predicted[first::2], strict=True)) for first in (0, 1))
    classes = context.model.classes
    undecided = tuple(read.numbers[~found.are_settled].tolist())

    def counts(group: Group) -> Fields:
        changed = [old[row] for row in group.rows if row in old]
        return Fields(
            by=group.by,
            group=group.name,
            rows=len(group.rows),
            changed=len(changed),
            changed_from=list(map(changed.count, range(len(classes)))),
            undecided=len(group.rows.intersection(undecided)),
        )

    return SensitiveRows(
        valid=len(read.valid),
        invalid=read.invalid,
        changed=tuple(
            Fields(row=row, old=classes[old[row]], new=classes[new[row]]) for row in pairs
        ),
        undecided=undecided,
        groups=tuple(map(counts, groups)),
        example=next(iter(pairs.values()), None),
        tries=found.tries,
        cut_short=found.cut_short,
    )
