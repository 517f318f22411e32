"""Results as plain data: instances are keys, classes are positions in `Model.classes`."""

from dataclasses import dataclass
from typing import Literal

from obx.ontology.terms import Term
from obx.space.attributes import Instance
from obx.space.formulas import Formula, Within

Status = Literal["explained", "needs_conditions", "needs_excluded", "unknown"]
Reason = Literal[
    "proved", "counterexample", "row_not_covered", "no_instance", "timeout", "undecided"
]


@dataclass(frozen=True)
class Conjunction:
    """Terms and conditions; `formula` is all of them. If the search was cut short, some may be
    needless, and `unsettled` says why."""

    terms: tuple[Term, ...]
    conditions: tuple[Within, ...]
    formula: Formula
    best: bool
    unsettled: str | None = None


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


@dataclass(frozen=True)
class Verification:
    """`unmet` are the parts of the query that the row lacks. With data, so many `rows` meet the
    query and so many of those are `agreeing` with the class."""

    predicted: int
    reason: Reason
    instance: Instance | None = None
    counterexample: Instance | None = None
    unmet: tuple[str, ...] = ()
    unsettled: str | None = None
    rows: int | None = None
    agreeing: int | None = None

    @property
    def is_real(self) -> bool:
        """Whether the counterexample is a row of the data."""
        return self.rows != self.agreeing and self.counterexample is not None


@dataclass(frozen=True)
class Counterfactual:
    """`other` is the changed instance; `minimum` says that no fewer changes would do.

    Unless it `is_priced`, its `cost` is the number of changes. Only the `movable` attributes were
    allowed to change. Those that are `held` would have been too, were they not missing.
    """

    instance: Instance
    predicted: int
    target: int | None
    status: Literal["found", "impossible", "unknown"]
    other: Instance | None = None
    minimum: bool = False
    unsettled: str | None = None
    is_priced: bool = False
    cost: float | None = None
    lower_bound: float = 0
    cheapest: bool = False
    alternatives: tuple["Counterfactual", ...] = ()
    movable: tuple[int, ...] = ()
    held: tuple[int, ...] = ()
    margin: float = 0.0

    @property
    def changed(self) -> list[int]:
        return [p for p, key in enumerate(self.other or ()) if key != self.instance[p]]


@dataclass(frozen=True)
class Sensitivity:
    """Whether some attributes alone can change a decision; None if that was not decided."""

    positions: tuple[int, ...]
    can_change: bool | None
    pair: tuple[Instance, Instance] | None = None
    unsettled: str | None = None
