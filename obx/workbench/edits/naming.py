"""New terms; and another label, parent or condition for a term."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from obx.base.deadline import Deadline, Undecided
from obx.base.errors import OntologyError, QueryError
from obx.ontology.lexicon import Kind
from obx.ontology.terms import Named, Term, local_name
from obx.prove.instances import InstanceSolver
from obx.results.phrases import counted
from obx.review.draft import fresh_name
from obx.space.formulas import negation
from obx.space.spelling import quote, unquote
from obx.spec.classes import labelled_iri
from obx.spec.spec import Spec
from obx.workbench.conditions import ConditionForm, condition_text, formula_of
from obx.workbench.document import Line, Span, Splices, span_of, tokens_of
from obx.workbench.edits.proposal import Proposal
from obx.workbench.names import is_own, quoted, term_with_id, written, written_name
from obx.workbench.versions import Version

MAX_LABEL_LENGTH = 300

NAMES_MAY_NOT_FIT = "Check that the names of the terms that change still fit them."

_CHECKING_SECONDS = 2


@dataclass(frozen=True)
class NewTerm:
    """A new class with a `label` and perhaps a `parent`, or a mapping to an `existing` term."""

    condition: ConditionForm
    label: str = ""
    parent: str | None = None
    existing: str | None = None


@dataclass(frozen=True)
class NameTerms:
    kind: Literal["name"]
    terms: tuple[NewTerm, ...]

    def proposal(self, version: Version) -> Proposal:
        spec, splices = version.spec, Splices(version.document)
        names = {*spec.space.positions, *spec.space.defined}
        labels: list[str] = []
        notes: list[str] = []
        for new in self.terms:
            condition = _telling_condition(version, new.condition)
            notes += _namesakes(version, condition)
            if new.existing:
                term = term_with_id(spec, new.existing)
                labels.append(spec.ontology.label(term))
                splices.add([f"{condition} -> {written(spec, term)}"])
                continue
            labels.append(checked_label(spec, new.label, also_taken=labels))
            name = fresh_name(labels[-1], names, spec.ontology.lexicon)
            declaration = f"class {name} {quote(labels[-1])}"
            if new.parent:
                declaration += f" subclass of {written(spec, term_with_id(spec, new.parent))}"
            splices.add([declaration, f"{condition} -> {name}"])
        if not labels:
            raise QueryError("Choose at least one term.")
        if spec.reason_lines:
            notes.append(
                "Where reasons are listed, a new term is given only once you tick it there."
            )
        named = f"“{labels[0]}”" if len(labels) == 1 else counted(len(labels), "term")
        return Proposal(f"Name {named}", splices.text(), tuple(notes))


@dataclass(frozen=True)
class Redefine:
    """Another condition for a term that has one mapping."""

    kind: Literal["redefine"]
    term: str
    condition: ConditionForm

    def proposal(self, version: Version) -> Proposal:
        spec, splices = version.spec, Splices(version.document)
        term = term_with_id(spec, self.term)
        mappings = version.statements.about(term, "mapping")
        if len(mappings) != 1:
            raise QueryError(f"{quoted(spec, term)} no longer has just one condition.")
        (line,) = mappings
        condition = _telling_condition(version, self.condition)
        if len(version.statements.subjects(line)) == 1:
            splices.replace(line, line.parts[0], condition)
        else:
            remove_head(version, splices, line, term)
            splices.add([f"{condition} -> {written(spec, term)}"], after=line)
        return Proposal(
            f"Change who has {quoted(spec, term)}", splices.text(), (NAMES_MAY_NOT_FIT,)
        )


@dataclass(frozen=True)
class Rename:
    """Only the label changes. The class keeps the name by which programs and records know it."""

    kind: Literal["rename"]
    term: str
    label: str

    def proposal(self, version: Version) -> Proposal:
        spec, splices = version.spec, Splices(version.document)
        term = term_with_id(spec, self.term)
        label = checked_label(spec, self.label, renamed=term)
        relabel(version, splices, term, label)
        worded = (own for own in spec.reason_lines if own.term == term and own.text)
        notes = (f"As a reason, it is still worded “{own.text}”." for own in worded)
        title = f"Rename {quoted(spec, term)} to “{label}”"
        return Proposal(title, splices.text(), tuple(dict.fromkeys(notes)))


@dataclass(frozen=True)
class SetParent:
    kind: Literal["parent"]
    term: str
    parent: str | None

    def proposal(self, version: Version) -> Proposal:
        spec, splices = version.spec, Splices(version.document)
        term = term_with_id(spec, self.term)
        if not is_own(term):
            raise QueryError(f"The ontology says what {quoted(spec, term)} is a kind of.")
        parents = [term_with_id(spec, self.parent)] if self.parent else []
        for parent in parents:
            if term in spec.ontology.consequences(parent):
                raise QueryError(
                    f"{quoted(spec, parent)} is itself a kind of {quoted(spec, term)}."
                )
        if declarations := version.statements.about(term, "class"):
            set_parents(splices, declarations[0], [written(spec, own) for own in parents])
        elif parents:
            splices.add([f"class {_name(term)} subclass of {written(spec, parents[0])}"])
        kind = quoted(spec, parents[0]) if parents else "nothing else"
        return Proposal(f"Make {quoted(spec, term)} a kind of {kind}", splices.text())


def checked_label(
    spec: Spec, typed: str, renamed: Term | None = None, also_taken: list[str] | None = None
) -> str:
    label = " ".join(typed.split())
    if not label:
        raise QueryError("Give the term a name.")
    if len(label) > MAX_LABEL_LENGTH:
        raise QueryError(f"A name has at most {MAX_LABEL_LENGTH} characters.")
    lexicon = spec.ontology.lexicon
    others = (iri for iri in lexicon.classes - lexicon.obsolete if Named(iri) != renamed)
    for taken in *map(lexicon.label, others), *(also_taken or ()):
        if taken.casefold() == label.casefold():
            raise QueryError(f"There is a term “{taken}” already. Use that one, or another name.")
    return label


def relabel(version: Version, splices: Splices, term: Term, label: str) -> None:
    spec, statements = version.spec, version.statements
    if labelled_iri(term) is None:
        raise QueryError(f"{quoted(spec, term)} is named after its two parts, in the ontology.")
    if labelled := statements.about(term, "label"):
        line, former = labelled[0], labelled[0].parts[1]
    elif declared := statements.about(term, "class"):
        line, former = declared[0], declared[0].parts[1]
    elif is_own(term):
        splices.add([f"class {_name(term)} {quote(label)}"])
        return
    else:
        splices.add([f"label {written(spec, term)} {quote(label)}"])
        return
    if former is None:
        splices.replace(line, line.parts[0], f"{line.parts[0]} {quote(label)}")
    else:
        splices.replace(line, former, quote(label))
        _replace_uses_of_label(version, splices, term, unquote(former))


def set_parents(splices: Splices, declaration: Line, parents: list[str]) -> None:
    *before, former = declaration.parts
    start = span_of(next(part for part in reversed(before) if part is not None)).end
    clause = f" subclass of {', '.join(parents)}" if parents else ""
    splices.replace(declaration, Span(start, span_of(former).end if former else start), clause)


def remove_head(version: Version, splices: Splices, mapping: Line, term: Term) -> None:
    heads = version.statements.listed(mapping.parts[1])
    if others := [mapping.text_of(node) for head, node in heads.items() if head != term]:
        splices.replace(mapping, mapping.parts[1], ", ".join(others))
    else:
        splices.remove(mapping)


def _replace_uses_of_label(version: Version, splices: Splices, term: Term, label: str) -> None:
    """A line may name the term by its 'label', which is about to go."""
    iri = labelled_iri(term)
    kind: Kind = "class" if isinstance(term, Named) else "role"
    assert iri is not None
    name = written_name(version.spec, iri, kind)
    for line in version.document.lines():
        for token in tokens_of(line.tree):
            is_label = token.startswith("'") and unquote(token) == label
            with suppress(OntologyError):
                if is_label and version.spec.ontology.resolve(token, kind) == iri:
                    splices.replace(line, token, f"<{iri}>" if name == token else name)


def _telling_condition(version: Version, form: ConditionForm) -> str:
    """The text of a condition that some possible cases meet, and others do not."""
    text = condition_text(version.context, form)
    formula = formula_of(version.context, text)
    instances, deadline = InstanceSolver(version.context.space), Deadline(_CHECKING_SECONDS)
    with suppress(Undecided):
        if not instances.find([formula], deadline):
            raise QueryError("No possible case fits these choices, so no one would have the term.")
        if not instances.find([negation(formula)], deadline):
            raise QueryError(
                "Every possible case fits these choices, so the term would say nothing."
            )
    return text


def _namesakes(version: Version, condition: str) -> Iterator[str]:
    formula = formula_of(version.context, condition)
    if same := version.context.vocabulary.distinct().get(formula):
        name = quoted(version.spec, same)
        yield f"Exactly the same cases have {name}. Reasons will use only one of the two."


def _name(own: Term) -> str:
    assert isinstance(own, Named)
    return local_name(own.iri)
