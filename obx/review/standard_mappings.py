"""What `obx check` says of the mappings that a `mappings` line brings in."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Literal

from obx.obda.triple_maps import TripleMap
from obx.review.checks import Remark
from obx.spec.imported import Imported
from obx.spec.left_out_mappings import Omission

_HEADINGS: dict[Omission, str] = {
    "untranslatable": "mappings left out",
    "values": "mappings that give “some value”, and no term for each value",
    "elsewhere": "mappings left out, that are not about the attributes alone",
    "individuals": "mappings left out, that could give more classes to what rows are linked to",
    "columns": "mappings for graphs and SPARQL alone, as these columns are no attributes",
}


def about_standard_mappings(imported: Imported) -> Iterator[Remark]:
    place = imported.place
    yield Remark("note", "mappings", "\n".join(_overview(imported)), place)
    for kind, heading in _HEADINGS.items():
        by_cause = defaultdict(list)
        for own in imported.left_out:
            if own.kind == kind:
                by_cause[own.cause].append(own.triple_map)
        severity: Literal["warning", "note"] = "warning" if kind == "untranslatable" else "note"
        if by_cause:
            yield Remark(severity, "left_out", _listing(heading, by_cause), place)
    for triple_map, hint in imported.idle.items():
        if hint:
            yield Remark("warning", "never_fires", f"{triple_map} never fires: {hint}", place)
    if idle := [triple_map for triple_map, hint in imported.idle.items() if not hint]:
        listing = _listing("mappings that never fire", {"no instance meets the query": idle})
        yield Remark("note", "never_fires", listing, place)


def _overview(imported: Imported) -> Iterator[str]:
    of_the_row = {side.triple_map for side in imported.sides_of_the_row}
    kinds = {own.triple_map: own.kind for own in imported.left_out if own.kind != "individuals"}
    of_the_table = set(filter(imported.reads_the_table, of_the_row))
    described = imported.descriptions
    describing = {side.triple_map for side in (*described.used, *described.failed)} - of_the_row
    others = {side.triple_map for side in imported.sides} - of_the_row - describing
    yield f"a row of {imported.table} is <{imported.template}>"
    yield f"mappings about it: {_tally(Counter(map(kinds.get, of_the_table)))}"
    if elsewhere := of_the_row - of_the_table:
        tally = _tally(Counter(map(kinds.get, elsewhere)))
        yield f"from other tables, with IRIs of that form: {tally}"
    yield f"about what rows are linked to: {len(describing):,}"
    yield f"about other things, and so of no account: {len(others):,}"


def _tally(counts: Mapping[Omission | None, int]) -> str:
    used, in_graphs = counts[None] + counts["values"] + counts["own"], counts["columns"]
    left_out = counts["untranslatable"] + counts["elsewhere"]
    return f"{used:,} used, {in_graphs:,} more in graphs and SPARQL alone, {left_out:,} left out"


def _listing(heading: str, by_cause: Mapping[str, list[TripleMap]]) -> str:
    count = len(set().union(*by_cause.values()))
    lines = (f"{cause}: {_by_file(own)}" for cause, own in by_cause.items())
    return "\n".join([f"{heading}: {count:,}", *lines])


def _by_file(triple_maps: Iterable[TripleMap]) -> str:
    """Each file is named once, after its mappings."""
    by_file = defaultdict(list)
    for own in dict.fromkeys(triple_maps):
        by_file[own.file].append(own.name)
    return "; ".join(f"{', '.join(names)} of {file}" for file, names in by_file.items())
