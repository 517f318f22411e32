"""The test's own reader of conditions and queries, written from the manual.

A condition becomes a function of an instance's facts: its exact values, and its terms.

>>> holds = read("Adult and [size > 0.1 or size is missing]", {"size"})
>>> holds({"Adult": True, "size": exact(0.1)}), holds({"Adult": True, "size": None})
(False, True)
"""

import json
import operator
import re
from fractions import Fraction
from functools import lru_cache

NUMBER = r"\d+(?:\.\d+)?(?:[eE][-+]?\d+)?"
TOKEN = re.compile(rf'"(?:[^"\\]|\\.)*"|`[^`]*`|{NUMBER}|\w+|[<>!]=|\S')
COMPARISONS = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul}


@lru_cache(maxsize=None, typed=True)
def exact(value):
    """A condition reads a float as its shortest decimal."""
    return Fraction(repr(value)) if isinstance(value, float) else value


def spell(value):
    """A value as a specification writes it."""
    return json.dumps(value, ensure_ascii=False)


def spell_name(name):
    return name if name.isidentifier() else f"`{name}`"


def read(text, attribute_names):
    reader = Reader(text, attribute_names)
    condition = reader.disjunction()
    assert not reader.tokens, f"cannot read the end of {text!r}"
    return condition


def names_in(text):
    """Every attribute and term that the text names, among its other tokens."""
    roles = re.findall(r"\w+ some \w+", text)
    return {token.strip("`") for token in TOKEN.findall(text)} | set(roles)


def bounds_in(text, name):
    """Each comparison of the attribute with a number, as its sign and that number."""
    pattern = rf"{re.escape(spell_name(name))} ([<>]?=?) (-?{NUMBER})"
    return [(sign, float(number)) for sign, number in re.findall(pattern, text)]


class Reader:
    """A recursive descent, with one method for each level of the grammar."""

    def __init__(self, text, attribute_names):
        self.tokens = TOKEN.findall(text)
        self.attribute_names = attribute_names

    def accept(self, *tokens):
        if tuple(self.tokens[: len(tokens)]) != tokens:
            return False
        del self.tokens[: len(tokens)]
        return True

    def expect(self, token):
        assert self.accept(token), f"expected {token!r} before {self.tokens}"

    def next_is_one_of(self, tokens):
        return bool(self.tokens) and self.tokens[0].strip("`") in tokens

    def disjunction(self):
        parts = [self.conjunction()]
        while self.accept("or"):
            parts.append(self.conjunction())
        if len(parts) == 1:
            return parts[0]
        return lambda facts: any(part(facts) for part in parts)

    def conjunction(self):
        parts = [self.negation()]
        while self.accept("and"):
            parts.append(self.negation())
        if len(parts) == 1:
            return parts[0]
        return lambda facts: all(part(facts) for part in parts)

    def negation(self):
        if self.accept("not"):
            negated = self.negation()
            return lambda facts: not negated(facts)
        return self.atom()

    def atom(self):
        for opening, closing in "()", "[]":
            if self.accept(opening):
                inner = self.disjunction()
                self.expect(closing)
                return inner
        if self.accept("true") or self.accept("Thing"):
            return lambda facts: True
        is_word = self.tokens[0].isidentifier()
        if is_word and not self.next_is_one_of(self.attribute_names):
            return self.term()
        return self.comparison()

    def term(self):
        name = self.tokens.pop(0)
        if self.accept("some"):
            name = f"{name} some {self.tokens.pop(0)}"
        return lambda facts: facts[name]

    def comparison(self):
        """Any comparison with a missing value is false, `!=` and `not in` too."""
        left = self.sum()
        if self.accept("is", "missing"):
            return lambda facts: left(facts) is None
        if self.accept("is", "not", "missing"):
            return lambda facts: left(facts) is not None
        if self.accept("in"):
            members = self.members()
            return lambda facts: left(facts) in members
        if self.accept("not", "in"):
            members = self.members()
            return lambda facts: left(facts) not in [*members, None]
        compare = COMPARISONS[self.tokens.pop(0)]
        outcome = combine(compare, left, self.sum())
        return lambda facts: bool(outcome(facts))

    def members(self):
        self.expect("{")
        members = [self.constant()]
        while self.accept(","):
            members.append(self.constant())
        self.expect("}")
        return members

    def sum(self):
        total = self.product()
        while self.next_is_one_of({"+", "-"}):
            total = combine(ARITHMETIC[self.tokens.pop(0)], total, self.product())
        return total

    def product(self):
        total = self.operand()
        while self.next_is_one_of({"*"}):
            total = combine(ARITHMETIC[self.tokens.pop(0)], total, self.operand())
        return total

    def operand(self):
        if self.next_is_one_of(self.attribute_names):
            name = self.tokens.pop(0).strip("`")
            return lambda facts: facts[name]
        value = self.constant()
        return lambda facts: value

    def constant(self):
        if self.accept("-"):
            return -self.constant()
        token = self.tokens.pop(0)
        if token.startswith('"'):
            return json.loads(token)
        if token.lower() in ("true", "false"):
            return token.lower() == "true"
        if token[0].isdigit():
            return Fraction(token)
        return token


def combine(operation, left, right):
    """The operation on two operands, or None where one is missing."""

    def combined(facts):
        one, other = left(facts), right(facts)
        if one is None or other is None:
            return None
        return operation(one, other)

    return combined
