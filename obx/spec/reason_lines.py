"""`reason` lines: the terms that may be given as reasons for a class, and how each is worded."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from obx.base.errors import DataError, Place, Problem, SpecError
from obx.base.parsing import rule_of
from obx.ontology.terms import Term
from obx.space.attributes import Attribute, Category
from obx.space.conditions import category_of
from obx.space.spelling import spell_value, unquote
from obx.tables.rows import read_key


@dataclass(frozen=True)
class ReasonLine:
    """`term` may be a reason for `prediction`. With no `text`, the term's own label is used."""

    stored_as = "ReasonLine term text code prediction"
    term: Term
    text: str | None
    code: str | None
    prediction: Category
    place: Place


def read_reason_line(term: Term, parts: Sequence[Any], place: Place) -> Iterator[ReasonLine]:
    """One for each class that the line names. `parts` are what follows its term."""
    text, code, *predictions = parts
    if code and rule_of(code) == "QUOTED_TEXT":
        code = unquote(code)
    for prediction in predictions:
        yield ReasonLine(
            term,
            text=_unless_blank(text and unquote(text)),
            code=_unless_blank(code),
            prediction=category_of(prediction, place),
            place=place,
        )


def lines_by_class(
    lines: Sequence[ReasonLine], classes: tuple[Category, ...]
) -> dict[int, tuple[ReasonLine, ...]]:
    """The lines of each of a model's classes that has any, by the class's position."""
    by_class: dict[int, dict[Term, ReasonLine]] = defaultdict(dict)
    known, problems = Attribute.categorical("class", classes), []
    for line in lines:
        try:
            own = by_class[read_key(known, line.prediction)]
        except DataError:
            listed = ", ".join(map(spell_value, classes))
            message = f"the model has no class {spell_value(line.prediction)}; it has {listed}"
            problems.append(Problem(message, line.place))
            continue
        first = own.setdefault(line.term, line)
        if first is not line:
            message = f"line {first.place.line} has already made this term a reason for this class"
            problems.append(Problem(message, line.place))
    if problems:
        raise SpecError(*problems)
    return {predicted: tuple(own.values()) for predicted, own in by_class.items()}


def _unless_blank(text: str | None) -> str | None:
    return (text or "").strip() or None
