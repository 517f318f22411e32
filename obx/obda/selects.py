"""An SQL query in one flat form: tables, conditions on them, and named results.

>>> sql = "SELECT w.id AS n FROM (SELECT * FROM wells) w WHERE id > 5"
>>> (select,) = selects_of(sql, columns_of=lambda table: None)
>>> select.tables, select.result("N"), len(select.conditions)
(('wells',), Column(table=0, name='id'), 1)
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial
from typing import Any

from sqlglot import exp

from obx.base.errors import DatabaseError
from obx.obda.errors import UntranslatableError
from obx.obda.expressions import Call, Column, Expression
from obx.obda.sql_expressions import DIALECT, ExpressionReader, unsupported
from obx.tables.headers import folded, match_headers
from obx.tables.sql_queries import require_query

# The names of a table's columns, or None if they are not known.
ColumnsOf = Callable[[str], Sequence[str] | None]

_CLAUSES = {"expressions", "from_", "joins", "where", "distinct", "order"}


@dataclass
class _Relation:
    """A table or a subquery. Beside its `named` columns, it has all those of the `whole` tables,
    which are given by their numbers and their columns."""

    named: dict[str, Expression] = field(default_factory=dict)
    whole: dict[int, Sequence[str] | None] = field(default_factory=dict)

    def add(self, other: "_Relation") -> None:
        self.named = other.named | self.named
        self.whole |= other.whole

    def column(self, name: str) -> Expression:
        """Of two columns with one name the first is taken, as after USING."""
        names = list(self.named)
        if alike := match_headers([name], names).get(name):
            return self.named[names[alike[0]]]
        having = [n for n, own in self.whole.items() if own and match_headers([name], own)]
        unknown = [number for number, own in self.whole.items() if own is None]
        twins = [
            own
            for number in having[:1]
            for own in self.whole[number] or ()
            if folded(own) == folded(name)
        ]
        # PostgreSQL lowers a name that has no quotes.
        if len(twins) > 1 and not name.islower():
            raise UntranslatableError(f"{' and '.join(twins)} differ only in letter case")
        if not having and len(unknown) > 1:
            raise UntranslatableError(f"only its database can tell which table has {name}")
        if not having and not unknown:
            raise UntranslatableError(f"its query has no column {name}")
        return Column((having or unknown)[0], name)


@dataclass(frozen=True)
class Select:
    """Its results come from each choice of a row of each table that meets all the conditions."""

    tables: tuple[str, ...]
    conditions: tuple[Expression, ...]
    _results: _Relation

    @property
    def expressions(self) -> tuple[Expression, ...]:
        return *self.conditions, *self._results.named.values()

    def result(self, name: str) -> Expression:
        return self._results.column(name)


def selects_of(sql: str, columns_of: ColumnsOf) -> list[Select]:
    """The query is the union of these."""
    selects, names = [], None
    for branch in _branches(_parsed(sql)):
        flattener = _Flattener(columns_of)
        results = flattener.results_of(branch)
        if names is not None:
            # A union matches columns by their place, and takes the first branch's names.
            if results.whole or len(results.named) != len(names):
                raise UntranslatableError("its UNION has *, or branches of different widths")
            results = _Relation(dict(zip(names, results.named.values(), strict=True)))
        names = [] if results.whole else list(results.named)
        selects.append(Select(tuple(flattener.tables), tuple(flattener.conditions), results))
    return selects


def tables_in(sql: str) -> list[str] | None:
    """None if the query cannot be parsed."""
    try:
        return list(map(_name_of, _parsed(sql).find_all(exp.Table)))
    except UntranslatableError:
        return None


@lru_cache(maxsize=4096)
def _parsed(sql: str) -> exp.Query:
    try:
        return require_query(sql, DIALECT)
    except DatabaseError as error:
        raise UntranslatableError(str(error)) from None


def _branches(query: Any) -> list[Any]:
    if _clauses_of(query) <= {"this"} and isinstance(query, exp.Subquery):
        return _branches(query.this)
    if _clauses_of(query) <= {"this", "expression", "distinct"} and isinstance(query, exp.Union):
        return _branches(query.this) + _branches(query.expression)
    return [query]


def _clauses_of(node: Any) -> set[str]:
    return {name for name, value in node.args.items() if value}


def _name_of(table: Any) -> str:
    return ".".join(part.name for part in table.parts)


class _Flattener:
    """It gathers the tables and the conditions of a query and of its subqueries."""

    def __init__(self, columns_of: ColumnsOf) -> None:
        self._columns_of = columns_of
        self.tables: list[str] = []
        self.conditions: list[Expression] = []

    def results_of(self, query: Any) -> _Relation:
        if not isinstance(query, exp.Select) or not query.args.get("from_"):
            raise UntranslatableError("its SQL is no plain SELECT … FROM, nor a UNION of such")
        for clause in sorted(_clauses_of(query) - _CLAUSES):
            raise UntranslatableError(f"its SQL has a {clause.strip('_').upper()} clause")
        if query.args.get("distinct") and query.args["distinct"].args.get("on"):
            raise UntranslatableError("its SQL has DISTINCT ON")

        scope: dict[str, _Relation] = {}
        reader = ExpressionReader(partial(_column_in, scope))
        self._add_to_scope(query.args["from_"].this, scope)
        for join in query.args.get("joins") or ():
            self._join(join, scope, reader)
        if where := query.args.get("where"):
            self._require(where.this, reader)

        results = _Relation()
        for number, node in enumerate(query.expressions):
            if isinstance(node, exp.Star | exp.Column) and node.is_star:
                if any(_clauses_of(star) for star in node.find_all(exp.Star)):
                    raise unsupported(node)
                results.add(_relation_named(scope, node.text("table")))
            else:
                name = node.alias_or_name if isinstance(node, exp.Alias | exp.Column) else ""
                is_free = name and name not in results.named
                results.named[name if is_free else f"#{number}"] = reader.result(node.unalias())
        return results

    def _add_to_scope(self, source: Any, scope: dict[str, _Relation]) -> _Relation:
        is_plain = _clauses_of(source) <= {"this", "db", "catalog", "alias"}
        if not is_plain or source.alias_column_names:
            raise unsupported(source)
        if isinstance(source, exp.Subquery):
            relation = self.results_of(source.this)
        elif isinstance(source, exp.Table) and isinstance(source.this, exp.Identifier):
            self.tables.append(_name_of(source))
            relation = _Relation(whole={len(self.tables) - 1: self._columns_of(self.tables[-1])})
        else:
            raise unsupported(source)
        scope[folded(source.alias_or_name) or f"#{len(scope)}"] = relation
        return relation

    def _join(self, join: Any, scope: dict[str, _Relation], reader: ExpressionReader) -> None:
        if join.side or join.method or join.kind not in ("", "INNER", "CROSS"):
            raise UntranslatableError(f"its SQL has a {join.side or join.method or join.kind} JOIN")
        earlier = _relation_named(scope, "")
        joined = self._add_to_scope(join.this, scope)
        for shared in join.args.get("using") or ():
            columns = earlier.column(shared.name), joined.column(shared.name)
            self.conditions.append(Call("=", columns))
        if condition := join.args.get("on"):
            self._require(condition, reader)

    def _require(self, condition: Any, reader: ExpressionReader) -> None:
        condition = condition.unnest()
        for part in condition.flatten() if isinstance(condition, exp.And) else [condition]:
            if isinstance(part, exp.And):
                self._require(part, reader)
            elif isinstance(part, exp.In) and part.args.get("query"):
                # As a whole condition, IN with a subquery selects what a join does.
                members = list(self.results_of(part.args["query"].this).named.values())
                if len(members) != 1:
                    raise unsupported(part)
                self.conditions.append(Call("=", (reader.read(part.this), members[0])))
            else:
                self.conditions.append(reader.read(part))


def _relation_named(scope: dict[str, _Relation], alias: str) -> _Relation:
    """With no alias, all of them together."""
    if alias and folded(alias) not in scope:
        raise UntranslatableError(f"its SQL names {alias}, which is not among its tables")
    together = _Relation()
    for relation in [scope[folded(alias)]] if alias else scope.values():
        together.add(relation)
    return together


def _column_in(scope: dict[str, _Relation], alias: str, name: str) -> Expression:
    return _relation_named(scope, alias).column(name)
