"""Asking the model itself about the instances that an answer shows."""

from collections.abc import Sequence

from obx.base.errors import ModelError
from obx.context.context import Context
from obx.space.attributes import Instance
from obx.space.spelling import spell_instance


def confirm(
    context: Context, instances: Sequence[Instance], replayed: Sequence[int] | None = None
) -> None:
    """Check obx's copy against the model's own predictions, which may be `replayed` already."""
    if not instances:
        return
    model = context.model
    replayed = replayed or model.replay(instances)
    predictions = zip(instances, model.form.predict(instances), replayed, strict=True)
    for instance, copied, original in predictions:
        if copied != original and model.form.predict([instance]) != model.replay([instance]):
            raise ModelError(
                f"the model predicts {model.classes[original]} where obx's copy of it predicts "
                f"{model.classes[copied]}, so nothing can be proved about it; if it was changed "
                f"or refitted, make a new Explainer. The instance: "
                f"{spell_instance(context.space, instance)}"
            )
