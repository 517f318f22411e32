"""The terms `R value x`, for an individual or a literal x.

Each is a class whose IRI holds R and x, so no prover or search knows them from other classes.

>>> term = value_term(Role("urn:depth"), Text("72.0", datatype=XSD + "decimal"))
>>> as_value(term).value.value, term == value_term(Role("urn:depth"), literal_of(72))
('72', True)
"""

from decimal import Decimal, localcontext
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import quote, unquote

from obx.ontology.literals import Text, value_of
from obx.ontology.tbox import AUXILIARY
from obx.ontology.terms import XSD, Named, Role, Term
from obx.space.attributes import Category, exact

VALUE = "urn:obx:value#"
_NOMINAL = AUXILIARY + "only:"


class HasValue(NamedTuple):
    """The `value` is an individual's IRI, or a literal."""

    role: Role
    value: str | Text


@lru_cache(maxsize=1 << 14)
def value_term(role: Role, value: str | Text) -> Named:
    """Two spellings of one literal give the same term."""
    of_value = _canonical(value) if isinstance(value, Text) else (value,)
    parts = (role.iri, "inverse" * role.inverse, *of_value)
    return Named(VALUE + "/".join(quote(part, safe="") for part in parts))


def as_value(term: Term) -> HasValue | None:
    """The R and the x of `R value x`, and None for any other term."""
    return _decoded(term.iri) if isinstance(term, Named) and term.iri.startswith(VALUE) else None


@lru_cache(maxsize=1 << 14)
def _decoded(iri: str) -> HasValue:
    role, inverse, *value = map(unquote, iri.removeprefix(VALUE).split("/"))
    return HasValue(Role(role, bool(inverse)), value[0] if len(value) == 1 else Text(*value))


def nominal(individual: str) -> Named:
    """The auxiliary class whose only member is the individual."""
    return Named(_NOMINAL + individual)


def individual_of(iri: str) -> str | None:
    """The member of a `nominal` with this IRI, and None for any other class."""
    return iri.removeprefix(_NOMINAL) if iri.startswith(_NOMINAL) else None


def literal_of(value: Category | Fraction) -> Text:
    if isinstance(value, str):
        return Text(value)
    if isinstance(value, bool):
        return Text(str(value).lower(), datatype=XSD + "boolean")
    number = exact(value)
    return Text(decimal_text(number), datatype=XSD + _kind_of(number))


def decimal_text(number: Fraction) -> str:
    """A decimal fraction, with no exponent and no needless digit."""
    if number.denominator == 1:
        return str(number)
    with localcontext(prec=1000):
        return f"{Decimal(number.numerator) / number.denominator:f}"


def _kind_of(number: Fraction) -> str:
    return "integer" if number.denominator == 1 else "decimal"


def _canonical(literal: Text) -> Text:
    """A number counts whatever its datatype, since a table's numbers have none."""
    family, content = value_of(literal)
    if family == "string" or not isinstance(content, str):
        return literal_of(content)
    return Text(content, language=family[1:]) if family[0] == "@" else Text(content, "", family)
