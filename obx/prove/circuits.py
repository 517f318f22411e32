"""Rule classifiers and single trees: the prediction is one more literal for the SAT solver."""

from abc import abstractmethod
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

from obx.base.deadline import Deadline
from obx.models.model import Model
from obx.models.rules import Rule
from obx.prove.prover import Prover, distinctions_in
from obx.solvers.sat import FALSE, TRUE
from obx.space.attributes import Instance
from obx.space.formulas import Formula
from obx.space.space import Space
from obx.space.valuesets import ValueSet

if TYPE_CHECKING:
    from obx.models.forms import Ensemble


class CircuitProver(Prover):
    def __init__(self, model: Model, space: Space) -> None:
        super().__init__(model, space)
        self._class_literals: dict[frozenset[int], int] = {}

    @abstractmethod
    def _encode(self, classes: frozenset[int], deadline: Deadline) -> int:
        """A literal that can be true of exactly the instances that get one of the classes."""

    def find(
        self,
        constraints: Sequence[Formula],
        classes: Collection[int],
        deadline: Deadline,
        near: Instance | None = None,
    ) -> Instance | None:
        wanted = frozenset(classes)
        if wanted not in self._class_literals:
            self._class_literals[wanted] = self._encode(wanted, deadline)
        literals = [self._class_literals[wanted], *map(self.instances.literal, constraints)]
        return self.instances.solve(literals, deadline, near)


class RuleProver(CircuitProver):
    def __init__(self, model: Model, space: Space, rule: Rule) -> None:
        super().__init__(model, space)
        self._rule = rule

    def distinctions(self, position: int) -> Sequence[ValueSet] | None:
        return distinctions_in([self._rule.formula], position)

    def _encode(self, classes: frozenset[int], deadline: Deadline) -> int:
        true = self.instances.literal(self._rule.formula)
        return self.instances.any_of([true if wanted else -true for wanted in sorted(classes)])


class TreeProver(CircuitProver):
    def __init__(self, model: Model, space: Space, tree: "Ensemble") -> None:
        super().__init__(model, space)
        self._tree = tree

    def distinctions(self, position: int) -> Sequence[ValueSet] | None:
        return [values for tested, values in self._tree.tests if tested == position]

    def _encode(self, classes: frozenset[int], deadline: Deadline) -> int:
        """A node's literal says that the way down from it ends in one of the classes."""
        from obx.models.forms import LEAF

        tree, sat = self._tree, self.instances.sat
        leaves = (tree.test == LEAF).nonzero()[0]
        decided = zip(leaves.tolist(), tree.decide(leaves[:, None]).tolist(), strict=True)
        reaches = {leaf: TRUE if predicted in classes else FALSE for leaf, predicted in decided}
        tests, lefts, rights = tree.test.tolist(), tree.left.tolist(), tree.right.tolist()
        for node in reversed(range(len(tests))):
            if tests[node] == LEAF:
                continue
            left, right = reaches[lefts[node]], reaches[rights[node]]
            if left == right:
                reaches[node] = left
                continue
            reaches[node] = here = sat.variable()
            deadline.check()
            goes_left = self.instances.within(*tree.tests[tests[node]])
            sat.add([-here, -goes_left, left])
            sat.add([-here, goes_left, right])
            sat.add([-here, left, right])
        return reaches[int(tree.roots[0])]
