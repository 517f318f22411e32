"""One row: its reasons, its proof, its plan, and what happens if its values change."""

from collections.abc import Mapping

import numpy as np

from obx.base.deadline import NO_DEADLINE, Deadline
from obx.base.errors import DataError, QueryError
from obx.context.confirming import confirm
from obx.context.context import Context
from obx.explain.options import ExplainOptions
from obx.explain.search import explain
from obx.present.wording import score_text
from obx.reasons.by_effect.finder import EffectFinder
from obx.reasons.methods import find_reasons, reasons_of
from obx.reasons.options import ReasonOptions
from obx.reasons.result import coded_label
from obx.recourse.arguments import allowed_changes
from obx.recourse.finding import PlanOptions
from obx.recourse.result import why_not
from obx.results.serialising import Json
from obx.space.attributes import Attribute, Instance
from obx.space.code_sets import CodeSet
from obx.space.donors import given
from obx.space.formulas import Formula, holds
from obx.space.spelling import spell_key, spell_value
from obx.space.valuesets import MISSING
from obx.tables.rows import read_key
from obx.workbench.assessment import OPTIONS, AssessedRow, are_proved, oracle_for, reason_labels
from obx.workbench.conditions import read_number
from obx.workbench.names import term_json
from obx.workbench.proofs import MAX_SEARCH_SECONDS, proof_json
from obx.workbench.versions import Version

_ROWS_OF_A_PAGE = 25


def row_page(version: Version, formula: Formula, predicted: int | None, start: int) -> Json:
    """Some of the rows that meet a formula, and perhaps get a class, with their reasons."""
    context, chosen = version.context, version.rows.meets(formula)
    if predicted is not None:
        chosen = chosen & (context.predictions == predicted)
    rows = np.flatnonzero(chosen)[max(start, 0) :][:_ROWS_OF_A_PAGE]
    found = (
        EffectFinder(context, OPTIONS).find(list(version.rows.take(rows)), None)
        if len(rows)
        else []
    )
    listed = [
        {
            "number": int(version.numbers[row]),
            "predicted": own.rule.predicted,
            "reasons": reason_labels(context, own.rule.parts),
        }
        for row, own in zip(rows, found, strict=True)
    ]
    return {"count": int(chosen.sum()), "rows": listed, "page": _ROWS_OF_A_PAGE}


def changed_row(version: Version, number: int, changes: Mapping[str, str]) -> Instance:
    """The table's row with this number, with some values as the page's controls give them."""
    context, index = version.context, int(np.searchsorted(version.numbers, number))
    if index == len(version.numbers) or version.numbers[index] != number:
        raise QueryError(f"The table has no row {number} that fits the specification.")
    keys = version.rows[index]
    for name, typed in changes.items():
        if code_set := context.space.set_named(name):
            changed = dict.fromkeys([*code_set.others, *code_set.positions], 0)
            changed |= code_set.keys_of(code_set.filled(code_set.codes.listed_in(typed)))
        else:
            position = context.read_attribute(name)
            changed = {position: _key_of(context.space.attributes[position], typed)}
        keys = given(keys, changed)
    for assumption in context.space.assumptions:
        if not holds(assumption.formula, keys):
            raise DataError(f"No case can have these values, since “{assumption.text}” is assumed.")
    return keys


def _key_of(attribute: Attribute, typed: str) -> int:
    if not typed.strip():
        if not attribute.may_be_missing:
            raise DataError(f"{attribute.title} needs a value.")
        return MISSING
    if attribute.is_numeric:
        try:
            return read_key(attribute, str(read_number(typed)))
        except DataError:
            raise DataError(f"{attribute.title} must be {_range_words(attribute)}.") from None
    spelt = list(map(spell_value, attribute.categories))
    if typed not in spelt:
        raise DataError(f"{attribute.title} has no value {typed}.")
    return spelt.index(typed)


def _range_words(attribute: Attribute) -> str:
    ends = ("from", attribute.regular.first), ("up to", attribute.regular.last)
    limits = (
        f"{word} {spell_key(attribute, k)}" for word, k in ends if not attribute.is_open_at(k)
    )
    amount = " ".join(["a whole number" if attribute.kind == "integer" else "a number", *limits])
    codes = (spell_key(attribute, code.key) for code in attribute.special_codes)
    return ", or ".join([amount, *codes])


def row_json(context: Context, row: Instance) -> Json:
    options = ReasonOptions(method="effect")
    found = find_reasons(context, row, options, NO_DEADLINE)
    notice = reasons_of(context, found, options)
    reasons = [
        {
            "term": reason.query,
            "label": coded_label(reason),
            "weight": reason.weight,
            "facts": notice._facts(part),
        }
        for reason, part in zip(notice.reasons, found.rule.parts, strict=True)
    ]
    assessed = AssessedRow.of(found, *are_proved(oracle_for(context), [row]))
    alike = None
    if assessed.share_alike is not None and assessed.precision:
        alike = {"rows": assessed.precision.rows, "share": assessed.share_alike}
    cells = zip(context.space.plain, row, strict=False)
    values = ["" if key == MISSING else spell_key(attribute, key) for attribute, key in cells]
    return {
        "values": [*values, *(_one_a_line(own, row) for own in context.space.sets)],
        "predicted": found.rule.predicted,
        "score": None if found.score is None else score_text(found.score, context.model.cuts),
        "reasons": reasons,
        "remarks": [*notice._remarks(), *notice._gaps()],
        "standing": assessed.standing,
        "is_proved": assessed.is_proved,
        "alike": alike,
        "terms": [term_json(context.spec, term) for term in context.vocabulary.of(row)],
    }


def _one_a_line(code_set: CodeSet, row: Instance) -> str:
    """Each code by its label, or by its id where the label would not be read back as that code."""
    codes = code_set.codes

    def name(number: int) -> str:
        label = codes.all[number].label
        is_clear = codes.meanings(label) == (number,) and not set(label) & set(";|")
        return label if is_clear else codes.all[number].id

    return "".join(f"{name(number)}\n" for number in code_set.listed(row))


def row_plan(context: Context, row: Instance) -> Json:
    """A realistic plan, with the specification's own restrictions."""
    allowed = allowed_changes(context, costs="spread", realistic=True)
    plan = why_not(context, row, PlanOptions(allowed), Deadline(MAX_SEARCH_SECONDS))
    return {"plan": plan._as_json_blocks()}


def row_proof(context: Context, row: Instance) -> Json:
    predicted = context.predict(row)
    options = ExplainOptions(settle_completeness=False)
    found = explain(context, row, predicted, options, Deadline(MAX_SEARCH_SECONDS))
    confirm(context, [row])
    proofs = (proof_json(context, conjunction, row) for conjunction in found.conjunctions)
    return {"proof": next(proofs, None), "predicted": predicted, "unsettled": found.unsettled}
