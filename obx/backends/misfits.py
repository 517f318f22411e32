"""Signs that a model is given other values than it was trained on. Each is a caveat.

No sign is certain, and a model may be misused with none.
"""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from obx.models.forms import LEAF, Ensemble
from obx.models.model import Model
from obx.space.conditions import shortened
from obx.space.population import Population
from obx.space.spelling import spell_key, spell_name
from obx.space.valuesets import MISSING, ValueSet

# With fewer different values, the data says little about a number's range; and with fewer rows,
# little about its gaps.
_LEAST_VALUES, _LEAST_ROWS = 10, 100
_NEARLY_ALL, _LEAST_SPLITS = 0.9, 5
_SCORED_ROWS = 200
_USUAL_CODE = re.compile(r"-9+")

_OTHER_UNITS = (
    "if the columns were scaled before the model, give obx the whole pipeline: otherwise these "
    "answers are in the wrong units"
)
_LOST_CODE = (
    "a booster and its file do not keep missing=, so if that was set, or training was on a sparse "
    "matrix, your model predicts otherwise. Pass the fitted estimator, or save it with skops"
)


def thresholds_outside(model: Model, form: Ensemble, data: Population | None) -> Iterator[str]:
    ranges = _numeric_ranges(model, data) if data else {}
    if ranges and (outside := _split_outside(form, ranges)):
        yield (
            f"nearly all of the model's thresholds for {_names(model, outside)} lie outside the "
            f"data. That is no harm if it is a narrow segment; but {_OTHER_UNITS}"
        )


def saturated_probability(model: Model, data: Population | None) -> Iterator[str]:
    if data and _numeric_ranges(model, data) and _is_saturated(model, data):
        yield f"the model's probability is 0 or 1 for nearly all of the data; {_OTHER_UNITS}"


def lost_missing_code(model: Model, form: Ensemble, data: Population | None) -> Iterator[str]:
    if model.trained_with_gaps is None:
        return
    if gapless := [p for p in sorted(model.trained_with_gaps) if _has_no_gap(model, data, p)]:
        yield (
            f"the model was trained with gaps in {_names(model, gapless)}, and is given none; "
            f"{_LOST_CODE}"
        )
    if not data:
        return
    for position in sorted(form.used.difference(gapless)):
        if code := _unsplit_code(form, position, data.keys[position].present):
            name = _names(model, [position])
            yield f"{name} = {code} in the data looks like a code for a gap; {_LOST_CODE}"


def _numeric_ranges(model: Model, data: Population) -> dict[int, ValueSet]:
    """The data's range of each number of which it has enough different values."""
    ranges = {}
    for position, attribute in enumerate(model.space.attributes):
        keys = data.keys[position].present
        if attribute.is_numeric and len(keys) >= _LEAST_VALUES:
            ranges[position] = ValueSet.between(keys[0], keys[-1])
    return ranges


def _split_outside(form: Ensemble, ranges: dict[int, ValueSet]) -> list[int]:
    """The attributes nearly all of whose splits send the whole of their range one way."""
    splits, outside = np.zeros((2, len(form.space.attributes)))
    uses = np.bincount(form.test[form.test != LEAF], minlength=len(form.tests)).tolist()
    for (position, left), count in zip(form.tests, uses, strict=True):
        domain = form.space.attributes[position].domain
        only_tells_gaps = MISSING in domain and left.present in (ValueSet(), domain.present)
        if position in ranges and not only_tells_gaps:
            seen = ranges[position]
            splits[position] += count
            outside[position] += count * ((left & seen) in (ValueSet(), seen))
    # One stray split of one attribute means nothing, unless the model has little else.
    least = 1 if outside.sum() >= _NEARLY_ALL * splits.sum() else _LEAST_SPLITS
    return np.flatnonzero((splits >= least) & (outside >= _NEARLY_ALL * splits)).tolist()


def _is_saturated(model: Model, data: Population) -> bool:
    if model.scored_by != "predict_proba" or model.has_arithmetic:
        return False
    rows = list(data.take(np.arange(0, len(data), len(data) // _SCORED_ROWS + 1)))
    if model.response:
        second = model.response(rows)
        probabilities = np.column_stack([1 - second, second])
    else:
        probabilities = model.scores(rows)
    return bool((probabilities == 1).any(axis=1).mean() >= _NEARLY_ALL)


def _has_no_gap(model: Model, data: Population | None, position: int) -> bool:
    if data is not None and len(data) >= _LEAST_ROWS:
        return not data.keys[position].has_missing
    return not model.space.attributes[position].may_be_missing


def _unsplit_code(form: Ensemble, position: int, keys: Sequence[int]) -> str | None:
    """A value such as -999 among numbers that are not negative. A model that had seen it as a
    number would hardly fail to tell it from the next one."""
    attribute, cells = form.space.attributes[position], form.cells[position]
    if not attribute.is_numeric or len(keys) < 2 or attribute.number(keys[1]) < 0:
        return None
    if keys[0] in attribute.special:
        return None
    least, is_split = spell_key(attribute, keys[0]), cells.index(keys[0]) != cells.index(keys[1])
    return least if _USUAL_CODE.fullmatch(least) and not is_split else None


def _names(model: Model, positions: list[int]) -> str:
    return shortened(", ".join(spell_name(model.space.attributes[p].name) for p in positions), 100)
