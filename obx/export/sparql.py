"""An explanation as a SPARQL query for the rows of `Explainer.graph` that meet it."""

from obx.export.bounds import bounds
from obx.export.doubles import double_literal, is_beyond_doubles, reaches_beyond_doubles
from obx.export.rdf import attribute_iri, literal, reference, term_iri
from obx.ontology.ontology import Ontology
from obx.ontology.terms import OBX, THING, XSD, Named, Term, absent_class
from obx.ontology.values import as_value
from obx.space.attributes import Attribute, Category
from obx.space.space import Space
from obx.space.valuesets import MISSING, ValueSet
from obx.spec.conjunctions import Conjunction


def select_rows(conjunction: Conjunction, space: Space, ontology: Ontology) -> str:
    lines = ["?row a obx:Row .", *(_pattern(term, ontology) for term in conjunction.terms)]
    for number, condition in enumerate(conjunction.conditions, 1):
        lines += _condition(space.attributes[condition.position], condition.values, f"?v{number}")
    body = "".join(f"  {line}\n" for line in lines)
    prefixes = f"PREFIX obx: <{OBX}>\n"
    if conjunction.conditions:
        prefixes += f"PREFIX xsd: <{XSD}>\n"
    return f"{prefixes}SELECT DISTINCT ?row WHERE {{\n{body}}}"


def _pattern(term: Term, ontology: Ontology) -> str:
    if absent := absent_class(term):
        return f"FILTER NOT EXISTS {{ ?row obx:recorded {reference(absent)} }}"
    own = as_value(term)
    if own and isinstance(own.value, str):
        return f"?row {'^' * own.role.inverse}{reference(own.role.iri)} {reference(own.value)} ."
    if own:
        # Engines differ on whether a literal in a pattern goes by value or by spelling.
        return f"?row obx:has {reference(term_iri(term, ontology))} ."
    if isinstance(term, Named):
        return f"?row a {reference(term.iri)} ."
    if term.role.iri in ontology.tbox.data_roles:
        # A mapping may say that there is a value, and not which.
        return f"?row obx:has {reference(term_iri(term, ontology))} ."
    other = "[]" if term.filler == THING else f"[ a {reference(term.filler)} ]"
    return f"?row {'^' if term.role.inverse else ''}{reference(term.role.iri)} {other} ."


def _condition(attribute: Attribute, values: ValueSet, variable: str) -> list[str]:
    if attribute.flag:
        listing = f"?row {reference(attribute_iri(attribute))} {reference(attribute.flag.iri)} ."
        return [listing if 1 in values else f"FILTER NOT EXISTS {{ {listing} }}"]
    singles, ranges = bounds(attribute, values)
    # Engines differ on whether IN goes by value or by spelling, and agree on =.
    tests = [_comparison(attribute, variable, "=", value) for value in singles]
    for ends in ranges:
        limits = [_comparison(attribute, variable, sign, bound) for sign, bound in ends]
        tests.append(" && ".join(limits) or f"BOUND({variable})")
    pattern = f"?row {reference(attribute_iri(attribute))} {variable} ."
    if MISSING in values:
        pattern = f"OPTIONAL {{ {pattern} }}"
        tests.insert(0, f"!BOUND({variable})")
    return [pattern, f"FILTER({_any_of(tests)})"]


def _any_of(tests: list[str]) -> str:
    if len(tests) > 100:  # Some engines nest a chain, and run out of stack.
        half = len(tests) // 2
        return f"({_any_of(tests[:half])}) || ({_any_of(tests[half:])})"
    return " || ".join(tests)


def _comparison(attribute: Attribute, variable: str, sign: str, value: Category) -> str:
    """A test of the variable against a value.

    An engine may hold as few as 18 digits of a number, but it keeps the text of a longer one. So a
    number that may be long is read from its text.
    """
    if isinstance(value, str | bool) or not _may_be_long(attribute):
        return f"{variable} {sign} {literal(value)}"
    if any(isinstance(category, str) for category in attribute.categories):
        return f"DATATYPE({variable}) != xsd:string && {_by_text(variable, sign, value)}"
    return _by_text(variable, sign, value)


def _may_be_long(attribute: Attribute) -> bool:
    has_decimals = any(isinstance(category, float) for category in attribute.categories)
    return attribute.kind == "real" or has_decimals or reaches_beyond_doubles(attribute)


def _by_text(variable: str, sign: str, number: int | float) -> str:
    double = f"xsd:double(STR({variable}))"
    if not is_beyond_doubles(number):
        return f"{double} {sign} {double_literal(float(number))}"
    if sign == "=":
        return f'STR({variable}) = "{number}"'
    # Several integers share this double. Only among those is the engine's own comparison needed.
    is_clearly_so = f"{double} {sign.removesuffix('=')} {double_literal(float(number))}"
    return f"({is_clearly_so} || {variable} {sign} {number})"
