"""A record: claims about a row, with what is needed to prove them again.

The checksum shows damage and edits. It is no signature, so every claim is also proved afresh.
"""

import hashlib
import json
import os
import platform
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING, Any

from obx.api.views import Fields, Presentable, known_truth, plain_fields
from obx.base.errors import DataError, FileError, QueryError
from obx.base.files import StrPath, read_text, written_whole
from obx.explain.margins import with_margin
from obx.present.blocks import Block, Heading, Item, Items, Paragraph
from obx.tables.rows import read_instance

if TYPE_CHECKING:
    from obx.api.explainer import Explainer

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


def write_record(explainer: "Explainer", result: Any, path: StrPath) -> None:
    origin, space, folder = explainer._origin, explainer._context.space, Path(path).resolve().parent
    if origin.model is None or not explainer.spec.files:
        raise QueryError(
            "a record names its inputs, so load the model and the specification from files"
        )
    if type(result).__name__ not in _PLAIN or result._context is not explainer._context:
        raise QueryError("a record is of this Explainer's explain, reasons, why_not or verify")
    row = getattr(result, _PLAIN[type(result).__name__]).instance
    values, claims = row and space.values(row), list(_claims(result, row is not None))
    sources = {"model": origin.model, **explainer.spec.files}
    record = {
        "obx_record": RECORD_FORMAT,
        "about": _ABOUT,
        "claims": claims,
        "row": values,
        "result": result.to_dict(),
        "options": {"model": asdict(origin.options), "spec": explainer.spec.options},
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
    elif (holds := result.holds if kind == "Verdict" else result.proved) is not None:
        query = result._query.text if kind == "Verdict" else result.query
        yield {"kind": "guarantee" if holds else "no guarantee", "query": query, **predicted}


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
        }


def _versions() -> Iterator[tuple[str, str]]:
    for name in _LIBRARIES.split():
        yield from ((name, found.version) for found in metadata.distributions(name=name))


def _checksum(record: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(record, sort_keys=True).encode()).hexdigest()


@dataclass(frozen=True, repr=False, eq=False)
class Recheck(Presentable):
    """`holds` says whether all the `claims` do, each of which has its own; None is unknown.
    `changed` lists the inputs whose content is not as recorded."""

    holds: bool | None
    claims: tuple[Fields, ...]
    changed: tuple[str, ...]

    def __bool__(self) -> bool:
        return known_truth(self.holds, "holds")

    def to_dict(self) -> dict[str, Any]:
        return plain_fields(self)

    def _blocks(self) -> Iterable[Block]:
        verdicts = {True: "holds", False: "FAILS", None: "undecided"}
        headings = {
            True: "Every claim holds.",
            False: "A claim fails.",
            None: "A claim is undecided.",
        }
        yield Heading(headings[self.holds])
        yield Items(tuple(Item(f"{verdicts[c.holds]}: {_in_words(c)}") for c in self.claims))
        yield Paragraph(f"Changed since the record: {', '.join(self.changed) or 'nothing'}.")


def _in_words(claim: Fields) -> str:
    changes = ", ".join(f"{name} = {value}" for name, value in claim.get("values", {}).items())
    return {
        "prediction": "the row gets {prediction}",
        "guarantee": "{query} guarantees {prediction}",
        "no guarantee": "{query} does not guarantee {prediction}",
        "change": "with {changes}, the row gets {prediction}",
        "cheapest": "the cheapest change costs {cost:g}",
        "impossible": "no allowed change leads to the target",
    }[claim.kind].format(**claim, changes=changes)


def recheck(
    path: StrPath, model: Any = None, *, trust_pickle: bool = False, timeout: float | None = 60
) -> Recheck:
    """Prove a record's claims again: of its own model, or of a new `model`. `timeout` is for
    each."""
    from obx.api.explainer import Explainer
    from obx.spec.loading import load_spec

    record = _read(path)
    try:
        files = {role: Path(path).parent / own["path"] for role, own in record["inputs"].items()}
        spec = load_spec(files["specification"], **record["options"]["spec"])
        explainer = Explainer(
            files["model"] if model is None else model,
            spec,
            _typed_frame(spec, record["dtypes"]),
            trust_pickle=trust_pickle,
            **record["options"]["model"],
        )
        now = {"model": explainer._origin.model, **spec.files}
        hashes = {role: own["sha256"] for role, own in record["inputs"].items()}
        changed = [
            role for role in {**hashes, **now} if hashes.get(role) != (now.get(role) or "  ")[1]
        ]
        claims = [
            Fields(c, holds=_holds(explainer, record["row"], c, timeout)) for c in record["claims"]
        ]
    except (KeyError, TypeError, AttributeError) as error:
        raise FileError(f"{path} is a damaged record: {error!r}") from None
    outcomes = {claim.holds for claim in claims}
    verdict = False if False in outcomes else None if None in outcomes or not claims else True
    return Recheck(verdict, tuple(claims), tuple(changed))


def _typed_frame(spec: Any, dtypes: dict[str, str]) -> Any:
    """Narrow dtypes decide a pipeline's precision, so the model is copied under the same ones."""
    if not dtypes:
        return None
    import pandas as pd

    from obx.prove.witnesses import plain_instance

    return pd.DataFrame([spec.space.values(plain_instance(spec.space))]).astype(dtypes)


def _read(path: StrPath) -> dict[str, Any]:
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


def _holds(explainer: "Explainer", row: Any, claim: Claim, timeout: float | None) -> bool | None:
    from obx.api.arguments import class_of

    kind, context = claim["kind"], explainer._context
    try:
        if kind in ("cheapest", "impossible"):
            plan = explainer.why_not(row, **claim["question"], timeout=timeout)
            if plan.status == "unknown" or (
                plan.status == "found" and kind == "cheapest" and not plan.cheapest
            ):
                return None
            if plan.cost is None or kind == "impossible":
                return plan.cost is None and kind == "impossible"
            return abs(plan.cost - claim["cost"]) <= 0.002 * plan.cost
        wanted = class_of(context, claim["prediction"])
        if kind in ("prediction", "change"):
            instance = read_instance(context.space, {**row, **claim.get("values", {})})
            strict, inside = with_margin(context, {wanted}, claim.get("margin", 0))
            return strict.model.replay([instance])[0] in inside
        same = row is not None and explainer._read(row)[1] == wanted
        asked = {"row": row} if same else {"prediction": claim["prediction"]}
        holds = explainer.verify(query=claim["query"], timeout=timeout, **asked).holds
        return None if holds is None else holds == {"guarantee": True, "no guarantee": False}[kind]
    except (DataError, QueryError):
        return False
