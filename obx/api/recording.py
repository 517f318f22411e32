"""A record: claims about a row, with what is needed to prove them again.

The checksum shows damage and edits. It is no signature, so every claim is also proved afresh.
"""

import hashlib
import json
import os
import platform
from collections.abc import Iterator
from dataclasses import asdict
from importlib import metadata
from pathlib import Path
from typing import Any

from obx.api.setup import Origin
from obx.base.errors import FileError, QueryError
from obx.base.files import StrPath, read_text, written_whole
from obx.context.context import Context

RECORD_FORMAT = 1
MAX_RECORD_BYTES = 50_000_000

_ABOUT = "Claims about a model's decision. `obx recheck` proves them again."
_LIBRARIES = "obx numpy pandas scikit-learn xgboost xgboost-cpu lightgbm catboost interpret-core"

# Where each kind of result keeps its row.
_PLAIN = {
    "Result": "_finding",
    "Reasons": "_grounds",
    "Verdict": "_verification",
    "Counterfactual": "_plain",
}

Claim = dict[str, Any]

# What each outcome of `verify` shows.
CLAIM_OF_REASON = {
    "proved": "guarantee",
    "counterexample": "no guarantee",
    "row_not_covered": "row not covered",
    "no_instance": "no instance",
}


def write_record(context: Context, origin: Origin, result: Any, path: StrPath) -> None:
    space, folder = context.space, Path(path).resolve().parent
    if origin.model is None or not context.spec.files:
        raise QueryError(
            "a record names its inputs, so load the model and the specification from files"
        )
    if type(result).__name__ not in _PLAIN or result._context is not context:
        raise QueryError("a record is of this Explainer's explain, reasons, why_not or verify")
    row = getattr(result, _PLAIN[type(result).__name__]).instance
    values, claims = row and space.values(row), list(_claims(result, row is not None))
    sources = {"model": origin.model, **context.spec.files}
    record = {
        "obx_record": RECORD_FORMAT,
        "about": _ABOUT,
        "claims": claims,
        "row": values,
        "result": result.to_dict(),
        "options": {"model": asdict(origin.options), "spec": context.spec.options},
        "dtypes": origin.dtypes,
        "versions": {"python": platform.python_version(), **dict(_versions())},
        "inputs": {
            role: {"path": Path(os.path.relpath(file, folder)).as_posix(), "sha256": sha256}
            for role, (file, sha256) in sources.items()
        },
    }
    record = json.loads(json.dumps(record, default=float))
    with written_whole(path) as draft:
        text = json.dumps({**record, "checksum": _checksum(record)}, indent=1, ensure_ascii=False)
        draft.write_text(text + "\n", "utf-8")


def _claims(result: Any, has_row: bool) -> Iterator[Claim]:
    kind, predicted = type(result).__name__, {"prediction": getattr(result, "prediction", None)}

    if has_row:
        yield {"kind": "prediction", **predicted}
    if kind == "Result":
        yield from (
            {"kind": "guarantee", "query": e.query, **predicted} for e in result.explanations
        )
    elif kind == "Counterfactual":
        yield from _plan_claims(result)
    elif kind == "Verdict" and result.reason in CLAIM_OF_REASON:
        yield {"kind": CLAIM_OF_REASON[result.reason], "query": result._query.text, **predicted}
    elif kind == "Reasons" and result.proved is not None:
        claimed = "guarantee" if result.proved else "no guarantee"
        yield {"kind": claimed, "query": result.query, **predicted}


def _plan_claims(plan: Any) -> Iterator[Claim]:
    margin = {"margin": plan._question["margin"]} if plan._question["margin"] else {}
    for each in (plan, *plan.alternatives) if plan.changes else ():
        values = {name: change["to"] for name, change in each.changes.items()}
        yield {"kind": "change", "values": values, "prediction": each.target, **margin}
    if plan.status == "impossible" or plan.cheapest:
        yield {
            "kind": "cheapest" if plan.cheapest else "impossible",
            "cost": plan.cost,
            "question": plan._question,
            **({"held": list(plan.held)} if plan.held else {}),
        }


def _versions() -> Iterator[tuple[str, str]]:
    for name in _LIBRARIES.split():
        yield from ((name, found.version) for found in metadata.distributions(name=name))


def _checksum(record: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(record, sort_keys=True).encode()).hexdigest()


def read_record(path: StrPath) -> dict[str, Any]:
    try:
        record = json.loads(read_text(path, MAX_RECORD_BYTES))
    except (ValueError, RecursionError) as error:
        raise FileError(f"{path} is not a record, or is damaged: {error}") from None
    if not isinstance(record, dict) or "obx_record" not in record:
        raise FileError(f"{path} is not a record; --record writes one")
    if record["obx_record"] != RECORD_FORMAT:
        raise FileError(
            f"{path} is a record of format {record['obx_record']}; upgrade obx to read it"
        )
    if record.pop("checksum", None) != _checksum(record):
        raise FileError(f"{path} was edited or damaged: its checksum does not match")
    return record


def claims_of(record: dict[str, Any]) -> list[Claim]:
    """In older records each refusal by `verify` is "no guarantee"; the result tells which."""
    refusal = CLAIM_OF_REASON.get(record["result"].get("reason"), "no guarantee")
    return [
        {**claim, "kind": refusal} if claim["kind"] == "no guarantee" else claim
        for claim in record["claims"]
    ]
