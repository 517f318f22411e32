"""The rows of a report as JSON, in the layout that `report/data.js` describes."""

import base64
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import cache
from typing import Any

import numpy as np

from obx.base.errors import DataError
from obx.batch.workers import ExplainedRow
from obx.explain.explanations import Conjunction, Counterfactual, RowExplanations
from obx.explain.records import term_record
from obx.ontology.terms import Term
from obx.present import reviews
from obx.present.hierarchy import hierarchy
from obx.present.reasons import how_often, values_text, what_is_proved
from obx.present.results import counterfactual_blocks
from obx.present.wording import class_name, condition_texts, value_text, why_it_holds
from obx.reasons.candidates import conjunction_of
from obx.reasons.finder import RowReasons
from obx.reasons.records import part_record
from obx.results.blocks import Items, Paragraph
from obx.review.summary import Overview, Survey
from obx.space.attributes import Instance
from obx.space.formulas import Formula, holds, positions

# Beside the terms of the explanations, the hierarchy may show so many other mapped terms.
_OTHER_TERMS = 300


class _Pool(dict[Hashable, int]):
    """Numbers things as they first come, so that each is written once."""

    def __missing__(self, thing: Hashable) -> int:
        return self.setdefault(thing, len(self))


class ReportRows:
    """`reasons` are of every row, and `plans` of the first valid ones."""

    def __init__(
        self,
        survey: Survey,
        reasons: Iterable[RowReasons | DataError],
        plans: Sequence[Counterfactual],
        id_column: str | None,
    ) -> None:
        self._survey, self._context = survey, survey.context
        self._short, self._plans, self._id_column = reasons, plans, id_column
        self._valid = np.flatnonzero(
            [isinstance(row.outcome, RowExplanations) for row in survey.rows]
        )
        self._texts, self._reasons, self._grounds, self._others = (_Pool() for _ in range(4))
        self._terms: dict[Term, int] = {}
        self._known_grounds: dict[tuple[Term, tuple[int, ...]], int] = {}
        self._value = cache(self._value_text)
        self._coverage = cache(lambda c: self._context.coverage(c.formula))
        self._positions = cache(self._term_positions)

    def data(self, overview: Overview) -> dict[str, Any]:
        context = self._context
        rows = list(map(self._row, self._survey.rows))
        notices = [self._notice(g) if isinstance(g, RowReasons) else None for g in self._short]
        rules = [rule for own in overview.classes for rule in own.rules]
        for term in (part.term for rule in rules for part in rule.parts if part.term):
            self._number(term)
        others: list[Any] = list(self._others)
        predictions = context.model.form.predict(others) if others else []
        counterexamples = [[p, self._values(o)] for p, o in zip(predictions, others, strict=True)]
        ontology = context.spec.ontology
        parents = hierarchy(ontology, [*self._terms, *context.spec.heads[:_OTHER_TERMS]])
        numbers = {term: number for number, term in enumerate(parents)}
        return {
            "id": self._id_column,
            "notices": notices,
            "plans": dict(zip(self._valid.tolist(), map(self._plan, self._plans), strict=False)),
            "rules": [
                [
                    " and ".join(part_record(context, p)["label"] for p in rule.parts),
                    self._members(conjunction_of(rule.parts).formula),
                ]
                for rule in rules
            ],
            "attributes": [attribute.name for attribute in context.space.attributes],
            "classes": [class_name(context, own.predicted) for own in overview.classes],
            "statuses": list(reviews.STATUS_WORDS.items()),
            "terms": [
                [
                    ontology.label(term),
                    ontology.spell(term),
                    parent and numbers[parent],
                    term_record(context, term)["definition"],
                    self._members(context.vocabulary.formula(term)),
                ]
                for term, parent in parents.items()
            ],
            "grounds": list(self._grounds),
            "reasons": list(self._reasons),
            "counterexamples": counterexamples,
            "texts": list(self._texts),
            "rows": rows,
        }

    def _members(self, formula: Formula) -> str:
        met = np.zeros(len(self._survey.rows), bool)
        if self._context.population:
            met[self._valid] = self._context.population.meets(formula)
        return base64.b64encode(np.packbits(met, bitorder="little").tobytes()).decode()

    def _number(self, term: Term) -> int:
        return self._terms.setdefault(term, len(self._terms))

    def _notice(self, grounds: RowReasons) -> list[Any]:
        context, measured, texts = self._context, grounds.measured, self._texts
        reasons = [
            [
                texts[part_record(context, cause.part)["label"]],
                round(100 * cause.weight),
                texts[values_text(context, grounds.instance, cause.part.formula)],
                cause.part.term and self._number(cause.part.term),
            ]
            for cause in grounds.causes
        ]
        sentences = how_often(context, measured, grounds.asked), what_is_proved(context, measured)
        return [reasons, *(texts[sentence] for sentence in sentences), int(bool(measured.proved))]

    def _plan(self, plan: Counterfactual) -> Iterable[Any]:
        blocks = list(counterfactual_blocks(self._context, plan))
        end = next(
            (n for n, block in enumerate(blocks) if n and not isinstance(block, Paragraph | Items)),
            None,
        )
        return [
            [item.title for item in block.items] if isinstance(block, Items) else block.text
            for block in blocks[:end]
            if isinstance(block, Paragraph | Items)
        ]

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

    def _explanation(self, finding: RowExplanations) -> Iterator[Any]:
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
            pair = term, term if term in heads or not heads else heads[0]
            numbers = tuple(map(self._number, pair))
            details = why_it_holds(self._context, term, row).details
            texts = tuple(self._texts[detail] for detail in details)
            self._known_grounds[key] = self._grounds[(*numbers, texts)]
        return self._known_grounds[key]

    def _term_positions(self, term: Term) -> list[int]:
        vocabulary = self._context.vocabulary
        formulas = (
            vocabulary.formula(term),
            *(source.formula for source in vocabulary.sources(term)),
        )
        return sorted(set().union(*map(positions, formulas)))

    def _values(self, instance: Instance) -> list[int]:
        return [self._value(position, key) for position, key in enumerate(instance)]

    def _value_text(self, position: int, key: int) -> int:
        return self._texts[value_text(self._context.space.attributes[position], key)]
