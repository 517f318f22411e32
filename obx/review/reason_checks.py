"""How well the `reason` lines cover what moves the model."""

from collections import Counter
from collections.abc import Iterator

from obx.base.deadline import Deadline
from obx.context.context import Context
from obx.present.wording import titles_at
from obx.review.checks import Remark
from obx.space.formulas import ALWAYS, NEVER, positions
from obx.space.spelling import spell_name, spell_value

_SAMPLED_ROWS = 500


def about_reason_lines(context: Context, deadline: Deadline) -> Iterator[Remark]:
    for predicted, lines in context.reason_lines.items():
        covered: set[int] = set()
        for line in lines:
            formula = context.vocabulary.formula(line.term)
            covered |= positions(formula)
            if formula in (ALWAYS, NEVER):
                having = "every" if formula == ALWAYS else "no"
                name = context.spec.ontology.spell(line.term)
                message = f"{having} instance has {name}, so this reason is never given"
                yield Remark("warning", "never_given", message, line.place)

        label = spell_value(context.model.classes[predicted])
        for name in _names(context, context.model.form.used - covered):
            message = f"{name} moves the model, and no reason for {label} covers it"
            yield Remark("warning", "uncovered", message)
        if context.population:
            tried, strongest = _strongest_unnamed(context, predicted, deadline)
            for position in sorted(covered.intersection(strongest)):
                message = (
                    f"in {strongest[position]:,} of {tried:,} rows that get {label}, "
                    f"{_name(context, position)} counts for more than any reason, and no reason "
                    "covers its value"
                )
                yield Remark("warning", "uncovered", message)


def _strongest_unnamed(
    context: Context, predicted: int, deadline: Deadline
) -> tuple[int, Counter[int]]:
    """How many of the class's rows were tried, and how often each attribute outweighed all their
    reasons. A reason may mention an attribute, and still miss the values that count."""
    from obx.reasons.methods import finder_for
    from obx.reasons.options import ReasonOptions
    from obx.reasons.reference import reference_of

    reference = reference_of(context, deadline)
    rows = list(reference.sample(_SAMPLED_ROWS, reference.predictions == predicted))
    # With one reason a row, whatever is unnamed is stronger than that.
    options = ReasonOptions(limit=1, method="effect")
    found = finder_for(context, options, deadline).find(rows, None) if rows else []
    stronger = ([*own.unnamed, *own.outweighing] for own in found)
    return len(rows), Counter(attributes[0] for attributes in stronger if attributes)


def _names(context: Context, chosen: frozenset[int]) -> list[str]:
    """The flags of a set are named together."""
    plain = {position for position in chosen if position < len(context.space.plain)}
    of_flags = titles_at(context.space, chosen - plain)
    return [*(_name(context, position) for position in sorted(plain)), *of_flags]


def _name(context: Context, position: int) -> str:
    return spell_name(context.space.attributes[position].name)
