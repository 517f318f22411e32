"""Terms as the page names them, and as new lines write them."""

import re
from functools import partial

from obx.base.errors import QueryError
from obx.ontology.lexicon import Kind, spelt_value
from obx.ontology.terms import LOCAL, Named, Term, absent_class
from obx.ontology.values import as_value
from obx.results.serialising import Json
from obx.spec.queries import parse_term
from obx.spec.spec import Spec
from obx.spec.statements import is_keyword
from obx.spec.terms import TermReader

_PLAIN_NAME = re.compile(r"[^\W\d]\w*|'.*'")


def term_json(spec: Spec, term: Term) -> Json:
    return {"id": spec.ontology.spell(term), "label": spec.ontology.label(term)}


def term_with_id(spec: Spec, written: str) -> Term:
    try:
        return parse_term(written, spec)
    except QueryError:
        raise QueryError(f"There is no term {written} any longer.") from None


def term_reader(spec: Spec) -> TermReader:
    return spec.term_reader(spec.source, [])


def quoted(spec: Spec, term: Term) -> str:
    return f"“{spec.ontology.label(term)}”"


def is_own(term: Term) -> bool:
    """Whether it is a class of the specification, and not of an ontology."""
    return isinstance(term, Named) and term.iri.startswith(LOCAL)


def written(spec: Spec, term: Term) -> str:
    """A spelling that means the term wherever it stands, even in a condition."""
    if absent := absent_class(term):
        return f"no {written_name(spec, absent, 'class')}"
    if own := as_value(term):
        return spelt_value(own, partial(written_name, spec))
    if isinstance(term, Named):
        return written_name(spec, term.iri, "class")
    role = written_name(spec, term.role.iri, "role")
    inverse = "inverse " if term.role.inverse else ""
    return f"{inverse}{role} some {written_name(spec, term.filler, 'class')}"


def written_name(spec: Spec, iri: str, kind: Kind) -> str:
    name = spec.ontology.lexicon.spell(iri, kind)
    # An individual's label may come from a database, and change there.
    if kind == "individual" and name.startswith("'"):
        return f"<{iri}>"
    is_taken = name in spec.space.declared_names or name in spec.space.defined or is_keyword(name)
    return name if _PLAIN_NAME.fullmatch(name) and not is_taken else f"<{iri}>"


def own_name(term: Term) -> str:
    """The name with which a `class` line declares one of the specification's own classes."""
    assert isinstance(term, Named)
    return term.iri.removeprefix(LOCAL)
