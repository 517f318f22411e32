"""From the terms that push a row towards its class to the few that are told."""

from collections.abc import Sequence
from typing import NamedTuple

from obx.reasons.parts import Part, deciding_positions
from obx.space.attributes import Instance
from obx.space.formulas import positions
from obx.space.population import Population

# A weaker effect than this share of the strongest would be padding.
LEAST_SHARE = 0.05

# A narrower term is told in the place of a wider one if the step between them has this share of the
# wider one's effect.
_TELLING_STEP = 0.25


class Push(NamedTuple):
    part: Part
    effect: float


def principal(pushes: Sequence[Push], row: Instance, donors: Population, limit: int) -> list[Push]:
    """At most `limit` of the pushes, the strongest first."""
    least = LEAST_SHARE * max((push.effect for push in pushes), default=0)
    terms = [_Candidate(push, row, donors) for push in pushes if push.effect >= least]

    def rank(term: _Candidate) -> tuple[float, int]:
        """A term that refines another comes just before it."""
        refined = (wider.effect for wider in terms if term.refines(wider))
        return -max([term.effect, *refined]), -term.lacking

    told: list[_Candidate] = []
    for term in sorted(terms, key=rank):
        if len(told) < limit and not any(map(term.repeats, told)):
            told.append(term)
    return sorted((Push(term.part, term.effect) for term in told), key=lambda push: -push.effect)


class _Candidate:
    """A term of the row. `members` has a bit for each donor that has it too."""

    def __init__(self, push: Push, row: Instance, donors: Population) -> None:
        self.part, self.effect = push
        self.positions = positions(self.part.formula)
        self.deciding = deciding_positions(self.part.formula, row)
        self.members = donors.row_bits(self.part.formula)
        self.lacking = len(donors) - self.members.bit_count()

    def refines(self, wider: "_Candidate") -> bool:
        """Whether this is narrower on the same attributes, in a way that matters to the model.

        “Two months late” has less effect than “late”, since some who lack it are one month late.
        It is the better reason all the same, if the second month counts.
        """
        between = self.lacking - wider.lacking
        if self.positions != wider.positions or between <= 0 or not self._is_within(wider):
            return False
        # Those who lack this term are those who lack the wider one, and those in between.
        step = (self.effect * self.lacking - wider.effect * wider.lacking) / between
        return step >= _TELLING_STEP * wider.effect

    def repeats(self, other: "_Candidate") -> bool:
        """Whether the two would say the same thing."""
        if self._has_the_wording_of(other):
            return True
        if self.positions.isdisjoint(other.positions):
            return False
        rest_on_one_value = not self.deciding.isdisjoint(other.deciding)
        is_nested = self._is_within(other) or other._is_within(self)
        return self.positions == other.positions or rest_on_one_value or is_nested

    def _is_within(self, other: "_Candidate") -> bool:
        return self.members & other.members == self.members

    def _has_the_wording_of(self, other: "_Candidate") -> bool:
        own, theirs = self.part.line, other.part.line
        if not (own and theirs and own.text):
            return False
        return (own.text, own.code) == (theirs.text, theirs.code)
