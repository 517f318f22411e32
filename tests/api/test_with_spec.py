"""`with_spec` gives the answers of a new Explainer, and reads no file again."""

import pickle
import shutil

import numpy as np
import pandas as pd
import polars as pl
import pytest
import skops.io
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

import obx
from obx.context import inputs
from tests import workloads
from tests.paths import ROOT

ONTOLOGY = ROOT / "ontologies" / "heart.ttl"
TEXT = (
    (ROOT / "mappings/heart.obx")
    .read_text()
    .replace("../ontologies/heart.ttl", ONTOLOGY.as_posix())
)
ROWS = workloads.table("heart")[0]

EDITS = {
    "a new term": TEXT + "class Strained\nage > 60 and cholesterol > 250 -> Strained\n",
    "a moved cut": TEXT.replace("resting_bp >= 140", "resting_bp >= 150"),
    "an assumption that all rows meet": TEXT + "assume age >= 25\n",
    "an assumption that some rows break": TEXT + "assume age >= 50 or sex = female\n",
    "a wider domain": TEXT.replace("integer 18..100", "integer 0..120"),
    "a narrower domain": TEXT.replace("integer 18..100", "integer 40..100"),
    "other categories": TEXT.replace("{female, male}", "{male, female}"),
}
KEEPING_ATTRIBUTES = list(EDITS)[:4]

pytestmark = pytest.mark.filterwarnings("ignore:.*count in no coverage")


def answers(explainer):
    row = ROWS.iloc[1]
    results = [
        explainer.explain(row, timeout=None),
        explainer.reasons(row, timeout=None),
        explainer.verify(row, "Man", timeout=None),
        explainer.why_not(row, costs="spread", margin=0.1, timeout=None),
        explainer.monotone("age", timeout=None),
    ]
    return [result.to_dict() for result in results]


def heart(text=TEXT, data=ROWS):
    return obx.Explainer(
        workloads.model("heart", "tree"), obx.parse_spec(text), data, threshold=0.4
    )


@pytest.mark.parametrize("edit", EDITS)
def test_an_edit_and_its_undoing_give_the_answers_of_a_new_explainer(edit):
    before = heart()
    expected = answers(before)
    edited = before.with_spec(obx.parse_spec(EDITS[edit]))
    assert answers(edited) == answers(heart(EDITS[edit]))
    assert answers(before) == answers(edited.with_spec(obx.parse_spec(TEXT))) == expected


def test_rows_that_an_assumption_left_out_come_back():
    narrow = heart(EDITS["an assumption that some rows break"])
    assert answers(narrow.with_spec(obx.parse_spec(TEXT))) == answers(heart())


@pytest.mark.parametrize("edit", KEEPING_ATTRIBUTES)
def test_the_same_attributes_need_no_new_copy_of_the_model(edit, monkeypatch):
    before = heart()
    monkeypatch.delattr(inputs, "import_model")
    assert before.with_spec(obx.parse_spec(EDITS[edit])).explain(ROWS.iloc[1]).explanations


def test_a_margin_keeps_to_a_new_assumption():
    row = ROWS.iloc[1].to_dict()
    assert heart().why_not(row, margin=0.1).status == "found"
    fixed = [f"{name} = {row[name]}" for name in ROWS if name != "sex"]
    only_the_row = obx.parse_spec(f"{TEXT}assume {' and '.join(fixed)}")
    assert heart().with_spec(only_the_row).why_not(row, margin=0.1).status == "impossible"


def test_rows_that_break_a_new_assumption_are_counted_in_a_warning():
    with pytest.warns(UserWarning, match=f"{(ROWS.age < 50).sum()} row.* break a new assumption"):
        heart().with_spec(obx.parse_spec(TEXT + "assume age >= 50"))


