"""An MLflow model folder. Its description says which file is the model, and that file is then read
as any other. MLflow itself is not needed, and the folder's code is never run."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml

from obx.base.errors import FileError, ModelError, UnsupportedModelError
from obx.base.files import read_text

MAX_DESCRIPTION_BYTES = 1_000_000

DESCRIPTION = "MLmodel"

# The key by which each flavour names its file.
_FILE_KEYS = {"sklearn": "pickled_model", "xgboost": "data", "lightgbm": "data", "catboost": "data"}


def model_file(path: Path) -> Path:
    folder, description = _described(path)
    flavours = description["flavors"]
    for flavour, key in _FILE_KEYS.items():
        if isinstance(own := flavours.get(flavour), dict) and isinstance(own.get(key), str):
            file = folder / own[key]
            if not file.resolve().is_relative_to(folder.resolve()):
                raise ModelError(f"{folder / DESCRIPTION} names a file outside its folder")
            return file
    raise UnsupportedModelError(
        f"{folder} has the MLflow flavours {', '.join(map(str, flavours))}, and obx reads "
        f"{', '.join(_FILE_KEYS)}. For measured answers, write obx.Explainer("
        "mlflow.pyfunc.load_model(folder), spec, data=table, proofs=False), which runs its code"
    )


def signature_columns(path: Path) -> list[str] | None:
    """The names of the model's inputs in order, if its signature has them."""
    _, description = _described(path)
    with suppress(KeyError, TypeError, ValueError):
        inputs = json.loads(description["signature"]["inputs"])
        if inputs and all(own["type"] != "tensor" for own in inputs):
            return [str(own["name"]) for own in inputs]
    return None


def _described(path: Path) -> tuple[Path, dict[str, Any]]:
    folder = path if path.is_dir() else path.parent
    file = folder / DESCRIPTION
    if not file.is_file():
        inner = next(folder.glob(f"*/{DESCRIPTION}"), None)
        hint = f"; did you mean {inner.parent}?" if inner else ""
        raise FileError(
            f"cannot read {folder}: as an MLflow model folder, it has no {DESCRIPTION}{hint}"
        )
    try:
        description = yaml.safe_load(read_text(file, MAX_DESCRIPTION_BYTES))
    except (yaml.YAMLError, RecursionError) as error:
        raise ModelError(f"cannot read {file}: {str(error).splitlines()[0]}") from None
    if not isinstance(description, dict) or not isinstance(description.get("flavors"), dict):
        raise ModelError(f"{file} describes no MLflow model: it has no flavors")
    return folder, description
