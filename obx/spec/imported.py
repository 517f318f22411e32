"""What a specification's `mappings` lines give: standard mappings, as obx's own."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from obx.base.errors import Place
from obx.obda.expressions import ROW, Call, Column, Constant, UntranslatableError, parts_of
from obx.obda.files import read_triple_maps
from obx.obda.individuals import Descriptions, describe, term_stated
from obx.obda.lookups import Lookups
from obx.obda.row_maps import RowMap, Side, Statement, is_table, row_maps, row_template, sides_of
from obx.obda.selects import tables_in
from obx.obda.translation import Translator, UnlistedValuesError
from obx.obda.triple_maps import TYPE, TermMap, TripleMap
from obx.ontology.literals import Text, value_of
from obx.ontology.ontology import Ontology
from obx.ontology.read.triples import Node, is_iri
from obx.ontology.reason.reasoner import named_classes
from obx.ontology.terms import OWL, RDFS, SKOS, THING, Exists, Named, Role, Term
from obx.ontology.values import as_value, individual_of, nominal, value_term
from obx.space.formulas import NEVER, Formula
from obx.space.space import Condition, Space
from obx.space.spelling import spell_formula, spell_name
from obx.spec.data_properties import DataPropertyTie
from obx.spec.left_out_mappings import LeftOutMapping, Omission
from obx.spec.mapping import Mapping
from obx.tables.database import Database
from obx.tables.headers import folded, match_headers


@dataclass
class Imported:
    """The mappings of some `files` for one `table`, whose rows the `template` names.

    A graph evaluates the `row_maps` on real rows, and describes individuals by the `sides`. Proofs
    have the `mappings` and the `ties`. Each mapping that no instance meets is `idle`, perhaps with
    a hint at why.
    """

    files: Sequence[Path]
    table: str
    template: TermMap
    place: Place
    triple_maps: Sequence[TripleMap]
    lookups: Lookups
    row_maps: list[RowMap] = field(default_factory=list)
    mappings: list[Mapping] = field(default_factory=list)
    ties: list[DataPropertyTie] = field(default_factory=list)
    left_out: list[LeftOutMapping] = field(default_factory=list)
    idle: dict[TripleMap, str | None] = field(default_factory=dict)
    descriptions: Descriptions = field(default_factory=Descriptions)
    # Of what the terms need of the lookup tables.
    database_digest: str | None = None

    @staticmethod
    def of(
        files: Sequence[Path],
        table: str,
        subject: str | None,
        place: Place,
        database: Database | None,
    ) -> "Imported":
        """`subject` is the template of the rows' IRIs, if the user has given it."""
        triple_maps = [own for file in files for own in read_triple_maps(file)]
        lookups = Lookups(database)
        template = row_template(triple_maps, table, subject, lookups)
        return Imported(files, table, template, place, triple_maps, lookups)

    @property
    def sides(self) -> list[Side]:
        return list(sides_of(self.triple_maps))

    @property
    def sides_of_the_row(self) -> list[Side]:
        return [side for side in self.sides if side.own.shape == self.template.shape]

    def reads_the_table(self, triple_map: TripleMap) -> bool:
        """SQL that cannot be parsed may."""
        tables = tables_in(triple_map.sql)
        return tables is None or any(is_table(own, self.table) for own in tables)


def position_of(column: Column, space: Space) -> int | None:
    """That of the column's attribute, unless that is coded: SQL does not read a code's ids and
    labels as obx does."""
    alike = match_headers([column.name], [own.name for own in space.plain]).get(column.name, [])
    return alike[0] if len(alike) == 1 and not space.plain[alike[0]].coded else None


def head_of(statement: Statement) -> Term:
    """A blank node is no value that a term could name."""
    role, other = statement
    if isinstance(stated := term_stated(role, other), Named):
        return stated
    if isinstance(other, Text) or is_iri(other):
        return value_term(role, other)
    return Exists(role, THING if other == "_:" else nominal(other).iri)


def is_annotation(role: str, ontology: Ontology) -> bool:
    """A label or a comment is in the graph, and is no term."""
    is_standard = role.startswith((RDFS, SKOS, OWL))
    is_known = is_standard or role in ontology.lexicon.annotations
    return is_known and role not in ontology.lexicon.roles


