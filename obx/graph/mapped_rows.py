"""What standard mappings say of a table's real rows, by all its columns: IRIs, and statements."""

import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from obx.base.errors import Caveat, DataError
from obx.obda.errors import UntranslatableError
from obx.obda.expressions import Cells, Column, SqlValue
from obx.obda.individuals import Descriptions
from obx.obda.lookups import sql_value
from obx.obda.row_maps import RowMap, Statement
from obx.obda.triple_maps import TripleMap
from obx.ontology.literals import number_in
from obx.results.phrases import counted
from obx.space.attributes import Instance
from obx.space.space import Space
from obx.spec.imported import Imported
from obx.tables.sources import TableSource, has_untyped_cells, stored_columns

# With a leading zero, it is a code.
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?")


class MappedRows:
    """`evaluated` has the mappings whose statements are all there."""

    def __init__(self, imported: Imported, space: Space, table: TableSource) -> None:
        self._imported, self._space = imported, space
        self._key = imported.key
        read = (column for own in imported.row_maps for column in own.row_columns)
        names = [column.name for column in dict.fromkeys([*self._key, *read])]
        self._stored = stored_columns(space, table, names)
        self._is_untyped = has_untyped_cells(table)
        self._causes: dict[TripleMap, str] = {}
        self._naming_cause: str | None = None
        self.evaluated: set[TripleMap] = set()

    def iris(self) -> dict[int, str]:
        """By the number of each row that has one."""
        template, iris = self._imported.template, {}
        numbers: dict[str, int] = {}
        try:
            columns = [self._cells(column, is_key=True) for column in self._key]
            for number, cells in enumerate(zip(*columns, strict=True)):
                iri = template.generate(dict(zip(self._key, cells, strict=True)))
                if isinstance(iri, str) and template.type == "iri":
                    iris[number] = iri
                    if (first := numbers.setdefault(iri, number)) != number:
                        raise DataError(f"rows {first} and {number} have the same IRI, <{iri}>")
        except UntranslatableError as error:
            self._naming_cause = str(error)
            return {}
        return iris

    def statements(self, instances: Mapping[int, Instance]) -> Iterator[tuple[int, Statement]]:
        """Of these rows, by their numbers."""
        columns: dict[Column, Mapping[int, SqlValue]] = {}
        for row_map in self._imported.row_maps:
            triple_map = row_map.side.triple_map
            try:
                for column in set(row_map.row_columns) - columns.keys():
                    columns[column] = self._column(column, instances)
                yield from list(self._statements_by(row_map, columns, instances))
                self.evaluated.add(triple_map)
            except UntranslatableError as error:
                self._causes[triple_map] = str(error)
        self.evaluated -= self._causes.keys()

    def descriptions(self, individuals: Collection[str]) -> Descriptions:
        described = Descriptions(self._imported.sides, self._imported.lookups)
        described.add(individuals)
        return described

    def caveats(self) -> Iterator[Caveat]:
        if self._naming_cause:
            yield Caveat("mapping", f"the rows do not have their own IRIs: {self._naming_cause}")
        if self._causes:
            name, cause = next(iter(self._causes.items()))
            count = counted(len(self._causes), "mapping")
            yield Caveat(
                "mapping", f"the graph lacks the triples of {count}; of {name}, as {cause}"
            )

    def _statements_by(
        self,
        row_map: RowMap,
        columns: Mapping[Column, Mapping[int, SqlValue]],
        instances: Mapping[int, Instance],
    ) -> Iterator[tuple[int, Statement]]:
        join, read = row_map.join(self._imported.lookups), row_map.row_columns
        known: dict[tuple[SqlValue, ...], list[Statement]] = {}
        for number in instances:
            values = tuple(columns[column][number] for column in read)
            if values not in known:
                cells: Cells = dict(zip(read, values, strict=True))
                known[values] = list(row_map.statements(join, cells))
            yield from ((number, statement) for statement in known[values])

    def _column(self, column: Column, instances: Mapping[int, Instance]) -> dict[int, SqlValue]:
        """An attribute has the values that the row's terms come from."""
        position = self._imported.position_of(column, self._space)
        read = self._imported.lookups.reader(self._imported.table, column.name)
        if position is None:
            cells = self._cells(column, is_key=column in self._key)
            return {n: read(own) if isinstance(own, str) else own for n, own in enumerate(cells)}
        value = self._space.attributes[position].value
        return {number: read(value(own[position])) for number, own in instances.items()}

    def _cells(self, column: Column, is_key: bool) -> list[SqlValue]:
        if column.name not in self._stored:
            raise UntranslatableError(f"the table has no column {column.name}")
        return [self._cell(cell, is_key) for cell in self._stored[column.name]]

    def _cell(self, cell: Any, is_key: bool) -> SqlValue:
        """The keys 1.1 and 1.10 differ. But pandas saves 7 as 7.0 beside a missing value."""
        if not self._is_untyped or not isinstance(cell, str):
            return sql_value(cell)
        text = cell.strip()
        number = _PLAIN_NUMBER.fullmatch(text)
        if number and (not is_key or number[2] in (None, ".0")):
            return number_in(text) if len(text) < 100 else text
        return text or None
