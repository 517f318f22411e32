"""Terms, conditions and values in an expert's words."""

from fractions import Fraction

from obx.context.context import Context
from obx.explain.explanations import Conjunction
from obx.explain.records import term_record
from obx.ontology.terms import Term
from obx.results.blocks import Item
from obx.results.phrases import listed
from obx.space.attributes import Attribute, Instance
from obx.space.formulas import Within, conjuncts, holds, positions
from obx.space.rounding import is_trace_of_zero, is_unreadable
from obx.space.spelling import spell_condition, spell_value
from obx.space.valuesets import MISSING

# A change by less than this share of a number is one step of a float.
_HAIR = Fraction(1, 10**6)

_LONGEST_CHAIN = 12

CUT_SHORT = "the search was cut short, so some of these may be needless"


def class_name(context: Context, predicted: int) -> str:
    label = context.model.classes[predicted]
    return label if isinstance(label, str) else spell_value(label)


def value_text(attribute: Attribute, key: int) -> str:
    value = attribute.value(key)
    return "missing" if value is None else value if isinstance(value, str) else spell_value(value)


def change_text(attribute: Attribute, before: int, after: int) -> str:
    """
    >>> years = Attribute.real("years")
    >>> change_text(years, years.key(0), years.key(1e-35))
    'years from 0 to just above 0'
    """
    start, end = value_text(attribute, before), value_text(attribute, after)
    if is_trace_of_zero(attribute, after):
        end = f"just {'above' if after > 0 else 'below'} 0"
    elif is_unreadable(attribute, after) and before != MISSING:
        step = attribute.number(after) - attribute.number(before)
        if abs(step) <= _HAIR * abs(attribute.number(before)):
            end = f"just {'above' if step > 0 else 'below'} {start}"
    return f"{attribute.name} from {start} to {end}"


def conjunction_text(context: Context, conjunction: Conjunction, row: Instance | None) -> str:
    labels = [f"“{context.spec.ontology.label(term)}”" for term in conjunction.terms]
    conditions = [f"[{text}]" for text in condition_texts(context, conjunction, row)]
    return listed([*labels, *conditions]) or "nothing: the model gives every instance this class"


def condition_texts(context: Context, conjunction: Conjunction, row: Instance | None) -> list[str]:
    """The conditions, with no word of a missing value that the terms rule out. Long bounds are
    rounded inward, so that it is still proved."""
    parts = conjuncts(conjunction.formula)
    known = {p.position for p in parts if isinstance(p, Within) and MISSING not in p.values}
    texts = []
    for condition in conjunction.conditions:
        position = condition.position
        values = condition.values.present if position in known else condition.values
        readable = context.readable(position, values, row)
        texts.append(spell_condition(context.space.attributes[position], readable))
    return texts


def why_it_holds(context: Context, term: Term, row: Instance) -> Item:
    """The row's values, the mapping line that they meet, and the axioms that lead on."""
    ontology, attributes = context.spec.ontology, context.space.attributes
    met = [source for source in context.vocabulary.sources(term) if holds(source.formula, row)]
    if met:
        source = next((source for source in met if source.head == term), met[0])
        mappings, details = [source.mapping], list(ontology.why(source.head, term))
    else:
        fired = {
            h: m for m in context.spec.mappings if holds(m.condition.formula, row) for h in m.heads
        }
        heads, axioms = ontology.why_from(list(fired), term)
        mappings, details = [fired[head] for head in reversed(heads)], list(axioms)
    if len(details) > _LONGEST_CHAIN:
        details[_LONGEST_CHAIN - 2 : -1] = [
            f"… {len(details) - _LONGEST_CHAIN + 1:,} more axioms …"
        ]
    for mapping in filter(None, mappings):
        condition = mapping.condition
        facts = [
            f"{attributes[p].name} is {value_text(attributes[p], row[p])}"
            for p in sorted(positions(condition.formula))
        ]
        line = f"line {condition.place.line}" if condition.place else "a mapping"
        because = f"{listed(facts)}, and {line}" if facts else line
        details.insert(0, f"{because} says: {mapping.written}")
    return Item(
        ontology.label(term), tuple(dict.fromkeys(details)), meaning=meaning_of(context, term)
    )


def meaning_of(context: Context, term: Term) -> str:
    """A term's definition and IRI."""
    about = term_record(context, term)
    return " ".join(filter(None, [about["definition"], f"<{about['iri']}>"]))
