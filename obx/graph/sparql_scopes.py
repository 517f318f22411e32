"""Which variables of a basic graph pattern the rest of a SPARQL query can see.

A name alone does not tell: the branches of a UNION do not see each other, and a subquery, an EXISTS
and the right of a MINUS keep variables to themselves.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

from rdflib import BNode, Variable
from rdflib.plugins.sparql.parserutils import CompValue

from obx.base.errors import QueryError

_OPERANDS = ("p", "p1", "p2")
_EXISTS_TESTS = ("Builtin_EXISTS", "Builtin_NOTEXISTS")

_Names = frozenset[Any]


class _Scope(NamedTuple):
    """What the query around a node does with variables."""

    # Those whose values matter outside the node.
    visible: _Names = frozenset()
    # Those that an enclosing EXISTS gets from around it.
    given: _Names = frozenset()
    # Those that an EXISTS at this node would get.
    bound: _Names = frozenset()


def patterns_with_visible_variables(algebra: CompValue) -> Iterator[tuple[CompValue, _Names]]:
    """Each basic graph pattern, with the variables whose values matter outside it."""
    queue: list[tuple[Any, _Scope]] = [(algebra, _Scope())]
    for node, scope in queue:
        if isinstance(node, list | tuple):
            queue += ((item, scope) for item in node)
        elif not isinstance(node, CompValue):
            continue
        elif node.name == "BGP":
            yield node, scope.visible
        elif node.name in _EXISTS_TESTS:
            if node.graph.name == "GroupGraphPatternSub":
                raise QueryError(
                    "EXISTS works in FILTER and BIND only; BIND it to a variable first"
                )
            queue.append((node.graph, scope._replace(visible=scope.bound, given=scope.bound)))
        else:
            queue += _parts_with_scopes(node, scope)


def _parts_with_scopes(node: CompValue, scope: _Scope) -> Iterator[tuple[Any, _Scope]]:
    parts = _parts(node)
    operands = [parts[key] for key in _OPERANDS if key in parts]
    if operands:
        scope = scope._replace(bound=scope.given.union(variables(operands, binding=True)))
    for key, part in parts.items():
        if key in _OPERANDS:
            visible = _visible_outside(node, key, scope.visible, scope.given)
            yield part, scope._replace(visible=visible)
        else:
            yield part, scope


def _visible_outside(node: CompValue, operand: str, visible: _Names, given: _Names) -> _Names:
    """The variables that matter outside one operand of a node, given those outside the node."""
    if node.name == "Union":
        return visible
    if node.name == "Project":
        return frozenset(node.PV)
    if (node.name, operand) == ("Minus", "p2"):
        return given.union(variables(node.p1, binding=True))
    if node.name == "AggregateJoin" and any(aggregate.vars == "*" for aggregate in node.A):
        visible |= {name for name in variables(node.p, binding=True) if isinstance(name, Variable)}
    return visible.union(variables([part for key, part in _parts(node).items() if key != operand]))


def variables(algebra: Any, binding: bool = False) -> Iterator[Any]:
    """Each mention of a variable or a blank node that no subquery hides.

    With `binding`, only the mentions that may give it a value.
    """
    queue = [algebra]
    for node in queue:
        if isinstance(node, Variable | BNode):
            yield node
        elif isinstance(node, CompValue):
            parts = {"PV": node.PV} if node.name == "Project" else _parts(node)
            binds_nothing = ("expr", "p2") if node.name == "Minus" else ("expr",)
            queue += (part for key, part in parts.items() if not (binding and key in binds_nothing))
        elif isinstance(node, dict | list | tuple):
            queue += node


def _parts(node: CompValue) -> dict[str, Any]:
    # rdflib keeps the translation of an EXISTS in an attribute that hides the item.
    return {key: vars(node).get(key, item) for key, item in node.items() if key != "_vars"}
