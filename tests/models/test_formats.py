"""Model files: exact when whole, and refused before any native code runs when not."""

import io
import json
import pickle
import random
import subprocess
import sys
import zipfile

import joblib
import numpy as np
import pandas as pd
import pytest
import skops.io
from sklearn.feature_selection import SelectKBest
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.tree import DecisionTreeClassifier

from obx.base.errors import FileError, LimitError, ModelError, ObxError, UnsupportedModelError
from obx.models.files import formats
from obx.models.importers import trees, ubjson
from obx.models.loading import import_model, infer_space, load_model
from obx.space.attributes import Attribute
from obx.space.space import Space
from tests import workloads
from tests.models.checks import check_copy
from tests.models.families import (
    FAMILIES,
    NATIVE_CATEGORIES,
    as_categories,
    data_set,
    pipeline,
    xgboost,
)
from tests.models.recent import FixedThresholdClassifier, TunedThresholdClassifierCV

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

HEART, LABELS = data_set("heart")
CODED = as_categories(HEART)
NUMBERS = HEART[["age", "cholesterol", "st_depression"]]


def native(family):
    return NATIVE_CATEGORIES[family]().fit(CODED, LABELS)


def imported(path):
    loaded = load_model(path)
    return import_model(loaded, infer_space(loaded, CODED))


def assert_reloads(fitted, path, frame, **options):
    model = check_copy(load_model(path, **options), frame, predict=fitted.predict)
    assert model.digest == import_model(fitted, model.form.space).digest


@pytest.mark.parametrize("family", [f for f in FAMILIES if f not in ("sgd", "grown forest")])
def test_skops(family, tmp_path):
    fitted = pipeline(family, HEART).fit(HEART, LABELS)
    skops.io.dump(fitted, tmp_path / "m.skops")
    assert_reloads(fitted, tmp_path / "m.skops", HEART)


@pytest.mark.parametrize(
    "make",
    [
        lambda: FAMILIES["sgd"](),
        lambda: make_pipeline(SelectKBest(k=2), FAMILIES["tree"]()),
        lambda: GridSearchCV(FAMILIES["tree"](), {"max_depth": [2, 3]}, cv=StratifiedKFold(2)),
        lambda: GridSearchCV(FAMILIES["tree"](), {"max_depth": [2, 3]}, scoring="roc_auc", cv=2),
        lambda: FixedThresholdClassifier(FAMILIES["tree"](), threshold=0.3),
        lambda: TunedThresholdClassifierCV(FAMILIES["tree"](), cv=2),
    ],
)
def test_skops_with_wrappers(make, tmp_path):
    fitted = make().fit(NUMBERS, LABELS)
    skops.io.dump(fitted, tmp_path / "m.skops")
    assert_reloads(fitted, tmp_path / "m.skops", NUMBERS)


def test_skops_with_native_categories_and_with_a_column_selector(tmp_path):
    for fitted in (native("histogram boosting"), workloads.fitted("tree", CODED, LABELS)):
        skops.io.dump(fitted, tmp_path / "m.skops")
        assert_reloads(fitted, tmp_path / "m.skops", CODED)


def test_skops_loads_no_other_code(tmp_path):
    skops.io.dump(make_pipeline(FunctionTransformer(random.shuffle), None), tmp_path / "m.skops")
    with pytest.raises(UnsupportedModelError, match="holds types that obx does not load"):
        load_model(tmp_path / "m.skops")


@pytest.mark.parametrize("suffix", ["json", "ubj"])
def test_xgboost_files(suffix, tmp_path):
    fitted = native("xgboost")
    fitted.save_model(tmp_path / f"m.{suffix}")
    assert_reloads(fitted, tmp_path / f"m.{suffix}", CODED)


def test_an_xgboost_file_stops_where_what_saved_it_did(tmp_path):
    fitted = xgboost(n_estimators=40, early_stopping_rounds=5, learning_rate=0.9)
    fitted.fit(NUMBERS[:200], LABELS[:200], eval_set=[(NUMBERS[200:], LABELS[200:])], verbose=False)
    fitted.save_model(tmp_path / "classifier.json")
    fitted.get_booster().save_model(tmp_path / "booster.json")
    assert_reloads(fitted, tmp_path / "classifier.json", NUMBERS)
    assert len(imported(tmp_path / "booster.json").form.roots) == fitted.best_iteration + 6


def test_an_xgboost_file_has_lost_its_missing_value(tmp_path):
    fitted = xgboost(missing=0).fit(NUMBERS, LABELS)
    fitted.save_model(tmp_path / "m.json")
    reloaded = xgboost()
    reloaded.load_model(tmp_path / "m.json")
    assert_reloads(reloaded, tmp_path / "m.json", NUMBERS)


