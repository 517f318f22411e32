"""From a fitted model to an explanation, against exhaustion over the model's own `predict()`."""

import itertools
import json
import pickle
import random

import numpy as np
import pandas as pd
import pytest

import obx
from tests.cli.running import run
from tests.explain.naive import World
from tests.models.families import (
    FAMILIES,
    NATIVE_CATEGORIES,
    data_set,
    lightgbm,
    pipeline,
    xgboost,
)

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

DOMAINS = {
    "size": range(5),
    "rank": [1, 2, 3, None],
    "colour": ["blue", "green", "red"],
    "flag": [False, True],
}
DECLARATIONS = """
attribute size: integer 0..4
attribute rank: integer 1..3 or missing
attribute colour: {red, green, blue}
attribute flag: {true, false}
"""
MAPPINGS = {
    "size <= 1 -> Small": lambda row: row["size"] <= 1,
    "size <= 2 -> Modest": lambda row: row["size"] <= 2,
    "size >= 2 -> Sizeable": lambda row: row["size"] >= 2,
    "size = 4 -> Largest": lambda row: row["size"] == 4,
    "rank >= 2 -> Senior": lambda row: row["rank"] in (2, 3),
    "rank = 1 -> Junior": lambda row: row["rank"] == 1,
    "rank is missing -> Unranked": lambda row: row["rank"] is None,
    "colour = red -> Red": lambda row: row["colour"] == "red",
    "colour != red -> Cool": lambda row: row["colour"] != "red",
    "flag = true -> Flagged": lambda row: row["flag"],
    "flag = false or size = 0 -> Plain": lambda row: not row["flag"] or row["size"] == 0,
}
ROWS = [dict(zip(DOMAINS, row, strict=True)) for row in itertools.product(*DOMAINS.values())]
FRAME = pd.DataFrame(ROWS).astype({"rank": float, "flag": float})
HEART, LABELS = data_set("heart")


def small_world(estimator, frame, classes, threshold=None):
    rng = random.Random(classes)
    score = frame["size"] + 2 * (frame.colour == "red") - frame["rank"].fillna(0) + frame.flag
    noisy = score + [rng.gauss(0, 0.8) for _ in ROWS]
    estimator.fit(frame[::2], pd.qcut(noisy, classes, labels=False)[::2])
    if threshold is None:
        predictions = estimator.predict(frame)
    else:
        predictions = (estimator.predict_proba(frame)[:, 1] >= threshold).astype(int)
    terms = {
        line.split()[-1]: frozenset(i for i, row in enumerate(ROWS) if meaning(row))
        for line, meaning in MAPPINGS.items()
    }
    text = DECLARATIONS + "\n".join(MAPPINGS)
    world = World(text, ROWS, terms, estimator, predictions.tolist(), rng)
    return world, obx.Explainer(estimator, obx.parse_spec(text), threshold=threshold)


def assert_as_by_exhaustion(world, explainer):
    statuses = set()
    for index in world.sample(30):
        result, best = explainer.explain(ROWS[index], limit=None, timeout=None), world.best(index)
        answers = [world.answers(e.terms, e.conditions) for e in result.explanations]
        assert result.prediction == world.predictions[index]
        assert result.status == ("explained" if best else "needs_conditions")
        assert all(index in own <= world.like(index) for own in answers)
        if best:
            assert sorted(map(sorted, answers)) == sorted(map(sorted, best))
        else:
            assert world.predictions[ROWS.index(result.counterexample)] != result.prediction
        statuses.add(result.status)
    assert statuses == {"explained", "needs_conditions"}


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("family", FAMILIES)
def test_every_family(family, classes):
    assert_as_by_exhaustion(*small_world(pipeline(family, FRAME), FRAME, classes))


@pytest.mark.parametrize("family", NATIVE_CATEGORIES)
def test_native_categories(family):
    frame = FRAME.astype({"colour": "category"})
    assert_as_by_exhaustion(*small_world(NATIVE_CATEGORIES[family](), frame, 3))


@pytest.mark.parametrize("family", ["tree", "grown forest", "forest", "xgboost", "logistic"])
def test_thresholds(family):
    assert_as_by_exhaustion(*small_world(pipeline(family, FRAME), FRAME, 2, threshold=1 / 3))


@pytest.mark.parametrize("family", ["forest", "xgboost", "logistic"])
def test_without_a_specification_the_answers_are_conditions(family):
    fitted = pipeline(family, HEART).fit(HEART, LABELS)
    explainer = obx.Explainer(fitted, data=HEART.assign(label=LABELS))
    explainer = pickle.loads(pickle.dumps(explainer))
    for number, predicted in enumerate(fitted.predict(HEART[:3])):
        result = explainer.explain(HEART.iloc[number], timeout=None)
        assert (result.prediction, result.status) == (predicted, "needs_conditions")
        assert result.explanations[0].conditions and not result.explanations[0].terms


def test_float32_data_gives_the_predictions_of_float32():
    frame = (HEART[["age", "cholesterol", "st_depression"]] / 7).astype("float32")
    fitted = pipeline("xgboost", frame).set_params(xgbclassifier__max_depth=8).fit(frame, LABELS)
    differing = np.flatnonzero(fitted.predict(frame) != fitted.predict(frame.astype(float)))
    explainer = obx.Explainer(fitted, data=frame)
    found = [explainer.explain(frame.iloc[number]).prediction for number in differing]
    assert found and found == fitted.predict(frame.iloc[differing]).tolist()


@pytest.fixture
def explain(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "s.obx").write_text("attribute size: integer 0..4\nsize >= 2 -> Sizeable\n")

    def command(model, *options):
        ran = run(capsys, "explain", "s.obx", "--model", model, "--instance", "size=4", *options)
        return ran.status, json.loads(ran.out)["prediction"] if ran.out else ran.err

    return lambda model, *options: command(model, "--format", "json", *options)


def test_the_command_line_options(explain, tmp_path):
    sizes, labels = FRAME[["size"]], (FRAME["size"] >= 2).astype(int)
    xgboost().fit(sizes, labels).save_model("m.json")
    lightgbm().fit(sizes, labels).booster_.save_model("m.txt")
    (tmp_path / "m.pkl").write_bytes(pickle.dumps(FAMILIES["logistic"]().fit(sizes, labels)))
    for model in ("m.json", "m.txt"):
        assert explain(model) == (0, 1)
        assert explain(model, "--classes", "small,big") == (0, "big")
        assert explain(model, "--classes", "small,big", "--threshold", "0.999") == (0, "small")
    assert explain("m.pkl", "--trust-pickle") == (0, 1)
    for arguments, cause in [
        (["m.pkl"], "--trust-pickle"),
        (["m.json", "--classes", "a,b,c"], "2 different names"),
        (["m.json", "--threshold", "7"], "from 0 to 1"),
    ]:
        status, message = explain(*arguments)
        assert status == 2 and cause in message
