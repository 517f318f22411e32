"""An explanation as a small ontology, in Turtle, that defines one class."""

from collections.abc import Iterable

from obx.export.owl_syntax import header, joined, term_expression, values_expression
from obx.export.own_terms import own_axioms
from obx.export.rdf import literal, reference
from obx.ontology.terms import Named, absent_class
from obx.spec.conjunctions import Conjunction
from obx.spec.mapping import Mapping
from obx.spec.spec import Spec


def owl_class(
    conjunction: Conjunction, spec: Spec, iri: str, label: str, comments: Iterable[str]
) -> str:
    """An ontology in which the class `iri` is equivalent to the conjunction.

    Each attribute becomes a functional data property. Where its value is missing, it has none. The
    specification's definitions, ties and mappings come too, so a reasoner can classify rows.
    """
    parts = [term_expression(term, spec.ontology.tbox.data_roles) for term in conjunction.terms]
    for condition in conjunction.conditions:
        parts.append(values_expression(spec.space.attributes[condition.position], condition.values))
    definition = joined("intersectionOf", parts) if parts else "owl:Thing"
    positions = [condition.position for condition in conjunction.conditions]
    lines = [
        *header(iri.replace("#", "/") + "/ontology", spec),
        *own_axioms(spec, _mappings_behind(conjunction, spec), conjunction.terms, positions),
        f"\n{reference(iri)} a owl:Class ; rdfs:label {literal(label)} ;",
        *(f"  rdfs:comment {literal(comment)} ;" for comment in comments),
        f"  owl:equivalentClass {definition} .\n",
    ]
    return "\n".join(lines)


def _mappings_behind(conjunction: Conjunction, spec: Spec) -> list[Mapping]:
    terms = (Named(own) if (own := absent_class(term)) else term for term in conjunction.terms)
    heads = spec.derivations.heads_behind(terms)
    return [mapping for mapping in spec.mappings if not heads.isdisjoint(mapping.heads)]
