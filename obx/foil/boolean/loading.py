"""Loading a Boolean model, whatever form it comes in."""

from collections.abc import Mapping
from os import PathLike, fspath
from typing import Any

from obx.base.errors import LimitError, ModelError, UnsupportedModelError
from obx.base.files import read_text
from obx.foil.boolean.circuits import Circuit
from obx.foil.boolean.deep_json import parse_json
from obx.foil.boolean.graphs import build_tree, read_object
from obx.foil.boolean.line_formats import read_lines
from obx.foil.boolean.model import BooleanModel

MAX_MODEL_BYTES = 20_000_000


def load_boolean_model(
    source: Any, *, dimension: int | None = None, positive: Any = None
) -> BooleanModel:
    """Load a model file, the JSON object of one, or a scikit-learn tree fitted on 0s and 1s.

    A file's format is told from its content. `dimension` is needed only for a d4 file that never
    mentions its last features. `positive` is the class of a scikit-learn tree that counts as
    true; of two classes, it is the second unless you say otherwise.

    >>> model = load_boolean_model({"dimension": 2, "gates": {"g": {"or": [1, -2]}}, "output": "g"})
    >>> model, model.predict("01")
    (<circuit over 2 features>, False)
    """
    if hasattr(source, "fit"):
        model = _from_estimator(source, positive)
    elif positive is not None:
        raise ModelError("positive= chooses a class of a scikit-learn tree, which this is not")
    elif isinstance(source, Mapping):
        model = read_object(source)
    elif isinstance(source, str | PathLike):
        model = _from_file(fspath(source), dimension)
    else:
        raise ModelError(f"cannot load a Boolean model from {type(source).__name__}")
    if dimension not in (None, model.dimension):
        raise ModelError(f"the model has {model.dimension} features, not {dimension}")
    return model


def _from_file(path: str, dimension: int | None) -> BooleanModel:
    text = read_text(path, MAX_MODEL_BYTES)
    try:
        if not text.strip():
            raise ModelError("it is empty")
        if text.lstrip().startswith("{"):
            return read_object(parse_json(text))
        return read_lines(text, path, dimension)
    except (ModelError, LimitError) as error:
        if error.problems[0].place:
            raise
        raise type(error)(f"{path}: {error}") from None


def _from_estimator(estimator: Any, positive: Any) -> BooleanModel:
    from sklearn.tree import DecisionTreeClassifier

    if not isinstance(estimator, DecisionTreeClassifier):
        raise UnsupportedModelError(
            f"a {type(estimator).__name__} is not a Boolean model; use Explainer.ask for it"
        )
    if not hasattr(estimator, "tree_") or estimator.n_outputs_ != 1:
        raise ModelError("the tree must be fitted, to one column of classes")
    classes = estimator.classes_.tolist()
    if positive is None and len(classes) == 2:
        positive = classes[1]
    if positive not in classes:
        raise ModelError(f"say which of the classes {classes} counts as true, with positive=")
    tree = estimator.tree_
    circuit = Circuit(int(estimator.n_features_in_))
    predicted = tree.value[:, 0].argmax(axis=1)
    is_positive = (predicted == classes.index(positive)).tolist()
    features = tree.feature.tolist()
    thresholds = tree.threshold.tolist()
    left, right = tree.children_left.tolist(), tree.children_right.tolist()

    def split(node: int) -> bool | tuple[int, int, int]:
        if left[node] < 0:
            return is_positive[node]
        if not 0 <= thresholds[node] < 1:
            raise UnsupportedModelError(
                f"the tree cuts feature {features[node] + 1} at {thresholds[node]:g}, so it was "
                "not fitted on 0s and 1s; use Explainer.ask for it"
            )
        return features[node] + 1, left[node], right[node]

    return build_tree(circuit, 0, split)
