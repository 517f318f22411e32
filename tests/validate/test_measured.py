"""Without proofs, what is found is true of the model, and nothing is called proved."""

import numpy as np
import pandas as pd
import pytest
import skops.io
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

import obx
from tests.cli.running import run

RANDOM = np.random.default_rng(0)
ROWS = pd.DataFrame({"a": RANDOM.integers(0, 20, 300), "b": RANDOM.integers(0, 20, 300)})
LABELS = ROWS.a + ROWS.b + RANDOM.normal(0, 3, 300) > 20
TEXT = "attribute a: integer 0..19\nattribute b: integer 0..19\na > 9 -> High\nb > 9 -> Tall"
SPEC = obx.parse_spec(TEXT)
NEIGHBOURS = KNeighborsClassifier().fit(ROWS, LABELS)
TREE = DecisionTreeClassifier(max_depth=3).fit(ROWS, LABELS)


def measured(model, rows=ROWS):
    return obx.Explainer(model, SPEC, rows, proofs=False)


def claims_nothing(result):
    return result.to_dict()["measured"] is True and "Proved" not in str(result)


def test_monotone_is_refuted_or_unknown():
    refuted = measured(NEIGHBOURS).monotone("a")
    lower, higher = NEIGHBOURS.predict_proba(pd.DataFrame(refuted.pair))[:, 1]
    assert refuted.holds is False and lower > higher and claims_nothing(refuted)
    rising = measured(lambda rows: rows.a + rows.b > 20).monotone("a")
    assert rising.holds is None and claims_nothing(rising)
    assert rising.unsettled == f"none found in {rising.tries:,} tries" and rising.tries > 1000


def test_a_proved_model_is_compared_with_an_opaque_one_either_way():
    proved, opaque = obx.Explainer(TREE, SPEC, ROWS), measured(NEIGHBOURS)
    differing = np.flatnonzero(TREE.predict(ROWS) != NEIGHBOURS.predict(ROWS)).tolist()
    for old, new in (proved, opaque), (proved, NEIGHBOURS), (opaque, proved), (opaque, TREE):
        result = old.compare(new, table=ROWS)
        assert [own.row for own in result.changed] == differing
        assert result.can_differ and result.measured and result.rules
        assert True not in [own.holds for own in result.explanations]
    assert False in [own.holds for own in proved.compare(opaque, table=ROWS).explanations]


def test_models_that_agree_on_the_data_are_tried_on_mixtures():
    rows = pd.DataFrame({"a": range(20), "b": range(20)})
    result = measured(lambda own: own.a > 9, rows).compare(lambda own: own.b > 9)
    assert (result.instance["a"] > 9) != (result.instance["b"] > 9) and not result.instance_is_real
    within = measured(lambda own: own.a > 9, rows).compare(lambda own: own.b > 9, "High and Tall")
    assert within.can_differ is None and claims_nothing(within)


def test_the_model_is_called_in_batches():
    sizes = []

    def model(rows):
        sizes.append(len(rows))
        return NEIGHBOURS.predict(rows)

    explainer = measured(model)
    sizes.clear()
    assert explainer.why_not(ROWS.iloc[0], costs="spread").changes
    explainer.monotone("a")
    explainer.sensitivity("b", table=ROWS)
    assert len(sizes) < 60 and sum(sizes) > 5000


@pytest.mark.parametrize(
    "asked",
    [
        ["why-not", "--row", "0"],
        ["monotone", "--attribute", "a"],
        ["sensitivity", "--attributes", "a", "--row", "0"],
        ["compare", "--new-model", "tree.skops"],
        ["summary", "--method", "effect"],
    ],
    ids=lambda asked: asked[0],
)
def test_each_command_measures(asked, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    skops.io.dump(KNeighborsClassifier(algorithm="brute").fit(ROWS, LABELS), "m.skops")
    skops.io.dump(TREE, "tree.skops")
    (tmp_path / "s.obx").write_text(TEXT)
    ROWS.to_csv("t.csv", index=False)
    command = [asked[0], "s.obx", "--model", "m.skops", "--data", "t.csv", *asked[1:]]
    assert "--no-proofs" in run(capsys, *command).err
    assert run(capsys, *command, "--no-proofs", "--format", "json").records[0]["measured"] is True
    assert "Proved" not in run(capsys, *command, "--no-proofs").out


def test_a_measured_report_has_plans_and_no_proofs(tmp_path):
    measured(NEIGHBOURS).report(ROWS[:40], tmp_path / "r.html", changes=2)
    page = (tmp_path / "r.html").read_text()
    assert "the model itself confirms this plan" in page and 'id="proofs"' not in page
