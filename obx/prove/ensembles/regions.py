"""A row's pins and terms, generalised in the compiled core.

The trees are compiled over cells that the specification's own sets do not cut, so a formula without
arithmetic is exact there. Whatever the core finds then needs no check.
"""

from array import array
from collections.abc import Collection, Iterable, Sequence

from obx.base.caching import BoundedCache
from obx.models.forms import Ensemble
from obx.native.generalising import CellTerm, Region, RivalGoal, RivalGoals
from obx.prove.ensembles.formulas import program_of
from obx.prove.ensembles.scores import ScoreDifference
from obx.prove.goals import Goal, goals_for
from obx.space.arithmetic import expanded
from obx.space.attributes import Instance
from obx.space.formulas import Atom, Comparison, Formula, OtherCodes, Within, atoms, negation
from obx.space.space import Space
from obx.space.valuesets import ValueSet

# The core cannot be interrupted, so it hands a row back after this long.
_MOST_SECONDS = 0.25
# The core builds each question anew. With more terms, an incremental SAT solver is quicker.
_MOST_TERMS = 200
_REMEMBERED_TERMS = 20_000
_REMEMBERED_GOALS = 16


class CompiledRegions:
    """`formulas` are those that rows' terms will be made of."""

    def __init__(self, ensemble: Ensemble, space: Space, formulas: Iterable[Formula]) -> None:
        self._space = space
        self._assumed = [assumption.formula for assumption in space.assumptions]
        every_atom = (atom for f in (*formulas, *self._assumed) for atom in _expanded_atoms(f))
        sets = {(atom.position, atom.values) for atom in every_atom if isinstance(atom, Within)}
        self._ensemble = ensemble.cut_at(sets)
        self._cells = self._ensemble.cells
        self._exactness = BoundedCache(_REMEMBERED_TERMS)
        self._terms = BoundedCache(_REMEMBERED_TERMS)
        self._known_goals = BoundedCache(_REMEMBERED_GOALS)

    def generalise(
        self,
        row: Instance,
        rivals: Collection[int],
        given: Sequence[Formula],
        terms: Sequence[Formula],
        omission_order: Sequence[int],
        pins: Sequence[Within],
        seconds: float,
    ) -> Region | None:
        """None if the formulas are too many, or one of them is not exact."""
        granted = [*given, *self._assumed]
        formulas = [*granted, *terms]
        if len(formulas) > _MOST_TERMS or not all(map(self._is_exact, formulas)):
            return None
        compiled = list(map(self._term, formulas))
        return self._goals(frozenset(rivals)).generalise(
            given=compiled[: len(granted)],
            terms=compiled[len(granted) :],
            omission_order=omission_order,
            pins=[(pin.position, self._cells[pin.position].runs(pin.values)) for pin in pins],
            row=self._ensemble.point(row),
            seconds=min(seconds, _MOST_SECONDS),
        )

    def values(self, position: int, runs: Iterable[tuple[int, int]]) -> ValueSet:
        return self._cells[position].values_in(runs)

    def _is_exact(self, formula: Formula) -> bool:
        return self._exactness.value(
            formula, lambda: all(map(self._is_union_of_cells, _expanded_atoms(formula)))
        )

    def _is_union_of_cells(self, atom: Atom) -> bool:
        if not isinstance(atom, Within):
            return isinstance(atom, OtherCodes)
        runs = self._cells[atom.position].runs(atom.values)
        return self.values(atom.position, runs) == atom.values

    def _term(self, formula: Formula) -> CellTerm:
        return self._terms.value(formula, lambda: self._new_term(formula))

    def _new_term(self, formula: Formula) -> CellTerm:
        holds = array("d", program_of(formula, self._space, self._cells))
        fails = array("d", program_of(negation(formula), self._space, self._cells))
        return CellTerm(self._ensemble.compiled, holds, fails)

    def _goals(self, rivals: frozenset[int]) -> RivalGoals:
        return self._known_goals.value(rivals, lambda: self._new_goals(rivals))

    def _new_goals(self, rivals: frozenset[int]) -> RivalGoals:
        numeric_cells = [
            cells.index(attribute.domain.present.last) + 1 if attribute.is_numeric else 0
            for attribute, cells in zip(self._space.attributes, self._cells, strict=True)
        ]
        goals = goals_for(rivals, len(self._ensemble.base))
        return RivalGoals(
            self._ensemble.compiled, list(map(self._rival_goal, goals)), numeric_cells
        )

    def _rival_goal(self, goal: Goal) -> RivalGoal:
        differences = [ScoreDifference.of(self._ensemble, own.above, own.below) for own in goal]
        bounds = [(d.score, d.needed(own)) for d, own in zip(differences, goal, strict=True)]
        return RivalGoal(bounds, max((difference.margin for difference in differences), default=0))


def _expanded_atoms(formula: Formula) -> list[Atom]:
    """The atoms that the formula's program is written from."""
    expansions = (expanded(a) if isinstance(a, Comparison) else a for a in atoms(formula))
    return [atom for expansion in expansions for atom in atoms(expansion)]
