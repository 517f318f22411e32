"""Asking a pipeline's own classifier, without waiting for the steps before it.

A step takes milliseconds however few the rows are, which is most of the time of one row's reasons.
obx's copy of the steps gives the same columns far sooner.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from obx.base.caching import cached_property
from obx.base.errors import ModelError
from obx.models.importers.replay import Replay
from obx.models.model import Decision
from obx.models.pipeline.columns import TracedColumn, TracedTable
from obx.space.attributes import Instance


@dataclass(frozen=True, eq=False)
class Shortcut:
    """The `table` is what the steps give the `classifier`. The shortcut is taken only if it gives
    just what the `whole` model does on the `probes`, to the last bit."""

    whole: Replay
    classifier: Any
    table: TracedTable
    probes: Sequence[Instance]

    def __call__(self, instances: Sequence[Instance]) -> list[Decision]:
        return self._replay.decisions(instances)

    @cached_property
    def _replay(self) -> Replay:
        with suppress(ModelError):
            columns = [column.numeric().saturated() for column in self.table.columns]
            feed = _EncodedFeed(columns, self.table.dtype)
            direct = replace(self.whole, model=self.classifier, feed=feed)
            if direct.decisions(self.probes) == self.whole.decisions(self.probes):
                return direct
        return self.whole


@dataclass(frozen=True, eq=False)
class _EncodedFeed:
    columns: Sequence[TracedColumn]
    dtype: Any

    def __call__(self, instances: Sequence[Instance]) -> Any:
        keys = list(zip(*instances, strict=True))
        values = [column.values(keys[column.source.position]) for column in self.columns]
        return np.array(values, self.dtype).T
