"""Reasons as the JSON objects that obx prints and stores."""

from collections.abc import Sequence

from obx.context.context import Context
from obx.explain.records import FORMAT, Record, term_record
from obx.reasons.candidates import Part
from obx.reasons.finder import MeasuredRule, RowReasons
from obx.space.formulas import Within
from obx.space.rounding import in_words, spell_roundly


def part_record(context: Context, part: Part) -> Record:
    ontology, formula = context.spec.ontology, part.formula
    if part.term:
        return {
            "query": ontology.spell(part.term),
            "label": ontology.label(part.term),
            "kind": "term",
            **term_record(context, part.term),
        }
    assert isinstance(formula, Within)
    condition = context.space.attributes[formula.position], formula.values
    query = f"[{' or '.join(spell_roundly(*condition))}]"
    return {"query": query, "label": in_words(*condition), "kind": "condition"}


def rule_query(context: Context, parts: Sequence[Part]) -> str:
    return " and ".join(part_record(context, part)["query"] for part in parts) or "Thing"


def measured_record(context: Context, measured: MeasuredRule) -> Record:
    exception = measured.exception
    return {
        "prediction": context.model.classes[measured.predicted],
        "status": measured.status,
        "query": rule_query(context, measured.parts),
        "reasons": [part_record(context, part) for part in measured.parts],
        "precision": measured.precision and dict(vars(measured.precision)),
        "coverage": measured.coverage,
        "base_rate": measured.base_rate,
        "proved": measured.proved,
        "exception": exception and context.space.values(exception),
        "exception_is_real": exception and measured.exception_is_real,
    }


def grounds_record(context: Context, grounds: RowReasons) -> Record:
    record = measured_record(context, grounds.measured)
    for reason, cause in zip(record["reasons"], grounds.causes, strict=True):
        changes = zip(context.space.attributes, cause.witness, grounds.instance, strict=True)
        witness = {
            attribute.name: attribute.value(key) for attribute, key, own in changes if key != own
        }
        reason.update(weight=cause.weight, witness=witness)
    return {
        "format": FORMAT,
        **record,
        "caveats": [dict(vars(caveat)) for caveat in context.caveats()],
        **({"unsettled": grounds.unsettled} if grounds.unsettled else {}),
    }
