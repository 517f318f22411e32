"""The result of `reasons`, told as a decision notice; and a short rule, which it extends."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from obx.base.deadline import Deadline
from obx.base.waiting import time_limit
from obx.context.context import Context
from obx.explain.result import Explanation, explanation_of
from obx.explain.search import explain
from obx.present.exportable import Exportable
from obx.present.wording import class_name, definition_of, facts_text, iri_of, meaning_of
from obx.reasons.candidates import Part, conjunction_of
from obx.reasons.choosing import WeightedReason
from obx.reasons.finder import RowReasons
from obx.reasons.measuring import MeasuredRule
from obx.reasons.options import ReasonOptions
from obx.results.base import BaseResult, Fields, Presentable, frozen_result
from obx.results.blocks import Block, Heading, Item, Items, Paragraph, caveats_blocks
from obx.results.phrases import counted, no_answer, percent, quoted_list
from obx.results.serialising import only_with
from obx.space.attributes import Category, Instance, Values
from obx.space.formulas import Formula, Junction, Within, holds, positions
from obx.space.rounding import in_words, spell_roundly
from obx.spec.conjunctions import Conjunction

# A share of fewer rows than this says nothing.
FEW_ROWS = 5


@frozen_result
class ShortRule(Presentable, Exportable):
    """A few terms or conditions, and how often they go with a prediction.

    Each of the `reasons` has a `query`, a `label` and a `kind`. `precision` has an `estimate`, the
    `low` and `high` ends of its 95% interval, and the number of `rows`. `proved` is None if
    unknown.
    """

    prediction: Category
    status: str
    query: str
    reasons: tuple[Fields, ...]
    precision: Fields | None
    coverage: float
    base_rate: float | None
    proved: bool | None
    exception: Values | None
    exception_is_real: bool | None
    _context: Context
    _conjunction: Conjunction
    _rule: MeasuredRule

    def _claim(self) -> str:
        return f"Prediction: {self.prediction}. {self._what_is_proved()}"

    def _blocks(self) -> Iterator[Block]:
        yield Items((self._item(),))

    def _item(self) -> Item:
        precision = self.precision
        if self.proved:
            standing = "proved"
        elif precision and precision.distinct >= FEW_ROWS:
            rows = counted(precision.rows, "held-out row")
            standing = f"right on {percent(precision.estimate, 1)} of {rows}"
        else:
            standing = "too few rows to measure"
        if self.status == "weak":
            standing += f", weak (against {percent(self.base_rate or 0, 1)} of all rows)"
        title = quoted_list(reason.label for reason in self.reasons)
        return Item(title, (f"{standing}; covers {percent(self.coverage, 1)} of all rows",))

    def _what_is_proved(self) -> str:
        if self.proved:
            return f"Proved: every possible case{self._with_these()} gets this prediction."
        if self._rule.exception is None:
            return "This is measured, and no guarantee: there may be exceptions."
        other = class_name(self._context, self._context.predict(self._rule.exception))
        case = "a real case" if self.exception_is_real else "an invented case"
        return f"This is measured, and no guarantee: {case}{self._with_these()} gets {other}."

    def _with_these(self) -> str:
        if not self.reasons:
            return ""
        return " with these reasons" if len(self.reasons) > 1 else " with this reason"


@frozen_result
class Reasons(ShortRule, BaseResult):
    """A row's short rule. Each of its `reasons` also has a `weight` and a `witness`.

    `proof` is what `prove()` gives, if it was asked for.
    """

    proof: Explanation | None = only_with("_is_proof_sought")
    _row: Instance
    _options: ReasonOptions
    _is_proof_sought: bool = False

    def prove(self, timeout: float | None = 10) -> Explanation | None:
        """A full proof that keeps these reasons, and adds what they need. None if there is none
        without the excluded attributes, or none was found in time."""
        with time_limit(timeout) as deadline:
            return self._with_proof(deadline).proof

    def _with_proof(self, deadline: Deadline) -> "Reasons":
        context, predicted = self._context, self._rule.predicted
        options = replace(self._options.for_proofs, kept=self._conjunction)
        found = explain(context, self._row, predicted, options, deadline).conjunctions
        proof = explanation_of(context, found[0], predicted, self._row) if found else None
        return replace(self, proof=proof, _is_proof_sought=True)

    def _blocks(self) -> Iterator[Block]:
        yield Heading(f"Prediction: {class_name(self._context, self._rule.predicted)}")
        if self.unsettled:
            yield Paragraph(no_answer(self.unsettled))
        else:
            yield from self._notice_blocks()
            yield from caveats_blocks(self.caveats)
        if self.proof:
            yield Paragraph("Proved: every possible case that fits this gets it:")
            yield from self.proof._blocks()
        elif self._is_proof_sought:
            yield Paragraph("No proof that extends them was found.")

    def _notice_blocks(self) -> Iterator[Block]:
        if self.reasons:
            yield Paragraph("The main reasons:" if len(self.reasons) > 1 else "The main reason:")
            yield Items(
                tuple(map(self._reason_item, self.reasons, self._rule.parts)), numbered=True
            )
        elif not self.proved:
            yield Paragraph("No reason was found that the model leans on.")
        yield Paragraph(self._how_often())
        yield Paragraph(self._what_is_proved())

    def _reason_item(self, reason: Fields, part: Part) -> Item:
        meaning = meaning_of(self._context, part.term) if part.term else ""
        return Item(reason.label, (self._facts(part),), reason.weight, meaning)

    def _facts(self, part: Part) -> str:
        """The row's values that give it the part."""
        return facts_text(self._context, self._row, _deciding(part.formula, self._row))

    def _how_often(self) -> str:
        precision, having = self.precision, self._with_these()
        base = percent(self.base_rate or 0, 1)
        if precision is None:
            return (
                f"No held-out case{having} is left to check on; {base} of all get this prediction."
            )
        cases = counted(precision.rows, "other case")
        if 2 * precision.distinct <= precision.rows:
            cases += f" (copies of {precision.distinct:,})"
        if precision.distinct < FEW_ROWS:
            hits = round(precision.estimate * precision.rows)
            return (
                f"Of {cases}{having}, {hits:,} got this prediction; that is too few to measure on. "
                f"Of all cases, {base} get it."
            )
        doubt = "" if self.proved else f" ({self._interval(precision)})"
        return (
            f"Of {cases}{having}, {percent(precision.estimate, 1)} got this prediction{doubt}, "
            f"against {base} of all cases."
        )

    def _interval(self, precision: Fields) -> str:
        likely = f"likely {math.floor(100 * precision.low)}% to {math.ceil(100 * precision.high)}%"
        if self.status != "weak":
            return likely
        return f"{likely}, which does not assure the {100 * self._options.precision:g}% asked for"


