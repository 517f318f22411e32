"""Beam search for a short rule of high precision, as in Anchors (Ribeiro, Singh and Guestrin,
2018).

It counts on fixed rows, held as bits, where Anchors samples. Terms are tried alone first, and then
with one condition, two, and so on.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from obx.reasons.split import Bits, DataSplit
from obx.solvers.deletion import delete_needless
from obx.space.formulas import positions

_WIDTH = 6
_LEAST_COVERAGE = 0.005
# Standard errors. The best of many rules looks better than it is, so this is well over 1.96.
_Z = 2.8
# One more part must widen a rule by this factor.
_PRICE_OF_A_PART = 1.5
# A commonplace condition says nothing unless it leaves at most this share of a rule's rows.
_MOST_KEPT = 0.8


@dataclass(frozen=True)
class Rule:
    """Indices of `DataSplit.parts`; on the searched rows, its size and its precision's lower
    bound."""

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
    evidence: DataSplit
    predicted: int
    limit: int
    precision: float

    def best(self, terms: Sequence[int], conditions: Sequence[int]) -> Rule:
        """Of the rules that reach the precision with the fewest conditions, the widest; if none
        does, the most precise. It has no part only if there is none to choose."""
        beams = [[self._counted(())]]
        seen: list[Rule] = []
        for _ in range(self.limit):
            beams.append(self._extended(beams[-1], terms))
        for _ in range(self.limit + 1):
            seen += (rule for beam in beams for rule in beam if rule.parts)
            if reaching := [rule for rule in seen if rule.bound >= self.precision]:
                return self._irredundant(max(reaching, key=self._appeal))
            beams = [self._extended(beam, conditions) for beam in beams[:-1]]
        return self._irredundant(max(seen, key=self._worth, default=self._counted(())))

    def _appeal(self, rule: Rule) -> tuple[bool, float]:
        has_term = any(self.evidence.parts[index].term for index in rule.parts)
        return has_term, rule.rows / _PRICE_OF_A_PART ** len(rule.parts)

    def _worth(self, rule: Rule) -> float:
        """A part must add half a point of precision, and a condition twice that."""
        return rule.bound - sum(0.005 if self.evidence.parts[i].term else 0.01 for i in rule.parts)

    def _extended(self, beam: Sequence[Rule], indices: Sequence[int]) -> list[Rule]:
        """The most precise rules with one more part, and the widest that reaches the precision."""
        beam = [rule for rule in beam if rule.bound < self.precision or not rule.parts]
        if not beam or not indices:
            return []
        evidence = self.evidence
        both = np.array([self._bits(rule.parts) for rule in beam])[:, None] & evidence.has[indices]
        rows = count_bits(both)
        bounds = lower_bound(count_bits(both & evidence.gets[self.predicted]), rows)
        # A part that rules no row out is implied, or as good as.
        before = np.array([[rule.rows + (not rule.parts)] for rule in beam])
        is_padding = evidence.is_commonplace[self.predicted, indices] & (rows > _MOST_KEPT * before)
        is_useful = (rows > 0) & (rows < before) & ~is_padding
        is_wide = rows >= _LEAST_COVERAGE * len(evidence.labels)
        merits = (
            np.where(bounds >= self.precision, 1 + rows, bounds) - ~is_wide * 2.0 * before.max()
        )
        found: dict[tuple[int, ...], Rule] = {}
        for at, index in self._ranked(np.where(is_useful, merits, -np.inf)):
            parts = tuple(sorted((*beam[at].parts, indices[index])))
            if self._are_apart(parts) and (is_wide[at, index] or not beam[at].parts):
                found.setdefault(parts, Rule(parts, int(rows[at, index]), float(bounds[at, index])))
            if len(found) == _WIDTH:
                break
        return list(found.values())

    def _ranked(self, merits: NDArray[np.float64]) -> Iterator[tuple[int, int]]:
        for flat in np.argsort(-merits, axis=None, kind="stable")[: 4 * _WIDTH].tolist():
            if merits.flat[flat] > -np.inf:
                yield divmod(flat, merits.shape[1])

    def _are_apart(self, indices: Sequence[int]) -> bool:
        """Two conditions on one attribute would be one reason told twice."""
        parts = [self.evidence.parts[index] for index in indices]
        conditions = [positions(part.formula) for part in parts if not part.term]
        return len(set(conditions)) == len(conditions)

    def _irredundant(self, rule: Rule) -> Rule:
        def is_needless(rest: list[int], _: int) -> bool:
            return bool(rest) and self._counted(rest).bound >= min(rule.bound, self.precision)

        return self._counted(delete_needless(list(rule.parts)[::-1], is_needless)[::-1])

    def _counted(self, parts: Sequence[int]) -> Rule:
        bits = self._bits(parts)
        rows = int(count_bits(bits))
        hits = int(count_bits(bits & self.evidence.gets[self.predicted]))
        return Rule(tuple(parts), rows, float(lower_bound(hits, rows)))

    def _bits(self, parts: Sequence[int]) -> Bits:
        if not parts:
            return np.bitwise_or.reduce(self.evidence.gets)
        return np.bitwise_and.reduce(self.evidence.has[list(parts)])
