"""From the `attribute` and `define` lines to the space."""

from contextlib import suppress
from dataclasses import dataclass, field, replace

from obx.base.errors import SpecError
from obx.base.parsing import rule_of
from obx.space.attributes import Attribute, Category
from obx.space.conditions import (
    AlreadyReportedError,
    ConditionReader,
    TermFormula,
    name_of,
)
from obx.space.model_columns import ModelColumns
from obx.space.space import Space
from obx.space.spelling import unquote
from obx.spec.coded_attributes import CodedDeclaration, codes_below, one_of, space_with_sets
from obx.spec.domains import plain_attribute, read_extras, with_spelt_gaps
from obx.spec.lines import Lines, ParsedLine
from obx.spec.spec import Classes
from obx.spec.terms import TermReader


@dataclass
class SpaceReader:
    """`classes` is None if the ontology could not be read. `coded` gets the declarations of the
    `set of` and `one of` attributes. Every attribute has the `missing_spellings`, beside its
    own."""

    lines: Lines
    classes: Classes | None
    columns: ModelColumns
    missing_spellings: tuple[Category, ...] = ()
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
        _, written_label, domain, written_extras, role = line.parts
        label = unquote(written_label).strip() if written_label else None
        if label == "":
            raise SpecError("a label cannot be empty")
        place = line.place(2)
        extras = read_extras(written_extras, place)
        spellings = (*extras.missing_spellings, *self.missing_spellings)
        if rule_of(domain) not in ("one_of", "set_of"):
            attribute = plain_attribute(name, domain, extras, place)
            return with_spelt_gaps(replace(attribute, label=label), spellings)
        is_set = rule_of(domain) == "set_of"
        if extras.special_codes:
            raise SpecError("a coded attribute has no special codes")
        if is_set and extras.may_be_missing:
            raise SpecError("a set is never missing: an empty cell lists no code")
        if role:
            raise SpecError("a coded attribute gives terms by itself, and takes no “as”")
        coded = self._coded(name, label, line)
        if is_set:
            return coded
        attribute = one_of(coded, extras.may_be_missing, self.columns)
        return replace(attribute, missing_spellings=spellings)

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
