"""What an edit gives."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Proposal:
    """The whole new `text`. The `notes` tell what else it changes, or what should be checked."""

    title: str
    text: str
    notes: tuple[str, ...] = ()
