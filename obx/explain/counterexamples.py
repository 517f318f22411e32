"""Making a counterexample fit to show: close to the row, plain to read, and confirmed."""

from collections.abc import Collection, Iterator, Sequence
from fractions import Fraction

from obx.errors import ModelError
from obx.explain.setting import Setting
from obx.prove.witnesses import roundings
from obx.space.attributes import Instance
from obx.space.formulas import Formula, holds, positions
from obx.space.spelling import spell_instance
from obx.space.valuesets import MISSING


def tidied(
    setting: Setting,
    instance: Instance,
    constraints: Sequence[Formula],
    classes: Collection[int],
    row: Instance | None,
) -> Instance:
    """Give each attribute the row's value, or a rounder one, where that changes nothing."""
    changes = [
        (p, key) for p in range(len(instance)) for key in _plainer_keys(setting, p, instance, row)
    ]
    # Predictions cost by the batch, so each round tries all the changes that are left.
    while changes := variations(setting, instance, changes, constraints, classes):
        position, key = changes[0]
        instance = (*instance[:position], key, *instance[position + 1 :])
        changes = [change for change in changes if change[0] != position]
    return instance


def variations(
    setting: Setting,
    instance: Instance,
    changes: Sequence[tuple[int, int]],
    constraints: Sequence[Formula],
    classes: Collection[int],
) -> list[tuple[int, int]]:
    """The changes (a position and a key) with each of which it is still a counterexample."""
    about: list[list[Formula]] = [[] for _ in instance]
    for formula in (*constraints, *(a.formula for a in setting.space.assumptions)):
        for position in positions(formula):
            about[position].append(formula)
    variants = {(p, key): (*instance[:p], key, *instance[p + 1 :]) for p, key in changes}
    possible = [c for c in changes if all(holds(formula, variants[c]) for formula in about[c[0]])]
    predictions = setting.model.form.predict([variants[change] for change in possible])
    return [c for c, predicted in zip(possible, predictions, strict=True) if predicted in classes]


def confirm(setting: Setting, instances: Sequence[Instance]) -> None:
    """Check obx's copy against the model's own predictions."""
    model = setting.model
    predictions = zip(
        instances, model.form.predict(instances), model.replay(instances), strict=True
    )
    for instance, copied, original in predictions:
        if copied != original:
            raise ModelError(
                f"the model predicts {model.classes[original]} where obx's copy of it predicts "
                f"{model.classes[copied]}, so nothing can be proved about it; if it was changed "
                f"or refitted, make a new Explainer. The instance: "
                f"{spell_instance(setting.space, instance)}"
            )


def _plainer_keys(
    setting: Setting, position: int, instance: Instance, row: Instance | None
) -> Iterator[int]:
    attribute, key = setting.space.attributes[position], instance[position]
    if row is not None:
        if row[position] == key:
            return
        yield row[position]
    if attribute.kind == "real" and key != MISSING:
        number = attribute.number(key)
        origin = attribute.number(row[position]) if row and row[position] != MISSING else 0
        leeway = abs(number - origin) / 10 if abs(number - origin) > 1e-30 else Fraction(1, 100)
        for rounded in roundings(attribute, number):
            if rounded == key:
                return
            if abs(attribute.number(rounded) - number) <= leeway:
                yield rounded
