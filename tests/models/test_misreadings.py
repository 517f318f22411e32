"""Where the check at import cannot help: the model and the row must be the user's own."""

import json
import pickle

import lightgbm
import numpy as np
import pandas as pd
import pytest
import scipy.stats
import sklearn.base
import skops.io
import xgboost
from sklearn.compose import make_column_transformer
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.model_selection import RandomizedSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier

import obx
from obx.models.importers import from_sklearn
from tests.cli.running import run
from tests.models.checks import check_copy, library_leaves
from tests.models.families import data_set, needs
from tests.paths import ROOT

BRANCHES = pd.DataFrame({"branch": pd.Categorical([1, 2, 3, 4] * 30)})
ODD = BRANCHES.branch.isin([1, 3]).astype(int)
HEART, DISEASE = data_set("heart")
FILES = ROOT / "tests" / "models" / "files"


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def predictions(explainer, table):
    return explainer.explain_table(table)["prediction"].tolist()


def encoded(*steps):
    steps = make_pipeline(*steps, OneHotEncoder(handle_unknown="ignore"))
    return make_pipeline(make_column_transformer((steps, ["kind"])), DecisionTreeClassifier())


def nameless_xgboost(table):
    matrix = xgboost.DMatrix(table, ODD, enable_categorical=True)
    saved = json.loads(xgboost.train({"objective": "binary:logistic"}, matrix, 5).save_raw("json"))
    cats = saved["learner"]["gradient_booster"]["model"].get("cats", {})
    cats.update({key: [] for key in cats})
    return xgboost.Booster(model_file=bytearray(json.dumps(saved), "ascii"))


def nameless_lightgbm(table):
    lightgbm.Dataset(table, ODD, params={"verbose": -1}).save_binary("d.bin")
    options = {"objective": "binary", "verbose": -1, "min_data_per_group": 1}
    return lightgbm.train(options, lightgbm.Dataset("d.bin"), 20)


@pytest.mark.parametrize("train", [nameless_xgboost, nameless_lightgbm])
def test_lost_category_names(train):
    booster, spec = train(BRANCHES), obx.parse_spec("attribute branch: {1, 2, 3, 4}")
    for data in None, BRANCHES.astype(int):
        with pytest.raises(obx.ModelError, match=r"lost the categories.*category_codes"):
            obx.Explainer(booster, spec, data)
    with pytest.raises(obx.ModelError, match="lost the categories' names"):
        obx.Explainer(booster, data=BRANCHES.astype(int))

    named = obx.Explainer(booster, spec, BRANCHES)
    assert predictions(named, BRANCHES[:4]) == [1, 0, 1, 0]
    assert "data's dtype" in named.explain({"branch": 1}).caveats[0].message

    codes, table = obx.parse_spec("attribute branch: integer 0..3"), BRANCHES[:4]
    for stated in False, True:
        explainer = obx.Explainer(booster, codes, category_codes=stated)
        assert predictions(explainer, table.astype(int) - 1) == [1, 0, 1, 0]
        assert len(explainer.why_not({"branch": 1}).caveats) == (not stated)


def test_an_xgboost_slice_is_right_or_refused():
    matrix = xgboost.DMatrix(BRANCHES, ODD, enable_categorical=True)
    booster = xgboost.train({"objective": "binary:logistic"}, matrix, 8)[:5]
    assert predictions(obx.Explainer(booster, data=BRANCHES), BRANCHES[:4]) == [1, 0, 1, 0]


@pytest.mark.parametrize(
    "name",
    [
        "xgboost-1.7-categories.json",
        pytest.param("xgboost-3.0-categories.ubj", marks=needs(xgboost, 3)),
    ],
)
def test_an_old_xgboost_file(name):
    table = pd.DataFrame({"a": [0.0] * 4, "c": pd.Categorical(list("wxyz"))})
    assert predictions(obx.Explainer(FILES / name, data=table), table) == [0, 0, 1, 0]
    with pytest.raises(obx.ModelError, match="lost the categories' names"):
        obx.Explainer(FILES / name, data=table.astype({"c": object}))


