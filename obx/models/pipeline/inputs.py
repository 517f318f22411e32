"""From the specification's attributes to the table that a model is given."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from obx.base.errors import Caveat, ModelError, did_you_mean
from obx.models.model import LackingAttributeError
from obx.models.pipeline.columns import SourceColumn
from obx.space.attributes import Attribute, Instance
from obx.space.column_arithmetic import Floats
from obx.space.conditions import shortened
from obx.space.population import ranked_column
from obx.space.sorted_keys import key_numbers
from obx.space.space import Space
from obx.space.valuesets import MISSING, ValueSet
from obx.tables.headers import folded, match_headers

DUMMY_SEPARATORS = ("_", "=")
DUMMY_MISSING = ("nan", "None", "<NA>")


def are_numbered(names: Sequence[str]) -> bool:
    """Whether these are the names that a library makes up, or takes from a frame without any."""
    numbers = list(map(str, range(len(names))))
    return list(names) in (numbers, [f"f{number}" for number in numbers])


def sources_in_order(
    space: Space, names: Sequence[str], order: Sequence[str] | None
) -> list[SourceColumn]:
    """The sources of a model whose columns have only numbers; `order` names their attributes."""
    if order is None and len(names) != len(space.attributes):
        raise ModelError(
            f"the model was fitted on {len(names)} unnamed columns, and the specification has "
            f"{len(space.attributes)} attributes; declare one for each column, in their order, "
            "or name the attribute of each with columns= (--columns)"
        )
    order = list(space.positions) if order is None else list(map(str, order))
    for name in order:
        if name not in space.positions:
            raise ModelError(
                f"columns: unknown attribute {name}{did_you_mean(name, space.positions)}"
            )
    if not len(names) == len(order) == len(set(order)):
        raise ModelError(f"columns must name {len(names)} different attributes, one for each")
    positions = map(space.positions.__getitem__, order)
    return [SourceColumn(n, p, space.attributes[p]) for n, p in zip(names, positions, strict=True)]


def order_caveats(sources: Sequence[SourceColumn], shown: Sequence[str] | None) -> Iterator[Caveat]:
    """Say which attribute feeds which column, unless a table has `shown` the same order."""
    order = [source.label for source in sources]
    if len(order) > 1 and order != shown:
        feeds = shortened(", ".join(f"{index}: {name}" for index, name in enumerate(order)))
        other = f", but the data has them as {shortened(', '.join(shown), 80)}" if shown else ""
        yield Caveat(
            "model",
            f"the model's columns have no names, and get the attributes as declared ({feeds})"
            f"{other}; give their order with columns= (--columns)",
        )


def sources_by_name(space: Space, names: Sequence[str], underscored: bool) -> list[SourceColumn]:
    """Match the model's columns with attributes by name, directly or as `get_dummies` columns.

    `underscored` says that the library wrote the names' spaces as underscores.
    """

    def spelled(text: str) -> str:
        return text.replace(" ", "_") if underscored else text

    # What each name may stand for: an attribute's position, and the keys of a dummy column.
    meanings: dict[str, list[tuple[int, ValueSet | None]]] = {}
    for position, attribute in enumerate(space.attributes):
        meanings.setdefault(spelled(attribute.name), []).append((position, None))
    unmatched = dict.fromkeys(name for name in names if name not in meanings)
    direct = set(names)
    for position, attribute in enumerate(space.attributes if unmatched else ()):
        # get_dummies removes the column that it spreads, so beside x, x_2 is something else.
        if spelled(attribute.name) in direct:
            continue
        prefixes = tuple(spelled(attribute.name) + sign for sign in DUMMY_SEPARATORS)
        suffixes = {n: n[len(prefixes[0]) :] for n in unmatched if n.startswith(prefixes)}
        categories = [(spelled(str(c)), key) for key, c in enumerate(attribute.categories)]
        for name, suffix in suffixes.items():
            keys = [key for text, key in categories if text == suffix]
            for key in keys or _dummy_keys(attribute, suffix):
                hot = attribute.domain & ValueSet.of(key)
                meanings.setdefault(name, []).append((position, hot))
    sources = [_source(space, name, meanings.get(name, [])) for name in names]
    _require_one_column_each(sources)
    return sources


def _require_one_column_each(sources: Sequence[SourceColumn]) -> None:
    """Refuse two dummy columns for one value, as code_01 and code_1 are for the number 1."""
    first: dict[tuple[int, ValueSet], str] = {}
    for source in sources:
        if not source.hot:
            continue
        earlier = first.setdefault((source.position, source.hot), source.name)
        if earlier != source.name:
            raise ModelError(
                f"the model's columns {earlier} and {source.name} would stand for the same value "
                f"of {source.label}; declare its categories as text, in quotes"
            )


def dummy_owner(name: str, columns: Collection[str]) -> str | None:
    """The column from which `get_dummies` would have made a column of this name, if any."""
    owners = [c for c in columns if name.startswith(tuple(c + sign for sign in DUMMY_SEPARATORS))]
    return max(owners, key=len, default=None)


def _dummy_keys(attribute: Attribute, suffix: str) -> list[int]:
    """The missing value or the number that ends the name of a `get_dummies` column."""
    if suffix in DUMMY_MISSING:
        # Beside a category `none`, the column x_None is more likely that category's, misspelt.
        is_misspelt = folded(suffix) in (folded(str(c)) for c in attribute.categories)
        return [] if is_misspelt else [MISSING]
    try:
        number = float(suffix)
    except ValueError:
        return []
    if not attribute.is_numeric:
        return [attribute.key(number)] if number in attribute.category_keys else []
    is_value = number.is_integer() if attribute.kind == "integer" else np.isfinite(number)
    return [attribute.key(number)] if is_value and attribute.key(number) in attribute.domain else []


def _source(
    space: Space, name: str, meanings: Sequence[tuple[int, ValueSet | None]]
) -> SourceColumn:
    if not meanings:
        return SourceColumn(name)
    if len(meanings) > 1:
        owners = " or ".join(space.attributes[position].name for position, _ in meanings)
        raise ModelError(f"the model's column {name} could stand for {owners}; rename one of them")
    position, hot = meanings[0]
    attribute = space.attributes[position]
    if hot is None:
        return SourceColumn(name, position, attribute)
    # The column for the missing value has no key where the attribute cannot be missing.
    value = attribute.value(hot.first) if hot else None
    return SourceColumn(name, position, attribute, hot, trained=frozenset([value]))


def require_attributes(sources: Sequence[SourceColumn], space: Space) -> None:
    """Refuse a model that reads a column which the specification lacks."""
    lacking = [source.name for source in sources if source.read and source.attribute is None]
    if lacking:
        raise LackingAttributeError(*(_lacking(name, space) for name in lacking))


def _lacking(name: str, space: Space) -> str:
    message = f"the model needs the attribute {name}, which the specification lacks"
    for attribute in space.attributes:
        if attribute.categories and name.startswith(f"{attribute.name}_"):
            category = name[len(attribute.name) + 1 :]
            return f"{message}; if get_dummies made it, add {category} to {attribute.name}"
    return message + did_you_mean(name, space.positions)


def note_data(sources: Sequence[SourceColumn], data: pd.DataFrame) -> None:
    """Give each source its column of the user's data, and note what that column's dtype implies."""
    columns = match_headers([source.label for source in sources], list(map(str, data.columns)))
    for source in sources:
        if source.hot is None and source.label in columns:
            source.data = data.iloc[:, columns[source.label][0]]
            source.is_float32 = str(source.data.dtype).lower() == "float32"
            source.is_narrow = str(source.data.dtype) in ("int8", "int16", "uint8", "uint16")


@dataclass(frozen=True)
class Feed:
    """Writes instances as the model's input. Numbers and Booleans are given as floats."""

    sources: Sequence[SourceColumn]
    named: bool

    @property
    def takes_frames(self) -> bool:
        return self.named or any(source.categories is not None for source in self.sources)

    @property
    def headers(self) -> pd.Index:
        return pd.Index([i.name for i in self.sources] if self.named else range(len(self.sources)))

    def __call__(self, instances: Sequence[Instance]) -> Any:
        keys = list(zip(*instances, strict=True))
        columns = {}
        for index, source in enumerate(self.sources):
            if source.attribute is None:
                columns[index] = np.zeros(len(instances))
            else:
                own = keys[source.position] if keys else ()
                columns[index] = _input_values(source, source.attribute, own)
        frame = pd.DataFrame(columns).set_axis(self.headers, axis=1)
        return frame if self.takes_frames else frame.to_numpy()


