"""Model files, told apart by their first bytes. Only a trusted pickle can run code."""

import re
import warnings
import zipfile
from pathlib import Path
from typing import Any

from obx.base.errors import LimitError, ModelError, ObxError
from obx.base.files import reading
from obx.models.importers.learner import first_line
from obx.models.options import OtherVersion

MAX_MODEL_BYTES = 2_000_000_000

_CATBOOST_JSON = re.compile(rb'{\s*"(ctr_data|features_info)"')
_LACKING_IN_MAIN = re.compile(r"(?=.*__main__).*attribute '([\w.]+)'")
_PICKLE_SUFFIXES = (".pkl", ".pickle", ".joblib")
# A pickle, and the zlib, gzip, bz2 and xz streams that joblib wraps one in.
_PICKLE_STARTS = (b"\x80", b"x\x01", b"x^", b"x\x9c", b"x\xda", b"\x1f\x8b", b"BZh", b"\xfd7zXZ")


def read_model(path: Path, trust_pickle: bool) -> object:
    with reading(path), path.open("rb") as file:
        _check_size(path, path.stat().st_size)
        start = file.read(64)
    text = start.removeprefix(b"\xef\xbb\xbf").lstrip()
    try:
        with warnings.catch_warnings(record=True, action="always") as warned:
            if start.startswith(b"PK"):
                return _with_version(_read_skops(path), warned)
            if start.startswith(b"CBM1") or _CATBOOST_JSON.match(text):
                from obx.models.files.from_catboost import read_catboost

                return read_catboost(path, "cbm" if start.startswith(b"CBM1") else "json")
            if text.startswith(b"{"):
                from obx.models.importers.from_xgboost import read_xgboost

                return read_xgboost(path)
            if text.startswith(b"tree"):
                from obx.models.importers.from_lightgbm import read_lightgbm

                return read_lightgbm(path)
            if start.startswith(_PICKLE_STARTS) or path.suffix.lower() in _PICKLE_SUFFIXES:
                return _with_version(_read_pickle(path, trust_pickle), warned)
    except ObxError:
        raise
    except Exception as error:
        other = _with_version(None, warned)
        hint = f"; install scikit-learn {other.saved_by}, which saved it" if other else ""
        raise ModelError(f"cannot load the model in {path}: {first_line(error)}{hint}") from error
    raise ModelError(
        f"{path} is not a model file that obx knows: skops, XGBoost JSON or UBJ, LightGBM text, "
        "CatBoost's CBM or JSON, a pickle, or a .rule file"
    )


def _with_version(model: Any, warned: list[warnings.WarningMessage]) -> Any:
    """Wrap the model in `OtherVersion` if another version of scikit-learn saved it. Only an
    InconsistentVersionWarning during loading shows that."""
    for warning in warned:
        details = vars(warning.message)
        if saved_by := details.get("original_sklearn_version"):
            return OtherVersion(model, saved_by, details["current_sklearn_version"])
    return model


def _check_size(path: Path, size: int) -> None:
    if size > MAX_MODEL_BYTES:
        raise LimitError(f"{path} holds more than the limit of {MAX_MODEL_BYTES:,} bytes")


def _read_skops(path: Path) -> object:
    with zipfile.ZipFile(path) as archive:
        _check_size(path, sum(member.file_size for member in archive.infolist()))
    from obx.models.files.from_skops import read_skops

    return read_skops(path)


def _read_pickle(path: Path, trusted: bool) -> object:
    if not trusted:
        raise ModelError(
            f"{path} is a pickle, and loading a pickle runs its code; if you trust it, "
            "pass --trust-pickle (trust_pickle=True), or else save the model with skops"
        )
    import joblib

    try:
        return joblib.load(path)
    except ModuleNotFoundError as error:
        raise ModelError(
            f"{path} needs the module {error.name}; install it, or if it is your own, put its "
            "folder on PYTHONPATH"
        ) from error
    except AttributeError as error:
        if not (lacking := _LACKING_IN_MAIN.match(str(error))):
            raise
        raise ModelError(
            f"{path} needs {lacking[1]}, from the script or notebook that saved it, and a pickle "
            "holds only the name. Save the model with cloudpickle, which holds the code too; or "
            "pass the fitted model in Python"
        ) from error
