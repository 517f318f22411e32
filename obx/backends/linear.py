"""The backend of a linear model."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction

from obx.backends.backend import ClassRegions, WeightedTest
from obx.backends.imitation import linear_as_trees
from obx.backends.misfits import saturated_probability
from obx.backends.monotone import VISIBLE_LOSSES, OrderedPairs, Weights
from obx.backends.pairs import ModelOfPairs, Pairs, changing_from, class_pairs
from obx.backends.raw_scores.linear import LinearScores
from obx.base.deadline import Deadline
from obx.models.forms import POSSIBLY, SURELY, Ensemble, Linear, Piece
from obx.models.model import Model
from obx.prove.instances import InstanceSolver
from obx.prove.linear import LinearProver
from obx.space.attributes import Instance
from obx.space.cells import Cells
from obx.space.curves import Curve, Line
from obx.space.formulas import Formula, Total, all_of
from obx.space.population import Population
from obx.space.space import Space
from obx.space.valuesets import ValueSet

_LEAST_POSITIVE_FLOAT = Fraction(1, 2**1074)


@dataclass(frozen=True)
class LinearBackend:
    model: Model
    form: Linear

    proves = True
    predicts_exactly = False
    ensemble = None

    def prover(self, space: Space) -> LinearProver:
        return LinearProver(self.model, space, self.form)

    def class_regions(self) -> Iterator[ClassRegions]:
        classes = range(len(self.model.classes))
        for certainty in SURELY, POSSIBLY:
            formulas = [
                all_of(self._leads(own, rival, certainty) for rival in classes if rival != own)
                for own in classes
            ]
            yield ClassRegions(formulas, are_sure=certainty == SURELY)

    def class_changes(self, pairs: Pairs, classes: Collection[int]) -> ModelOfPairs:
        return changing_from(self.model, _paired(self.form, pairs), classes)

    def score_losses(self, pairs: OrderedPairs, deadline: Deadline) -> Iterator[Instance]:
        for weights in pairs.sums_that_must_rise(self.form.link):
            # A loss counts only if rounding cannot account for it: so the first score is taken at
            # its lowest, and the second at its highest.
            curves = []
            for first, second in pairs.pairs.copies.items():
                if first in self.form.pieces:
                    attribute = pairs.space.attributes[first]
                    before = Curve(first, attribute, self._lines(first, weights, rounding=-1))
                    after = Curve(second, attribute, self._lines(first, weights, rounding=1))
                    curves += [before, -after]
            # The largest come first, since they make the clearest examples.
            for least in *map(Fraction, reversed(VISIBLE_LOSSES)), _LEAST_POSITIVE_FLOAT:
                asked = [*pairs.constraints(), Total(tuple(curves), least)]
                if found := InstanceSolver(pairs.space).find(asked, deadline, pairs.near):
                    yield found

    def weighted_tests(self) -> tuple[WeightedTest, ...]:
        return ()

    def as_trees(self, cells: Mapping[int, Cells], rows: Population) -> Ensemble:
        return linear_as_trees(self.form, cells, rows)

    def raw_scores(self, typical: Sequence[Instance]) -> LinearScores:
        return LinearScores(self.form)

    def misfits(self, data: Population | None) -> Iterator[str]:
        return saturated_probability(self.model, data)

    def _leads(self, own: int, rival: int, certainty: int) -> Formula:
        """The instances at which one class's score is `SURELY` or `POSSIBLY` above another's."""
        form = self.form

        def lines(position: int) -> Iterator[Line]:
            negative = ValueSet.between(form.space.attributes[position].domain.first - 1, -1)
            for piece in form.pieces[position]:
                slope, slope_error, offset = piece.lead(own, rival, certainty)
                if below_zero := piece.values & negative:
                    yield below_zero, slope - slope_error, offset
                if from_zero := piece.values - negative:
                    yield from_zero, slope + slope_error, offset

        curves = tuple(
            Curve(position, form.space.attributes[position], tuple(lines(position)))
            for position in form.pieces
        )
        # A `Total` allows a tie. Counting `base_error` twice rules that out of a sure lead.
        return Total(curves, form.base[rival] - form.base[own] - 2 * certainty * form.base_error)

    def _lines(self, position: int, weights: Weights, rounding: int) -> tuple[Line, ...]:
        """What an attribute adds to a sum, with its rounding error added or taken off."""
        return tuple(
            (
                piece.values,
                _weighted(piece.slopes, weights),
                _weighted(piece.offsets, weights) + rounding * piece.offset_error,
            )
            for piece in self.form.pieces[position]
        )


def _weighted(scores: Sequence[Fraction], weights: Weights) -> Fraction:
    return sum((weight * scores[own] for own, weight in weights.items()), Fraction(0))


def _paired(form: Linear, pairs: Pairs) -> Linear:
    """The linear model of both instances of a pair."""
    class_count = len(form.base)
    predictions = class_pairs(class_count)

    def added(scores: Sequence[Fraction], in_first: bool, in_second: bool) -> tuple[Fraction, ...]:
        return tuple(in_first * scores[a] + in_second * scores[b] for a, b in predictions)

    def counted(pieces: Sequence[Piece], in_first: bool, in_second: bool) -> tuple[Piece, ...]:
        times = in_first + in_second
        return tuple(
            Piece(
                piece.values,
                added(piece.slopes, in_first, in_second),
                added(piece.offsets, in_first, in_second),
                times * piece.slope_error,
                times * piece.offset_error,
            )
            for piece in pieces
        )

    def predict(joined: Sequence[Instance]) -> list[int]:
        both = (form.predict(pairs.split(pair)) for pair in joined)
        return [first * class_count + second for first, second in both]

    pieces = {}
    for position, own in form.pieces.items():
        is_shared = position not in pairs.copies
        pieces[position] = counted(own, in_first=True, in_second=is_shared)
        if not is_shared:
            pieces[pairs.copies[position]] = counted(own, in_first=False, in_second=True)
    base = added(form.base, in_first=True, in_second=True)
    return Linear(pairs.space, pieces, base, 2 * form.base_error, predict)
