"""Beam search for a short rule of high precision.

The method is that of Anchors (Ribeiro, Singh and Guestrin, 2018), but it counts on fixed rows, held
as bits, where Anchors samples. A rule is a conjunction of **parts**, each a term or a condition.
Terms are tried alone first, and then with one condition, two, and so on.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from obx.reasons.by_rule.split import Bits, DataSplit
from obx.solvers.deletion import delete_needless
from obx.space.formulas import positions

_BEAM_WIDTH = 6
# A rule of several parts must cover at least this share of the rows.
_LEAST_COVERAGE = 0.005
# Standard errors. The best of many rules looks better than it is, so this is well over 1.96.
_Z = 2.8
# One more part must widen a rule by this factor.
_PRICE_OF_A_PART = 1.5
# Where no rule is precise enough, each part must add so much precision.
_PRICE_OF_A_TERM = 0.005
_PRICE_OF_A_CONDITION = 0.01
# A commonplace condition says nothing unless it leaves at most this share of a rule's rows.
_MOST_KEPT = 0.8


@dataclass(frozen=True)
class CountedRule:
    """A rule, whose `parts` are indices into `DataSplit.parts`.

    So many of the searched `rows` meet it, and `bound` is a lower bound on its precision there.
    """

    parts: tuple[int, ...]
    rows: int
    bound: float


def count_bits(bits: Bits) -> NDArray[np.int64]:
    if hasattr(np, "bitwise_count"):
        return np.bitwise_count(bits).sum(axis=-1, dtype=np.int64)
    return np.unpackbits(bits.view(np.uint8), axis=-1).sum(axis=-1, dtype=np.int64)  # NumPy 1


def lower_bound(hits: Any, rows: Any) -> Any:
    """Wilson's score bound on a share."""
    spread = _Z * np.sqrt(hits * (rows - hits) / np.maximum(rows, 1) + _Z**2 / 4)
    return (hits + _Z**2 / 2 - spread) / (rows + _Z**2)


@dataclass
class Beam:
    """The search for a rule that has at most `limit` parts, and gives the class `predicted`."""

    split: DataSplit
    predicted: int
    limit: int
    precision: float

    def best(self, terms: Sequence[int], conditions: Sequence[int]) -> CountedRule:
        """Choose a rule from these terms and conditions.

        Among the rules that reach the precision, it takes those with the fewest conditions, and of
        those the widest. If none reaches it, it takes the most precise. The rule is empty only if
        there is no part to choose.
        """
        # There is a beam for each number of terms.
        beams = [[self._counted(())]]
        for _ in range(self.limit):
            beams.append(self._extended(beams[-1], terms))
        seen: list[CountedRule] = []
        for _ in range(self.limit + 1):
            seen += (rule for rule in chain.from_iterable(beams) if rule.parts)
            precise = [rule for rule in seen if rule.bound >= self.precision]
            if precise:
                return self._irredundant(max(precise, key=self._breadth))
            # Add a condition to every beam but the last, whose rules are at the limit.
            beams = [self._extended(beam, conditions) for beam in beams[:-1]]
        return self._irredundant(max(seen, key=self._priced_precision, default=self._counted(())))

    def _breadth(self, rule: CountedRule) -> tuple[bool, float]:
        """Rules with a term rank first, and then those that cover most rows for their length."""
        has_term = any(self.split.parts[index].term for index in rule.parts)
        return has_term, rule.rows / _PRICE_OF_A_PART ** len(rule.parts)

    def _priced_precision(self, rule: CountedRule) -> float:
        prices = (
            _PRICE_OF_A_TERM if self.split.parts[index].term else _PRICE_OF_A_CONDITION
            for index in rule.parts
        )
        return rule.bound - sum(prices)

    def _extended(self, beam: Sequence[CountedRule], indices: Sequence[int]) -> list[CountedRule]:
        """The best rules that add one of these parts to a rule of the beam.

        Those that reach the precision come first, by their coverage. The rest follow by precision.
        """
        beam = [rule for rule in beam if rule.bound < self.precision or not rule.parts]
        if not beam or not indices:
            return []
        split = self.split

        # These arrays have a row for each rule, and a column for each part that might be added.
        meeting_rule = np.array([self._rows_meeting(rule.parts) for rule in beam])
        meeting_both = meeting_rule[:, None] & split.has[indices]
        rows = count_bits(meeting_both)
        hits = count_bits(meeting_both & split.gets[self.predicted])
        bounds = lower_bound(hits, rows)

        # A part that rules no row out is implied, or as good as. Only a first part may do that.
        before = np.array([[rule.rows if rule.parts else rule.rows + 1] for rule in beam])
        is_padding = split.is_commonplace[self.predicted, indices] & (rows > _MOST_KEPT * before)
        is_useful = (rows > 0) & (rows < before) & ~is_padding
        is_wide = rows >= _LEAST_COVERAGE * len(split.labels)

        merits = np.where(bounds >= self.precision, 1 + rows, bounds)
        # This penalty exceeds every merit, so all narrow rules rank below all wide ones.
        merits = np.where(is_wide, merits, merits - 2.0 * before.max())
        merits = np.where(is_useful, merits, -np.inf)

        found: dict[tuple[int, ...], CountedRule] = {}
        for at in self._ranked(merits):
            rule_number, part_number = at
            parts = tuple(sorted((*beam[rule_number].parts, indices[part_number])))
            if self._tests_each_attribute_once(parts) and (is_wide[at] or len(parts) == 1):
                found.setdefault(parts, CountedRule(parts, int(rows[at]), float(bounds[at])))
            if len(found) == _BEAM_WIDTH:
                break
        return list(found.values())

    def _ranked(self, merits: NDArray[np.float64]) -> Iterator[tuple[int, int]]:
        """The row and column of each of the highest merits, the best first."""
        for flat in np.argsort(-merits, axis=None, kind="stable")[: 4 * _BEAM_WIDTH].tolist():
            if merits.flat[flat] > -np.inf:
                yield divmod(flat, merits.shape[1])

    def _tests_each_attribute_once(self, indices: Sequence[int]) -> bool:
        """Two conditions on one attribute would be one reason told twice."""
        parts = [self.split.parts[index] for index in indices]
        conditions = [positions(part.formula) for part in parts if not part.term]
        return len(set(conditions)) == len(conditions)

    def _irredundant(self, rule: CountedRule) -> CountedRule:
        def is_needless(rest: list[int], _: int) -> bool:
            return bool(rest) and self._counted(rest).bound >= min(rule.bound, self.precision)

        last_first = list(reversed(rule.parts))
        kept = delete_needless(last_first, is_needless)
        return self._counted(kept[::-1])

    def _counted(self, parts: Sequence[int]) -> CountedRule:
        bits = self._rows_meeting(parts)
        rows = int(count_bits(bits))
        hits = int(count_bits(bits & self.split.gets[self.predicted]))
        return CountedRule(tuple(parts), rows, float(lower_bound(hits, rows)))

    def _rows_meeting(self, parts: Sequence[int]) -> Bits:
        if not parts:
            # Every row gets some class, so this is all of them.
            return np.bitwise_or.reduce(self.split.gets)
        return np.bitwise_and.reduce(self.split.has[list(parts)])
