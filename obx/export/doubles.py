"""Numbers as doubles, in which SQL and SPARQL engines compare alike."""

from obx.space.attributes import Attribute

# Below this, every integer is a double.
EXACT_DOUBLES = 2**53


def is_beyond_doubles(number: int | float) -> bool:
    """Whether it is an integer that shares its double with another."""
    return isinstance(number, int) and abs(number) >= EXACT_DOUBLES


def reaches_beyond_doubles(attribute: Attribute) -> bool:
    """Whether some value of the attribute is an integer that shares its double with another."""
    present = attribute.domain.present
    if attribute.kind == "integer":
        return is_beyond_doubles(present.first) or is_beyond_doubles(present.last)
    return any(is_beyond_doubles(c) for c in attribute.categories if not isinstance(c, str))


def double_literal(number: float) -> str:
    """The number with an exponent. Without one, SQL and SPARQL read a decimal, not a double."""
    return repr(number) if "e" in repr(number) else f"{number!r}e0"
