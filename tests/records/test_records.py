import json
import shutil

import pytest

import obx
from obx.records.files import checksum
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
    (folder / "r.json").write_text(json.dumps({**forged, "checksum": checksum(forged)}))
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


@pytest.mark.parametrize(
    ("query", "kind", "words"),
    [
        ("[critic < 2]", "row not covered", "the row does not fit [critic < 2]"),
        ("BMovie", "no guarantee", "BMovie does not guarantee"),
    ],
)
def test_a_refused_query_is_recorded_for_its_cause(capsys, folder, query, kind, words):
    run(capsys, "verify", *INPUTS, *ROW, "--query", query, "--record", "r.json")
    result = obx.recheck("r.json")
    assert result.holds and result.claims[1].kind == kind and words in str(result)

    older = json.loads((folder / "r.json").read_text())
    older["claims"][1]["kind"] = "no guarantee"
    del older["checksum"]
    (folder / "r.json").write_text(json.dumps({**older, "checksum": checksum(older)}))
    assert obx.recheck("r.json").to_dict() == result.to_dict()


def test_a_query_that_nothing_fits_is_recorded_so(capsys):
    query = "--query", "BMovie and [low_budget = no]", "--prediction", "true"
    run(capsys, "verify", *INPUTS, *query, "--record", "r.json")
    assert "holds: no possible instance fits BMovie" in str(obx.recheck("r.json"))


def test_a_row_that_leaves_a_query_refutes_no_guarantee(capsys, folder):
    run(capsys, "verify", *INPUTS, *ROW, "--query", "BMovie", "--record", "r.json")
    spec = folder / "mappings/movies.obx"
    lines = [line for line in spec.read_text().splitlines() if "-> BMovie" not in line]
    spec.write_text(
        "\n".join([*lines, "critic = 10 and public = 9 and famous_cast = no -> BMovie"])
    )
    assert [claim.holds for claim in obx.recheck("r.json").claims] == [True, False]


def test_another_model_is_named_first_though_every_claim_holds(capsys, folder):
    run(capsys, "explain", *INPUTS, *ROW, "--record", "r.json")
    (folder / "lenient.rule").write_text("famous_cast = no")
    result = obx.recheck("r.json", "lenient.rule")
    assert result.holds and str(result).startswith("This is ANOTHER MODEL")
    assert "ANOTHER" not in str(obx.recheck("r.json", "movies.rule"))