def with_names_of(triple_maps: Sequence[TripleMap], ontology: Ontology) -> Ontology:
    """The ontology with the classes and roles that the mappings spell out."""
    classes: dict[str, str | None] = {}
    roles, with_literals = set(), set()
    for own in triple_maps:
        name = own.object if own.predicate == TYPE else own.predicate
        iri = "" if name.expressions or name.type != "iri" else str(name)
        if own.predicate == TYPE and iri and not iri.startswith((OWL, RDFS)):
            classes[iri] = None
        elif own.predicate != TYPE and iri and not is_annotation(iri, ontology):
            roles.add(iri)
            with_literals.update([iri] if own.object.type == "literal" else [])
    data_roles = with_literals - ontology.lexicon.roles
    return ontology.declaring(classes, roles, ()).with_names({}, data_roles)


def import_mappings(
    imported: Imported, space: Space, ontology: Ontology, language: str
) -> Ontology:
    """Fill in what is `imported`. The result also has the names that come from columns."""
    importer = _Importer(imported, space, ontology)
    for side in imported.sides_of_the_row:
        importer.add(side)
    return importer.finish(language)


class _Importer:
    def __init__(self, imported: Imported, space: Space, ontology: Ontology) -> None:
        self._imported, self._space, self._ontology = imported, space, ontology
        self._given: list[tuple[Side, Statement, Formula]] = []
        self._left_out: list[tuple[Side, LeftOutMapping]] = []

    def add(self, side: Side) -> None:
        imported = self._imported
        try:
            own_maps = row_maps(side, imported.table, imported.template, imported.lookups)
        except UntranslatableError as error:
            is_ours = imported.reads_the_table(side.triple_map)
            self._leave_out(side, "untranslatable" if is_ours else "elsewhere", str(error))
            return
        for row_map in own_maps:
            self._add_row_map(row_map)

    def _add_row_map(self, row_map: RowMap) -> None:
        side, lookups = row_map.side, self._imported.lookups
        positions = {own: position_of(own, self._space) for own in row_map.row_columns}
        lacking = sorted({own.name for own, position in positions.items() if position is None})
        try:
            for table in row_map.tables.values():
                lookups.require(table)
            self._imported.row_maps.append(row_map)
            if is_annotation(str(row_map.predicate), self._ontology):
                return
            if lacking:
                self._leave_out(side, "columns", ", ".join(map(spell_name, lacking)))
                return
            known = {own: position for own, position in positions.items() if position is not None}
            self._translate(row_map, Translator(self._space, known, lookups))
        except UntranslatableError as error:
            self._leave_out(side, "elsewhere" if lacking else "untranslatable", str(error))

    def _translate(self, row_map: RowMap, translator: Translator) -> None:
        side, name = row_map.side, str(row_map.side.triple_map)
        if (position := self._tied_position(row_map, translator)) is not None:
            statements = translator.having_a_value(row_map)
            for (role, _), where in statements.items():
                tie = DataPropertyTie(self._space, position, role.iri, where, name)
                self._imported.ties.append(tie)
        else:
            try:
                statements = translator.statements(row_map)
            except UnlistedValuesError as error:
                if row_map.predicate == TYPE:
                    raise
                statements = translator.having_a_value(row_map)
                self._leave_out(side, "values", str(error))
            self._require_fitting(statements)
            self._given += ((side, *pair) for pair in statements.items() if pair[1] != NEVER)
        if all(formula == NEVER for formula in statements.values()):
            self._imported.idle[side.triple_map] = self._misspelling(row_map, translator)

    def _tied_position(self, row_map: RowMap, translator: Translator) -> int | None:
        """That of a numeric attribute, if its numbers are the values as they are."""
        other = row_map.other
        if other.type != "literal" or len(other.parts) != 1 or row_map.predicate.expressions:
            return None
        (column,) = other.parts
        position = translator.positions.get(column) if isinstance(column, Column) else None
        if position is None or not self._space.attributes[position].is_numeric:
            return None
        is_natural = not (other.is_template or other.datatype or other.language)
        family, _ = value_of(Text("1", other.language, other.datatype))
        is_data_role = str(row_map.predicate) in self._ontology.tbox.data_roles
        is_a_number = is_natural or family in ("decimal", "float", "double")
        return position if is_a_number and is_data_role else None

    def _require_fitting(self, statements: Iterable[Statement]) -> None:
        lexicon, data_roles = self._ontology.lexicon, self._ontology.tbox.data_roles
        for role, other in statements:
            is_known = role.iri in lexicon.roles and other != "_:"
            if is_known and isinstance(other, Text) != (role.iri in data_roles):
                wanted = "literals" if role.iri in data_roles else "individuals"
                raise UntranslatableError(f"the values of {lexicon.label(role.iri)} are {wanted}")

    def _misspelling(self, row_map: RowMap, translator: Translator) -> str | None:
        """Whether it tests for a text that is a category but for letter case or spaces."""
        for part in (own for condition in row_map.conditions for own in parts_of(condition)):
            match part:
                case Call("=", (Column(table) as column, Constant(str(text)))) if table == ROW:
                    attribute = self._space.attributes[translator.positions[column]]
                    others = (own for own in map(str, attribute.categories) if own != text)
                    if alike := [own for own in others if folded(own) == folded(text)]:
                        return f"it tests for '{text}', and the category is '{alike[0]}'"
        return None

    def _leave_out(self, side: Side, kind: Omission, cause: str) -> None:
        self._left_out.append((side, LeftOutMapping(side.triple_map, kind, cause)))

    def finish(self, language: str) -> Ontology:
        imported, statements = self._imported, [own for _, own, _ in self._given]
        heads = list(map(head_of, statements))
        roles = {role.iri for role, _ in statements} - {str(TYPE)}
        with_literals = {role.iri for role, other in statements if isinstance(other, Text)}
        classes = [own for own in named_classes(heads) if not as_value(Named(own))]

        linked = _linked_individuals(heads)
        described = imported.descriptions = describe(linked, imported.sides, imported.lookups)
        classes += (own for terms in described.terms.values() for own in named_classes(terms))
        labels = described.labels_in(language)
        ontology = self._ontology.declaring(dict.fromkeys(classes), roles, ()).with_names(
            {iri: labels.get(iri) for iri in filter(is_iri, linked)},
            with_literals - self._ontology.lexicon.roles,
        )

        for (side, _, formula), head in zip(self._given, heads, strict=True):
            condition = Condition(formula, spell_formula(self._space, formula), imported.place)
            written = f"{condition.text} -> {ontology.spell(head)}"
            name = str(side.triple_map)
            imported.mappings.append(Mapping(condition, (head,), written, imported_from=name))
        imported.left_out += (_with_heads(own, side, ontology) for side, own in self._left_out)
        imported.left_out += _of_individuals(described, linked, ontology)
        imported.database_digest = imported.lookups.digest()
        return ontology


