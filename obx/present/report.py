"""The report: one HTML page. Its rows travel as JSON, and `report.js` draws those in view."""

from collections.abc import Hashable, Iterator
from functools import cache, partial
from itertools import accumulate
from pathlib import Path
from typing import Any

from jinja2.utils import htmlsafe_json_dumps

from obx.base.errors import DataError
from obx.batch.workers import ExplainedRow
from obx.explain.finding import Options
from obx.explain.results import Conjunction, Finding
from obx.ontology.terms import Term
from obx.present import reviews
from obx.present.hierarchy import hierarchy
from obx.present.html import templates
from obx.present.wording import (
    class_name,
    condition_texts,
    counted,
    percent,
    value_text,
    why_it_holds,
)
from obx.review.suggestions.advice import Advice
from obx.review.summary import Overview, Survey
from obx.space.attributes import Instance
from obx.space.formulas import holds, positions

# Beside the terms of the explanations, the picture may show so many other mapped terms.
_OTHER_TERMS = 300


def report_page(survey: Survey, overview: Overview, advice: Advice | None, options: Options) -> str:
    context = survey.context
    attributes = context.space.attributes
    return (
        templates()
        .get_template("report.html")
        .render(
            name=Path(context.spec.source).name,
            model=context.model.description,
            mappings=len(context.spec.mappings),
            excluded=[attributes[position].name for position in sorted(options.excluded)],
            overview=overview,
            gaps=[(attributes[position].name, rows) for position, rows in overview.gaps],
            advice=advice,
            advice_text=advice and reviews.advice_text(context, advice, 0),
            advice_notes=advice and list(reviews.advice_notes(advice, 0)),
            totals=advice
            and list(
                accumulate((t.gains.total() for t in advice.terms), initial=advice.before.total())
            ),
            caveats=context.caveats(),
            status_words=reviews.STATUS_WORDS,
            data=htmlsafe_json_dumps(_Rows(survey).data(overview), separators=(",", ":")),
            class_name=partial(class_name, context),
            label=context.spec.ontology.label,
            condition_texts=partial(condition_texts, context, row=None),
            counted=counted,
            percent=percent,
        )
    )


class _Pool(dict[Hashable, int]):
    """Numbers things as they first come, so that each is written once."""

    def __missing__(self, thing: Hashable) -> int:
        return self.setdefault(thing, len(self))


class _Rows:
    """The data of `report.js`, which describes their layout."""

    def __init__(self, survey: Survey) -> None:
        self._survey, self._context = survey, survey.context
        self._texts, self._reasons, self._grounds, self._others = (_Pool() for _ in range(4))
        self._terms: dict[Term, int] = {}
        self._known_grounds: dict[tuple[Term, tuple[int, ...]], int] = {}
        self._value = cache(self._value_text)
        self._coverage = cache(lambda c: self._context.coverage(c.formula))
        self._positions = cache(self._term_positions)

    def data(self, overview: Overview) -> dict[str, Any]:
        context = self._context
        rows = list(map(self._row, self._survey.rows))
        others: list[Any] = list(self._others)
        predictions = context.model.form.predict(others) if others else []
        counterexamples = [[p, self._values(o)] for p, o in zip(predictions, others, strict=True)]
        ontology = context.spec.ontology
        parents = hierarchy(ontology, [*self._terms, *context.spec.heads[:_OTHER_TERMS]])
        numbers = {term: number for number, term in enumerate(parents)}
        return {
            "attributes": [attribute.name for attribute in context.space.attributes],
            "classes": [class_name(context, own.predicted) for own in overview.classes],
            "statuses": list(reviews.STATUS_WORDS.items()),
            "terms": [
                [ontology.label(term), ontology.spell(term), parent and numbers[parent]]
                for term, parent in parents.items()
            ],
            "grounds": list(self._grounds),
            "reasons": list(self._reasons),
            "counterexamples": counterexamples,
            "texts": list(self._texts),
            "rows": rows,
        }

    def _row(self, row: ExplainedRow) -> list[Any]:
        name, outcome = None if row.id is None else str(row.id), row.outcome
        statuses = list(reviews.STATUS_WORDS)
        if isinstance(outcome, DataError):
            return [name, statuses.index("invalid"), self._texts[str(outcome)]]
        return [
            name,
            statuses.index(outcome.status),
            outcome.unsettled and self._texts[outcome.unsettled],
            outcome.predicted,
            self._values(outcome.instance),
            outcome.counterexample and self._others[outcome.counterexample],
            *self._explanation(outcome),
        ]

    def _explanation(self, finding: Finding) -> Iterator[Any]:
        for conjunction in finding.conjunctions[:1]:
            yield self._reason(conjunction, finding.instance)
            yield [self._ground(term, finding.instance) for term in conjunction.terms]

    def _reason(self, conjunction: Conjunction, row: Instance) -> int:
        conditions = tuple(self._texts[t] for t in condition_texts(self._context, conjunction, row))
        return self._reasons[conditions, self._coverage(conjunction), conjunction.best]

    def _ground(self, term: Term, row: Instance) -> int:
        key = term, tuple(row[position] for position in self._positions(term))
        if key not in self._known_grounds:
            heads = [
                s.head for s in self._context.vocabulary.sources(term) if holds(s.formula, row)
            ]
            pair = term, term if term in heads else heads[0]
            numbers = tuple(self._terms.setdefault(each, len(self._terms)) for each in pair)
            details = why_it_holds(self._context, term, row).details
            texts = tuple(self._texts[detail] for detail in details)
            self._known_grounds[key] = self._grounds[(*numbers, texts)]
        return self._known_grounds[key]

    def _term_positions(self, term: Term) -> list[int]:
        sources = self._context.vocabulary.sources(term)
        return sorted({position for source in sources for position in positions(source.formula)})

    def _values(self, instance: Instance) -> list[int]:
        return [self._value(position, key) for position, key in enumerate(instance)]

    def _value_text(self, position: int, key: int) -> int:
        return self._texts[value_text(self._context.space.attributes[position], key)]
