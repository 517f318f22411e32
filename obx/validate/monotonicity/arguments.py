"""From the arguments of `monotone` to a claim."""

from collections.abc import Sequence

from obx.backends.monotone import MonotoneClaim
from obx.base.deadline import Deadline
from obx.base.errors import QueryError
from obx.context.context import Context
from obx.space.attributes import Attribute, Category
from obx.tables.rows import read_key
from obx.validate.where import formula_of


def read_claim(
    context: Context,
    attribute: str,
    direction: str,
    prediction: Category | None,
    where: str | None,
    order: Sequence[Category] | None,
    deadline: Deadline,
) -> MonotoneClaim:
    (position,) = context.read_attributes(str(attribute))
    if direction not in ("increasing", "decreasing"):
        raise QueryError(f"direction is increasing or decreasing, not {direction}")
    last_class = len(context.model.classes) - 1
    if prediction is None and last_class > 1 and not context.model.cuts:
        raise QueryError("say whose score is meant, with prediction=")
    return MonotoneClaim(
        position=position,
        is_increasing=direction == "increasing",
        order=_ordered_keys(context.space.attributes[position], order),
        predicted=last_class if prediction is None else context.read_class(prediction),
        where=formula_of(context, where, deadline),
    )


def _ordered_keys(attribute: Attribute, order: Sequence[Category] | None) -> tuple[int, ...]:
    """A number needs no order, and categories that are numbers or Booleans have their own."""
    has_text = any(isinstance(category, str) for category in attribute.categories)
    if order is not None:
        keys = tuple(read_key(attribute, value) for value in order)
    elif attribute.is_numeric or has_text:
        keys = ()
    else:
        keys = tuple(sorted(attribute.domain.present.keys(), key=attribute.number))
    needs_order = not attribute.is_numeric
    if needs_order != bool(keys) or len(set(keys)) < len(keys):
        raise QueryError(
            "order= lists categories once each, the lowest first; it is not for a number"
        )
    return keys
