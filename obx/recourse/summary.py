"""A table's plans in brief: who has none, and what they cost in each group."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from statistics import fmean, median
from typing import NamedTuple

from obx.base.errors import Caveat
from obx.context.context import Context
from obx.context.groups import Group
from obx.present.wording import class_name
from obx.results.base import Fields, MeasurableResult, frozen_result
from obx.results.blocks import Block, Heading, Paragraph, Table, caveats_blocks
from obx.results.phrases import counted, first_numbers, listed, percent
from obx.results.serialising import Json
from obx.space.attributes import Category

_STATUS_WORDS = {
    "found": "with a plan",
    "impossible": "proved to have none",
    "unknown": "with none found",
    "not_needed": "with the target already",
    "invalid": "invalid",
}
_MOST_CAVEATS = 20
_COLUMNS = "group", "rows", "with a plan", "proved none", "none found", "median cost", "mean cost"


class _RowOutcome(NamedTuple):
    prediction: Category | None
    status: str
    cost: float
    cheapest: bool
    held: str | None
    unusual: str | None
    near_codes: str | None


@frozen_result
class PlanSummary(MeasurableResult):
    """`no_plan` has the rows, counted from 0, that are proved to have no plan, and `unknown` those
    for which none was found. So many plans are `not_cheapest`: a cheaper one may exist.
    So many rows with no plan lack a value, which was `held`; and so many plans are `unusual`, as
    they leave the data.

    Each of the `groups` has the rows with one `prediction` and one value of the column `by`; where
    that is None, all with the prediction. Its costs are those of the plans that were `found`.
    """

    rows: int
    statuses: dict[str, int]
    no_plan: tuple[int, ...]
    unknown: tuple[int, ...]
    not_cheapest: int
    held: int
    unusual: int
    groups: tuple[Fields, ...]
    _context: Context

    def _blocks(self) -> Iterator[Block]:
        tally = [f"{rows:,} {_STATUS_WORDS[own]}" for own, rows in self.statuses.items() if rows]
        yield Heading(f"{counted(self.rows, 'row')}: {listed(tally) or 'no plans'}.")
        for prediction in dict.fromkeys(group.prediction for group in self.groups):
            name = class_name(self._context, self._context.read_class(prediction))
            yield Paragraph(f"The rows that now get {name}:")
            own = (group for group in self.groups if group.prediction == prediction)
            yield Table(_COLUMNS, tuple(map(self._line, own)))
        if self.no_plan:
            yield Paragraph(
                f"Proved to have no allowed plan: {first_numbers('row', self.no_plan)}."
            )
        if self.held:
            yield Paragraph(
                f"Of those, {self.held:,} had a missing value or a code, which no plan was "
                "allowed to supply."
            )
        if self.unusual:
            yield Paragraph(
                f"Not realistic, as they leave the data: {counted(self.unusual, 'plan')}."
            )
        if self.unknown:
            rows = first_numbers("row", self.unknown)
            yield Paragraph(f"No plan was found, and one may exist: {rows}.")
        if self.not_cheapest:
            plans = counted(self.not_cheapest, "plan")
            yield Paragraph(f"For {plans} a cheaper one may exist, so these costs may be too high.")
        yield from caveats_blocks([own for own in self.caveats if own.kind == "special"])

    def _line(self, group: Fields) -> tuple[str, ...]:
        name = "all"
        if group.by is not None:
            name = f"{self._context.space.title_of(group.by)}: {group.group}"
        found = f"{group.found:,} ({percent(group.found, group.rows)})"
        costs = (
            "" if own is None else f"{own:.4g}" for own in (group.median_cost, group.mean_cost)
        )
        return name, f"{group.rows:,}", found, f"{group.impossible:,}", f"{group.unknown:,}", *costs


def notes_of(record: Json) -> Json:
    """A plan's own caveats, as two cells of its line in a spreadsheet."""

    def of_kind(kind: str) -> str | None:
        return "; ".join(own["message"] for own in record["caveats"] if own["kind"] == kind) or None

    return {"unusual": of_kind("plan"), "near_codes": of_kind("special")}


def summary_of_plans(
    context: Context, lines: Iterable[Json], groups: Sequence[Group]
) -> PlanSummary:
    """`lines` has each row's line of a spreadsheet, in the table's order."""
    outcomes = [_RowOutcome(*map(line.__getitem__, _RowOutcome._fields)) for line in lines]
    near_codes = Counter(own.near_codes for own in outcomes if own.near_codes)
    of_codes = (Caveat("special", message) for message, _ in near_codes.most_common(_MOST_CAVEATS))
    counts = Counter(outcome.status for outcome in outcomes)

    def rows_with(status: str) -> tuple[int, ...]:
        return tuple(number for number, own in enumerate(outcomes) if own.status == status)

    return PlanSummary(
        rows=len(outcomes),
        statuses={status: counts[status] for status in _STATUS_WORDS},
        no_plan=rows_with("impossible"),
        unknown=rows_with("unknown"),
        not_cheapest=sum(own.status == "found" and not own.cheapest for own in outcomes),
        held=sum(own.status == "impossible" and bool(own.held) for own in outcomes),
        unusual=sum(bool(own.unusual) for own in outcomes),
        groups=tuple(_by_group(context, outcomes, groups)),
        measured=not context.proofs,
        caveats=(*of_codes, *context.caveats()),
        _context=context,
    )


def _by_group(
    context: Context, outcomes: Sequence[_RowOutcome], groups: Sequence[Group]
) -> Iterator[Fields]:
    for prediction in context.model.classes:
        asked = {
            number: own
            for number, own in enumerate(outcomes)
            if own.prediction == prediction and own.status != "not_needed"
        }
        if asked:
            yield Fields(prediction=prediction, by=None, group=None, **_figures(asked.values()))
        for group in groups:
            if members := [asked[number] for number in group.rows if number in asked]:
                figures = _figures(members)
                yield Fields(prediction=prediction, by=group.by, group=group.name, **figures)


def _figures(outcomes: Iterable[_RowOutcome]) -> Json:
    members = list(outcomes)
    counts = Counter(own.status for own in members)
    costs = [own.cost for own in members if own.status == "found"]
    return {
        "rows": len(members),
        **{status: counts[status] for status in ("found", "impossible", "unknown")},
        "median_cost": median(costs) if costs else None,
        "mean_cost": fmean(costs) if costs else None,
    }
