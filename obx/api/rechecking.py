"""Proving the claims of a record again."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from obx.api.arguments import class_of
from obx.api.explainer import Explainer
from obx.api.recording import CLAIM_OF_REASON, Claim, claims_of, read_record
from obx.api.views import Fields, Presentable, known_truth, plain_fields
from obx.base.errors import Caveat, DataError, FileError, QueryError
from obx.base.files import StrPath
from obx.explain.margins import with_margin
from obx.results.blocks import Block, Heading, Item, Items, Paragraph, caveats_blocks
from obx.results.phrases import listed
from obx.spec.loading import load_spec
from obx.tables.rows import read_instance

_OTHER_MODEL = (
    "This is ANOTHER MODEL than the one in the record. What follows is about this one, and does "
    "not confirm the recorded decision."
)
_UNKNOWN_MODEL = (
    "This model is no file, so it may be ANOTHER MODEL than the one in the record. What follows "
    "is about this one, and does not confirm the recorded decision."
)


@dataclass(frozen=True, repr=False, eq=False)
class Recheck(Presentable):
    """`holds` says whether all the `claims` do, each of which has its own; None is unknown.
    `changed` lists the inputs whose content is not as recorded; a model that is no file counts."""

    holds: bool | None
    claims: tuple[Fields, ...]
    changed: tuple[str, ...]
    caveats: tuple[Caveat, ...]
    _is_model_a_file: bool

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
        if "model" in self.changed:
            yield Paragraph(_OTHER_MODEL if self._is_model_a_file else _UNKNOWN_MODEL)
        yield Heading(headings[self.holds])
        yield Items(tuple(Item(f"{verdicts[c.holds]}: {_in_words(c)}") for c in self.claims))
        yield Paragraph(f"Changed since the record: {', '.join(self.changed) or 'nothing'}.")
        yield from caveats_blocks(self.caveats)


def _in_words(claim: Fields) -> str:
    changes = ", ".join(f"{name} = {value}" for name, value in claim.get("values", {}).items())
    held = f", with {listed(claim['held'])} left missing" if claim.get("held") else ""
    return {
        "prediction": "the row gets {prediction}",
        "guarantee": "{query} guarantees {prediction}",
        "no guarantee": "{query} does not guarantee {prediction}",
        "row not covered": "the row does not fit {query}",
        "no instance": "no possible instance fits {query}",
        "change": "with {changes}, the row gets {prediction}",
        "cheapest": "the cheapest change costs {cost:g}, give or take 0.2%",
        "impossible": "no allowed change leads to the target",
    }[claim.kind].format(**claim, changes=changes) + held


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
            Fields(c, holds=_holds(explainer, record["row"], c, timeout)) for c in claims_of(record)
        ]
    except (KeyError, TypeError, AttributeError) as error:
        raise FileError(f"{path} is a damaged record: {error!r}") from None
    outcomes = {claim.holds for claim in claims}
    verdict = False if False in outcomes else None if None in outcomes or not claims else True
    caveats, is_file = explainer._context.caveats(), explainer._origin.model is not None
    return Recheck(verdict, tuple(claims), tuple(changed), caveats, is_file)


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
        return _query_claim_holds(explainer, row, claim, wanted, timeout)
    except (DataError, QueryError):
        return False


def _query_claim_holds(
    explainer: Explainer, row: Any, claim: Claim, wanted: int, timeout: float | None
) -> bool | None:
    """A guarantee must still cover the row, unless the row has lost the class."""
    kind = claim["kind"]
    keeps_class = row is not None and explainer._read(row)[1] == wanted
    is_of_row = kind == "row not covered" or (kind == "guarantee" and keeps_class)
    asked = {"row": row} if is_of_row else {"prediction": claim["prediction"]}
    verdict = explainer.verify(query=claim["query"], timeout=timeout, **asked)
    return None if verdict.holds is None else CLAIM_OF_REASON[verdict.reason] == kind
