"""The raw scores of any model, as the model itself gives them. The mean is over a fixed sample of
the donors, unless they have few different values."""

from collections.abc import Sequence
from itertools import chain, compress
from typing import NamedTuple

import numpy as np
from scipy.special import logit

from obx.models.forms import Floats
from obx.models.model import Model
from obx.space.attributes import Instance
from obx.space.donors import Donation, Donors, given
from obx.space.population import Mask

_MOST_DONORS = 100
# A wide table has fewer, so that one row's questions to the model hold about so many cells.
_LEAST_DONORS, _CELLS_OF_A_ROW = 4, 4_000_000
# The log-odds of a probability that is nearer to 0 or 1 are mostly rounding.
_LEAST_PROBABILITY = 1e-7


class Sample(NamedTuple):
    donations: list[Donation]
    shares: Floats


class SampledScores:
    """A probability is taken as log-odds, in which a booster's or a linear model's factors add up.
    But if it is 0 or 1 for one of the `typical` rows, it counts votes, and stays as it is."""

    def __init__(self, model: Model, typical: Sequence[Instance]) -> None:
        self._model = model
        affordable = _CELLS_OF_A_ROW // len(model.space.attributes) ** 2
        self._sample_size = max(_LEAST_DONORS, min(_MOST_DONORS, affordable))
        self._takes_log_odds = False
        if model.scored_by == "predict_proba":
            self._takes_log_odds = not np.isin(
                (model.response or model.scores)(typical), (0, 1)
            ).any()

    def of(self, instances: Sequence[Instance]) -> Floats:
        model = self._model
        if model.response:
            return self._of_bands(model.response(instances), model.cuts)
        scores = model.scores(instances).astype(np.float64)
        if scores.shape[1] > 2:
            return np.log(scores.clip(_LEAST_PROBABILITY)) if self._takes_log_odds else scores
        return self._of_bands(scores[:, 1], model.cuts or (0.5,))

    def prepare(self, donors: Donors) -> Sample:
        kept = donors.thinned(self._sample_size)
        return Sample(list(kept), kept.rows / kept.rows.sum())

    def mean_changes(
        self, instances: Sequence[Instance], donors: Sequence[Sample], wanted: Mask
    ) -> Floats:
        changes = np.zeros((*wanted.shape, len(self._model.classes)))
        # A library may round otherwise in another batch, so each row has a batch of its own.
        for instance, is_wanted, own_changes in zip(instances, wanted, changes, strict=True):
            if is_wanted.any():
                samples = list(compress(donors, is_wanted))
                own_changes[is_wanted] = self._mean_changes(instance, samples)
        return changes

    def _mean_changes(self, instance: Instance, samples: Sequence[Sample]) -> list[Floats]:
        donations = chain.from_iterable(sample.donations for sample in samples)
        scores = self.of([instance, *(given(instance, donation) for donation in donations)])
        ends = np.cumsum([len(sample.donations) for sample in samples])
        changes = np.split(scores[1:] - scores[0], ends[:-1])
        return [sample.shares @ own for sample, own in zip(samples, changes, strict=True)]

    def _of_bands(self, response: Floats, cuts: Sequence[float]) -> Floats:
        """Each band leads the one below by how far the response is above the cut between them."""
        beyond = self._stretched(response)[:, None] - self._stretched(np.array(cuts))
        return np.cumsum(np.insert(beyond, 0, 0, axis=1), axis=1)

    def _stretched(self, response: Floats) -> Floats:
        response = response.astype(np.float64)
        if not self._takes_log_odds:
            return response
        return logit(response.clip(_LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY))
