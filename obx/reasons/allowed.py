"""Which terms and conditions may be given as reasons for a class."""

from collections.abc import Sequence

from obx.base.caching import BoundedCache
from obx.context.context import Context
from obx.reasons.options import ReasonOptions
from obx.reasons.parts import Part
from obx.space.attributes import Instance
from obx.space.formula_index import FormulaIndex
from obx.space.formulas import ALWAYS, NEVER, positions
from obx.spec.vocabulary import TermKind

_REMEMBERED = 32


def terms_for(context: Context, kind: TermKind, predicted: int) -> list[Part]:
    """Those of the class's `reason` lines. With no such line, any term will do."""
    vocabulary = context.vocabulary
    if predicted not in context.reason_lines:
        return [Part(formula, term) for formula, term in vocabulary.distinct(kind).items()]
    listed = (
        Part(vocabulary.formula(line.term), line.term, line)
        for line in context.reason_lines[predicted]
    )
    return [part for part in listed if part.formula not in (ALWAYS, NEVER)]


class AllowedTerms:
    """The `parts` that the options allow as reasons for a class, and the formulas of the terms
    that are `left_out`."""

    def __init__(self, context: Context, options: ReasonOptions, predicted: int) -> None:
        terms = terms_for(context, options.terms, predicted)
        self.parts = [own for own in terms if positions(own.formula).isdisjoint(options.excluded)]
        allowed = {part.formula for part in self.parts}
        formulas = context.vocabulary.distinct(options.terms)
        self.left_out = [formula for formula in formulas if formula not in allowed]
        self._implying = _higher_absences(context, self.parts)
        self._index = FormulaIndex(context.space, (part.formula for part in self.parts))

    def of(self, row: Instance) -> list[int]:
        """The indices of those that the row has. An absence counts only at its most general class,
        unless a `reason` line names it."""
        had = self._index.met_by(row)
        all_had = set(had)
        return [index for index in had if all_had.isdisjoint(self._implying[index])]


def _higher_absences(context: Context, parts: Sequence[Part]) -> list[list[int]]:
    """For each part that is an absence, the indices of those that are told in its place."""
    indices = {part.formula: index for index, part in enumerate(parts)}
    higher = context.vocabulary.higher_absences
    return [
        []
        if part.line
        else [indices[own] for own in higher.get(part.formula, ()) if own in indices]
        for part in parts
    ]


def allowed_terms(context: Context, options: ReasonOptions, predicted: int) -> AllowedTerms:
    known = context.cache.value("allowed terms", lambda: BoundedCache(_REMEMBERED))
    # The classes without `reason` lines share theirs.
    key = options.terms, options.excluded, predicted if predicted in context.reason_lines else None
    return known.value(key, lambda: AllowedTerms(context, options, predicted))


def allows_conditions(context: Context, options: ReasonOptions, predicted: int) -> bool:
    return options.conditions and predicted not in context.reason_lines
