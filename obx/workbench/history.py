"""The edits that were kept, to undo and redo."""

from collections.abc import Callable
from dataclasses import dataclass, field

from obx.base.errors import QueryError
from obx.workbench.line_changes import rebased
from obx.workbench.spec_file import SpecFile

MAX_UNDO_STEPS = 500


@dataclass(frozen=True)
class Step:
    title: str
    before: str
    after: str


@dataclass
class History:
    """Undoing a step keeps all that was changed in the file from outside since. Each of
    the `undone` steps is the undoing itself, so that to redo is to take that back."""

    file: SpecFile
    done: list[Step] = field(default_factory=list)
    undone: list[Step] = field(default_factory=list)

    def add(self, step: Step) -> None:
        self.done = [*self.done, step][-MAX_UNDO_STEPS:]
        self.undone = []

    def undo(self, current: str, check: Callable[[str], None]) -> None:
        self._move(self.done, self.undone, current, check)

    def redo(self, current: str, check: Callable[[str], None]) -> None:
        self._move(self.undone, self.done, current, check)

    def _move(
        self, source: list[Step], target: list[Step], current: str, check: Callable[[str], None]
    ) -> None:
        """Take the last step of the source back, and give the target the step that does so. `check`
        may refuse the text that results."""
        if not source:
            raise QueryError("There is no such step.")
        step = source[-1]
        text = rebased(step.after, step.before, current)
        if text is None:
            # Otherwise it would bar the way to all the steps before it.
            source.pop()
            raise QueryError(
                f"The lines of this step ({step.title}) have since been changed outside the "
                "workbench. They stay as they are, and the step is passed over."
            )
        check(text)
        self.file.replace(current, text)
        source.pop()
        target.append(Step(step.title, current, text))
