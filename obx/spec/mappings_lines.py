"""The lines `mappings "file" for TABLE`."""

from collections.abc import Mapping as Lookup
from dataclasses import replace
from pathlib import Path
from typing import Any

from obx.base.errors import Problem, SpecError
from obx.ontology.ontology import Ontology
from obx.space.model_columns import ModelColumns
from obx.space.spelling import unquote
from obx.spec.attribute_lines import SpaceReader
from obx.spec.imported import Imported
from obx.spec.importing import import_mappings, with_names_of
from obx.spec.lines import Lines, ParsedLine
from obx.spec.ontology_lines import path_in, read_classes
from obx.spec.spec import Classes
from obx.tables.headers import folded


def classes_with_mappings(
    lines: Lines, folder: Path, loaded: Ontology, declares_by_use: bool, options: Lookup[str, Any]
) -> Classes:
    """Like `read_classes`. A `class` line may name what the mappings make from an attribute's
    values, so the attributes are read once before."""
    first, *others = lines["mappings"]
    table = _table_in(first)
    for line in others:
        if folded(_table_in(line)) != folded(table):
            message = f"a specification is about one table, and another line names {table}"
            raise SpecError(Problem(message, line.place(1)))
    files = [folder / path_in(line) for line in lines["mappings"]]
    written = next((unquote(line.parts[2]) for line in lines["mappings"] if line.parts[2]), None)
    imported = Imported.of(files, table, written, first.place(), options["database"])
    ontology = with_names_of(imported.triple_maps, loaded)
    # The mappings may bring other namespaces, and `:` is still the ontology's.
    namespace = loaded.lexicon.namespace
    prefixes = imported.prefixes | ({"": namespace} if namespace else {})
    # Its problems are found again by the second reading.
    trial = Lines(lines.text, lines.source)
    classes = read_classes(trial, ontology, declares_by_use, prefixes)
    space = SpaceReader(trial, classes, ModelColumns(), tuple(options["missing"] or ())).space()
    ontology = import_mappings(imported, space, ontology, options["language"])
    return replace(read_classes(lines, ontology, declares_by_use, prefixes), imported=imported)


def _table_in(line: ParsedLine) -> str:
    written = line.parts[1]
    return unquote(written) if written[0] in '"`' else str(written)
