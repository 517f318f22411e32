"""Every example in the manual runs, page by page, in a scratch copy of the sample files.

A `python` block is executed, a `pycon` block is a doctest, and the commands of a `console` block
must print what it shows. A block marked `file=NAME` is written to that file.
"""

import doctest
import importlib
import re
import shlex
import shutil
import subprocess
import sys

import pytest

from tests.cli.running import run
from tests.paths import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w+)(?: file=(\S+))?\n(.*?)^```$", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
LOOSELY = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def printed_by(command, capsys):
    program, *arguments = shlex.split(command.replace("\\\n", " "), comments=True)
    if program == "python":
        return subprocess.check_output([sys.executable, *arguments], text=True)
    assert program == "obx"
    ran = run(capsys, *arguments)
    return ran.err + ran.out


@pytest.mark.parametrize("page", [p for p in PAGES if "```" in p.read_text()], ids=lambda p: p.name)
def test_the_examples_of_a_page(page, tmp_path, monkeypatch, capsys):
    for folder in ("examples", "mappings", "ontologies"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "example"}
    for language, file, text in BLOCK.findall(page.read_text()):
        if file:
            (tmp_path / file).write_text(text)
        elif language == "python":
            exec(text, names)
        elif language == "pycon":
            example, report = (
                doctest.DocTestParser().get_doctest(text, names, page.name, None, 0),
                [],
            )
            outcome = doctest.DocTestRunner(optionflags=LOOSELY).run(
                example, out=report.append, clear_globs=False
            )
            assert not outcome.failed, "".join(report)
            names.update(example.globs)
        elif language == "console":
            for command, shown in COMMAND.findall(text):
                printed = printed_by(command, capsys)
                assert doctest.OutputChecker().check_output(shown, printed, LOOSELY), printed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = BLOCK.sub("", page.read_text())
    targets = re.findall(r"\]\((?!https?:|#)([\w./-]+\.\w+)[)#]", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_page_of_limits_states_the_limits_of_the_code():
    stated = re.findall(
        r"\| ([\d,]+)[^|]*\| `([\w.]+)\.(\w+)` \|", (ROOT / "docs/limits.md").read_text()
    )
    for value, module, name in stated:
        assert getattr(importlib.import_module(f"obx.{module}"), name) == int(
            value.replace(",", "")
        )
    defined = {
        (".".join(path.relative_to(ROOT / "obx").with_suffix("").parts), name)
        for path in (ROOT / "obx").rglob("*.py")
        for name in re.findall(r"^(MAX_\w+) =", path.read_text(), re.MULTILINE)
    }
    assert defined == {(module, name) for _, module, name in stated}


def test_the_walk_through_a_question_quotes_the_source():
    guide = (ROOT / "CONTRIBUTING.md").read_text().partition("## Adding a question")[2]
    files = "obx/validate/sensitivity/result.py", "obx/api/questions/validating.py"
    source = {line.strip() for file in files for line in (ROOT / file).read_text().splitlines()}
    blocks = re.findall(r"```python\n(.*?)```", guide, re.DOTALL)
    quoted = {line.strip() for block in blocks for line in block.splitlines()} - {"..."}
    assert len(blocks) == 3 and quoted <= source
