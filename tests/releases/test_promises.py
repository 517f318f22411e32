"""What was written against a release keeps working, and what it stored still opens.

Each folder beside this file was made by the release of that format, and is never edited.
"""

import inspect
import json
import shutil
from pathlib import Path

import pytest
import typer.main

import obx
from obx.cli.app import app_for
from tests.cli.running import run

FORMAT_1 = Path(__file__).parent / "format-1"
INTERFACES = {
    path.parent.name: json.loads(path.read_text())
    for path in sorted(Path(__file__).parent.glob("*/interface.json"))
}
TABLE = ["heart.obx", "--data", "rows.csv"]


@pytest.fixture
def stored(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(FORMAT_1, tmp_path / "stored"))


def released(part):
    """Run a test for each entry of this part of each release's interface."""
    entries = [
        pytest.param(name, promised, id=f"{release}-{name}")
        for release, interface in INTERFACES.items()
        for name, promised in interface.get(part, {}).items()
    ]
    assert entries
    return pytest.mark.parametrize(("name", "promised"), entries)


def key_paths(value, prefix=""):
    if isinstance(value, dict):
        for key, inner in value.items():
            yield prefix + key
            yield from key_paths(inner, f"{prefix}{key}.")
    elif isinstance(value, list):
        for inner in value:
            yield from key_paths(inner, prefix)


@released("calls")
def test_a_released_call_still_binds(name, promised):
    target = obx
    for part in name.split("."):
        target = getattr(target, part)
    parameters = dict(inspect.signature(target).parameters)
    order = list(parameters)
    for position, (argument, kind, *default) in enumerate(promised):
        parameter = parameters.pop(argument)
        assert parameter.kind.name == kind
        assert not kind.startswith("POSITIONAL") or order[position] == argument
        assert default in ([], [repr(parameter.default)])
    assert all(new.default is not new.empty for new in parameters.values())


@released("members")
def test_a_released_class_keeps_its_members(name, promised):
    kind = getattr(obx, name)
    assert set(promised) <= {
        *dir(kind),
        *getattr(kind, "__dataclass_fields__", ()),
    }


@released("flags")
def test_a_released_command_keeps_its_flags(name, promised):
    parameters = typer.main.get_command(app_for([name])).commands[name].params
    assert set(promised) <= {flag for p in parameters for flag in (*p.opts, *p.secondary_opts)}


def test_the_released_commands_keep_their_status_and_their_json(stored, capsys):
    for command, promised in INTERFACES["record-1"]["commands"].items():
        ran = run(capsys, *command.split(), "--format", "json")
        assert ran.status == promised["status"], command
        assert set(promised["keys"]) <= set(key_paths(ran.records[0])), command


@pytest.mark.parametrize("kind", ["rule", "json"])
def test_a_released_journal_resumes(kind, stored, capsys):
    finished = Path(f"{kind}.jsonl.partial").read_text().splitlines()[1:]
    options = ["--model", f"model.{kind}", "--output", f"{kind}.jsonl", "--resume"]
    assert run(capsys, "explain", *TABLE, *options).status == 0
    lines = Path(f"{kind}.jsonl").read_text().splitlines()
    assert lines[:5] == finished and [json.loads(line)["row"] for line in lines] == [*range(12)]


def test_a_released_result_keeps_its_fields_and_its_proof(stored, capsys):
    old, inputs = json.loads(Path("result.json").read_text()), [*TABLE, "--model", "model.rule"]
    (new,) = run(capsys, "explain", *inputs, "--row", "0", "--format", "json").records
    assert (
        old.keys() <= new.keys() and old["explanations"][0].keys() <= new["explanations"][0].keys()
    )
    assert all(new[key] == old[key] for key in ("format", "prediction", "status", "caveats"))
    first = old["explanations"][0]
    query = " and ".join([*first["terms"], *(f"[{text}]" for text in first["conditions"])])
    assert run(capsys, "verify", *inputs, "--row", "0", "--query", query).status == 0


def test_a_released_draft_still_explains_its_table(stored):
    explained = obx.Explainer("model.rule", "draft.obx").explain_table("rows.csv")
    assert set(explained["status"]) <= {"explained", "needs_conditions"} and len(explained) == 12
