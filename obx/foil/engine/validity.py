"""Whether an atomic formula is true in every dimension, and whether one is an order.

That the second is decidable is Proposition 9 of the ExplAIner paper.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from obx.base.deadline import Deadline, Undecided
from obx.base.errors import LimitError
from obx.foil.boolean.circuits import MAX_DIMENSION
from obx.foil.boolean.structure import BooleanStructure
from obx.foil.engine.witnesses import SearchingEvaluator
from obx.foil.formulas import Formula, all_of, negation, renamed
from obx.foil.structure import Partial

# Dimensions below this one are searched by SAT before arithmetic is tried on all of them.
_SMALL_DIMENSIONS = 5


@dataclass(frozen=True)
class Violation:
    """A way to fail as a strict partial order.

    Values of the `names` that make `formula` true are a counterexample, which `template` words.
    """

    names: tuple[str, ...]
    formula: Formula
    template: str


def order_violations(order: Formula, before: str, after: str) -> list[Violation]:
    # No variable that a user writes has these names.
    a, b, c = "@a", "@b", "@c"

    def precedes(first: str, second: str) -> Formula:
        return renamed(order, {before: first, after: second})

    intransitive = all_of([precedes(a, b), precedes(b, c), negation(precedes(a, c))])
    template = "{0} comes before {1}, and {1} before {2}, but {0} does not come before {2}"
    return [
        Violation((a,), precedes(a, a), "{0} comes before itself"),
        Violation((a, b, c), intransitive, template),
    ]


def example_of(
    names: Sequence[str], formula: Formula, deadline: Deadline
) -> tuple[int, dict[str, Partial]] | None:
    """A dimension and values that make an atomic formula true; None if no dimension has any."""
    # Dimension 0 comes late, because an example with features is easier to read.
    for dimension in (*range(1, _SMALL_DIMENSIONS), 0, *range(_SMALL_DIMENSIONS, MAX_DIMENSION)):
        if dimension == _SMALL_DIMENSIONS:
            try:
                return _by_arithmetic(names, formula, deadline.share())
            except Undecided:
                # Only an example can settle it now, so go on looking until the time is up.
                deadline.check()
        evaluator = SearchingEvaluator(BooleanStructure(dimension), deadline)
        values = evaluator.witnesses(names, formula, {})
        if values is not None:
            return dimension, values
    raise Undecided(f"no dimension below {MAX_DIMENSION:,} settles it")


def _by_arithmetic(
    names: Sequence[str], formula: Formula, deadline: Deadline
) -> tuple[int, dict[str, Partial]] | None:
    from obx.foil.engine import presburger

    counts = presburger.example(names, formula, deadline)
    if counts is None:
        return None
    if sum(counts.values()) > MAX_DIMENSION:
        raise LimitError(f"the example found has more than the limit of {MAX_DIMENSION:,} features")
    rows = [row for row, times in counts.items() for _ in range(times)]
    return len(rows), {name: tuple(row[i] for row in rows) for i, name in enumerate(names)}
