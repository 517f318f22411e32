"""From the copies of a `CalibratedClassifierCV`'s members to the form of their mean."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import expit

from obx.base.errors import UnsupportedModelError
from obx.models.calibrated_mean import CalibratedMean, Member
from obx.models.forms import Ensemble, Floats, Linear
from obx.models.importers.scoring import Boost
from obx.models.model import WITHOUT_PROOFS
from obx.models.pipeline.calibration import Calibration
from obx.models.pipeline.thresholds import LINK_ULPS, Threshold
from obx.space.attributes import Instance

# Leads of every size, among which a member's reach is sought.
_SIZES = np.geomspace(1e-6, 1e9, 700)
_LEADS = np.concatenate([-_SIZES[::-1], _SIZES])
# A member's reach leaves out so much of its probability at each end.
_BEYOND_REACH = 1e-4


def threshold_of_member(calibration: Calibration) -> Threshold:
    """A member that is copied with this threshold has a lead of 0 at a raw score of 0."""
    return Threshold((0.5 * calibration.of_probability,), of_probability=calibration.of_probability)


def calibrated_mean(
    forms: Sequence[Ensemble | Linear],
    calibrations: Sequence[Calibration],
    threshold: Threshold,
    is_float32: bool,
) -> CalibratedMean:
    """The `threshold` is on the mean probability."""
    if threshold.count > 2:
        raise UnsupportedModelError(
            f"a mean of calibrated models is supported with one cut. {WITHOUT_PROOFS}"
        )
    if len(set(map(type, forms))) > 1:
        raise UnsupportedModelError(
            f"the calibrated models are of different kinds. {WITHOUT_PROOFS}"
        )
    members = [_member(*own, is_float32) for own in zip(forms, calibrations, strict=True)]
    steepest = max(member.weight for member in members)
    members = [replace(member, weight=member.weight / steepest) for member in members]
    (cut,) = map(float, threshold.values or [0.5])
    return CalibratedMean(forms[0].space, members, cut if threshold.positive else 1 - cut)


@dataclass(frozen=True, eq=False)
class _Bounds:
    """See `Member.bounds`. The library works out its `response` to a lead in this `dtype`."""

    response: Callable[[Floats], Floats]
    calibration: Calibration
    dtype: Any

    def __call__(self, leads: Floats) -> tuple[Floats, Floats]:
        error = LINK_ULPS * float(np.finfo(self.dtype).eps)
        leads = leads.clip(-1e30, 1e30)
        shift = error * (1 + np.abs(leads))
        low, high = self.response(leads - shift), self.response(leads + shift)
        return self.calibration.bounds(low - error, high + error, self.dtype)


def _member(form: Ensemble | Linear, calibration: Calibration, is_float32: bool) -> Member:
    boost = form.decide if isinstance(form, Ensemble) and isinstance(form.decide, Boost) else None
    response: Callable[[Floats], Floats]
    if not calibration.of_probability:
        response = np.asarray
    elif boost:
        response = boost.probability
    else:
        response = expit if isinstance(form, Linear) else _mean_vote
    is_narrow = (
        boost.values.dtype == np.float32 if boost else is_float32 and isinstance(form, Linear)
    )
    bounds = _Bounds(response, calibration, np.float32 if is_narrow else np.float64)

    rising = np.maximum.accumulate(bounds(_LEADS)[1])

    def lead_at(share: float) -> int:
        """The index of the first lead with this share of the whole rise."""
        return int(np.searchsorted(rising, rising[0] + share * np.ptp(rising)))

    first, last = max(lead_at(_BEYOND_REACH) - 1, 0), lead_at(1 - _BEYOND_REACH)
    lower, upper = max(lead_at(0.2) - 1, 0), lead_at(0.8)
    slope = (rising[upper] - rising[lower]) / (_LEADS[upper] - _LEADS[lower])
    return Member(form, bounds, (float(_LEADS[first]), float(_LEADS[last])), float(slope))


def _mean_vote(leads: Floats) -> Floats:
    return 0.5 + leads


def require_same_probabilities(
    form: CalibratedMean, instances: Sequence[Instance], probabilities: Floats
) -> None:
    """A wrong calibration seldom changes a class, so predictions alone would miss it."""
    low, high = form.probability_bounds(instances)
    if not ((low <= probabilities) & (probabilities <= high)).all():
        raise UnsupportedModelError(
            f"obx's copy gives other probabilities than the calibrated model. {WITHOUT_PROOFS}"
        )
