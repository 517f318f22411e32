"""Names, values and sets of values in the syntax of a specification.

>>> age = Attribute.integer("age", 18, 100, missing=True)
>>> spell_condition(age, ValueSet.between(65, 100) | ValueSet.of(MISSING))
'age >= 65 or age is missing'
"""

import re
from collections.abc import Iterable
from decimal import Decimal

from obx.space.attributes import Attribute, Category, Instance
from obx.space.formulas import (
    AllOf,
    AnyOf,
    Arithmetic,
    Comparison,
    Expression,
    Formula,
    Variable,
    Within,
)
from obx.space.space import Space
from obx.space.valuesets import MISSING, ValueSet

BOOLEANS = {"true": True, "false": False}

# From this size on, a number is written without an exponent: 0.00001, not 1e-05.
_LEAST_PLAIN = 1e-9

_WORD = re.compile(r"[^\W\d]\w*")
_OBO_ID = re.compile(r"[^\W\d]\w*:\w+")
_RESERVED = {"and", "or", "not", "in", "is", "missing", *BOOLEANS}
_ESCAPES = {"\n": "n", "\r": "r", "\t": "t"}
_UNESCAPES = {letter: character for character, letter in _ESCAPES.items()}


def quote(text: str, mark: str = '"') -> str:
    special = f"[\\\\{mark}\n\r\t]"
    return mark + re.sub(special, lambda m: "\\" + _ESCAPES.get(m[0], m[0]), text) + mark


def unquote(quoted: str) -> str:
    return re.sub(r"\\(.)", lambda m: _UNESCAPES.get(m[1], m[1]), quoted[1:-1])


def spell_name(name: str) -> str:
    return name if _is_plain(name) else quote(name, "`")


def spell_value(value: Category) -> str:
    if isinstance(value, str):
        return value if _is_plain(value) else quote(value)
    if isinstance(value, bool):
        return str(value).lower()
    if _LEAST_PLAIN <= abs(value) < 1:
        return f"{Decimal(repr(value)):f}"
    return repr(value).removesuffix(".0")


def spell_domain(attribute: Attribute) -> str:
    """What follows the colon of the attribute's declaration."""
    regular = attribute.regular
    if attribute.coded:
        domain = f"one of {attribute.coded.codes.root}"
    elif attribute.is_numeric:
        ends = regular.first, regular.last
        low, high = ("" if attribute.is_open_at(k) else spell_key(attribute, k) for k in ends)
        domain = f"{attribute.kind} {low}..{high}" if low or high else attribute.kind
    else:
        domain = f"{'ordered ' * attribute.is_ordered}{_spell_set(attribute, regular)}"
    if attribute.special_codes:
        codes = (
            spell_key(attribute, key) + (f" {quote(label)}" if label else "")
            for key, label, _ in attribute.special_codes
        )
        domain += f" special {_braced(codes)}"
    if not attribute.may_be_missing:
        return domain
    spellings = list(map(spell_value, dict.fromkeys(attribute.missing_spellings)))
    return f"{domain} or missing {_braced(spellings)}" if spellings else f"{domain} or missing"


def spell_key(attribute: Attribute, key: int) -> str:
    value = attribute.value(key)
    return "missing" if value is None else spell_value(value)


def spell_instance(space: Space, instance: Instance) -> str:
    """An instance as `--instance` takes it."""
    assignments = []
    for name, value in space.values(instance).items():
        value = "; ".join(value) if isinstance(value, list) else value
        written = "" if value is None else spell_value(value)
        assignments.append(f"{spell_name(name)}={written}")
    return ",".join(assignments)


