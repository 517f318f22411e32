"""Finding the columns of a frame that `pandas.get_dummies` made of one column.

>>> frame = pd.DataFrame({"town_x": [1, 0], "town_y": [0, 1], "age": [30, 40]})
>>> from obx.tables.inferred import space_from_data
>>> [a.text for a in with_one_hot_groups(space_from_data(frame, frame), frame).assumptions]
['town_x = 1 or town_y = 1', 'not at least 2 of (town_x = 1, town_y = 1)']
"""

import re
from collections import defaultdict
from collections.abc import Iterator

import pandas as pd

from obx.space.attributes import Attribute
from obx.space.conditions import parse_condition
from obx.space.space import Condition, Space
from obx.space.spelling import spell_name
from obx.tables.inferred import column_of


def with_one_hot_groups(space: Space, frame: pd.DataFrame) -> Space:
    """The space with assumptions that say what the frame shows of each group of one-hot columns.

    At most one of a group is set; and at least one, if that is so in every row.
    """
    attributes = {attribute.name: attribute for attribute in space.attributes}
    texts = []
    for names, is_complete in _groups(space, frame):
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
