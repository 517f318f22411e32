"""Conditions and contradictions without their syntax."""

import re

from lark import Token, Tree

from obx.base.parsing import rule_of
from obx.context.consistency import Contradiction
from obx.present.wording import facts_text
from obx.results.phrases import listed
from obx.space.conditions import COMPOUND_TERMS, Node, name_of, relation_of
from obx.space.formulas import positions
from obx.space.spelling import unquote
from obx.spec.spec import Spec
from obx.workbench.names import quoted, term_reader

SIGN_WORDS = {
    "<": "is under",
    "<=": "is at most",
    ">": "is over",
    ">=": "is at least",
    "=": "is",
    "!=": "is not",
}
_OPERATORS = {"*": "×", "/": "÷", "-": "−"}


def condition_words(spec: Spec, node: Node) -> str:
    """Such as "age is at least 65 and (sex is male or “smoker”)"."""
    rule = rule_of(node)
    if isinstance(node, Token) or rule in COMPOUND_TERMS:
        return _name_words(spec, node)
    parts = node.children

    def subject(operand: Node) -> str:
        return spec.space.title_of(operand_words(operand))

    match rule:
        case "all_of" | "any_of":
            connective = " and " if rule == "all_of" else " or "
            return connective.join(_bracketed(spec, part) for part in parts)
        case "negated":
            inner = condition_words(spec, parts[0])
            return f"not {inner}" if isinstance(parts[0], Token) else f"not ({inner})"
        case "at_least":
            return (
                f"at least {parts[1]} of: {'; '.join(_bracketed(spec, own) for own in parts[2:])}"
            )
        case "comparison":
            return " and ".join(
                f"{subject(left)} {SIGN_WORDS[relation_of(sign)]} {operand_words(right)}"
                for left, sign, right in comparisons_of(node)
            )
        case "has" | "lacks":
            return f"{subject(parts[0])} {rule} {operand_words(parts[1])}"
        case "missing" | "not_missing":
            return f"{subject(parts[0])} is {'missing' if rule == 'missing' else 'known'}"
    assert rule in ("member", "not_member") and isinstance(parts[1], Tree)
    values = ", ".join(map(operand_words, parts[1].children))
    return f"{subject(parts[0])} is {'one' if rule == 'member' else 'none'} of {values}"


def comparisons_of(chain: Tree[Token]) -> list[tuple[Node, Node, Node]]:
    """The links of a chain such as `25 <= bmi < 30`."""
    parts = chain.children
    return list(zip(parts[::2], parts[1::2], parts[2::2], strict=False))


def operand_words(node: Node) -> str:
    """A value, an attribute or a calculation."""
    if isinstance(node, Token):
        is_quoted = rule_of(node) in ("QUOTED_TEXT", "QUOTED_NAME")
        return unquote(node) if is_quoted else _OPERATORS.get(node, str(node))
    words = [
        f"({operand_words(part)})" if rule_of(part) == "arithmetic" else operand_words(part)
        for part in node.children
    ]
    return "".join(words) if rule_of(node) == "opposite" else " ".join(words)


def _bracketed(spec: Spec, node: Node) -> str:
    words = condition_words(spec, node)
    is_chain = isinstance(node, Tree) and rule_of(node) == "comparison" and len(node.children) > 3
    return f"({words})" if is_chain or rule_of(node) in ("all_of", "any_of", "at_least") else words


def _name_words(spec: Spec, node: Node) -> str:
    if isinstance(node, Token) and name_of(node) in spec.space.defined:
        return name_of(node)
    if isinstance(node, Token) and node.lower() == "true":
        return "always"
    named = term_reader(spec).in_condition(node, 1)
    term = quoted(spec, named.term)
    return f"at least {named.count} codes under {term}" if named.count else term


def contradiction_words(contradiction: Contradiction) -> str:
    spec, witness = contradiction.spec, contradiction.witness
    shown = set().union(*(positions(own.condition.formula) for own in contradiction.fired))
    facts = facts_text(spec.space, witness, shown)
    case = f"A case whose {facts}" if facts else "Every case"
    terms = listed([quoted(spec, head) for head in contradiction.clash.heads])
    together = " at once" if len(contradiction.clash.heads) > 1 else ""
    place = re.compile(rf" \({re.escape(spec.source)}:\d+\)$")
    axioms = "; ".join(place.sub("", axiom) for axiom in contradiction.clash.axioms)
    return f"{case} would have {terms}{together}. That cannot be: {axioms}."
