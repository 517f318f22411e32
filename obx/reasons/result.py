"""The result of `reasons`."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Self

from obx.base.deadline import Deadline
from obx.base.waiting import time_limit
from obx.context.confirming import confirm
from obx.context.context import Context
from obx.explain.result import Explanation, explanation_of
from obx.explain.search import explain
from obx.ontology.terms import absent_class
from obx.present.wording import NOTHING_RECORDED, class_name, facts_text, meaning_of
from obx.reasons.found import RowReasons
from obx.reasons.measuring import sought_guarantee
from obx.reasons.options import ReasonMethod, ReasonOptions
from obx.reasons.parts import Part, WeightedReason, deciding_positions
from obx.reasons.short_rule import FEW_ROWS, ShortRule, part_fields, rule_fields
from obx.results.base import BaseResult, Fields, Outcome, frozen_result
from obx.results.blocks import Block, Heading, Item, Items, Paragraph, caveats_blocks
from obx.results.phrases import counted, no_answer, percent
from obx.results.serialising import only_with
from obx.space.attributes import Instance, Values
from obx.space.formulas import AnyOf, holds, positions


@frozen_result
class Reasons(ShortRule, BaseResult):
    """A row's reasons. Each also has a `weight` and a `witness`.

    `score` is the predicted class's probability, or else the model's own number, if it has one.
    `proof` is what `prove()` gives, if it was asked for.
    """

    method: ReasonMethod
    score: float | None
    proof: Explanation | None = only_with("_is_proof_sought")
    _found: RowReasons
    _options: ReasonOptions
    _is_proof_sought: bool = False

    @classmethod
    def _of(cls, context: Context, found: RowReasons, options: ReasonOptions) -> Self:
        reasons = tuple(_reason_fields(context, found.instance, own) for own in found.reasons)
        return cls(
            **rule_fields(context, found.rule, reasons),
            **cls._own_fields(context, found),
            method=options.method,
            score=found.score,
            unsettled=found.unsettled or found.rule.guarantee.unsettled,
            _found=found,
            _options=options,
        )

    @classmethod
    def _own_fields(cls, context: Context, found: RowReasons) -> dict[str, Any]:
        """Those that depend on the method."""
        return {"caveats": context.caveats(found.instance, found.terms)}

    @property
    def _row(self) -> Instance:
        return self._found.instance

    def prove(self, timeout: float | None = 10) -> Explanation | None:
        """A full proof that keeps these reasons, and adds what they need. None if there is none
        without the excluded attributes, or none was found in time."""
        with time_limit(timeout) as deadline:
            return self._with_proof(deadline).proof

    def _with_proof(self, deadline: Deadline) -> Self:
        """With the full proof, and with whether the reasons alone are one."""
        context, rule = self._context, self._rule
        if rule.guarantee.proved is None and rule.parts:
            rule = rule.with_guarantee(sought_guarantee(context, rule, deadline))
            confirm(context, replace(self._found, rule=rule).invented)
        options = replace(self._options.for_proofs, kept=self._conjunction)
        found = explain(context, self._row, rule.predicted, options, deadline)
        proofs = (
            explanation_of(context, own, rule.predicted, self._row) for own in found.conjunctions
        )
        proof_unsettled = found.unsettled and f"{found.unsettled} in the search for the full proof"
        result = self._of(context, replace(self._found, rule=rule), self._options)
        terms = [*self._found.terms, *(term for own in found.conjunctions for term in own.terms)]
        of_gaps = context.spec.gaps.caveats(terms) if context.spec.gaps else ()
        return replace(
            result,
            caveats=(*result.caveats, *(own for own in of_gaps if own not in result.caveats)),
            proof=next(proofs, None),
            unsettled=self._found.unsettled or proof_unsettled or result.unsettled,
            _is_proof_sought=True,
        )

    def _outcome(self) -> Outcome:
        return "unknown" if self._found.unsettled else "answered"

    def _blocks(self) -> Iterator[Block]:
        yield Heading(f"Prediction: {class_name(self._context, self._rule.predicted)}")
        if self.base_rate is None:
            yield Paragraph(no_answer(self.unsettled))
        else:
            yield from self._reasons_blocks()
            yield from map(Paragraph, [*self._remarks(), self._how_often(), self._what_is_proved()])
            yield from caveats_blocks(self.caveats)
        yield from self._proof_blocks()

    def _reasons_blocks(self) -> Iterator[Block]:
        if self.reasons:
            yield Paragraph("The main reasons:" if len(self.reasons) > 1 else "The main reason:")
            items = map(self._reason_item, self.reasons, self._rule.parts)
            yield Items(tuple(items), numbered=True)

    def _remarks(self) -> Iterator[str]:
        """The sentences after the reasons."""
        if cause := self._found.unsettled:
            yield f"These may not be the row's usual reasons: {cause}."
        if not self.reasons and not self.proved:
            yield "No reason was found that the model leans on."

    def _gaps(self) -> Iterator[str]:
        """For those who review a model; a notice names only what has a wording."""
        if unnamed := facts_text(self._context.space, self._row, self._found.unnamed):
            yield f"No reason covers that {unnamed}."

    def _proof_blocks(self) -> Iterator[Block]:
        if self.proof:
            yield Paragraph("Proved: every possible case that fits this gets it:")
            yield from self.proof._blocks()
        elif self._is_proof_sought:
            cause = f": {self.unsettled}" if self.unsettled else ""
            yield Paragraph(f"No proof that extends them was found{cause}.")

    def _reason_item(self, reason: Fields, part: Part) -> Item:
        meaning = meaning_of(self._context, part.term) if part.term else ""
        return Item(coded_label(reason), (self._facts(part),), reason.weight, meaning)

    def _facts(self, part: Part) -> str:
        """The row's values that give it the part."""
        if part.term and absent_class(part.term):
            return NOTHING_RECORDED
        space, row = self._context.space, self._row
        # Any one value or code may give the term, but it may be another that counts.
        ways = part.formula.parts if isinstance(part.formula, AnyOf) else [part.formula]
        giving = (deciding_positions(way, row) for way in ways if holds(way, row))
        recorded = (p for p in positions(part.formula) if space.attributes[p].flag and row[p])
        return facts_text(space, row, set(recorded).union(*giving))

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


def coded_label(reason: Fields) -> str:
    return f"{reason.label} (code {reason.code})" if reason.code else reason.label


def changed_values(context: Context, row: Instance, other: Instance | None) -> Values | None:
    """The values in which another instance differs from the row."""
    if other is None:
        return None
    before = context.space.values(row)
    return {name: own for name, own in context.space.values(other).items() if own != before[name]}


def _reason_fields(context: Context, row: Instance, reason: WeightedReason) -> Fields:
    fields = part_fields(context, reason.part)
    if reason.effect is not None:
        fields["effect"] = reason.effect
    fields.update(weight=reason.weight, witness=changed_values(context, row, reason.witness))
    return fields
