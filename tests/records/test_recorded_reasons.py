"""A record holds its time, its reference and its reasons, and `recheck` computes those again."""

import hashlib
import json
from datetime import UTC, datetime
from pathlib import Path

import pandas as pd
import pytest

import obx
from obx.records.files import checksum
from tests.cli.running import run
from tests.reasons.loans import BAD_ROW, SPEC, loans

ROWS = loans(300)
LINES = 'reason VeryLate "Arrears" code "07" for 1\nreason Indebted for 1\n'


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("s.obx").write_text(SPEC + LINES)
    Path("m.rule").write_text("late >= 2 and debt > income")
    ROWS.to_csv("training.csv", index=False)


def recorded(data="training.csv", method="effect"):
    explainer = obx.Explainer("m.rule", "s.obx", data)
    explainer.record(explainer.reasons(BAD_ROW, method=method, exclude="noise"), "r.json")
    return json.loads(Path("r.json").read_text())


def verdict_on_reasons(recheck):
    return [claim.holds for claim in recheck.claims if claim.kind == "reasons"]


@pytest.mark.parametrize("method", ["rule", "effect"])
def test_the_reasons_are_computed_again(method):
    before = datetime.now(UTC).replace(microsecond=0)
    record = recorded(method=method)
    assert before <= datetime.fromisoformat(record["time"]) <= datetime.now(UTC)
    file_hash = hashlib.sha256(Path("training.csv").read_bytes()).hexdigest()
    assert record["inputs"]["reference"]["sha256"] == file_hash
    recheck = obx.recheck("r.json")
    assert recheck.holds and verdict_on_reasons(recheck) == [True] and not recheck.changed
    assert "Arrears (code 07)" in str(recheck)


def test_other_reasons_or_another_wording_fail():
    record = recorded()
    del record["checksum"]
    record["claims"][1]["reasons"].reverse()
    Path("forged.json").write_text(json.dumps({**record, "checksum": checksum(record)}))
    assert verdict_on_reasons(obx.recheck("forged.json")) == [False]
    Path("s.obx").write_text(SPEC + LINES.replace("07", "08"))
    assert obx.recheck("r.json").holds is False


def test_the_same_rows_in_another_order_are_the_same_reference():
    recorded()
    ROWS[::-1].to_csv("training.csv", index=False, sep=";")
    recheck = obx.recheck("r.json")
    assert verdict_on_reasons(recheck) == [True] and not recheck.changed


def test_a_reference_that_is_gone_or_changed_is_said_to_be(capsys):
    recorded()
    Path("training.csv").rename("moved.csv")
    gone = obx.recheck("r.json")
    assert gone.holds and verdict_on_reasons(gone) == [] and gone.caveats[0].kind == "reference"
    assert "could not be checked" in str(gone) and "Every claim holds" not in str(gone)
    assert "Every claim holds" in run(capsys, "recheck", "r.json", "--reference", "moved.csv").out
    assert run(capsys, "recheck", "r.json", "--reference", "nowhere.csv").status == 2

    ROWS[1:].to_csv("training.csv", index=False)
    assert run(capsys, "recheck", "r.json", "--reference", "training.csv").status == 2
    changed = obx.recheck("r.json")
    assert changed.changed == ("reference",) and verdict_on_reasons(changed) == []


def test_a_frame_is_known_by_its_content():
    assert "path" not in recorded(ROWS)["inputs"]["reference"]
    assert verdict_on_reasons(obx.recheck("r.json")) == []
    for same in ROWS[::-1], "training.csv":
        assert verdict_on_reasons(obx.recheck("r.json", reference=same)) == [True]


def test_a_run_writes_a_record_of_each_valid_row(capsys):
    today = pd.DataFrame([BAD_ROW, BAD_ROW | {"late": 7}, BAD_ROW | {"late": 0}])
    today.assign(name=["../a", "b", "c"]).to_csv("today.csv", index=False)
    command = "reasons s.obx --model m.rule --data today.csv --reference training.csv --id name"
    options = *command.split(), "--method", "effect", "--records", "kept"
    lines = run(capsys, *options, "--format", "json").records
    assert "record" not in lines[1] and len(list(Path("kept").iterdir())) == 2
    record = json.loads(Path("kept", lines[0]["record"]).read_text())
    assert record["place"] == {"row": 0, "id": "../a"} and record["result"]["reversal"]
    assert verdict_on_reasons(obx.recheck(Path("kept", lines[2]["record"]))) == [True]

    # A second run adds to the folder, and a spreadsheet's records are whole too.
    assert run(capsys, *options, "--output", "out.csv").status == 0
    firsts = [json.loads(path.read_text())["result"] for path in Path("kept").glob("*-row-0-*")]
    assert firsts == [record["result"]] * 2


def test_records_of_a_frames_rows():
    explainer = obx.Explainer("m.rule", "s.obx", "training.csv")
    explainer.explain_table(ROWS[:2], records="kept")
    explainer.reasons_table(ROWS[:2], records="kept")
    assert [obx.recheck(path).holds for path in Path("kept").iterdir()] == [True] * 4
    with pytest.raises(obx.FileError, match="cannot write"):
        explainer.reasons_table(ROWS, records="m.rule")
