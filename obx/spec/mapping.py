"""A mapping: from a condition on an instance to its terms."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from obx.ontology.terms import Term
from obx.space.formulas import Formula, any_of
from obx.space.space import Condition


@dataclass(frozen=True)
class Mapping:
    """An instance that meets the condition has the heads.

    `written` is the text of its line, and `names_terms` says whether the condition names a term.
    It `is_implied` if that line declares a coded attribute. If it is made from a standard mapping,
    `imported_from` names that.
    """

    condition: Condition
    heads: tuple[Term, ...]
    written: str = ""
    names_terms: bool = False
    is_implied: bool = False
    imported_from: str | None = None

    @property
    def is_by_hand(self) -> bool:
        return not self.is_implied and not self.imported_from

    @property
    def origin(self) -> str:
        """Where its user finds it."""
        if self.imported_from:
            return self.imported_from
        return f"line {self.condition.place.line}" if self.condition.place else "a mapping"


def formulas_by_head(mappings: Iterable[Mapping]) -> dict[Term, Formula]:
    conditions = defaultdict(list)
    for mapping in mappings:
        for head in mapping.heads:
            conditions[head].append(mapping.condition.formula)
    return {head: any_of(formulas) for head, formulas in conditions.items()}
