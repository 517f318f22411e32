"""Signs that a model's columns were filled in up the hierarchy before it was trained."""

from collections.abc import Collection, Iterable, Iterator
from typing import TYPE_CHECKING

from obx.base.errors import Caveat
from obx.ontology.ontology import Ontology
from obx.space.code_sets import CodeSet
from obx.spec.spec import Spec

if TYPE_CHECKING:
    from obx.space.population import Population

# Fewer rows, or fewer codes with another above them, show nothing.
_LEAST_ROWS, _LEAST_CASES = 20, 10
_SAMPLED_ROWS = 500
# A model has a column that is never set only by chance, unless this share of them are so.
_SHARE_NEVER_LISTED = 0.1


def are_filled(ontology: Ontology, columns: Collection[str], rows: Iterable[set[str]]) -> bool:
    """Whether each row has, with each of its classes, all of the `columns` above it."""
    cases = 0
    for row in rows:
        above = {own for iri in row for own in ontology.at_or_above(iri) if own != iri}
        above.intersection_update(columns)
        if not above <= row:
            return False
        cases += len(above)
    return cases >= _LEAST_CASES


def need_filling(ontology: Ontology, columns: Collection[str], listed: set[str]) -> bool:
    """Whether many of the model's `columns` are classes that a table never lists, though it lists
    codes below them, and the columns hold every class between two of themselves."""
    above_listed = {own for iri in listed for own in ontology.at_or_above(iri)}
    only_above = above_listed.intersection(columns) - listed
    between = (
        parent
        for iri in columns
        for parent in ontology.parents(iri)
        if any(own in columns for own in ontology.at_or_above(parent))
    )
    is_closed = all(iri in columns for iri in between)
    return is_closed and len(only_above) >= max(1, _SHARE_NEVER_LISTED * len(columns))


def filling_caveats(spec: Spec, rows: "Population | None") -> Iterator[Caveat]:
    """For each set that seems to need a line `filled below`, and has none."""
    if not rows or len(rows) < _LEAST_ROWS or spec.recorded.filled_below:
        return
    for code_set in spec.space.sets:
        if sign := _sign_of_filling(spec.ontology, code_set, rows):
            advice = f"if the columns were filled in, add “filled below {code_set.codes.root}”"
            yield Caveat("model", f"{sign}; {advice}")


def _sign_of_filling(ontology: Ontology, code_set: CodeSet, rows: "Population") -> str | None:
    codes = code_set.codes.all
    columns = {codes[number].iri for number in code_set.flags}
    sample = rows.part(slice(0, None, len(rows) // _SAMPLED_ROWS + 1))
    listings = [{codes[number].iri for number in code_set.listed(row)} for row in sample]
    if are_filled(ontology, columns, listings):
        return f"each row of the data lists, with a code of {code_set.title}, all those above it"
    if need_filling(ontology, columns, set().union(*listings)):
        return (
            f"the model has columns for classes above the codes of {code_set.title}, which the "
            "data never lists, so its rows may be misread"
        )
    return None
