"""What the search for explanations finds. Instances are keys, and classes are positions.

It has no context and no wording, so workers can send it back and other searches can build on it.
"""

from dataclasses import dataclass
from typing import Literal

from obx.space.attributes import Instance
from obx.spec.conjunctions import Conjunction

Status = Literal["explained", "needs_conditions", "needs_excluded", "unknown"]


@dataclass(frozen=True)
class RowExplanations:
    """`unsettled` says why something was left unproved, if anything was."""

    instance: Instance
    predicted: int
    status: Status
    complete: bool = False
    conjunctions: tuple[Conjunction, ...] = ()
    counterexample: Instance | None = None
    unsettled: str | None = None
