"""A set of values as the single values and the ranges that an export writes."""

from obx.space.attributes import Attribute, Value
from obx.space.valuesets import ValueSet

End = tuple[str, Value]
"""A sign and a value, such as `(">=", 65)`."""


def bounds(attribute: Attribute, values: ValueSet) -> tuple[list[Value], list[list[End]]]:
    """The present values: those that stand alone, and ranges by the ends that the domain lacks."""
    present, everything = values.present, attribute.domain.present
    if not attribute.is_numeric:
        return list(map(attribute.value, present.keys())), []
    singles, ranges = [], []
    for first, last in present.spans():
        if first == last:
            singles.append(attribute.value(first))
            continue
        ends = [_end(attribute, ">", first, first - 1)] if first > everything.first else []
        ends += [_end(attribute, "<", last, last + 1)] if last < everything.last else []
        ranges.append(ends)
    return singles, ranges


def _end(attribute: Attribute, sign: str, inside: int, outside: int) -> End:
    """`> 1.2` rather than `>= 1.2000000000000002`."""
    inclusive, strict = attribute.value(inside), attribute.value(outside)
    if attribute.kind == "real" and len(repr(strict)) < len(repr(inclusive)):
        return sign, strict
    return f"{sign}=", inclusive
