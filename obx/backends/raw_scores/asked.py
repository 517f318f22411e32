"""The raw scores of any model, as the model itself gives them when it is asked."""

from collections.abc import Sequence

import numpy as np
from scipy.special import logit

from obx.models.forms import Floats
from obx.models.model import Model
from obx.space.attributes import Instance


class AskedScores:
    """A probability is taken as log-odds, in which a booster's or a linear model's factors add up.
    But if it is 0 or 1 for one of the `typical` rows, it counts votes, and stays as it is."""

    exact_means = None

    def __init__(self, model: Model, typical: Sequence[Instance]) -> None:
        self._model = model
        self._takes_log_odds = False
        if model.scored_by == "predict_proba":
            probabilities = (model.response or model.scores)(typical)
            self._takes_log_odds = not np.isin(probabilities, (0, 1)).any()

    def of(self, instances: Sequence[Instance]) -> Floats:
        model = self._model
        if model.response:
            return self._of_bands(model.response(instances), model.cuts)
        scores = model.scores(instances)
        if scores.shape[1] == 2:
            return self._of_bands(scores[:, 1], model.cuts or (0.5,))
        return np.log(_off_the_ends(scores)) if self._takes_log_odds else scores.astype(np.float64)

    def _of_bands(self, response: Floats, cuts: Sequence[float]) -> Floats:
        """Each band leads the one below by how far the response is above the cut between them."""
        beyond = self._stretched(response)[:, None] - self._stretched(np.array(cuts))
        return np.cumsum(np.insert(beyond, 0, 0, axis=1), axis=1)

    def _stretched(self, response: Floats) -> Floats:
        return logit(_off_the_ends(response)) if self._takes_log_odds else response.astype(float)


def _off_the_ends(probabilities: Floats) -> Floats:
    """In float64, with 0 and 1 moved to the nearest numbers that the library could have given."""
    limits = np.finfo(probabilities.dtype)
    return probabilities.astype(np.float64).clip(float(limits.tiny), 1 - float(limits.epsneg))
