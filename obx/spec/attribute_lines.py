"""From the `attribute` and `define` lines to the space."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field, replace

from lark import Token, Tree

from obx.base.errors import Place, Problem, SpecError
from obx.base.parsing import rule_of
from obx.space.attributes import Attribute, Category
from obx.space.conditions import (
    AlreadyReportedError,
    ConditionReader,
    TermFormula,
    category_of,
    name_of,
    number_of,
)
from obx.space.model_columns import ModelColumns
from obx.space.space import Space
from obx.space.spelling import spell_value, unquote
from obx.spec.coded_attributes import CodedDeclaration, codes_below, one_of, space_with_sets
from obx.spec.lines import Lines, ParsedLine
from obx.spec.spec import Classes
from obx.spec.terms import TermReader


@dataclass
class SpaceReader:
    """`classes` is None if the ontology could not be read. `coded` gets the declarations of the
    `set of` and `one of` attributes."""

    lines: Lines
    classes: Classes | None
    columns: ModelColumns
    coded: list[CodedDeclaration] = field(default_factory=list)

    def space(self) -> Space:
        declared: dict[str, Attribute | CodedDeclaration] = {}
        for line in self.lines["attribute"]:
            name = name_of(line.parts[0])
            with self.lines.gathering_problems(line.place()), suppress(AlreadyReportedError):
                if name in declared:
                    raise SpecError(f"the attribute {line.parts[0]} is declared twice")
                # The name stays listed if its declaration raises.
                self.lines.misdeclared_names.add(name)
                declared[name] = self._declared(name, line)
                self.lines.misdeclared_names.remove(name)
        plain = [own for own in declared.values() if isinstance(own, Attribute)]
        sets = [own for own in declared.values() if isinstance(own, CodedDeclaration)]
        return self._with_definitions(space_with_sets(plain, sets, self.columns))

    def _declared(self, name: str, line: ParsedLine) -> Attribute | CodedDeclaration:
        _, written_label, domain, missing, role = line.parts
        label = unquote(written_label).strip() if written_label else None
        if label == "":
            raise SpecError("a label cannot be empty")
        if rule_of(domain) not in ("one_of", "set_of"):
            return replace(
                _attribute(name, domain, missing is not None, line.place(2)), label=label
            )
        is_set = rule_of(domain) == "set_of"
        if is_set and missing:
            raise SpecError("a set is never missing: an empty cell lists no code")
        if role:
            raise SpecError("a coded attribute gives terms by itself, and takes no “as”")
        coded = self._coded(name, label, line)
        return coded if is_set else one_of(coded, missing is not None, self.columns)

    def _coded(self, name: str, label: str | None, line: ParsedLine) -> CodedDeclaration:
        if self.classes is None:
            raise AlreadyReportedError
        (written,) = line.parts[2].children
        reported = len(self.lines.problems)
        root = term_reader(self.lines, self.classes).iri(written, "class", line.number)
        if len(self.lines.problems) > reported:
            raise AlreadyReportedError
        known = self.classes.codes
        if written not in known:
            known[str(written)] = codes_below(self.classes.ontology, root, str(written))
        codes = known[written]
        if not codes:
            raise SpecError(f"there is no code at or below {written}")
        self.coded.append(
            CodedDeclaration(name, label, codes, line.place(), line.statement.written)
        )
        return self.coded[-1]

    def _with_definitions(self, space: Space) -> Space:
        for line in self.lines["define"]:
            written, body = line.parts
            name = name_of(written)
            with self.lines.gathering_problems(line.place()), suppress(AlreadyReportedError):
                if name in space.declared_names or name in space.defined:
                    raise SpecError(f"{written} is already declared")
                self.lines.misdeclared_names.add(name)
                meaning = condition_reader(self.lines, line, space).definition(body)
                space = replace(space, defined={**space.defined, name: meaning})
                self.lines.misdeclared_names.remove(name)
        return space


def term_reader(lines: Lines, classes: Classes) -> TermReader:
    return TermReader(
        classes.ontology, classes.prefixes, lines.source, lines.problems, lines.warnings
    )


def condition_reader(
    lines: Lines, line: ParsedLine, space: Space, term_formula: TermFormula | None = None
) -> ConditionReader:
    lines.stop_if_too_many_problems()
    return ConditionReader(
        space,
        lines.source,
        first_line=line.number,
        misdeclared_names=lines.misdeclared_names,
        problems=lines.problems,
        warnings=lines.warnings,
        unmet=lines.problems,
        term_formula=term_formula,
    )


def _attribute(name: str, domain: Tree[Token], missing: bool, place: Place) -> Attribute:
    if rule_of(domain) == "values":
        return Attribute.categorical(name, _categories(domain, place), missing)
    (written_range,) = domain.children
    ends = written_range.children if isinstance(written_range, Tree) else [None, None]
    low, high = (None if end is None else number_of(end, place) for end in ends)
    make = Attribute.integer if rule_of(domain) == "integer" else Attribute.real
    attribute = make(name, low, high, missing)
    if not attribute.domain.present:
        raise SpecError(Problem(f"this range holds no {attribute.kind} value", place))
    return attribute


def _categories(domain: Tree[Token], place: Place) -> tuple[Category, ...]:
    categories = tuple(category_of(node, place) for node in domain.children)
    for category, count in Counter(categories).items():
        if count > 1:
            # Equal categories may be spelt differently, as true and 1 are.
            alike = dict.fromkeys(spell_value(other) for other in categories if other == category)
            raise SpecError(Problem(f"the category {' = '.join(alike)} is listed twice", place))
    if "" in categories:
        raise SpecError(Problem("an empty text is a missing value; write “or missing”", place))
    return categories
