import json
import shutil

import pytest

import obx
from obx.api.recording import _checksum
from tests.cli.running import run
from tests.paths import ROOT

ROW = "--instance", "critic=10,public=10,low_budget=yes,famous_cast=no"
INPUTS = "mappings/movies.obx", "--model", "movies.rule"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    for name in "mappings", "ontologies":
        shutil.copytree(ROOT / name, tmp_path / name)
    shutil.copy(ROOT / "examples/movies.rule", tmp_path)
    (tmp_path / "new.rule").write_text("critic < 3")
    (tmp_path / "rows.csv").write_text(
        "critic,public,low_budget,famous_cast\n1,1,no,no\n9,9,yes,no\n"
    )
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize(
    "command",
    [
        ("explain",),
        ("reasons", "--data", "rows.csv"),
        ("why-not",),
        ("why-not", "--costs", "critic=1,public=2", "--bounds", "public=..8", "--alternatives", 1),
        ("verify", "--query", "BMovie and CultMovie"),
    ],
)
def test_claims_hold_until_the_model_changes(capsys, command):
    assert run(capsys, command[0], *INPUTS, *ROW, *command[1:], "--record", "r.json").status == 0
    same = run(capsys, "recheck", "r.json", "--format", "json")
    assert same.status == 0 and same.records[0]["changed"] == [] and same.records[0]["claims"][1:]
    other = run(capsys, "recheck", "r.json", "--model", "new.rule")
    assert other.status == 1 and "FAILS" in other.out and "record: model." in other.out


def test_an_edited_record_never_passes(capsys, folder):
    run(capsys, "explain", *INPUTS, *ROW, "--record", "r.json")
    text = (folder / "r.json").read_text()
    for damaged in text[:-20], text.replace("BMovie and ", ""), "[]":
        (folder / "r.json").write_text(damaged)
        assert run(capsys, "recheck", "r.json").status == 2
    forged = json.loads(text.replace("BMovie and CultMovie", "Thing"))
    del forged["checksum"]
    (folder / "r.json").write_text(json.dumps({**forged, "checksum": _checksum(forged)}))
    assert obx.recheck("r.json").holds is False


def test_a_changed_specification_is_named(capsys, folder):
    run(capsys, "explain", *INPUTS, *ROW, "--record", "r.json")
    with (folder / "mappings/movies.obx").open("a") as file:
        file.write("# a note\n")
    result = obx.recheck("r.json")
    assert result.holds and result.changed == ("specification",)


def test_a_stored_record_of_format_1_opens():
    result = obx.recheck(ROOT / "tests/releases/record-1/record.json")
    assert result.holds and len(result.claims) == 4 and not result.changed


def test_the_validators_commands(capsys):
    assert run(capsys, "monotone", *INPUTS, "--attribute", "critic").status == 0
    falling = run(capsys, "monotone", *INPUTS, "--attribute", "critic", "--direction", "decreasing")
    assert falling.status == 1 and "invented" in falling.out
    compared = run(
        capsys,
        "compare",
        *INPUTS,
        "--new-model",
        "new.rule",
        "--data",
        "rows.csv",
        "--format",
        "json",
    )
    assert compared.records[0]["can_differ"] and compared.records[0]["changed"]
