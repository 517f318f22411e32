"""A question is declared once, and that makes its command."""

import json
from typing import Annotated

import pytest
import typer
import typer.testing

import obx
from obx.api.options import TIMEOUT, Exclude, OneRow, Timeout
from obx.api.questions.question import QuestionGroup, question, questions_of
from obx.base.options import Option, declared_options
from obx.cli.app import app_for
from obx.cli.questions import command_for
from obx.results.base import BaseResult, frozen_result, outcome_of_claim
from obx.results.blocks import Heading
from tests.cli.running import run
from tests.paths import ROOT

MOVIES = [str(ROOT / "mappings/movies.obx"), "--model", str(ROOT / "examples/movies.rule")]
FILM = ["--instance", "critic=10,public=10,low_budget=yes,famous_cast=no"]


@frozen_result
class TermCount(BaseResult):
    terms: int
    arguments: tuple
    holds: bool

    def _outcome(self):
        return outcome_of_claim(self.holds)

    def _blocks(self):
        yield Heading(f"The row has {self.terms} terms.")


class CountingQuestions(QuestionGroup):
    @question("Review a model", "Count a row's terms.")
    def count_terms(
        self,
        row: OneRow,
        at_least: Annotated[int, Option("The fewest that will do.", "K", least=0)] = 1,
        exclude: Exclude = (),
        timeout: Timeout = TIMEOUT,
    ) -> TermCount:
        terms = len(self._context.vocabulary.of(self._context.read_row(row)))
        return TermCount(terms=terms, arguments=(exclude, timeout), holds=terms >= at_least)


@pytest.fixture(autouse=True)
def with_the_new_question(monkeypatch):
    monkeypatch.setattr(obx.Explainer, "count_terms", CountingQuestions.count_terms, raising=False)


def count_terms(*arguments):
    own = typer.Typer()
    own.command()(command_for(*questions_of(CountingQuestions)))
    return typer.testing.CliRunner().invoke(own, [*MOVIES, *FILM, *arguments])


def test_a_new_question_gets_its_flags_its_json_and_its_exit_status():
    assert "The row has" in count_terms().stdout and count_terms().exit_code == 0
    assert json.loads(count_terms("--format", "json").stdout)["arguments"] == [[], 10]
    ran = count_terms("--at-least", "99", "--exclude", "a,b", "--timeout", "2", "--format", "json")
    assert ran.exit_code == 1 and json.loads(ran.stdout)["arguments"] == [["a", "b"], 2]
    assert count_terms("--at-least", "-1").exit_code == 2


@pytest.mark.parametrize("asked", questions_of(obx.Explainer), ids=lambda asked: asked.name)
def test_a_command_has_every_option_of_its_question(asked):
    name = asked.name.replace("_", "-")
    command = typer.main.get_command(app_for([name])).commands[name]
    flags = {flag for parameter in command.params for flag in parameter.opts}
    assert {option.flag for option in declared_options(asked.method).values()} < flags


def test_reasons_with_a_proof(capsys, tmp_path):
    rule = "cholesterol > 4 * age and (max_heart_rate < 160 or st_depression > 1) and sex = male"
    (tmp_path / "m.rule").write_text(rule)
    inputs = [ROOT / "mappings/heart.obx", "--model", tmp_path / "m.rule", "--row", 1]
    inputs += ["--data", ROOT / "examples/data/heart.csv"]
    asked = ["reasons", *inputs, "--limit", 1]

    (plain,) = run(capsys, *asked, "--format", "json").records
    (proved,) = run(
        capsys, *asked, "--prove", "--format", "json", "--record", tmp_path / "r"
    ).records
    proof = proved.pop("proof")
    assert proved == plain and plain["proved"] is False
    query = " and ".join([*proof["terms"], *(f"[{text}]" for text in proof["conditions"])])
    assert plain["reasons"][0]["kind"] == "condition" or plain["query"] in proof["terms"]
    assert run(capsys, "verify", *inputs, "--query", query).status == 0
    rechecked = obx.recheck(tmp_path / "r")
    assert rechecked.holds and rechecked.claims[-1].query == query

    assert "Proved: every possible case that fits this" in run(capsys, *asked, "--prove").out
    barred = run(capsys, *asked, "--prove", "--exclude", "sex")
    assert barred.status == 0 and "No proof that extends them was found." in barred.out
    whole_table = run(capsys, "reasons", *inputs[:3], *inputs[5:], "--prove")
    assert whole_table.status == 2 and "--prove is for one row" in whole_table.err
