"""What the search for reasons is asked for."""

from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Real
from typing import Literal

from obx.base.errors import QueryError
from obx.base.options import require_count
from obx.context.context import Context
from obx.explain.options import ExplainOptions, explain_options
from obx.spec.vocabulary import TermKind

ReasonMethod = Literal["rule", "effect"]


@dataclass(frozen=True)
class ReasonOptions:
    """A spreadsheet has no place for witnesses, a reversal, the nearest exception or a row's own
    caveats. They take long to find, so a method may leave them out unless asked for `in_full`."""

    limit: int = 4
    precision: float = 0.95
    conditions: bool = True
    terms: TermKind = "qualified"
    excluded: frozenset[int] = frozenset()
    method: ReasonMethod = "rule"
    in_full: bool = True

    def __post_init__(self) -> None:
        if self.method not in ("rule", "effect"):
            raise QueryError(f"method is rule or effect, not {self.method}")

    @property
    def for_proofs(self) -> ExplainOptions:
        return ExplainOptions(1, self.terms, self.excluded)


def reason_options(
    context: Context,
    limit: int,
    precision: float,
    conditions: bool,
    exclude: str | Iterable[str] | None,
    terms: TermKind,
    method: ReasonMethod,
) -> ReasonOptions:
    """Check the user's arguments."""
    require_count("limit", limit)
    is_number = isinstance(precision, Real) and not isinstance(precision, bool)
    if not is_number or not 0 < float(precision) <= 1:
        raise QueryError(
            f"precision is a share above 0 and up to 1, such as 0.95, not {precision!r}"
        )
    excluded = explain_options(context, terms, exclude).excluded
    return ReasonOptions(limit, float(precision), bool(conditions), terms, excluded, method)
