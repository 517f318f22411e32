"""Giving a term another label."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from obx.base.errors import OntologyError, QueryError
from obx.ontology.lexicon import Kind
from obx.ontology.terms import Named, Term
from obx.space.spelling import quote, unquote
from obx.spec.classes import labelled_iri
from obx.spec.spec import Spec
from obx.workbench.document import Splices, tokens_of
from obx.workbench.edits.proposal import Proposal
from obx.workbench.names import is_own, own_name, quoted, term_with_id, written, written_name
from obx.workbench.versions import Version

MAX_LABEL_LENGTH = 300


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


def checked_label(
    spec: Spec, typed: str, renamed: Term | None = None, also_taken: Iterable[str] = ()
) -> str:
    label = " ".join(typed.split())
    if not label:
        raise QueryError("Give the term a name.")
    if len(label) > MAX_LABEL_LENGTH:
        raise QueryError(f"A name has at most {MAX_LABEL_LENGTH} characters.")
    lexicon = spec.ontology.lexicon
    others = (iri for iri in lexicon.classes - lexicon.obsolete if Named(iri) != renamed)
    for taken in *map(lexicon.label, others), *also_taken:
        if taken.casefold() == label.casefold():
            raise QueryError(f"There is a term “{taken}” already. Use that one, or another name.")
    return label


def relabel(version: Version, splices: Splices, term: Term, label: str) -> None:
    spec, statements = version.spec, version.statements
    if labelled_iri(term) is None:
        raise QueryError(f"{quoted(spec, term)} is named after its two parts, in the ontology.")
    if labelled := statements.about(term, "label"):
        line, former = labelled[0], labelled[0]["label"]
    elif declared := statements.about(term, "class"):
        line, former = declared[0], declared[0]["label"]
    elif is_own(term):
        splices.add([f"class {own_name(term)} {quote(label)}"])
        return
    else:
        splices.add([f"label {written(spec, term)} {quote(label)}"])
        return
    if former is None:
        splices.replace(line, line["name"], f"{line['name']} {quote(label)}")
    else:
        splices.replace(line, former, quote(label))
        _replace_uses_of_label(version, splices, term, unquote(former))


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
