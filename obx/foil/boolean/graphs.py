"""Decision trees, decision diagrams and circuits, from JSON objects."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from graphlib import CycleError, TopologicalSorter
from typing import Any, TypeVar

from obx.base.errors import LimitError, ModelError, did_you_mean
from obx.foil.boolean.circuits import Circuit, Cube
from obx.foil.boolean.model import BooleanModel, from_circuit, from_tree

MAX_TREE_NODES = 100_000

Node = TypeVar("Node")


def read_object(document: Mapping[str, Any]) -> BooleanModel:
    readers = {"tree": _read_tree, "nodes": _read_diagram, "gates": _read_circuit}
    keys = [key for key in readers if key in document]
    if len(keys) != 1 or "dimension" not in document:
        raise ModelError(
            'a Boolean model has "dimension", and one of "tree", "nodes" and "gates"; '
            "any other model needs a specification"
        )
    return readers[keys[0]](Circuit(document["dimension"]), document)


def build_tree(
    circuit: Circuit, root: Node, split: Callable[[Node], bool | tuple[int, Node, Node]]
) -> BooleanModel:
    """`split` gives a leaf's class, or a node's feature and its children for 0 and for 1."""
    paths: tuple[list[Cube], list[Cube]] = [], []
    # Each leaf's class and each inner node's feature, in preorder.
    visited: list[bool | int] = []
    waiting = [(root, 0, 0)]
    while waiting:
        if len(visited) >= MAX_TREE_NODES:
            raise LimitError(f"the tree has a cycle, or more than {MAX_TREE_NODES:,} nodes")
        node, ones, zeros = waiting.pop()
        content = split(node)
        if isinstance(content, bool):
            visited.append(content)
            # A path that tests a feature twice, with different outcomes, is never taken.
            if not ones & zeros:
                paths[content].append((ones, zeros))
        else:
            feature, low, high = content
            visited.append(feature)
            bit = 1 << (feature - 1)
            waiting += (high, ones | bit, zeros), (low, ones, zeros | bit)
    roots = [_tree_wire(circuit, visited, positive) for positive in (False, True)]
    return from_tree(circuit, roots, paths)


def _tree_wire(circuit: Circuit, preorder: list[bool | int], positive: bool) -> int:
    """A wire that is true where the tree gives this class."""
    wires = []
    for step in reversed(preorder):
        if isinstance(step, bool):
            wires.append(circuit.true if step == positive else -circuit.true)
        else:
            low = wires.pop()
            high = wires.pop()
            wires.append(circuit.decision(step, low, high))
    return wires.pop()


def in_order(inputs: Mapping[Node, Iterable[Node]]) -> Iterator[Node]:
    """The nodes, each after its inputs."""
    for node, wanted in inputs.items():
        for other in wanted:
            if other not in inputs:
                hint = did_you_mean(str(other), map(str, inputs)) if isinstance(other, str) else ""
                raise ModelError(f"node {node!r} refers to {other!r}, which is not defined{hint}")
    try:
        yield from TopologicalSorter(inputs).static_order()
    except CycleError as error:
        raise ModelError(f"its nodes form a cycle, through {error.args[1][0]!r}") from None


def _read_tree(circuit: Circuit, document: Mapping[str, Any]) -> BooleanModel:
    return build_tree(
        circuit,
        document["tree"],
        lambda node: node if isinstance(node, bool) else _decision(circuit, node),
    )


def _read_diagram(circuit: Circuit, document: Mapping[str, Any]) -> BooleanModel:
    nodes = {name: _decision(circuit, node) for name, node in _named(document, "nodes").items()}
    for _, low, high in nodes.values():
        if not isinstance(low, bool | str) or not isinstance(high, bool | str):
            raise ModelError('"low" and "high" are true, false, or the name of a node in quotes')
    root = document.get("root")
    if not isinstance(root, bool) and not (isinstance(root, str) and root in nodes):
        raise ModelError('"root" must be true, false, or the name of a node')
    inputs = {name: _names_among([low, high]) for name, (_, low, high) in nodes.items()}
    order = list(in_order(inputs))
    roots = []
    # The negative class is the same diagram with its leaves swapped.
    for true in -circuit.true, circuit.true:
        wires: dict[bool | str, int] = {True: true, False: -true}
        for name in order:
            feature, low, high = nodes[name]
            wires[name] = circuit.decision(feature, wires[low], wires[high])
        roots.append(wires[root])
    return from_circuit("BDD", circuit, *roots)


def _read_circuit(circuit: Circuit, document: Mapping[str, Any]) -> BooleanModel:
    gates = {name: _gate(name, gate) for name, gate in _named(document, "gates").items()}
    wires: dict[str, int] = {}

    def wire(written: Any) -> int:
        if isinstance(written, bool):
            return circuit.true if written else -circuit.true
        return wires[written] if isinstance(written, str) else circuit.literal(written)

    inputs = {name: _names_among(written) for name, (_, written) in gates.items()}
    for name in in_order(inputs):
        kind, written = gates[name]
        join = circuit.any_of if kind == "or" else circuit.all_of
        joined = join(list(map(wire, written)))
        wires[name] = -joined if kind == "not" else joined
    output = document.get("output")
    if output is None or (isinstance(output, str) and output not in wires):
        raise ModelError('"output" must be the name of a gate')
    return from_circuit("circuit", circuit, -wire(output), wire(output))


def _names_among(inputs: Iterable[Any]) -> list[str]:
    return [written for written in inputs if isinstance(written, str)]


def _decision(circuit: Circuit, node: Any) -> tuple[int, Any, Any]:
    if not isinstance(node, Mapping) or not {"feature", "low", "high"} <= node.keys():
        raise ModelError('a leaf is true or false, and a node has "feature", "low" and "high"')
    feature = circuit.literal(node["feature"])
    if feature < 0:
        raise ModelError(f"{feature} is not a feature from 1 to {circuit.dimension}")
    return feature, node["low"], node["high"]


def _gate(name: str, gate: Any) -> tuple[str, list[Any]]:
    match gate:
        case {"and": [*inputs]} | {"or": [*inputs]} if len(gate) == 1:
            return next(iter(gate)), inputs
        case {"not": single} if len(gate) == 1:
            return "not", [single]
    raise ModelError(f'gate {name!r} must be {{"and": […]}}, {{"or": […]}} or {{"not": …}}')


def _named(document: Mapping[str, Any], key: str) -> Mapping[str, Any]:
    named = document[key]
    if not isinstance(named, Mapping) or not all(isinstance(name, str) for name in named):
        raise ModelError(f'"{key}" must be an object that names each one')
    return named