def spell_condition(attribute: Attribute, values: ValueSet, name: str | None = None) -> str:
    """A condition that exactly these values meet. They must be some of the domain, but not all.

    With another `name` for the attribute, it is only for people to read.
    """
    if flag := attribute.flag:
        code = flag.id if _OBO_ID.fullmatch(flag.id) else spell_value(flag.id)
        return f"{spell_name(flag.set_name)} {'has' if 1 in values else 'lacks'} {code}"
    name = name or spell_name(attribute.name)
    present, everything = values.present, attribute.domain.present
    if present == everything:
        return f"{name} is not missing"
    if attribute.is_numeric and not attribute.regular <= present:
        choices = [_spell_span(attribute, name, *span) for span in attribute.ranges(present)]
        codes = (present & attribute.special).keys()
        choices += (f"{name} = {spell_key(attribute, key)}" for key in codes)
    elif attribute.is_numeric:
        choices = [_spell_exceptions(attribute, name, everything - present)]
    else:
        choices = [_spell_categories(attribute, name, present)] if present else []
    if MISSING in values:
        choices.append(f"{name} is missing")
    return " or ".join(choices)


def spell_formula(space: Space, formula: Formula, is_a_part: bool = False) -> str:
    """A condition that is made of sets of values and comparisons, by `and` and `or`."""
    match formula:
        case Within(position, values):
            text = spell_condition(space.attributes[position], values)
            return f"({text})" if is_a_part and " or " in text else text
        case Comparison(left, relation, right, negated):
            text = f"{_spell_arithmetic(left)} {relation} {_spell_arithmetic(right)}"
            return f"not {text}" if negated else text
    assert isinstance(formula, AllOf | AnyOf)
    is_all = isinstance(formula, AllOf)
    if not formula.parts:
        return "true" if is_all else "not true"
    parts = (spell_formula(space, part, is_a_part=is_all) for part in formula.parts)
    text = (" and " if is_all else " or ").join(parts)
    return f"({text})" if is_a_part else text


def _spell_arithmetic(expression: Expression) -> str:
    if isinstance(expression, Variable):
        return spell_name(expression.attribute.name)
    if not isinstance(expression, Arithmetic):
        return spell_value(int(expression) if expression.denominator == 1 else float(expression))
    first, *others = map(_spell_arithmetic, expression.operands)
    steps = (f" {sign} {own}" for sign, own in zip(expression.operators, others, strict=True))
    return f"({first}{''.join(steps)})"


def _spell_span(attribute: Attribute, name: str, first: int, last: int) -> str:
    everything = attribute.regular
    if first == last:
        return f"{name} = {spell_key(attribute, first)}"
    ends = []
    if first > everything.first:
        ends.append(_spell_end(attribute, ">", first, first - 1))
    if last < everything.last:
        ends.append(_spell_end(attribute, "<", last, last + 1))
    return " and ".join(f"{name} {end}" for end in ends)


def _spell_end(attribute: Attribute, sign: str, inside: int, outside: int) -> str:
    """A real's bound is strict if that is shorter: `> 1.2` rather than `>= 1.2000000000000002`."""
    inclusive, strict = spell_key(attribute, inside), spell_key(attribute, outside)
    if attribute.kind == "real" and len(strict) < len(inclusive):
        return f"{sign} {strict}"
    return f"{sign}= {inclusive}"


def _spell_categories(attribute: Attribute, name: str, values: ValueSet) -> str:
    others = attribute.domain.present - values
    if values.size == 1:
        return f"{name} = {spell_key(attribute, values.first)}"
    if attribute.is_ordered and values <= attribute.regular:
        ranges, regular = attribute.ranges(values), attribute.regular
        if ranges == [(values.first, regular.last)]:
            return f"{name} >= {spell_key(attribute, values.first)}"
        if ranges == [(regular.first, values.last)]:
            return f"{name} <= {spell_key(attribute, values.last)}"
    if others.size < values.size:
        return _spell_exceptions(attribute, name, others)
    return f"{name} in {_spell_set(attribute, values)}"


def _spell_exceptions(attribute: Attribute, name: str, others: ValueSet) -> str:
    if others.size == 1:
        return f"{name} != {spell_key(attribute, others.first)}"
    return f"{name} not in {_spell_set(attribute, others)}"


def _spell_set(attribute: Attribute, values: ValueSet) -> str:
    return _braced(spell_key(attribute, key) for key in values.keys())  # noqa: SIM118


def _braced(words: Iterable[str]) -> str:
    return "{" + ", ".join(words) + "}"


def _is_plain(word: str) -> bool:
    return bool(_WORD.fullmatch(word)) and word.lower() not in _RESERVED
