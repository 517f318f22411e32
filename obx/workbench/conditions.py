"""A condition as the page's controls hold it, and as a line writes it."""

import re
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Literal

from lark import Token, Tree

from obx.base.errors import QueryError
from obx.base.parsing import rule_of
from obx.context.context import Context
from obx.space.attributes import Attribute
from obx.space.conditions import LINKS, MAX_DIGITS, ConditionReader, Node, parse_start
from obx.space.formulas import Formula, Within, all_of
from obx.space.rounding import round_ends
from obx.space.spelling import spell_key, spell_name
from obx.space.valuesets import MISSING
from obx.workbench.columns import listed_keys
from obx.workbench.names import term_reader, term_with_id, written

_NUMBER = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]{1,2})?")


@dataclass(frozen=True)
class ValuesPart:
    """Some values of an attribute. Numbers are as they were typed, and may be empty; `categories`
    are as a specification spells them, and for a number they are special codes."""

    attribute: str
    low: str = ""
    low_sign: Literal[">=", ">"] = ">="
    high: str = ""
    high_sign: Literal["<", "<="] = "<"
    categories: tuple[str, ...] = ()
    missing: bool = False


@dataclass(frozen=True)
class TermPart:
    term: str
    has: bool = True


@dataclass(frozen=True)
class ConditionForm:
    """So many of the parts are `needed`; with None, all."""

    parts: tuple[ValuesPart | TermPart, ...]
    needed: int | None = None


def read_number(typed: str) -> Decimal:
    if len(typed) > MAX_DIGITS or not _NUMBER.fullmatch(typed.strip()):
        hint = " Write it with a decimal point, and no commas." if "," in typed else ""
        raise QueryError(f"“{typed[:40]}” is not a number.{hint}")
    return Decimal(typed)


def condition_text(context: Context, form: ConditionForm) -> str:
    if not form.parts:
        raise QueryError("Choose an attribute or a term first.")
    texts = [_part_text(context, part) for part in form.parts]
    if len(texts) == 1:
        return texts[0]
    if form.needed is None or form.needed == len(texts):
        return " and ".join(f"({text})" if " or " in text else text for text in texts)
    if form.needed == 1:
        return " or ".join(f"({text})" if " and " in text else text for text in texts)
    if not 1 < form.needed < len(texts):
        raise QueryError(f"Of {len(texts)} parts, {form.needed} cannot be needed.")
    return f"at least {form.needed} of ({', '.join(texts)})"


def formula_of(context: Context, text: str) -> Formula:
    """The meaning that a condition would have in a mapping."""
    reader = condition_reader(context)
    condition = reader.condition(parse_start("condition", text, "condition"), text)
    if reader.problems:
        raise QueryError(*(problem.message for problem in reader.problems))
    return condition.formula


def condition_reader(context: Context) -> ConditionReader:
    terms = term_reader(context.spec)

    def term_formula(node: Node, negations: int) -> Formula:
        named = terms.in_condition(node, 1)
        return named.formula_under(negations, context.spec.recorded, context.vocabulary.formula)

    return ConditionReader(context.space, "condition", term_formula=term_formula)


def _part_text(context: Context, part: ValuesPart | TermPart) -> str:
    if isinstance(part, TermPart):
        term = written(context.spec, term_with_id(context.spec, part.term))
        return term if part.has else f"not {term}"
    position = context.read_attribute(part.attribute)
    attribute = context.space.attributes[position]
    amounts = _range_text(attribute, part) if attribute.is_numeric else ""
    present = " or ".join(filter(None, [amounts, _set_text(attribute, part)]))
    missing = f"{spell_name(attribute.name)} is missing" if part.missing else ""
    if not present and not missing:
        raise QueryError(f"Choose some values of {attribute.name}.")
    return " or ".join(filter(None, [present, missing]))


def _range_text(attribute: Attribute, part: ValuesPart) -> str:
    ends = (part.low_sign, part.low), (part.high_sign, part.high)
    name = spell_name(attribute.name)
    return " and ".join(f"{name} {sign} {read_number(at):f}" for sign, at in ends if at.strip())


def _set_text(attribute: Attribute, part: ValuesPart) -> str:
    known = [spell_key(attribute, key) for key in listed_keys(attribute)]
    if unknown := set(part.categories).difference(known):
        raise QueryError(f"{attribute.name} has no value {min(unknown)} any longer.")
    chosen = [category for category in known if category in part.categories]
    if len(chosen) == 1:
        return f"{spell_name(attribute.name)} = {chosen[0]}"
    return f"{spell_name(attribute.name)} in {{{', '.join(chosen)}}}" if chosen else ""


def form_of(context: Context, text: str) -> ConditionForm | None:
    """The controls that give a condition; None if they cannot, as for arithmetic."""
    tree = parse_start("condition", text, "condition")
    nodes: list[Node] = [tree]
    needed = None
    match rule_of(tree):
        case "all_of":
            nodes = tree.children
        case "any_of":
            nodes, needed = tree.children, 1
        case "at_least":
            nodes, needed = tree.children[2:], int(str(tree.children[1]))

    parts = [_term_part(context, node) for node in nodes]
    terms = list(filter(None, parts))
    # Without `term_formula`, a term further down is a problem.
    reader = ConditionReader(context.space, "condition")
    others = (node for node, part in zip(nodes, parts, strict=True) if not part)
    formulas = [reader.condition(node, text).formula for node in others]
    sets = [formula for formula in formulas if isinstance(formula, Within)]
    if reader.problems or len(sets) < len(formulas):
        return None
    if needed is None:
        by_attribute = dict.fromkeys(own.position for own in sets)
        formulas = [all_of(own for own in sets if own.position == p) for p in by_attribute]
    values = [own for formula in formulas if (own := _values_part(context, formula))]
    return ConditionForm((*terms, *values), needed) if len(values) == len(formulas) else None


def _term_part(context: Context, node: Node) -> TermPart | None:
    if isinstance(node, Tree) and rule_of(node) == "negated":
        part = _term_part(context, node.children[0])
        return part and replace(part, has=not part.has)
    is_name = isinstance(node, Token) and rule_of(node) in ("NAME", "TERM_NAME")
    is_defined = is_name and (node in context.space.defined or str(node).lower() == "true")
    if is_defined or not (is_name or rule_of(node) in LINKS):
        return None
    named = term_reader(context.spec).in_condition(node, 1)
    return TermPart(context.spec.ontology.spell(named.term))


def _values_part(context: Context, formula: Formula) -> ValuesPart | None:
    if not isinstance(formula, Within) or formula.position >= len(context.space.plain):
        return None
    attribute, present = context.space.attributes[formula.position], formula.values.present
    part = ValuesPart(attribute.name, missing=MISSING in formula.values)
    listed = (key for key in listed_keys(attribute) if key in present)
    part = replace(part, categories=tuple(spell_key(attribute, key) for key in listed))
    ranges = attribute.ranges(present) if attribute.is_numeric else []
    if not ranges:
        return part
    if len(ranges) > 1 or attribute.regular <= present:
        return None
    for sign, number in round_ends(attribute, *ranges[0]):
        if sign in ("=", ">=", ">"):
            part = replace(part, low=number, low_sign=">" if sign == ">" else ">=")
        if sign in ("=", "<=", "<"):
            part = replace(part, high=number, high_sign="<" if sign == "<" else "<=")
    return part
