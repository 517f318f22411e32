"""The `frozen`, `rising` and `falling` lines, which every plan keeps to."""

from dataclasses import dataclass, replace
from typing import Any

from obx.base.errors import Problem, SpecError, did_you_mean
from obx.base.parsing import place_of, rule_of
from obx.space.conditions import name_of
from obx.space.space import Space
from obx.space.spelling import spell_name
from obx.spec.lines import Lines, ParsedLine
from obx.spec.terms import TermReader

NO_ORDER = "is categorical, so it cannot rise or fall unless it is declared “ordered”"


@dataclass(frozen=True)
class Restrictions:
    """Attributes and terms, as the arguments of `why_not` name them."""

    frozen: tuple[str, ...] = ()
    rising: tuple[str, ...] = ()
    falling: tuple[str, ...] = ()


def read_restrictions(lines: Lines, space: Space, terms: TermReader) -> Restrictions:
    names: dict[str, list[str]] = {"frozen": [], "rising": [], "falling": []}
    for kind, own in names.items():
        for line in lines[kind]:
            for node in line.parts:
                with lines.gathering_problems(place_of(node, lines.source, line.number)):
                    name = _name(node, line, lines, space, terms)
                    if kind != "frozen":
                        _require_order(name, space)
                    own.append(name)
    return Restrictions(**{kind: tuple(own) for kind, own in names.items()})


def _name(node: Any, line: ParsedLine, lines: Lines, space: Space, terms: TermReader) -> str:
    """A name that is both an attribute's and a term's means the attribute."""
    is_quoted = rule_of(node) == "QUOTED_NAME"
    name = name_of(node if is_quoted else node.children[-1])
    is_one_name = is_quoted or rule_of(node) == "named"
    if is_one_name and name in (*space.declared_names, *lines.misdeclared_names):
        return name
    problems: list[Problem] = []
    if not is_quoted:
        term = replace(terms, problems=problems).term(node, line.number)
        if not problems:
            return terms.ontology.spell(term)
    if not is_one_name:
        raise SpecError(*problems)
    hint = did_you_mean(name, map(spell_name, space.declared_names))
    raise SpecError(f"{name} is no attribute and no term{hint}")


def _require_order(name: str, space: Space) -> None:
    if name in space.positions and not space.attributes[space.positions[name]].has_order:
        raise SpecError(f"{spell_name(name)} {NO_ORDER}")
