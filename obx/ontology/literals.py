"""An ontology's literals, and what they stand for.

>>> one = value_of(Text("1", datatype=XSD + "integer"))
>>> one == value_of(Text("1.0", datatype=XSD + "decimal")), one == value_of(Text("1"))
(True, False)
"""

from fractions import Fraction
from typing import NamedTuple

from obx.ontology.terms import OWL, RDF, XSD, local_name

_DECIMALS = (
    "decimal integer nonNegativeInteger positiveInteger nonPositiveInteger negativeInteger "
    "byte short int long unsignedByte unsignedShort unsignedInt unsignedLong"
)
_STRINGS = "string normalizedString token language Name NCName NMTOKEN"
_FAMILIES = {
    **{XSD + name: "decimal" for name in _DECIMALS.split()},
    **{XSD + name: "string" for name in _STRINGS.split()},
    **{XSD + name: name for name in ("float", "double", "boolean")},
    OWL + "real": "decimal",
    RDF + "PlainLiteral": "string",
    "": "string",
}
_BOOLEANS = {"true": True, "1": True, "false": False, "0": False}


class Text(NamedTuple):
    """A literal as it is written."""

    value: str
    language: str = ""
    datatype: str = ""


class DataValue(NamedTuple):
    """What a literal stands for. Values of different families are never equal.

    For a literal that obx cannot interpret, the `family` is its language tag or its datatype, and
    the `content` is its text.
    """

    family: str
    content: Fraction | bool | str


def value_of(literal: Text) -> DataValue:
    if literal.language:
        return DataValue(f"@{literal.language.lower()}", literal.value)
    if literal.datatype == RDF + "PlainLiteral" and "@" in literal.value:
        text, _, language = literal.value.rpartition("@")
        return value_of(Text(text, language))
    family = _FAMILIES.get(literal.datatype)
    if family == "string":
        return DataValue(family, literal.value)
    if family is not None:
        read = _BOOLEANS.get if family == "boolean" else number_in
        if (content := read(literal.value.strip())) is not None:
            return DataValue(family, content)
    return DataValue(literal.datatype, literal.value)


def is_understood(value: DataValue) -> bool:
    """Whether obx can tell this value from every other.

    It cannot for a date, which another time zone writes differently, or for a float, to whose 32
    bits another number may round.
    """
    return value.family in ("decimal", "double", "string", "boolean") or value.family[0] == "@"


def in_full(literal: Text) -> str:
    """The literal with its language or its datatype."""
    if literal.language:
        return f'"{literal.value}"@{literal.language}'
    if literal.datatype in ("", XSD + "string"):
        return f'"{literal.value}"'
    is_standard = literal.datatype.startswith(XSD)
    datatype = f"xsd:{local_name(literal.datatype)}" if is_standard else f"<{literal.datatype}>"
    return f'"{literal.value}"^^{datatype}'


def number_in(text: str) -> Fraction | None:
    """The number in a text. None if there is none, or it is too long or large to work out."""
    try:
        size = abs(float(text))
        if len(text) >= 100:
            return None
        if size == 0:
            return Fraction(0)
        return Fraction(text.strip()) if 1e-300 < size < 1e300 else None
    except ValueError:
        return None