def _linked_individuals(heads: Sequence[Term]) -> dict[str, set[Role]]:
    """Each with the roles that lead to it."""
    linked = defaultdict(set)
    for head in heads:
        if (own := as_value(head)) and isinstance(own.value, str):
            linked[own.value].add(own.role)
        elif isinstance(head, Exists) and (blank := individual_of(head.filler)):
            linked[blank].add(head.role)
    return dict(linked)


def _could_state(side: Side, ontology: Ontology) -> list[Term]:
    """Its classes, or else that there is a link by its role."""
    predicate = side.triple_map.predicate
    if predicate == TYPE:
        return list(map(Named, sorted(side.other.among(ontology.classes))))
    roles = sorted(predicate.among(ontology.lexicon.roles))
    return [Exists(Role(iri, side.is_inverse)) for iri in roles]


def _with_heads(mapping: LeftOutMapping, side: Side, ontology: Ontology) -> LeftOutMapping:
    stated = _could_state(side, ontology)
    roles = tuple(own.role for own in stated if isinstance(own, Exists))
    if roles and not side.other.expressions:
        other: Node = side.other.constant or "_:"
        return replace(mapping, heads=tuple(head_of((role, other)) for role in roles))
    heads = () if mapping.kind == "values" else tuple(stated)
    return replace(mapping, heads=heads, roles=roles, other=side.other)


def _of_individuals(
    described: Descriptions, linked: dict[str, set[Role]], ontology: Ontology
) -> Iterator[LeftOutMapping]:
    """Each mapping that could not be evaluated, and could have given an individual a class."""
    for side, (cause, individuals) in described.failed.items():
        classes = named_classes(ontology.reasoner.closure(*_could_state(side, ontology)))
        roles = tuple(sorted(set().union(*(linked[own] for own in individuals))))
        heads = (
            Exists(role, iri)
            for role in roles
            for iri in classes
            if Exists(role, iri) not in ontology.consequences(Exists(role))
        )
        if missed := tuple(heads):
            yield LeftOutMapping(side.triple_map, "individuals", cause, missed, roles)
