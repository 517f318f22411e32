"""Plans and sensitivity for a whole table."""

import json

import pandas as pd
import pytest
import skops.io

import obx
from obx.batch.journal import Journal
from tests.cli.running import run
from tests.recourse.applicants import CLASSIFIERS, INSTANCES, TEXT, changed, frame_of, world

OPTIONS = {"costs": "spread", "frozen": ["sex", "town", "income"], "rising": "grade"}


def table_of(made):
    """Forty rows, of which the third is invalid."""
    table = (
        frame_of(made.data[:40]).assign(branch=["x", "y"] * 20).set_index(pd.RangeIndex(100, 140))
    )
    table.loc[102, "months"] = 77
    return table


@pytest.mark.parametrize("n_jobs", [None, 2])
def test_each_row_gets_its_own_plan(n_jobs):
    made = world("boosted")
    explainer, table = made.explainer(), table_of(made)
    plans = explainer.why_not_table(table, n_jobs, **OPTIONS)
    assert plans.index.equals(table.index) and plans.status[102] == "invalid"
    for index, row in table.drop(102).iterrows():
        alone = explainer.why_not(row, **OPTIONS)
        assert plans.status[index] == alone.status and plans.changes[index] == alone.changes
        assert pd.isna(plans.cost[index]) if alone.cost is None else plans.cost[index] == alone.cost


def test_the_summary_counts_by_group():
    made = world("boosted")
    table = table_of(made)
    plans = made.explainer().why_not_table(
        table, target=True, by=["sex", "branch", "Good"], **OPTIONS
    )
    summary = plans.attrs["summary"]
    assert (
        summary["no_plan"] == [n for n, own in enumerate(plans.status) if own == "impossible"] != []
    )
    assert set(plans.status[plans.prediction.eq(True)]) == {"not_needed"}
    asked = plans[plans.prediction.eq(False)].join(table)
    asked["Good"] = asked.grade.isin(["high", "top"]).map({True: "yes", False: "no"})
    assert len(summary["groups"]) == 7
    for group in summary["groups"]:
        own = asked[asked[group["by"]] == group["group"]] if group["by"] else asked
        assert (group["rows"], group["found"]) == (len(own), (own.status == "found").sum())
        assert group["median_cost"] == (own.cost.median() if group["found"] else None)
    assert summary["groups"][0]["found"] > 2


def test_the_frozen_categories_are_the_groups_by_default():
    made = world("tree")
    plans = made.explainer("frozen sex").why_not_table(table_of(made)[:6])
    assert {group["by"] for group in plans.attrs["summary"]["groups"]} == {None, "sex"}
    with pytest.raises(obx.QueryError, match="did you mean branch"):
        made.explainer().why_not_table(table_of(made), by="brnch")


@pytest.fixture
def command(tmp_path, monkeypatch):
    made = world("boosted")
    monkeypatch.chdir(tmp_path)
    skops.io.dump(made.model, "m.skops")
    (tmp_path / "s.obx").write_text(TEXT + "frozen sex, town")
    table_of(made).to_csv("t.csv", index=False)
    return ["s.obx", "--model", "m.skops", "--data", "t.csv"]


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_an_interrupted_run_is_resumed_with_the_same_summary(command, suffix, capsys, monkeypatch):
    asked = ["why-not", *command, "--costs", "spread", "--realistic", "--format", "json"]
    whole = run(capsys, *asked, "--output", f"whole.{suffix}")
    append = Journal.append

    def interrupted(journal, records):
        append(journal, [next(records) for _ in range(9)])
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Journal, "append", interrupted)
        assert run(capsys, *asked, "--output", f"part.{suffix}").status == 130
    other = run(capsys, *asked, "--output", f"part.{suffix}", "--resume", "--frozen", "owns")
    assert other.status == 2 and "the options changed" in other.err
    resumed = run(capsys, *asked, "--output", f"part.{suffix}", "--resume")
    assert resumed.records == whole.records and whole.records[0]["rows"] == 40

    read = pd.read_csv if suffix == "csv" else pd.read_parquet
    plans = read(f"part.{suffix}")
    assert plans.equals(read(f"whole.{suffix}"))
    assert all(json.loads(own) for own in plans.changes[plans.status == "found"])


@pytest.mark.parametrize("more", [[], ["--no-proofs"]])
def test_lines_come_first_and_the_summary_after(command, more, capsys):
    ran = run(capsys, "why-not", *command, "--by", "branch", *more)
    assert len(ran.out.splitlines()) == 40 and "branch: x" in ran.err
    assert "is for a whole table" in run(capsys, "why-not", *command, "--row", 0, "--by", "sex").err


def can_change(made, row, names):
    own = made.predict(row)
    pairs = zip(INSTANCES, made.predictions, strict=True)
    return any(gets != own and changed(row, other) <= set(names) for other, gets in pairs)


@pytest.mark.parametrize("names", [["sex"], ["income", "town"], ["income", "months", "grade"]])
@pytest.mark.parametrize("kind", CLASSIFIERS)
def test_the_sensitive_rows_equal_exhaustion(kind, names):
    made = world(kind)
    result = made.explainer().sensitivity(names, table=table_of(made), by="sex", timeout=None)
    rows = {n: row for n, row in enumerate(made.data[:40]) if n != 2}
    expected = [n for n, row in rows.items() if can_change(made, row, names)]
    assert [own.row for own in result.changed] == expected and not result.undecided
    assert all(own.old == made.predict(rows[own.row]) != own.new for own in result.changed)
    for group in result.groups:
        assert group.changed == sum(rows[n]["sex"] == group.group for n in expected)


def test_measured_sensitivity_finds_rows_and_clears_none():
    made = world("linear")
    result = made.explainer(proofs=False).sensitivity(
        ["sex", "town"], table=frame_of(made.data[:30])
    )
    expected = [n for n, row in enumerate(made.data[:30]) if can_change(made, row, ["sex", "town"])]
    assert [own.row for own in result.changed] == expected != []
    assert len(result.undecided) == 30 - len(expected) > 0
    assert result.measured and result.can_change and "Proved" not in str(result)


def test_the_command_counts_a_table_unless_it_gets_a_row(command, capsys):
    asked = ["sensitivity", *command, "--attributes", "sex", "--format", "json"]
    assert {own["group"] for own in run(capsys, *asked).records[0]["groups"]} == {"f", "m"}
    assert "changed" not in run(capsys, *asked, "--row", 0).records[0]


def test_a_table_says_what_was_left_out_near_a_code(tmp_path):
    (tmp_path / "m.rule").write_text("a <= 1")
    rows = pd.DataFrame({"a": [3, 5, 8]})

    def plans(declared):
        spec = obx.parse_spec(f"attribute a: integer {declared} special {{-1}}")
        return obx.Explainer(tmp_path / "m.rule", spec, rows).why_not_table(rows)

    near = plans("-5..10")
    assert set(near.status) == {"impossible"} and near.near_codes.str.contains("up to 2").all()
    assert "near a special code" in near.attrs["summary"]["caveats"][0]["message"]
    assert set(plans("0..10").status) == {"found"}
