"""Containment of conjunctive queries, and the minimal form of a union of them.

For speed, queries are made of integers here. An argument is a variable if it is zero or more, and
else a constant. An atom is a predicate and two arguments; a class repeats its one argument.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from obx.base.deadline import Deadline

NumberedAtom = tuple[int, int, int]


class NumberedQuery(NamedTuple):
    answer: tuple[int, ...]
    atoms: tuple[NumberedAtom, ...]


def minimal_union(queries: Iterable[NumberedQuery], deadline: Deadline) -> list[NumberedQuery]:
    """An equivalent union in which no query contains another, and no atom can be dropped."""
    index = _PredicateTrie()

    def is_redundant(query: NumberedQuery) -> bool:
        others = (other for other in index.candidates_for(query) if other is not query)
        return any(contains(other, query, deadline) for other in others)

    kept = []
    for query in sorted(queries, key=lambda query: (len(query.atoms), query)):
        deadline.check()
        if not any(contains(other, query, deadline) for other in index.candidates_for(query)):
            core = _core(query, deadline)
            kept.append(core)
            index.add(core)
    # No two are equivalent by now, but a later query may still contain an earlier one.
    return [query for query in kept if not is_redundant(query)]


def contains(general: NumberedQuery, special: NumberedQuery, deadline: Deadline) -> bool:
    """Whether a homomorphism maps `general` into `special`, answer to answer."""
    image: dict[int, int] = {}
    for argument, target in zip(general.answer, special.answer, strict=True):
        if not _bind(image, argument, target):
            return False
    return _maps(list(general.atoms), special.atoms, image, deadline)


def _bind(image: dict[int, int], argument: int, target: int) -> bool:
    """Map the argument to the target, unless it is another constant or is mapped elsewhere."""
    if argument < 0:
        return argument == target
    return image.setdefault(argument, target) == target


def _maps(
    atoms: list[NumberedAtom],
    targets: tuple[NumberedAtom, ...],
    image: dict[int, int],
    deadline: Deadline,
) -> bool:
    """Whether `image` can be extended so that it maps every atom to one of the targets."""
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


def _core(query: NumberedQuery, deadline: Deadline) -> NumberedQuery:
    """The equivalent query from which no atom can be dropped."""
    for atom in reversed(query.atoms):
        rest = NumberedQuery(query.answer, tuple(other for other in query.atoms if other != atom))
        if any(other[0] == atom[0] for other in rest.atoms) and contains(query, rest, deadline):
            query = rest
    return query


class _PredicateTrie:
    """Queries by their predicates. One can contain another only if it uses no further predicate."""

    def __init__(self) -> None:
        self._queries: list[NumberedQuery] = []
        self._children: dict[int, _PredicateTrie] = {}

    def add(self, query: NumberedQuery) -> None:
        node = self
        for predicate in sorted({atom[0] for atom in query.atoms}):
            if predicate not in node._children:
                node._children[predicate] = _PredicateTrie()
            node = node._children[predicate]
        node._queries.append(query)

    def candidates_for(self, query: NumberedQuery) -> Iterator[NumberedQuery]:
        predicates = {atom[0] for atom in query.atoms}
        nodes = [self]
        for node in nodes:
            yield from node._queries
            nodes += [node._children[p] for p in predicates if p in node._children]
