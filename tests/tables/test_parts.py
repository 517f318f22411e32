"""Reading by column against its naive twin, which reads each row alone."""

import csv
import random
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest

import obx
from obx.base.errors import DataError, FileError
from obx.space.population import Population
from obx.tables.reading import read_rows
from obx.tables.rows import read_instance
from obx.tables.sources import read_instances, read_parts

SPACE = obx.parse_spec("""
attribute count: integer -5..50 or missing
attribute serial: integer
attribute level: real 0..1 or missing
attribute amount: real
attribute colour: {red, green, 7} or missing
attribute flag: {true, false}
assume count != 13 or flag = true
""").space

# For each attribute, the kinds of column that a frame may have, with cells to draw from.
NUMBERS = [
    ("int64", [0, 1, 13, -5, 51, 2**53 + 1, 2**63 - 1, -(2**63)]),
    ("int8", [0, 1, 13, -7]),
    ("uint64", [0, 1, 13, 2**64 - 1]),
    ("float64", [0.0, -0.0, 1.0, 13.0, 0.1, 5e-324, 2.0**62, 1e300, np.nan, np.inf]),
    ("float32", [0.0, 1.0, 13.0, 0.1, np.nan]),
    (">f8", [0.0, 1.0, 0.25, np.nan]),
    ("Int64", [0, 1, 13, 2**53 + 1, None]),
    ("Float64", [0.0, 1.0, 0.25, None]),
    ("bool", [True, False]),
    ("category", [0, 1, 13, None]),
    ("string", ["0", "1", " 1", "1.0", "0.25", "1e0", "NA", "one", None]),
    ("object", [0, 1, 1.0, True, "1", Decimal("0.5"), 10**30, None, np.nan, [1]]),
]
COLUMNS = {
    **dict.fromkeys(["count", "serial", "level", "amount"], NUMBERS),
    "colour": [
        ("object", ["red", "Green ", 7, 7.0, "7", "blue", None, ""]),
        ("category", ["red", "green", "7", None]),
        ("float64", [7.0, np.nan, 8.0]),
    ],
    "flag": [
        ("bool", [True, False]),
        ("int64", [0, 1, 2]),
        ("boolean", [True, False, None]),
        ("object", [True, 0, "TRUE", "false", None]),
    ],
}
WRITTEN_NUMBERS = [
    *("0", "1", "13", "-0", "1.0", "0.25", "0.125", "0.30000000000000004", "1e-3", "+1", " 1 "),
    *("0,5", "1,000", "999999999999999", "9007199254740993", "1" + "0" * 30, "", "NA", "inf", "x"),
]
WRITTEN = {
    **dict.fromkeys(["count", "serial", "level", "amount"], WRITTEN_NUMBERS),
    "colour": ["red", "RED", "7", "7.0", "", "blue"],
    "flag": ["true", "False", "1", "0", ""],
}


def drawn(rng, cells, size):
    """The first cells are valid, and are drawn most often."""
    return rng.choices(cells, [8, 8, *[1] * (len(cells) - 2)], k=size)


def alone(row):
    """The row's instance, or the text of its error."""
    try:
        return str(row) if isinstance(row, DataError) else read_instance(SPACE, row)
    except DataError as error:
        return str(error)


def assert_read_as(source, expected, size):
    found = [
        (identifier, str(row) if isinstance(row, DataError) else row)
        for identifier, row in read_instances(SPACE, source, "id")
    ]
    assert [row for _, row in found] == expected
    assert all(int(own) == at for at, (own, row) in enumerate(found) if isinstance(row, tuple))
    valid = [row for row in expected if isinstance(row, tuple)]
    parts = [part.valid for part in read_parts(SPACE, source, size=size)]
    joined = Population.joined(parts, len(WRITTEN))
    assert list(joined) == [joined[at] for at in range(len(joined))] == valid
    assert joined.digest() == Population(valid, len(WRITTEN)).digest()
    return len(valid)


def test_a_frame_is_read_as_its_rows_are():
    valid = 0
    for seed in range(120):
        rng = random.Random(seed)
        frame = pd.DataFrame({"id": range(40)})
        for name, kinds in COLUMNS.items():
            dtype, cells = rng.choice(kinds)
            frame[name] = pd.Series(drawn(rng, cells, len(frame)), dtype=dtype)
        rows = (dict(zip(frame, row, strict=True)) for row in frame.itertuples(index=False))
        valid += assert_read_as(frame, list(map(alone, rows)), size=rng.choice([7, None]))
    assert valid > 1000


@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_a_file_is_read_as_its_lines_are(separator, tmp_path):
    valid, path = 0, tmp_path / "rows.csv"
    for seed in range(40):
        rng = random.Random(seed)
        columns = [drawn(rng, cells, 40) for cells in WRITTEN.values()]
        lines = [list(line) for line in zip(range(40), *columns, strict=True)]
        lines[rng.randrange(5, 40)].append("one too many")
        with path.open("w", newline="") as file:
            csv.writer(file, delimiter=separator).writerows([["id", *WRITTEN], *lines])
        expected = list(map(alone, read_rows(path, SPACE.attributes)))
        valid += assert_read_as(path, expected, size=rng.choice([7, None]))
    assert valid > 100


def test_the_rows_before_a_break_in_the_file_are_given(tmp_path):
    path = tmp_path / "rows.csv"
    path.write_bytes(",".join(WRITTEN).encode() + b"\n1,2,0,4,red,true" * 1500 + b"\n\xff")
    given = []
    with pytest.raises(FileError, match="encoding"):
        given.extend(read_instances(SPACE, path))
    assert len(given) > 1000


def test_integers_of_128_bits_stay_exact():
    serials = pl.Series([10**30 + 1, 2], dtype=pl.Int128)
    frame = pl.DataFrame({"id": serials, "serial": serials})
    space = obx.parse_spec("attribute serial: integer").space
    assert list(read_instances(space, frame, "id")) == [(own, (own,)) for own in serials]
