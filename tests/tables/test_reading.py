import random
import tracemalloc

import openpyxl
import pandas as pd
import pytest

from obx.base.errors import DataError, FileError, LimitError, ObxError
from obx.space.attributes import Attribute
from obx.space.space import Space
from obx.tables import sheets
from obx.tables.frames import read_frame
from obx.tables.inferred import space_from_data
from obx.tables.reading import read_rows
from obx.tables.rows import read_instance

SPACE = Space(
    (
        Attribute.integer("age"),
        Attribute.real("height (m)", missing=True),
        Attribute.categorical("drug", ("None", "NA", "é, b")),
    )
)
ROWS = [(63, 1.5, "None"), (41, None, "NA"), (7, 1.234, "é, b")]
CLEAN = 'age,height (m),drug\n63,1.5,None\n41,,NA\n7,1.234,"é, b"\n'
SEMICOLONS = "age;height (m);drug\n63;1,5;None\n41;;NA\n7;1,234;é, b\n"
SAVED = {
    "clean": CLEAN,
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "decomposed accents": CLEAN.replace("é", "e\u0301"),
    "old mac": CLEAN.replace("\n", "\r"),
    "semicolons": SEMICOLONS,
    "hint": "sep=;\n" + SEMICOLONS,
    "tabs": SEMICOLONS.replace(";", "\t"),
    "bars": SEMICOLONS.replace(";", "|"),
    "title": "Patients, by age;;\n\n" + SEMICOLONS,
    "empty rows": "\n" + CLEAN.replace("\n", "\n,,\n\n"),
    "spare separators": SEMICOLONS.replace("\n", ";\n"),
    "spare separators below": SEMICOLONS.replace("\n", ";\n").replace("drug;", "drug"),
    "case and spaces": ' AGE , Height  (M), Drug\n 63 , 1.5, none \n41, ,NA\n7,1.234, "é, b"',
    "index and order": ',drug,age,height (m)\n0,None,63,1.5\n1,NA,41,\n2,"é, b",7,1.234\n',
    "quoted commas": 'age,height (m),drug\n63,"1,5",None\n41,,NA\n7,"1,234","é, b"\n',
}


@pytest.fixture
def saved(tmp_path):
    def write(text, name="t.csv", encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return write


def values(rows):
    return [
        str(row)
        if isinstance(row, DataError)
        else (*SPACE.values(read_instance(SPACE, row)).values(),)
        for row in rows
    ]


def read(path, **options):
    return values(read_rows(path, SPACE.attributes, **options))


def assert_reads_as_clean(path, **options):
    assert read(path, **options) == ROWS
    assert values(read_frame(path, **options).to_dict("records")) == ROWS


@pytest.mark.parametrize("way", SAVED)
def test_text_as_people_save_it(way, saved):
    assert_reads_as_clean(saved(SAVED[way]))


def test_a_workbook_with_a_cover_page_and_a_title(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    page = book.create_sheet()
    for row in [["Patients"], [], list(SPACE.positions), ROWS[0], [], *ROWS[1:]]:
        page.append([None, *row])
    book.save(tmp_path / "t.XLSX")
    assert_reads_as_clean(tmp_path / "t.XLSX")


def test_parquet_reads_as_the_same_rows(tmp_path):
    frame = pd.DataFrame(ROWS, columns=list(SPACE.positions)).astype({"drug": "category"})
    frame.to_parquet(tmp_path / "t.parquet")
    assert_reads_as_clean(tmp_path / "t.parquet")


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_must_be_named(encoding, saved):
    path = saved(CLEAN, encoding=encoding)
    assert_reads_as_clean(path, encoding=encoding)
    with pytest.raises(FileError, match="--encoding"):
        read(path)
    with pytest.raises(FileError, match="unknown encoding"):
        read(path, encoding="klingon")


def test_an_extra_column_comes_as_it_was_written(saved):
    rows = read_rows(saved("ID;age\n007;1\n1,234;2\n"), SPACE.attributes[:1], extra=["id"])
    assert list(rows) == [{"age": "1", "id": "007"}, {"age": "2", "id": "1,234"}]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1.234,5", "1 234,5", "1.234.567", "0,234", ",5"], [1234.5, 1234.5, 1234567, 0.234, 0.5]),
        (["1,234.5", "1,234,567", "1.234"], [1234.5, 1234567, 1.234]),
        (["1,234", "7"], [None, 7]),
        (["1.234", "7"], [None, 7]),
        (["1.234", "2,5"], [None, 2.5]),
        (["1,234", "2.5"], [None, 2.5]),
        (["1,234", "2.5", "2,5"], [None, 2.5, 2.5]),
    ],
)
def test_a_mark_is_never_guessed(cells, expected, saved):
    path = saved("age;height (m);drug\n" + "".join(f"1;{cell};NA\n" for cell in cells))
    for cell, row, number in zip(cells, read(path), expected, strict=True):
        if number is None:
            assert f"line 2: height (m) = {cell} could mean 1234 or 1.234; write" in row
        else:
            assert row[1] == number


