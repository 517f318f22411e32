"""All that the page can ask. Each public method is a route, and its arguments are the JSON body.

A method that takes `tell` is long work: it tells what it has so far, and can be cancelled.
"""

from collections.abc import Callable, Iterable
from pathlib import Path

from obx.base.errors import ObxError, SpecError
from obx.context.sources import Sources
from obx.results.serialising import Json
from obx.space.conditions import parse_start
from obx.space.formulas import ALWAYS, Formula
from obx.workbench import beliefs, columns, exports, figures, rows, side_effects, suggestions, terms
from obx.workbench.conditions import ConditionForm, condition_text, formula_of
from obx.workbench.editing import Editor
from obx.workbench.edits import Edit
from obx.workbench.edits.cuts import MoveCut
from obx.workbench.edits.text import SetText, as_shown
from obx.workbench.line_changes import line_changes, rebased
from obx.workbench.names import term_json, term_with_id
from obx.workbench.outline import class_names, outline, problems_json
from obx.workbench.words import condition_words

Tell = Callable[[Json], None]


class Workbench:
    def __init__(self, path: Path, sources: Sources, id_column: str | None = None) -> None:
        self._editor = Editor(path, sources)
        self._id_column = id_column
        # The page can mend a specification, but not a model, a table or another kind of file.
        try:
            outline(self._editor.current(), id_column)
        except SpecError:
            if path.suffix.lower() != ".obx":
                raise

    # The file.

    def revision(self) -> Json:
        """It changes whenever the `state` does."""
        try:
            return {"revision": self._editor.versions.revision(self._editor.file.read())}
        except ObxError as error:
            return {"revision": str(error)}

    def state(self) -> Json:
        """The `outline` is None while the file has `problems`, and so is the `text` of one that
        cannot be read."""
        editor = self._editor
        state: Json = {
            "file": editor.file.path.name,
            "done": [step.title for step in editor.history.done],
            "undone": [step.title for step in editor.history.undone],
            "text": None,
            "outline": None,
            "problems": [],
        }
        try:
            text = editor.file.read()
            state |= {"text": as_shown(text), "revision": editor.versions.revision(text)}
            state["outline"] = outline(editor.versions.of(text), self._id_column)
        except ObxError as error:
            state["problems"] = problems_json(error.problems)
            state.setdefault("revision", str(error))
        return state

    def check_text(self, text: str) -> Json:
        try:
            version = self._editor.checked(text, self._editor.file.read())
        except ObxError as error:
            return {"errors": problems_json(error.problems), "warnings": []}
        return {"errors": [], "warnings": problems_json(version.spec.warnings)}

    def merge(self, original: str, typed: str, current: str) -> Json:
        """The `text` is None if both have changed the same lines."""
        return {"text": rebased(original, typed, current)}

    # Editing.

    def preview(self, edit: Edit | SetText, tell: Tell, seen: str | None = None) -> None:
        """What an edit would change. It can be kept while the file has the `revision`."""
        text = self._editor.file.read()
        revision = self._editor.versions.revision(text)
        proposal, after = self._editor.proposal(text, edit, seen)
        before = self._editor.versions.if_valid(text)
        changes = list(line_changes(text, proposal.text))
        described = {
            "revision": revision,
            "title": proposal.title,
            "notes": [*proposal.notes, *(side_effects.notes(before, after) if before else ())],
            "lines": [{"old": change.old, "new": change.new} for change in changes],
            "terms": side_effects.changed_terms(before, after) if before else [],
            "classes": class_names(after.context),
        }
        tell({"proposal": described})
        _tell_each(figures.comparison(before, after), tell)

    def keep(self, revision: str, edit: Edit | SetText, seen: str | None = None) -> Json:
        self._editor.keep(revision, edit, seen)
        return self.state()

    def undo(self, revision: str) -> Json:
        self._editor.undo(revision)
        return self.state()

    def redo(self, revision: str) -> Json:
        self._editor.redo(revision)
        return self.state()

    # Terms and attributes.

    def overview(self, tell: Tell) -> None:
        _tell_each(figures.overview(self._editor.current()), tell)

    def term(self, term: str) -> Json:
        version = self._editor.current()
        return terms.term_details(version, term_with_id(version.spec, term))

    def search(self, typed: str) -> Json:
        return {"classes": terms.found_classes(self._editor.current(), typed)}

    def column(self, attribute: str) -> Json:
        return columns.column(self._editor.current(), attribute)

    def count(self, condition: ConditionForm) -> Json:
        version = self._editor.current()
        text = condition_text(version.context, condition)
        words = condition_words(version.spec, parse_start("condition", text, "condition"))
        return {"rows": version.counts(formula_of(version.context, text)), "words": words}

    def count_under_cut(self, edit: MoveCut) -> Json:
        version = self._editor.current()
        labels = [
            {**term_json(version.spec, term), "new": label}
            for term, label in edit.new_labels(version).items()
        ]
        return {"uses": terms.counts_under_cut(version, edit), "labels": labels}

    def suggest(self, tell: Tell) -> None:
        tell({"suggestions": suggestions.suggested_terms(self._editor.current())})

    # Beliefs and rows.

    def belief(self, condition: ConditionForm, prediction: int, tell: Tell) -> None:
        version = self._editor.current()
        version.require_prediction(prediction)
        formula = formula_of(version.context, condition_text(version.context, condition))
        _tell_each(beliefs.tested_belief(version, formula, prediction), tell)

    def rows(self, term: str | None, prediction: int | None, start: int) -> Json:
        version = self._editor.current()
        formula: Formula = ALWAYS
        if term:
            formula = version.context.vocabulary.formula(term_with_id(version.spec, term))
        return rows.row_page(version, formula, prediction, start)

    def row(self, number: int, changes: dict[str, str]) -> Json:
        version = self._editor.current()
        return rows.row_json(version.context, rows.changed_row(version, number, changes))

    def plan(self, number: int, changes: dict[str, str], tell: Tell) -> None:
        version = self._editor.current()
        tell(rows.row_plan(version.context, rows.changed_row(version, number, changes)))

    def prove(self, number: int, changes: dict[str, str], tell: Tell) -> None:
        version = self._editor.current()
        tell(
            {"proved": rows.row_proof(version.context, rows.changed_row(version, number, changes))}
        )

    # Exports.

    def owl(self) -> Json:
        return {"text": exports.terms_as_owl(self._editor.current())}

    def report(self, proofs: int, plans: int, frozen: list[str], tell: Tell) -> None:
        def progress(done: int, total: int | None) -> None:
            tell({"rows": done, "of": total})

        version = self._editor.current()
        tell({"text": exports.report(version, self._id_column, proofs, plans, frozen, progress)})


def _tell_each(updates: Iterable[Json], tell: Tell) -> None:
    for update in updates:
        tell(update)