@pytest.mark.parametrize("suffix", [".csv", ".parquet", ".xlsx"])
def test_files_may_be_gone(tmp_path, suffix):
    folder = tmp_path / "inputs"
    folder.mkdir()
    table = folder / f"rows{suffix}"
    {".csv": ROWS.to_csv, ".parquet": ROWS.to_parquet, ".xlsx": ROWS.to_excel}[suffix](
        table, index=False
    )
    skops.io.dump(workloads.model("heart", "tree"), folder / "model.skops")
    before = obx.Explainer(folder / "model.skops", obx.parse_spec(TEXT), table, threshold=0.4)
    shutil.rmtree(folder)
    text = EDITS["a narrower domain"]
    edited = pickle.loads(pickle.dumps(before)).with_spec(obx.parse_spec(text))
    assert answers(edited) == answers(heart(text))


@pytest.mark.parametrize("library", [pd.DataFrame, pl.from_pandas])
def test_a_frame_may_be_changed(library):
    frame = library(ROWS.dropna().copy())
    before, text = heart(data=frame), EDITS["a wider domain"]
    expected = answers(heart(text, frame))
    if isinstance(frame, pd.DataFrame):
        frame.loc[:, "age"] = 30
    else:
        frame.drop_in_place("age")
    assert answers(before.with_spec(obx.parse_spec(text))) == expected


def test_a_path_is_read_with_the_same_options_and_can_be_recorded(tmp_path):
    for name, text in ("old.obx", TEXT), ("new.obx", EDITS["a new term"]), ("m.rule", "age > 60"):
        (tmp_path / name).write_text(text)
    before = obx.Explainer(
        tmp_path / "m.rule", obx.load_spec(tmp_path / "old.obx", logic="dl-lite")
    )
    edited = before.with_spec(tmp_path / "new.obx")
    assert edited.spec.ontology.logic == "dl-lite"
    edited.record(edited.explain(ROWS.iloc[1]), tmp_path / "record.json")
    (tmp_path / "old.obx").unlink()
    rechecked = obx.recheck(tmp_path / "record.json")
    assert rechecked.holds and not rechecked.changed


def test_a_model_that_is_only_measured():
    numbers = ROWS[["age", "cholesterol"]]
    model = KNeighborsClassifier().fit(numbers, workloads.table("heart")[1])
    before = obx.Explainer(model, data=numbers, proofs=False)
    text = "attribute age: integer 0..\nattribute cholesterol: integer 0..\nage >= 55 -> Older\n"
    for edit in text, text + "cholesterol >= 240 -> High\nassume age >= 40":
        before = before.with_spec(obx.parse_spec(edit))
        new = obx.Explainer(model, obx.parse_spec(edit), numbers, proofs=False)
        assert before.reasons(numbers.iloc[1]).to_dict() == new.reasons(numbers.iloc[1]).to_dict()


def test_a_bad_specification_is_refused_as_a_new_explainer_would():
    before = heart()
    with pytest.raises(obx.InconsistentSpecError):
        before.with_spec(obx.parse_spec(TEXT + "age > 50 -> Man"))
    with pytest.raises(obx.ModelError, match="sex"):
        before.with_spec(obx.parse_spec("attribute age: integer 18..100"))
    with pytest.raises(obx.SpecError, match="a Spec or a path"):
        before.with_spec(None)


def test_a_refitted_estimator_is_not_copied_again_in_silence():
    rows = pd.DataFrame({"x": range(10)})
    model = DecisionTreeClassifier().fit(rows, rows.x > 2)
    explainer = obx.Explainer(model, obx.parse_spec("attribute x: integer 0..9"), rows)
    model.fit(rows, rows.x > 6)
    with pytest.raises(obx.ModelError, match="make a new Explainer"):
        explainer.with_spec(obx.parse_spec("attribute x: integer 0..20"))


@pytest.mark.filterwarnings("ignore:.*no names")
def test_the_columns_of_an_array_take_the_names_of_the_new_attributes():
    array = np.array([[x, x % 3] for x in range(10)])
    model = DecisionTreeClassifier().fit(array, array[:, 0] > 2)
    spec = obx.parse_spec("attribute a: integer 0..9\nattribute b: integer 0..2\na > 4 -> High")
    edited = obx.Explainer(model, data=array).with_spec(spec)
    assert edited.verify(query="High", prediction=True).rows == 5
