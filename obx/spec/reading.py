"""Reading a specification's lines: the ontology, then the attributes, then the mappings.

A condition that names a term is read twice. The first reading only lists its terms, since their
formulas depend on the other mappings.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING

from obx.base.errors import Problem
from obx.ontology.ontology import Ontology
from obx.ontology.reason.derivations import Derivations
from obx.ontology.terms import Named, Role, Term
from obx.ontology.value_axioms import caveats_of_individuals
from obx.space.attributes import Category
from obx.space.conditions import Node, TermFormula
from obx.space.formulas import ALWAYS, NEVER, Formula
from obx.space.model_columns import ModelColumns
from obx.space.space import Condition, Space
from obx.spec.attribute_lines import SpaceReader, condition_reader, term_reader
from obx.spec.coded_attributes import CodedDeclaration, caveats_of_categories, implied_mappings
from obx.spec.domains import caveats_of_spelt_gaps
from obx.spec.left_out_mappings import MappingGaps
from obx.spec.lines import Lines, ParsedLine
from obx.spec.mapping import Mapping, formulas_by_head
from obx.spec.named_terms import NamedTerm
from obx.spec.range_caveats import caveats_of_cases
from obx.spec.reason_lines import ReasonLine, read_reason_line
from obx.spec.recorded import CodeSource, Recorded
from obx.spec.restrictions import read_restrictions
from obx.spec.spec import Classes, Spec
from obx.spec.strata import TermUse, stratified
from obx.spec.terms import TermReader
from obx.spec.tie_lines import declared_ties, imported_ties, with_ties
from obx.spec.value_terms import with_value_terms

if TYPE_CHECKING:
    from obx.spec.imported import Imported


@dataclass
class SpecReader:
    """`classes` is None if the ontology could not be read. `columns` are the model's. `missing` has
    a table's own spellings of a missing value."""

    lines: Lines
    classes: Classes | None
    columns: ModelColumns
    missing: tuple[Category, ...] = ()
    # By the index of a mapping: each term in its condition, and whether it is under a “not”.
    _term_nodes: dict[int, list[tuple[Node, bool]]] = field(default_factory=dict)

    def read(self) -> Spec:
        lines, classes = self.lines, self.classes
        spaces = SpaceReader(lines, classes, self.columns, self.missing)
        space = spaces.space()
        assumptions = [self._condition(line, space) for line in lines["assume"]]
        conditions = [
            self._condition(line, space, partial(self._note_term, index))
            for index, line in enumerate(lines["mapping"])
        ]
        if classes is None:
            raise lines.error()

        terms = term_reader(lines, classes)
        with_values, imported = with_value_terms(lines, terms, classes.imported)
        terms = replace(terms, ontology=with_values)
        written = self._mappings(conditions, terms)
        by_attribute = {own.name: list(implied_mappings(space, own)) for own in spaces.coded}
        implied = [mapping for own in by_attribute.values() for mapping in own]
        if imported:
            written += imported.mappings
        ties = [*declared_ties(lines, space, terms), *imported_ties(imported, space)]
        ontology, tied = with_ties(_for_codes(terms.ontology, spaces.coded), ties)
        recorded = self._recorded(ontology, space, terms, written, by_attribute)
        terms = replace(terms, may_be_absent=recorded.may_be_absent)
        named_by_node = self._terms_in_conditions(terms)
        reason_lines = self._reason_lines(terms)
        restrictions = read_restrictions(lines, space, terms)
        if not space.attributes and not lines.problems:
            lines.problems.append(Problem(f"{lines.source} declares no attribute"))
        if lines.problems:
            raise lines.error()

        range_caveats = [caveat for *_, tie in ties for caveat in tie.caveats(ontology)]
        roles_above = ontology.reasoner.roles_above
        tied_iris = {above.iri for *_, tie in ties for above in roles_above(Role(tie.role))}
        range_caveats += caveats_of_cases(ontology, written + implied, tied, tied_iris)
        breaches = [caveat for *_, tie in ties for caveat in tie.breaches(ontology)]
        mappings = written + tied + implied
        if self._term_nodes or (implied and ontology.has_rules):
            derivations = ontology.derivations([head for own in mappings for head in own.heads])
            if implied:
                premises = self._premises(mappings, named_by_node, derivations)
                recorded = replace(recorded, premises=premises)
            mappings = self._with_terms_resolved(mappings, named_by_node, recorded, derivations)
        return Spec(
            source=lines.source,
            space=self._as_filled(replace(space, assumptions=tuple(assumptions)), recorded),
            mappings=tuple(mappings),
            ontology=ontology,
            prefixes=terms.prefixes,
            warnings=lines.sorted_warnings(),
            property_ties=tuple(tie for *_, tie in ties),
            imported=imported,
            gaps=self._gaps(ontology, imported, mappings, named_by_node),
            range_caveats=tuple(dict.fromkeys(range_caveats)),
            reason_lines=tuple(reason_lines),
            restrictions=restrictions,
            class_lines=classes.lines,
            recorded=recorded,
            declared_caveats=(
                *breaches,
                *caveats_of_individuals(ontology, formulas_by_head(mappings)),
                *caveats_of_categories(space),
                *caveats_of_spelt_gaps(space),
                *recorded.caveats(),
            ),
        )

    def _gaps(
        self,
        ontology: Ontology,
        imported: "Imported | None",
        mappings: list[Mapping],
        named_by_node: dict[Node, NamedTerm],
    ) -> MappingGaps | None:
        if not imported or not imported.left_out:
            return None
        by_head, named_for = formulas_by_head(mappings), self._named_for(mappings, named_by_node)
        # One that holds by the absence of a term may not, if that term is incomplete.
        given = (
            own for own, formula in by_head.items() if formula == ALWAYS and own not in named_for
        )
        universal = set().union(*map(ontology.consequences, given))
        return MappingGaps(ontology, imported.left_out, list(by_head), named_for, universal)

    def _named_for(
        self, mappings: list[Mapping], named_by_node: dict[Node, NamedTerm]
    ) -> dict[Term, list[Term]]:
        """By a head, the terms that the conditions of its mappings name."""
        named_for: dict[Term, list[Term]] = defaultdict(list)
        for index, nodes in self._term_nodes.items():
            for head in mappings[index].heads:
                named_for[head] += (named_by_node[node].present for node, _ in nodes)
        return dict(named_for)

    def _condition(
        self, line: ParsedLine, space: Space, term_formula: TermFormula | None = None
    ) -> Condition:
        reader = condition_reader(self.lines, line, space, term_formula)
        return reader.condition(line.parts[0], line.statement.text)

    def _note_term(self, index: int, node: Node, negations: int) -> Formula:
        """List a term on a condition's first reading, and return a stand-in for its formula."""
        self._term_nodes.setdefault(index, []).append((node, negations > 0))
        return NEVER

    def _mappings(self, conditions: list[Condition], terms: TermReader) -> list[Mapping]:
        mappings = []
        for line, condition in zip(self.lines["mapping"], conditions, strict=True):
            heads = (terms.term(head, line.number) for head in line.parts[1].children)
            mappings.append(Mapping(condition, tuple(dict.fromkeys(heads)), line.statement.written))
            self.lines.stop_if_too_many_problems()
        return mappings

    def _recorded(
        self,
        ontology: Ontology,
        space: Space,
        terms: TermReader,
        written: list[Mapping],
        implied: dict[str, list[Mapping]],
    ) -> Recorded:
        def roots(kind: str) -> tuple[str, ...]:
            return tuple(terms.iri(own.parts[0], "class", own.number) for own in self.lines[kind])

        def source(mappings: list[Mapping], is_fillable: bool) -> CodeSource:
            by_head = formulas_by_head(mappings).items()
            codes = {head.iri: formula for head, formula in by_head if isinstance(head, Named)}
            return CodeSource(codes, is_fillable)

        plain = [own for index, own in enumerate(written) if index not in self._term_nodes]
        sources = [source(plain, is_fillable=True)]
        sources += (source(own, space.set_named(name) is not None) for name, own in implied.items())
        absent_below = tuple(dict.fromkeys(roots("absent_below")))
        return Recorded(ontology, space, sources, absent_below, roots("filled_below"))

    def _premises(
        self,
        mappings: list[Mapping],
        named_by_node: dict[Node, NamedTerm],
        derivations: Derivations,
    ) -> dict[Term, list[Term]]:
        """By term, those that a condition or a Horn rule derives it from."""
        named_for = self._named_for(mappings, named_by_node)
        premises: dict[Term, list[Term]] = defaultdict(list)
        for term, origins in derivations.origins.items():
            for origin in origins:
                if behind := origin if isinstance(origin, frozenset) else named_for.get(origin):
                    premises[term] += sorted(behind)
        return dict(premises)

    def _as_filled(self, space: Space, recorded: Recorded) -> Space:
        """The space, with what its `filled below` lines assume."""
        if not recorded.filled_below:
            return space
        filled = [
            Condition(recorded.filled_in(root), line.statement.written, line.place())
            for root, line in zip(recorded.filled_below, self.lines["filled_below"], strict=True)
        ]
        sets = tuple(map(recorded.with_filling, space.sets))
        return replace(space, assumptions=(*space.assumptions, *filled), sets=sets)

    def _reason_lines(self, terms: TermReader) -> list[ReasonLine]:
        reason_lines: list[ReasonLine] = []
        for line in self.lines["reason"]:
            term, *rest = line.parts
            with self.lines.gathering_problems(line.place()):
                reason_lines += read_reason_line(terms.term(term, line.number), rest, line.place())
            self.lines.stop_if_too_many_problems()
        return reason_lines

    def _terms_in_conditions(self, terms: TermReader) -> dict[Node, NamedTerm]:
        return {
            node: terms.in_condition(node, self.lines["mapping"][index].number)
            for index, nodes in self._term_nodes.items()
            for node, _ in nodes
        }

    def _with_terms_resolved(
        self,
        mappings: list[Mapping],
        named_by_node: dict[Node, NamedTerm],
        recorded: Recorded,
        derivations: Derivations,
    ) -> list[Mapping]:
        """The mappings after the second reading of each condition that names terms."""

        def reread(index: int, formulas: dict[Term, Formula]) -> Condition:
            def term_formula(node: Node, negations: int) -> Formula:
                return named_by_node[node].formula_under(negations, recorded, formulas.__getitem__)

            return self._condition(self.lines["mapping"][index], recorded.space, term_formula)

        def uses_in(nodes: list[tuple[Node, bool]]) -> Iterator[TermUse]:
            """A count is of codes, which depend on no other mapping."""
            for node, is_negated in nodes:
                named = named_by_node[node]
                if named.count is None:
                    yield TermUse(named.present, is_negated or named.present != named.term)

        uses = {index: list(uses_in(nodes)) for index, nodes in self._term_nodes.items()}
        return stratified(mappings, uses, derivations, reread)


def _for_codes(ontology: Ontology, coded: list[CodedDeclaration]) -> Ontology:
    """A row holds its codes, and is not each of them. So it may hold two that are disjoint."""
    listable = {code.iri for declared in coded for code in declared.codes.all}
    return ontology.without_disjointness(listable) if listable else ontology
