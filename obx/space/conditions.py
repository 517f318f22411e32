"""From the text of a condition to its formula.

>>> from obx.space.attributes import Attribute
>>> space = Space((Attribute.integer("age", 18, 100),))
>>> list(parse_condition("age / 2 > 20 and not age > 60", space, "rule").formula.values.spans())
[(41, 60)]
"""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import islice, pairwise
from typing import NoReturn

from lark import Token, Tree

from obx.base.errors import DataError, LimitError, Place, Problem, SpecError, did_you_mean
from obx.base.parsing import grammar, parse, place_of, rule_of
from obx.space.arithmetic import compare, meeting
from obx.space.attributes import LARGEST, Attribute, Category, exact
from obx.space.codes import Codes
from obx.space.formulas import (
    ALWAYS,
    MIRRORED,
    NEVER,
    RELATIONS,
    Arithmetic,
    Expression,
    Formula,
    Variable,
    all_of,
    any_of,
    at_least,
    negation,
    positions,
    variables,
    with_no_other_code_required,
)
from obx.space.nesting import is_deeper_than
from obx.space.space import Condition, Space
from obx.space.spelling import BOOLEANS, spell_domain, spell_name, spell_value, unquote
from obx.space.valuesets import MISSING, ValueSet

Node = Token | Tree[Token]

# Gives the formula of a term or a count of codes, from its node and how many “not”s enclose that.
TermFormula = Callable[[Node, int], Formula]

MAX_DIGITS = 400
MAX_FACTORS = 1000

# Formulas are walked by recursion, and Python's stack holds little more than this.
MAX_LEVELS_WRITTEN_OUT = 150

# Rules and terminals of `conditions.lark`.
LINKS = ("some", "inverse_some", "has_value", "inverse_value")
COMPOUND_TERMS = (*LINKS, "absent", "under")
_NAMES = ("NAME", "QUOTED_NAME")
_CALCULATIONS = ("arithmetic", "opposite")
_CONNECTIVES = ("any_of", "all_of", "negated", "at_least")
_RELATION_SPELLINGS = {"==": "=", "≤": "<=", "≥": ">=", "≠": "!="}
# A line up to its comment. A # within an IRI or quotation marks starts none.
_BEFORE_COMMENT = re.compile(
    r"""(<[A-Za-z][\w+.-]*:[^\s<>]*>|'[^'\n]*'|[^#"`]|"([^"\\]|\\.)*"|`([^`\\]|\\.)*`)*"""
)


def parse_condition(text: str, space: Space, source: str) -> Condition:
    tree = parse_start("condition", text, source)
    reader = ConditionReader(space, source)
    condition = reader.condition(tree, text)
    if reader.problems:
        raise SpecError(*reader.problems)
    return condition


def parse_start(start: str, text: str, source: str) -> Tree[Token]:
    parser = grammar("space/conditions.lark", "condition", "instance")
    return parse(parser, start, text, source, SpecError)


def name_of(token: Token) -> str:
    return unquote(token) if rule_of(token) == "QUOTED_NAME" else str(token)


def relation_of(sign: Node) -> str:
    return _RELATION_SPELLINGS.get(str(sign), str(sign))


def number_of(node: Node, place: Place) -> Fraction:
    if isinstance(node, Tree):
        return -number_of(node.children[1], place)
    exponent = node.lower().partition("e")[2] or "0"
    if len(node) > MAX_DIGITS or abs(int(exponent)) > MAX_DIGITS:
        raise LimitError(Problem(f"a number has at most {MAX_DIGITS} digits", place))
    return Fraction(str(node))


def count_of(node: Node) -> int | None:
    """The number after “at least”; None unless it is a whole one from 1."""
    return (int(str(node)) or None) if re.fullmatch("[0-9]{1,9}", str(node)) else None


def code_text(node: Node) -> str:
    """A code as a condition writes it: an id, a name, an <IRI>, or a label in quotes."""
    text = str(node)
    return unquote(text) if text.startswith(("'", '"', "<")) else text


