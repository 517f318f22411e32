"""Guesses at the answers of a formula with universal parts, which are tried before refinement.

Most such formulas say, in one of many ways, that a partial instance is minimal or maximal.
Refinement reaches one a feature at a time, whereas an extreme solution of the rest of the formula
is quick to find and to check.
"""

from collections import deque
from collections.abc import Iterator

from obx.foil.engine.evaluation import Evaluator
from obx.foil.engine.methods import AnswerTask, by_inclusion
from obx.foil.engine.orders import ByInclusion
from obx.foil.formulas import (
    Formula,
    has_universal,
    is_atomic,
    without_universals,
)
from obx.foil.structure import Bindings, Partial

# Up to this dimension, refinement is done sooner than guessing.
_SMALL_DIMENSION = 8

# Wrong guesses in a row after which a direction is given up.
_MOST_MISSES = 3


def guessed(
    evaluator: Evaluator, name: str, formula: Formula, bindings: Bindings
) -> Iterator[Partial]:
    """Distinct values of the variable that make the formula true. It may miss any or all."""
    small = evaluator.structure.dimension <= _SMALL_DIMENSION
    if small or is_atomic(formula) or not has_universal(formula):
        return
    task = AnswerTask(evaluator, name, without_universals(formula), bindings)
    # Minimal and maximal solutions take turns, and a direction that succeeds goes again.
    directions = deque((by_inclusion(task, ByInclusion(larger)), 0) for larger in (False, True))
    listed = set()
    while directions:
        guesses, misses = directions.popleft()
        guess = next(guesses, None)
        if guess is None:
            continue
        if guess not in listed and evaluator.holds(formula, {**bindings, name: guess}):
            listed.add(guess)
            directions.appendleft((guesses, 0))
            yield guess
        elif misses + 1 < _MOST_MISSES:
            directions.append((guesses, misses + 1))
