"""The `margin` of `why_not`: a copy of the model whose thresholds are moved by that much."""

from collections.abc import Collection

from obx.base.errors import ModelError, QueryError
from obx.context.context import Context


def with_margin(
    context: Context, wanted: Collection[int], margin: float
) -> tuple[Context, Collection[int]]:
    """A context, and those of its classes that lie this far inside the wanted ones."""
    if not margin:
        return context, wanted
    model = context.model
    if model.recut is None:
        raise QueryError(
            "a margin needs a class that is a cut in one probability; give threshold= or cuts="
        )
    ends = [
        (band, cut)
        for band, cut in enumerate(model.cuts, 1)
        if (band in wanted) != (band - 1 in wanted)
    ]
    cuts = [cut + margin * (1 if band in wanted else -1) for band, cut in ends]
    if cuts != sorted(set(cuts)):
        raise QueryError(f"the target's band is narrower than two margins of {margin}")
    if (key := ("margin", *cuts)) not in context.cache:
        try:
            context.cache[key] = Context(model.recut(cuts), context.vocabulary)
        except ModelError as error:
            raise QueryError(f"a margin of {margin} cannot be used: {error}") from None
    # The new bands are wanted and unwanted by turns.
    return context.cache[key], range(0 not in wanted, len(cuts) + 1, 2)
