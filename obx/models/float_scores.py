"""A linear model's ideal scores, worked out in float64.

The bound on their error is added up beside them, as if it were one more class. A row's figures
never depend on the other rows, and take no more roundings than the pieces' errors allow for.
"""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from fractions import Fraction

import numpy as np

from obx.models.forms import Floats, Piece
from obx.space.attributes import Attribute, Instance
from obx.space.population import flag_matrix
from obx.space.space import Space


class FloatScores:
    """A set's thousands of flags are taken together, and any other attribute by itself."""

    def __init__(
        self,
        space: Space,
        pieces: Mapping[int, Sequence[Piece]],
        base: Sequence[Fraction],
        base_error: Fraction,
    ) -> None:
        self._base = np.array([*base, base_error], np.float64)
        self._pieces = {p: _FloatPieces(space.attributes[p], own) for p, own in pieces.items()}
        self._flags = range(space.first_flag, len(space.attributes))
        self._unflagged = [position for position in pieces if position not in self._flags]
        # By flag and key, what is added.
        self._of_flags = np.zeros((len(self._flags), 2, len(self._base)))
        for position in pieces.keys() - self._unflagged:
            self._of_flags[position - self._flags.start] = self.at(position, [0, 1])

    def at(self, position: int, keys: Sequence[int]) -> Floats:
        """By key, what an attribute adds."""
        return self._pieces[position].at(keys)

    def parts(self, instances: Sequence[Instance], positions: Sequence[int]) -> Floats:
        """By position and instance, what is added. The positions must be in order."""
        parts = np.empty((len(positions), len(instances), len(self._base)))
        unflagged = bisect_right(positions, self._flags.start - 1)
        for index, position in enumerate(positions[:unflagged]):
            parts[index] = self.at(position, [instance[position] for instance in instances])
        if unflagged < len(positions):
            flags = np.array(positions[unflagged:]) - self._flags.start
            keys = flag_matrix(instances, self._flags.start, self._flags.stop).T[flags]
            parts[unflagged:] = self._of_flags[flags[:, None], keys]
        return parts

    def totals(self, instances: Sequence[Instance]) -> Floats:
        totals = np.tile(self._base, (len(instances), 1))
        for position in self._unflagged:
            totals += self.at(position, [instance[position] for instance in instances])
        if self._flags:
            keys = flag_matrix(instances, self._flags.start, self._flags.stop)
            for key in 0, 1:
                added = self._of_flags[:, key]
                rows, flags = np.nonzero((keys == key) & added.any(axis=1))
                np.add.at(totals, rows, added[flags])
        return totals


class _FloatPieces:
    def __init__(self, attribute: Attribute, pieces: Sequence[Piece]) -> None:
        self._attribute = attribute
        self._first_keys = [piece.values.first for piece in pieces]
        self._slopes = np.array([(*p.slopes, p.slope_error) for p in pieces], np.float64)
        self._offsets = np.array([(*p.offsets, p.offset_error) for p in pieces], np.float64)

    def at(self, keys: Sequence[int]) -> Floats:
        piece_of = [bisect_right(self._first_keys, key) - 1 for key in keys]
        # A category or a missing value has no slope, so any number will do for it.
        numbers = np.zeros(len(keys))
        if self._attribute.is_numeric:
            numbers[:] = [self._attribute.value(key) or 0 for key in keys]
        sloped = self._slopes[piece_of] * numbers[:, None]
        sloped[:, -1] = np.abs(sloped[:, -1])
        return sloped + self._offsets[piece_of]
