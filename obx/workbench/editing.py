"""From an edit to a version that is known to be valid, and from there to the file."""

from contextlib import suppress
from functools import partial
from pathlib import Path
from threading import Lock

from obx.base.deadline import Deadline, Undecided
from obx.base.errors import InconsistentSpecError, ObxError, Problem, QueryError
from obx.context.consistency import MAX_SECONDS, contradiction_by_rules, contradiction_in_dl_lite
from obx.context.sources import Sources
from obx.prove.instances import InstanceSolver
from obx.spec.spec import Spec
from obx.workbench.edits import Edit
from obx.workbench.edits.proposal import Proposal
from obx.workbench.edits.text import SetText, as_shown
from obx.workbench.history import History, Step
from obx.workbench.line_changes import share_lines
from obx.workbench.side_effects import refuse_emptied_terms
from obx.workbench.spec_file import ConflictError, SpecFile
from obx.workbench.versions import Version, Versions
from obx.workbench.words import contradiction_words


class Editor:
    """Whatever saves is told the `revision` of the file that its user has seen."""

    def __init__(self, path: Path, sources: Sources) -> None:
        self.file = SpecFile(path)
        self.versions = Versions(path, sources)
        self.history = History(self.file)
        self._saving = Lock()

    def current(self) -> Version:
        return self.versions.of(self.file.read())

    def proposal(
        self, text: str, edit: Edit | SetText, seen: str | None
    ) -> tuple[Proposal, Version]:
        """What an edit would make of the file with this text. Its user had `seen` another text, if
        the file has changed since she began."""
        if isinstance(edit, SetText):
            proposal = _require_change(edit.proposal(text), text)
            return proposal, self.checked(proposal.text, text)
        before = self.versions.of(text)
        proposal = _require_change(edit.proposal(before), text)
        if seen is not None and share_lines(as_shown(text), seen, as_shown(proposal.text)):
            raise QueryError(
                "What you are changing has itself been changed since you began, and would be "
                "overwritten. Go back, and press “Start afresh” at the top."
            )
        after = self.checked(proposal.text, text)
        refuse_emptied_terms(before, after)
        return proposal, after

    def checked(self, text: str, former: str) -> Version:
        """The version of a text that is to take the place of the `former`."""
        if known := self.versions.known(text):
            return known
        spec = self.versions.spec(text)
        # A contradiction beyond DL-Lite_R only makes obx fall back to that. A file that has one
        # already can still be worked on.
        before = self.versions.if_valid(former)
        has_fallen_back = before is not None and before.spec.ontology.logic != spec.ontology.logic
        _refuse_contradiction(spec, with_rules=not has_fallen_back)
        return self.versions.of(text, spec)

    def keep(self, revision: str, edit: Edit | SetText, seen: str | None) -> None:
        with self._saving:
            text = self._text_at(revision)
            proposal, _ = self.proposal(text, edit, seen)
            self.file.replace(text, proposal.text)
            # There is no going back to a text with errors.
            if self.versions.if_valid(text):
                self.history.add(Step(proposal.title, text, proposal.text))

    def undo(self, revision: str) -> None:
        with self._saving:
            text = self._text_at(revision)
            self.history.undo(text, partial(self._require_valid, former=text))

    def redo(self, revision: str) -> None:
        with self._saving:
            text = self._text_at(revision)
            self.history.redo(text, partial(self._require_valid, former=text))

    def _text_at(self, revision: str) -> str:
        text = self.file.read()
        if self.versions.revision(text) != revision:
            raise ConflictError
        return text

    def _require_valid(self, text: str, former: str) -> None:
        try:
            self.checked(text, former)
        except ObxError as error:
            cause = "This does not go with what has since been changed outside the workbench."
            raise QueryError(cause, *error.problems) from None


def _require_change(proposal: Proposal, text: str) -> Proposal:
    if proposal.text == text:
        raise QueryError("This would change nothing.")
    return proposal


def _refuse_contradiction(spec: Spec, with_rules: bool) -> None:
    """If that is not decided here, it is refused when the version is read."""
    deadline = Deadline(MAX_SECONDS)
    with suppress(Undecided):
        found = contradiction_in_dl_lite(spec, InstanceSolver(spec.space), deadline)
        if with_rules and not found:
            found = contradiction_by_rules(spec, deadline)
        if found:
            place = found.error().problems[0].place
            raise InconsistentSpecError(Problem(contradiction_words(found), place))
