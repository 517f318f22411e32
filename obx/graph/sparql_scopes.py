"""Which variables of a basic graph pattern the rest of a SPARQL query can see.

A name alone does not tell: the branches of a UNION do not see each other, and a subquery, an EXISTS
and the right of a MINUS keep variables to themselves.
"""

from collections.abc import Iterator
from typing import Any

from rdflib import BNode, Variable
from rdflib.plugins.sparql.parserutils import CompValue

from obx.base.errors import QueryError

_OPERANDS = ("p", "p1", "p2")
_TESTS = ("Builtin_EXISTS", "Builtin_NOTEXISTS")

_Names = frozenset[Any]


def watched_patterns(algebra: CompValue) -> Iterator[tuple[CompValue, _Names]]:
    """Each basic graph pattern, with the variables whose values matter outside it."""
    nothing: _Names = frozenset()
    # `given` comes from around an EXISTS, and `bound` is what an EXISTS here would be given.
    queue: list[tuple[Any, _Names, _Names, _Names]] = [(algebra, nothing, nothing, nothing)]
    for node, watched, given, bound in queue:
        if isinstance(node, list | tuple):
            queue += ((item, watched, given, bound) for item in node)
        elif not isinstance(node, CompValue):
            continue
        elif node.name == "BGP":
            yield node, watched
        elif node.name in _TESTS:
            if node.graph.name == "GroupGraphPatternSub":
                raise QueryError(
                    "EXISTS works in FILTER and BIND only; BIND it to a variable first"
                )
            queue.append((node.graph, bound, bound, bound))
        else:
            parts = _parts(node)
            if operands := [parts[key] for key in _OPERANDS if key in parts]:
                bound = given.union(variables(operands, binding=True))
            for key, part in parts.items():
                seen = _watched_in(node, key, watched, given) if key in _OPERANDS else watched
                queue.append((part, seen, given, bound))


def _watched_in(node: CompValue, operand: str, watched: _Names, given: _Names) -> _Names:
    if node.name == "Union":
        return watched
    if node.name == "Project":
        return frozenset(node.PV)
    if (node.name, operand) == ("Minus", "p2"):
        return given.union(variables(node.p1, binding=True))
    if node.name == "AggregateJoin" and any(aggregate.vars == "*" for aggregate in node.A):
        watched |= {name for name in variables(node.p, binding=True) if isinstance(name, Variable)}
    return watched.union(variables([part for key, part in _parts(node).items() if key != operand]))


def variables(algebra: Any, binding: bool = False) -> Iterator[Any]:
    """Each mention of a variable or a blank node that shows outside; or each that may bind one."""
    queue = [algebra]
    for node in queue:
        if isinstance(node, Variable | BNode):
            yield node
        elif isinstance(node, CompValue):
            parts = {"PV": node.PV} if node.name == "Project" else _parts(node)
            silent = ("expr", "p2") if node.name == "Minus" else ("expr",)
            queue += (part for key, part in parts.items() if not (binding and key in silent))
        elif isinstance(node, dict | list | tuple):
            queue += node


def _parts(node: CompValue) -> dict[str, Any]:
    # rdflib keeps the translation of an EXISTS in an attribute that hides the item.
    return {key: vars(node).get(key, item) for key, item in node.items() if key != "_vars"}
