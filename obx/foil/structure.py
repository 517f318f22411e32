"""What the engine needs to know of a model: its structure, as in §3 of the ExplAIner paper."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

from obx.base.deadline import Deadline
from obx.base.errors import Caveat
from obx.solvers.sat import Sat

# A value of each feature, or None where it is undefined.
Partial = tuple[int | None, ...]

# A feature, a value, and whether the feature has that value or some other one.
Fact = tuple[int, int, bool]

# One feature of a partial instance that a SAT solver chooses: a literal for each value that it may
# have, with None for undefined. Exactly one of the literals is true.
Slot = Mapping[int | None, int]

# The values of the variables that have one.
Bindings = Mapping[str, Partial]


def facts_of(partial: Partial) -> list[Fact]:
    return [(feature, value, True) for feature, value in enumerate(partial) if value is not None]


def meets(instance: Partial, fact: Fact) -> bool:
    feature, value, equal = fact
    return (instance[feature] == value) == equal


class Structure(ABC):
    """A model whose features have finitely many values; one is made for each query.

    In the methods, `positive` is the class that an instance is to have, and None stands for any.

    A **conflict** of a partial instance is a bit set of its features, of which every part that
    rules the class out must keep one. The features where an instance of the class differs from the
    partial instance are such a set.
    """

    dimension: int

    # Whether every string of 0s and 1s is an instance, and nothing else is.
    boolean = False
    # Whether every choice of values is fitted by some instance.
    unrestricted = True
    # Whether all the instances that fit a full partial instance have one class.
    decisive = True
    # An instance that answers are likely to be compared with, to generalise what is learnt.
    anchor: Partial | None = None

    @abstractmethod
    def values(self, feature: int) -> Sequence[int]: ...

    @abstractmethod
    def show(self, partial: Partial) -> Any:
        """A partial instance as users see it."""

    @abstractmethod
    def find(
        self,
        facts: Sequence[Fact],
        positive: bool | None,
        deadline: Deadline,
        near: Partial | None = None,
    ) -> Partial | None:
        """An instance of the class that meets the facts, preferably one much like `near`."""

    @abstractmethod
    def irredundant(
        self,
        fixed: Sequence[Fact],
        candidates: Sequence[Fact],
        positive: bool | None,
        deadline: Deadline,
    ) -> list[Fact]:
        """Given that all the facts rule the class out, a minimal part of `candidates` that does."""

    @abstractmethod
    def method(self) -> str:
        """How AllPos and AllNeg are decided, for a plan."""

    def fits(self, partial: Partial, deadline: Deadline) -> bool:
        return self.unrestricted or self.find(facts_of(partial), None, deadline) is not None

    def reaches(self, partial: Partial, positive: bool, deadline: Deadline) -> bool:
        return self.find(facts_of(partial), positive, deadline) is not None

    def conflict(
        self, kept: Sequence[Fact], ceiling: Partial, positive: bool | None, deadline: Deadline
    ) -> int | None:
        """A small conflict of `ceiling` that has no feature of the facts `kept` from it.

        There is none if those facts rule the class out.
        """
        instance = self.find(kept, positive, deadline, ceiling)
        if instance is None:
            return None
        closest = self.closest(instance, ceiling, positive, deadline)
        return sum(1 << fact[0] for fact in facts_of(ceiling) if not meets(closest, fact))

    def closest(
        self, instance: Partial, goal: Partial, positive: bool | None, deadline: Deadline
    ) -> Partial:
        """Move an instance towards `goal`, feature by feature, for as long as it keeps its class.

        The set of features where the result agrees with `goal` is maximal.
        """
        facts = facts_of(goal)
        for fact in facts:
            if not meets(instance, fact):
                kept = [other for other in facts if meets(instance, other)]
                instance = self.find([*kept, fact], positive, deadline, goal) or instance
        return instance

    def encode(
        self, sat: Sat, slots: Sequence[Slot], positive: bool, wanted: bool, deadline: Deadline
    ) -> int | None:
        """A literal that can be true just when the partial instance in `slots` reaches the class.

        If `wanted` is false, it can be true just when the class is not reached. A structure with no
        such encoding returns None, and the engine then learns clauses from `find`.
        """
        return None

    def conflicts(self, partial: Partial, positive: bool) -> list[int] | None:
        """Enough conflicts that any part of `partial` with a feature of each rules the class out.

        A structure that cannot list them returns None, and the engine then learns them from `find`.
        """
        return None

    def caveats(self, deadline: Deadline) -> list[Caveat]:
        return []
