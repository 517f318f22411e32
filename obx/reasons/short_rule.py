"""A short rule, with how well it does."""

from collections.abc import Iterator
from typing import Any

from obx.base.caching import BoundedCache
from obx.context.context import Context
from obx.present.exportable import Exportable
from obx.present.wording import class_name, definition_of, iri_of
from obx.reasons.measuring import MeasuredRule
from obx.reasons.parts import Part
from obx.results.base import Fields, Presentable, frozen_result
from obx.results.blocks import Block, Item, Items
from obx.results.phrases import counted, percent, quoted_list
from obx.space.attributes import Category, Values
from obx.space.formulas import Within, positions
from obx.space.rounding import in_words, spell_roundly
from obx.spec.conjunctions import Conjunction

# A share of fewer rows than this says nothing.
FEW_ROWS = 5

_REMEMBERED_PARTS = 1000


@frozen_result
class ShortRule(Presentable, Exportable):
    """A few terms or conditions, and how often they go with a prediction.

    Each of the `reasons` has a `query`, a `label`, a `kind`, a `code` and `attributes`. `precision`
    has an `estimate`, the `low` and `high` ends of its 95% interval, and the number of `rows`.
    `proved` is None if unknown.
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
        exception = self._rule.guarantee.exception
        if exception is None:
            return "This is measured, and no guarantee: there may be exceptions."
        context, rule = self._context, self._rule
        has_two_classes = len(context.model.classes) == 2
        its_class = 1 - rule.predicted if has_two_classes else context.predict(exception)
        other = class_name(context, its_class)
        case = "a real case" if self.exception_is_real else "an invented case"
        return f"This is measured, and no guarantee: {case}{self._with_these()} gets {other}."

    def _with_these(self) -> str:
        if not self.reasons:
            return ""
        return " with these reasons" if len(self.reasons) > 1 else " with this reason"


def short_rule_of(context: Context, rule: MeasuredRule) -> ShortRule:
    reasons = tuple(part_fields(context, part) for part in rule.parts)
    return ShortRule(**rule_fields(context, rule, reasons))


def part_fields(context: Context, part: Part) -> Fields:
    """A table's rows have the same few parts again and again, so these are remembered."""
    known = context.cache.value("fields of parts", lambda: BoundedCache(_REMEMBERED_PARTS))
    fields = known.value(part, lambda: _part_fields(context, part))
    return Fields(fields, attributes=list(fields.attributes))


def _part_fields(context: Context, part: Part) -> Fields:
    ontology, formula, line = context.spec.ontology, part.formula, part.line
    attributes = context.space.attributes
    names = context.space.names_at(positions(formula))
    if part.term:
        return Fields(
            query=ontology.spell(part.term),
            label=(line and line.text) or ontology.label(part.term),
            code=line and line.code,
            kind="term",
            attributes=names,
            iri=iri_of(part.term),
            definition=definition_of(context, part.term),
        )
    assert isinstance(formula, Within)
    attribute = attributes[formula.position]
    return Fields(
        query=f"[{' or '.join(spell_roundly(attribute, formula.values))}]",
        label=in_words(attribute, formula.values),
        code=None,
        kind="condition",
        attributes=names,
    )


def rule_fields(
    context: Context, rule: MeasuredRule, reasons: tuple[Fields, ...]
) -> dict[str, Any]:
    proved, exception, is_real, _ = rule.guarantee
    return {
        "prediction": context.model.classes[rule.predicted],
        "status": rule.status,
        "query": " and ".join(reason.query for reason in reasons) or "Thing",
        "reasons": reasons,
        "precision": Fields(vars(rule.precision)) if rule.precision else None,
        "coverage": rule.coverage,
        "base_rate": rule.base_rate,
        "proved": proved,
        "exception": context.space.values(exception) if exception else None,
        "exception_is_real": is_real if exception else None,
        "_context": context,
        "_conjunction": rule.conjunction,
        "_rule": rule,
    }
