"""Terms, conditions and values in an expert's words."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import islice

from obx.explain.context import Context
from obx.explain.records import term_record
from obx.explain.results import Conjunction
from obx.ontology.terms import Term
from obx.present.blocks import Item
from obx.prove.witnesses import roundings
from obx.space.attributes import Attribute, Instance
from obx.space.formulas import Within, conjuncts, holds, positions
from obx.space.spelling import spell_condition, spell_value
from obx.space.valuesets import MISSING, ValueSet

# A bound with more characters than this is the trace of a float cast, and is shown rounded inward.
_LONGEST_BOUND = 9
_NEGLIGIBLE = Fraction(1, 10**9)

_LONGEST_CHAIN = 12


def class_name(context: Context, predicted: int) -> str:
    label = context.model.classes[predicted]
    return label if isinstance(label, str) else spell_value(label)


def value_text(attribute: Attribute, key: int) -> str:
    value = attribute.value(key)
    return "missing" if value is None else value if isinstance(value, str) else spell_value(value)


def listed(words: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def no_answer(cause: str | None) -> str:
    return f"No answer: {cause}. Nothing is proved."


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def percent(part: float, whole: float) -> str:
    """A share that reads as none or all only if it is."""
    share = round(100 * part / (whole or 1))
    if 0 < part < whole and share in (0, 100):
        return "<1%" if share == 0 else ">99%"
    return f"{share}%"


def conjunction_text(context: Context, conjunction: Conjunction, row: Instance | None) -> str:
    labels = [f"“{context.spec.ontology.label(term)}”" for term in conjunction.terms]
    conditions = [f"[{text}]" for text in condition_texts(context, conjunction, row)]
    return listed([*labels, *conditions]) or "nothing: the model gives every instance this class"


def condition_texts(context: Context, conjunction: Conjunction, row: Instance | None) -> list[str]:
    """The conditions, with no word of a missing value that the terms rule out."""
    parts = conjuncts(conjunction.formula)
    known = {p.position for p in parts if isinstance(p, Within) and MISSING not in p.values}
    return [
        _condition_text(
            context.space.attributes[c.position],
            c.values.present if c.position in known else c.values,
            row[c.position] if row else MISSING,
        )
        for c in conjunction.conditions
    ]


def _condition_text(attribute: Attribute, values: ValueSet, kept: int) -> str:
    """Long bounds are rounded inward, so that it is still proved, but not past `kept`."""
    present, domain = values.present, attribute.domain.present
    if attribute.kind == "real" and len(present.edges) == 2:
        first, last = present.first, present.last
        if first > domain.first:
            first = _inward(attribute, first, first - 1, min(last, kept))
        if last < domain.last:
            last = _inward(attribute, last, last + 1, first if kept == MISSING else kept)
        values = (values - present) | ValueSet.between(first, last)
    return spell_condition(attribute, values)


def _inward(attribute: Attribute, bound: int, outside: int, limit: int) -> int:
    if min(len(value_text(attribute, key)) for key in (bound, outside)) <= _LONGEST_BOUND:
        return bound
    number = attribute.number(bound)
    for key in islice(roundings(attribute, number), 24):
        is_close = abs(attribute.number(key) - number) <= max(abs(number) / 1000, _NEGLIGIBLE)
        if is_close and min(bound, limit) <= key <= max(bound, limit):
            return key
    return bound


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
