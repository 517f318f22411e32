"""A term, an absence or a count of codes, where a condition or a query names it."""

from collections.abc import Callable
from dataclasses import dataclass

from obx.ontology.terms import Named, Term, absent_class
from obx.space.formulas import Formula, negation
from obx.spec.recorded import Recorded


@dataclass(frozen=True)
class NamedTerm:
    """With a `count`, it stands for `at least count under term`."""

    term: Term
    count: int | None = None

    @property
    def present(self) -> Term:
        """The X of `no X`, and any other term itself."""
        absent = absent_class(self.term)
        return Named(absent) if absent else self.term

    def formula(
        self, recorded: Recorded, having: Callable[[Term], Formula], is_negated: bool = False
    ) -> Formula:
        """The rows that have it; or if it `is_negated`, those that lack it. `having` gives the
        formula of a term that is no absence.

        A row may be neither, through a code that the model does not know.
        """
        term = self.present
        is_lacked = is_negated != (term != self.term)
        if self.count is None:
            return recorded.lacking(term, having(term)) if is_lacked else having(term)
        assert isinstance(term, Named)
        counted = recorded.fewer_than if is_lacked else recorded.at_least
        return counted(self.count, term.iri)

    def formula_under(
        self, negations: int, recorded: Recorded, having: Callable[[Term], Formula]
    ) -> Formula:
        """The formula to put in a condition, where so many “not”s enclose it."""
        if negations % 2:
            return negation(self.formula(recorded, having, is_negated=True))
        return self.formula(recorded, having)
