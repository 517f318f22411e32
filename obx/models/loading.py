"""The way in: from a file or an object to a checked `Model`.

Each function imports what its kind of model needs, so a rule costs no numerical library.
"""

import os
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from obx.base.collector import collector_paused
from obx.base.digests import content_text, digest
from obx.base.errors import ModelError, UnsupportedModelError
from obx.base.files import StrPath, fingerprint, read_text
from obx.models.model import Model, class_labels
from obx.models.options import ModelOptions
from obx.models.rules import Rule, RuleFile
from obx.space.attributes import Value
from obx.space.conditions import parse_condition
from obx.space.model_columns import ModelColumns
from obx.space.space import Space

MAX_RULE_BYTES = 10_000_000


@collector_paused()
def load_model(source: object, *, trust_pickle: bool = False) -> object:
    """Read a model's file or folder; anything that is not a path is taken to be a model already."""
    if not isinstance(source, str | os.PathLike):
        return source
    if Path(source).suffix.lower() == ".rule":
        return RuleFile(read_text(source, MAX_RULE_BYTES), str(source))
    from obx.models.files.formats import read_model

    return read_model(_file_of(Path(source)), trust_pickle)


def model_fingerprint(path: StrPath) -> tuple[str, str]:
    """The absolute path, and the SHA-256 of the file that holds the model."""
    _, sha256 = fingerprint(_file_of(Path(path)))
    return str(Path(path).resolve()), sha256


def described_columns(source: object, loaded: object) -> list[str] | None:
    """The order of the columns, if an MLflow folder gives one for a model that has no names."""
    if not isinstance(source, str | os.PathLike) or not _is_mlflow(Path(source)):
        return None
    from obx.models.files.from_mlflow import signature_columns
    from obx.models.opaque_inputs import input_names

    with suppress(UnsupportedModelError):
        if input_columns(loaded):
            return None
    return None if input_names(loaded) else signature_columns(Path(source))


def _is_mlflow(path: Path) -> bool:
    """Whether it is a folder, or the description in one."""
    return path.is_dir() or path.name == "MLmodel"


def _file_of(path: Path) -> Path:
    if not _is_mlflow(path):
        return path
    from obx.models.files.from_mlflow import model_file

    return model_file(path)


@collector_paused()
def import_model(loaded: object, space: Space, *, data: object = None, **options: Any) -> Model:
    """Copy a model exactly over a space, or refuse. `options` are the fields of `ModelOptions`.

    Where `data` is a frame, the model is copied as it behaves on that frame's dtypes.
    """
    if isinstance(loaded, RuleFile):
        return _import_rule(loaded, space, ModelOptions(**options))
    from obx.models.importers.copying import import_estimator

    return import_estimator(loaded, space, ModelOptions(**options), data)


def input_columns(loaded: object) -> tuple[str, ...] | None:
    """The columns that a model needs; None for a rule, or a model fitted without names."""
    trained = trained_values(loaded)
    return None if trained is None else tuple(trained)


def trained_values(loaded: object) -> dict[str, frozenset[Value]] | None:
    """For each of the `input_columns`, the values that the model looks up in it."""
    if isinstance(loaded, RuleFile):
        return None
    from obx.models.importers.estimators import Layout, inspecting
    from obx.models.pipeline.inputs import are_numbered

    with inspecting(loaded):
        layout = Layout.of(loaded)
        needed = {source.name: source.trained for source in layout.surveyed() if source.read}
    return None if layout.names is None or are_numbered(layout.names) else needed


def special_codes_of(loaded: object) -> dict[str, dict[Any, str | None]]:
    """By column, the codes that a scorecard or its binning sets apart, each with its name."""
    if isinstance(loaded, RuleFile):
        return {}
    from obx.models.importers.estimators import Layout, inspecting
    from obx.models.pipeline.scorecards import special_codes_by_column

    with inspecting(loaded):
        return special_codes_by_column(Layout.of(loaded).steps)


def model_columns(loaded: object, order: Sequence[str] | None) -> ModelColumns:
    """`order` names the columns of a model that was fitted without names."""
    if isinstance(loaded, RuleFile):
        return ModelColumns(dict.fromkeys(loaded.names(), ()))
    from obx.models.importers.estimators import Layout, inspecting
    from obx.models.pipeline.inputs import are_numbered

    with inspecting(loaded):
        layout = Layout.of(loaded)
        sources = layout.surveyed()
    is_named = layout.names is not None and not are_numbered(layout.names)
    names = [source.name for source in sources] if is_named else order or ()
    read = {name: source for name, source in zip(names, sources, strict=False) if source.read}
    return ModelColumns(
        trained={name: source.trained for name, source in read.items()},
        closed={name for name, source in read.items() if source.only is not None},
    )


def infer_space(
    loaded: object, df: Any, columns: Iterable[str] | None = None, ignored: Collection[str] = ()
) -> Space:
    """The attributes that a model needs, as a DataFrame shows them, but for its `ignored` columns.
    A rule gets every column."""
    from obx.tables.inferred import column_names, space_from_data
    from obx.tables.one_hot import with_one_hot_groups

    if isinstance(loaded, RuleFile):
        return with_one_hot_groups(space_from_data(df, column_names(df)), df)
    from obx.models.importers.inference import model_space

    order = ModelOptions(columns=columns).columns
    return with_one_hot_groups(model_space(loaded, df, order, ignored), df)


def _import_rule(file: RuleFile, space: Space, options: ModelOptions) -> Model:
    if options.columns is not None:
        raise ModelError("a rule classifier names its attributes, so it takes no columns")
    if options.threshold is not None or options.cuts:
        raise ModelError("a rule classifier has no probabilities, so it takes no threshold or cuts")
    rule = Rule(parse_condition(file.text, space, file.source).formula)
    labels = class_labels((False, True), options.classes)
    return Model(
        "a rule",
        labels,
        rule,
        rule.predict,
        rule.scores,
        digest([content_text((labels, rule.formula))]),
        space,
    )
