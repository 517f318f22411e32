"""What the page offers to download."""

from collections.abc import Callable, Sequence

from obx.batch.workers import Run
from obx.explain.options import ExplainOptions
from obx.export.own_terms import owl_terms
from obx.recourse.arguments import allowed_changes
from obx.report.writing import ReportOptions, report_html
from obx.workbench.versions import Version
from obx.workbench.words import condition_words

_ROW_SECONDS = 10


def terms_as_owl(version: Version) -> str:
    spec = version.spec
    conditions = {
        term: [
            condition_words(spec, line["condition"])
            for line in version.statements.about(term, "mapping")
        ]
        for term in spec.heads
    }
    return owl_terms(spec, conditions)


def report(
    version: Version,
    id_column: str | None,
    proofs: int,
    plans: int,
    frozen: Sequence[str],
    progress: Callable[[int, int | None], None],
) -> str:
    """With the reasons that the workbench shows, and proofs and plans for the first rows."""
    context, table = version.context, version.inputs.sources.data
    read = version.inputs.rows
    assert table is not None and read is not None
    options = ReportOptions(
        id_column=id_column,
        suggest_for=0,
        progress=progress,
        prove=min(proofs, read.total),
        changes=plans,
        method="effect",
        conditions=False,
        allowed=allowed_changes(context, frozen=frozen),
    )
    return report_html(version.inputs, Run(context, ExplainOptions(), _ROW_SECONDS), table, options)
