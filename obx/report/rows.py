"""The rows of a report as JSON, in the layout that `templates/report/data.js` describes."""

import base64
from collections.abc import Hashable, Iterator, Sequence
from functools import cache
from typing import Any

import numpy as np

from obx.base.errors import DataError
from obx.batch.workers import ExplainedRow
from obx.explain.explanations import RowExplanations
from obx.ontology.terms import Term, absent_class
from obx.present.wording import (
    condition_texts,
    declared_titles,
    definition_of,
    score_text,
    set_text,
    value_text,
    why_it_holds,
)
from obx.reasons.found import RowReasons
from obx.reasons.methods import reasons_of
from obx.reasons.result import coded_label
from obx.reasons.short_rule import ShortRule
from obx.recourse.result import Counterfactual
from obx.report.counterexamples import against_terms, with_real_exception
from obx.report.hierarchy import hierarchy
from obx.report.statuses import PROOF_WORDS, proof_statuses
from obx.review.explained_table import ExplainedTable
from obx.review.summary import Summary
from obx.space.attributes import Instance
from obx.space.formulas import Formula, holds, positions
from obx.spec.conjunctions import Conjunction

# Beside the terms of the explanations, the hierarchy may show so many other mapped terms.
_OTHER_TERMS = 300

_STATUSES = list(PROOF_WORDS)


class _Numbering(dict[Any, int]):
    """Numbers things as they first come, so that each is written once."""

    def __missing__(self, thing: Hashable) -> int:
        return self.setdefault(thing, len(self))


