"""The terms that mappings and explanations are made of.

>>> sorted([Exists(Role("urn:r").inverted), Named("urn:A")])[0]
Named(iri='urn:A')
"""

from dataclasses import dataclass
from functools import total_ordering
from urllib.parse import quote, unquote

OWL = "http://www.w3.org/2002/07/owl#"
RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
RDFS = "http://www.w3.org/2000/01/rdf-schema#"
SKOS = "http://www.w3.org/2004/02/skos/core#"
XSD = "http://www.w3.org/2001/XMLSchema#"

THING = OWL + "Thing"
NOTHING = OWL + "Nothing"

LOCAL = "urn:obx:term#"
"""The namespace of the classes and roles that a specification declares."""

ABSENT = "urn:obx:absent#"
"""The namespace of the terms `no X`. The rest of such an IRI is that of X, percent-encoded."""

OBX = "urn:obx:vocabulary#"
"""The namespace in which a graph speaks of rows, predictions and explanations."""


@dataclass(frozen=True, order=True, slots=True)
class Role:
    stored_as = "Role iri inverse"
    iri: str
    inverse: bool = False

    @property
    def inverted(self) -> "Role":
        return Role(self.iri, not self.inverse)


@total_ordering
class _Ordered:
    """One order over both kinds of term, with named classes first."""

    __slots__ = ()

    def _key(self) -> tuple[object, ...]:
        raise NotImplementedError

    def __lt__(self, other: "_Ordered") -> bool:
        return self._key() < other._key()


@dataclass(frozen=True, slots=True)
class Named(_Ordered):
    """A named class."""

    stored_as = "Named iri"
    iri: str

    def _key(self) -> tuple[object, ...]:
        return 0, self.iri


@dataclass(frozen=True, slots=True)
class Exists(_Ordered):
    """`role some filler`, where the filler is a named class."""

    stored_as = "Exists role filler"
    role: Role
    filler: str = THING

    def _key(self) -> tuple[object, ...]:
        return 1, self.role.iri, self.role.inverse, self.filler


Term = Named | Exists

TOP = Named(THING)
BOTTOM = Named(NOTHING)


def absence_of(iri: str) -> Named:
    """The term `no X`, which a row has if nothing records the class X for it."""
    return Named(ABSENT + quote(iri, safe=""))


def absent_class(term: Term) -> str | None:
    """The X of `no X`, and None for any other term."""
    if isinstance(term, Named) and term.iri.startswith(ABSENT):
        return unquote(term.iri.removeprefix(ABSENT))
    return None


def signature(term: Term) -> tuple[str, ...]:
    """The IRIs that a term mentions."""
    return (term.iri,) if isinstance(term, Named) else (term.role.iri, term.filler)


def local_name(iri: str) -> str:
    """What follows the last `#`, `/` or `:`."""
    return iri[max(iri.rfind("#"), iri.rfind("/"), iri.rfind(":")) + 1 :] or iri
