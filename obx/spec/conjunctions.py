"""Terms and conditions that are taken together, as in an explanation or a short rule."""

from collections.abc import Sequence
from dataclasses import dataclass

from obx.ontology.terms import Term
from obx.space.formulas import Formula, Within


@dataclass(frozen=True)
class Conjunction:
    """`formula` holds where all the terms and conditions do. If the search was cut short,
    `unsettled` says why.

    If it `is_minimal`, it is proved that no part can go. `widest` has the positions of the
    conditions that are proved to be at their widest.
    """

    terms: tuple[Term, ...]
    conditions: tuple[Within, ...]
    formula: Formula
    best: bool
    unsettled: str | None = None
    is_minimal: bool = False
    widest: frozenset[int] = frozenset()


def joined_query(terms: Sequence[str], conditions: Sequence[str]) -> str:
    """Spelt terms and conditions, as `verify` takes them."""
    return " and ".join([*terms, *(f"[{condition}]" for condition in conditions)]) or "Thing"
