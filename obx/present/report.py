"""The report: one HTML page. Its rows travel as JSON, and its script draws those in view."""

from functools import partial
from itertools import accumulate
from pathlib import Path

from jinja2.utils import htmlsafe_json_dumps

from obx.present import reviews
from obx.present.reasons import FEW_ROWS
from obx.present.report_rows import ReportRows
from obx.present.wording import class_name, condition_texts
from obx.reasons.records import part_record
from obx.results.html import templates
from obx.results.phrases import counted, percent
from obx.review.suggestions.advice import Advice
from obx.review.summary import Overview, Survey


def report_page(survey: Survey, overview: Overview, advice: Advice | None, rows: ReportRows) -> str:
    context = survey.context
    attributes = context.space.attributes
    return (
        templates("obx.present")
        .get_template("report.html")
        .render(
            name=Path(context.spec.source).name,
            model=context.model.description,
            mappings=len(context.spec.mappings),
            excluded=[attributes[position].name for position in sorted(survey.options.excluded)],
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
            data=htmlsafe_json_dumps(rows.data(overview), separators=(",", ":")),
            part_label=lambda part: part_record(context, part)["label"],
            class_name=partial(class_name, context),
            label=context.spec.ontology.label,
            condition_texts=partial(condition_texts, context, row=None),
            counted=counted,
            percent=percent,
            few_rows=FEW_ROWS,
        )
    )
