"""Round numbers for an invented instance. A search stops at a model's very threshold, which may be
a number such as 1.0000000180025096e-35."""

from collections.abc import Callable
from contextlib import suppress
from fractions import Fraction
from itertools import islice, takewhile

from obx.base.deadline import Deadline, Undecided
from obx.prove.witnesses import roundings
from obx.space.attributes import Instance
from obx.space.formulas import ALWAYS, Formula, all_of, holds
from obx.space.rounding import is_unreadable
from obx.space.space import Space

_MOST_TRIED = 16
_VAST = Fraction(10**20)


def preferring_ordinary(
    space: Space, find: Callable[[Formula], Instance | None]
) -> Instance | None:
    """What `find` gives under no further condition; but in place of an instance with a vast number,
    which a model may not even take, one without if there is any."""
    found = find(ALWAYS)
    if found is None:
        return None
    ordinary = all_of(
        space.within(position, a.domain - a.at_least(_VAST) - a.at_most(-_VAST))
        for position, a in enumerate(space.attributes)
        if a.is_numeric
    )
    if holds(ordinary, found):
        return found
    with suppress(Undecided):
        return find(ordinary) or found
    return found


def with_round_numbers(
    space: Space, instance: Instance, is_as_good: Callable[[Instance], bool], deadline: Deadline
) -> Instance:
    """Each unreadable number becomes the roundest one with which the instance serves as well."""
    for position, attribute in enumerate(space.attributes):
        own = instance[position]
        if not is_unreadable(attribute, own):
            continue
        rounder = takewhile(own.__ne__, roundings(attribute, attribute.number(own)))
        for key in islice(rounder, _MOST_TRIED):
            if not deadline.remaining():
                return instance
            variant = (*instance[:position], key, *instance[position + 1 :])
            if all(holds(a.formula, variant) for a in space.assumptions) and is_as_good(variant):
                instance = variant
                break
    return instance
