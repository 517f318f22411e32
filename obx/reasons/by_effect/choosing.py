"""From the terms that push a row towards its class to the few that are told."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from obx.base.caching import cached_property
from obx.reasons.by_effect.factors import Factor
from obx.reasons.parts import deciding_positions
from obx.space.attributes import Instance

# A weaker effect than this share of the strongest would be padding.
LEAST_SHARE = 0.02

# A rarer term is told in the place of another on the same attributes, if it has this share of that
# one's effect.
_SHARE_OF_A_RARER_TERM = 0.5


@dataclass(eq=False)
class TermEffect:
    """The `effect` of a factor's swap on a row, and that of its plain swap."""

    factor: Factor
    row: Instance
    effect: float
    plain_effect: float

    def is_preferred_to(self, other: "TermEffect") -> bool:
        """Whether this is a rarer term on the same attributes, with much of the other's effect.

        “Two months late” has less effect than “late”, since some who lack it are a month late.
        Yet it says more. And which of two terms is rarer does not change with retraining, as the
        order of two close effects does.

        Among codes, a wide class has the effect of all those below it. So one that rests on fewer
        of its codes is preferred likewise.
        """
        own, theirs = self.factor, other.factor
        if self.effect < _SHARE_OF_A_RARER_TERM * other.effect:
            return False
        if own.swap.positions == theirs.swap.positions:
            return own.lacking > theirs.lacking
        return self.narrows(other)

    def narrows(self, other: "TermEffect") -> bool:
        """Whether this says much the same as the other, by only some of its codes."""
        own, theirs = self.factor, other.factor
        is_on_codes = len(theirs.swap.positions) == theirs.code_count
        return is_on_codes and own.swap.positions < theirs.swap.positions and self.repeats(other)

    def repeats(self, other: "TermEffect") -> bool:
        """Whether the two would say the same thing."""
        one, two = self.factor, other.factor
        if _have_one_wording(one, two) or one.swap.positions == two.swap.positions:
            return True
        if one.swap.positions.isdisjoint(two.swap.positions):
            return False
        is_nested = _is_within(one, two) or _is_within(two, one)
        return is_nested or not self._deciding.isdisjoint(other._deciding)

    @cached_property
    def _deciding(self) -> frozenset[int]:
        return deciding_positions(self.factor.part.formula, self.row)


def principal(pushing: Sequence[TermEffect], limit: int) -> list[TermEffect]:
    """At most `limit` of the terms, the strongest first."""
    terms = _without_padding(pushing, lambda term: term.plain_effect)
    terms = _without_padding(terms, lambda term: term.effect)

    # Such a term only says that something is recorded.
    roots = (term for term in terms if term.factor.is_root)
    vague = [root for root in roots if any(term.narrows(root) for term in terms)]
    terms = [term for term in terms if term not in vague]

    def rank(term: TermEffect) -> tuple[float, int, int]:
        """A term comes just before one that it is preferred to."""
        replaced = (other.effect for other in terms if term.is_preferred_to(other))
        return -max([term.effect, *replaced]), term.factor.code_count, -term.factor.lacking

    told: list[TermEffect] = []
    for term in sorted(terms, key=rank):
        if not any(map(term.repeats, told)):
            told.append(term)
    return sorted(told, key=lambda term: -term.effect)[:limit]


def _without_padding(
    terms: Sequence[TermEffect], size: Callable[[TermEffect], float]
) -> list[TermEffect]:
    least = LEAST_SHARE * max([0, *map(size, terms)])
    return [term for term in terms if size(term) > least]


def _is_within(narrow: Factor, wide: Factor) -> bool:
    """Whether every donor with the one term has the other."""
    return narrow.members & wide.members == narrow.members


def _have_one_wording(one: Factor, two: Factor) -> bool:
    first, second = one.part.line, two.part.line
    if not (first and second and first.text):
        return False
    return (first.text, first.code) == (second.text, second.code)
