"""What the page knows of a version before it asks anything."""

from collections.abc import Iterable

from obx.base.errors import Problem
from obx.context.context import Context
from obx.present.wording import class_name
from obx.results.phrases import counted
from obx.results.serialising import Json
from obx.space.formulas import ALWAYS
from obx.tables.sources import read_instances
from obx.workbench.assessment import OPTIONS
from obx.workbench.columns import attribute_json, set_json
from obx.workbench.terms import term_list
from obx.workbench.versions import Version


def outline(version: Version, id_column: str | None) -> Json:
    context, spell = version.context, version.spec.ontology.spell
    reasons = [
        [
            {
                "term": spell(line.term),
                "label": version.spec.ontology.label(line.term),
                "wording": line.text or "",
                "code": line.code or "",
            }
            for line in context.reason_lines.get(predicted, ())
        ]
        for predicted in range(len(context.model.classes))
    ]
    return {
        "model": context.model.description,
        "proofs": context.proofs,
        "frozen": list(context.spec.restrictions.frozen),
        "precision": OPTIONS.precision,
        "classes": class_names(context),
        "rows": version.counts(ALWAYS),
        "ids": _ids(version, id_column) if id_column else None,
        "attributes": list(map(attribute_json, context.space.plain)),
        "sets": list(map(set_json, context.space.sets)),
        "terms": term_list(version),
        "reasons": reasons,
        "caveats": [*_left_out(version), *(caveat.message for caveat in context.caveats())],
    }


def class_names(context: Context) -> list[str]:
    return [class_name(context, predicted) for predicted in range(len(context.model.classes))]


def problems_json(problems: Iterable[Problem]) -> list[Json]:
    return [{"message": own.message, "line": own.place and own.place.line} for own in problems]


def _ids(version: Version, column: str) -> list[str]:
    def read() -> list[str]:
        table = version.inputs.sources.data
        assert table is not None
        rows = read_instances(version.context.space, table, column)
        return ["" if name is None else str(name) for name, _ in rows]

    return version.context.data_cache.value("ids", read)


def _left_out(version: Version) -> list[str]:
    read = version.inputs.rows
    assert read is not None
    count = read.total - len(version.rows)
    if not count:
        return []
    first = f"; the first is row {read.first_invalid}: {read.first_error}" if read.invalid else ""
    return [f"left out for not fitting the specification: {counted(count, 'row')}{first}"]
