"""A model in brief: for each class, a few short rules, and a few proofs that cover many rows."""

import heapq
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from obx.context.context import Context
from obx.explain.explanations import RowExplanations
from obx.explain.result import Explanation, explanation_of
from obx.present.wording import class_name, conjunction_text, cut_short_note
from obx.reasons.by_rule.finder import RuleFinder
from obx.reasons.by_rule.rules import class_rules
from obx.reasons.short_rule import ShortRule, short_rule_of
from obx.results.base import Fields, MeasurableResult, frozen_result
from obx.results.blocks import Block, Heading, Item, Items, Paragraph, caveats_blocks
from obx.results.phrases import counted, listed, percent
from obx.review.explained_table import ExplainedTable
from obx.review.given_reasons import (
    attributes_table,
    given_reasons,
    given_reasons_blocks,
    unnamed_attributes,
)
from obx.space.attributes import Category
from obx.space.population import Population
from obx.spec.conjunctions import Conjunction

# The list of a class is chosen among so many of the explanations that its rows got most often.
_CANDIDATES = 3000
_MOST_RULES = 5

_WORDS_FOR_VALID_ROWS = {
    "explained": "in terms alone",
    "needs_conditions": "with conditions",
    "needs_excluded": "only with excluded attributes",
    "unknown": "unknown",
}
STATUS_WORDS = {**_WORDS_FOR_VALID_ROWS, "invalid": "invalid"}


@dataclass(frozen=True)
class Cover:
    """An explanation, the class's rows that meet it, and how many of those meet no earlier one."""

    conjunction: Conjunction
    rows: int
    new: int


@dataclass(frozen=True)
class ClassSummary:
    """The rows with one prediction. `covered` of them meet at least one of the `explanations`.

    By effect only, `reasons` and `unnamed` count what the rows' reasons have.
    """

    prediction: Category
    rows: int
    statuses: dict[str, int]
    covered: int
    explanations: tuple[Explanation, ...]
    rules: tuple[ShortRule, ...]
    _name: str = field(repr=False)
    _covers: tuple[Cover, ...] = field(repr=False)
    reasons: tuple[Fields, ...] = ()
    unnamed: dict[str, int] = field(default_factory=dict)


@frozen_result
class Summary(MeasurableResult):
    """A table's predictions in brief. `gaps` counts the rows with a condition, by attribute."""

    rows: int
    statuses: dict[str, int]
    classes: tuple[ClassSummary, ...]
    gaps: dict[str, int]
    _context: Context

    def _blocks(self) -> Iterator[Block]:
        words = {**STATUS_WORDS, "unknown": "measured"} if self.measured else STATUS_WORDS
        tally = [f"{rows:,} {words[status]}" for status, rows in self.statuses.items() if rows]
        total = counted(self.rows, "row")
        yield Heading(f"{total}: {listed(tally)}." if tally else f"{total}.")
        for own in self.classes:
            if own.rows:
                yield from self._class_blocks(own)
        if self.gaps:
            yield Heading("Where the terms fell short:")
            yield attributes_table(self._context.space, self.gaps, "rows with a condition on it")
        yield from caveats_blocks(self.caveats)

    def _class_blocks(self, own: ClassSummary) -> Iterator[Block]:
        heading = f"Prediction {own._name}: {counted(own.rows, 'row')}"
        if not self.measured:
            heading += (
                f", {own.statuses['explained']:,} in terms alone. The list covers {own.covered:,} "
                f"({percent(own.covered, own.rows)})"
            )
        yield Heading(f"{heading}.")
        yield from given_reasons_blocks(self._context.space, own.reasons, own.unnamed)
        if own._covers and (own.reasons or own.unnamed):
            yield Paragraph("The list of proofs:")
        if own._covers:
            yield Items(tuple(map(self._cover_item, own._covers)), numbered=True)
        if own.rules:
            yield Paragraph("Short rules for it:")
            yield Items(tuple(rule._item() for rule in own.rules))

    def _cover_item(self, cover: Cover) -> Item:
        notes = [f"covers {counted(cover.rows, 'row')}, {cover.new:,} of them new"]
        if cover.conjunction.unsettled:
            notes.append(cut_short_note(self._context, cover.conjunction))
        return Item(conjunction_text(self._context, cover.conjunction, None), tuple(notes))


