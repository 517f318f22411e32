"""The report's page. Its rows travel as JSON, and its script draws those in view."""

from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import Any

from jinja2.utils import htmlsafe_json_dumps

from obx.present.wording import by_title, condition_texts, titles_at
from obx.reasons.result import coded_label
from obx.reasons.short_rule import FEW_ROWS
from obx.report.provenance import NamedInput
from obx.report.rows import ReportRows
from obx.report.statuses import PROOF_WORDS, proof_totals
from obx.results.html import templates
from obx.results.phrases import counted, percent
from obx.review.explained_table import ExplainedTable
from obx.review.given_reasons import MOST_ATTRIBUTES_LISTED
from obx.review.suggestions.result import Suggestions
from obx.review.summary import Summary


def report_page(
    table: ExplainedTable,
    summary: Summary,
    suggestions: Suggestions | None,
    rows: ReportRows,
    inputs: list[NamedInput],
) -> str:
    context = table.context
    template = templates("obx.report", "obx.results").get_template("report.html")
    return template.render(
        name=Path(context.spec.source).name,
        model=context.model.description,
        mappings=sum(not own.is_implied for own in context.spec.mappings),
        by_title=partial(by_title, context.space),
        most_attributes=MOST_ATTRIBUTES_LISTED,
        excluded=titles_at(context.space, table.options.excluded),
        summary=summary,
        valid_rows=summary.rows - summary.statuses["invalid"],
        suggestions=suggestions,
        **_about_suggestions(suggestions),
        data=htmlsafe_json_dumps(rows.data(summary), separators=(",", ":")),
        status_words=PROOF_WORDS,
        proofs=proof_totals(table),
        inputs=inputs,
        wanted_precision=table.options.precision,
        has_plans=rows.has_plans,
        few_rows=FEW_ROWS,
        label=context.spec.ontology.label,
        condition_texts=partial(condition_texts, context, row=None),
        coded_label=coded_label,
        counted=counted,
        percent=percent,
    )


def _about_suggestions(suggestions: Suggestions | None) -> dict[str, Any]:
    """`totals` counts the rows in terms alone: now, and after each new term."""
    if suggestions is None:
        return {"suggestion_notes": [], "totals": []}
    gains = (term.gain for term in suggestions.terms)
    totals = accumulate(gains, initial=sum(suggestions.before.values()))
    return {"suggestion_notes": list(suggestions._notes()), "totals": list(totals)}
