"""Some rows of the user's data, both as instances and as the model itself is given them."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import pandas as pd

from obx.base.errors import DataError
from obx.space.attributes import Instance
from obx.space.space import Space
from obx.tables.foreign import as_pandas, part_of, spread_sample
from obx.tables.rows import read_instance

_MOST_ROWS = 500


@dataclass(frozen=True)
class OwnRows:
    """`frame` is of the user's own library, in the user's own dtypes."""

    instances: list[Instance]
    frame: Any

    @staticmethod
    def of(
        space: Space, data: Any, names: Sequence[str], headers: Sequence[Any]
    ) -> "OwnRows | None":
        """The columns with these `names`, under the model's `headers`; None if the data lacks one,
        or has no valid row."""
        sample = spread_sample(data, _MOST_ROWS)
        cells = as_pandas(sample, space).rename(columns=str)
        instances = _as_written(space, cells) if set(names) <= set(cells) else {}
        if not instances:
            return None
        return OwnRows(list(instances.values()), part_of(sample, list(instances), names, headers))


def _as_written(space: Space, frame: pd.DataFrame) -> dict[int, Instance]:
    """The valid rows, but for those with text that obx reads more leniently than a model does."""
    instances = {}
    for number, row in enumerate(frame.to_dict("records")):
        with suppress(DataError):
            instance = read_instance(space, row)
            pairs = ((row.get(name), value) for name, value in space.values(instance).items())
            if all(
                cell == value
                for cell, value in pairs
                if isinstance(cell, str) or isinstance(value, str)
            ):
                instances[number] = instance
    return instances
