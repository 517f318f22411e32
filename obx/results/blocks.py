"""The few shapes that every result is told in; `text` and `html` each draw them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from obx.base.errors import Caveat

_MOST_CAVEATS = 5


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


def caveats_blocks(caveats: Sequence[Caveat]) -> Iterator[Block]:
    if not caveats:
        return
    shown = [Item(caveat.message) for caveat in caveats[:_MOST_CAVEATS]]
    if len(caveats) > _MOST_CAVEATS:
        shown.append(Item(f"and {len(caveats) - _MOST_CAVEATS:,} more, listed in the JSON form"))
    yield Heading("Caveats:")
    yield Items(tuple(shown))


def blocks_json(blocks: Iterable[Paragraph | Items]) -> list[dict[str, Any]]:
    """The blocks as a page's script draws them: each has its `kind` beside its fields."""
    return [{"kind": type(block).__name__, **asdict(block)} for block in blocks]
