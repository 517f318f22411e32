import os
import sys
from pathlib import Path

import nbformat
import pandas as pd
import pytest
from IPython.core.error import UsageError
from IPython.core.interactiveshell import InteractiveShell
from nbclient import NotebookClient
from traitlets.config import Config

import obx
from tests.paths import ROOT

SPEC = """
attribute `<i>a</i>`: {"<i>x</i>", "$y"}
class Marked "<i>marked</i>"
`<i>a</i>` = "<i>x</i>" -> Marked
"""
ROW = {"<i>a</i>": "<i>x</i>"}


@pytest.fixture
def explainer(tmp_path):
    (tmp_path / "m.rule").write_text('`<i>a</i>` = "<i>x</i>"')
    return obx.Explainer(tmp_path / "m.rule", obx.parse_spec(SPEC))


@pytest.fixture
def shell(explainer, tmp_path):
    config = Config(HistoryManager={"enabled": False})
    names = {"explainer": explainer, "df": pd.DataFrame([ROW])}
    main = sys.modules["__main__"]
    shell = InteractiveShell(config=config, ipython_dir=str(tmp_path), user_ns=names)
    shell.run_line_magic("load_ext", "obx")
    yield shell
    sys.modules["__main__"] = main


def test_the_magics_save_their_results(shell):
    shell.run_cell_magic("obx_spec", "--out spec", SPEC)
    assert len(shell.user_ns["spec"].mappings) == 1
    shell.run_cell_magic("obx_sparql", "explainer df -o rows", "SELECT ?r { ?r a :Marked }")
    assert shell.user_ns["rows"]["r"].tolist() == ["urn:obx:row#0"]
    shell.run_cell_magic("obx_ask", "explainer u=df.iloc[0] -o answers", "AXp(u, x)")
    assert list(shell.user_ns["answers"]) == [ROW]


def test_ask_takes_a_boolean_model(shell):
    shell.user_ns["model"] = obx.load_boolean_model(
        {"dimension": 2, "gates": {"g": {"and": [1, 2]}}, "output": "g"}
    )
    assert list(shell.run_cell_magic("obx_ask", 'model u="10"', "AXp(u, x)")) == ["_0"]


@pytest.mark.parametrize(
    ("magic", "line", "cell", "message"),
    [
        ("obx_spec", "", "attribute a: real\nb > 1 -> B", "specification:2:1: unknown attribute"),
        ("obx_spec", "-o 1", SPEC, "name of a variable"),
        ("obx_sparql", "df df", "SELECT * {}", "not an Explainer"),
        ("obx_sparql", "explainer df", "SELECT", "invalid SPARQL"),
        ("obx_ask", "explainer u", "AXp(u, x)", "VARIABLE=VALUE"),
    ],
)
def test_bad_input_is_a_usage_error(shell, magic, line, cell, message):
    with pytest.raises(UsageError, match=message):
        shell.run_cell_magic(magic, line, cell)


def test_every_result_shows_users_text_as_text(explainer):
    results = [
        explainer.explain(ROW),
        explainer.explain(ROW).explanations[0],
        explainer.verify(ROW, "Thing"),
        explainer.why_not(ROW),
        explainer.sensitivity("<i>a</i>"),
        explainer.ask("AXp(u, x)", u=ROW),
        obx.check(explainer.spec, data=pd.DataFrame({"<i>a</i>": ["z"]})),
    ]
    for result in results:
        assert "&lt;i&gt;" in result._repr_html_()
        assert "<i>" not in result._repr_html_()
        assert " object at " not in repr(result)


@pytest.mark.parametrize("name", ["movies", "credit"])
def test_the_example_notebook_runs(name, monkeypatch):
    # The default kernel is whichever `python` comes first.
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    notebook = nbformat.read(ROOT / "examples" / f"{name}.ipynb", as_version=4)
    NotebookClient(
        notebook, timeout=300, resources={"metadata": {"path": ROOT / "examples"}}
    ).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    assert sum("text/html" in output.get("data", ()) for output in outputs) >= 3