@pytest.mark.parametrize("classes", [2, 3])
def test_dart_is_copied_bit_for_bit(classes):
    table, labels = HEART[["age", "cholesterol"]], DISEASE + (classes - 2) * (HEART.age > 60)
    dart = xgboost.XGBClassifier(booster="dart", rate_drop=0.4, n_estimators=12, max_depth=3)
    model = check_copy(dart.fit(table, labels), table)
    leaves = model.form.leaves([tuple(row) for row in table.to_numpy().tolist()])
    boost = model.form.decide
    added = boost.values[leaves[:, boost.groups == 0]]
    ours = np.cumsum(np.insert(added, 0, boost.start[0], axis=1), axis=1)[:, -1]
    assert (ours == dart.predict(table, output_margin=True).reshape(len(table), -1)[:, 0]).all()


@needs(sklearn, 1, 10)
@pytest.mark.parametrize(
    "kind", [DecisionTreeClassifier, RandomForestClassifier, ExtraTreesClassifier]
)
def test_categorical_trees(kind):
    table = HEART.astype(dict.fromkeys(HEART.select_dtypes(exclude="number"), "category"))
    model = kind(categorical_features="from_dtype", max_depth=5, random_state=0).fit(table, DISEASE)
    check_copy(model, table, leaves=library_leaves(model))
    skops.io.dump(model, "m.skops")
    assert predictions(obx.Explainer("m.skops", data=table), table[:3]) == [
        *model.predict(table[:3])
    ]


@pytest.mark.parametrize(
    ("path", "key"),
    [
        ([], "novelty"),
        (["learner_model_param"], "output_scale"),
        (["gradient_booster", "model"], "tree_weights"),
        (["gradient_booster", "model", "trees", 1], "leaf_slopes"),
    ],
)
def test_an_unknown_key_of_xgboost_is_refused(path, key, tmp_path):
    fitted = xgboost.XGBClassifier(n_estimators=2).fit(HEART[["age"]], DISEASE)
    saved = json.loads(fitted.get_booster().save_raw("json"))
    part = saved["learner"]
    for step in path:
        part = part[step]
    part[key] = "1"
    (tmp_path / "m.json").write_text(json.dumps(saved))
    with pytest.raises(obx.UnsupportedModelError, match=key):
        obx.Explainer("m.json", data=HEART)


@pytest.mark.parametrize(
    ("old", "new", "name"),
    [
        ("\nlabel_index", "\nbias=1\nlabel_index", "bias"),
        ("\nshrinkage", "\nleaf_scale=2\nshrinkage", "leaf_scale"),
        ("decision_type=2", "decision_type=18", "decision_type 18"),
    ],
)
def test_an_unknown_key_of_lightgbm_is_refused(old, new, name, tmp_path):
    fitted = lightgbm.LGBMClassifier(n_estimators=2, verbose=-1).fit(HEART[["age"]], DISEASE)
    (tmp_path / "m.txt").write_text(fitted.booster_.model_to_string().replace(old, new))
    with pytest.raises(obx.UnsupportedModelError, match=name):
        obx.Explainer("m.txt", data=HEART)


def test_an_unknown_node_field_of_scikit_learn_is_refused(monkeypatch):
    known = from_sklearn._TREE_FIELDS.replace("missing_go_to_left", "")
    monkeypatch.setattr(from_sklearn, "_TREE_FIELDS", known)
    with pytest.raises(obx.UnsupportedModelError, match="missing_go_to_left"):
        obx.Explainer(DecisionTreeClassifier().fit(HEART[["age"]], DISEASE), data=HEART)


