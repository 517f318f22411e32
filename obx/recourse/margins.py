"""The `margin` of `why_not`: a copy of the model whose cuts are moved by that much."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

from obx.base.errors import ModelError, QueryError
from obx.context.context import Context
from obx.models.model import Model


def with_margin(
    context: Context, wanted: Collection[int], margin: float
) -> tuple[Context, Collection[int]]:
    """A context, and those of its classes that lie this far inside the wanted ones."""
    if not margin:
        return context, wanted
    recut = context.model.recut
    if recut is None:
        raise QueryError(
            "a margin needs a class that is a cut in one probability; give threshold= or cuts="
        )
    cuts = _moved_inward(context.model.cuts, wanted, margin)
    if cuts != sorted(set(cuts)):
        raise QueryError(f"the target's band is narrower than two margins of {margin}")
    try:
        moved = context.cache.value(("margin", *cuts), lambda: _with_cuts(context, recut, cuts))
    except ModelError as error:
        raise QueryError(f"a margin of {margin} cannot be used: {error}") from None
    # The new bands are wanted and unwanted by turns.
    first_wanted = 0 if 0 in wanted else 1
    return moved, range(first_wanted, len(cuts) + 1, 2)


def _moved_inward(cuts: Sequence[float], wanted: Collection[int], margin: float) -> list[float]:
    """The cuts between a wanted band and an unwanted one, each moved into the wanted band."""
    moved = []
    for band_below, cut in enumerate(cuts):
        is_wanted_below, is_wanted_above = band_below in wanted, band_below + 1 in wanted
        if is_wanted_below != is_wanted_above:
            moved.append(cut + margin if is_wanted_above else cut - margin)
    return moved


def _with_cuts(
    context: Context, recut: Callable[[Sequence[float]], Model], cuts: Sequence[float]
) -> Context:
    # The model may have been read under other assumptions than the context's.
    model = replace(recut(cuts), space=context.space)
    return Context(model, context.vocabulary, context.population, context.setup)
