"""What a report says of each row's full proof, and its totals."""

from collections import Counter
from dataclasses import dataclass

from obx.base.errors import DataError
from obx.review.explained_table import ExplainedTable
from obx.review.summary import STATUS_WORDS

PROOF_WORDS = {**STATUS_WORDS, "by_reasons": "by its reasons", "not_tried": "not tried"}


@dataclass(frozen=True)
class ProofTotals:
    """The statuses of the rows for which a full proof was sought: all, and by class."""

    tried: Counter[str]
    by_class: list[Counter[str]]
    not_tried: int


def proof_statuses(table: ExplainedTable) -> list[str]:
    """Where a row's reasons are a proof, that stands in for a full proof that it lacks."""
    statuses = []
    for row in table.rows:
        found = table.reasons[row.number] if table.reasons else None
        if isinstance(row.outcome, DataError):
            statuses.append("invalid")
        elif row.outcome.status != "unknown":
            statuses.append(row.outcome.status)
        elif found and found.rule.guarantee.proved:
            statuses.append("by_reasons")
        else:
            statuses.append("unknown" if row.number < table.tried else "not_tried")
    return statuses


def proof_totals(table: ExplainedTable) -> ProofTotals:
    statuses = proof_statuses(table)[: table.tried]
    by_class = [Counter[str]() for _ in table.context.model.classes]
    for row, status in zip(table.rows, statuses, strict=False):
        if status != "invalid":
            by_class[row.outcome.predicted][status] += 1
    return ProofTotals(Counter(statuses), by_class, len(table.rows) - table.tried)
