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
    name = str(attribute)
    if context.space.set_named(name):
        raise QueryError(f"{name} is a set, and has no order; name one of its terms")
    followers = context.followers_of([name])
    positions = tuple(sorted({*context.read_attributes(name), *followers}))
    term = context.vocabulary.formula(context.read_term(name)) if context.is_term(name) else None
    if term is not None and order is not None:
        raise QueryError("order= lists an attribute's categories; it is not for a term")
    if direction not in ("increasing", "decreasing"):
        raise QueryError(f"direction is increasing or decreasing, not {direction}")
    last_class = len(context.model.classes) - 1
    if prediction is None and last_class > 1 and not context.model.cuts:
        raise QueryError("say whose score is meant, with prediction=")
    return MonotoneClaim(
        positions=positions,
        is_increasing=direction == "increasing",
        order=() if term else _ordered_keys(context.space.attributes[positions[0]], order),
        term=term,
        followers=tuple(followers.values()),
        predicted=last_class if prediction is None else context.read_class(prediction),
        where=formula_of(context, where, deadline),
    )


def _ordered_keys(attribute: Attribute, order: Sequence[Category] | None) -> tuple[int, ...]:
    """A number needs no order, and categories that are ordered, numbers or Booleans have their
    own."""
    regular = [] if attribute.is_numeric else list(attribute.regular.keys())
    has_text = any(isinstance(attribute.value(key), str) for key in regular)
    if order is not None:
        keys = tuple(read_key(attribute, value) for value in order)
    elif attribute.is_ordered:
        keys = tuple(regular)
    elif attribute.is_numeric or has_text:
        keys = ()
    else:
        keys = tuple(sorted(regular, key=attribute.number))
    needs_order = not attribute.is_numeric
    if attribute.coded and order is None:
        raise QueryError(
            f"the codes of {attribute.name} have no order; name a term, or give order="
        )
    if needs_order != bool(keys) or len(set(keys)) < len(keys):
        raise QueryError(
            "order= lists categories once each, the lowest first; it is not for a number"
        )
    return keys
