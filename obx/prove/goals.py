"""From a set of classes to the comparisons of scores that one of them needs."""

from collections.abc import Collection

# Pairs (winner, loser) of classes that must all hold at once.
Race = tuple[tuple[int, int], ...]


def races(classes: Collection[int], count: int) -> list[Race]:
    """An instance gets one of the classes if, and only if, it wins one of these races.

    Escaping a class takes one rival that beats it. Reaching a class takes beating every rival.
    """
    outside = [other for other in range(count) if other not in classes]
    return [tuple((winner, loser) for loser in outside) for winner in sorted(classes)]
