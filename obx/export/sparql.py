"""An explanation as a SPARQL query for the rows of `Explainer.graph` that meet it."""

from obx.explain.results import Conjunction
from obx.export.bounds import bounds
from obx.export.rdf import attribute_iri, literal, reference
from obx.ontology.terms import OBX, THING, Named, Term
from obx.space.attributes import Attribute
from obx.space.space import Space
from obx.space.valuesets import MISSING, ValueSet


def select_rows(conjunction: Conjunction, space: Space) -> str:
    lines = ["?row a obx:Row .", *map(_pattern, conjunction.terms)]
    for number, condition in enumerate(conjunction.conditions, 1):
        lines += _condition(space.attributes[condition.position], condition.values, f"?v{number}")
    body = "".join(f"  {line}\n" for line in lines)
    return f"PREFIX obx: <{OBX}>\nSELECT DISTINCT ?row WHERE {{\n{body}}}"


def _pattern(term: Term) -> str:
    if isinstance(term, Named):
        return f"?row a {reference(term.iri)} ."
    other = "[]" if term.filler == THING else f"[ a {reference(term.filler)} ]"
    return f"?row {'^' if term.role.inverse else ''}{reference(term.role.iri)} {other} ."


def _condition(attribute: Attribute, values: ValueSet, variable: str) -> list[str]:
    singles, ranges = bounds(attribute, values)
    tests = [f"{variable} IN ({', '.join(map(literal, singles))})"] if singles else []
    tests += (
        " && ".join(f"{variable} {sign} {literal(value)}" for sign, value in ends)
        or f"BOUND({variable})"
        for ends in ranges
    )
    pattern = f"?row {reference(attribute_iri(attribute))} {variable} ."
    if MISSING in values:
        pattern = f"OPTIONAL {{ {pattern} }}"
        tests.insert(0, f"!BOUND({variable})")
    return [pattern, f"FILTER({' || '.join(tests)})"]
