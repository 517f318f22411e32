"""The backends of an ensemble of trees, and of a single tree."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from obx.backends.backend import ClassRegions, WeightedTest
from obx.backends.misfits import lost_missing_code, thresholds_outside
from obx.backends.monotone import VISIBLE_LOSSES, OrderedPairs
from obx.backends.pairs import ModelOfPairs, Pairs, changing_from, class_pairs
from obx.backends.raw_scores.trees import TreeScores
from obx.backends.step_losses import StepLosses
from obx.base.deadline import Deadline, Undecided
from obx.models.forms import LEAF, Ensemble, Indices
from obx.models.model import Model
from obx.prove.circuits import TreeProver
from obx.prove.ensembles.prover import EnsembleProver
from obx.prove.prover import Prover
from obx.space.attributes import Instance
from obx.space.cells import Cells
from obx.space.formulas import ALWAYS, Formula, all_of, any_of, negation
from obx.space.population import Population
from obx.space.space import Space

_WEIGHT_OF_A_ROOT = 1 << 30


def trees_backend(model: Model, form: Ensemble) -> "EnsembleBackend":
    return TreeBackend(model, form) if len(form.roots) == 1 else EnsembleBackend(model, form)


@dataclass(frozen=True)
class EnsembleBackend:
    model: Model
    form: Ensemble

    proves = True
    predicts_exactly = True

    @property
    def ensemble(self) -> Ensemble | None:
        return self.form

    def prover(self, space: Space) -> Prover:
        return EnsembleProver(self.model, space, self.form)

    def class_regions(self) -> Iterable[ClassRegions]:
        raise Undecided("an ensemble is too large to be written as formulas")

    def class_changes(self, pairs: Pairs, classes: Collection[int]) -> ModelOfPairs:
        paired = side_by_side(self.form, self.form, pairs.space, pairs.copies)
        return changing_from(self.model, paired, classes)

    def score_losses(self, pairs: OrderedPairs, deadline: Deadline) -> Iterator[Instance]:
        form = self.form
        scores = form.scores if form.graded is None else form.graded
        for weights in pairs.sums_that_must_rise(form.link):
            leaf_values = scores[:, list(weights)] @ list(weights.values())
            losses = StepLosses(form, pairs.pairs, leaf_values, deadline)
            for step in pairs.steps(form.cells):
                yield from self._losses_in_step(pairs, losses, step, deadline)

    def weighted_tests(self) -> Iterator[WeightedTest]:
        """A test's weight halves at each level of a tree."""
        form = self.form
        weights = np.zeros(len(form.tests), dtype=np.int64)
        level, weight = form.roots, _WEIGHT_OF_A_ROOT
        while level.size:
            splits = level[form.test[level] != LEAF]
            np.add.at(weights, form.test[splits], weight)
            level = np.concatenate([form.left[splits], form.right[splits]])
            weight //= 2
        for (position, values), total in zip(form.tests, weights.tolist(), strict=True):
            yield WeightedTest(position, values, total)

    def as_trees(self, cells: Mapping[int, Cells], rows: Population) -> Ensemble:
        return self.form

    def raw_scores(self, typical: Sequence[Instance]) -> TreeScores:
        return TreeScores(self.form)

    def misfits(self, data: Population | None) -> Iterator[str]:
        yield from lost_missing_code(self.model, self.form, data)
        yield from thresholds_outside(self.model, self.form, data)

    def _losses_in_step(
        self,
        pairs: OrderedPairs,
        losses: StepLosses,
        step: list[Formula],
        deadline: Deadline,
    ) -> Iterator[Instance]:
        space = pairs.space
        box = space.bounding_box(all_of(step))
        # The smallest comes first, since it alone is needed for a proof.
        for least in 0.0, *VISIBLE_LOSSES:
            losing = losses.above(least, box)
            if losing is None:
                return
            model = replace(self.model, classes=(False, True), form=losing)
            found = trees_backend(model, losing).prover(space).find(step, {1}, deadline, pairs.near)
            if found is None:
                return
            yield found


class TreeBackend(EnsembleBackend):
    """One tree is small enough to be written as formulas, for the SAT solver."""

    @property
    def ensemble(self) -> None:
        return None

    def prover(self, space: Space) -> Prover:
        return TreeProver(self.model, space, self.form)

    def class_regions(self) -> Iterator[ClassRegions]:
        yield ClassRegions(self._class_formulas())

    def class_changes(self, pairs: Pairs, classes: Collection[int]) -> ModelOfPairs:
        formulas = self._class_formulas()
        return pairs.leaving(self.model, [formulas[own] for own in classes])

    def _class_formulas(self) -> list[Formula]:
        """For each class, the paths that end in it."""
        tree = self.form
        paths: list[list[Formula]] = [[] for _ in self.model.classes]
        pending: list[tuple[int, Formula]] = [(int(tree.roots[0]), ALWAYS)]
        while pending:
            node, path = pending.pop()
            if tree.test[node] == LEAF:
                (predicted,) = tree.decide(np.array([[node]]))
                paths[predicted].append(path)
            else:
                goes_left = tree.space.within(*tree.tests[tree.test[node]])
                pending.append((tree.left[node], all_of([path, goes_left])))
                pending.append((tree.right[node], all_of([path, negation(goes_left)])))
        return list(map(any_of, paths))


def side_by_side(
    first: Ensemble, second: Ensemble, space: Space, copies: Mapping[int, int]
) -> Ensemble:
    """Two ensembles as one model of pairs. The second reads the `copies` of attributes."""
    nodes, trees, class_count = len(first.test), len(first.roots), len(first.base)
    first_classes, second_classes = np.array(class_pairs(class_count)).T

    def joined(of_first: Indices, of_second: Indices, offset: int) -> Indices:
        return np.concatenate([of_first, np.where(of_second == LEAF, LEAF, of_second + offset)])

    def decide(leaves: Indices) -> Indices:
        by_first = first.decide(leaves[:, :trees])
        by_second = second.decide(leaves[:, trees:] - nodes)
        return by_first * class_count + by_second

    second_tests = [(copies.get(position, position), values) for position, values in second.tests]
    bases = np.array([first.base, second.base], dtype=np.float64)
    rounding_of_bases = float(np.abs(bases).max()) * 2**-50
    exact = None
    if first.exact is not None and second.exact is not None:
        exact = np.append(first.exact, second.exact)
    return Ensemble(
        space=space,
        roots=joined(first.roots, second.roots, nodes),
        test=joined(first.test, second.test, len(first.tests)),
        left=joined(first.left, second.left, nodes),
        right=joined(first.right, second.right, nodes),
        tests=[*first.tests, *second_tests],
        scores=np.concatenate([first.scores[:, first_classes], second.scores[:, second_classes]]),
        base=bases[0, first_classes] + bases[1, second_classes],
        tolerance=first.tolerance + second.tolerance + rounding_of_bases,
        decide=decide,
        exact=exact,
    )