def summary_of(table: ExplainedTable, limit: int) -> Summary:
    """Each class gets up to `limit` explanations."""
    context, valid = table.context, table.valid
    classes = range(len(context.model.classes))
    return Summary(
        rows=len(table.rows),
        statuses={**_statuses(valid), "invalid": len(table.rows) - len(valid)},
        classes=tuple(_class_summary(table, predicted, limit) for predicted in classes),
        gaps=_gaps(context, valid),
        caveats=context.caveats(),
        measured=not context.proofs,
        unsettled=_unsettled(valid) if context.proofs else None,
        _context=context,
    )


def _class_summary(table: ExplainedTable, predicted: int, limit: int) -> ClassSummary:
    context = table.context
    own = [row for row in table.valid if row.predicted == predicted]
    found = Counter(conjunction for row in own for conjunction in row.conjunctions)
    candidates = [conjunction for conjunction, _ in found.most_common(_CANDIDATES)]
    rows = Population((row.instance for row in own), len(context.space.attributes))
    covers = tuple(_greedy_cover(candidates, rows, limit))
    by_effect = table.reasons if table.options.method == "effect" else ()
    reasons = [row for row in by_effect if row and row.rule.predicted == predicted]
    return ClassSummary(
        prediction=context.model.classes[predicted],
        rows=len(own),
        statuses=_statuses(own),
        covered=sum(cover.new for cover in covers),
        explanations=tuple(explanation_of(context, c.conjunction, predicted) for c in covers),
        rules=tuple(_short_rules(table, predicted, min(limit, _MOST_RULES))) if own else (),
        _name=class_name(context, predicted),
        _covers=covers,
        reasons=given_reasons(context, reasons),
        unnamed=unnamed_attributes(context, reasons),
    )


def _short_rules(table: ExplainedTable, predicted: int, limit: int) -> Iterator[ShortRule]:
    finder = RuleFinder(table.context, table.options)
    for rule in class_rules(finder, predicted, limit, table.options.precision, table.timeout):
        yield short_rule_of(table.context, rule)


def _greedy_cover(
    candidates: Sequence[Conjunction], rows: Population, limit: int
) -> Iterator[Cover]:
    """Each time the one that adds most rows; among equals, the one with the fewest conditions.

    What a candidate adds can only shrink, so it is counted again only when it comes to the top.
    """
    queue = [
        (-rows.count(own.formula), len(own.conditions), len(own.terms), index)
        for index, own in enumerate(candidates)
    ]
    heapq.heapify(queue)
    uncovered = np.ones(len(rows), dtype=bool)
    while queue and limit and uncovered.any():
        negated_count, conditions, terms, index = heapq.heappop(queue)
        met = rows.meets(candidates[index].formula)
        new = int(np.count_nonzero(met & uncovered))
        if new == -negated_count:
            yield Cover(candidates[index], int(np.count_nonzero(met)), new)
            uncovered &= ~met
            limit -= 1
        elif new:
            heapq.heappush(queue, (-new, conditions, terms, index))


def _statuses(rows: Sequence[RowExplanations]) -> dict[str, int]:
    counts = Counter[str](row.status for row in rows)
    return {status: counts[status] for status in _WORDS_FOR_VALID_ROWS}


def _gaps(context: Context, rows: Sequence[RowExplanations]) -> dict[str, int]:
    """The attributes with conditions, the commonest first."""
    conjunctions = (conjunction for row in rows for conjunction in row.conjunctions)
    counts = Counter(condition.position for own in conjunctions for condition in own.conditions)
    ranked = sorted(counts, key=lambda position: (-counts[position], position))
    return {context.space.attributes[position].name: counts[position] for position in ranked}


def _unsettled(rows: Sequence[RowExplanations]) -> str | None:
    causes = [row.unsettled for row in rows if row.unsettled]
    if not causes:
        return None
    return f"the search is unfinished for {counted(len(causes), 'row')}; for the first, {causes[0]}"
