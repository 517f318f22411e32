"""Terms, conditions and values in an expert's words."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from collections.abc import Mapping as Lookup
from decimal import Decimal
from fractions import Fraction

from obx.context.context import Context
from obx.ontology.terms import THING, Term, absent_class, signature
from obx.ontology.values import as_value
from obx.results.blocks import Item, Table
from obx.results.phrases import counted, listed
from obx.space.attributes import Attribute, Instance
from obx.space.code_sets import CodeSet
from obx.space.formulas import Within, conjuncts, holds, positions
from obx.space.rounding import in_words, is_trace_of_zero, is_unreadable
from obx.space.space import Space
from obx.space.spelling import spell_condition, spell_value
from obx.space.valuesets import MISSING, ValueSet
from obx.spec.conjunctions import Conjunction
from obx.spec.mapping import Mapping

# A change by less than this share of a number is one step of a float.
_HAIR = Fraction(1, 10**6)

NOTHING_RECORDED = "nothing of this kind is recorded"

_LEAST_DECIMALS, _MOST_DECIMALS = 2, 12
_LONGEST_CHAIN = 12
_MOST_CODES_NAMED = 3
_MOST_CODES_IN_A_FACT = 6
_MOST_SHARED_NAMED = 20


def class_name(context: Context, predicted: int) -> str:
    label = context.model.classes[predicted]
    return label if isinstance(label, str) else spell_value(label)


def value_text(attribute: Attribute, key: int) -> str:
    value = attribute.value(key)
    if value is None:
        return "missing"
    if attribute.coded:
        return attribute.coded.label(key)
    if attribute.flag:
        return "recorded" if key else "not recorded"
    text = value if isinstance(value, str) else spell_value(value)
    label = attribute.special_label(key)
    return f"{label} ({text})" if label else text


def set_text(code_set: CodeSet, instance: Instance) -> str:
    return "; ".join(code_set.codes.all[own].label for own in code_set.listed(instance)) or "none"


def declared_texts(space: Space, instance: Instance) -> list[str]:
    """The value of each plain attribute, and then the codes of each set."""
    of_sets = (set_text(code_set, instance) for code_set in space.sets)
    return [*map(value_text, space.plain, instance), *of_sets]


def declared_titles(space: Space) -> list[str]:
    return [*(attribute.title for attribute in space.plain), *(own.title for own in space.sets)]


def titles_at(space: Space, chosen: Collection[int]) -> list[str]:
    """What people call these attributes. Many flags of one set are named together."""
    titles = [own.title for position, own in enumerate(space.plain) if position in chosen]
    for code_set in space.sets:
        flags = sorted(code_set.positions.intersection(chosen))
        if flags and len(flags) == len(code_set.flags):
            titles.append(code_set.title)
        elif len(flags) > _MOST_CODES_NAMED:
            titles.append(f"{len(flags):,} codes of {code_set.title}")
        else:
            titles += (space.attributes[position].title for position in flags)
    return titles


def facts_text(space: Space, row: Instance, shown: Iterable[int]) -> str:
    """The row's values at these positions, such as “age is 63 and sex is male”."""
    told = sorted(shown)
    plain = [p for p in told if not space.attributes[p].flag]
    recorded = [p for p in told if space.attributes[p].flag and row[p]]
    unset = [p for p in told if space.attributes[p].flag and not row[p]]

    attributes = ((space.attributes[position], row[position]) for position in plain)
    facts = [f"{attribute.title} is {value_text(attribute, key)}" for attribute, key in attributes]
    if recorded:
        facts.append(f"{_codes_are(space, space.without_filled(recorded))} recorded")
    if len(unset) > _MOST_CODES_NAMED:
        other = " other" if recorded else ""
        facts.append(f"none of {len(unset):,}{other} such codes is recorded")
    elif unset:
        facts.append(f"{_codes_are(space, unset)} not recorded")
    return listed(facts)


