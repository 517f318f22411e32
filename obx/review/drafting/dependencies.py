"""What holds in every row of a table, and could hardly do so by chance, as `assume` lines.

A **fact** is one value of an attribute. Sets of rows are integers, with a bit for each row.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, permutations, product

import numpy as np
from numpy.typing import NDArray

from obx.space.attributes import Attribute
from obx.space.column_arithmetic import Floats
from obx.space.formulas import positions
from obx.space.population import Population
from obx.space.space import Space
from obx.space.spelling import spell_condition, spell_key, spell_name
from obx.space.valuesets import ValueSet

MOST_DEPENDENCIES = 40

# Of all that is tried, this is the chance that one line is proposed for independent columns.
_CHANCE = 1e-3
_LEAST_ROWS = 10
# A rare value implies many others by accident, since a table's columns are seldom independent.
_LEAST_ROWS_OF_A_CAUSE, _LEAST_SHARE_OF_A_CAUSE = 20, 0.01
# An attribute with more values has only its commonest as a fact, and those that are no amounts.
_MOST_VALUES = 30
_MOST_FACTS = 600
_MOST_CATEGORIES = 100
_LEAST_AMOUNTS = 4
_MOST_NUMBERS_COMPARED = 100


@dataclass(frozen=True)
class _Fact:
    position: int
    attribute: Attribute
    key: int
    rows: int

    @property
    def text(self) -> str:
        return spell_condition(self.attribute, ValueSet.of(self.key))

    @property
    def opposite(self) -> str:
        attribute = self.attribute
        if attribute.is_numeric and attribute.domain.size > 2 and self.key in attribute.regular:
            name = spell_name(attribute.name)
            unequal = f"{name} != {spell_key(attribute, self.key)}"
            return f"{unequal} or {name} is missing" if attribute.may_be_missing else unequal
        return spell_condition(attribute, attribute.domain - ValueSet.of(self.key))


def dependencies(space: Space, rows: Population, among: Sequence[int]) -> list[str]:
    """The conditions, for the attributes at some positions. What the space assumes already of some
    attributes is taken to say all about them."""
    tied = [positions(assumption.formula) for assumption in space.assumptions]
    found = [*_inequalities(space, rows, among), *_functions(space, rows, among, tied)]
    facts = sorted(_facts(space, rows, among), key=lambda fact: -fact.rows.bit_count())
    alike: dict[int, list[_Fact]] = defaultdict(list)
    for fact in facts[:_MOST_FACTS]:
        alike[fact.rows].append(fact)
    finder = _Finder(len(rows), tests=len(facts[:_MOST_FACTS]) ** 2, tied=tied)
    found += [*finder.equivalences(alike), *finder.implications(alike)]
    return list(islice(dict.fromkeys(found), MOST_DEPENDENCIES))


def _facts(space: Space, rows: Population, among: Sequence[int]) -> Iterator[_Fact]:
    for position in among:
        keys, counts = rows.keys[position], np.bincount(rows.ranks_at(position))
        attribute, ranks = space.attributes[position], list(range(len(keys)))
        if len(keys) > _MOST_VALUES:
            others = (key for key in (attribute.domain - attribute.regular).keys() if key in keys)  # noqa: SIM118
            ranks = sorted({int(counts.argmax()), *map(keys.rank, others)})
        for rank in ranks:
            if _LEAST_ROWS <= counts[rank] < len(rows):
                having = rows.row_bits(space.within(position, ValueSet.of(keys[rank])))
                yield _Fact(position, attribute, keys[rank], having)


class _Finder:
    def __init__(self, size: int, tests: int, tied: Sequence[frozenset[int]]) -> None:
        self._size, self._tied = size, tied
        self._least_surprise = math.log(max(tests, 1) / _CHANCE)
        # Each pair of sets of rows whose dependency has been told.
        self._told: set[tuple[int, int]] = set()

    def equivalences(self, alike: dict[int, list[_Fact]]) -> Iterator[str]:
        """Facts that the same rows have come all together, or not at all."""
        for having, facts in alike.items():
            is_new = len(facts) > 1 and not self._are_tied(facts) and self._is_new(having, having)
            if is_new and self._is_surprising(having, having):
                together = " and ".join(fact.text for fact in facts)
                apart = " and ".join(_bracketed(fact.opposite) for fact in facts)
                yield f"({together}) or ({apart})"

    def implications(self, alike: dict[int, list[_Fact]]) -> Iterator[str]:
        """Those with the most rows come first. One that follows from two others is left out."""
        above = {
            own: [other for other in alike if own != other and own & other == own] for own in alike
        }
        least = max(_LEAST_ROWS_OF_A_CAUSE, _LEAST_SHARE_OF_A_CAUSE * self._size)
        for having, wider in above.items():
            for other in wider if having.bit_count() >= least else ():
                is_direct = not any(other in above[between] for between in wider)
                facts = alike[having], alike[other]
                is_said = any(self._are_tied([one, two]) for one in facts[0] for two in facts[1])
                is_telling = is_direct and not is_said and self._is_surprising(having, other)
                if is_telling and self._is_new(having, other):
                    yield f"{facts[0][0].opposite} or {facts[1][0].text}"

    def _is_new(self, having: int, implied: int) -> bool:
        """Among attributes of two values, each dependency is met again from the other side."""
        everything = (1 << self._size) - 1
        is_new = (everything ^ implied, everything ^ having) not in self._told
        self._told.add((having, implied))
        return is_new

    def _are_tied(self, facts: Sequence[_Fact]) -> bool:
        mentioned = {fact.position for fact in facts}
        return any(mentioned <= own for own in self._tied)

    def _is_surprising(self, having: int, implied: int) -> bool:
        surprise = -having.bit_count() * math.log(implied.bit_count() / self._size)
        return surprise >= self._least_surprise


def _bracketed(condition: str) -> str:
    return f"({condition})" if " or " in condition else condition


def _inequalities(space: Space, rows: Population, among: Sequence[int]) -> Iterator[str]:
    """One amount is never above another, though their ranges overlap widely."""
    numeric = (position for position in among if space.attributes[position].is_numeric)
    varied = [position for position in numeric if len(rows.keys[position]) >= _LEAST_AMOUNTS]
    columns = {p: _amounts(space, rows, p) for p in varied[:_MOST_NUMBERS_COMPARED]}
    least_surprise = math.log(max(len(columns), 1) ** 2 / _CHANCE)
    below = set()
    for lower, higher in permutations(columns, 2):
        low, high = columns[lower], columns[higher]
        if not (low > high).any() and (are_known := low <= high).any():
            # So many rows would break it, if the two were shuffled against each other.
            expected = np.searchsorted(np.sort(high[are_known]), low[are_known]).mean()
            if expected >= least_surprise:
                below.add((lower, higher))
    for lower, higher in sorted(below):
        if not any({(lower, between), (between, higher)} <= below for between in columns):
            pair = space.attributes[lower], space.attributes[higher]
            others = (
                spell_condition(a, a.domain - a.regular) for a in pair if a.domain != a.regular
            )
            yield " or ".join([" <= ".join(spell_name(own.name) for own in pair), *others])


def _amounts(space: Space, rows: Population, position: int) -> Floats:
    """NaN for a row that has none."""
    attribute = space.attributes[position]
    is_amount = rows.meets(space.within(position, attribute.regular))
    return np.where(is_amount, rows.numbers(position, attribute), np.nan)


def _functions(
    space: Space, rows: Population, among: Sequence[int], tied: list[frozenset[int]]
) -> Iterator[str]:
    """A category fixes the value of another attribute, as a sub-grade does the grade. The two then
    join those that are `tied`."""
    few = [position for position in among if 1 < len(rows.keys[position]) <= _MOST_CATEGORIES]
    causes = [position for position in few if not space.attributes[position].is_numeric]
    least_surprise = math.log(max(len(causes) * len(few), 1) / _CHANCE)
    for cause, effect in product(causes, few):
        if cause == effect or any({cause, effect} <= own for own in tied):
            continue
        given, fixed = rows.ranks_at(cause), rows.ranks_at(effect)
        # For each category, the effect's rank in one of its rows.
        image = np.zeros(len(rows.keys[cause]), np.int32)
        image[given] = fixed
        if (image[given] == fixed).all():
            shares = np.bincount(fixed)[image] / len(rows)
            if -((np.bincount(given) - 1) * np.log(shares)).sum() >= least_surprise:
                tied.append(frozenset({cause, effect}))
                yield _function_text(space, rows, cause, effect, image)


def _function_text(
    space: Space, rows: Population, cause: int, effect: int, image: NDArray[np.int32]
) -> str:
    given, fixed = space.attributes[cause], space.attributes[effect]
    cases = []
    for rank, key in enumerate(rows.keys[effect]):
        categories = ValueSet.of(*rows.keys[cause].at(np.flatnonzero(image == rank)))
        sides = spell_condition(given, categories), spell_condition(fixed, ValueSet.of(key))
        cases.append(f"({' and '.join(map(_bracketed, sides))})")
    if unseen := given.domain - ValueSet.of(*rows.keys[cause]):
        cases.append(spell_condition(given, unseen))
    return " or ".join(cases)
