"""CatBoost's files. CatBoost trusts their indices and sizes, and a damaged one can end the process,
so another process tries the file first."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from obx.base.errors import ModelError
from obx.models.importers.from_catboost import CLASSIFYING, loss_of
from obx.models.importers.learner import library
from obx.models.importers.trees import damaged

MAX_TRIAL_SECONDS = 120

# This script makes every call that obx will make to CatBoost. It is given this process's sys.path.
_TRIAL = """
import json, sys
path, kind, exported, search_path = sys.argv[1:]
sys.path[:] = json.loads(search_path)
import catboost, numpy
model = catboost.CatBoost().load_model(path, kind)
if not model.get_text_feature_indices() and not model.get_embedding_feature_indices():
    model.save_model(exported, format="json")
    model.get_leaf_values()
    rows = numpy.arange(-50, 50).repeat(len(model.feature_names_)).reshape(100, -1)
    pool = catboost.Pool(rows, cat_features=model.get_cat_feature_indices())
    model.calc_leaf_indexes(pool)
    model.predict(pool)
"""


def read_catboost(path: Path, kind: str) -> Any:
    catboost = library("catboost")
    if document := _exported_in_subprocess(path, kind):
        _check_trees(document)
    loss = loss_of(catboost.CatBoost().load_model(str(path), kind))
    model = catboost.CatBoostClassifier() if loss in CLASSIFYING else catboost.CatBoostRegressor()
    return model.load_model(str(path), kind)


def _exported_in_subprocess(path: Path, kind: str) -> Any:
    """The model as JSON, from a process that is free to crash. None for a model with text or
    embedding features, which has no JSON."""
    with tempfile.TemporaryDirectory() as folder:
        exported = Path(folder, "model.json")
        arguments = path, kind, exported, json.dumps(list(map(str, sys.path)))
        try:
            trial = subprocess.run(
                [sys.executable, "-P", "-c", _TRIAL, *arguments],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=MAX_TRIAL_SECONDS,
            )
        except subprocess.TimeoutExpired:
            raise damaged(f"CatBoost did not read {path} in {MAX_TRIAL_SECONDS} seconds") from None
        if trial.returncode == 1:
            cause = trial.stderr.strip().rpartition("\n")[2]
            raise ModelError(f"cannot load the model in {path}: {cause[:300]}")
        if trial.returncode:
            raise damaged(f"CatBoost crashes on {path}")
        return json.loads(exported.read_bytes()) if exported.exists() else None


def _check_trees(document: Any) -> None:
    """Check the splits' indices. One that is out of range may spare the trial process, and still
    crash this one."""
    features = document["features_info"]
    numeric = features.get("float_features", ())
    categorical = features.get("categorical_features", ())
    splits = sum(len(f.get("borders") or ()) for f in (*numeric, *features.get("ctrs", ())))
    splits += sum(len(f.get("values") or ()) for f in categorical)
    trees = document.get("oblivious_trees", ())
    tested = [split["split_index"] for tree in trees for split in tree["splits"] or ()]
    if not all(0 <= index < splits for index in tested):
        raise damaged("a node makes a split that the model does not have")
