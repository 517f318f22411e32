"""Blocks as plain text.

>>> print(as_text([Heading("Prediction: good"), Items((Item("tenant", ("housing is rent",)),))]))
Prediction: good
<BLANKLINE>
  - tenant
      housing is rent
"""

import textwrap
from collections.abc import Iterable, Iterator

from obx.base.terminal import escape_controls
from obx.results.blocks import Block, Code, Heading, Item, Items, Paragraph, Table
from obx.results.phrases import percent

_WIDTH = 100


def as_text(blocks: Iterable[Block]) -> str:
    return escape_controls("\n\n".join("\n".join(_lines(block)) for block in blocks))


def _lines(block: Block) -> Iterator[str]:
    match block:
        case Code(text):
            yield text
        case Heading(text) | Paragraph(text):
            yield from _wrapped(text, "", "")
        case Items(items, numbered):
            for number, item in enumerate(items, start=1):
                yield from _item(item, f"  {number}. " if numbered else "  - ")
        case Table(header, rows, marked):
            widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
            for index, row in enumerate((header, *rows), start=-1):
                cells = "  ".join(map(str.ljust, row, widths)).replace("\n", " ")
                yield f"  {'*' if index in marked else ' '} {cells}".rstrip()


def _item(item: Item, bullet: str) -> Iterator[str]:
    indent = " " * len(bullet)
    weight = "" if item.weight in (None, 1) else f" (weight {percent(item.weight or 0, 1)})"
    yield from _wrapped(item.title + weight, bullet, indent)
    for detail in item.details:
        yield from _wrapped(detail, indent + "  ", indent + "    ")


def _wrapped(text: str, first: str, later: str) -> list[str]:
    return textwrap.wrap(
        text,
        _WIDTH,
        initial_indent=first,
        subsequent_indent=later,
        break_long_words=False,
        break_on_hyphens=False,
    )
