"""A specification's own classes and its mappings as an ontology, in Turtle.

A mapping becomes a general class axiom: its condition, over a data property for each attribute, is
a subclass of its head. A condition with arithmetic has no OWL form, and is only a comment.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from collections.abc import Mapping as Lookup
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
from obx.ontology.terms import LOCAL, OBX, Exists, Named, Term, signature
from obx.ontology.values import as_value
from obx.space.formulas import ALWAYS, NEVER, Formula, Junction, OtherCodes, Within, positions
from obx.spec.mapping import Mapping
from obx.spec.spec import Spec

# A longer condition is only a comment too. “At least” is written out as all its combinations.
_LONGEST_CONDITION = 200_000


def owl_terms(
    spec: Spec, conditions: Lookup[Term, Sequence[str]], with_mappings: bool = True
) -> str:
    """`conditions` has each head's conditions in words, for its comments."""
    own = [Named(iri) for iri in sorted(spec.ontology.classes) if iri.startswith(LOCAL)]
    mappings = spec.mappings if with_mappings else ()
    attributes = range(len(spec.space.plain)) if with_mappings else ()
    lines = [
        *header(f"urn:obx:terms:{quote(Path(spec.source).stem, safe='')}", spec),
        *own_axioms(spec, mappings, own, attributes),
        *_comments(spec, conditions),
    ]
    return "\n".join(lines) + "\n"


def own_axioms(
    spec: Spec, mappings: Sequence[Mapping], terms: Sequence[Term], chosen: Collection[int]
) -> list[str]:
    """What the `class` lines and the ties say, and these mappings. All that they name is declared,
    and so are the `terms` and the attributes at the `chosen` positions."""
    heads = [head for mapping in mappings for head in mapping.heads if _is_written(head)]
    of_lines = [
        term
        for line in spec.class_lines
        for term in (line.term, *line.parents, *_terms_in(line.definition))
    ]
    read = {position for mapping in mappings for position in positions(mapping.condition.formula)}
    tied = {position for _, position in spec.ties}
    return [
        *declarations(spec, [*terms, *heads, *of_lines], {*chosen, *read, *tied}),
        "",
        *_class_axioms(spec),
        *_ties(spec),
        *_classes_of_individuals(spec, heads),
        *_mapping_axioms(spec, mappings),
    ]


def _class_axioms(spec: Spec) -> Iterator[str]:
    data_roles = spec.ontology.tbox.data_roles
    for line in spec.class_lines:
        subject = reference(line.term.iri)
        for parent in line.parents:
            yield f"{subject} rdfs:subClassOf {term_expression(parent, data_roles)} ."
        if line.definition:
            yield f"{subject} owl:equivalentClass {_definition(line.definition, data_roles)} ."


def _classes_of_individuals(spec: Spec, heads: Sequence[Term]) -> Iterator[str]:
    """Those that standard mappings state, and that are therefore in no ontology."""
    if not spec.imported:
        return
    linked = {own.value for own in map(as_value, heads) if own and isinstance(own.value, str)}
    for individual in sorted(linked):
        for iri in spec.imported.descriptions.classes_of(individual):
            yield f"{reference(individual)} a {reference(iri)} ."


def _comments(spec: Spec, conditions: Lookup[Term, Sequence[str]]) -> Iterator[str]:
    for head, texts in conditions.items():
        for text in texts if isinstance(head, Named) and not as_value(head) else ():
            comment = literal(f"Holds where {text}.")
            yield f"{reference(signature(head)[0])} rdfs:comment {comment} ."


def _ties(spec: Spec) -> Iterator[str]:
    """A property that gets its values from one attribute alone is the same as that. So rows are
    classified whichever of the two they are described by."""
    sources = Counter(role for role, _ in spec.ties)
    has_subroles = {role.iri for above in spec.ontology.tbox.superroles.values() for role in above}
    for role, position in spec.ties:
        is_sole = sources[role] == 1 and role not in has_subroles
        relation = "owl:equivalentProperty" if is_sole else "rdfs:subPropertyOf"
        attribute = reference(attribute_iri(spec.space.attributes[position]))
        yield f"{reference(role)} a owl:DatatypeProperty ."
        yield f"{attribute} {relation} {reference(role)} ."


def _mapping_axioms(spec: Spec, mappings: Sequence[Mapping]) -> Iterator[str]:
    for mapping in mappings:
        heads = list(filter(_is_written, mapping.heads))
        formula = mapping.condition.formula
        # What holds of every row does not hold of everything.
        condition = reference(OBX + "Row") if formula == ALWAYS else _condition(spec, formula)
        if heads and condition:
            for head in heads:
                above = term_expression(head, spec.ontology.tbox.data_roles)
                yield f"\n{condition} rdfs:subClassOf {above} ."


def _condition(
    spec: Spec, formula: Formula, known: dict[Formula, str | None] | None = None
) -> str | None:
    known = {} if known is None else known
    if isinstance(formula, Within):
        return values_expression(spec.space.attributes[formula.position], formula.values)
    if isinstance(formula, OtherCodes):
        # Like a proof, the export is about the codes that the model reads.
        return "owl:Thing" if formula.negated else "owl:Nothing"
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
        case Restriction(role=role, filler=Named(iri) as filler) if not as_value(filler):
            return term_expression(Exists(role, iri), data_roles)
        case Restriction(role=role, filler=filler):
            return restriction(
                role_expression(role), f"someValuesFrom {_definition(filler, data_roles)}"
            )
    assert isinstance(expression, Named)
    return term_expression(expression, data_roles)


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
