"""What CatBoost takes without a word, and its less usual models and files."""

import json
import random
import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OrdinalEncoder

import obx

catboost = pytest.importorskip("catboost")

NUMBERS = pd.DataFrame({"a": np.arange(90) % 9, "b": np.arange(90) % 7})


def classifier(**options):
    quiet = {"verbose": 0, "allow_writing_files": False, "thread_count": 1}
    return catboost.CatBoostClassifier(iterations=6, depth=3, **quiet, **options)


def trained_on(values, one_hot):
    rows = pd.DataFrame({"kind": values * 30})
    options = {"one_hot_max_size": 10 if one_hot else 2, "max_ctr_complexity": 1}
    model = classifier(cat_features=["kind"], **options)
    return model.fit(rows, (rows.kind == values[0]).astype(int)), rows


def declaring(model, categories):
    return obx.Explainer(model, obx.parse_spec(f"attribute kind: {categories}"))


def assert_agrees(model, rows, given=None, **options):
    explainer = obx.Explainer(given or model, data=rows, **options)
    assert list(explainer.explain_table(rows[:9]).prediction) == list(model.predict(rows[:9]).flat)
    return explainer


@pytest.mark.parametrize("one_hot", [True, False])
@pytest.mark.parametrize(
    ("values", "declared", "known"),
    [
        (["Oak", "Ash", "Elm"], "{oak, ash, elm}", '"(Oak|Ash|Elm)"'),
        (["01", "02", "03"], "{1, 2, 3}", '"0[123]"'),
        (["01", "02", "03"], "integer 1..3", '"0[123]"'),
        ([1, 2, 3], '{"01", "02", "03"}', '"[123]"'),
        (["True", "False"], "{true, false}", '"(True|False)"'),
        ([True, False], '{"True", "False"}', '"[01]"'),
        (["oak tree", "ash", "elm"], "{oak_tree, ash, elm}", '"oak tree"'),
    ],
)
def test_another_spelling_is_refused(values, declared, known, one_hot):
    model, rows = trained_on(values, one_hot)
    with pytest.raises(obx.ModelError, match=f"the model knows kind = {known}, and"):
        declaring(model, declared)
    assert not assert_agrees(model, rows).explain(rows.iloc[0]).caveats


def test_target_statistics_list_every_category_that_was_seen():
    model, _ = trained_on(["oak", "ash", "elm"], one_hot=False)
    with pytest.raises(obx.ModelError, match="never seen any"):
        declaring(model, "{quercus, fraxinus}")
    with pytest.warns(UserWarning, match="never saw kind = yew"):
        assert not declaring(model, "{oak, ash, elm, yew}").explain({"kind": "oak"}).caveats


def test_a_tested_category_that_is_not_declared_is_a_caveat():
    model, _ = trained_on(["oak", "ash", "elm"], one_hot=True)
    (caveat,) = declaring(model, "{quercus, ash, elm}").explain({"kind": "ash"}).caveats
    assert "quercus" in caveat.message


def test_a_row_is_not_folded_into_a_spelling_that_the_model_tells_apart():
    model, _ = trained_on(["Oak", "oak", "elm"], one_hot=False)
    with pytest.raises(obx.DataError, match="the model knows Oak"):
        declaring(model, "{oak, elm}").explain({"kind": "Oak"})


def test_an_encoders_integer_codes():
    rows = pd.DataFrame({"kind": ["oak", "ash", "elm"] * 20})
    steps = OrdinalEncoder(dtype=int), classifier(cat_features=[0], one_hot_max_size=4)
    assert_agrees(make_pipeline(*steps).fit(rows, (rows.kind == "elm").astype(int)), rows)


def test_classes_that_no_row_had():
    model = classifier(classes_count=6, loss_function="MultiClass").fit(NUMBERS, NUMBERS.a // 3 * 2)
    explainer = assert_agrees(model, NUMBERS)
    assert explainer.classes == (0, 2, 4)
    verdict = explainer.monotone("a", prediction=2)
    assert list(verdict.scores) == list(model.predict_proba(pd.DataFrame(verdict.pair))[:, 2])


def test_a_sum_of_models(tmp_path):
    parts = [classifier().fit(NUMBERS, (NUMBERS[name] > 3).astype(int)) for name in "ab"]
    summed = catboost.sum_models(parts, [0.6, 0.4])
    with pytest.raises(obx.UnsupportedModelError, match="to_classifier"):
        obx.Explainer(summed, data=NUMBERS)
    summed.save_model(tmp_path / "m.cbm")
    model = catboost.to_classifier(summed)
    assert_agrees(model, NUMBERS)
    assert_agrees(model, NUMBERS, tmp_path / "m.cbm")


def test_a_file_that_crashes_catboost_is_an_error(tmp_path):
    model, rows = trained_on(["oak", "ash", "elm"], one_hot=False)
    model.save_model(tmp_path / "m.json", format="json")
    document = json.loads((tmp_path / "m.json").read_text())
    document["oblivious_trees"][0]["splits"][0]["split_index"] = 2_000_000_000
    (tmp_path / "m.json").write_text(json.dumps(document))
    with pytest.raises(obx.ModelError, match="damaged"):
        obx.Explainer(tmp_path / "m.json", data=rows)


@pytest.mark.parametrize("seed", range(3))
def test_a_file_with_random_bytes_is_an_error(seed, tmp_path):
    model, rows = trained_on(["oak", "ash", "elm"], one_hot=False)
    model.save_model(tmp_path / "m.cbm")
    content, rng = bytearray((tmp_path / "m.cbm").read_bytes()), random.Random(seed)
    for _ in range(40):
        content[rng.randrange(len(content) - 1000, len(content))] = 255
    (tmp_path / "m.cbm").write_bytes(content)
    with pytest.raises(obx.ModelError):
        obx.Explainer(tmp_path / "m.cbm", data=rows)


def test_a_spelling_in_the_data_that_no_split_tests_is_not_folded():
    model, rows = trained_on(["1", "01", "2"], one_hot=True)
    with pytest.warns(UserWarning, match="30 invalid row"):
        explainer = obx.Explainer(model, obx.parse_spec("attribute kind: {1, 2}"), rows)
    assert list(explainer.explain_table(rows[:3]).status == "invalid") == [False, True, False]


def test_a_file_with_text_features_gets_measured_reasons(tmp_path):
    rows = NUMBERS.assign(note=["paid in full", "payment is late", "late again"] * 30)
    model = classifier(text_features=["note"]).fit(rows, rows.note.str.contains("late").astype(int))
    model.save_model(tmp_path / "m.cbm")
    explainer = obx.Explainer(tmp_path / "m.cbm", data=rows, proofs=False)
    assert list(explainer.reasons_table(rows[:3]).prediction) == list(model.predict(rows[:3]))


@pytest.mark.parametrize("one_hot", [True, False])
def test_a_row_is_not_folded_while_the_model_knows_an_unnamed_category(one_hot):
    model, _ = trained_on(["McKay", "ash", "elm"], one_hot)
    with warnings.catch_warnings(action="ignore"):
        explainer = declaring(model, "{mckay, ash, elm}")
    with pytest.raises(obx.DataError, match="just that spelling"):
        explainer.explain({"kind": "McKay"})
    assert declaring(model, "{McKay, ash, elm}").explain({"kind": "mckay "}).prediction == 1