def category_of(node: Node, place: Place) -> Category:
    """The value that a word, a quoted text or a number stands for."""
    if isinstance(node, Token) and rule_of(node) == "NAME":
        return BOOLEANS.get(node.lower(), str(node))
    if isinstance(node, Token) and rule_of(node) == "QUOTED_TEXT":
        return unquote(node)
    if rule_of(node) == "TERM_NAME":
        return code_text(node)
    number = number_of(node, place)
    is_float = abs(number) <= LARGEST and exact(float(number)) == number
    # 1e23 is the shortest decimal of a float that differs from that integer. It means the float.
    is_inexact_float = is_float and float(number) != number
    if number.denominator == 1 and not is_inexact_float:
        return int(number)
    if not is_float:
        raise SpecError(Problem("this number has more digits than a float64 holds", place))
    return float(number)


class AlreadyReportedError(Exception):
    """A condition uses a name whose declaration is wrong, which has been reported already."""


@dataclass
class ConditionReader:
    """Checks conditions against a space, and gathers every problem instead of stopping."""

    space: Space
    source: str
    first_line: int = 1
    misdeclared_names: Collection[str] = ()
    problems: list[Problem] = field(default_factory=list)
    warnings: list[Problem] = field(default_factory=list)
    # Each place that requires a code which the model does not read, and so holds of no instance.
    unmet: list[Problem] = field(default_factory=list)
    # None where a condition may not name terms.
    term_formula: TermFormula | None = None
    # How many times “not” encloses the node that is being read.
    _negations: int = 0

    def condition(self, tree: Node, text: str, is_negated: bool = False) -> Condition:
        """`text` is what the tree was parsed from."""
        self._negations = int(is_negated)
        formula = negation(self._formula(tree)) if is_negated else self._formula(tree)
        self._check_nesting(tree, formula)
        if self.space.sets:
            formula = with_no_other_code_required(formula)
        return Condition(formula, written_condition(tree, text), self.place(tree))

    def definition(self, node: Node) -> Expression | Formula:
        """Read the right side of a `define` line, which is a condition or a calculation."""
        meaning = self._read_definition(node)
        self._check_nesting(node, meaning)
        return meaning

    def _check_nesting(self, node: Node, meaning: Expression | Formula) -> None:
        """The parser limits the depth of one text, but definitions can build on each other."""
        if not self._names_a_definition(node):
            return
        if is_deeper_than(meaning, MAX_LEVELS_WRITTEN_OUT):
            message = (
                "with its definitions written out, this is nested deeper than the limit of "
                f"{MAX_LEVELS_WRITTEN_OUT} levels"
            )
            raise LimitError(Problem(message, self.place(node)))

    def _names_a_definition(self, node: Node) -> bool:
        if isinstance(node, Tree) and self.space.defined:
            return any(map(self._names_a_definition, node.children))
        return self._meaning_of_name(node) is not None

    def _read_definition(self, node: Node) -> Expression | Formula:
        is_condition = rule_of(node) not in (*_CALCULATIONS, *_NAMES, "NUMBER")
        names_a_condition = isinstance(self._meaning_of_name(node), Formula)
        if is_condition or names_a_condition:
            return self._formula(node)
        expression = self._expression(node)
        if any(islice(variables(expression), MAX_FACTORS, None)):
            self._fail(node, f"a definition names attributes at most {MAX_FACTORS:,} times")
        return expression

    def _meaning_of_name(self, node: Node) -> Expression | Formula | None:
        """What a `define` line gave this name. None for any other node."""
        if isinstance(node, Token) and rule_of(node) in _NAMES:
            return self.space.defined.get(name_of(node))
        return None

    def _without_comparison(self, node: Node) -> Formula:
        """Read a node that compares nothing. It must be a defined condition, `true` or a term."""
        meaning = self._meaning_of_name(node)
        if isinstance(meaning, Formula):
            return meaning
        rule = rule_of(node)
        if rule == "NAME" and str(node).lower() == "true":
            return ALWAYS
        is_free_name = rule == "NAME" and node not in self.space.declared_names
        is_term = is_free_name or rule in ("TERM_NAME", *COMPOUND_TERMS)
        if not is_term or meaning is not None:
            self._fail(node, "this is no condition; compare it with a value, as in “age >= 65”")
        if self.term_formula is None:
            self._fail(node, "expected a comparison; only a mapping's condition can name a term")
        return self.term_formula(node, self._negations)

    def place(self, node: Node) -> Place:
        return place_of(node, self.source, self.first_line)

    def _formula(self, node: Node) -> Formula:
        """A part with a problem reads as `NEVER`, so that the other parts are still checked."""
        rule = rule_of(node)
        if isinstance(node, Tree) and rule in _CONNECTIVES:
            if rule == "negated":
                return self._negation(node)
            if rule == "at_least":
                return self._at_least(node)
            parts = list(map(self._formula, node.children))
            return any_of(parts) if rule == "any_of" else all_of(parts)
        try:
            if isinstance(node, Token) or rule in (*COMPOUND_TERMS, *_CALCULATIONS):
                return self._without_comparison(node)
            if rule == "comparison":
                return self._comparison_chain(node)
            return self._listing(node) if rule in ("has", "lacks") else self._membership(node)
        except (SpecError, LimitError) as error:
            self.problems += error.problems
        except AlreadyReportedError:
            pass
        return NEVER

    def _negation(self, tree: Tree[Token]) -> Formula:
        self._negations += 1
        formula = negation(self._formula(tree.children[0]))
        self._negations -= 1
        if isinstance(tree.children[0], Tree):
            self._warn_of_missing(tree, formula)
        return formula

    def _at_least(self, tree: Tree[Token]) -> Formula:
        _, count_node, *part_nodes = tree.children
        parts = list(map(self._formula, part_nodes))
        count = count_of(count_node)
        if count is None or count > len(parts):
            message = f"“at least” takes a whole number from 1 to {len(parts)} here"
            self.problems.append(Problem(message, self.place(count_node)))
            return NEVER
        return at_least(count, parts)

    def _warn_of_missing(self, tree: Tree[Token], formula: Formula) -> None:
        """Warn of each attribute under a “not” that may be missing, unless it tests for that."""
        tests = (part for part in tree.iter_subtrees() if "missing" in rule_of(part))
        tested = {str(test.children[0]) for test in tests}
        for position in sorted(positions(formula)):
            attribute = self.space.attributes[position]
            name = spell_name(attribute.name)
            if attribute.may_be_missing and name not in tested:
                message = (
                    f"this “not” can hold where {name} is missing; "
                    f"add “and {name} is not missing” if it should not"
                )
                self.warnings.append(Problem(message, self.place(tree)))

    def _comparison_chain(self, tree: Tree[Token]) -> Formula:
        """Read `a < b`, or a chain such as `a < b <= c`."""
        operands = tree.children[::2]
        relations = map(relation_of, tree.children[1::2])
        parts = []
        for (left, right), relation in zip(pairwise(operands), relations, strict=True):
            parts.append(self._comparison(left, relation, right))
        return all_of(parts)

    def _membership(self, tree: Tree[Token]) -> Formula:
        """Read `is missing`, `is not missing`, `in {…}` or `not in {…}`."""
        rule = rule_of(tree)
        variable = self._variable(tree.children[0])
        present = variable.attribute.domain.present
        if rule == "missing":
            values = ValueSet.of(MISSING)
        elif rule == "not_missing":
            values = present
        else:
            listed = self._listed_values(variable.attribute, tree.children[1])
            values = listed if rule == "member" else present - listed
        return self.space.within(variable.position, values)

    def _listing(self, tree: Tree[Token]) -> Formula:
        """Read `has` or `lacks`, which are about one code itself, and not those below it."""
        name, code = tree.children
        code_set = self.space.set_named(name_of(name)) if isinstance(name, Token) else None
        if code_set is None:
            self._variable(name)
            self._fail(name, f"{name} is no set of codes; compare it by = or !=")
        number, has = self._code_number(code_set.codes, code), rule_of(tree) == "has"
        is_required = has != bool(self._negations % 2)
        if is_required and code_set.flags and number not in code_set.flags:
            described = code_set.codes.describe(number)
            message = f"the model has no column for {described}, so no instance can have it"
            self.unmet.append(Problem(message, self.place(code)))
        return code_set.lists(number) if has else negation(code_set.lists(number))

    def _code_number(self, codes: Codes, node: Node) -> int:
        try:
            return codes.number(code_text(node))
        except DataError as error:
            self._fail(node, str(error))

    def _listed_values(self, attribute: Attribute, listing: Node) -> ValueSet:
        nodes = listing.children if isinstance(listing, Tree) else []
        members = (self._values_equal_to(attribute, node) for node in nodes)
        return ValueSet.covering(span for member in members for span in member.spans())

    def _comparison(self, left: Node, relation: str, right: Node) -> Formula:
        if relation in ("=", "!="):
            formula = self._category_comparison(left, relation, right)
        else:
            formula = self._comparison_by_order(left, relation, right)
        if formula is not None:
            return formula
        if _count_products(left) + _count_products(right) > MAX_FACTORS:
            self._fail(left, f"a comparison has at most {MAX_FACTORS:,} products and quotients")
        left_side, right_side = self._expression(left), self._expression(right)
        if not any(variables(left_side, right_side)):
            self._fail(left, "a comparison must name an attribute")
        comparison = compare(left_side, relation, right_side)
        if relation in ("=", "!=") and _is_attribute_and_number(left_side, right_side):
            return comparison
        # A special code is no amount, so like a missing value it meets no other comparison.
        coded = (own for own in variables(left_side, right_side) if own.attribute.special_codes)
        are_amounts = [self.space.within(own.position, own.attribute.regular) for own in coded]
        return all_of([comparison, *are_amounts]) if are_amounts else comparison

    def _comparison_by_order(self, left: Node, relation: str, right: Node) -> Formula | None:
        """Compare an ordered attribute with a category, or with another that has the same ones.

        None if the sides are anything else.
        """
        first, second = self._ordered(left), self._ordered(right)
        for variable, own, other in (first, relation, right), (second, MIRRORED[relation], left):
            if variable and self._is_category(other, variable.attribute):
                category = self._values_equal_to(variable.attribute, other)
                if category <= variable.attribute.special:
                    self._fail(other, "a special code has no place in the order; use = or !=")
                return self._in_order(variable, own, category.first)
        if not (first and second):
            return None
        if first.attribute.categories != second.attribute.categories:
            self._fail(left, f"{left} and {right} have different categories, and no common order")
        return any_of(
            all_of([self._in_order(second, "=", key), self._in_order(first, relation, key)])
            for key in second.attribute.regular.keys()  # noqa: SIM118
        )

    def _in_order(self, variable: Variable, relation: str, key: int) -> Formula:
        keys = variable.attribute.regular.keys()
        values = ValueSet.of(*(own for own in keys if RELATIONS[relation](own, key)))
        return self.space.within(variable.position, values)

    def _ordered(self, node: Node) -> Variable | None:
        variable = self._categorical(node)
        return variable if variable and variable.attribute.is_ordered else None

    def _category_comparison(self, left: Node, relation: str, right: Node) -> Formula | None:
        """Compare a categorical attribute with a category or with another such attribute.

        None if the sides are anything else.
        """
        first, second = self._categorical(left), self._categorical(right)
        for variable, other in (first, right), (second, left):
            if variable and self._is_category(other, variable.attribute):
                values = self._values_equal_to(variable.attribute, other)
                if relation == "!=":
                    values = variable.attribute.domain.present - values
                return self.space.within(variable.position, values)
        if first and second:
            return self._same_category(first, relation, second)
        return None

    def _same_category(self, first: Variable, relation: str, second: Variable) -> Formula:
        cases = []
        for key, category in enumerate(first.attribute.categories):
            other = second.attribute.category_keys.get(category)
            values = ValueSet() if other is None else ValueSet.of(other)
            if relation == "!=":
                values = second.attribute.domain.present - values
            pin = self.space.within(first.position, ValueSet.of(key))
            cases.append(all_of([pin, self.space.within(second.position, values)]))
        return any_of(cases)

    def _is_category(self, node: Node, attribute: Attribute) -> bool:
        """A bare word is a category, unless it names an attribute and no category."""
        rule = rule_of(node)
        if rule == "NAME":
            declared = category_of(node, self.place(node)) in attribute.category_keys
            return declared or node not in (*self.space.positions, *self.space.defined)
        if isinstance(node, Tree):
            return rule == "opposite" and rule_of(node.children[1]) == "NUMBER"
        return rule != "QUOTED_NAME"

    def _values_equal_to(self, attribute: Attribute, node: Node) -> ValueSet:
        name = spell_name(attribute.name)
        if attribute.coded:
            # Two categories may be one code, in two spellings that the model tells apart.
            if (key := attribute.category_keys.get(code_text(node))) is not None:
                return ValueSet.of(key)
            return ValueSet.of(attribute.coded.keys[self._code_number(attribute.coded.codes, node)])
        if attribute.is_numeric:
            if rule_of(node) in ("NAME", "QUOTED_TEXT", "TERM_NAME"):
                self._fail(node, f"{name} is a number, and {node} is not")
            return meeting(attribute, "=", number_of(node, self.place(node)))
        category = category_of(node, self.place(node))
        key = attribute.category_keys.get(category)
        # Python takes True for 1, but here a Boolean is no number.
        if key is None or isinstance(category, bool) != isinstance(attribute.value(key), bool):
            written = spell_value(category)
            hint = did_you_mean(written, map(spell_value, attribute.categories))
            if category == "missing":
                hint = f"; write “{name} is missing”"
            elif not hint:
                hint = f"; it is one of {shortened(spell_domain(attribute))}"
            self._fail(node, f"{written} is not a category of {name}{hint}")
        return ValueSet.of(key)

    def _expression(self, node: Node) -> Expression:
        rule = rule_of(node)
        if isinstance(node, Tree) and rule == "opposite":
            return Arithmetic((Fraction(0), self._expression(node.children[1])), ("-",))
        meaning = self._meaning_of_name(node)
        if isinstance(meaning, Expression):
            return meaning
        if isinstance(node, Tree) and rule == "arithmetic":
            signs = tuple(map(str, node.children[1::2]))
            return Arithmetic(tuple(map(self._expression, node.children[::2])), signs)
        if rule == "NUMBER":
            return number_of(node, self.place(node))
        if rule == "QUOTED_TEXT":
            self._fail(node, f"{node} is text: compare it with a categorical attribute by = or !=")
        variable = self._variable(node)
        if any(isinstance(c, str | bool) for c in variable.attribute.categories):
            advice = "" if variable.attribute.is_ordered else ", or declare them “ordered”"
            self._fail(node, f"{node} has categories, not numbers: use =, !=, in or not in{advice}")
        return variable

    def _categorical(self, node: Node) -> Variable | None:
        if isinstance(node, Token) and rule_of(node) in _NAMES:
            position = self._position(name_of(node))
            if position is not None and not self.space.attributes[position].is_numeric:
                return Variable(position, self.space.attributes[position])
        return None

    def _variable(self, node: Node) -> Variable:
        if isinstance(node, Tree) or rule_of(node) not in _NAMES:
            self._fail(node, "expected the name of an attribute")
        name = name_of(node)
        if name in self.misdeclared_names:
            raise AlreadyReportedError
        if self.space.set_named(name):
            self._fail(node, f"{node} is a set of codes; write a term, or “{node} has” and a code")
        position = self._position(name)
        if position is None:
            hint = did_you_mean(str(node), map(spell_name, self.space.declared_names))
            self._fail(node, f"unknown attribute {node}{hint}")
        return Variable(position, self.space.attributes[position])

    def _position(self, name: str) -> int | None:
        """A set's flag may be named as a model's column is."""
        if name in self.space.positions:
            return self.space.positions[name]
        flags = self.space.flags_named(name)
        return flags[0] if len(flags) == 1 else None

    def _fail(self, node: Node, message: str) -> NoReturn:
        raise SpecError(Problem(message, self.place(node)))


def _is_attribute_and_number(*sides: Expression) -> bool:
    is_number = (not any(variables(side)) for side in sides)
    return any(is_number) and any(isinstance(side, Variable) for side in sides)


def _count_products(node: Node) -> int:
    if isinstance(node, Token):
        return 0
    return sum(1 for _ in node.scan_values(lambda token: token in ("*", "/")))


def shortened(text: str, width: int = 120) -> str:
    return text if len(text) <= width else text[: width - 1] + "…"


def written_condition(tree: Node, text: str) -> str:
    """The part of `text` that the tree was parsed from, on one line."""
    if isinstance(tree, Token):
        return str(tree)
    written = text[tree.meta.container_start_pos : tree.meta.container_end_pos]  # type: ignore[attr-defined]
    return on_one_line(written) if "\n" in written else written


def on_one_line(written: str) -> str:
    """The text's lines joined by spaces, without their comments."""
    matches = map(_BEFORE_COMMENT.match, written.splitlines())
    lines = (match[0].strip() for match in matches if match)
    return " ".join(line for line in lines if line)
