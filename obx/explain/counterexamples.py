"""Making a counterexample fit to show: close to the row, and plain to read."""

from collections.abc import Collection, Iterator, Sequence
from fractions import Fraction
from itertools import accumulate, islice, takewhile
from typing import TYPE_CHECKING

from obx.base.deadline import Deadline
from obx.context.context import Context
from obx.prove.witnesses import roundings
from obx.space.attributes import Instance
from obx.space.formulas import Formula, holds, positions_read
from obx.space.valuesets import MISSING

if TYPE_CHECKING:
    from obx.space.population import Mask

# A position, and the key that it gets.
Change = tuple[int, int]

# The nearest real counterexample is sought among so many.
COMPARED_ROWS = 500

_ROUNDINGS = 6


def tidied(
    context: Context,
    instance: Instance,
    constraints: Sequence[Formula],
    classes: Collection[int],
    row: Instance | None,
    deadline: Deadline,
) -> Instance:
    """Give each attribute the row's value, or a rounder one, where that changes nothing."""
    plain = instance
    for proposals in _restorations, _roundings:
        changes = list(proposals(context, plain, row))
        # Predictions cost by the batch. So a round finds the changes that work alone, and then
        # makes as many of them as work together.
        while deadline.remaining():
            changes = variations(context, plain, changes, constraints, classes)
            if not changes:
                break
            plain, made = _with_most_changes(context, plain, changes, constraints, classes)
            changes = [(position, key) for position, key in changes if position not in made]
    # On its very boundary a linear model may answer otherwise for one row than in a batch.
    return plain if context.predict(plain) in classes else instance


def _with_most_changes(
    context: Context,
    instance: Instance,
    changes: Sequence[Change],
    constraints: Sequence[Formula],
    classes: Collection[int],
) -> tuple[Instance, set[int]]:
    """Make each attribute's first change in turn, and go back to the last step that is still a
    counterexample. Also give the positions that changed. Each change is known to work alone."""
    first_keys: dict[int, int] = {}
    for position, key in changes:
        first_keys.setdefault(position, key)
    steps = list(accumulate(first_keys.items(), changed, initial=instance))
    predictions = context.model.form.predict(steps)
    formulas = [*constraints, *(assumption.formula for assumption in context.space.assumptions)]

    def works(step: int) -> bool:
        return predictions[step] in classes and all(holds(f, steps[step]) for f in formulas)

    made = next((step for step in reversed(range(2, len(steps))) if works(step)), 1)
    return steps[made], set(islice(first_keys, made))


def variations(
    context: Context,
    instance: Instance,
    changes: Sequence[Change],
    constraints: Sequence[Formula],
    classes: Collection[int],
) -> list[Change]:
    """The changes with each of which it is still a counterexample."""
    about: list[list[Formula]] = [[] for _ in instance]
    for formula in (*constraints, *(a.formula for a in context.space.assumptions)):
        for position in positions_read(formula):
            about[position].append(formula)
    variants = {change: changed(instance, change) for change in changes}
    possible = [c for c in changes if all(holds(formula, variants[c]) for formula in about[c[0]])]
    predictions = context.model.form.predict([variants[change] for change in possible])
    return [c for c, predicted in zip(possible, predictions, strict=True) if predicted in classes]


def real_counterexample(
    context: Context, met: "Mask", predicted: int, row: Instance | None
) -> Instance | None:
    """Of the data's rows that are `met` and get another class, one that is near the row."""
    data = context.population
    others = (met & (context.predictions != predicted)).nonzero()[0][:COMPARED_ROWS]
    if data is None or not len(others):
        return None
    return data[others[0]] if row is None else data.nearest(others, row)


def changed(instance: Instance, change: Change) -> Instance:
    position, key = change
    return (*instance[:position], key, *instance[position + 1 :])


def _restorations(_: Context, instance: Instance, row: Instance | None) -> Iterator[Change]:
    return ((position, key) for position, key in enumerate(row or ()) if key != instance[position])


def _roundings(context: Context, instance: Instance, row: Instance | None) -> Iterator[Change]:
    """Shorter decimals that move a changed real by a tenth of its change at most."""
    for position, (attribute, key) in enumerate(
        zip(context.space.attributes, instance, strict=True)
    ):
        before = row[position] if row else MISSING
        if attribute.kind != "real" or key in (MISSING, before):
            continue
        number = attribute.number(key)
        distance = abs(number - (0 if before == MISSING else attribute.number(before)))
        leeway = distance / 10 if distance > 1e-30 else Fraction(1, 100)
        shorter = takewhile(key.__ne__, roundings(attribute, number))
        near = (rounded for rounded in shorter if abs(attribute.number(rounded) - number) <= leeway)
        yield from ((position, rounded) for rounded in islice(near, _ROUNDINGS))
