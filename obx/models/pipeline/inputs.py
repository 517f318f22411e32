"""From the specification's attributes to the table that a model is given."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from obx.base.errors import Caveat, ModelError, did_you_mean
from obx.models.pipeline.columns import Inlet
from obx.space.attributes import Attribute, Instance
from obx.space.conditions import shortened
from obx.space.space import Space
from obx.space.valuesets import MISSING, ValueSet
from obx.tables.headers import match_headers

DUMMY_SEPARATORS = ("_", "=")
DUMMY_MISSING = ("nan", "None", "<NA>")


def are_numbered(names: Sequence[str]) -> bool:
    """Whether these are the names that a library makes up, or takes from a frame without any."""
    return any(list(names) == [f"{stem}{i}" for i in range(len(names))] for stem in ("", "f"))


def inlets_in_order(space: Space, names: Sequence[str], order: Sequence[str] | None) -> list[Inlet]:
    """The inlets of a model whose columns have only numbers; `order` names their attributes."""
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
    return [Inlet(n, p, space.attributes[p]) for n, p in zip(names, positions, strict=True)]


def order_caveats(inlets: Sequence[Inlet], shown: Sequence[str] | None) -> Iterator[Caveat]:
    """Say which attribute feeds which column, unless a table has `shown` the same order."""
    order = [inlet.label for inlet in inlets]
    if len(order) > 1 and order != shown:
        feeds = shortened(", ".join(f"{index}: {name}" for index, name in enumerate(order)))
        other = f", but the data has them as {shortened(', '.join(shown), 80)}" if shown else ""
        yield Caveat(
            "model",
            f"the model's columns have no names, and get the attributes as declared ({feeds})"
            f"{other}; give their order with columns= (--columns)",
        )


def inlets_by_name(space: Space, names: Sequence[str], underscored: bool) -> list[Inlet]:
    """`underscored` says that the library wrote the names' spaces as underscores."""

    def spelled(text: str) -> str:
        return text.replace(" ", "_") if underscored else text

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
                meanings.setdefault(name, []).append(
                    (position, attribute.domain & ValueSet.of(key))
                )
    return [_inlet(space, name, meanings.get(name, [])) for name in names]


def _dummy_keys(attribute: Attribute, suffix: str) -> list[int]:
    """The missing value or the number that ends the name of a `get_dummies` column."""
    if suffix in DUMMY_MISSING:
        return [MISSING]
    try:
        number = float(suffix)
    except ValueError:
        return []
    if not attribute.is_numeric:
        return [attribute.key(number)] if number in attribute.category_keys else []
    is_value = number.is_integer() if attribute.kind == "integer" else np.isfinite(number)
    return [attribute.key(number)] if is_value and attribute.key(number) in attribute.domain else []


def _inlet(space: Space, name: str, meanings: Sequence[tuple[int, ValueSet | None]]) -> Inlet:
    if not meanings:
        return Inlet(name)
    if len(meanings) > 1:
        owners = " or ".join(space.attributes[position].name for position, _ in meanings)
        raise ModelError(f"the model's column {name} could stand for {owners}; rename one of them")
    position, hot = meanings[0]
    attribute = space.attributes[position]
    # The column for the missing value has no key where the attribute cannot be missing.
    trained = [] if hot is None else [attribute.value(hot.first) if hot else None]
    return Inlet(name, position, attribute, hot, trained=frozenset(trained))


def require_attributes(inlets: Sequence[Inlet], space: Space) -> None:
    """Refuse a model that reads a column which the specification lacks."""
    lacking = [inlet.name for inlet in inlets if inlet.read and inlet.attribute is None]
    if lacking:
        raise ModelError(*(_lacking(name, space) for name in lacking))


def _lacking(name: str, space: Space) -> str:
    message = f"the model needs the attribute {name}, which the specification lacks"
    for attribute in space.attributes:
        if attribute.categories and name.startswith(f"{attribute.name}_"):
            category = name[len(attribute.name) + 1 :]
            return f"{message}; if get_dummies made it, add {category} to {attribute.name}"
    return message + did_you_mean(name, space.positions)


def note_data(inlets: Sequence[Inlet], data: pd.DataFrame) -> None:
    columns = match_headers([inlet.label for inlet in inlets], list(map(str, data.columns)))
    for inlet in inlets:
        if inlet.hot is None and inlet.label in columns:
            inlet.data = data.iloc[:, columns[inlet.label][0]]
            inlet.is_float32 = str(inlet.data.dtype).lower() == "float32"


@dataclass(frozen=True)
class Feed:
    """Writes instances as the model's input. Numbers and Booleans are given as floats."""

    inlets: Sequence[Inlet]
    named: bool

    @property
    def takes_frames(self) -> bool:
        return self.named or any(inlet.categories is not None for inlet in self.inlets)

    @property
    def headers(self) -> pd.Index:
        return pd.Index([i.name for i in self.inlets] if self.named else range(len(self.inlets)))

    def __call__(self, instances: Sequence[Instance]) -> Any:
        columns = {i: _cells(inlet, instances) for i, inlet in enumerate(self.inlets)}
        frame = pd.DataFrame(columns).set_axis(self.headers, axis=1)
        return frame if self.takes_frames else frame.to_numpy()


def _cells(inlet: Inlet, instances: Sequence[Instance]) -> Any:
    attribute = inlet.attribute
    if attribute is None:
        return np.zeros(len(instances))
    keys = [instance[inlet.position] for instance in instances]
    values: list[Any]
    if inlet.hot is not None:
        values = [key in inlet.hot for key in keys]
    else:
        low, high = inlet.low, inlet.high
        values = [None if k == MISSING else attribute.value(min(max(k, low), high)) for k in keys]
    if inlet.categories is not None:
        codes = {category: code for code, category in enumerate(inlet.categories)}
        return pd.Categorical.from_codes([codes.get(v, -1) for v in values], inlet.categories)
    has_text = inlet.hot is None and any(isinstance(c, str) for c in attribute.categories)
    if has_text or inlet.as_objects:
        return pd.Series([inlet.missing_as if v is None else v for v in values], dtype=object)
    return np.array(values, dtype=np.float32 if inlet.is_float32 else np.float64)
