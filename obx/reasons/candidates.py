"""What a reason can be: a term, or a condition on one attribute at a round number."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import ROUND_HALF_EVEN

from obx.base.batches import batches
from obx.base.deadline import Deadline
from obx.context.context import Context
from obx.ontology.terms import Term
from obx.space.attributes import Attribute
from obx.space.formulas import Formula, Within, all_of
from obx.space.population import Population
from obx.space.rounding import rounded
from obx.space.space import Space
from obx.space.valuesets import MISSING, ValueSet
from obx.spec.conjunctions import Conjunction
from obx.spec.vocabulary import TermKind

_QUANTILES = (0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.98)
_FEW_VALUES, _MOST_CATEGORIES = 15, 100


@dataclass(frozen=True)
class Part:
    """A term, or else a condition, whose formula is then a `Within`."""

    formula: Formula
    term: Term | None = None


def conjunction_of(parts: Sequence[Part]) -> Conjunction:
    terms = tuple(part.term for part in parts if part.term)
    conditions = tuple(p.formula for p in parts if not p.term and isinstance(p.formula, Within))
    return Conjunction(terms, conditions, all_of(part.formula for part in parts), best=False)


def candidates(
    context: Context, kind: TermKind, rows: Population, deadline: Deadline
) -> Iterator[Part]:
    """The terms, and then conditions that cut these rows."""
    yield from (Part(formula, term) for formula, term in context.vocabulary.distinct(kind).items())
    positions = range(len(context.space.attributes))
    for some in batches(len(positions), len(rows), deadline):
        for position in positions[some]:
            yield from _conditions(context.space, position, rows)


def _conditions(space: Space, position: int, rows: Population) -> Iterator[Part]:
    keys = [rows.keys[position][rank] for rank in sorted(rows.ranks[position].tolist())]
    present = [key for key in keys if key != MISSING]
    sets = [*_sets(space.attributes[position], present), ValueSet.of(MISSING)]
    formulas = dict.fromkeys(space.within(position, values) for values in sets)
    return (Part(formula) for formula in formulas if isinstance(formula, Within))


def _sets(attribute: Attribute, keys: list[int]) -> Iterator[ValueSet]:
    distinct, present = list(dict.fromkeys(keys)), attribute.domain.present
    if not attribute.is_numeric:
        yield from map(ValueSet.of, distinct[:_MOST_CATEGORIES])
        return
    cuts = (
        distinct if len(distinct) <= _FEW_VALUES else [keys[int(q * len(keys))] for q in _QUANTILES]
    )
    # Two digits, unless the values differ only further down, as years do.
    for digits in range(2, 17):
        numbers = {rounded(attribute, key, digits, ROUND_HALF_EVEN) for key in cuts}
        if 2 * len(numbers) >= len(set(cuts)):
            break
    for number in sorted(numbers):
        yield from (attribute.at_least(number), present - attribute.at_least(number))
    # Many columns have a spike at their least value, such as no payment at all.
    if len(distinct) > _FEW_VALUES and keys[len(keys) // 20] == keys[0]:
        lowest = attribute.at_most(attribute.number(keys[0]))
        yield from (lowest, present - lowest)
