"""Suggested terms, as the page's controls would hold them."""

from dataclasses import asdict

from obx.explain.options import ExplainOptions
from obx.reasons.reference import reference_of
from obx.results.serialising import Json
from obx.review.suggestions.aims import suggest
from obx.workbench.conditions import form_of
from obx.workbench.versions import Version

SUGGESTING_SECONDS = 20

_MOST_ROWS, _MOST_TERMS = 500, 8


def suggested_terms(version: Version) -> Json:
    context = version.context
    rows = version.rows.take(reference_of(context).spread(_MOST_ROWS))
    aim = "proofs" if context.proofs else "reasons"
    # The controls hold one interval of an attribute.
    found = suggest(context, rows, ExplainOptions(), _MOST_TERMS, 1, aim, SUGGESTING_SECONDS)
    terms = [
        {"label": term.label, "gain": term.gain, "condition": asdict(form)}
        for term in found.terms
        if (form := form_of(context, term.condition))
    ]
    return {"terms": terms, "aim": found.aim, "rows": len(rows), "is_finished": found.finished}