@pytest.mark.parametrize("suffix", ["pkl", "skops"])
def test_a_file_from_another_scikit_learn(suffix, tmp_path, monkeypatch):
    tree, path = DecisionTreeClassifier().fit(HEART[["age"]], DISEASE), tmp_path / f"m.{suffix}"

    def save():
        with monkeypatch.context() as patched:
            patched.setattr(sklearn.base, "__version__", "1.3.2")
            path.write_bytes((pickle if suffix == "pkl" else skops.io).dumps(tree))

    save()
    explainer, row = obx.Explainer(path, data=HEART, trust_pickle=True), HEART.iloc[0]
    results = [explainer.explain(row), explainer.verify(row, "Thing"), explainer.why_not(row)]
    results += [explainer.sensitivity("age", row), explainer.ask("AXp(u, x)", u=row)]
    assert all("saved by scikit-learn 1.3.2" in result.caveats[0].message for result in results)
    del tree.n_features_in_
    save()
    with pytest.raises(obx.ModelError, match=r"install 1\.3\.2"):
        obx.Explainer(path, data=HEART, trust_pickle=True)


def test_a_search_with_a_distribution_loads_from_skops():
    ranges = {
        "max_features": scipy.stats.loguniform(0.5, 1),
        "ccp_alpha": scipy.stats.uniform(0, 0.01),
    }
    search = RandomizedSearchCV(DecisionTreeClassifier(), ranges, n_iter=2, cv=2)
    skops.io.dump(search.fit(HEART[["age"]], DISEASE), "m.skops")
    explainer = obx.Explainer("m.skops", data=HEART)
    assert predictions(explainer, HEART[:9]) == search.predict(HEART[["age"]][:9]).tolist()


@pytest.mark.parametrize("numbered", [np.asarray, lambda table: table.set_axis([0, 1], axis=1)])
@pytest.mark.parametrize("kind", [DecisionTreeClassifier, xgboost.XGBClassifier])
def test_the_order_of_unnamed_columns(kind, numbered):
    table = pd.DataFrame({"a": [*range(10)] * 9, "b": [*range(9, -1, -1)] * 9})
    model, row = kind().fit(numbered(table), table.a > 4), table.iloc[0]
    declared = "attribute a: integer 0..9", "attribute b: integer 0..9"
    right, turned = (obx.parse_spec("\n".join(declared[::step])) for step in (1, -1))
    assert not obx.Explainer(model, right, table).explain(row).caveats
    assert "(0: a, 1: b)" in obx.Explainer(model, right).explain(row).caveats[0].message
    (caveat,) = obx.Explainer(model, turned, table).explain(row).caveats
    assert "(0: b, 1: a), but the data has them as a, b" in caveat.message
    for spec in turned, None:
        explainer = obx.Explainer(model, spec, table[["b", "a"]], columns=["a", "b"])
        assert explainer.columns == ("a", "b") and not explainer.explain(row).caveats
        assert predictions(explainer, table[:10]) == (table.a[:10] > 4).tolist()
    assert "0: b, 1: a" in str(obx.check(turned, model))
    with pytest.raises(obx.ModelError, match="2 different attributes"):
        obx.Explainer(model, right, columns=["a", "a"])


@pytest.mark.parametrize("steps", [[], [SimpleImputer(strategy="constant", fill_value="gap")]])
def test_a_word_that_pandas_read_as_missing(steps, tmp_path, capsys):
    (tmp_path / "t.csv").write_text("kind,y\n" + "None,1\nbasic,0\nfull,0\nNA,1\n" * 9)
    table = pd.read_csv("t.csv")
    model = encoded(*steps).fit(table[["kind"]], table.y)
    with pytest.raises(obx.ModelError, match=r"never saw kind = None.*or missing"):
        obx.Explainer(model, obx.parse_spec("attribute kind: {None, basic, full}"))
    skops.io.dump(model, "m.skops")
    run(capsys, "init", "--data", "t.csv", "--model", "m.skops", "--output", "s.obx")
    inputs = ["s.obx", "--model", "m.skops", "--data", "t.csv", "--format", "json"]
    assert [r["prediction"] for r in run(capsys, "explain", *inputs).records] == [*table.y]
    assert run(capsys, "why-not", *inputs, "--row", "0").records[0]["prediction"] == 1


def test_a_category_that_the_model_never_saw():
    table = pd.DataFrame({"kind": ["None", "basic", "full"] * 9})
    model = encoded().fit(table, table.kind == "None")
    spec = obx.parse_spec("attribute kind: {None, basic, full, gold}")
    with pytest.warns(UserWarning, match="never saw kind = gold"):
        assert predictions(obx.Explainer(model, spec), table[:2]) == [True, False]
    assert "never saw kind = gold" in str(obx.check(spec, model))


