"""What the data shows to be realistic: each attribute's range, and the categories that meet.

A number that is only ever 0 or 1 in the data counts as having those two categories. A set's codes
have a range, but any two may meet.
"""

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction

import numpy as np

from obx.base.deadline import Deadline
from obx.base.errors import Caveat
from obx.context.context import Context
from obx.present.wording import value_text
from obx.prove.witnesses import order_of
from obx.space.attributes import Attribute, Instance
from obx.space.formulas import Formula, all_of, any_of, negation
from obx.space.rounding import in_words
from obx.space.sorted_keys import SortedKeys
from obx.space.valuesets import MISSING, ValueSet

# The kinds of caveat that differ from one row's plan to the next.
OF_THE_ROW = "plan", "special"

_MOST_PAIRS_TOLD = 3


def ranges_of_data(context: Context) -> dict[int, ValueSet]:
    """By position: from the data's least amount to its greatest, or the categories that it has."""
    data, attributes = context.population, context.space.attributes
    assert data is not None
    return context.data_cache.value(
        "ranges", lambda: dict(enumerate(map(_range_of, attributes, data.keys)))
    )


def _range_of(attribute: Attribute, keys: SortedKeys) -> ValueSet:
    if _has_categories(attribute, keys):
        return ValueSet.of(*keys.present) & attribute.regular
    # Enough keys from each end to get past every special code.
    count = len(attribute.special_codes) + 1
    outer = [*keys.present[:count], *keys.present[-count:]]
    amounts = [key for key in outer if key in attribute.regular]
    return ValueSet.between(min(amounts), max(amounts)) if amounts else ValueSet()


def _has_categories(attribute: Attribute, keys: SortedKeys) -> bool:
    if not attribute.is_numeric:
        return True
    return len(keys.present) <= 2 and all(attribute.value(key) in (0, 1) for key in keys.present)


def _with_categories(context: Context) -> list[int]:
    assert context.population is not None
    columns = zip(context.space.plain, context.population.keys, strict=False)
    return [position for position, column in enumerate(columns) if _has_categories(*column)]


def near_codes(context: Context, row: Instance) -> dict[int, ValueSet]:
    """By position, the amounts that a model may well take for a special code.

    They lie between the code and the data's nearest amounts, but for a round step of up to a tenth
    of the way. Without data, they are nearer to the code than to zero and to the row's own amount.
    A code outside the declared range has none.
    """
    near = {}
    for position, attribute in enumerate(context.space.plain):
        values = ValueSet()
        codes = attribute.special_codes if attribute.is_numeric else ()
        for code in (own.key for own in codes if own.is_in_range):
            if context.population:
                values |= _gap_in_data(attribute, context.population.keys[position], code)
            else:
                values |= _nearer_to_code(attribute, code, row[position])
        if values := values & attribute.regular:
            near[position] = values
    return near


def _gap_in_data(attribute: Attribute, keys: SortedKeys, code: int) -> ValueSet:
    at, count = keys.rank(code), len(attribute.special_codes) + 1
    around = [own for own in keys[max(0, at - count) : at + count] if own in attribute.regular]
    below = max((key for key in around if key < code), default=None)
    above = min((key for key in around if key > code), default=None)
    values = attribute.regular
    for seen, up_to in (below, attribute.at_most), (above, attribute.at_least):
        if seen is not None:
            gap = attribute.number(code) - attribute.number(seen)
            step = Fraction(10) ** (order_of(gap) - 1)
            values -= up_to(attribute.number(seen) + (step if gap > 0 else -step))
    return values


def _nearer_to_code(attribute: Attribute, code: int, own: int) -> ValueSet:
    number = attribute.number(code)
    amounts = [Fraction(0), *([attribute.number(own)] if own in attribute.regular else [])]
    values = attribute.regular
    for amount in amounts:
        if amount != number:
            side = attribute.at_least if amount < number else attribute.at_most
            values &= side((amount + number) / 2)
    return ValueSet() if values == attribute.regular else values


def meeting_as_in_data(
    context: Context, row: Instance, allowed: Sequence[ValueSet], deadline: Deadline
) -> Iterator[Formula]:
    """A category that a plan moves to has met each of the others in some row of the data."""
    within = context.space.within
    for position in _with_categories(context):
        for key in (allowed[position] - ValueSet.of(row[position])).keys():  # noqa: SIM118
            deadline.check()
            met = _met_by(context, position, key).items()
            others = [within(at, values) for at, values in met if not allowed[at] <= values]
            if others:
                yield any_of([negation(within(position, ValueSet.of(key))), all_of(others)])


def _met_by(context: Context, position: int, key: int) -> dict[int, ValueSet]:
    """The other attributes' categories that come with this one. A missing value goes with any."""
    data = context.population
    assert data is not None
    known: dict[tuple[int, int], dict[int, ValueSet]] = context.data_cache.value("met", dict)
    if (position, key) not in known:
        having = np.flatnonzero(data.meets(context.space.within(position, ValueSet.of(key))))
        ranks = {at: np.unique(data.ranks_at(at)[having]) for at in _with_categories(context)}
        met = {at: ValueSet.of(*data.keys[at].at(own), MISSING) for at, own in ranks.items()}
        known[position, key] = met
    return known[position, key]


def caveats_of_plan(context: Context, row: Instance, other: Instance) -> Iterator[Caveat]:
    """Where a plan leaves the data behind."""
    if not context.population:
        return
    attributes, ranges = context.space.attributes, ranges_of_data(context)
    changed = [position for position, key in enumerate(other) if key != row[position]]
    inside = [position for position in changed if other[position] in ranges[position]]
    for position in sorted(set(changed).difference(inside)):
        yield Caveat("plan", _outside(attributes[position], other[position], ranges[position]))

    pairs = sorted(_never_meeting(context, other, inside))
    for pair in pairs[:_MOST_PAIRS_TOLD]:
        first, second = (_fact(attributes[position], other[position]) for position in pair)
        yield Caveat("plan", f"with this plan {first} and {second}, as in no row of the data")
    if len(pairs) > _MOST_PAIRS_TOLD:
        more = len(pairs) - _MOST_PAIRS_TOLD
        yield Caveat("plan", f"{more:,} more pairs of the plan's categories never meet in the data")


def _never_meeting(
    context: Context, instance: Instance, changed: Iterable[int]
) -> set[tuple[int, ...]]:
    return {
        tuple(sorted((position, at)))
        for position in set(changed).intersection(_with_categories(context))
        for at, values in _met_by(context, position, instance[position]).items()
        if instance[at] not in values
    }


def _outside(attribute: Attribute, key: int, seen: ValueSet) -> str:
    fact = f"with this plan {_fact(attribute, key)}"
    if not attribute.is_numeric or attribute.flag or not seen or seen.first <= key <= seen.last:
        return f"{fact}, as in no row of the data"
    least, most = value_text(attribute, seen.first), value_text(attribute, seen.last)
    return f"{fact}, outside the data's range of {least} to {most}"


def _fact(attribute: Attribute, key: int) -> str:
    return f"{attribute.title} is {value_text(attribute, key)}"


def caveat_of_codes(attribute: Attribute, near: ValueSet) -> Caveat:
    return Caveat(
        "special", f"no plan was allowed {in_words(attribute, near)}, which is near a special code"
    )
