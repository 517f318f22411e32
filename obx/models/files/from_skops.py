"""skops files, loaded with a fixed list of types that neither read, write nor run anything."""

import io
import json
import zipfile
from functools import partial
from pathlib import Path
from typing import Any

import skops.io
from skops.io.exceptions import UntrustedTypesFoundException

from obx.base.errors import UnsupportedModelError

# What supported models hold beyond the types that skops trusts by itself.
_NAMES = {
    "collections": "OrderedDict",
    "functools": "partial",
    "lightgbm.basic": "Booster",
    "lightgbm.sklearn": "LGBMClassifier LGBMRegressor",
    "numpy": "dtype",
    "sklearn._loss.link": "HalfLogitLink IdentityLink Interval LogitLink LogLink MultinomialLogit",
    "sklearn._loss.loss": (
        "AbsoluteError ExponentialLoss HalfBinomialLoss HalfGammaLoss HalfMultinomialLoss "
        "HalfPoissonLoss HalfSquaredError HalfTweedieLoss HuberLoss PinballLoss"
    ),
    "sklearn.ensemble._hist_gradient_boosting.binning": "_BinMapper",
    "sklearn.compose._column_transformer": "make_column_selector",
    "sklearn.ensemble._hist_gradient_boosting.predictor": "TreePredictor",
    "sklearn.feature_selection._mutual_info": "mutual_info_classif",
    "sklearn.feature_selection._univariate_selection": "chi2 f_classif",
    "sklearn.metrics._classification": (
        "accuracy_score balanced_accuracy_score brier_score_loss f1_score fbeta_score "
        "jaccard_score log_loss matthews_corrcoef precision_score recall_score"
    ),
    "sklearn.metrics._ranking": "average_precision_score roc_auc_score",
    "sklearn.metrics._scorer": "_CurveScorer _MultimetricScorer _PassthroughScorer _Scorer",
    "sklearn.model_selection._split": (
        "GroupKFold KFold LeaveOneOut RepeatedKFold RepeatedStratifiedKFold ShuffleSplit "
        "StratifiedGroupKFold StratifiedKFold StratifiedShuffleSplit TimeSeriesSplit"
    ),
    "sklearn.neural_network._stochastic_optimizers": "AdamOptimizer SGDOptimizer",
    "sklearn.tree._tree": "Tree",
    "sklearn.utils._metadata_requests": "MetadataRequest MethodMetadataRequest",
    "sklearn.utils.validation": "check_array",
    "xgboost.core": "Booster",
    "xgboost.sklearn": "XGBClassifier XGBRegressor XGBRFClassifier XGBRFRegressor",
    "sklearn.calibration": "_CalibratedClassifier _SigmoidCalibration _TemperatureScaling",
    "sklearn.utils._bunch": "Bunch",
    "imblearn.pipeline": "Pipeline",
    "imblearn.ensemble._forest": "BalancedRandomForestClassifier",
    "imblearn.over_sampling._random_over_sampler": "RandomOverSampler",
    "imblearn.under_sampling._prototype_selection._random_under_sampler": "RandomUnderSampler",
}
_TRUSTED = [f"{module}.{name}" for module, names in _NAMES.items() for name in names.split()]


def read_skops(path: Path) -> object:
    with zipfile.ZipFile(path) as archive:
        schema = json.loads(archive.read("schema.json"), object_hook=partial(_made_safe, archive))
        content = io.BytesIO()
        with zipfile.ZipFile(content, "w") as checked:
            for name in set(archive.namelist()) - {"schema.json"}:
                checked.writestr(name, archive.read(name))
            checked.writestr("schema.json", json.dumps(schema))
    try:
        return skops.io.loads(content.getvalue(), trusted=_TRUSTED)
    except UntrustedTypesFoundException:
        others = sorted(set(skops.io.get_untrusted_types(data=content.getvalue())) - set(_TRUSTED))
        raise UnsupportedModelError(
            f"{path} holds types that obx does not load from a skops file: {', '.join(others)}"
        ) from None


def _made_safe(archive: zipfile.ZipFile, node: dict[str, Any]) -> dict[str, Any]:
    """Check or change a node of the file's schema before skops loads it.

    Loading a booster hands its bytes to native code, so they are checked first. Loading a SciPy
    distribution runs text from the file, so a search's distributions are replaced by a harmless
    setting. It needs them only to fit.
    """
    if node.get("__class__") in ("RandomizedSearchCV", "HalvingRandomSearchCV"):
        settings = node["content"]["content"]
        settings["param_distributions"] = settings["verbose"]
    if node.get("__class__") != "Booster":
        return node
    state = node["content"]["content"]
    if node["__module__"] == "xgboost.core":
        from obx.models.importers.from_xgboost import check_snapshot

        check_snapshot(archive.read(state["handle"]["file"]))
    elif node["__module__"] == "lightgbm.basic":
        from obx.models.importers.lightgbm_document import check_text

        check_text(json.loads(state["_handle"]["content"]))
    return node
