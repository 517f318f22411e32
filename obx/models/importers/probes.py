"""Instances at which a wrong copy of a model is most likely to show."""

import random
from collections.abc import Sequence

from obx.models.calibrated_mean import CalibratedMean
from obx.models.forms import Ensemble, Linear
from obx.space.attributes import Instance, float_key
from obx.space.space import Space
from obx.space.valuesets import MISSING

_MOST_BACKGROUNDS = 400
_ORDINARY_NUMBERS = 50
# The number of probes times the number of attributes stays within this.
_MOST_VALUES = 200_000


def probes(form: Ensemble | Linear | CalibratedMean, seed: int = 0) -> list[Instance]:
    """Instances on both sides of the model's thresholds, and at the ends of every domain."""
    rng = random.Random(seed)
    width = len(form.space.attributes)
    keys = [_keys_to_try(form, position, rng) for position in range(width)]
    # A background may bring two more probes, one on each side of a split.
    affordable = _MOST_VALUES // (3 * max(1, width))
    count = max(8, min(_MOST_BACKGROUNDS, affordable))
    columns = [_shuffled_column(own, count, rng) for own in keys]
    backgrounds = list(zip(*columns, strict=True))
    return [*backgrounds, *form.boundary_instances(backgrounds, rng)]


def _keys_to_try(
    form: Ensemble | Linear | CalibratedMean, position: int, rng: random.Random
) -> list[int]:
    """The missing value and the domain's ends come first, since not all keys may be used."""
    attribute = form.space.attributes[position]
    domain = attribute.domain
    keys = [key for cut in form.cut_keys(position) for key in (cut - 1, cut)]
    if attribute.is_numeric:
        keys += _ordinary_keys(form.space, position, rng)
    else:
        keys += domain.keys()
    rng.shuffle(keys)
    ends = [MISSING, domain.first, domain.present.last if domain.present else MISSING]
    return [key for key in dict.fromkeys([*ends, *keys]) if key in domain]


def _ordinary_keys(space: Space, position: int, rng: random.Random) -> list[int]:
    """Keys of numbers of everyday sizes, which a draw among all keys would hardly ever give."""
    attribute = space.attributes[position]
    present = attribute.domain.present
    low, high = (
        min(max(float(attribute.number(key)), -1e4), 1e4) for key in (present.first, present.last)
    )
    numbers = [rng.uniform(low, high) for _ in range(_ORDINARY_NUMBERS)]
    return [round(x) if attribute.kind == "integer" else float_key(x) for x in numbers]


def _shuffled_column(keys: Sequence[int], count: int, rng: random.Random) -> list[int]:
    column = [keys[index % len(keys)] for index in range(count)]
    rng.shuffle(column)
    return column
