"""Changing which terms may be a class's reasons, and their wording and codes."""

from dataclasses import dataclass
from typing import Literal

from obx.base.parsing import place_of
from obx.context.context import Context
from obx.ontology.terms import Term
from obx.present.wording import class_name
from obx.results.phrases import listed
from obx.space.conditions import Node, category_of
from obx.space.spelling import quote, spell_value
from obx.workbench.document import Line, Span, Splices, span_of
from obx.workbench.edits.proposal import Proposal
from obx.workbench.names import quoted, term_with_id, written
from obx.workbench.versions import Version

_MOST_NAMED = 12


@dataclass(frozen=True)
class ReasonChange:
    term: str
    is_given: bool
    wording: str = ""
    code: str = ""


@dataclass(frozen=True)
class SetReasons:
    """The `prediction` is a class's position."""

    kind: Literal["reasons"]
    prediction: int
    changes: tuple[ReasonChange, ...]

    def proposal(self, version: Version) -> Proposal:
        context, splices = version.context, Splices(version.document)
        version.require_prediction(self.prediction)
        changes = {term_with_id(version.spec, change.term): change for change in self.changes}
        added = [self._change(version, splices, term, change) for term, change in changes.items()]
        if statements := list(filter(None, added)):
            splices.add(statements, after=next(reversed(version.document.lines("reason")), None))

        name = class_name(context, self.prediction)
        before = {line.term for line in context.reason_lines.get(self.prediction, ())}
        after = (before - changes.keys()) | {term for term, own in changes.items() if own.is_given}
        notes = []
        if after and not before:
            notes.append(f"From now on, only the ticked terms are given as reasons for {name}.")
            notes += _left_out(version, after)
        if before and not after:
            notes.append(f"With none ticked, any term may be given as a reason for {name}.")
        return Proposal(f"Change the reasons for {name}", splices.text(), tuple(notes))

    def _change(
        self, version: Version, splices: Splices, term: Term, change: ReasonChange
    ) -> str | None:
        """Change the term's line for this class. Gives a statement, if one must be added."""
        statement = self._statement(version, term, change) if change.is_given else None
        for line in version.statements.about(term, "reason"):
            classes = line.classes
            others = [own for own in classes if not self._is_named_by(version.context, line, own)]
            if len(others) == len(classes):
                continue
            if others:
                every = Span(span_of(classes[0]).start, span_of(classes[-1]).end)
                splices.replace(line, every, ", ".join(map(line.text_of, others)))
            elif statement:
                splices.replace(line, line.tree, statement)
                return None
            else:
                splices.remove(line)
        return statement

    def _is_named_by(self, context: Context, line: Line, node: Node) -> bool:
        place = place_of(node, context.spec.source, line.statement.line)
        return context.read_class(category_of(node, place)) == self.prediction

    def _statement(self, version: Version, term: Term, change: ReasonChange) -> str:
        parts = ["reason", written(version.spec, term)]
        if wording := " ".join(change.wording.split()):
            parts.append(quote(wording))
        if code := change.code.strip():
            parts += ["code", quote(code)]
        return " ".join(
            [*parts, "for", spell_value(version.context.model.classes[self.prediction])]
        )


def _left_out(version: Version, given: set[Term]) -> list[str]:
    """The terms that were declared last come first, since they are the likeliest to be missed."""
    own = [line.term for line in reversed(version.spec.class_lines)]
    every = dict.fromkeys([*own, *version.context.vocabulary.distinct().values()])
    names = [quoted(version.spec, term) for term in every if term not in given]
    if len(names) > _MOST_NAMED:
        names[_MOST_NAMED:] = [f"{len(names) - _MOST_NAMED:,} more"]
    return [f"That leaves out {listed(names)}."] if names else []
