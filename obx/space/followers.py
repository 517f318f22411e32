"""Columns that were filled in up the hierarchy follow the codes below them."""

from typing import NamedTuple

from obx.space.attributes import Instance
from obx.space.formulas import ALWAYS, Formula, Within, any_of, holds, negation


class Follower(NamedTuple):
    """A filled-in column above some codes that may change. If two instances differ in whether it
    `is_set`, the one that has it has its `cause`: one of those codes."""

    is_set: Within
    cause: Formula

    def beside(self, row: Instance) -> Formula:
        """What an instance must meet, to differ from the row only as it may."""
        if not holds(self.is_set, row):
            return any_of([negation(self.is_set), self.cause])
        return ALWAYS if holds(self.cause, row) else self.is_set