def _codes_are(space: Space, flags: Sequence[int]) -> str:
    titles = [space.attributes[position].title for position in flags]
    if len(titles) > _MOST_CODES_IN_A_FACT:
        kept = _MOST_CODES_IN_A_FACT - 1
        titles[kept:] = [f"{len(titles) - kept:,} more"]
    return f"{listed(titles)} {'are' if len(titles) > 1 else 'is'}"


def values_table(context: Context, instances: dict[str, Instance]) -> Table:
    """Instances side by side under their titles, with the rows marked in which they differ."""
    columns, space = list(instances.values()), context.space
    rows = [
        (attribute.title, *(value_text(attribute, instance[position]) for instance in columns))
        for position, attribute in enumerate(space.plain)
    ]
    for code_set in space.sets:
        rows += _rows_of_a_set(code_set, columns)
    predictions = context.model.form.predict(columns)
    rows.append(("prediction", *(class_name(context, predicted) for predicted in predictions)))
    marked = frozenset(index for index, row in enumerate(rows) if len(set(row[1:])) > 1)
    return Table(("", *instances), tuple(rows), marked)


def _rows_of_a_set(code_set: CodeSet, instances: list[Instance]) -> Iterator[tuple[str, ...]]:
    """One for each code that some instance lists. If several share many, those are counted."""
    listings = [set(code_set.listed(instance)) for instance in instances]
    shared = set.intersection(*listings) if len(listings) > 1 else set()
    if len(shared) <= _MOST_SHARED_NAMED:
        shared = set()
    told = sorted(set.union(*listings) - shared)
    if shared or not told:
        text = f"{counted(len(shared), 'code')} in common" if shared else "none"
        yield code_set.title, *[text] * len(listings)
    for number in told:
        title = f"{code_set.title}: {code_set.codes.all[number].label}"
        yield title, *("yes" if number in listing else "no" for listing in listings)


def change_text(attribute: Attribute, before: int, after: int) -> str:
    """
    >>> years = Attribute.real("years")
    >>> change_text(years, years.key(0), years.key(1e-35))
    'years from 0 to just above 0'
    """
    if attribute.flag:
        return f"{'with' if after else 'without'} {attribute.title}"
    start, end = value_text(attribute, before), value_text(attribute, after)
    if is_trace_of_zero(attribute, after):
        end = f"just {'above' if after > 0 else 'below'} 0"
    elif is_unreadable(attribute, after) and before in attribute.regular:
        step = attribute.number(after) - attribute.number(before)
        if abs(step) <= _HAIR * abs(attribute.number(before)):
            end = f"just {'above' if step > 0 else 'below'} {start}"
    return f"{attribute.title} from {start} to {end}"


def distance_text(attribute: Attribute, before: int, after: int) -> str:
    """How far a value moves, in its own units; nothing if that cannot be said plainly.

    >>> distance_text(Attribute.integer("debt"), 9000, 1500)
    '7,500 less'
    """
    if before not in attribute.regular or not attribute.has_order or attribute.flag:
        return ""
    if attribute.is_ordered:
        passed = attribute.regular & ValueSet.between(*sorted((before, after)))
        return f"{counted(passed.size - 1, 'step')} {'up' if after > before else 'down'}"
    if is_unreadable(attribute, before) or is_unreadable(attribute, after):
        return ""
    step = Decimal(repr(attribute.value(after))) - Decimal(repr(attribute.value(before)))
    return f"{abs(step).normalize():,f} {'more' if step > 0 else 'less'}"


