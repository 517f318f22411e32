"""Where a table has a set of codes: in a column that lists them, or in a 0/1 column for each."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from obx.base.errors import DataError
from obx.space.code_sets import CodeSet, column_meanings
from obx.space.space import Space
from obx.space.spelling import spell_name
from obx.tables.cells import python_value
from obx.tables.headers import folded, match_headers

_FLAG_TEXTS = {"0": 0, "0.0": 0, "0,0": 0, "false": 0, "1": 1, "1.0": 1, "1,0": 1, "true": 1}
_WORDS_FOR_NOTHING = {"na", "n/a", "nan", "null", "none"}
_WORDS_FOR_NO = {"", "n", "no", "absent", *_WORDS_FOR_NOTHING}


@dataclass(frozen=True)
class SetColumns:
    """Indices among the `headers`: of the `listing`, and of the column of each code, by its number.

    Beside a listing, the codes' own columns only have to agree with it.
    """

    code_set: CodeSet
    headers: Sequence[str]
    listing: int | None
    of_codes: Mapping[int, int]

    def read(self, cell_at: Callable[[int], Any]) -> frozenset[int]:
        """The codes of one row, given its cell at each index."""
        flagged = {n for n, index in self.of_codes.items() if self.flag(n, cell_at(index))}
        if self.listing is None:
            return frozenset(flagged)
        listed = self.listed(cell_at(self.listing))
        if differing := listed.intersection(self.of_codes) ^ flagged:
            column = self.headers[self.of_codes[min(differing)]]
            raise DataError(f"the column {column} disagrees with {spell_name(self.code_set.name)}")
        return listed

    def listed(self, cell: Any) -> frozenset[int]:
        """The codes in a cell of the listing. An empty one has none, as for `str.get_dummies`."""
        try:
            return self.code_set.filled(list(self._numbers_in(cell)))
        except DataError as error:
            raise DataError(f"{spell_name(self.code_set.name)}: {error}") from None

    def _numbers_in(self, cell: Any) -> Iterator[int]:
        codes, value = self.code_set.codes, python_value(cell)
        if isinstance(value, str):
            if folded(value) not in _WORDS_FOR_NOTHING or codes.meanings(value):
                yield from codes.listed_in(value)
        elif isinstance(value, Iterable) and not isinstance(value, Mapping | bytes):
            items = map(python_value, value)
            yield from (codes.number(code_text(item)) for item in items if item not in (None, ""))
        elif value is not None:
            yield codes.number(code_text(value))

    def flag(self, number: int, cell: Any) -> int:
        """Whether the cell of a code's own column is set. If the model does not read that column,
        it may hold anything, and only a plain no or a gap leaves it unset."""
        value = python_value(cell)
        text = folded(str(value))
        if text in _FLAG_TEXTS:
            return _FLAG_TEXTS[text]
        if number not in self.code_set.flags:
            return int(text not in _WORDS_FOR_NO)
        shown = "missing" if value is None or value == "" else f"{value!r}"[:80]
        column = self.headers[self.of_codes[number]]
        raise DataError(f"{column} is {shown}, but a code's column holds 0 or 1")


def code_text(value: object) -> str:
    """A code that is a number may have become a float, beside a missing one."""
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)


def sets_in(space: Space, headers: Sequence[str], holder: str) -> list[SetColumns]:
    """`holder` is "row" or "table", for messages."""
    names = space.declared_names
    return [_columns_of(own, names, tuple(headers), holder) for own in space.sets]


def indices_of_sets(sets: Iterable[SetColumns]) -> dict[str, int]:
    """Where each column that is read for these sets stands, by its header."""
    return {
        own.headers[index]: index
        for own in sets
        for index in (own.listing, *own.of_codes.values())
        if index is not None
    }


# The rows of one table all have the same headers.
@lru_cache(maxsize=16)
def _columns_of(
    code_set: CodeSet, declared: tuple[str, ...], headers: tuple[str, ...], holder: str
) -> SetColumns:
    matches = match_headers(declared, headers)
    listing, *more = matches.get(code_set.name, [None])
    if more:
        raise DataError(f"the {holder} has two columns called {code_set.name}")
    taken = {index for indices in matches.values() for index in indices}
    of_codes: dict[int, int] = {}
    for index, header in enumerate(headers):
        numbers = () if index in taken else column_meanings(code_set.name, code_set.codes, header)
        if len(numbers) != 1 or (listing is not None and numbers[0] not in code_set.flags):
            continue
        first = of_codes.setdefault(numbers[0], index)
        if first != index:
            code = code_set.codes.describe(numbers[0])
            raise DataError(f"the {holder}'s columns {headers[first]} and {header} are both {code}")
    if listing is None:
        _require_every_flag(code_set, of_codes, holder)
    return SetColumns(code_set, headers, listing, of_codes)


def _require_every_flag(code_set: CodeSet, of_codes: Mapping[int, int], holder: str) -> None:
    lacking = [number for number in code_set.flags if number not in of_codes]
    name = spell_name(code_set.name)
    if not of_codes:
        raise DataError(f"the {holder} has no value for {name}, and no column for one of its codes")
    if lacking:
        raise DataError(
            f"the {holder} has no value for {name}; it has columns for some of its codes, but none "
            f"for {code_set.codes.describe_all(lacking)}"
        )
