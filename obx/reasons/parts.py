"""What a reason is: a term, or a condition on one attribute."""

from collections.abc import Sequence
from dataclasses import dataclass

from obx.ontology.terms import Term
from obx.space.attributes import Instance
from obx.space.formulas import Formula, Junction, Within, all_of, holds, positions
from obx.spec.conjunctions import Conjunction
from obx.spec.reason_lines import ReasonLine


@dataclass(frozen=True)
class Part:
    """A term, or else a condition, whose formula is then a `Within`. A term may have a `line`."""

    formula: Formula
    term: Term | None = None
    line: ReasonLine | None = None


@dataclass(frozen=True)
class WeightedReason:
    """The `witness` lacks the part, and the model scores it lower than the row."""

    part: Part
    weight: float
    witness: Instance | None
    effect: float | None = None


def conjunction_of(parts: Sequence[Part]) -> Conjunction:
    terms = tuple(part.term for part in parts if part.term)
    conditions = tuple(p.formula for p in parts if not p.term and isinstance(p.formula, Within))
    return Conjunction(terms, conditions, all_of(part.formula for part in parts), best=False)


def deciding_positions(formula: Formula, row: Instance) -> frozenset[int]:
    """Few attributes whose values in the row are enough to make the formula true."""
    if not isinstance(formula, Junction):
        return positions(formula)
    met = (deciding_positions(part, row) for part in formula.parts if holds(part, row))
    return frozenset().union(*sorted(met, key=len)[: formula.count])
