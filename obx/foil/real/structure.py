"""The base of the structures of real models. Facts become conditions, and the prover answers."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

from obx.base.deadline import Deadline
from obx.base.errors import QueryError
from obx.foil.structure import Fact, Partial, Structure
from obx.prove.prover import Prover
from obx.solvers.deletion import delete_needless
from obx.space.attributes import Instance
from obx.space.formulas import Formula, negation
from obx.space.spelling import spell_value


class ProvedStructure(Structure):
    """Give it every bound value with `read`, then call `choose_positive`, and then ask."""

    def __init__(self, prover: Prover) -> None:
        self._prover = prover
        self._space = prover.space
        self._rows: dict[str, Instance] = {}
        self._is_fitted: dict[Partial, bool] = {}
        self._conditions: dict[Fact, Formula] = {}
        self._classes: dict[bool, frozenset[int]] = {}

    @abstractmethod
    def read(self, given: Any, name: str) -> Partial: ...

    @abstractmethod
    def name(self, feature: int) -> str: ...

    @abstractmethod
    def _condition(self, feature: int, value: int) -> Formula:
        """The condition that an instance meets just when the feature has the value."""

    @abstractmethod
    def _features_of(self, instance: Instance) -> Partial:
        """The value of each feature in an instance."""

    def _near(self, partial: Partial | None) -> Instance | None:
        """An instance for the prover to stay close to: by default, the first row given."""
        return next(iter(self._rows.values()), None)

    def choose_positive(self, index: int | None) -> None:
        """Choose the class that Pos means. None asks for the default."""
        model = self._prover.model
        if index is None:
            index = self._default_positive()
        self._positive = model.classes[index]
        self._classes = {True: frozenset((index,)), False: self._prover.other_classes(index)}

    def _default_positive(self) -> int:
        """The second of two classes; of more, the one that the rows given all have."""
        model = self._prover.model
        if len(model.classes) == 2:
            return 1
        rows = list(self._rows.values())
        predicted = set(model.form.predict(rows)) if rows else set()
        if len(predicted) != 1:
            reason = "the rows have different ones" if predicted else "no whole row is given"
            raise QueryError(
                f"the model has {len(model.classes)} classes and {reason}; "
                "say which class Pos means, with positive= (--positive)"
            )
        return predicted.pop()

    def method(self) -> str:
        label = spell_value(self._positive)
        return f"learn AllPos and AllNeg from the model's prover, with Pos meaning {label}"

    def fits(self, partial: Partial, deadline: Deadline) -> bool:
        if partial not in self._is_fitted:
            self._is_fitted[partial] = super().fits(partial, deadline)
        return self._is_fitted[partial]

    def find(
        self,
        facts: Sequence[Fact],
        positive: bool | None,
        deadline: Deadline,
        near: Partial | None = None,
    ) -> Partial | None:
        instance = self._instance(self._formulas(facts), positive, deadline, self._near(near))
        return None if instance is None else self._features_of(instance)

    def irredundant(
        self,
        fixed: Sequence[Fact],
        candidates: Sequence[Fact],
        positive: bool | None,
        deadline: Deadline,
    ) -> list[Fact]:
        prover = self._prover
        near = self._near(None)
        given = self._formulas(fixed)
        formulas = self._formulas(candidates)
        classes = None if positive is None else self._classes[positive]
        order: Sequence[int] = range(len(formulas))
        if classes is not None:
            if self.unrestricted:
                needed = prover.irredundant(given, formulas, classes, deadline, near)
                return [candidates[index] for index in needed]
            order = prover.least_influential_first(formulas, classes, near)
        instances = prover.instances
        base = list(map(instances.literal, given))
        literals = list(map(instances.literal, formulas))

        def is_needless(rest: list[int], index: int) -> bool:
            # Many facts follow from the others, which takes no model to see.
            without_fact = [*base, *(literals[i] for i in rest), -literals[index]]
            if not instances.exists(without_fact, deadline):
                return True
            others = [*given, *(formulas[i] for i in rest), negation(formulas[index])]
            return classes is not None and prover.find(others, classes, deadline, near) is None

        return [candidates[i] for i in sorted(delete_needless(list(order), is_needless))]

    def _instance(
        self,
        formulas: list[Formula],
        positive: bool | None,
        deadline: Deadline,
        near: Instance | None,
    ) -> Instance | None:
        if positive is None:
            return self._prover.instances.find(formulas, deadline, near)
        return self._prover.find(formulas, self._classes[positive], deadline, near)

    def _formulas(self, facts: Sequence[Fact]) -> list[Formula]:
        conditions = self._conditions
        for fact in facts:
            if fact not in conditions:
                feature, value, equal = fact
                condition = self._condition(feature, value)
                conditions[fact] = condition if equal else negation(condition)
        return [conditions[fact] for fact in facts]
