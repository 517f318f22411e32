"""The file as it was typed in the text view."""

import re
from dataclasses import dataclass
from typing import Literal

from obx.base.errors import QueryError
from obx.workbench.document import BYTE_ORDER_MARK
from obx.workbench.edits.proposal import Proposal
from obx.workbench.line_changes import line_changes, lines_of, newline_of, rebased


@dataclass(frozen=True)
class SetText:
    """The `original` became the `typed` text. Both are as `as_shown` gives them."""

    kind: Literal["text"]
    original: str
    typed: str

    def proposal(self, text: str) -> Proposal:
        shown = as_shown(text)
        merged = rebased(self.original, self.typed, shown)
        if merged is None:
            raise QueryError(
                "Lines that you changed have also been changed elsewhere. Copy what you typed, "
                "and press “Start afresh” at the top."
            )
        # The lines that stay keep their own endings.
        unmarked = text.removeprefix(BYTE_ORDER_MARK)
        lines, newline = lines_of(unmarked), newline_of(text)
        for change in reversed(list(line_changes(shown, merged))):
            lines[change.start : change.end] = [line.replace("\n", newline) for line in change.new]
        mark = BYTE_ORDER_MARK if unmarked != text else ""
        return Proposal("Edit the text", mark + "".join(lines))


def as_shown(text: str) -> str:
    """A text area has one kind of line ending, and no byte order mark."""
    return re.sub(r"\r\n?", "\n", text.removeprefix(BYTE_ORDER_MARK))