def _input_values(source: SourceColumn, attribute: Attribute, keys: Sequence[int]) -> Any:
    dtype = np.float32 if source.is_float32 else np.float64
    is_plain = source.hot is None and source.categories is None and not source.spellings
    if attribute.is_numeric and is_plain and not source.as_objects:
        with suppress(OverflowError):  # The key of a missing value, or of a vast integer.
            return _plain_numbers(source, attribute, np.array(keys, np.int64)).astype(dtype)

    distinct, ranks = ranked_column(keys)
    values = [_input_value(source, attribute, key) for key in distinct]
    if source.categories is not None:
        code_of = {category: code for code, category in enumerate(source.categories)}
        codes = np.array([code_of.get(value, -1) for value in values], int)
        return pd.Categorical.from_codes(codes[ranks], source.categories)
    has_text = source.hot is None and any(isinstance(c, str) for c in attribute.categories)
    if has_text or source.as_objects:
        objects = np.array([source.missing_as if v is None else v for v in values], object)
        return pd.Series(objects[ranks], dtype=object)
    return np.array(values, dtype)[ranks]


def _input_value(source: SourceColumn, attribute: Attribute, key: int) -> Any:
    value: Any
    if source.hot is not None:
        value = key in source.hot
    else:
        # A number that the library refuses is given as the nearest that it accepts.
        value = None if key == MISSING else attribute.value(min(max(key, source.low), source.high))
    return source.spellings.get(value, value) if source.spellings else value


def _plain_numbers(source: SourceColumn, attribute: Attribute, keys: NDArray[np.int64]) -> Floats:
    """`_input_value` of each key, for a number that goes to the model as it is."""
    limits = np.iinfo(np.int64)
    accepted = np.clip(keys, max(source.low, limits.min), min(source.high, limits.max))
    return key_numbers(attribute, accepted)
