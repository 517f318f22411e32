"""The result of `suggest`."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from obx.base.deadline import Deadline
from obx.context.context import Context
from obx.results.base import BaseResult, Fields, Outcome, frozen_result
from obx.results.blocks import Block, Code
from obx.results.phrases import counted
from obx.review.suggestions.lines import lines_for
from obx.space.attributes import Category
from obx.space.formulas import Within
from obx.space.spelling import spell_value

Aim = Literal["proofs", "reasons"]

# A new term's conditions, and the rows of each class that it adds to the terms before it.
NewTerm = tuple[tuple[Within, ...], Counter[int]]


@dataclass(frozen=True)
class Suggestion:
    """A new term. Given those before it, it is proved to explain `gain` more rows."""

    name: str
    label: str
    condition: str
    attributes: tuple[str, ...]
    gain: int
    text: str


@frozen_result
class Suggestions(BaseResult):
    """New terms; `text` is ready to paste.

    Each of the `classes` has its `prediction`, its valid `rows`, and how many of those are in terms
    alone `before` and `after`. That means proved to be explained so; or if the `aim` is "reasons",
    with such reasons. `unknown` rows were left undecided.
    """

    terms: tuple[Suggestion, ...]
    classes: tuple[Fields, ...]
    unknown: int
    invalid: int = 0
    finished: bool
    aim: Aim
    # Whether proofs were the aim at first.
    _is_fallback: bool = False

    @property
    def rows(self) -> dict[Category, int]:
        return {own.prediction: own.rows for own in self.classes}

    @property
    def before(self) -> dict[Category, int]:
        return {own.prediction: own.before for own in self.classes}

    @property
    def after(self) -> dict[Category, int]:
        return {own.prediction: own.after for own in self.classes}

    @property
    def text(self) -> str:
        """Lines for a specification, with all else as comments."""
        header = "\n".join(f"# {line}" for line in (*self._figures(), *self._notes()))
        terms = (f"# {self._gain_text(term.gain)}\n{term.text}" for term in self.terms)
        return "\n\n".join([header, *terms]) + "\n"

    def _outcome(self) -> Outcome:
        return "answered" if self.terms or self.finished else "unknown"

    def _blocks(self) -> Iterator[Block]:
        yield Code(self.text.rstrip("\n"))

    def _figures(self) -> Iterator[str]:
        rows, before, after = (sum(own.values()) for own in (self.rows, self.before, self.after))
        yield (
            f"In terms alone: {before:,} of {counted(rows, 'row')} now, and {after:,} with "
            f"{counted(len(self.terms), 'new term')}."
        )
        for own in self.classes:
            if own.rows:
                name = spell_value(own.prediction)
                yield f"  {name}: {own.before:,} of {own.rows:,} now, and then {own.after:,}"

    def _notes(self) -> Iterator[str]:
        """What the figures leave out."""
        if self.invalid:
            yield f"Left out: {counted(self.invalid, 'invalid row')}."
        if self.unknown:
            yield f"Undecided, and not counted as explained: {counted(self.unknown, 'row')}."
        if self.aim == "reasons":
            yield "These aim at short reasons. The counts are measured, and prove nothing."
        if self._is_fallback:
            yield "No new terms were found that prove more of the rows."
        if not self.finished:
            yield "The search is unfinished, so more time may find better terms."

    def _gain_text(self, gain: int) -> str:
        if not gain:
            return "Later terms need this."
        if self.aim == "reasons":
            return f"Puts the reasons of {counted(gain, 'more row')} wholly in terms."
        return f"Proved to explain {counted(gain, 'more row')}."


def suggestions_of(
    context: Context,
    new_terms: Sequence[NewTerm],
    *,
    aim: Aim,
    rows: Counter[int],
    before: Counter[int],
    unknown: int,
    finished: bool,
    deadline: Deadline,
) -> Suggestions:
    """The counts are by class."""
    attributes = context.space.attributes
    all_lines = lines_for(context.spec, [conditions for conditions, _ in new_terms])
    terms = tuple(
        Suggestion(
            name=lines.name,
            label=lines.label,
            condition=lines.condition,
            attributes=tuple(attributes[condition.position].name for condition in conditions),
            gain=gains.total(),
            text=lines.text,
        )
        for (conditions, gains), lines in zip(new_terms, all_lines, strict=True)
    )
    after = sum((gains for _, gains in new_terms), before)
    classes = tuple(
        Fields(prediction=label, rows=rows[index], before=before[index], after=after[index])
        for index, label in enumerate(context.model.classes)
    )
    cause = deadline.interruption or "time ran short, or some rows could not be decided"
    return Suggestions(
        terms=terms,
        classes=classes,
        unknown=unknown,
        finished=finished,
        aim=aim,
        caveats=context.caveats(),
        unsettled=None if finished else cause,
    )
