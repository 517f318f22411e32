"""Turning each standard mapping of the row into mappings, a tie, or an omission with its cause."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from obx.obda.errors import UntranslatableError
from obx.obda.expressions import ROW, Call, Column, Constant, is_not_null, parts_of
from obx.obda.individuals import head_of, term_stated
from obx.obda.row_maps import RowMap, Side, Statement, row_maps
from obx.obda.translation import Translator, UnlistedValuesError
from obx.obda.triple_maps import TYPE, TermMap, TripleMap
from obx.ontology.literals import Text, value_of
from obx.ontology.ontology import Ontology
from obx.ontology.read.triples import is_iri
from obx.ontology.reason.reasoner import named_classes
from obx.ontology.terms import OWL, RDFS, SKOS, Exists, Named, Role, Term, signature
from obx.ontology.value_axioms import individual_in
from obx.ontology.values import as_value
from obx.space.formulas import NEVER, Formula, all_of
from obx.space.space import Condition, Space
from obx.space.spelling import spell_formula, spell_name
from obx.spec.data_properties import DataPropertyTie
from obx.spec.imported import Imported
from obx.spec.left_out_mappings import LeftOutMapping, Omission
from obx.spec.mapping import Mapping
from obx.spec.omitted_heads import is_seen_whole, with_heads
from obx.tables.headers import folded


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
        self._key = imported.key
        # From the individuals that rows have to themselves.
        self._qualified: list[tuple[Side, Term, Formula]] = []

    def add(self, side: Side) -> None:
        imported = self._imported
        if side.own.shape != imported.template.shape:
            self._leave_out(side, "elsewhere", f"it may name a row in another way, as {side.own}")
            return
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
        row_map = self._with_key_present(row_map)
        lacking = self._lacking(row_map)
        try:
            for table in row_map.tables.values():
                lookups.require(table)
            self._imported.row_maps.append(row_map)
            if is_annotation(str(row_map.predicate), self._ontology):
                return
            if not lacking:
                self._translate(row_map, self._translator(row_map))
            elif (link := self._to_own_individual(row_map)) is not None:
                self._translate_own_individual(link, row_map.other)
            else:
                self._leave_out(side, "columns", lacking)
        except UntranslatableError as error:
            self._leave_out(side, "elsewhere" if lacking else "untranslatable", str(error))

    def _with_key_present(self, row_map: RowMap) -> RowMap:
        """A row with NULL in its key is nothing's subject. Only an attribute can tell."""
        declared = (
            own for own in self._key if self._imported.position_of(own, self._space) is not None
        )
        return replace(row_map, conditions=(*row_map.conditions, *map(is_not_null, declared)))

    def _lacking(self, row_map: RowMap) -> str:
        """The columns that it reads and that are no attributes, as a list for people."""
        columns = (
            own
            for own in row_map.row_columns
            if self._imported.position_of(own, self._space) is None
        )
        return ", ".join(sorted({spell_name(own.name) for own in columns}))

    def _translator(self, row_map: RowMap) -> Translator:
        positions = {
            own: self._imported.position_of(own, self._space) for own in row_map.row_columns
        }
        known = {own: position for own, position in positions.items() if position is not None}
        return Translator(self._space, self._imported.table, known, self._imported.lookups)

    def _to_own_individual(self, row_map: RowMap) -> RowMap | None:
        """If the other end is named by the row's key, as finding/{id} is, then the same link with
        no key in it."""
        other, key = row_map.other, {folded(own.name) for own in self._key}
        of_the_row = (
            own for own in other.expressions if isinstance(own, Column) and own.table == ROW
        )
        names = {own: folded(own.name) for own in of_the_row}
        is_of_the_row = names.keys() == set(other.expressions) and key <= set(names.values())
        is_new = other.type != "literal" and other.shape != self._imported.template.shape
        if not is_of_the_row or not is_new or row_map.predicate == TYPE:
            return None
        rest = tuple(own for own, name in names.items() if name not in key)
        link = replace(row_map, other=replace(other, parts=rest))
        return None if self._lacking(link) else link

    def _translate_own_individual(self, link: RowMap, individual: TermMap) -> None:
        """The row has `R some C` where it has the link, and the individual is said to be a C."""
        links = self._translator(link).having_a_value(link)
        self._given += ((link.side, *pair) for pair in links.items() if pair[1] != NEVER)
        roles = tuple(role for role, _ in links)
        said = list(self._said_of(individual, roles))
        for (role, _), where in links.items():
            for side, term, formula in said:
                # A role's domain gives classes too.
                implied = (
                    [term] if isinstance(term, Named) else self._ontology.reasoner.closure(term)
                )
                if (both := all_of([where, formula])) != NEVER:
                    heads = (Exists(role, iri) for iri in named_classes(implied))
                    self._qualified += ((side, head, both) for head in heads)
        terms = [term for _, term, _ in said]
        is_whole = is_seen_whole(individual, link.side, terms, self._imported, self._ontology)
        cause = "each row has an individual of its own, and only its stated classes give terms"
        self._leave_out(link.side, "own" if is_whole else "values", cause)

    def _said_of(
        self, individual: TermMap, roles: tuple[Role, ...]
    ) -> Iterator[tuple[Side, Term, Formula]]:
        """Each class of a row's own individual, and each role that it has some value of. The
        `roles` lead to it."""
        imported = self._imported
        for side in imported.sides:
            is_the_link = side.other.shape == imported.template.shape
            if side.own.shape != individual.shape or is_the_link:
                continue
            try:
                for own in row_maps(side, imported.table, individual, imported.lookups):
                    if lacking := self._lacking(own):
                        raise UntranslatableError(f"it reads {lacking}")
                    translator = self._translator(own)
                    read = (
                        translator.statements
                        if own.predicate == TYPE
                        else translator.having_a_value
                    )
                    yield from ((side, term_stated(*s), where) for s, where in read(own).items())
                imported.descriptions.used.add(side)
            except UntranslatableError as error:
                imported.unread.append((side, str(error), roles))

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
        given = [(side, head_of(statement), formula) for side, statement, formula in self._given]
        heads = [head for _, head, _ in given]
        roles = {role.iri for role, _ in statements} - {str(TYPE)}
        with_literals = {role.iri for role, other in statements if isinstance(other, Text)}
        classes = [own for own in named_classes(heads) if not as_value(Named(own))]

        linked, described = list(filter(None, map(individual_in, heads))), imported.descriptions
        described.add(linked)
        classes += (*described.classes(), *(signature(head)[-1] for _, head, _ in self._qualified))
        labels = described.labels_in(language)
        ontology = self._ontology.declaring(dict.fromkeys(classes), roles, ()).with_names(
            {iri: labels.get(iri) for iri in filter(is_iri, linked)},
            with_literals - self._ontology.lexicon.roles,
        )

        for side, head, formula in *given, *self._qualified:
            condition = Condition(formula, spell_formula(self._space, formula), imported.place)
            written = f"{condition.text} -> {ontology.spell(head)}"
            name = str(side.triple_map)
            imported.mappings.append(Mapping(condition, (head,), written, imported_from=name))
        imported.left_out += (with_heads(own, side, ontology) for side, own in self._left_out)
        return ontology
