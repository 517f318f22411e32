"""A safety margin, as the same model with its cuts moved."""

from collections.abc import Collection

from obx.base.errors import QueryError
from obx.explain.context import Context


def with_margin(
    context: Context, wanted: Collection[int], margin: float
) -> tuple[Context, Collection[int]]:
    """A context, and those of its classes that lie this far inside the wanted ones."""
    if not margin:
        return context, wanted
    model = context.model
    if model.recut is None:
        raise QueryError(
            "a margin needs a model with one probability or score: two classes, or cuts"
        )
    cuts = [cut + margin * (1 if band in wanted else -1) for band, cut in enumerate(model.cuts, 1)]
    if cuts != sorted(set(cuts)):
        raise QueryError(f"the target's band is narrower than two margins of {margin}")
    if (key := ("margin", *cuts)) not in context.cache:
        context.cache[key] = Context(model.recut(cuts), context.vocabulary)
    return context.cache[key], wanted