@pytest.mark.parametrize(("newline", "encoding"), [("\n", "utf-8"), ("\r\n", "utf-8-sig")])
def test_lightgbm_files(newline, encoding, tmp_path):
    fitted, path = native("lightgbm"), tmp_path / "m.txt"
    path.write_text(fitted.booster_.model_to_string(), newline=newline, encoding=encoding)
    assert_reloads(fitted, path, CODED)


@pytest.mark.parametrize("compress", [0, 3, ("gzip", 3), ("xz", 3)])
def test_a_pickle_loads_only_when_trusted(compress, tmp_path):
    fitted = FAMILIES["tree"]().fit(NUMBERS, LABELS)
    joblib.dump(fitted, tmp_path / "m.skops", compress=compress)
    with pytest.raises(ModelError, match="--trust-pickle"):
        load_model(tmp_path / "m.skops")
    assert_reloads(fitted, tmp_path / "m.skops", NUMBERS, trust_pickle=True)


class LeavesAMark:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


def test_an_untrusted_pickle_does_not_run(tmp_path):
    (tmp_path / "m.pkl").write_bytes(pickle.dumps(LeavesAMark(tmp_path / "mark"), protocol=0))
    with pytest.raises(ModelError, match="runs its code"):
        load_model(tmp_path / "m.pkl")
    assert not (tmp_path / "mark").exists()


@pytest.mark.parametrize(
    "content",
    [b"", b"age,sex\n", b"PK\x03\x04", b"{", b"{}", b'{"learner": 1}', b"{L\0", b"tree\n"],
)
def test_what_is_no_model(content, tmp_path):
    (tmp_path / "m.bin").write_bytes(content)
    with pytest.raises(ModelError):
        load_model(tmp_path / "m.bin")


def test_a_file_that_is_not_there(tmp_path):
    for path in (tmp_path / "m.skops", tmp_path / "m.rule", tmp_path):
        with pytest.raises(FileError, match="cannot read"):
            load_model(path)


@pytest.mark.parametrize(
    ("field", "value", "cause"),
    [
        ("left_child", 0, "cycle"),
        ("right_child", 10**6, "outside its tree"),
        ("right_child", -1, "outside its tree"),
        ("feature", 3, "column"),
        ("feature", -2, "column"),
    ],
)
def test_damaged_sklearn_nodes(field, value, cause, tmp_path):
    fitted = FAMILIES["tree"]().fit(NUMBERS, LABELS)
    state = fitted.tree_.__getstate__()
    state["nodes"][field][1] = value
    skops.io.dump(fitted, tmp_path / "m.skops")
    with pytest.raises(ModelError, match=f"damaged.*{cause}"):
        imported(tmp_path / "m.skops")


def test_damaged_histogram_nodes():
    fitted = native("histogram boosting")
    fitted._predictors[0][0].nodes["left"][0] = 0
    with pytest.raises(ModelError, match="cycle"):
        import_model(fitted, infer_space(fitted, CODED))


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("left_children", 0),
        ("right_children", 99),
        ("right_children", -1),
        ("parents", 10**6),
        ("split_indices", 99),
        ("categories", -5),
    ],
)
def test_damaged_xgboost_nodes(field, value, tmp_path):
    document = json.loads(native("xgboost").get_booster().save_raw("json"))
    document["learner"]["gradient_booster"]["model"]["trees"][0][field][1] = value
    (tmp_path / "m.json").write_text(json.dumps(document))
    with pytest.raises(ModelError, match="damaged"):
        load_model(tmp_path / "m.json")


@pytest.mark.parametrize(
    "line", ["left_child=0", "right_child=-99", "left_child=99", "split_feature=99", "num_leaves=9"]
)
def test_damaged_lightgbm_nodes(line, tmp_path):
    before, key, after = native("lightgbm").booster_.model_to_string().partition(line.split("=")[0])
    (tmp_path / "m.txt").write_text(before + line + after.lstrip("=-0123456789"))
    assert key
    with pytest.raises(ModelError, match="damaged"):
        load_model(tmp_path / "m.txt")


@pytest.mark.parametrize("field", ["feature_segments", "sorted_idx"])
def test_a_damaged_index_of_xgboost_categories(field, tmp_path):
    document = json.loads(native("xgboost").get_booster().save_raw("json"))
    document["learner"]["gradient_booster"]["model"]["cats"][field][2] = -5
    (tmp_path / "m.json").write_text(json.dumps(document))
    with pytest.raises(ModelError, match="index of categories"):
        load_model(tmp_path / "m.json")


