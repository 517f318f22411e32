"""An explanation as a small ontology, in Turtle, that defines one class."""

from collections.abc import Iterable

from obx.export.bounds import End, bounds
from obx.export.rdf import attribute_iri, is_language_tag, literal, reference
from obx.ontology.lexicon import Lexicon
from obx.ontology.terms import OWL, RDFS, THING, XSD, Exists, Named, Term, signature
from obx.space.attributes import Attribute
from obx.space.valuesets import MISSING, ValueSet
from obx.spec.conjunctions import Conjunction
from obx.spec.spec import Spec

_FACETS = {">=": "minInclusive", ">": "minExclusive", "<=": "maxInclusive", "<": "maxExclusive"}


def owl_class(
    conjunction: Conjunction, spec: Spec, iri: str, label: str, comments: Iterable[str]
) -> str:
    """An ontology in which the class `iri` is equivalent to the conjunction.

    Each attribute becomes a functional data property. Where its value is missing, it has none.
    """
    parts = [_term(term, spec.ontology.tbox.data_roles) for term in conjunction.terms]
    for condition in conjunction.conditions:
        parts.append(_condition(spec.space.attributes[condition.position], condition.values))
    definition = _joined("intersectionOf", parts) if parts else "owl:Thing"
    imports = "".join(f" ;\n  owl:imports {reference(source)}" for source in spec.ontology.iris)
    ontology_iri = iri.replace("#", "/") + "/ontology"
    lines = [
        f"@prefix owl: <{OWL}> .\n@prefix rdfs: <{RDFS}> .\n@prefix xsd: <{XSD}> .\n",
        f"{reference(ontology_iri)} a owl:Ontology{imports} .\n",
        *_declarations(conjunction, spec),
        f"\n{reference(iri)} a owl:Class ; rdfs:label {literal(label)} ;",
        *(f"  rdfs:comment {literal(comment)} ;" for comment in comments),
        f"  owl:equivalentClass {definition} .\n",
    ]
    return "\n".join(lines)


def _declarations(conjunction: Conjunction, spec: Spec) -> list[str]:
    """A line with the type and the label of each class, role and attribute that is used."""
    labels = {}
    for term in conjunction.terms:
        for name in set(signature(term)) - {THING}:
            if not isinstance(term, Exists) or name != term.role.iri:
                kind = "Class"
            elif name in spec.ontology.tbox.data_roles:
                kind = "DatatypeProperty"
            else:
                kind = "ObjectProperty"
            labels[name, kind] = _label(name, spec.ontology.lexicon)
    for condition in conjunction.conditions:
        attribute = spec.space.attributes[condition.position]
        kind = "DatatypeProperty, owl:FunctionalProperty"
        labels[attribute_iri(attribute), kind] = literal(attribute.name)
    return [
        f"{reference(name)} a owl:{kind} ; rdfs:label {label} ."
        for (name, kind), label in sorted(labels.items())
    ]


def _label(iri: str, names: Lexicon) -> str:
    """The label in use, in the language that the ontology gives it."""
    label = literal(names.label(iri))
    language = names.language_of_label(iri)
    return f"{label}@{language}" if is_language_tag(language) else label


def _joined(constructor: str, parts: list[str]) -> str:
    members = "".join(f"\n    {part}" for part in parts)
    return parts[0] if len(parts) == 1 else f"[ a owl:Class ; owl:{constructor} ({members}\n  ) ]"


def _restriction(role: str, constraint: str) -> str:
    return f"[ a owl:Restriction ; owl:onProperty {role} ; owl:{constraint} ]"


def _term(term: Term, data_roles: frozenset[str]) -> str:
    if isinstance(term, Named):
        return reference(term.iri)
    role = reference(term.role.iri)
    if term.role.inverse:
        role = f"[ owl:inverseOf {role} ]"
    filler = "rdfs:Literal" if term.role.iri in data_roles else reference(term.filler)
    return _restriction(role, f"someValuesFrom {filler}")


def _condition(attribute: Attribute, values: ValueSet) -> str:
    singles, ranges = bounds(attribute, values)
    constraints = [f"hasValue {literal(value)}" for value in singles]
    constraints += (f"someValuesFrom {_range(attribute, ends)}" for ends in ranges)
    if MISSING in values:
        constraints.append('maxCardinality "0"^^xsd:nonNegativeInteger')
    role = reference(attribute_iri(attribute))
    return _joined("unionOf", [_restriction(role, constraint) for constraint in constraints])


def _range(attribute: Attribute, ends: list[End]) -> str:
    datatype = "xsd:integer" if attribute.kind == "integer" else "xsd:decimal"
    if not ends:
        return datatype
    facets = " ".join(f"[ xsd:{_FACETS[sign]} {literal(value)} ]" for sign, value in ends)
    return f"[ a rdfs:Datatype ; owl:onDatatype {datatype} ; owl:withRestrictions ( {facets} ) ]"
