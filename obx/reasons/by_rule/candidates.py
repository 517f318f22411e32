"""What a rule can be made of: terms, and conditions on one attribute at round numbers."""

from collections.abc import Iterator
from decimal import ROUND_HALF_EVEN

import numpy as np

from obx.base.batches import batches
from obx.base.deadline import Deadline
from obx.context.context import Context
from obx.reasons.allowed import terms_for
from obx.reasons.parts import Part
from obx.space.attributes import Attribute
from obx.space.formulas import Within, positions
from obx.space.population import Population
from obx.space.rounding import rounded
from obx.space.space import Space
from obx.space.valuesets import MISSING, ValueSet
from obx.spec.vocabulary import TermKind

_QUANTILES = (0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.98)
_FEW_VALUES, _MOST_CATEGORIES = 15, 100


def candidates(
    context: Context, kind: TermKind, rows: Population, deadline: Deadline
) -> Iterator[Part]:
    """The terms, and then conditions that cut these rows."""
    classes = range(len(context.model.classes))
    # Of thousands of flags, only those that the model uses could ever be a reason.
    relevant = context.model.form.used.union(range(len(context.space.plain)))
    terms = dict.fromkeys(part for own in classes for part in terms_for(context, kind, own))
    yield from (part for part in terms if not relevant.isdisjoint(positions(part.formula)))
    in_order = sorted(relevant)
    for some in batches(len(in_order), len(rows), deadline):
        for position in in_order[some]:
            yield from _conditions(context.space, position, rows)


def _conditions(space: Space, position: int, rows: Population) -> Iterator[Part]:
    attribute = space.attributes[position]
    is_regular = rows.meets(space.within(position, attribute.regular))
    keys = rows.keys[position].at(np.sort(rows.ranks_at(position)[is_regular]))
    sets = [values & attribute.regular for values in _sets(attribute, keys)]
    sets += map(ValueSet.of, [*attribute.special.keys(), MISSING])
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