def test_a_bad_row_stops_nothing(saved):
    lines = ["age,height (m),drug", "63,1.5,None", "1,1,5,NA", "1,1,5,", "2", '3,"1"x,NA', "41,,NA"]
    first, long, shifted, short, quoted, last = read(saved("\n".join(lines)))
    assert (first, last) == (ROWS[0], ROWS[1])
    assert "line 3: the row has 4 cells and the header 3" in long and "line 4" in shifted
    assert "line 5" in short and "line 6: check the quotation marks" in quoted


@pytest.mark.parametrize(
    ("text", "name", "cause"),
    [
        ("", "t.csv", "is empty"),
        ("63,1.5,None\n", "t.csv", "has no header"),
        ("age,height,drug\n", "t.csv", r"no column height \(m\); is it height\?"),
        ("Age,AGE,height (m),drug\n", "t.csv", "two columns are called age"),
        (CLEAN, "t.xlsx", "as an xlsx workbook"),
        (CLEAN, "t.parquet", "as Parquet"),
        (CLEAN, "t.xls", "save it as CSV or xlsx"),
    ],
)
def test_a_file_that_is_no_table_is_refused_with_the_cause(text, name, cause, saved):
    with pytest.raises(ObxError, match=cause):
        read_rows(saved(text, name), SPACE.attributes)


def test_a_missing_file_and_an_endless_line(saved, tmp_path, monkeypatch):
    with pytest.raises(FileError, match="cannot read"):
        read(tmp_path / "absent.csv")
    monkeypatch.setattr(sheets, "MAX_LINE_CHARACTERS", 10)
    with pytest.raises(LimitError):
        read(saved(CLEAN))


def test_rows_are_streamed(saved):
    path = saved(CLEAN + "7,1.25,NA\n" * 30_000)
    tracemalloc.start()
    count = sum(1 for _ in read_rows(path, SPACE.attributes))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 30_003 and peak < path.stat().st_size


def test_a_frame_tells_each_columns_type(saved):
    lines = "n,x,flag,word,code", "1.0,1.5,TRUE,Red,1", ",2,false,red ,a", "3,3,,Red,1"
    frame = read_frame(saved("\n".join(lines)))
    assert space_from_data(frame, frame.columns).attributes == (
        Attribute.integer("n", missing=True),
        Attribute.real("x"),
        Attribute.categorical("flag", (False, True), missing=True),
        Attribute.categorical("word", ("Red",)),
        Attribute.categorical("code", ("1", "a")),
    )


def test_a_word_among_measurements_is_pointed_out(saved):
    with pytest.raises(DataError, match="line 22: x holds numbers, and also 'none'"):
        read_frame(saved("\n".join(["x", *map(str, range(20)), "none"])))


def test_any_text_gives_rows_or_an_error_of_obx(saved):
    rng = random.Random(0)
    pieces = [*',;\t\n\r"., -e10\0\ufeff²', "age", "drug", "height (m)", "1e999", "true"]
    outcomes = set()
    for _ in range(400):
        start = rng.choice(["", CLEAN[: rng.randrange(len(CLEAN))]])
        path = saved(start + "".join(rng.choices(pieces, k=rng.randrange(20))))
        for reader in (read_frame, lambda file: list(read_rows(file, SPACE.attributes))):
            try:
                outcomes.add(type(reader(path)))
            except DataError:
                outcomes.add(DataError)
    assert outcomes == {pd.DataFrame, list, DataError}


def test_na_is_missing_among_numbers_and_a_category_among_words(tmp_path):
    (tmp_path / "r.csv").write_text("x,region\n1.5,EU\nNA,NA\n")
    frame = read_frame(tmp_path / "r.csv")
    assert (frame["x"].isna().tolist(), frame["region"].tolist()) == ([False, True], ["EU", "NA"])


def test_a_workbook_that_unpacks_past_the_limit_is_refused(tmp_path, monkeypatch):
    pd.DataFrame({"x": [1]}).to_excel(tmp_path / "r.xlsx", index=False)
    monkeypatch.setattr("obx.tables.sheets.MAX_WORKBOOK_BYTES", 100)
    with pytest.raises(LimitError, match="unpacks to over 100 bytes"):
        read_frame(tmp_path / "r.xlsx")


def test_no_line_of_a_long_cell_is_taken_for_a_row(saved):
    note = "words " * 30_000 + "\n1,1.5,None,inside\n"
    assert read(saved(f'age,height (m),drug,note\n63,1.5,None,"{note}"\n')) == ROWS[:1]
    with pytest.raises(LimitError, match="line 2: a cell has over"):
        read(saved(f'age,height (m),drug,note\n63,1.5,None,"{note * 60}"\n'))
