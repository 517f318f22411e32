"""A specification's own classes and its mappings as an ontology, in Turtle.

A mapping becomes a general class axiom: its condition, over a data property for each attribute, is
a subclass of its head. A condition with arithmetic has no OWL form, and is only a comment.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from math import comb
from pathlib import Path
from urllib.parse import quote

from obx.export.owl_syntax import (
    declarations,
    header,
    joined,
    restriction,
    role_expression,
    term_expression,
    values_expression,
)
from obx.export.rdf import attribute_iri, literal, reference
from obx.ontology.read.expressions import Boolean, Expression, Restriction
from obx.ontology.tbox import AUXILIARY
from obx.ontology.terms import LOCAL, Exists, Named, Term, signature
from obx.space.formulas import ALWAYS, NEVER, Formula, Junction, Within
from obx.spec.spec import Spec

# A longer condition is only a comment too. “At least” is written out as all its combinations.
_LONGEST_CONDITION = 200_000


def owl_terms(spec: Spec, conditions: Mapping[Term, Sequence[str]]) -> str:
    """`conditions` has each head's conditions in words, for its comments."""
    own = [Named(iri) for iri in sorted(spec.ontology.classes) if iri.startswith(LOCAL)]
    heads = [head for head in spec.heads if _is_written(head)]
    parents = [parent for line in spec.class_lines for parent in line.parents]
    defining = [term for line in spec.class_lines for term in _terms_in(line.definition)]
    every_attribute = range(len(spec.space.attributes))
    lines = [
        *header(f"urn:obx:terms:{quote(Path(spec.source).stem, safe='')}", spec),
        *declarations(spec, [*own, *heads, *parents, *defining], every_attribute),
        "",
        *_class_axioms(spec),
        *_comments(spec, conditions),
        *_ties(spec),
        *_mapping_axioms(spec),
    ]
    return "\n".join(lines) + "\n"


def _class_axioms(spec: Spec) -> Iterator[str]:
    data_roles = spec.ontology.tbox.data_roles
    for line in spec.class_lines:
        subject = reference(line.term.iri)
        for parent in line.parents:
            yield f"{subject} rdfs:subClassOf {term_expression(parent, data_roles)} ."
        if line.definition:
            yield f"{subject} owl:equivalentClass {_definition(line.definition, data_roles)} ."


def _comments(spec: Spec, conditions: Mapping[Term, Sequence[str]]) -> Iterator[str]:
    for head, texts in conditions.items():
        for text in texts if isinstance(head, Named) else ():
            comment = literal(f"Holds where {text}.")
            yield f"{reference(signature(head)[0])} rdfs:comment {comment} ."


def _ties(spec: Spec) -> Iterator[str]:
    for role, position in spec.ties:
        attribute = reference(attribute_iri(spec.space.attributes[position]))
        yield f"{reference(role)} a owl:DatatypeProperty ."
        yield f"{attribute} rdfs:subPropertyOf {reference(role)} ."


def _mapping_axioms(spec: Spec) -> Iterator[str]:
    for mapping in spec.mappings:
        heads = list(filter(_is_written, mapping.heads))
        if heads and (condition := _condition(spec, mapping.condition.formula)):
            for head in heads:
                above = term_expression(head, spec.ontology.tbox.data_roles)
                yield f"\n{condition} rdfs:subClassOf {above} ."


def _condition(
    spec: Spec, formula: Formula, known: dict[Formula, str | None] | None = None
) -> str | None:
    known = {} if known is None else known
    if isinstance(formula, Within):
        return values_expression(spec.space.attributes[formula.position], formula.values)
    if not isinstance(formula, Junction):
        return None
    if formula not in known:
        known[formula] = _junction(
            formula, [_condition(spec, part, known) for part in formula.parts]
        )
    return known[formula]


def _junction(junction: Junction, parts: list[str | None]) -> str | None:
    if junction in (ALWAYS, NEVER):
        return "owl:Thing" if junction == ALWAYS else "owl:Nothing"
    texts = list(filter(None, parts))
    copies = comb(len(parts) - 1, junction.count - 1)
    if len(texts) < len(parts) or copies * sum(map(len, texts)) > _LONGEST_CONDITION:
        return None
    ways = combinations(texts, junction.count)
    return joined("unionOf", [joined("intersectionOf", list(way)) for way in ways])


def _definition(expression: Expression, data_roles: frozenset[str]) -> str:
    match expression:
        case Boolean(operands=operands):
            return joined("intersectionOf", [_definition(own, data_roles) for own in operands])
        case Restriction(role=role, filler=Named(iri)):
            return term_expression(Exists(role, iri), data_roles)
        case Restriction(role=role, filler=filler):
            return restriction(
                role_expression(role), f"someValuesFrom {_definition(filler, data_roles)}"
            )
    assert isinstance(expression, Named)
    return reference(expression.iri)


def _terms_in(expression: Expression | None) -> Iterator[Term]:
    """Terms that between them have every name of a definition."""
    match expression:
        case Named():
            yield expression
        case Boolean(operands=operands):
            yield from (term for operand in operands for term in _terms_in(operand))
        case Restriction(role=role, filler=filler):
            yield Exists(role)
            yield from _terms_in(filler)


def _is_written(term: Term) -> bool:
    """A tie's mappings lead to classes that obx has made up for the ontology's data ranges."""
    return not any(iri.startswith(AUXILIARY) for iri in signature(term))
