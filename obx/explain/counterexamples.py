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
    about: list[list[Formula]] = [[] for _ in instance]
    for formula in (*constraints, *(a.formula for a in setting.space.assumptions)):
        for position in positions(formula):
            about[position].append(formula)
    changes = [
        (p, key) for p in range(len(instance)) for key in _plainer_keys(setting, p, instance, row)
    ]
    # Predictions cost by the batch, so each round tries all the changes that are left.
    while changes:
        variants = [(*instance[:p], key, *instance[p + 1 :]) for p, key in changes]
        predictions = setting.model.form.predict(variants)
        changes = [
            change
            for change, variant, predicted in zip(changes, variants, predictions, strict=True)
            if predicted in classes and all(holds(formula, variant) for formula in about[change[0]])
        ]
        if changes:
            position, key = changes[0]
            instance = (*instance[:position], key, *instance[position + 1 :])
            changes = [change for change in changes if change[0] != position]
    return instance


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
