"""The columns of a table that are already coded in an ontology, for a draft."""

import warnings
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress, count

import pandas as pd

from obx.base.errors import DataError
from obx.context.filling import are_filled, need_filling
from obx.models.pipeline.inputs import dummy_owner
from obx.ontology.ontology import Ontology
from obx.ontology.terms import THING
from obx.space.attributes import Attribute
from obx.space.code_sets import column_meanings
from obx.space.codes import folded_name
from obx.space.spelling import spell_value
from obx.space.valuesets import ValueSet
from obx.spec.coded_attributes import codes_below
from obx.tables.headers import folded

# A column is coded if this share of its different cells can be read as codes.
_READABLE_SHARE = 0.8
# It is given up if none of so many can.
_CELLS_TRIED = 20
# From so many 0/1 columns on, one set stands for them all.
_MANY_COLUMNS = 20
_SAMPLED_ROWS = 500
_MOST_PROBLEMS = 3
_SET_NAME = "codes"
_YES_AND_NO = dict.fromkeys(["yes", "y", "true", "1"], True) | dict.fromkeys(
    ["no", "n", "false", "0"], False
)


@dataclass(frozen=True)
class CodedColumns:
    """A `set of` or `one of` attribute, which stands for some `columns` of the table.

    `root` is the lowest class above its codes. `problems` says why some cells cannot be read.
    """

    name: str
    is_set: bool
    root: str
    columns: tuple[str, ...]
    may_be_missing: bool = False
    is_filled: bool = False
    problems: Sequence[str] = field(default=())


@dataclass(frozen=True)
class Match:
    """Some values of an attribute, and the classes that they are named like."""

    values: ValueSet
    iris: Sequence[str]


class Recogniser:
    def __init__(self, ontology: Ontology) -> None:
        self._ontology = ontology
        self._codes = codes_below(ontology, THING, "the ontology's top class")

    def coded(self, frame: pd.DataFrame, of_model: Collection[str]) -> list[CodedColumns]:
        """`of_model` are the names of the model's columns, if it has any."""
        with warnings.catch_warnings(action="ignore"):
            found = [own for name in frame if (own := self._listing(frame[name], of_model))]
        flags = [name for name in frame if self._class_of(name) and _is_flag(frame[name])]
        sets = [own for own in found if own.is_set]
        if sets:
            # Such columns were made from the set's own.
            first = sets[0]
            found[found.index(first)] = replace(first, columns=(*first.columns, *flags))
        elif len(flags) >= _MANY_COLUMNS:
            found.append(self._set_of_columns(frame, flags))
        return found

    def stands_for(self, coded: CodedColumns, column: str) -> bool:
        """Whether a model's column is one of a set's codes."""
        return coded.is_set and bool(column_meanings(coded.name, self._codes, column))

    def as_flag(self, attribute: Attribute, column: pd.Series) -> Attribute:
        """A number that says whether a row has a class is 0 or 1, and takes the class's label."""
        is_flag = attribute.is_numeric and _is_flag(column.dropna())
        if not is_flag or not (numbers := self._codes.meanings(attribute.name)):
            return attribute
        flag = Attribute.integer(attribute.name, 0, 1, attribute.may_be_missing)
        label = self._codes.all[numbers[0]].label
        needs_label = len(numbers) == 1 and folded_name(label) != folded_name(attribute.name)
        return replace(flag, label=label if needs_label else None)

    def matches(self, attribute: Attribute, column: pd.Series) -> Iterator[Match]:
        """A yes-or-no attribute may be named by a class, and so may each of its categories."""
        if (yes := _key_of_yes(attribute, column)) is not None:
            named = [(yes, attribute.name)]
        else:
            named = [(k, own) for k, own in enumerate(attribute.categories) if isinstance(own, str)]
        for key, name in named:
            if numbers := self._codes.meanings(name):
                yield Match(ValueSet.of(key), self._iris(numbers))

    def root_of(self, iris: Iterable[str]) -> str:
        """The lowest class above them all."""
        at_or_above = self._ontology.at_or_above
        common = set.intersection(*(set(at_or_above(iri)) for iri in iris))
        return max(sorted(common), key=lambda iri: len(at_or_above(iri)), default=THING)

    def _listing(self, column: pd.Series, of_model: Collection[str]) -> CodedColumns | None:
        cells = column.dropna().unique().tolist()
        if not cells or not all(isinstance(cell, str) for cell in cells):
            return None
        listings, problems = self._read(cells)
        is_set = any(len(listing) > 1 for listing in listings)
        # Single codes that cannot all be read are better mapped one by one.
        is_readable = len(listings) >= _READABLE_SHARE * len(cells) if is_set else not problems
        listed = set().union(*listings)
        if not is_readable or not listed:
            return None

        name = str(column.name)
        meanings = (column_meanings(name, self._codes, own) for own in of_model)
        columns = {iri for own in meanings if len(own) == 1 for iri in self._iris(own)}
        is_set = is_set or bool(
            columns and name not in of_model and not _has_dummies(name, of_model)
        )
        root = self.root_of(listed | columns if is_set else listed)
        if root == THING and not is_set:
            return None
        is_filled = is_set and (
            are_filled(self._ontology, columns or listed, listings)
            or need_filling(self._ontology, columns, listed)
        )
        may_be_missing = not is_set and bool(column.isna().any())
        return CodedColumns(
            name, is_set, root, (name,), may_be_missing, is_filled, problems[:_MOST_PROBLEMS]
        )

    def _read(self, cells: Sequence[str]) -> tuple[list[set[str]], list[str]]:
        """The classes in each cell that can be read, and what is wrong with the others."""
        listings: list[set[str]] = []
        problems: list[str] = []
        for cell in cells:
            try:
                listings.append(set(self._iris(self._codes.listed_in(cell))))
            except DataError as error:
                problems.append(str(error))
            if not listings and len(problems) == _CELLS_TRIED:
                break
        return listings, list(dict.fromkeys(problems))

    def _set_of_columns(self, frame: pd.DataFrame, flags: Sequence[str]) -> CodedColumns:
        iris = [iri for name in flags if (iri := self._class_of(name))]
        sample = frame[list(flags)].iloc[:: len(frame) // _SAMPLED_ROWS + 1].to_numpy(bool)
        listings = (set(compress(iris, row)) for row in sample)
        is_filled = are_filled(self._ontology, set(iris), listings)
        name = next(own for own in (_SET_NAME + "_" * n for n in count()) if own not in frame)
        return CodedColumns(name, True, self.root_of(iris), tuple(flags), is_filled=is_filled)

    def _class_of(self, name: str) -> str | None:
        numbers = self._codes.meanings(name)
        return self._codes.all[numbers[0]].iri if len(numbers) == 1 else None

    def _iris(self, numbers: Iterable[int]) -> list[str]:
        return [self._codes.all[number].iri for number in numbers]


def _has_dummies(name: str, of_model: Collection[str]) -> bool:
    return any(dummy_owner(column, [name]) for column in of_model)


def _is_flag(column: pd.Series) -> bool:
    return bool(column.notna().all() and column.isin([0, 1]).all())


def _key_of_yes(attribute: Attribute, column: pd.Series) -> int | None:
    """None unless the attribute only says yes or no."""
    if attribute.is_numeric:
        return attribute.key(1) if _is_flag(column.dropna()) else None
    answers = [_YES_AND_NO.get(folded(spell_value(own))) for own in attribute.categories]
    return answers.index(True) if None not in answers and answers.count(True) == 1 else None
