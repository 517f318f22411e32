"""New terms, and another condition for a term."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from obx.base.deadline import Deadline, Undecided
from obx.base.errors import QueryError
from obx.ontology.terms import Term
from obx.prove.instances import InstanceSolver
from obx.results.phrases import counted
from obx.space.formulas import Formula, negation
from obx.space.space import Space
from obx.workbench.conditions import ConditionForm, condition_text, formula_of
from obx.workbench.document import Line, Splices
from obx.workbench.edits.labels import checked_label, relabel
from obx.workbench.edits.parents import NewClasses, Parent, add_parent
from obx.workbench.edits.proposal import Proposal
from obx.workbench.names import is_own, quoted, term_with_id, written
from obx.workbench.versions import Version

_CHECKING_SECONDS = 2


@dataclass(frozen=True)
class NewTerm:
    condition: ConditionForm
    label: str
    parent: Parent | None = None


@dataclass(frozen=True)
class NameTerms:
    kind: Literal["name"]
    terms: tuple[NewTerm, ...]

    def proposal(self, version: Version) -> Proposal:
        if not self.terms:
            raise QueryError("Choose at least one term.")
        splices, classes = Splices(version.document), NewClasses(version.spec)
        notes = [note for new in self.terms for note in _name(version, splices, classes, new)]
        if version.spec.reason_lines:
            notes.append(
                "Where reasons are listed, a new term is given only once you tick it there."
            )
        named = (
            f"“{classes.labels[-1]}”" if len(self.terms) == 1 else counted(len(self.terms), "term")
        )
        return Proposal(f"Name {named}", splices.text(), tuple(notes))


@dataclass(frozen=True)
class MapToTerm:
    """One more condition for a term that exists."""

    kind: Literal["map"]
    term: str
    condition: ConditionForm

    def proposal(self, version: Version) -> Proposal:
        spec, splices = version.spec, Splices(version.document)
        term = term_with_id(spec, self.term)
        splices.add([f"{_telling_condition(version, self.condition)} -> {written(spec, term)}"])
        return Proposal(f"Give these cases the term {quoted(spec, term)}", splices.text())


@dataclass(frozen=True)
class Redefine:
    """Another condition for a term that has one mapping, and perhaps a `label` to match."""

    kind: Literal["redefine"]
    term: str
    condition: ConditionForm
    label: str | None = None

    def proposal(self, version: Version) -> Proposal:
        spec, splices = version.spec, Splices(version.document)
        term = term_with_id(spec, self.term)
        mappings = version.statements.about(term, "mapping")
        if len(mappings) != 1:
            raise QueryError(f"{quoted(spec, term)} no longer has just one condition.")
        (line,) = mappings
        condition = _telling_condition(version, self.condition)
        if len(version.statements.subjects(line)) == 1:
            splices.replace(line, line.condition_span, condition)
        else:
            remove_head(version, splices, line, term)
            splices.add([f"{condition} -> {written(spec, term)}"], after=line)
        if self.label is not None and self.label != spec.ontology.label(term):
            relabel(version, splices, term, checked_label(spec, self.label, renamed=term))
        return Proposal(f"Change who has {quoted(spec, term)}", splices.text())


def remove_head(version: Version, splices: Splices, mapping: Line, term: Term) -> None:
    heads = version.statements.listed(mapping["heads"])
    if others := [mapping.text_of(node) for head, node in heads.items() if head != term]:
        splices.replace(mapping, mapping["heads"], ", ".join(others))
    else:
        splices.remove(mapping)


def is_impossible(space: Space, formula: Formula) -> bool:
    """Whether it is quickly proved that no instance meets the formula."""
    with suppress(Undecided):
        return not InstanceSolver(space).find([formula], Deadline(_CHECKING_SECONDS))
    return False


def _name(version: Version, splices: Splices, classes: NewClasses, new: NewTerm) -> list[str]:
    """Reasons use only one of two terms with the same cases. So where the specification has such a
    term already, as a draft may, that one gets the new label."""
    condition = _telling_condition(version, new.condition)
    parent = new.parent and new.parent.written(classes, splices)
    name, declaration = classes.declare(new.label)
    same = version.context.vocabulary.distinct().get(formula_of(version.context, condition))
    if same and is_own(same) and version.statements.about(same, "class"):
        relabel(version, splices, same, classes.labels[-1])
        if new.parent and parent:
            new.parent.refuse_circle(version.spec, same)
            add_parent(version, splices, same, parent)
        return [f"Exactly these cases have {quoted(version.spec, same)}, so that term is renamed."]
    if parent:
        declaration += f" subclass of {parent}"
    splices.add([declaration, f"{condition} -> {name}"])
    return []


def _telling_condition(version: Version, form: ConditionForm) -> str:
    """The text of a condition that some possible cases meet, and others do not."""
    text = condition_text(version.context, form)
    formula, space = formula_of(version.context, text), version.context.space
    if is_impossible(space, formula):
        raise QueryError("No possible case fits these choices, so no one would have the term.")
    if is_impossible(space, negation(formula)):
        raise QueryError("Every possible case fits these choices, so the term would say nothing.")
    return text
