"""A real model whose features are its attributes.

An attribute's values are its cells, each known by its first key. Every category is a cell of its
own, and so is every value that the query is given, so comparisons with those are exact.
"""

from collections import Counter
from collections.abc import Sequence
from typing import Any, cast

from obx.base.deadline import Deadline
from obx.base.errors import Caveat, QueryError
from obx.foil.real.structure import ProvedStructure
from obx.foil.structure import Fact, Partial, facts_of
from obx.prove.prover import Prover, distinctions_in
from obx.prove.witnesses import nearest_key, roundings
from obx.space.attributes import Instance, Value
from obx.space.cells import Cells
from obx.space.formulas import ALWAYS, Formula, Within
from obx.space.spelling import spell_name
from obx.space.valuesets import MISSING, ValueSet
from obx.tables.rows import read_instance, read_key

# An attribute that is computed with has a cell for each value, if there are no more than this.
MAX_LISTED_VALUES = 256

# A cell that starts this close to zero is shown by a value up to 1, not by a tiny one.
_NEARLY_ZERO = 1e-30


class AttributeStructure(ProvedStructure):
    def __init__(self, prover: Prover) -> None:
        super().__init__(prover)
        self.dimension = len(self._space.attributes)
        self.unrestricted = not self._space.assumptions
        # For each attribute, its values in the partial instances that the query is given.
        self._given: list[Partial] = [()] * self.dimension
        self._cells: dict[int, Cells | None] = {}
        self._times_in_conflict: Counter[int] = Counter()

    def read(self, given: Any, name: str) -> Partial:
        """A whole row, or a mapping that names some attributes and nothing else."""
        partial = self._read_some_attributes(given)
        if partial is None:
            partial = self._rows[name] = read_instance(self._space, given)
            self._is_fitted[partial] = True
            self.anchor = self.anchor or partial
        self._note_given(partial)
        return partial

    def name(self, feature: int) -> str:
        return spell_name(self._space.attributes[feature].name)

    def values(self, feature: int) -> Sequence[int]:
        cells = self._cells_of(feature)
        if cells is None:
            raise QueryError(
                f"the model or an assumption computes with {self.name(feature)}, which has more "
                f"than {MAX_LISTED_VALUES} values, so a variable cannot range over them all; keep "
                "each variable within a row, as in x ⊆ u, or use why_not for the least change"
            )
        return cells.starts

    def show(self, partial: Partial) -> dict[str, Value]:
        attributes = self._space.attributes
        return {
            attributes[feature].name: attributes[feature].value(self._example(feature, key))
            for feature, key in enumerate(partial)
            if key is not None
        }

    def reaches(self, partial: Partial, positive: bool, deadline: Deadline) -> bool:
        if self._prover.uses_branch_and_bound and self.unrestricted and None not in partial:
            (predicted,) = self._prover.model.form.predict([cast(Instance, partial)])
            return predicted in self._classes[positive]
        # Unlike `find`, this needs no cells, so a plain AXp never cuts any.
        formulas = self._formulas(facts_of(partial))
        return self._instance(formulas, positive, deadline, self._near(None)) is not None

    def conflict(
        self, kept: Sequence[Fact], ceiling: Partial, positive: bool | None, deadline: Deadline
    ) -> int | None:
        row = self._near(ceiling)
        if positive is None or row is None or not self._prover.uses_branch_and_bound:
            return super().conflict(kept, ceiling, positive, deadline)
        held = [feature for feature, _, _ in kept]
        others = [f for f, key in enumerate(ceiling) if key is not None and f not in held]
        # Attributes that were most often in a conflict go back to the row's value first, so that
        # each conflict is unlike those before it.
        others.sort(key=self._times_in_conflict.__getitem__, reverse=True)
        classes = self._classes[positive]
        changed = self._prover.few_changes(row, row, held, others, classes)
        if changed is None:
            found = self._instance(self._formulas(kept), positive, deadline, row)
            if found is None:
                return None
            changed = self._prover.few_changes(found, row, held, others, classes)
        if changed is None:
            return super().conflict(kept, ceiling, positive, deadline)
        self._times_in_conflict.update(changed)
        return sum(1 << feature for feature in changed)

    def caveats(self, deadline: Deadline) -> list[Caveat]:
        return [*self._prover.model.caveats, *self._space.caveats]

    def _read_some_attributes(self, given: Any) -> Partial | None:
        """None unless this is a mapping that names only attributes, and not all of them."""
        positions = self._space.positions
        is_mapping = hasattr(given, "items") and not hasattr(given, "columns")
        if not is_mapping or len(given) >= len(positions):
            return None
        values = dict(given.items())
        if not values.keys() <= positions.keys():
            return None
        return tuple(
            read_key(attribute, values[attribute.name]) if attribute.name in values else None
            for attribute in self._space.attributes
        )

    def _note_given(self, partial: Partial) -> None:
        self._given = [(*keys, key) for keys, key in zip(self._given, partial, strict=True)]

    def _condition(self, feature: int, value: int) -> Formula:
        cell = self._cell(feature, value)
        domain = self._space.attributes[feature].domain
        return ALWAYS if cell.edges == domain.edges else Within(feature, cell, domain)

    def _features_of(self, instance: Instance) -> Partial:
        return tuple(
            [
                key if key in self._given[feature] else self._first_key(feature, key)
                for feature, key in enumerate(instance)
            ]
        )

    def _near(self, partial: Partial | None) -> Instance | None:
        """The partial instance, completed from the first row given, or else with plain values."""
        row = super()._near(partial)
        if partial is None or partial == row:
            return row
        others = row or self._space.plain_instance
        pairs = zip(partial, others, strict=True)
        return tuple(other if key is None else key for key, other in pairs)

    def _first_key(self, feature: int, key: int) -> int:
        cells = self._cells_of(feature)
        return key if cells is None else cells.starts[cells.index(key)]

    def _cell(self, feature: int, key: int) -> ValueSet:
        cells = None if key in self._given[feature] else self._cells_of(feature)
        return ValueSet((key, key + 1)) if cells is None else cells.values(cells.index(key))

    def _example(self, feature: int, key: int) -> int:
        """A value of the cell that is short to write and close to the row's."""
        if key in self._given[feature]:
            return key
        attribute = self._space.attributes[feature]
        cell = self._cell(feature, key)
        row = self._near(None)
        nearest = nearest_key(cell, row[feature] if row else 0)
        if attribute.kind != "real" or nearest == MISSING:
            return nearest
        edge = attribute.number(nearest)
        tolerance = abs(edge) / 20 if abs(edge) > _NEARLY_ZERO else 1
        for rounded in roundings(attribute, edge):
            if rounded in cell and abs(attribute.number(rounded) - edge) <= tolerance:
                return rounded
        return nearest

    def _cells_of(self, feature: int) -> Cells | None:
        """The attribute's cells, or None if it has too many values to list.

        That happens when the model or an assumption computes with it, since no coarser cells then
        decide the class and the assumptions.
        """
        if feature not in self._cells:
            self._cells[feature] = self._cut(feature)
        return self._cells[feature]

    def _cut(self, feature: int) -> Cells | None:
        attribute = self._space.attributes[feature]
        assumed = distinctions_in([a.formula for a in self._space.assumptions], feature)
        tested = self._prover.distinctions(feature)
        if attribute.is_numeric and assumed is not None and tested is not None:
            given = [ValueSet.of(key) for key in self._given[feature] if key is not None]
            return Cells.cut(attribute.domain, [*assumed, *tested, *given])
        if attribute.is_numeric and attribute.domain.present.size > MAX_LISTED_VALUES:
            return None
        return Cells(attribute.domain, tuple(attribute.domain.keys()))
