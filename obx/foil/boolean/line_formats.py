"""The line formats: DIMACS CNF and DNF, and the d-DNNF that c2d and d4 write."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain

from obx.base.errors import LimitError, ModelError, Place, Problem
from obx.foil.boolean.circuits import Circuit
from obx.foil.boolean.graphs import in_order
from obx.foil.boolean.model import BooleanModel, from_clauses, from_ddnnf

MAX_LINES = 500_000

_NUMBER = re.compile(r"[-+]?[0-9]{1,18}")

Line = tuple[Place, list[str]]


def read_lines(text: str, source: str, dimension: int | None) -> BooleanModel:
    """`dimension` is for d4's format, which does not state one."""
    if text.count("\n") > MAX_LINES:
        raise LimitError(f"it has more than the limit of {MAX_LINES:,} lines")
    lines: list[Line] = []
    for number, line in enumerate(text.lower().split("\n"), 1):
        words = line.split()
        is_blank_or_comment = not words or words[0].startswith("c")
        if not is_blank_or_comment:
            lines.append((Place(source, number, 1), words))
    first_words = lines[0][1] if lines else []
    match first_words:
        case ["p", *_]:
            return _read_dimacs(lines)
        case ["nnf", *_]:
            return _read_c2d(lines)
        case ["o" | "a" | "t" | "f", *_]:
            return _read_d4(lines, dimension)
    raise ModelError(
        "it is not a Boolean model: expected a JSON object, 'p cnf', 'p dnf', 'nnf' or a d4 node; "
        "any other model needs a specification"
    )


def _read_dimacs(lines: Sequence[Line]) -> BooleanModel:
    place, header = lines[0]
    with _at(place):
        if len(header) != 4 or header[1] not in ("cnf", "dnf"):
            raise ModelError("the header is 'p cnf FEATURES CLAUSES' or 'p dnf FEATURES TERMS'")
        dimension, count = _numbers(header[2:])
        circuit = Circuit(dimension)
    # A DNF is read as the CNF of its negation.
    sign = -1 if header[1] == "dnf" else 1
    clauses: list[list[int]] = [[]]
    for place, words in lines[1:]:
        # SATLIB's files end this way.
        if words == ["%"]:
            break
        with _at(place):
            for number in _numbers(words):
                if number:
                    clauses[-1].append(sign * circuit.literal(number))
                else:
                    clauses.append([])
    if not clauses[-1]:
        clauses.pop()
    if len(clauses) != count:
        message = f"the header promises {count}, each ending in 0, but there are {len(clauses)}"
        raise ModelError(Problem(message, lines[0][0]))
    return from_clauses(circuit, clauses, negated=sign < 0)


def _read_c2d(lines: Sequence[Line]) -> BooleanModel:
    place, header = lines[0]
    with _at(place):
        if len(header) != 4:
            raise ModelError("the header is 'nnf NODES EDGES FEATURES'")
        count, _, dimension = _numbers(header[1:])
        if count != len(lines) - 1 or not count:
            raise ModelError(f"the header promises {count} nodes, but there are {len(lines) - 1}")
        circuit = Circuit(dimension)
    wires: list[int] = []
    for place, (kind, *words) in lines[1:]:
        with _at(place):
            match kind, _numbers(words):
                case "l", [literal]:
                    wires.append(circuit.literal(literal))
                case ("a", [size, *inputs]) | ("o", [_, size, *inputs]) if size == len(inputs):
                    if not all(0 <= node < len(wires) for node in inputs):
                        raise ModelError("an input must be an earlier node, counted from 0")
                    join = circuit.all_of if kind == "a" else circuit.any_of
                    wires.append(join([wires[node] for node in inputs]))
                case _:
                    raise ModelError("expected 'L literal', 'A count …' or 'O feature count …'")
    return from_ddnnf(circuit, wires[-1])


def _read_d4(lines: Sequence[Line], dimension: int | None) -> BooleanModel:
    """A node is or, and, true or false. An arc conjoins a child with some literals."""
    kinds: dict[int, str] = {}
    arcs: dict[int, list[tuple[int, list[int]]]] = {}
    for place, words in lines:
        with _at(place):
            kind = words[0] if words[0] in ("o", "a", "t", "f") else None
            match _numbers(words[1:] if kind else words):
                case [node, 0] if kind and node not in kinds:
                    kinds[node] = kind
                    arcs[node] = []
                case [node, child, *literals, 0] if not kind and kinds.get(node) in ("o", "a"):
                    arcs[node].append((child, literals))
                case _:
                    raise ModelError(
                        "expected a new node such as 'o 1 0', "
                        "or an arc from an earlier o or a node such as '1 2 -3 0'"
                    )
    if dimension is None:
        dimension = 0
        for _, literals in chain.from_iterable(arcs.values()):
            dimension = max([dimension, *map(abs, literals)])
    circuit = Circuit(dimension)
    wires: dict[int, int] = {}
    children = {node: [child for child, _ in own] for node, own in arcs.items()}
    for node in in_order(children):
        inputs = [
            circuit.all_of([*map(circuit.literal, literals), wires[child]])
            for child, literals in arcs[node]
        ]
        # True is an ∧ of nothing, and false is an ∨ of nothing.
        join = circuit.all_of if kinds[node] in ("a", "t") else circuit.any_of
        wires[node] = join(inputs)
    if 1 not in wires:
        raise ModelError("there is no node 1, which is the root")
    return from_ddnnf(circuit, wires[1])


def _numbers(words: Sequence[str]) -> list[int]:
    for word in words:
        if not _NUMBER.fullmatch(word):
            raise ModelError(f"expected a whole number, not {word[:40]!r}")
    return list(map(int, words))


@contextmanager
def _at(place: Place) -> Iterator[None]:
    try:
        yield
    except ModelError as error:
        raise ModelError(Problem(str(error), place)) from None
