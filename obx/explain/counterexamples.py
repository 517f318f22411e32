"""Making a counterexample fit to show: close to the row, plain to read, and confirmed."""

from bisect import bisect_left
from collections.abc import Collection, Iterator, Sequence
from fractions import Fraction
from itertools import accumulate, islice, takewhile
from typing import TYPE_CHECKING

from obx.base.deadline import Deadline
from obx.base.errors import ModelError
from obx.context.context import Context
from obx.prove.witnesses import roundings
from obx.space.attributes import Instance
from obx.space.formulas import Formula, holds, positions
from obx.space.spelling import spell_instance
from obx.space.valuesets import MISSING

if TYPE_CHECKING:
    from obx.space.population import Mask

# A position, and the key that it gets.
Change = tuple[int, int]

_ROUNDINGS, _COMPARED_ROWS = 6, 500


def tidied(
    context: Context,
    instance: Instance,
    constraints: Sequence[Formula],
    classes: Collection[int],
    row: Instance | None,
    deadline: Deadline,
) -> Instance:
    """Give each attribute the row's value, or a rounder one, where that changes nothing."""
    formulas = [*constraints, *(a.formula for a in context.space.assumptions)]
    predict, plain = context.model.form.predict, instance
    for proposals in _restorations, _roundings:
        changes = list(proposals(context, plain, row))
        # Predictions cost by the batch. So a round finds the changes that work alone, and then
        # makes as many of them, from the first on, as work together.
        while deadline.remaining() and (
            changes := variations(context, plain, changes, constraints, classes)
        ):
            firsts = list(dict(reversed(changes)).items())[::-1]
            steps = list(accumulate(firsts, _changed, initial=plain))
            predictions = predict(steps)
            made = next(
                count
                for count in reversed(range(len(steps)))
                if count <= 1
                or (predictions[count] in classes and all(holds(f, steps[count]) for f in formulas))
            )
            plain, settled = steps[made], dict(firsts[:made])
            changes = [change for change in changes if change[0] not in settled]
    # On its very boundary a linear model may answer otherwise for one row than in a batch.
    return plain if predict([plain])[0] in classes else instance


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
        for position in positions(formula):
            about[position].append(formula)
    variants = {change: _changed(instance, change) for change in changes}
    possible = [c for c in changes if all(holds(formula, variants[c]) for formula in about[c[0]])]
    predictions = context.model.form.predict([variants[change] for change in possible])
    return [c for c, predicted in zip(possible, predictions, strict=True) if predicted in classes]


def real_counterexample(
    context: Context, met: "Mask", predicted: int, row: Instance | None
) -> Instance | None:
    """Of the data's rows that are `met` and get another class, one that is near the row."""
    data, others = context.population, (met & (context.predictions != predicted)).nonzero()[0]
    if data is None or not len(others):
        return None
    others = others[:_COMPARED_ROWS]
    distances = sum(
        (
            abs(ranks[others] - bisect_left(keys, key)) / len(keys)
            for keys, ranks, key in zip(data.keys, data.ranks, row or (), strict=False)
        ),
        0.0 * others,
    )
    return data[others[distances.argmin()]]


def confirm(context: Context, instances: Sequence[Instance]) -> None:
    """Check obx's copy against the model's own predictions."""
    model = context.model
    predictions = zip(
        instances, model.form.predict(instances), model.replay(instances), strict=True
    )
    for instance, copied, original in predictions:
        if copied != original and model.form.predict([instance]) != model.replay([instance]):
            raise ModelError(
                f"the model predicts {model.classes[original]} where obx's copy of it predicts "
                f"{model.classes[copied]}, so nothing can be proved about it; if it was changed "
                f"or refitted, make a new Explainer. The instance: "
                f"{spell_instance(context.space, instance)}"
            )


def _changed(instance: Instance, change: Change) -> Instance:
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