def short_rule_of(context: Context, rule: MeasuredRule) -> ShortRule:
    reasons = tuple(part_fields(context, part) for part in rule.parts)
    return ShortRule(**_rule_fields(context, rule, reasons))


def reasons_of(context: Context, found: RowReasons, options: ReasonOptions) -> Reasons:
    reasons = tuple(_reason_fields(context, found.instance, reason) for reason in found.reasons)
    return Reasons(
        **_rule_fields(context, found.rule, reasons),
        caveats=context.caveats(),
        unsettled=found.unsettled,
        _row=found.instance,
        _options=options,
    )


def part_fields(context: Context, part: Part) -> Fields:
    ontology, formula = context.spec.ontology, part.formula
    if part.term:
        return Fields(
            query=ontology.spell(part.term),
            label=ontology.label(part.term),
            kind="term",
            iri=iri_of(part.term),
            definition=definition_of(context, part.term),
        )
    assert isinstance(formula, Within)
    attribute = context.space.attributes[formula.position]
    query = f"[{' or '.join(spell_roundly(attribute, formula.values))}]"
    return Fields(query=query, label=in_words(attribute, formula.values), kind="condition")


def _reason_fields(context: Context, row: Instance, reason: WeightedReason) -> Fields:
    cells = zip(context.space.attributes, reason.witness, row, strict=True)
    witness = {attribute.name: attribute.value(key) for attribute, key, own in cells if key != own}
    return Fields(part_fields(context, reason.part), weight=reason.weight, witness=witness)


def _rule_fields(
    context: Context, rule: MeasuredRule, reasons: tuple[Fields, ...]
) -> dict[str, Any]:
    exception = rule.exception
    return {
        "prediction": context.model.classes[rule.predicted],
        "status": rule.status,
        "query": " and ".join(reason.query for reason in reasons) or "Thing",
        "reasons": reasons,
        "precision": Fields(vars(rule.precision)) if rule.precision else None,
        "coverage": rule.coverage,
        "base_rate": rule.base_rate,
        "proved": rule.proved,
        "exception": context.space.values(exception) if exception else None,
        "exception_is_real": rule.exception_is_real if exception else None,
        "_context": context,
        "_conjunction": conjunction_of(rule.parts),
        "_rule": rule,
    }


def _deciding(formula: Formula, row: Instance) -> frozenset[int]:
    """Few attributes whose values in the row are enough to make the formula true."""
    if not isinstance(formula, Junction):
        return positions(formula)
    met = sorted((_deciding(part, row) for part in formula.parts if holds(part, row)), key=len)
    return frozenset().union(*met[: formula.count])