def score_text(score: float, cuts: Sequence[float]) -> str:
    """A score in few decimals, but on its own side of 0, 1 and each cut.

    >>> [score_text(score, cuts=[0.3]) for score in (0.618, 0.2996, 0.99996, 1.0, 1250.0)]
    ['0.62', '0.2996', '0.99996', '1.00', '1250.00']
    """
    # The first class's probability is cut where the second's is.
    marks = [0, 1, *cuts, *(1 - cut for cut in cuts)]

    def sides(number: float) -> list[int]:
        return [(number > mark) - (number < mark) for mark in marks]

    for decimals in range(_LEAST_DECIMALS, _MOST_DECIMALS):
        if sides(round(score, decimals)) == sides(score):
            return f"{score:.{decimals}f}"
    return repr(score)


def conjunction_text(context: Context, conjunction: Conjunction, row: Instance | None) -> str:
    parts = part_texts(context, conjunction, row)
    return listed(parts) or "nothing: the model gives every instance this class"


def part_texts(context: Context, conjunction: Conjunction, row: Instance | None) -> list[str]:
    labels = [f"“{context.spec.ontology.label(term)}”" for term in conjunction.terms]
    return [*labels, *(f"[{text}]" for text in condition_texts(context, conjunction, row))]


def cut_short_note(context: Context, conjunction: Conjunction) -> str:
    """What is left unproved of a conjunction whose search was cut short."""
    pinned = {condition.position for condition in conjunction.conditions}
    narrow = titles_at(context.space, pinned - conjunction.widest)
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
    texts, lacked = [], []
    for condition in conjunction.conditions:
        position = condition.position
        attribute = context.space.attributes[position]
        values = condition.values.present if position in known else condition.values
        if attribute.flag and 1 not in values:
            lacked.append(attribute)
        elif attribute.flag or attribute.coded:
            texts.append(in_words(attribute, values))
        else:
            readable = context.readable(position, values, row)
            texts.append(spell_condition(attribute, readable, attribute.label))
    if len(lacked) > 1:
        titles = ", ".join(attribute.title for attribute in lacked)
        return [*texts, f"none of these codes itself recorded: {titles}"]
    return [*texts, *(in_words(attribute, ValueSet.of(0)) for attribute in lacked)]


def why_it_holds(context: Context, term: Term, row: Instance) -> Item:
    """The row's values, the mapping line that they meet, and the axioms that lead on."""
    label, meaning = context.spec.ontology.label(term), meaning_of(context, term)
    if absent_class(term):
        return Item(label, ("nothing at or below this class is recorded",), meaning=meaning)
    mappings, axioms = _derivation(context, term, row)
    if len(axioms) > _LONGEST_CHAIN:
        skipped = len(axioms) - _LONGEST_CHAIN + 1
        axioms[_LONGEST_CHAIN - 2 : -1] = [f"… {skipped:,} more axioms …"]
    details = [*(_why_it_fires(context, mapping, row) for mapping in mappings), *axioms]
    return Item(label, tuple(dict.fromkeys(details)), meaning=meaning)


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
    facts = facts_text(context.space, row, positions(condition.formula))
    if mapping.is_implied:
        return facts
    because = f"{facts}, and {mapping.origin}" if facts else mapping.origin
    return f"{because} says: {mapping.written}"


def iri_of(term: Term) -> str:
    """A class's IRI. For `r some C` it is that of C, or if C is Thing that of r. For `no C` it is
    that of C. For `r value x` it is that of x, or if x is a literal that of r."""
    if absent := absent_class(term):
        return absent
    if own := as_value(term):
        return own.value if isinstance(own.value, str) else own.role.iri
    return next((iri for iri in reversed(signature(term)) if iri != THING), THING)


def definition_of(context: Context, term: Term) -> str | None:
    return context.spec.ontology.lexicon.definition(iri_of(term))


def meaning_of(context: Context, term: Term) -> str:
    """A term's definition and IRI."""
    return " ".join(filter(None, [definition_of(context, term), f"<{iri_of(term)}>"]))


def by_title(space: Space, counts: Lookup[str, int]) -> list[tuple[str, int]]:
    """Counts by attribute, with what people call each in the place of its name."""
    return [(space.title_of(name), rows) for name, rows in counts.items()]
