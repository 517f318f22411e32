"""From the specification's attributes to the table that a model is given."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from operator import itemgetter
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from obx.base.caching import cached_property
from obx.base.errors import Caveat, ModelError, did_you_mean
from obx.models.model import LackingAttributeError
from obx.models.pipeline.columns import SourceColumn
from obx.space.attributes import Attribute, Instance
from obx.space.column_arithmetic import Floats
from obx.space.conditions import shortened
from obx.space.population import flag_matrix, ranked_column
from obx.space.sorted_keys import key_numbers
from obx.space.space import Space
from obx.space.valuesets import MISSING, ValueSet
from obx.tables.headers import folded, match_headers

_MOST_LACKING = 50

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
    if order is None and space.sets:
        raise ModelError(
            f"the model was fitted on {len(names):,} unnamed columns; name the code of each with "
            "columns= (--columns), as a MultiLabelBinarizer's classes_ do, or fit it on a frame"
        )
    if order is None and len(names) != len(space.attributes):
        raise ModelError(
            f"the model was fitted on {len(names)} unnamed columns, and the specification has "
            f"{len(space.attributes)} attributes; declare one for each column, in their order, "
            "or name the attribute of each with columns= (--columns)"
        )
    order = list(space.positions) if order is None else list(map(str, order))
    positions = [_position_of_column(space, name) for name in order]
    if not len(names) == len(order) == len(set(positions)):
        raise ModelError(f"columns must name {len(names)} different attributes, one for each")
    return [SourceColumn(n, p, space.attributes[p]) for n, p in zip(names, positions, strict=True)]


def _position_of_column(space: Space, name: str) -> int:
    if name in space.positions:
        return space.positions[name]
    if flags := space.flags_named(name):
        return flags[0]
    hint = _no_code_hint(name, space) or did_you_mean(name, space.declared_names)
    raise ModelError(f"columns: unknown attribute {name}{hint}")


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
    for name in unmatched:
        meanings[name] = [(position, None) for position in space.flags_named(name)]
    direct = set(names)
    for position, attribute in enumerate(space.plain if unmatched else ()):
        # get_dummies removes the column that it spreads, so beside x, x_2 is something else.
        if spelled(attribute.name) in direct:
            continue
        prefixes = tuple(spelled(attribute.name) + sign for sign in DUMMY_SEPARATORS)
        suffixes = {n: n[len(prefixes[0]) :] for n in unmatched if n.startswith(prefixes)}
        keys_by_text = defaultdict(list)
        for key, category in enumerate(attribute.categories):
            keys_by_text[spelled(str(category))].append(key)
        for name, suffix in suffixes.items():
            for key in keys_by_text[suffix] or _dummy_keys(attribute, suffix):
                hot = attribute.domain & ValueSet.of(key)
                meanings[name].append((position, hot))
    sources = [_source(space, name, meanings[name]) for name in names]
    _require_one_column_each(sources)
    _require_one_column_a_code(sources)
    return sources


def _require_one_column_a_code(sources: Sequence[SourceColumn]) -> None:
    first: dict[int, str] = {}
    for source in filter(is_flag, sources):
        earlier = first.setdefault(source.position, source.name)
        if earlier != source.name:
            raise ModelError(
                f"the model's columns “{earlier}” and “{source.name}” are one code, so obx cannot "
                "tell which of them a row sets; fit the model with one spelling of each code. "
                "str.get_dummies keeps a space that its separator leaves out"
            )


def is_flag(source: SourceColumn) -> bool:
    return source.attribute is not None and source.attribute.flag is not None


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
        problems = [_lacking(name, space) for name in lacking[:_MOST_LACKING]]
        more = len(lacking) - len(problems)
        raise LackingAttributeError(*problems, *([f"and {more:,} more"] if more else []))


def _lacking(name: str, space: Space) -> str:
    if not name.strip():
        return "the model has a column with no name, as str.get_dummies makes of empty cells"
    message = f"the model needs the attribute {name}, which the specification lacks"
    for attribute in space.plain:
        if attribute.categories and name.startswith(f"{attribute.name}_"):
            category = name[len(attribute.name) + 1 :]
            return f"{message}; if get_dummies made it, add {category} to {attribute.name}"
    return message + (_no_code_hint(name, space) or did_you_mean(name, space.declared_names))


def _no_code_hint(name: str, space: Space) -> str:
    if space.set_named(name):
        return "; a model must read a set as one 0/1 column for each code, named by that code"
    roots = " or ".join(code_set.codes.root for code_set in space.sets)
    return f"; nor is it a code at or below {roots}" if roots else ""


def note_data(sources: Sequence[SourceColumn], data: pd.DataFrame) -> None:
    """Give each source its column of the user's data, and note what that column's dtype implies."""
    headers = list(map(str, data.columns))
    columns = match_headers([source.header for source in sources], headers)
    in_order = [column for _, column in data.items()]
    for source in sources:
        if source.hot is None and source.header in columns:
            source.data = in_order[columns[source.header][0]]
            source.is_float32 = str(source.data.dtype).lower() == "float32"
            source.is_narrow = str(source.data.dtype) in ("int8", "int16", "uint8", "uint16")


@dataclass(frozen=True)
class Feed:
    """Writes instances as the model's input. Numbers and Booleans are given as floats. If it
    `is_sparse`, no zero is stored; in a frame, that makes it NaN."""

    sources: Sequence[SourceColumn]
    named: bool
    is_sparse: bool = False

    @property
    def takes_frames(self) -> bool:
        return self.named or any(source.categories is not None for source in self.sources)

    @cached_property
    def headers(self) -> pd.Index:
        return pd.Index([i.name for i in self.sources] if self.named else range(len(self.sources)))

    def __call__(self, instances: Sequence[Instance]) -> Any:
        frame = pd.DataFrame(self._columns(instances), index=range(len(instances)))
        if self._flags:
            frame = self._with_flags(frame, instances)
        frame = frame.set_axis(self.headers, axis=1)
        if self.takes_frames:
            return frame.mask(frame == 0) if self.is_sparse else frame
        if not self.is_sparse:
            return frame.to_numpy()
        from scipy.sparse import csr_matrix

        return csr_matrix(frame.to_numpy())

    @cached_property
    def _flags(self) -> dict[int, int]:
        """By a source's index, the position of its flag. There are thousands, so those that the
        model takes as they are go in together."""
        return {
            index: source.position
            for index, source in enumerate(self.sources)
            if is_flag(source) and source.categories is None and not source.as_objects
        }

    def _columns(self, instances: Sequence[Instance]) -> dict[int, Any]:
        columns = {}
        for index, source in enumerate(self.sources):
            if source.attribute is None:
                columns[index] = np.zeros(len(instances))
            elif index not in self._flags:
                keys = list(map(itemgetter(source.position), instances))
                columns[index] = _input_values(source, source.attribute, keys)
        return columns

    def _with_flags(self, frame: pd.DataFrame, instances: Sequence[Instance]) -> pd.DataFrame:
        positions = np.array(list(self._flags.values()))
        first, stop = positions.min(), positions.max() + 1
        matrix = flag_matrix(instances, first, stop)[:, positions - first]
        is_float32 = self.sources[min(self._flags)].is_float32
        numbers = matrix.astype(np.float32 if is_float32 else np.float64)
        flags = pd.DataFrame(numbers, columns=list(self._flags))
        return flags if frame.columns.empty else frame.join(flags).sort_index(axis=1)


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
