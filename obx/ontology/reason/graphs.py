"""Searches in directed graphs. They are breadth first: paths are shortest, and none recurses."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from graphlib import TopologicalSorter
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


def components(
    nodes: Sequence[Node], neighbours: Callable[[Node], Iterable[Node]]
) -> list[list[Node]]:
    """The strongly connected components, each after those that it reaches.

    >>> components("abc", {"a": "b", "b": "ac", "c": ""}.get)
    [['c'], ['a', 'b']]
    """
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    number = {node: index for index, node in enumerate(nodes)}
    # An arc from each node to itself puts even a node with no neighbours in the matrix.
    arcs = [(number[node], number[other]) for node in nodes for other in (node, *neighbours(node))]
    if not arcs:
        return []
    matrix = coo_array(([True] * len(arcs), tuple(zip(*arcs, strict=True))))
    labels = connected_components(matrix, connection="strong")[1].tolist()
    members: dict[int, list[Node]] = defaultdict(list)
    order: TopologicalSorter[int] = TopologicalSorter()
    for node, label in zip(nodes, labels, strict=True):
        members[label].append(node)
    for start, end in arcs:
        if labels[start] == labels[end]:
            order.add(labels[start])
        else:
            order.add(labels[start], labels[end])
    return [members[label] for label in order.static_order()]
