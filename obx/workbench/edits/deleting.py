"""Deleting a term."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from obx.base.errors import QueryError
from obx.ontology.terms import Term
from obx.present.wording import class_name
from obx.results.phrases import listed
from obx.workbench.document import Splices
from obx.workbench.edits.naming import remove_head
from obx.workbench.edits.parents import set_parents
from obx.workbench.edits.proposal import Proposal
from obx.workbench.names import is_own, quoted, term_with_id, written
from obx.workbench.versions import Version


@dataclass(frozen=True)
class DeleteTerm:
    """A class of the ontology stays there, and only loses the lines about it."""

    kind: Literal["delete"]
    term: str

    def proposal(self, version: Version) -> Proposal:
        spec, statements, splices = version.spec, version.statements, Splices(version.document)
        term = term_with_id(spec, self.term)
        if users := statements.built_from(term):
            names = listed([quoted(spec, user) for user in users])
            verb, those = ("is", "that") if len(users) == 1 else ("are", "those")
            raise QueryError(
                f"{names} {verb} built from {quoted(spec, term)}. Change or delete {those} first."
            )
        for mapping in statements.about(term, "mapping"):
            remove_head(version, splices, mapping, term)
        for kind in "class", "label", "reason":
            for line in statements.about(term, kind):
                splices.remove(line)
        notes = list(_about_reasons(version, term))
        if is_own(term):
            notes += _move_children_up(version, splices, term)
        else:
            notes.append("It stays in the ontology, and cases with a kind of it still have it.")
        return Proposal(f"Delete {quoted(spec, term)}", splices.text(), tuple(notes))


def _move_children_up(version: Version, splices: Splices, term: Term) -> list[str]:
    """What was a kind of the term becomes a kind of its parents. Gives a note on each."""
    spec, statements = version.spec, version.statements
    above = version.declared_parents.get(term, [])
    notes = []
    for line in statements.children(term):
        (child,) = statements.subjects(line)
        if child == term:
            continue
        parents = dict.fromkeys([*statements.listed(line["parents"]), *above])
        set_parents(splices, line, [written(spec, own) for own in parents if own != term])
        kinds = listed([quoted(spec, own) for own in above])
        becomes = f"becomes a kind of {kinds}" if above else "is no longer a kind of it"
        notes.append(f"{quoted(spec, child)} {becomes}.")
    return notes


def _about_reasons(version: Version, term: Term) -> Iterator[str]:
    for predicted, lines in version.context.reason_lines.items():
        prediction = class_name(version.context, predicted)
        if [line.term for line in lines] == [term]:
            yield f"It is the only listed reason for {prediction}, so any term may then be given."
        elif any(line.term == term for line in lines):
            yield f"It leaves the list of reasons for {prediction}, with its wording and code."