def test_a_word_for_a_number_in_a_lightgbm_file(tmp_path):
    text = native("lightgbm").booster_.model_to_string()
    (tmp_path / "m.txt").write_text(text.replace("shrinkage=1", "shrinkage=x"))
    with pytest.raises(ModelError, match="cannot load"):
        load_model(tmp_path / "m.txt")


def test_a_lightgbm_file_that_was_cut_short_or_edited(tmp_path):
    text = native("lightgbm").booster_.model_to_string()
    edits = [
        text.replace("split_gain=", "split_gain=1 "),
        text.replace("leaf_count=", "leaf_count= "),
    ]
    for content in [text[: len(text) // 2], *edits]:
        (tmp_path / "m.txt").write_text(content)
        with pytest.raises(ModelError, match="damaged"):
            load_model(tmp_path / "m.txt")


def test_a_damaged_booster_inside_a_skops_file(tmp_path):
    whole = zipfile.ZipFile(io.BytesIO(skops.io.dumps(native("lightgbm"))))
    with zipfile.ZipFile(tmp_path / "m.skops", "w") as edited:
        for name in whole.namelist():
            edited.writestr(name, whole.read(name).replace(b"left_child=", b"left_child=9"))
    with pytest.raises(ModelError, match="damaged"):
        load_model(tmp_path / "m.skops")


def test_ubjson_reads_what_json_does_and_fails_cleanly():
    booster = native("xgboost").get_booster()
    content = bytes(booster.save_raw("ubj"))

    def plain(text):
        return json.loads(text, parse_float=np.float32)

    decoded = json.dumps(ubjson.decode(content), default=np.ndarray.tolist)
    assert plain(decoded) == plain(booster.save_raw("json"))
    rng = random.Random(0)
    for _ in range(40):
        with pytest.raises(ValueError, match="UBJSON"):
            ubjson.decode(content[: rng.randrange(len(content))])


def test_limits(monkeypatch, tmp_path):
    fitted = native("xgboost")
    fitted.save_model(tmp_path / "m.json")
    for module, name in [(trees, "MAX_TREES"), (trees, "MAX_NODES"), (formats, "MAX_MODEL_BYTES")]:
        with monkeypatch.context() as patch, pytest.raises(LimitError, match="limit"):
            patch.setattr(module, name, 5)
            load_model(tmp_path / "m.json")


def test_a_tree_2000_levels_deep(tmp_path):
    frame = pd.DataFrame({"x": range(2001)})
    fitted = DecisionTreeClassifier().fit(frame, frame.x % 2)
    assert fitted.get_depth() == 2000
    skops.io.dump(fitted, tmp_path / "m.skops")
    space = Space((Attribute.integer("x", 0, 2000),))
    model = pickle.loads(pickle.dumps(import_model(load_model(tmp_path / "m.skops"), space)))
    assert model.form.predict([(x,) for x in range(2001)]) == list(frame.x % 2)


def test_a_rule_file(tmp_path):
    (tmp_path / "m.RULE").write_bytes(b"\xef\xbb\xbf# adults\r\nage >= 18\r\n")
    space, loaded = Space((Attribute.integer("age"),)), load_model(tmp_path / "m.RULE")
    model = pickle.loads(pickle.dumps(import_model(loaded, space)))
    assert (model.classes, model.replay([(17,), (18,)])) == ((False, True), [0, 1])
    assert import_model(loaded, space, classes=["minor", "adult"]).classes == ("minor", "adult")
    with pytest.raises(ObxError, match="no threshold"):
        import_model(loaded, space, threshold=0.5)


def test_a_rule_imports_no_numerical_library(tmp_path):
    (tmp_path / "m.rule").write_text("age >= 18")
    script = """
import sys
from obx.models.loading import import_model, load_model
from obx.space.attributes import Attribute
from obx.space.space import Space
import_model(load_model(sys.argv[1]), Space((Attribute.integer("age"),)))
print([name for name in ("numpy", "pandas", "sklearn") if name in sys.modules])
"""
    command = [sys.executable, "-c", script, tmp_path / "m.rule"]
    assert subprocess.run(command, capture_output=True, text=True, check=True).stdout == "[]\n"


@pytest.mark.parametrize("damage", ["cut short", "no colon"])
def test_damage_among_a_lightgbm_files_parameters(damage, tmp_path):
    text = native("lightgbm").booster_.model_to_string()
    cut_short = text[: text.index("[learning_rate") + 5]
    damaged = cut_short if damage == "cut short" else text.replace("[learning_rate: ", "[")
    (tmp_path / "m.txt").write_text(damaged)
    with pytest.raises(ModelError, match="damaged"):
        load_model(tmp_path / "m.txt")
