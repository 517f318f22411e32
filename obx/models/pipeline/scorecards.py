"""optbinning's scorecards, as the steps and the models that obx knows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from obx.base.errors import Caveat
from obx.space.attributes import Attribute
from obx.space.conditions import shortened
from obx.space.space import Space
from obx.space.spelling import spell_value


@dataclass(frozen=True)
class ScorecardBins:
    """A scorecard's binning, as the step before its linear model."""

    scorecard: Any

    @property
    def process(self) -> Any:
        return self.scorecard.binning_process_

    @property
    def variable_names(self) -> Any:
        return self.process.variable_names

    def transform(self, rows: Any) -> Any:
        card = self.scorecard
        return card._transform(rows, None, card._metric_special, card._metric_missing)


class ScorecardPoints(ScorecardBins):
    """A scorecard as a regressor of its points. It is also the step that gives the points of each
    variable, which may be rounded, and so are no function of the card's probability."""

    @property
    def width(self) -> int:
        return len(self.process.get_support(names=True))

    @property
    def feature_names_in_(self) -> Any:
        return self.variable_names

    def predict(self, rows: Any) -> Any:
        return self.scorecard.score(rows)

    def transform(self, rows: Any) -> Any:
        bins = self.scorecard._transform(rows, "indices", "empirical", "empirical")
        table = self.scorecard.table()
        names = self.process.get_support(names=True)
        points = (table.Points[table.Variable == name].to_numpy()[bins[name]] for name in names)
        return np.column_stack(list(points))


def special_codes_by_column(steps: Sequence[Any]) -> dict[str, dict[Any, str | None]]:
    """Nothing, unless a model's first step is a binning."""
    first = steps[0] if steps else None
    binnings = getattr(getattr(first, "process", first), "_binned_variables", {})
    return {name: special_codes(binning) for name, binning in binnings.items()}


def undeclared_codes(steps: Sequence[Any], space: Space) -> Iterator[Caveat]:
    """A caveat if the specification takes some of a binning's codes for amounts."""
    by_name = special_codes_by_column(steps)
    undeclared = [
        f"{attribute.name} = {spell_value(float(code))}"
        for attribute in space.plain
        for code in by_name.get(attribute.name, ())
        if attribute.is_numeric and _is_an_amount(attribute, code)
    ]
    if undeclared:
        listed = shortened(", ".join(undeclared))
        yield Caveat("model", f"the model sets apart {listed}; declare such a code “special”")


def _is_an_amount(attribute: Attribute, code: Any) -> bool:
    if isinstance(code, str) or not np.isfinite(code):
        return False
    key = attribute.key(code)
    return attribute.value(key) == code and key in attribute.regular


def special_codes(binning: Any) -> dict[Any, str | None]:
    """The values that have bins of their own. They come as a list, or in named groups."""
    codes = binning.special_codes
    if codes is None:
        return {}
    groups = codes.items() if isinstance(codes, dict) else [(None, own) for own in codes]
    return {code: name for name, group in groups for code in np.array(group, object).ravel()}
