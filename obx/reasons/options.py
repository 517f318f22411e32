"""What the search for short reasons is asked for."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from numbers import Real

from obx.base.errors import QueryError
from obx.base.options import require_count
from obx.context.context import Context
from obx.explain.options import ExplainOptions, explain_options
from obx.spec.vocabulary import TermKind

# In a table of more rows than this, a class's short proofs are sought only if a sample has some.
LONG_TABLE = 1000


@dataclass(frozen=True)
class ReasonOptions:
    limit: int = 4
    precision: float = 0.95
    conditions: bool = True
    terms: TermKind = "qualified"
    excluded: frozenset[int] = frozenset()
    is_for_long_table: bool = False

    @property
    def for_proofs(self) -> ExplainOptions:
        return ExplainOptions(1, self.terms, self.excluded)

    def for_table(self, rows: int) -> "ReasonOptions":
        return replace(self, is_for_long_table=rows > LONG_TABLE)


def reason_options(
    context: Context,
    limit: int,
    precision: float,
    conditions: bool,
    exclude: str | Iterable[str] | None,
    terms: TermKind,
) -> ReasonOptions:
    """Check the user's arguments."""
    require_count("limit", limit)
    is_number = isinstance(precision, Real) and not isinstance(precision, bool)
    if not is_number or not 0 < float(precision) <= 1:
        raise QueryError(
            f"precision is a share above 0 and up to 1, such as 0.95, not {precision!r}"
        )
    excluded = explain_options(context, terms, exclude).excluded
    return ReasonOptions(limit, float(precision), bool(conditions), terms, excluded)
