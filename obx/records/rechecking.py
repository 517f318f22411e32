"""Proving the claims of a record again."""

from collections.abc import Iterator, Sequence
from typing import Any

from obx.base.deadline import require_time_limit
from obx.base.errors import Caveat, DataError, FileError, QueryError
from obx.base.files import StrPath
from obx.base.waiting import time_limit, waiting
from obx.records.claims import Claim, PlanClaim, Subject
from obx.records.files import load_record
from obx.records.reading import Reopened, claims_of, reopen, with_reference
from obx.results.base import (
    BaseResult,
    Fields,
    Outcome,
    frozen_result,
    known_truth,
    outcome_of_claim,
)
from obx.results.blocks import Block, Heading, Item, Items, Paragraph, caveats_blocks
from obx.tables.sources import TableSource

_OTHER_MODEL = (
    "This is ANOTHER MODEL than the one in the record. What follows is about this one, and does "
    "not confirm the recorded decision."
)
_UNKNOWN_MODEL = (
    "This model is no file, so it may be ANOTHER MODEL than the one in the record. What follows "
    "is about this one, and does not confirm the recorded decision."
)
_HEADINGS = {True: "Every claim holds.", False: "A claim fails.", None: "A claim is undecided."}
_VERDICTS = {True: "holds", False: "FAILS", None: "undecided"}


@frozen_result
class Recheck(BaseResult):
    """`holds` says whether all the `claims` do, each of which has its own; None is unknown.
    `changed` lists the inputs whose content is not as recorded; a model that is no file counts."""

    holds: bool | None
    claims: tuple[Fields, ...]
    changed: tuple[str, ...]
    _claims: tuple[Claim, ...]
    _is_model_a_file: bool
    # What could not be checked for want of the reference.
    _left_out: str | None

    def __bool__(self) -> bool:
        return known_truth(self.holds, "holds", self.unsettled)

    def _outcome(self) -> Outcome:
        return outcome_of_claim(self.holds)

    def _blocks(self) -> Iterator[Block]:
        if "model" in self.changed:
            yield Paragraph(_OTHER_MODEL if self._is_model_a_file else _UNKNOWN_MODEL)
        partly = f"The {self._left_out} could not be checked. Every other claim holds."
        yield Heading(partly if self.holds and self._left_out else _HEADINGS[self.holds])
        yield Items(
            tuple(
                Item(f"{_VERDICTS[checked.holds]}: {claim.in_words()}")
                for claim, checked in zip(self._claims, self.claims, strict=True)
            )
        )
        yield Paragraph(f"Changed since the record: {', '.join(self.changed) or 'nothing'}.")
        yield from caveats_blocks(self.caveats)


def recheck(
    path: StrPath,
    model: Any = None,
    *,
    trust_pickle: bool = False,
    timeout: float | None = 60,
    reference: "TableSource | None" = None,
    database: Any = None,
) -> Recheck:
    """Prove a record's claims again: of its own model, or of a new `model`. `timeout` is for
    each claim.

    Reasons, and plans that the data had a say in, are computed again from the reference table that
    the record names, or from the same rows given as `reference`. Without them that claim is left
    out, with a caveat. `database` is as for `load_spec`; a record never opens one by itself.
    """
    require_time_limit(timeout)
    record = load_record(path)
    try:
        claims = claims_of(record)
        with waiting("Reading the model and the specification"):
            reopened = reopen(record, path, model, trust_pickle, database)
            if any(claim.needs_reference for claim in claims):
                reopened = with_reference(reopened, record, path, reference)
        left_out = None
        if reopened.lacks_reference:
            left_out = "plans" if isinstance(claims[-1], PlanClaim) else "reasons"
            claims = [claim for claim in claims if not claim.needs_reference]
        subject = Subject(reopened.context, record["row"], record["result"].get("exception"))
        verdicts = [_verdict(claim, subject, timeout) for claim in claims]
    except (KeyError, TypeError, AttributeError) as error:
        raise FileError(f"{path} is a damaged record: {error!r}") from None
    return Recheck(
        holds=_all_hold(verdicts),
        claims=tuple(
            Fields(claim.to_dict(), holds=verdict)
            for claim, verdict in zip(claims, verdicts, strict=True)
        ),
        changed=reopened.changed,
        caveats=(*_caveats_of_reference(reopened, left_out), *reopened.context.caveats()),
        unsettled=_unsettled(verdicts),
        _claims=tuple(claims),
        _is_model_a_file=reopened.is_model_a_file,
        _left_out=left_out,
    )


def _caveats_of_reference(reopened: Reopened, left_out: str | None) -> Iterator[Caveat]:
    if cause := reopened.lacks_reference:
        advice = "give the recorded table as reference= (--reference)"
        yield Caveat("reference", f"the {left_out} were not computed again: {cause}; {advice}")


def _verdict(claim: Claim, subject: Subject, timeout: float | None) -> bool | None:
    """A claim fails if its row, class or terms no longer exist."""
    try:
        with time_limit(timeout) as deadline:
            return claim.recheck(subject, deadline)
    except (DataError, QueryError):
        return False


def _all_hold(verdicts: Sequence[bool | None]) -> bool | None:
    if False in verdicts:
        return False
    return None if _unsettled(verdicts) else True


def _unsettled(verdicts: Sequence[bool | None]) -> str | None:
    if not verdicts:
        return "the record holds no claim"
    if None in verdicts:
        return f"{verdicts.count(None)} of the {len(verdicts)} claims could not be decided"
    return None
