"""Which terms and conditions may be given as reasons for a class."""

from obx.context.context import Context
from obx.reasons.options import ReasonOptions
from obx.reasons.parts import Part
from obx.space.formulas import ALWAYS, NEVER, positions
from obx.spec.vocabulary import TermKind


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


def allowed_terms(context: Context, options: ReasonOptions, predicted: int) -> list[Part]:
    terms = terms_for(context, options.terms, predicted)
    return [part for part in terms if positions(part.formula).isdisjoint(options.excluded)]


def allows_conditions(context: Context, options: ReasonOptions, predicted: int) -> bool:
    return options.conditions and predicted not in context.reason_lines
