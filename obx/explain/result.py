"""The result of `explain`, told so that it can be read without knowing logic."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from obx.base.caching import BoundedCache
from obx.context.context import Context
from obx.explain.explanations import RowExplanations, Status
from obx.explain.options import ExplainOptions
from obx.ontology.terms import absent_class
from obx.present.exportable import Exportable
from obx.present.wording import (
    class_name,
    conjunction_text,
    cut_short_note,
    definition_of,
    iri_of,
    part_texts,
    values_table,
    why_it_holds,
)
from obx.results.base import BaseResult, Outcome, Presentable, frozen_result
from obx.results.blocks import Block, Heading, Item, Items, Paragraph, caveats_blocks
from obx.results.phrases import counted, listed, no_answer
from obx.results.serialising import only_with
from obx.space.attributes import Category, Instance, Values
from obx.space.spelling import spell_condition
from obx.spec.conjunctions import Conjunction, joined_query

_REMEMBERED = 10_000
_FEW_ABSENCES = 8


@frozen_result
class Explanation(Presentable, Exportable):
    """Terms, and perhaps conditions, that are proved to guarantee a prediction.

    If it is `minimal`, it is proved that none of them can go. For each condition, `widest` says
    whether it is proved that no range of it can be stretched, and that no category or missing value
    can be added. If the search was cut short, `unsettled` says why.
    """

    terms: tuple[str, ...]
    labels: tuple[str, ...]
    conditions: tuple[str, ...]
    best: bool
    coverage: int | None
    iris: tuple[str, ...]
    definitions: tuple[str | None, ...]
    minimal: bool
    widest: tuple[bool, ...]
    unsettled: str | None = only_with("unsettled")
    _context: Context
    _conjunction: Conjunction
    _row: Instance | None
    _predicted: int

    @property
    def query(self) -> str:
        """The explanation as `Explainer.verify` takes it."""
        return joined_query(self.terms, self.conditions)

    def _claim(self) -> str:
        predicted = self._context.model.classes[self._predicted]
        return f"Proved: every possible instance of this class gets the prediction {predicted}."

    def _blocks(self) -> Iterator[Block]:
        yield Items((self._item(),))

    def _item(self) -> Item:
        context, conjunction = self._context, self._conjunction
        absences = list(filter(absent_class, conjunction.terms))
        if len(absences) <= _FEW_ABSENCES:
            return Item(conjunction_text(context, conjunction, self._row), tuple(self._notes()))
        # So many would hide what the row does have.
        present = tuple(term for term in conjunction.terms if not absent_class(term))
        parts = part_texts(context, replace(conjunction, terms=present), self._row)
        labels = "; ".join(sorted(map(context.spec.ontology.label, absences)))
        return Item(
            listed([*parts, f"these {len(absences):,} absences:"]), (labels, *self._notes())
        )

    def _notes(self) -> list[str]:
        notes = []
        if self.coverage is not None:
            all_rows = counted(len(self._context.population or ()), "row")
            notes.append(f"covers {self.coverage:,} of {all_rows}")
        if self.unsettled:
            notes.append(cut_short_note(self._context, self._conjunction))
        elif not self.best and not self.conditions:
            notes.append("a more general one may exist")
        return notes


def explanation_of(
    context: Context, conjunction: Conjunction, predicted: int, row: Instance | None = None
) -> Explanation:
    # Many rows of a table share one explanation.
    known = context.cache.value("fields of explanations", lambda: BoundedCache(_REMEMBERED))
    return Explanation(
        **known.value(conjunction, lambda: _public_fields(context, conjunction)),
        _context=context,
        _conjunction=conjunction,
        _row=row,
        _predicted=predicted,
    )


def _public_fields(context: Context, conjunction: Conjunction) -> dict[str, Any]:
    ontology, attributes, terms = context.spec.ontology, context.space.attributes, conjunction.terms
    return {
        "terms": tuple(map(ontology.spell, terms)),
        "labels": tuple(map(ontology.label, terms)),
        "conditions": tuple(
            spell_condition(attributes[condition.position], condition.values)
            for condition in conjunction.conditions
        ),
        "best": conjunction.best,
        "coverage": context.coverage(conjunction.formula),
        "iris": tuple(map(iri_of, terms)),
        "definitions": tuple(definition_of(context, term) for term in terms),
        "minimal": conjunction.is_minimal,
        "widest": tuple(own.position in conjunction.widest for own in conjunction.conditions),
        "unsettled": conjunction.unsettled,
    }


@frozen_result
class Result(BaseResult):
    """Why a row got its prediction."""

    prediction: Category
    status: Status
    complete: bool
    explanations: tuple[Explanation, ...]
    counterexample: Values | None
    _context: Context
    _row: Instance
    _predicted: int
    _counterexample: Instance | None
    _has_exclusions: bool

    def _outcome(self) -> Outcome:
        return "answered" if self.explanations or self.status == "needs_excluded" else "unknown"

    def _blocks(self) -> Iterator[Block]:
        yield Heading(f"Prediction: {class_name(self._context, self._predicted)}")
        if self.status == "unknown":
            yield Paragraph(no_answer(self.unsettled))
            return
        if self.explanations:
            items = tuple(explanation._item() for explanation in self.explanations)
            yield Paragraph(self._introduction())
            yield Items(items, numbered=len(items) > 1)
            yield Paragraph(f"{self._guarantee()} {self._how_general()}")
        elif self.status == "needs_excluded":
            yield Paragraph("There is no explanation without the excluded attributes.")
        else:
            yield Paragraph(f"{self._the_terms()} do not decide, and then {self.unsettled}.")
        yield from self._why_the_terms_hold()
        yield from self._counterexample_blocks()
        yield from caveats_blocks(self.caveats)

    def _the_terms(self) -> str:
        if self._has_exclusions:
            return "Without the excluded attributes, the terms"
        return "The terms alone"

    def _introduction(self) -> str:
        if self.status != "explained" and self._context.spec.mappings:
            return (
                f"{self._the_terms()} do not decide this case, so the explanation adds conditions:"
            )
        return "Because:" if len(self.explanations) == 1 else "Each of these is reason enough:"

    def _guarantee(self) -> str:
        these = "one of these" if len(self.explanations) > 1 else "this"
        return (
            f"Proved: every possible instance that fits {these} gets the prediction "
            f"{class_name(self._context, self._predicted)}, whatever its other values."
        )

    def _how_general(self) -> str:
        if self.unsettled:
            return f"The search is unfinished: {self.unsettled}."
        if self.status != "explained":
            return "It is one explanation, and there may be others."
        if not all(explanation.best for explanation in self.explanations):
            return "An absence is given at its most general class; a narrower one may do."
        none_can = "None can" if len(self.explanations) > 1 else "It cannot"
        others = "there is no other" if self.complete else "there may be others"
        within = " without the excluded attributes" if self._has_exclusions else ""
        return f"{none_can} be made more general{within}, and {others}."

    def _why_the_terms_hold(self) -> Iterator[Block]:
        """An absence says by itself why."""
        every = (term for own in self.explanations for term in own._conjunction.terms)
        terms = dict.fromkeys(term for term in every if not absent_class(term))
        if terms:
            yield Heading("Why the row has these terms:")
            yield Items(tuple(why_it_holds(self._context, term, self._row) for term in terms))

    def _counterexample_blocks(self) -> Iterator[Block]:
        # With no terms at all, an instance that “has all of the row's terms” would show nothing.
        if not self._counterexample or (self.explanations and not self._context.spec.mappings):
            return
        if self.status != "needs_conditions":
            likeness = "differs from the row in excluded attributes alone"
        elif self._has_exclusions:
            likeness = "has all of the row's terms that are not excluded"
        else:
            likeness = "has all of the row's terms"
        kind = "real row" if self._context.is_real(self._counterexample) else "invented instance"
        yield Heading(f"This {kind} {likeness}, yet gets another prediction:")
        yield values_table(self._context, {"the row": self._row, "the other": self._counterexample})


def result_of(context: Context, found: RowExplanations, options: ExplainOptions) -> Result:
    other = found.counterexample
    return Result(
        prediction=context.model.classes[found.predicted],
        status=found.status,
        complete=found.complete,
        explanations=tuple(
            explanation_of(context, conjunction, found.predicted, found.instance)
            for conjunction in found.conjunctions
        ),
        counterexample=None if other is None else context.space.values(other),
        caveats=context.caveats(
            found.instance, (t for own in found.conjunctions for t in own.terms)
        ),
        unsettled=found.unsettled,
        _context=context,
        _row=found.instance,
        _predicted=found.predicted,
        _counterexample=other,
        _has_exclusions=bool(options.excluded),
    )