@pytest.mark.parametrize("twin", ["East", " east", "east "])
def test_spellings_that_the_model_tells_apart(twin, capsys):
    table = pd.DataFrame({"n": 1, "kind": ["east", twin, "west"] * 9})
    model = encoded().fit(table, table.kind == twin)
    explainer = obx.Explainer(model, obx.parse_spec("attribute kind: {east, west}"))
    for text in twin, "EAST":
        with pytest.raises(obx.DataError, match="a category of its own"):
            explainer.explain({"kind": text})
    assert explainer.explain({"kind": " West"}).prediction is False
    table.to_csv("t.csv", index=False)
    assert explainer.explain_table("t.csv")["status"].tolist()[1] == "invalid"
    skops.io.dump(model, "m.skops")
    run(capsys, "init", "--data", "t.csv", "--model", "m.skops", "--output", "s.obx")
    assert predictions(obx.Explainer(model, "s.obx"), "t.csv") == [False, True, False] * 9


@pytest.mark.parametrize("dtype", [str, int])
def test_codes_with_leading_zeros(dtype, tmp_path, capsys):
    (tmp_path / "t.csv").write_text("kind,y\n" + "01,1\n02,0\n10,1\n" * 5)
    table = pd.read_csv("t.csv", dtype={"kind": dtype})
    skops.io.dump(encoded().fit(table[["kind"]], table.y), "m.skops")
    run(capsys, "init", "--data", "t.csv", "--model", "m.skops", "--output", "s.obx")
    assert predictions(obx.Explainer("m.skops", "s.obx"), "t.csv") == [*table.y]


@pytest.mark.parametrize("dtype", [bool, int, float])
@pytest.mark.parametrize("kind", [DecisionTreeClassifier, RandomForestClassifier])
def test_one_hot_columns_stay_one_hot(kind, dtype):
    table = pd.get_dummies(pd.DataFrame({"town": ["x", "y", "z"] * 10}), dtype=dtype)
    explainer = obx.Explainer(kind(random_state=0).fit(table, table.town_x > 0), data=table)
    row = table.iloc[0].to_dict()
    moved = row | {name: change["to"] for name, change in explainer.why_not(row).changes.items()}
    assert moved != row and sum(moved.values()) == 1
    assert sum(explainer.verify(row, "Thing").counterexample.values()) == 1
    assert explainer.verify(row, f"[town_x = {'true' if dtype is bool else 1}]").holds


def test_two_dummies_that_would_stand_for_one_number():
    table = pd.DataFrame({"code": ["01", "1", "2"] * 9})
    model = DecisionTreeClassifier().fit(pd.get_dummies(table), [0, 1, 2] * 9)
    with pytest.raises(obx.ModelError, match="code_01 and code_1"):
        obx.Explainer(model, obx.parse_spec("attribute code: {1, 2}"))
    quoted = obx.Explainer(model, obx.parse_spec('attribute code: {"01", "1", "2"}'))
    assert list(quoted.explain_table(table[:3]).prediction) == [0, 1, 2]


def test_a_dropped_dummy_is_not_taken_for_another_spelling():
    table = pd.DataFrame({"kind": ["Oak", "oak", "elm"] * 9})
    model = DecisionTreeClassifier().fit(pd.get_dummies(table, drop_first=True), [0, 1, 2] * 9)
    with pytest.warns(UserWarning, match="9 invalid row"):
        explainer = obx.Explainer(model, obx.parse_spec("attribute kind: {oak, elm}"), table)
    assert list(explainer.explain_table(table[:3]).prediction) == [None, 1, 2]


def test_a_dummy_called_none_beside_a_category_so_called():
    table = pd.DataFrame({"cover": ["None", "full"] * 9})
    model = DecisionTreeClassifier().fit(pd.get_dummies(table), [0, 1] * 9)
    with pytest.raises(obx.ModelError, match="add None to cover"):
        obx.Explainer(model, obx.parse_spec("attribute cover: {none, full}"))
