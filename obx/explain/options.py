"""What the search for explanations is asked for."""

from collections.abc import Iterable
from dataclasses import dataclass

from obx.base.errors import QueryError
from obx.context.context import Context
from obx.space.formulas import ALWAYS
from obx.spec.conjunctions import Conjunction
from obx.spec.vocabulary import TermKind

_NOTHING = Conjunction((), (), ALWAYS, best=False)


@dataclass(frozen=True)
class ExplainOptions:
    """`limit` is None for all best explanations; `excluded` are positions of attributes."""

    limit: int | None = 1
    terms: TermKind = "qualified"
    excluded: frozenset[int] = frozenset()
    # A table has no use for the proof that the list is complete.
    settle_completeness: bool = True
    # Terms and conditions that the explanation must keep. The status then has no meaning.
    kept: Conjunction = _NOTHING
    # If positions are given, the search adds conditions on those attributes, and nothing else.
    pinned: frozenset[int] | None = None


def explain_options(
    context: Context, terms: TermKind, exclude: str | Iterable[str] | None, limit: int | None = 1
) -> ExplainOptions:
    """Check the user's arguments."""
    if limit is not None and (not hasattr(limit, "__index__") or limit < 1):
        raise QueryError(f"limit is a whole number from 1, or None for all, not {limit}")
    context.vocabulary.terms(terms)
    return ExplainOptions(limit, terms, context.read_attributes(exclude))
