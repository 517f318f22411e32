"""A set of values as the single values and the ranges that an export writes."""

from obx.space.attributes import Attribute, Category, key_float
from obx.space.valuesets import ValueSet

End = tuple[str, int | float]
"""A sign and a value, such as `(">=", 65)`."""


def bounds(attribute: Attribute, values: ValueSet) -> tuple[list[Category], list[list[End]]]:
    """The set's present values, as single values and as ranges.

    A range lists only the ends that are not the domain's own, so it may list none.
    """
    present, everything = values.present, attribute.domain.present
    if not attribute.is_numeric:
        return [attribute.categories[key] for key in present.keys()], []  # noqa: SIM118
    singles: list[Category] = []
    ranges = []
    for first, last in present.spans():
        if first == last:
            singles.append(_number(attribute, first))
            continue
        ends = []
        if first > everything.first:
            ends.append(_end(attribute, ">", inside=first, outside=first - 1))
        if last < everything.last:
            ends.append(_end(attribute, "<", inside=last, outside=last + 1))
        ranges.append(ends)
    return singles, ranges


def _end(attribute: Attribute, sign: str, inside: int, outside: int) -> End:
    """A real's bound is strict if that is shorter: `> 1.2` rather than `>= 1.2000000000000002`."""
    inclusive, strict = _number(attribute, inside), _number(attribute, outside)
    if attribute.kind == "real" and len(repr(strict)) < len(repr(inclusive)):
        return sign, strict
    return f"{sign}=", inclusive


def _number(attribute: Attribute, key: int) -> int | float:
    return key if attribute.kind == "integer" else key_float(key)
