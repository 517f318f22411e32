"""From the options to the method that finds the reasons, and to its result."""

import warnings
from collections.abc import Iterator, Sequence
from typing import Protocol

from obx.base.deadline import NO_DEADLINE, Deadline, OutOfTime, raise_if_cancelled
from obx.context.context import Context
from obx.reasons.by_effect.effects import caveats_of_reference
from obx.reasons.by_effect.finder import EffectFinder
from obx.reasons.by_rule.finder import RuleFinder
from obx.reasons.found import RowReasons, replayed
from obx.reasons.measuring import MeasuredRule
from obx.reasons.notice import Notice
from obx.reasons.options import ReasonOptions
from obx.reasons.result import Reasons
from obx.space.attributes import Instance

_BATCH = 100


class Finder(Protocol):
    """All of a finder's work is due by `ready_by`. Preparing the reference, which is cached, then
    raises `OutOfTime`; a search for a proof leaves its row unsettled."""

    def __init__(self, context: Context, options: ReasonOptions, ready_by: Deadline) -> None: ...

    def prepare(self, timeout: float | None) -> None:
        """Do now what the first rows of each class would wait for."""

    def find(self, rows: Sequence[Instance], timeout: float | None) -> list[RowReasons]:
        """The `timeout` is a further limit, for each row's proofs."""


_FINDERS: dict[str, type[Finder]] = {"rule": RuleFinder, "effect": EffectFinder}
_RESULTS: dict[str, type[Reasons]] = {"rule": Reasons, "effect": Notice}


def finder_for(
    context: Context, options: ReasonOptions, ready_by: Deadline = NO_DEADLINE
) -> Finder:
    return _FINDERS[options.method](context, options, ready_by)


def prepare_table(context: Context, options: ReasonOptions) -> None:
    """Prepare the reference once, before it goes to any workers. A table's cells have no place for
    a caveat about it."""
    finder_for(context, options)
    for caveat in caveats_of_reference(context) if options.method == "effect" else ():
        warnings.warn(caveat.message, stacklevel=2)


def reasons_of(context: Context, found: RowReasons, options: ReasonOptions) -> Reasons:
    return _RESULTS[options.method]._of(context, found, options)


def find_reasons(
    context: Context, row: Instance, options: ReasonOptions, deadline: Deadline
) -> RowReasons:
    """The reasons of one row. The deadline is also for preparing the reference."""
    try:
        found = finder_for(context, options, deadline).find([row], None)
    except OutOfTime as stopped:
        unsettled = f"{stopped} while the data was prepared, which is done once"
        found = [RowReasons(row, (), MeasuredRule(context.predict(row)), unsettled)]
    return replayed(context, found)[0]


class TableReasons:
    """Gives the reasons of a table's rows. They go through in batches, on which a model is far
    quicker. The `timeout` is for each row."""

    def __init__(self, context: Context, options: ReasonOptions, timeout: float | None) -> None:
        self._context = context
        self._finder = finder_for(context, options)
        self._timeout = timeout

    def __call__(self, rows: Sequence[Instance]) -> list[RowReasons]:
        """A cancellation drops the batch, since its rows would lack their proofs."""
        found = self._finder.find(rows, self._timeout) if rows else []
        raise_if_cancelled()
        return replayed(self._context, found)

    def in_batches(self, rows: Sequence[Instance]) -> Iterator[RowReasons]:
        for start in range(0, len(rows), _BATCH):
            yield from self(rows[start : start + _BATCH])
