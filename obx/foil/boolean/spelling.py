"""Partial instances of Boolean models as users write them.

>>> spelled(read_partial({2: 1}, 3, "x"))
'_1_'
"""

from collections.abc import Iterable, Mapping
from typing import Any

from obx.base.errors import QueryError
from obx.foil.language.syntax import parse_entries
from obx.foil.structure import Partial

_VALUES: dict[object, int | None] = {0: 0, 1: 1, None: None, "0": 0, "1": 1, "_": None, "⊥": None}
_VALUES |= {"false": 0, "true": 1}


def spelled(partial: Partial) -> str:
    return "".join("_" if value is None else str(value) for value in partial)


def read_partial(given: Any, dimension: int, name: str) -> Partial:
    """Read "1_0", [1, None, 0], {1: 1, 3: 0} or "1=1, 3=0". Errors call the value `name`."""
    if isinstance(given, str):
        names_features = "=" in given or "{" in given
        given = parse_entries(given, name) if names_features else given.strip()
    if isinstance(given, Mapping):
        positions = {str(feature + 1): feature for feature in range(dimension)}
        values: list[Any] = [None] * dimension
        for feature, value in given.items():
            if str(feature) not in positions:
                raise QueryError(f"{name}: {feature} is not a feature from 1 to {dimension}")
            values[positions[str(feature)]] = value
    elif isinstance(given, Iterable):
        values = list(given)
    else:
        raise QueryError(f"{name} must be text such as '1_0', or a sequence of 0, 1 and None")
    if len(values) != dimension:
        raise QueryError(f"{name} has {len(values)} features, but the model has {dimension}")
    try:
        return tuple([_VALUES[value] for value in values])
    except (KeyError, TypeError) as error:
        raise QueryError(f"{name}: a feature is 0, 1 or _ (undefined), not {error}") from None
