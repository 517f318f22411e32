"""Containment of conjunctive queries, and the minimal form of a union of them.

Queries are numbered here, for speed: an argument is a variable if it is zero or more, and an atom
is a predicate with two arguments, a class having its one argument twice.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from obx.base.deadline import Deadline

Fact = tuple[int, int, int]


class Numbered(NamedTuple):
    answer: tuple[int, ...]
    atoms: tuple[Fact, ...]


def minimal_union(queries: Iterable[Numbered], deadline: Deadline) -> list[Numbered]:
    """An equivalent union in which no query contains another, and no atom can be dropped."""
    index = _PredicateTrie()
    kept = []
    for query in sorted(queries, key=lambda query: (len(query.atoms), query)):
        deadline.check()
        if not any(contains(other, query, deadline) for other in index.within(query)):
            kept.append(core := _core(query, deadline))
            index.add(core)
    # No two are equivalent by now, but a later query may still contain an earlier one.
    return [
        query
        for query in kept
        if not any(
            other is not query and contains(other, query, deadline) for other in index.within(query)
        )
    ]


def contains(general: Numbered, special: Numbered, deadline: Deadline) -> bool:
    """Whether `general` maps into `special`, answer to answer."""
    image: dict[int, int] = {}
    return all(
        _bind(image, argument, target)
        for argument, target in zip(general.answer, special.answer, strict=True)
    ) and _maps(list(general.atoms), special.atoms, image, deadline)


def _bind(image: dict[int, int], argument: int, target: int) -> bool:
    return target == (argument if argument < 0 else image.setdefault(argument, target))


def _maps(
    atoms: list[Fact], targets: tuple[Fact, ...], image: dict[int, int], deadline: Deadline
) -> bool:
    if not atoms:
        return True
    deadline.check()
    # An atom with a bound argument has the fewest places to go.
    atom = next((atom for atom in atoms if atom[1] in image or atom[2] in image), atoms[0])
    rest = [other for other in atoms if other is not atom]
    for target in targets:
        if target[0] == atom[0]:
            extended = image.copy()
            if (
                _bind(extended, atom[1], target[1])
                and _bind(extended, atom[2], target[2])
                and _maps(rest, targets, extended, deadline)
            ):
                return True
    return False


def _core(query: Numbered, deadline: Deadline) -> Numbered:
    for atom in reversed(query.atoms):
        rest = Numbered(query.answer, tuple(other for other in query.atoms if other != atom))
        if any(other[0] == atom[0] for other in rest.atoms) and contains(query, rest, deadline):
            query = rest
    return query


class _PredicateTrie:
    """Finds the queries that use only another's predicates; no others can contain it."""

    def __init__(self) -> None:
        self._queries: list[Numbered] = []
        self._children: dict[int, _PredicateTrie] = {}

    def add(self, query: Numbered) -> None:
        node = self
        for predicate in sorted({atom[0] for atom in query.atoms}):
            if predicate not in node._children:
                node._children[predicate] = _PredicateTrie()
            node = node._children[predicate]
        node._queries.append(query)

    def within(self, query: Numbered) -> Iterator[Numbered]:
        predicates = {atom[0] for atom in query.atoms}
        nodes = [self]
        for node in nodes:
            yield from node._queries
            nodes += [node._children[p] for p in predicates if p in node._children]
