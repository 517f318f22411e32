"""Goals: linear inequalities over a model's scores, apart from the rule that picks a class."""

from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple


class Inequality(NamedTuple):
    """Says that `scores[above] - scores[below] >= bound` in ideal scores, or `>` if `strict`.

    A prover allows for the model's rounding on top of this.
    """

    above: int
    below: int
    bound: Fraction | int = 0
    strict: bool = False


# A goal is met where all of its inequalities hold.
Goal = tuple[Inequality, ...]


@lru_cache
def goals_for(classes: frozenset[int], count: int) -> tuple[Goal, ...]:
    """An instance gets one of the classes if, and only if, it meets one of these goals.

    The highest score wins, and the first class wins a tie. So escaping a class takes one rival
    that beats it, and reaching a class takes beating every rival.
    """
    outside = [other for other in range(count) if other not in classes]
    return tuple(
        tuple(Inequality(own, other, strict=own > other) for other in outside)
        for own in sorted(classes)
    )
