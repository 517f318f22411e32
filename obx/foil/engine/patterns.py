"""Patterns on known values, and what they leave possible for an unknown."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from obx.base.caching import cached_property
from obx.foil.formulas import AtMost, Formula, Pattern, necessary_atoms
from obx.foil.predicates import subsumed
from obx.foil.structure import Partial, Slot, Structure

Column = Sequence[int | None]


@dataclass(frozen=True, eq=False)
class Unknown:
    """A partial instance that a SAT solver chooses."""

    slots: Sequence[Slot]

    @cached_property
    def ceiling(self) -> Partial | None:
        return ceiling_of(self.slots)


Scope = Mapping[str, Partial | Unknown]


def known(scope: Scope) -> dict[str, Partial]:
    return {name: value for name, value in scope.items() if isinstance(value, tuple)}


def shown(pattern: Pattern, columns: Mapping[str, Column]) -> list[bool]:
    """For each feature, whether it shows the pattern."""
    tests = [
        [
            (a is not None and a == b) == wanted
            for a, b in zip(columns[left], columns[right], strict=True)
        ]
        for left, right, wanted in pattern
    ]
    return tests[0] if len(tests) == 1 else list(map(all, zip(*tests, strict=True)))


def count_holds(atom: AtMost, columns: Mapping[str, Column]) -> bool:
    plus = sum(shown(atom.plus, columns)) if atom.plus else 0
    minus = sum(shown(atom.minus, columns)) if atom.minus else 0
    return plus - minus <= atom.bound


def ceiling_of(options: Iterable[Iterable[int | None]]) -> Partial | None:
    """The least partial instance that subsumes every choice among the options, if there is one."""
    ceiling = []
    for values in options:
        top = None
        for value in values:
            if value is not None:
                if top is not None:
                    return None
                top = value
        ceiling.append(top)
    return tuple(ceiling)


def narrowed(
    name: str, formula: Formula, scope: Scope, structure: Structure
) -> tuple[list[Column], list[AtMost]]:
    """The values that the formula leaves to each feature, and the atoms that these settle."""
    atoms = [atom for atom in necessary_atoms(formula) if name in atom.free]
    options, settled = _confined(name, atoms, scope, structure)
    given = known(scope)
    for atom in atoms:
        pattern = atom.forbidden or (atom.minus if (atom.plus, atom.bound) == (None, -1) else None)
        if pattern is None or atom in settled or not atom.free - {name} <= given.keys():
            continue
        features = [feature for feature, values in enumerate(options) for _ in values]
        columns = {other: [given[other][f] for f in features] for other in atom.free - {name}}
        columns[name] = [value for values in options for value in values]
        showing: dict[int, list[int | None]] = {}
        for index, shows in enumerate(shown(pattern, columns)):
            if shows:
                showing.setdefault(features[index], []).append(columns[name][index])
        if atom.forbidden:
            for feature, values in showing.items():
                options[feature] = [value for value in options[feature] if value not in values]
            settled.append(atom)
        elif len(showing) == 1:
            # Some feature must show the pattern, and only this one can.
            feature, options[feature] = showing.popitem()
            settled.append(atom)
    return options, settled


def _confined(
    name: str, atoms: Sequence[AtMost], scope: Scope, structure: Structure
) -> tuple[list[Column], list[AtMost]]:
    """Below another variable only its values are possible, and the structure need list no more."""
    above = {other: atom for atom in atoms if (other := _above(name, atom)) and other in scope}
    for other, atom in above.items():
        if isinstance(value := scope[other], tuple):
            return [(None,) if v is None else (None, v) for v in value], [atom]
    for other in above:
        if isinstance(value := scope[other], Unknown):
            return [tuple(dict.fromkeys((None, *slot))) for slot in value.slots], []
    return [(None, *structure.values(feature)) for feature in range(structure.dimension)], []


@lru_cache(maxsize=1024)
def _above(name: str, atom: AtMost) -> str | None:
    return next((other for other in atom.free - {name} if atom == subsumed(name, other)), None)
