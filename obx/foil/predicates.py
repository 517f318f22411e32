"""The relations, and direct forms of the library's atomic predicates, as counts of features.

The standard library defines these predicates with quantifiers. The tests prove each direct form
equal to that definition in every dimension.
"""

from collections.abc import Callable

from obx.foil.formulas import (
    AtMost,
    FeatureTest,
    Formula,
    Pattern,
    Reach,
    all_of,
    conjuncts,
    defined,
    negation,
    pattern,
    same,
)


def nowhere(*tests: FeatureTest) -> AtMost:
    return AtMost(pattern(*tests), None, 0)


def _exactly_once(*tests: FeatureTest) -> Formula:
    return all_of([AtMost(pattern(*tests), None, 1), negation(nowhere(*tests))])


def subsumed(x: str, y: str) -> AtMost:
    return nowhere(defined(x), same(x, y, False))


def strictly_subsumed(x: str, y: str) -> Formula:
    return all_of([subsumed(x, y), negation(subsumed(y, x))])


def equal(x: str, y: str) -> Formula:
    return all_of([subsumed(x, y), subsumed(y, x)])


def no_larger(x: str | int, y: str | int, slack: int = 0) -> AtMost:
    """The size of x is at most that of y plus `slack`; a number stands for a size."""
    plus: Pattern | None = None
    minus: Pattern | None = None
    bound = slack
    if isinstance(x, int):
        bound -= x
    else:
        plus = (defined(x),)
    if isinstance(y, int):
        bound += y
    else:
        minus = (defined(y),)
    return AtMost(plus, minus, bound)


def full(x: str) -> AtMost:
    return nowhere(defined(x, False))


def single(x: str) -> Formula:
    return _exactly_once(defined(x))


def is_guarded(name: str, condition: Formula) -> bool:
    """Whether the condition says that the variable has exactly one defined feature."""
    return all(part in conjuncts(condition) for part in conjuncts(single(name)))


def _predecessor(x: str, y: str) -> Formula:
    return all_of([subsumed(x, y), _exactly_once(defined(y), defined(x, False))])


def _level_up(x: str, y: str) -> Formula:
    return all_of([no_larger(x, y, -1), no_larger(y, x, 1)])


def _greatest_lower_bound(x: str, y: str, z: str) -> Formula:
    return all_of([subsumed(z, x), subsumed(z, y), nowhere(same(x, y), defined(z, False))])


def _no_farther(x: str, y: str, z: str) -> Formula:
    distances = AtMost((same(x, y, False),), (same(x, z, False),), 0)
    return all_of([full(x), full(y), full(z), distances])


def _disjoint(x: str, y: str) -> Formula:
    return nowhere(defined(x), defined(y))


def _add(x: str, y: str, z: str) -> Formula:
    covered = nowhere(defined(z), defined(x, False), defined(y, False))
    return all_of([single(y), subsumed(x, z), subsumed(y, z), _disjoint(x, y), covered])


def _same_features(x: str, y: str) -> Formula:
    return all_of([nowhere(defined(x), defined(y, False)), nowhere(defined(y), defined(x, False))])


def subsumed_outside(mask: str, x: str, y: str) -> Formula:
    """x ⊆ y, at the features that `mask` leaves undefined."""
    return nowhere(defined(mask, False), defined(x), same(x, y, False))


DIRECT_FORMS: dict[str, Callable[..., Formula]] = {
    "Full": full,
    "Undef": lambda x: nowhere(defined(x)),
    "Single": single,
    "Pr": _predecessor,
    "LU": _level_up,
    "GLB": _greatest_lower_bound,
    "LEH": _no_farther,
    "Add": _add,
    "MaxRel": _same_features,
    "Disjoint": _disjoint,
    "SubsumedOutside": subsumed_outside,
}

MODEL_PREDICATES: dict[str, Callable[[str], Formula]] = {
    "AllPos": lambda x: Reach(x, positive=False, wanted=False),
    "AllNeg": lambda x: Reach(x, positive=True, wanted=False),
    "Pos": lambda x: all_of([full(x), Reach(x, positive=False, wanted=False)]),
}
