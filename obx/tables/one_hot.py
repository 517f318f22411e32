"""Finding the columns of a frame that were made of one column, as by `pandas.get_dummies`.

>>> frame = pd.DataFrame({"town_x": [1, 0], "town_y": [0, 1], "age": [30, 40]})
>>> from obx.tables.inferred import space_from_data
>>> [a.text for a in with_one_hot_groups(space_from_data(frame, frame), frame).assumptions]
['town_x = 1 or town_y = 1', 'not at least 2 of (town_x = 1, town_y = 1)']
"""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

import pandas as pd

from obx.space.attributes import Attribute
from obx.space.conditions import parse_condition
from obx.space.space import Condition, Space
from obx.space.spelling import spell_name
from obx.tables.inferred import column_of

# Of all the flags, this is the chance that two independent ones are taken for a group.
_CHANCE = 1e-3


def with_one_hot_groups(space: Space, frame: pd.DataFrame, by_values: bool = False) -> Space:
    """The space with assumptions that say what the frame shows of each group of one-hot columns.

    At most one of a group is set; and at least one, if that is so in every row. A group's names
    have a common prefix, unless groups are also sought `by_values`.
    """
    groups = list(_groups(space, frame))
    if by_values:
        grouped = {name for names, _ in groups for name in names}
        groups += _groups_by_values([own for own in space.positions if own not in grouped], frame)
    attributes = {attribute.name: attribute for attribute in space.attributes}
    texts = []
    for names, is_complete in groups:
        flags = []
        for name in names:
            if pd.api.types.is_bool_dtype(column_of(frame, name)):
                attributes[name] = Attribute.categorical(name, (False, True))
                flags.append(f"{spell_name(name)} = true")
            else:
                attributes[name] = Attribute.integer(name, 0, 1)
                flags.append(f"{spell_name(name)} = 1")
        if is_complete:
            texts.append(" or ".join(flags))
        texts.append(f"not at least 2 of ({', '.join(flags)})")
    bare = Space(tuple(attributes.values()))
    assumed = (Condition(parse_condition(text, bare, "data").formula, text) for text in texts)
    return Space(bare.attributes, tuple(assumed))


def _groups(space: Space, frame: pd.DataFrame) -> Iterator[tuple[list[str], bool]]:
    """Flags with a common prefix that are never set together, and whether one always is."""
    by_prefix = defaultdict(list)
    for name in space.positions:
        ends = [match.end() for match in re.finditer("[_=]", name)]
        if ends and column_of(frame, name).isin([0, 1]).all():
            for end in ends:
                by_prefix[name[:end]].append(name)
    grouped: set[str] = set()
    for prefix in sorted(by_prefix, key=len):
        names = [name for name in by_prefix[prefix] if name not in grouped]
        if len(names) > 1:
            counts = pd.concat([column_of(frame, name) for name in names], axis=1).sum(axis=1)
            if counts.max() == 1:
                grouped.update(names)
                yield names, counts.min() == 1


def _groups_by_values(
    names: Sequence[str], frame: pd.DataFrame
) -> Iterator[tuple[list[str], bool]]:
    """Flags of which just one is set in each row; and then those that are never set together,
    though they are too common for that to be chance."""
    columns = ((name, column_of(frame, name)) for name in names)
    flags = {name: own.to_numpy(bool) for name, own in columns if _is_varying_flag(own)}
    least_overlap = math.log(max(len(flags), 1) ** 2 / _CHANCE)
    if len(frame) < least_overlap:
        return
    commonest = sorted(flags, key=lambda name: -flags[name].sum())
    # Dummies mostly stand side by side, so the table's own order is tried first.
    for order, overlap in (list(flags), 0.0), (commonest, 0.0), (commonest, least_overlap):
        for start, first in enumerate(order):
            if first not in flags:
                continue
            group, is_set = [first], flags[first]
            for name in (own for own in order[start + 1 :] if own in flags):
                is_apart = not (is_set & flags[name]).any()
                if is_apart and flags[name].mean() * is_set.sum() >= overlap:
                    group, is_set = [*group, name], is_set | flags[name]
            if len(group) > 1 and (overlap or is_set.all()):
                yield sorted(group, key=names.index), bool(is_set.all())
                flags = {name: own for name, own in flags.items() if name not in group}


def _is_varying_flag(column: pd.Series) -> bool:
    return bool(column.notna().all() and column.isin([0, 1]).all()) and column.nunique() == 2