class ReportRows:
    """`plans` has an entry for each of the first valid rows."""

    def __init__(
        self,
        table: ExplainedTable,
        plans: Sequence[Counterfactual],
        id_column: str | None,
    ) -> None:
        self._table = table
        self._context = table.context
        self._plans = plans
        self._id_column = id_column
        self._valid = np.flatnonzero([not isinstance(row.outcome, DataError) for row in table.rows])

        self._texts = _Numbering()
        self._terms = _Numbering()
        self._proofs = _Numbering()
        self._derivations = _Numbering()
        self._counterexamples = _Numbering()

        self._known_derivations: dict[tuple[Term, tuple[int, ...]], int] = {}
        self._value = cache(self._value_text)
        self._coverage = cache(self._context.coverage)
        self._positions = cache(self._term_positions)

    @property
    def has_plans(self) -> bool:
        return bool(self._plans)

    def data(self, summary: Summary) -> dict[str, Any]:
        """Rows, notices and rules come first, since they number the things that the rest lists."""
        rows = list(map(self._row, self._table.rows, proof_statuses(self._table)))
        notices = [found and self._notice(found) for found in self._table.reasons]
        rules = [self._rule(rule) for own in summary.classes for rule in own.rules]
        return {
            "id": self._id_column,
            "hasExclusions": bool(self._table.options.excluded),
            "measured": summary.measured,
            "notices": notices,
            "plans": dict(
                zip(
                    self._valid.tolist(),
                    (own._as_json_blocks() for own in self._plans),
                    strict=False,
                )
            ),
            "rules": rules,
            "attributes": list(self._context.space.declared_names),
            "titles": declared_titles(self._context.space),
            "classes": [own._name for own in summary.classes],
            "statuses": list(PROOF_WORDS.items()),
            "terms": self._term_entries(),
            "derivations": list(self._derivations),
            "proofs": list(self._proofs),
            "counterexamples": self._counterexample_entries(),
            "texts": list(self._texts),
            "rows": rows,
        }

    def _row(self, row: ExplainedRow, status: str) -> list[Any]:
        name = None if row.id is None else str(row.id)
        outcome = row.outcome
        if isinstance(outcome, DataError):
            return [name, _STATUSES.index(status), self._texts[str(outcome)]]
        counterexample = against_terms(self._table, outcome)
        return [
            name,
            _STATUSES.index(status),
            outcome.unsettled and self._texts[outcome.unsettled],
            outcome.predicted,
            self._values(outcome.instance),
            counterexample and self._counterexamples[counterexample],
            *self._first_explanation(outcome),
        ]

    def _first_explanation(self, found: RowExplanations) -> Iterator[Any]:
        for conjunction in found.conjunctions[:1]:
            yield self._proof(conjunction, found.instance)
            yield [self._derivation(term, found.instance) for term in conjunction.terms]

    def _proof(self, conjunction: Conjunction, row: Instance) -> int:
        texts = condition_texts(self._context, conjunction, row)
        conditions = tuple(self._texts[text] for text in texts)
        return self._proofs[conditions, self._coverage(conjunction.formula), conjunction.best]

    def _derivation(self, term: Term, row: Instance) -> int:
        """Why the row has a term: the term, the head that it follows from, and the steps."""
        key = term, tuple(row[position] for position in self._positions(term))
        if key not in self._known_derivations:
            sources = self._context.vocabulary.sources(term)
            heads = [source.head for source in sources if holds(source.formula, row)]
            head = term if term in heads or not heads else heads[0]
            numbers = self._terms[term], self._terms[head]
            steps = why_it_holds(self._context, term, row).details
            texts = tuple(self._texts[step] for step in steps)
            self._known_derivations[key] = self._derivations[(*numbers, texts)]
        return self._known_derivations[key]

    def _notice(self, found: RowReasons) -> list[Any]:
        texts, table = self._texts, self._table
        found = with_real_exception(table, found)
        result = reasons_of(table.reference, found, table.options)
        reasons = [
            [
                texts[coded_label(reason)],
                round(100 * reason.weight),
                texts[result._facts(part)],
                part.term and self._terms[part.term],
            ]
            for reason, part in zip(result.reasons, found.rule.parts, strict=True)
        ]
        sentences = *result._remarks(), *result._gaps(), result._how_often()
        remarks = [texts[sentence] for sentence in sentences]
        score = None if found.score is None else score_text(found.score, self._context.model.cuts)
        what_is_proved = texts[result._what_is_proved()]
        exception = found.rule.guarantee.exception
        return [
            reasons,
            remarks,
            what_is_proved,
            int(bool(result.proved)),
            score and texts[score],
            exception and self._counterexamples[exception],
        ]

    def _rule(self, rule: ShortRule) -> list[Any]:
        for term in rule._conjunction.terms:
            self._terms.setdefault(term, len(self._terms))
        title = " and ".join(reason.label for reason in rule.reasons)
        held_out = rule.precision.rows if rule.precision and not rule.proved else None
        return [title, self._members(rule._conjunction.formula), rule._rule.predicted, held_out]

    def _term_entries(self) -> list[list[Any]]:
        context, ontology = self._context, self._context.spec.ontology
        parents = hierarchy(ontology, [*self._terms, *context.spec.heads[:_OTHER_TERMS]])
        numbers = {term: number for number, term in enumerate(parents)}
        return [
            [
                ontology.label(term),
                ontology.spell(term),
                parent and numbers[parent],
                definition_of(context, term),
                self._members(context.vocabulary.formula(term)),
            ]
            for term, parent in parents.items()
        ]

    def _counterexample_entries(self) -> list[list[Any]]:
        instances = list(self._counterexamples)
        predictions = self._context.model.form.predict(instances) if instances else []
        return list(map(self._counterexample_entry, predictions, instances))

    def _counterexample_entry(self, predicted: int, instance: Instance) -> list[Any]:
        """A row of the table is given by its number."""
        assert self._context.population is not None
        equal = self._context.population.numbers_of(instance)
        if len(equal):
            return [predicted, int(self._valid[equal[0]])]
        return [predicted, None, self._values(instance), self._table.reference.is_real(instance)]

    def _members(self, formula: Formula) -> str:
        """One bit for each row of the table, in Base64."""
        met = np.zeros(len(self._table.rows), bool)
        if self._context.population:
            met[self._valid] = self._context.population.meets(formula)
        return base64.b64encode(np.packbits(met, bitorder="little").tobytes()).decode()

    def _term_positions(self, term: Term) -> list[int]:
        """An absence holds for the same reason in every row."""
        if absent_class(term):
            return []
        vocabulary = self._context.vocabulary
        formulas = [vocabulary.formula(term), *(own.formula for own in vocabulary.sources(term))]
        return sorted(set().union(*map(positions, formulas)))

    def _values(self, instance: Instance) -> list[int]:
        space = self._context.space
        of_sets = (self._texts[set_text(own, instance)] for own in space.sets)
        return [*map(self._value, range(len(space.plain)), instance), *of_sets]

    def _value_text(self, position: int, key: int) -> int:
        return self._texts[value_text(self._context.space.attributes[position], key)]
