"""Breadth-first search, so that chains are shortest and nothing recurses."""

from collections.abc import Callable, Iterable
from typing import TypeVar

Node = TypeVar("Node")


def reach(
    starts: Iterable[Node], neighbours: Callable[[Node], Iterable[Node]]
) -> dict[Node, Node | None]:
    """Every reachable node, nearest first, with the node that it was first reached from."""
    reached: dict[Node, Node | None] = dict.fromkeys(starts)
    queue = list(reached)
    for node in queue:
        for neighbour in neighbours(node):
            if neighbour not in reached:
                reached[neighbour] = node
                queue.append(neighbour)
    return reached


def path(reached: dict[Node, Node | None], end: Node) -> list[Node]:
    """The nodes from a start of the search to `end`."""
    nodes = [end]
    while (previous := reached[nodes[-1]]) is not None:
        nodes.append(previous)
    return nodes[::-1]
