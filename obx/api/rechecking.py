"""Proving the claims of a record again."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from obx.api.arguments import class_of
from obx.api.explainer import Explainer
from obx.api.recording import Claim, read_record
from obx.api.views import Fields, Presentable, known_truth, plain_fields
from obx.base.errors import DataError, FileError, QueryError
from obx.base.files import StrPath
from obx.explain.margins import with_margin
from obx.present.blocks import Block, Heading, Item, Items, Paragraph
from obx.spec.loading import load_spec
from obx.tables.rows import read_instance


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

    record = read_record(path)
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


def _holds(explainer: Explainer, row: Any, claim: Claim, timeout: float | None) -> bool | None:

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
