"""Terms, conditions and values in an expert's words."""

from collections.abc import Iterable
from fractions import Fraction

from obx.context.context import Context
from obx.ontology.terms import THING, Term, signature
from obx.results.blocks import Item, Table
from obx.results.phrases import listed
from obx.space.attributes import Attribute, Instance
from obx.space.formulas import Within, conjuncts, holds, positions
from obx.space.rounding import is_trace_of_zero, is_unreadable
from obx.space.space import Space
from obx.space.spelling import spell_condition, spell_value
from obx.space.valuesets import MISSING
from obx.spec.conjunctions import Conjunction
from obx.spec.spec import Mapping

# A change by less than this share of a number is one step of a float.
_HAIR = Fraction(1, 10**6)

_LONGEST_CHAIN = 12


def class_name(context: Context, predicted: int) -> str:
    label = context.model.classes[predicted]
    return label if isinstance(label, str) else spell_value(label)


def value_text(attribute: Attribute, key: int) -> str:
    value = attribute.value(key)
    if value is None:
        return "missing"
    return value if isinstance(value, str) else spell_value(value)


def facts_text(space: Space, row: Instance, shown: Iterable[int]) -> str:
    """The row's values at these positions, such as “age is 63 and sex is male”."""
    attributes = space.attributes
    return listed(
        [f"{attributes[p].name} is {value_text(attributes[p], row[p])}" for p in sorted(shown)]
    )


def values_table(context: Context, instances: dict[str, Instance]) -> Table:
    """Instances side by side under their titles, with the rows marked in which they differ."""
    columns = list(instances.values())
    rows = [
        (attribute.name, *(value_text(attribute, instance[position]) for instance in columns))
        for position, attribute in enumerate(context.space.attributes)
    ]
    predictions = context.model.form.predict(columns)
    rows.append(("prediction", *(class_name(context, predicted) for predicted in predictions)))
    marked = frozenset(index for index, row in enumerate(rows) if len(set(row[1:])) > 1)
    return Table(("", *instances), tuple(rows), marked)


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


def cut_short_note(context: Context, conjunction: Conjunction) -> str:
    """What is left unproved of a conjunction whose search was cut short."""
    narrow = [
        context.space.attributes[condition.position].name
        for condition in conjunction.conditions
        if condition.position not in conjunction.widest
    ]
    if not conjunction.is_minimal:
        return "the search was cut short, so some of these may be needless"
    if not narrow:
        return "each of these is needed, but the search was cut short"
    return f"each of these is needed, but more values of {listed(narrow)} may do"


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
    mappings, axioms = _derivation(context, term, row)
    if len(axioms) > _LONGEST_CHAIN:
        skipped = len(axioms) - _LONGEST_CHAIN + 1
        axioms[_LONGEST_CHAIN - 2 : -1] = [f"… {skipped:,} more axioms …"]
    details = [*(_why_it_fires(context, mapping, row) for mapping in mappings), *axioms]
    label = context.spec.ontology.label(term)
    return Item(label, tuple(dict.fromkeys(details)), meaning=meaning_of(context, term))


def _derivation(context: Context, term: Term, row: Instance) -> tuple[list[Mapping], list[str]]:
    """The mappings and the axioms that give the row a term. One mapping is preferred."""
    ontology = context.spec.ontology
    met = [source for source in context.vocabulary.sources(term) if holds(source.formula, row)]
    if met:
        source = next((source for source in met if source.head == term), met[0])
        mappings = [source.mapping] if source.mapping else []
        return mappings, list(ontology.why(source.head, term))
    fired = context.spec.fired_by(row)
    heads, axioms = ontology.why_from(list(fired), term)
    return [fired[head] for head in heads], list(axioms)


def _why_it_fires(context: Context, mapping: Mapping, row: Instance) -> str:
    condition = mapping.condition
    line = f"line {condition.place.line}" if condition.place else "a mapping"
    facts = facts_text(context.space, row, positions(condition.formula))
    because = f"{facts}, and {line}" if facts else line
    return f"{because} says: {mapping.written}"


def iri_of(term: Term) -> str:
    """A class's IRI. For `r some C` it is that of C, or if C is Thing that of r."""
    return next((iri for iri in reversed(signature(term)) if iri != THING), THING)


def definition_of(context: Context, term: Term) -> str | None:
    return context.spec.ontology.lexicon.definition(iri_of(term))


def meaning_of(context: Context, term: Term) -> str:
    """A term's definition and IRI."""
    return " ".join(filter(None, [definition_of(context, term), f"<{iri_of(term)}>"]))
