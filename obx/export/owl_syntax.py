"""Terms and sets of values as OWL class expressions, in Turtle."""

from collections.abc import Iterable

from obx.export.bounds import End, bounds
from obx.export.rdf import attribute_iri, is_language_tag, literal, reference, written_value
from obx.ontology.lexicon import Lexicon
from obx.ontology.terms import (
    OWL,
    RDFS,
    THING,
    XSD,
    Exists,
    Named,
    Role,
    Term,
    absent_class,
    signature,
)
from obx.ontology.values import as_value
from obx.space.attributes import Attribute
from obx.space.valuesets import MISSING, ValueSet
from obx.spec.spec import Spec

_FACETS = {">=": "minInclusive", ">": "minExclusive", "<=": "maxInclusive", "<": "maxExclusive"}


def header(iri: str, spec: Spec) -> list[str]:
    """The prefixes, and an ontology that imports those of the specification."""
    imports = "".join(f" ;\n  owl:imports {reference(source)}" for source in spec.ontology.iris)
    return [
        f"@prefix owl: <{OWL}> .\n@prefix rdfs: <{RDFS}> .\n@prefix xsd: <{XSD}> .\n",
        f"{reference(iri)} a owl:Ontology{imports} .\n",
    ]


def declarations(spec: Spec, terms: Iterable[Term], positions: Iterable[int]) -> list[str]:
    """A line with the type and the label of each class, role and attribute that is used."""
    labels = {}
    for term in terms:
        if own := as_value(term):
            term = Exists(own.role)
            if isinstance(own.value, str):
                labels[own.value, "NamedIndividual"] = literal(
                    spec.ontology.lexicon.label(own.value)
                )
        absent = absent_class(term)
        for name in {absent} if absent else set(signature(term)) - {THING}:
            if not isinstance(term, Exists) or name != term.role.iri:
                kind = "Class"
            elif name in spec.ontology.tbox.data_roles:
                kind = "DatatypeProperty"
            else:
                kind = "ObjectProperty"
            labels[name, kind] = _label_literal(name, spec.ontology.lexicon)
    for position in positions:
        attribute = spec.space.attributes[position]
        if attribute.flag:
            set_title = spec.space.title_of(attribute.flag.set_name)
            labels[attribute_iri(attribute), "ObjectProperty"] = literal(set_title)
            labels[attribute.flag.iri, "NamedIndividual"] = literal(attribute.label)
        else:
            kind = "DatatypeProperty, owl:FunctionalProperty"
            labels[attribute_iri(attribute), kind] = literal(attribute.title)
    return [
        f"{reference(name)} a owl:{kind} ; rdfs:label {label} ."
        for (name, kind), label in sorted(labels.items())
    ]


def _label_literal(iri: str, names: Lexicon) -> str:
    """The label in use, in the language that the ontology gives it."""
    label = literal(names.label(iri))
    language = names.language_of_label(iri)
    return f"{label}@{language}" if is_language_tag(language) else label


def joined(constructor: str, parts: list[str]) -> str:
    members = "".join(f"\n    {part}" for part in parts)
    return parts[0] if len(parts) == 1 else f"[ a owl:Class ; owl:{constructor} ({members}\n  ) ]"


def restriction(role: str, constraint: str) -> str:
    return f"[ a owl:Restriction ; owl:onProperty {role} ; owl:{constraint} ]"


def role_expression(role: Role) -> str:
    return f"[ owl:inverseOf {reference(role.iri)} ]" if role.inverse else reference(role.iri)


def term_expression(term: Term, data_roles: frozenset[str]) -> str:
    if absent := absent_class(term):
        return _complement(reference(absent))
    if own := as_value(term):
        return restriction(role_expression(own.role), f"hasValue {written_value(own.value)}")
    if isinstance(term, Named):
        return reference(term.iri)
    filler = "rdfs:Literal" if term.role.iri in data_roles else reference(term.filler)
    return restriction(role_expression(term.role), f"someValuesFrom {filler}")


def values_expression(attribute: Attribute, values: ValueSet) -> str:
    if attribute.flag:
        code = reference(attribute.flag.iri)
        listing = restriction(reference(attribute_iri(attribute)), f"hasValue {code}")
        return listing if 1 in values else _complement(listing)
    singles, ranges = bounds(attribute, values)
    constraints = [f"hasValue {literal(value)}" for value in singles]
    constraints += (f"someValuesFrom {_range(attribute, ends)}" for ends in ranges)
    if MISSING in values:
        constraints.append('maxCardinality "0"^^xsd:nonNegativeInteger')
    role = reference(attribute_iri(attribute))
    return joined("unionOf", [restriction(role, constraint) for constraint in constraints])


def _complement(expression: str) -> str:
    return f"[ a owl:Class ; owl:complementOf {expression} ]"


def _range(attribute: Attribute, ends: list[End]) -> str:
    datatype = "xsd:integer" if attribute.kind == "integer" else "xsd:decimal"
    if not ends:
        return datatype
    facets = " ".join(f"[ xsd:{_FACETS[sign]} {literal(value)} ]" for sign, value in ends)
    return f"[ a rdfs:Datatype ; owl:onDatatype {datatype} ; owl:withRestrictions ( {facets} ) ]"
