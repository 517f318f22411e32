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
from itertools import islice
from typing import NoReturn

from lark import Token, Tree

from obx.base.errors import LimitError, Place, Problem, SpecError, did_you_mean
from obx.base.parsing import grammar, parse, place_of, rule_of
from obx.space.arithmetic import compare, meeting
from obx.space.attributes import LARGEST, Attribute, Category, exact
from obx.space.formulas import (
    ALWAYS,
    NEVER,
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
)
from obx.space.nesting import is_deeper_than
from obx.space.space import Condition, Space
from obx.space.spelling import BOOLEANS, spell_domain, spell_name, spell_value, unquote
from obx.space.valuesets import MISSING, ValueSet

Node = Token | Tree[Token]

MAX_DIGITS = 400
MAX_FACTORS = 1000

# Formulas are walked by recursion, and Python's stack holds little more than this.
MAX_LEVELS_WRITTEN_OUT = 150

_ROLE_TERMS = ("some", "inverse_some")
_RELATIONS = {"==": "=", "≤": "<=", "≥": ">=", "≠": "!="}
_CODE = re.compile(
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


def number_of(node: Node, place: Place) -> Fraction:
    if isinstance(node, Tree):
        return -number_of(node.children[1], place)
    exponent = node.lower().partition("e")[2] or "0"
    if len(node) > MAX_DIGITS or abs(int(exponent)) > MAX_DIGITS:
        raise LimitError(Problem(f"a number has at most {MAX_DIGITS} digits", place))
    return Fraction(str(node))


def category_of(node: Node, place: Place) -> Category:
    """The value that a word, a quoted text or a number stands for."""
    if isinstance(node, Token) and rule_of(node) == "NAME":
        return BOOLEANS.get(node.lower(), str(node))
    if isinstance(node, Token) and rule_of(node) == "QUOTED_TEXT":
        return unquote(node)
    number = number_of(node, place)
    is_float = abs(number) <= LARGEST and exact(float(number)) == number
    if number.denominator == 1 and not (is_float and float(number) != number):
        return int(number)
    if not is_float:
        raise SpecError(Problem("this number has more digits than a float64 holds", place))
    return float(number)


class AlreadyReportedError(Exception):
    """The attribute's own declaration is wrong, and that was said."""


@dataclass
class ConditionReader:
    """Checks conditions against a space, and gathers every problem instead of stopping."""

    space: Space
    source: str
    first_line: int = 1
    undeclarable: Collection[str] = ()
    problems: list[Problem] = field(default_factory=list)
    warnings: list[Problem] = field(default_factory=list)
    # The formula of a term, given whether it stands under a “not”; where terms are allowed.
    terms: Callable[[Node, bool], Formula] | None = None
    _negations: int = 0

    def condition(self, tree: Node, text: str) -> Condition:
        """`text` is what the tree was parsed from."""
        formula = self._formula(tree)
        self._check_nesting(tree, formula)
        return Condition(formula, _written(tree, text), self.place(tree))

    def meaning(self, node: Node) -> Expression | Formula:
        """Of what a name is defined as."""
        meaning = self._meaning(node)
        self._check_nesting(node, meaning)
        return meaning

    def _check_nesting(self, node: Node, meaning: Expression | Formula) -> None:
        """The parser has limited the text, but definitions can build on each other without end."""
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
        return self._defined(node) is not None

    def _meaning(self, node: Node) -> Expression | Formula:
        is_condition = rule_of(node) not in (
            "arithmetic",
            "opposite",
            "NUMBER",
            "NAME",
            "QUOTED_NAME",
        )
        if is_condition or not isinstance(self._defined(node), Expression | None):
            return self._formula(node)
        expression = self._expression(node)
        if any(islice(variables(expression), MAX_FACTORS, None)):
            self._fail(node, f"a definition names attributes at most {MAX_FACTORS:,} times")
        return expression

    def _defined(self, node: Node) -> Expression | Formula | None:
        is_name = isinstance(node, Token) and rule_of(node) in ("NAME", "QUOTED_NAME")
        return (
            self.space.defined.get(name_of(node)) if is_name and isinstance(node, Token) else None
        )

    def _alone(self, node: Node) -> Formula:
        meaning, rule = self._defined(node), rule_of(node)
        if meaning is not None and not isinstance(meaning, Expression):
            return meaning
        if rule == "NAME" and str(node).lower() == "true":
            return ALWAYS
        is_term = rule in ("NAME", "TERM_NAME", *_ROLE_TERMS) and node not in self.space.positions
        if not is_term or meaning is not None:
            self._fail(node, "this is no condition; compare it with a value, as in “age >= 65”")
        if self.terms is None:
            self._fail(node, "expected a comparison; only a mapping's condition can name a term")
        return self.terms(node, self._negations > 0)

    def place(self, node: Node) -> Place:
        return place_of(node, self.source, self.first_line)

    def _formula(self, tree: Node) -> Formula:
        rule = rule_of(tree)
        if isinstance(tree, Token) or rule not in ("any_of", "all_of", "negated", "at_least"):
            try:
                if isinstance(tree, Token) or rule in (*_ROLE_TERMS, "arithmetic", "opposite"):
                    return self._alone(tree)
                return self._test(rule, tree)
            except (SpecError, LimitError) as error:
                self.problems += error.problems
            except AlreadyReportedError:
                pass
            return NEVER
        self._negations += rule == "negated"
        parts = list(map(self._formula, tree.children[2 if rule == "at_least" else 0 :]))
        self._negations -= rule == "negated"
        if rule == "at_least":
            count = str(tree.children[1])
            if not re.fullmatch("[0-9]{1,9}", count) or not 1 <= int(count) <= len(parts):
                message = f"“at least” takes a whole number from 1 to {len(parts)} here"
                self.problems.append(Problem(message, self.place(tree.children[1])))
                return NEVER
            return at_least(int(count), parts)
        if rule == "negated":
            self._warn_of_missing(tree, negation(parts[0]))
            return negation(parts[0])
        return any_of(parts) if rule == "any_of" else all_of(parts)

    def _warn_of_missing(self, tree: Tree[Token], formula: Formula) -> None:
        attributes = self.space.attributes
        asked = {str(t.children[0]) for t in tree.iter_subtrees() if "missing" in rule_of(t)}
        for position in sorted(positions(formula)) if isinstance(tree.children[0], Tree) else ():
            name = spell_name(attributes[position].name)
            if attributes[position].may_be_missing and name not in asked:
                message = (
                    f"this “not” can hold where {name} is missing; "
                    f"add “and {name} is not missing” if it should not"
                )
                self.warnings.append(Problem(message, self.place(tree)))

    def _test(self, rule: str, tree: Tree[Token]) -> Formula:
        subject, *rest = tree.children
        if rule == "comparison":
            links = zip(tree.children[::2], map(str, rest[::2]), rest[1::2], strict=False)
            return all_of(
                [self._comparison(a, _RELATIONS.get(sign, sign), b) for a, sign, b in links]
            )
        variable = self._variable(subject)
        domain = variable.attribute.domain
        if rule in ("missing", "not_missing"):
            values = ValueSet.of(MISSING) if rule == "missing" else domain.present
        else:
            listed = rest[0].children if isinstance(rest[0], Tree) else []
            members = (self._member(variable.attribute, node) for node in listed)
            values = ValueSet.covering(span for member in members for span in member.spans())
            values = values if rule == "member" else domain.present - values
        return self.space.within(variable.position, values)

    def _comparison(self, left: Node, relation: str, right: Node) -> Formula:
        if relation in ("=", "!="):
            for subject, other in ((left, right), (right, left)):
                variable = self._categorical(subject)
                if variable and self._is_category(other, variable.attribute):
                    values = self._member(variable.attribute, other)
                    if relation == "!=":
                        values = variable.attribute.domain.present - values
                    return self.space.within(variable.position, values)
            first, second = self._categorical(left), self._categorical(right)
            if first and second:
                return self._same_category(first, relation, second)
        trees = [side for side in (left, right) if isinstance(side, Tree)]
        if (
            sum(1 for tree in trees for _ in tree.scan_values(lambda t: t in ("*", "/")))
            > MAX_FACTORS
        ):
            self._fail(left, f"a comparison has at most {MAX_FACTORS:,} products and quotients")
        sides = self._expression(left), self._expression(right)
        if not any(variables(*sides)):
            self._fail(left, "a comparison must name an attribute")
        return compare(sides[0], relation, sides[1])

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

    def _member(self, attribute: Attribute, node: Node) -> ValueSet:
        name = spell_name(attribute.name)
        if attribute.is_numeric:
            if rule_of(node) in ("NAME", "QUOTED_TEXT"):
                self._fail(node, f"{name} is a number, and {node} is not")
            return meeting(attribute, "=", number_of(node, self.place(node)))
        category = category_of(node, self.place(node))
        key = attribute.category_keys.get(category)
        if key is None or isinstance(category, bool) != isinstance(attribute.value(key), bool):
            written = spell_value(category)
            hint = did_you_mean(written, map(spell_value, attribute.categories))
            if category == "missing":
                hint = f"; write “{name} is missing”"
            known = hint or f"; it is one of {shortened(spell_domain(attribute))}"
            self._fail(node, f"{written} is not a category of {name}{known}")
        return ValueSet.of(key)

    def _expression(self, node: Node) -> Expression:
        rule = rule_of(node)
        if isinstance(node, Tree) and rule == "opposite":
            return Arithmetic((Fraction(0), self._expression(node.children[1])), ("-",))
        if isinstance(meaning := self._defined(node), Expression):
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
            self._fail(node, f"{node} has categories, not numbers: use =, !=, in or not in")
        return variable

    def _categorical(self, node: Node) -> Variable | None:
        if isinstance(node, Token) and rule_of(node) in ("NAME", "QUOTED_NAME"):
            position = self.space.positions.get(name_of(node))
            if position is not None and not self.space.attributes[position].is_numeric:
                return Variable(position, self.space.attributes[position])
        return None

    def _variable(self, node: Node) -> Variable:
        if isinstance(node, Tree) or rule_of(node) not in ("NAME", "QUOTED_NAME"):
            self._fail(node, "expected the name of an attribute")
        name = name_of(node)
        if name in self.undeclarable:
            raise AlreadyReportedError
        if name not in self.space.positions:
            hint = did_you_mean(str(node), map(spell_name, self.space.positions))
            self._fail(node, f"unknown attribute {node}{hint}")
        position = self.space.positions[name]
        return Variable(position, self.space.attributes[position])

    def _fail(self, node: Node, message: str) -> NoReturn:
        raise SpecError(Problem(message, self.place(node)))


def shortened(text: str, width: int = 120) -> str:
    return text if len(text) <= width else text[: width - 1] + "…"


def _written(tree: Node, text: str) -> str:
    """A tree's own text."""
    if isinstance(tree, Token):
        return str(tree)
    written = text[tree.meta.container_start_pos : tree.meta.container_end_pos]  # type: ignore[attr-defined]
    return on_one_line(written) if "\n" in written else written


def on_one_line(written: str) -> str:
    """Without comments, too."""
    lines = (_CODE.match(line) for line in written.splitlines())
    return " ".join(line[0].strip() for line in lines if line and line[0].strip())
