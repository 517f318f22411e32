"""From a row map to formulas over the attributes. A missing value is NULL.

Each column's values are cut into cells that the SQL cannot tell apart. The SQL is then evaluated on
one value of each cell, just as it is on a real row.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import product
from math import prod

from obx.obda.errors import UntranslatableError
from obx.obda.expressions import (
    ROW,
    Call,
    Cells,
    Column,
    Constant,
    Expression,
    SqlValue,
    columns_in,
    is_not_null,
    lexical_form,
    parts_of,
    truth_of,
)
from obx.obda.lookups import Lookups
from obx.obda.row_maps import RowMap, Statement
from obx.ontology.literals import number_in
from obx.space import cells as space_cells
from obx.space import formulas
from obx.space.arithmetic import compare, meeting
from obx.space.formulas import OPERATIONS, RELATIONS, Formula, all_of, any_of, negation
from obx.space.space import Space
from obx.space.valuesets import ValueSet

MAX_CASES = 100_000
# An integer attribute with no more values than this gives a term for each.
_FEW_INTEGERS = 1000

_OPPOSITES = {"=": "!=", "!=": "=", "<": ">=", "<=": ">", ">": "<=", ">=": "<"}

# Some values of an attribute, and one of them.
_Cell = tuple[ValueSet, SqlValue]
# The numbers that a constant or a lookup table's column can be.
_NumbersOf = Callable[[Column], Iterable[int | Fraction]]


class UnlistedValuesError(UntranslatableError):
    """A numeric attribute has too many values to try each."""


@dataclass(frozen=True)
class Translator:
    """`positions` has the attribute of each of the row's columns."""

    space: Space
    table: str
    positions: Mapping[Column, int]
    lookups: Lookups

    def statements(self, row_map: RowMap) -> dict[Statement, Formula]:
        """All that the row map may say of a row, each with the instances that it says it of."""
        of_the_row = [own for own in row_map.conditions if _is_about_the_row(own)]
        joining = tuple(own for own in row_map.conditions if not _is_about_the_row(own))
        where = all_of(self._where(own, truth=True) for own in of_the_row)
        rest = replace(row_map, conditions=joining)
        join = rest.join(self.lookups)
        boxes: dict[Statement, list[Formula]] = defaultdict(list)
        for box, cells in self._cases([*joining, *rest.expressions], join.numbers_of):
            # A row that the conditions rule out may hold what makes no IRI.
            if all_of([where, box]) != formulas.NEVER:
                for statement in dict.fromkeys(rest.statements(join, cells)):
                    boxes[statement].append(box)
        return {statement: all_of([where, any_of(own)]) for statement, own in boxes.items()}

    def having_a_value(self, row_map: RowMap) -> dict[Statement, Formula]:
        """Like `statements`, where every other end is one and the same blank node."""
        present = map(is_not_null, row_map.other.expressions)
        blank = replace(row_map.other, type="blank", parts=())
        return self.statements(
            replace(row_map, conditions=(*row_map.conditions, *present), other=blank)
        )

    def _where(self, condition: Expression, truth: bool) -> Formula:
        """The instances for which it has this truth value. For others it may be unknown."""
        match condition:
            case Call("not", (operand,)):
                return self._where(operand, not truth)
            case Call("and" | "or" as operator, operands):
                needs_all = (operator == "and") == truth
                return (all_of if needs_all else any_of)(
                    self._where(own, truth) for own in operands
                )
            case Call("if", (test, then, otherwise)):
                passes = self._where(test, truth=True)
                first = all_of([passes, self._where(then, truth)])
                return any_of([first, all_of([negation(passes), self._where(otherwise, truth)])])
            case Call(relation, (left, right)) if relation in RELATIONS and self._computes(
                condition
            ):
                sign = relation if truth else _OPPOSITES[relation]
                return compare(self._arithmetic(left), sign, self._arithmetic(right))
        cases = self._cases([condition], lambda column: ())
        return any_of(box for box, cells in cases if truth_of(condition, cells) is truth)

    def _computes(self, comparison: Call) -> bool:
        """Whether it has arithmetic on numeric attributes, or compares two."""
        columns = columns_in(comparison)
        within = (own for operand in comparison.operands for own in parts_of(operand))
        is_arithmetic = all(own.operator in OPERATIONS for own in within if isinstance(own, Call))
        is_numeric = all(self.space.attributes[self.positions[own]].is_numeric for own in columns)
        needs_more = any(_compared_with(own, comparison) is None for own in columns)
        return is_arithmetic and is_numeric and needs_more

    def _arithmetic(self, expression: Expression, is_operand: bool = False) -> formulas.Expression:
        if isinstance(expression, Call):
            operands = tuple(self._arithmetic(own, is_operand=True) for own in expression.operands)
            return formulas.Arithmetic(operands, (expression.operator,))
        if isinstance(expression, Constant):
            if not isinstance(expression.value, Fraction):
                raise UntranslatableError("it computes with what is no number")
            if is_operand and expression.value.denominator != 1:
                raise UntranslatableError("it computes with a fraction, which a database may round")
            return expression.value
        position = self.positions[expression]
        attribute = self.space.attributes[position]
        if self.lookups.as_text(self.table, expression.name):
            raise UntranslatableError(f"it computes with {attribute.name}, which is stored as text")
        if attribute.special_codes:
            raise UntranslatableError(f"it computes with {attribute.name}, which has special codes")
        if is_operand and attribute.kind == "real":
            raise UntranslatableError(
                f"it computes with {attribute.name}, which a database may round"
            )
        return formulas.Variable(position, attribute)

    def _cases(
        self, expressions: Sequence[Expression], numbers_of: _NumbersOf
    ) -> Iterator[tuple[Formula, Cells]]:
        """Each choice of a cell for each of the row's columns: as a box, and as values from it."""
        columns = [own for own in columns_in(*expressions) if own.table == ROW]
        choices = [self._cells(column, expressions, numbers_of) for column in columns]
        if prod(map(len, choices)) > MAX_CASES:
            raise UnlistedValuesError(f"its columns have over {MAX_CASES:,} combinations of values")
        for chosen in product(*choices):
            placed = list(zip(columns, chosen, strict=True))
            box = (self.space.within(self.positions[own], keys) for own, (keys, _) in placed)
            yield all_of(box), {own: value for own, (_, value) in placed}

    def _cells(
        self, column: Column, expressions: Sequence[Expression], numbers_of: _NumbersOf
    ) -> list[_Cell]:
        attribute = self.space.attributes[self.positions[column]]
        compared = [_compared_with(column, own) for own in expressions]
        if attribute.is_numeric and None not in compared:
            others = (other for own in compared for other in own or ())
            cuts = {number for other in others for number in _numbers(other, numbers_of)}
            sets = (meeting(attribute, sign, Fraction(cut)) for cut in cuts for sign in ("<", ">"))
            cut_up = space_cells.Cells.cut(attribute.domain, sets)
            cells = list(map(cut_up.values, range(len(cut_up))))
        elif not attribute.is_numeric or attribute.domain.size <= _FEW_INTEGERS:
            cells = list(map(ValueSet.of, attribute.domain.keys()))
        else:
            raise UnlistedValuesError(
                f"it needs each value of {attribute.name}; declare them as categories"
            )
        read = self.lookups.reader(self.table, column.name)
        values = [read(attribute.value(keys.first)) for keys in cells]
        has_numbers = any(isinstance(own, int | Fraction) for own in values)
        matters = any(own != [] for own in compared)
        if has_numbers and matters and self.lookups.as_text(self.table, column.name):
            values = [None if own is None else read(lexical_form(own)) for own in values]
        return list(zip(cells, values, strict=True))


def _is_about_the_row(condition: Expression) -> bool:
    return all(column.table == ROW for column in columns_in(condition))


def _compared_with(column: Column, expression: Expression) -> list[Expression] | None:
    """The constants and the lookup tables' columns that the column is compared with. None if more
    of its value matters than how it compares with those."""
    if expression == column:
        return None
    if not isinstance(expression, Call) or expression == Call("is null", (column,)):
        return []
    if expression.operator in RELATIONS and column in expression.operands:
        left, right = expression.operands
        other = right if left == column else left
        is_listed = isinstance(other, Constant) or (
            isinstance(other, Column) and other.table != ROW
        )
        return [other] if is_listed else None
    within = [_compared_with(column, own) for own in expression.operands]
    return None if None in within else [other for own in within for other in own or ()]


def _numbers(other: Expression, numbers_of: _NumbersOf) -> Iterable[int | Fraction]:
    if isinstance(other, Column):
        return numbers_of(other)
    value = other.value if isinstance(other, Constant) else None
    number = number_in(value) if isinstance(value, str) else value
    return [number] if isinstance(number, int | Fraction) else []
