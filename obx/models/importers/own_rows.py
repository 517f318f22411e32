"""Some rows of the user's data, both as instances and as the model itself is given them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from obx.base.errors import DataError
from obx.space.attributes import Instance, Value
from obx.space.space import Space
from obx.tables.foreign import as_pandas, part_of, spread_sample
from obx.tables.sources import read_parts

_MOST_ROWS = 500


@dataclass(frozen=True)
class OwnRows:
    """The same rows twice. `frame` has them in the user's own table library and dtypes."""

    instances: list[Instance]
    frame: Any

    @staticmethod
    def of(
        space: Space, data: Any, names: Sequence[str], headers: Sequence[Any]
    ) -> "OwnRows | None":
        """A sample of the data's valid rows, with the columns `names` renamed to the model's
        `headers`. None if the data lacks one of the columns, or has no valid row."""
        sample = spread_sample(data, _MOST_ROWS)
        cells = as_pandas(sample, space).rename(columns=str)
        instances = _as_written(space, cells) if len(cells) and set(names) <= set(cells) else {}
        if not instances:
            return None
        return OwnRows(list(instances.values()), part_of(sample, list(instances), names, headers))


def _as_written(space: Space, frame: pd.DataFrame) -> dict[int, Instance]:
    """The valid rows by their numbers. A row is left out if obx reads some text in it as another
    value, since the model would not be so lenient."""
    try:
        (part,) = read_parts(space, frame)
    except DataError:
        return {}
    numbers = np.flatnonzero(part.is_valid).tolist()
    instances = dict(zip(numbers, part.valid, strict=True))
    for position, attribute in enumerate(space.plain):
        column = frame.get(attribute.name)
        if attribute.is_numeric and is_numeric_dtype(column):
            continue
        written = [None] * len(frame) if column is None else column.tolist()
        for number, instance in list(instances.items()):
            if _is_respelt(written[number], attribute.value(instance[position])):
                del instances[number]
    return instances


def _is_respelt(written: Any, read: Value) -> bool:
    involves_text = isinstance(written, str) or isinstance(read, str)
    return involves_text and (written is pd.NA or written != read)
