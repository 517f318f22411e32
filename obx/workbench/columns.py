"""An attribute's values in the table, by prediction, and where the model cuts them."""

import math
from decimal import Decimal
from itertools import pairwise

import numpy as np

from obx.present.wording import value_text
from obx.results.serialising import Json
from obx.review.cuts import weighted_cuts
from obx.space.attributes import Attribute
from obx.space.code_sets import CodeSet
from obx.space.column_arithmetic import Floats, Mask, as_float
from obx.space.rounding import is_trace_of_zero, round_ends, with_readable_ends
from obx.space.spelling import spell_key
from obx.space.valuesets import MISSING, ValueSet
from obx.workbench.versions import Version

_MOST_BINS = 40
_MOST_CUTS = 8
# This share of the rows at each end does not stretch the scale, and is counted in the outer bin.
_OUTLYING = 0.01
# A cut of the model is rounded by at most this share of it, and past no row.
_ROUNDING = 0.25


def listed_keys(attribute: Attribute) -> list[int]:
    """The values that the page lists one by one: categories, or a number's special codes."""
    return list((attribute.special if attribute.is_numeric else attribute.domain.present).keys())


def attribute_json(attribute: Attribute) -> Json:
    keys = listed_keys(attribute)
    return {
        "name": attribute.name,
        "title": attribute.title,
        "kind": attribute.kind,
        "may_be_missing": attribute.may_be_missing,
        "categories": [
            {"id": spell_key(attribute, k), "text": value_text(attribute, k)} for k in keys
        ],
    }


def set_json(code_set: CodeSet) -> Json:
    return {"name": code_set.name, "title": code_set.title, "kind": "set"}


def column(version: Version, name: str) -> Json:
    """Each of the `bins`, or of the `categories`, has its rows of each class."""
    context, rows = version.context, version.rows
    position = context.read_attribute(name)
    attribute, is_known = context.space.attributes[position], rows.is_known(position)

    def having(values: ValueSet) -> Mask:
        return rows.meets(context.space.within(position, values))

    counts = [version.counts_among(having(ValueSet.of(key))) for key in listed_keys(attribute)]
    shown: Json = {"missing": version.counts_among(~is_known), "categories": counts}
    if not attribute.is_numeric:
        return shown

    is_known = having(attribute.regular)
    numbers = np.where(is_known, rows.numbers(position, attribute), np.nan)
    edges = _edges(numbers[is_known], attribute.kind == "integer") if is_known.any() else [0.0, 1.0]
    places = np.searchsorted(edges[1:-1], numbers, side="right")
    bins = [
        {"from": low, "to": high, "rows": version.counts_among(is_known & (places == index))}
        for index, (low, high) in enumerate(pairwise(edges))
    ]
    return {
        **shown,
        "bins": bins,
        "has_lower": bool((numbers < edges[0]).any()),
        "has_higher": bool((numbers >= edges[-1]).any()),
        "cuts": _model_cuts(version, position),
    }


def _edges(numbers: Floats, is_whole: bool) -> list[float]:
    """Round edges of bins that are equally wide."""
    low, high = float(numbers.min()), float(numbers.max())
    inner = np.quantile(numbers, [_OUTLYING, 1 - _OUTLYING], method="nearest").tolist()
    is_short = is_whole and high - low < _MOST_BINS
    if inner[0] < inner[1] and not is_short:
        low, high = inner
    least = Decimal(max((high / _MOST_BINS - low / _MOST_BINS) or 1, is_whole))
    steps = (Decimal(digit).scaleb(least.adjusted()) for digit in (1, 2, 5, 10))
    step = next(step for step in steps if step >= least)
    first, last = (math.floor(Decimal(repr(end)) / step) for end in (low, high))
    return [float(index * step) for index in range(first, last + 2)]


def _model_cuts(version: Version, position: int) -> list[Json]:
    """The weightiest, in rising order. Each has the `low` end of its upper side, and the `high` end
    of its lower side. A long number is rounded into its side, so that no term straddles the cut."""
    context = version.context
    if not context.backend.proves:
        return []
    weights = context.data_cache.value("cuts", lambda: weighted_cuts(context.model)).get(position)
    heaviest = weights.most_common(_MOST_CUTS) if weights else []
    attribute, seen = context.space.attributes[position], version.rows.keys[position]

    def end_of(side: ValueSet, inclusive: str) -> tuple[str, str]:
        values = with_readable_ends(attribute, attribute.regular & side, seen, _ROUNDING)
        sign, number = next(round_ends(attribute, values.first, values.last))
        return inclusive if sign == "=" else sign, number

    cuts = []
    for key, weight in sorted(heaviest):
        low, high = ValueSet.between(key, MISSING), ValueSet.between(-MISSING, key - 1)
        ends = [(">=", str(key)), ("<", str(key))]
        if attribute.kind == "real":
            ends = [end_of(low, ">="), end_of(high, "<=")]
        at = 0 if is_trace_of_zero(attribute, key) else as_float(attribute.value(key))
        cuts.append({"at": at, "low": ends[0], "high": ends[1], "weight": weight / heaviest[0][1]})
    return cuts
