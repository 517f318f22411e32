"""From a result to a record of its claims."""

import os
import platform
from collections.abc import Iterator
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path
from typing import Any

from obx.base.errors import QueryError
from obx.base.files import StrPath
from obx.context.context import Context
from obx.context.hashes import input_hashes
from obx.context.inputs import Inputs
from obx.explain.result import Result
from obx.reasons.result import Reasons
from obx.records.claims import (
    CLAIM_OF_REASON,
    Change,
    CheapestPlan,
    Claim,
    GivenReasons,
    Guarantee,
    NoGuarantee,
    NoPlan,
    Prediction,
)
from obx.records.files import save_record
from obx.recourse.result import Counterfactual
from obx.results.serialising import Json, json_value
from obx.tables.foreign import as_pandas, is_sparse
from obx.validate.verification import Verdict

Recordable = Result | Reasons | Counterfactual | Verdict

_ABOUT = "Claims about a model's decision. `obx recheck` proves them again."
_LIBRARIES = "obx numpy pandas scikit-learn xgboost xgboost-cpu lightgbm catboost interpret-core"
_NARROW_DTYPES = "float32", "int8", "int16", "uint8", "uint16"


class RecordWriter:
    """Writes records of one Explainer's results. What they all share is worked out once."""

    def __init__(self, inputs: Inputs, context: Context) -> None:
        if inputs.sources.model_file is None or not context.spec.files:
            raise QueryError(
                "a record names its inputs, so load the model and the specification from files"
            )
        self._context = context
        self._inputs = input_hashes(inputs, context)
        self._shared = {
            "options": context.setup.stored(),
            "dtypes": _narrow_dtypes(inputs),
            **({"layout": inputs.layout.stored()} if inputs.layout else {}),
            **_shown_by_the_data(inputs, context),
            "versions": {"python": platform.python_version(), **dict(_library_versions())},
        }

    def write(self, result: object, path: StrPath, place: Json | None = None) -> None:
        """`place` has the number and perhaps the id of a table's row."""
        context = self._context
        if not isinstance(result, Recordable) or result._context is not context:
            raise QueryError("a record is of this Explainer's explain, reasons, why_not or verify")
        folder = Path(path).resolve().parent
        content = {
            "about": _ABOUT,
            "time": datetime.now(UTC).isoformat(timespec="milliseconds"),
            **({"place": place} if place else {}),
            "claims": list(_claims(result)),
            "row": context.space.values(result._row) if result._row else None,
            "result": result,
            **self._shared,
            "inputs": {role: _seen_from(folder, own) for role, own in self._inputs.items()},
        }
        save_record(json_value(content), path)


def _seen_from(folder: Path, stored: Json) -> Json:
    """A record names files by relative paths, so that it can be moved along with them."""
    if "path" not in stored:
        return stored
    return {**stored, "path": Path(os.path.relpath(stored["path"], folder)).as_posix()}


def _claims(result: Recordable) -> Iterator[Claim]:
    prediction = result.prediction
    if result._row:
        yield Prediction(prediction)
    match result:
        case Result():
            yield from (Guarantee(own.query, prediction) for own in result.explanations)
        case Reasons():
            if not result._found.unsettled:
                yield GivenReasons.of(result)
            if result.proved is not None:
                yield (Guarantee if result.proved else NoGuarantee)(result.query, prediction)
            if result.proof:
                yield Guarantee(result.proof.query, prediction)
        case Verdict() if result.holds is not None:
            yield CLAIM_OF_REASON[result.reason](result._query, prediction)
        case Counterfactual():
            yield from _plan_claims(result)


def _plan_claims(result: Counterfactual) -> Iterator[Claim]:
    context, allowed, asked = result._context, result._allowed, result._asked_target
    for plan in result, *result.alternatives:
        if plan.changes and plan.target is not None:
            values = {name: change["to"] for name, change in plan.changes.items()}
            yield Change(values, plan.target, allowed.margin or None)
    target = None if asked is None else context.model.classes[asked]
    question = {"target": target, **allowed.as_arguments(context.space)}
    has_codes = any(own.is_numeric and own.special_codes for own in context.space.plain)
    depends_on_data = bool(context.population) and (allowed.is_realistic or has_codes)
    if result.cheapest:
        yield CheapestPlan(result.cost, question, result.held or None, depends_on_data)
    elif result.status == "impossible":
        yield NoPlan(None, question, result.held or None, depends_on_data)


def _narrow_dtypes(inputs: Inputs) -> dict[str, str]:
    """A pipeline computes in float32 if it is given such a column, and only narrow ones beside."""
    space = inputs.model.space
    frame = as_pandas(inputs.sources.sample, space)
    if frame is None:
        return {}
    narrow = {
        str(name): str(dtype)
        for name, dtype in frame.dtypes.items()
        if str(name) in space.positions and str(dtype) in _NARROW_DTYPES
    }
    return narrow if "float32" in narrow.values() else {}


def _shown_by_the_data(inputs: Inputs, context: Context) -> Json:
    """What else the data settled about how the model is read."""
    shown: Json = {}
    if (columns := context.spec.columns) and columns.spellings:
        shown["spellings"] = {name: list(own) for name, own in columns.spellings.items()}
    data: Any = inputs.sources.data
    if is_sparse(data):
        shown["sparse"] = {"width": data.shape[1], "dtype": str(data.dtype)}
    return shown


def _library_versions() -> Iterator[tuple[str, str]]:
    for name in _LIBRARIES.split():
        yield from ((name, found.version) for found in metadata.distributions(name=name))
