"""The few shapes that every result is told in; `text` and `html` each draw them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Paragraph:
    text: str


@dataclass(frozen=True)
class Item:
    """A `weight`, from 0 to 1, is drawn as a bar. A term's `meaning` is shown in HTML only."""

    title: str
    details: tuple[str, ...] = ()
    weight: float | None = None
    meaning: str = ""


@dataclass(frozen=True)
class Items:
    items: tuple[Item, ...]
    numbered: bool = False


@dataclass(frozen=True)
class Table:
    """The rows whose indices are in `marked` are the ones to look at."""

    header: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    marked: frozenset[int] = frozenset()


@dataclass(frozen=True)
class Code:
    """Lines to copy, which are never wrapped."""

    text: str


Block = Code | Heading | Paragraph | Items | Table
