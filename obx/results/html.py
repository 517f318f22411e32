"""Blocks as HTML. Templates escape everything, so users' text stays text."""

from collections.abc import Iterable
from functools import cache

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from obx.results.blocks import Block
from obx.results.phrases import percent


@cache
def templates(*packages: str) -> Environment:
    return Environment(
        loader=ChoiceLoader(list(map(PackageLoader, packages))),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )


def as_html(blocks: Iterable[Block]) -> str:
    kinds = [(type(block).__name__, block) for block in blocks]
    return (
        templates("obx.results").get_template("blocks.html").render(blocks=kinds, percent=percent)
    )
