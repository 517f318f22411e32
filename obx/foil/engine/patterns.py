"""Counting patterns on known values, and narrowing the values that an unknown may take."""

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
        """The partial instance of which every choice is a part, if there is one."""
        return ceiling_of(self.slots)


Scope = Mapping[str, Partial | Unknown]


def known(scope: Scope) -> dict[str, Partial]:
    return {name: value for name, value in scope.items() if isinstance(value, tuple)}


def shows_pattern(pattern: Pattern, columns: Mapping[str, Column]) -> list[bool]:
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
    plus = sum(shows_pattern(atom.plus, columns)) if atom.plus else 0
    minus = sum(shows_pattern(atom.minus, columns)) if atom.minus else 0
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
    """The values that the formula allows the variable at each feature, and the atoms settled.

    An atom is settled if every choice among those values meets it.
    """
    atoms = [atom for atom in necessary_atoms(formula) if name in atom.free]
    options, settled = _first_options(name, atoms, scope, structure)
    given = known(scope)
    for atom in atoms:
        pattern = atom.forbidden or atom.required
        if pattern is None or atom in settled or not atom.free - {name} <= given.keys():
            continue
        others = {other: given[other] for other in atom.free - {name}}
        showing = _options_showing(pattern, name, options, others)
        if atom.forbidden:
            for feature, values in showing.items():
                options[feature] = [value for value in options[feature] if value not in values]
            settled.append(atom)
        elif len(showing) == 1:
            # Some feature must show the pattern, and only this one can.
            feature, values = showing.popitem()
            options[feature] = values
            settled.append(atom)
    return options, settled


def _options_showing(
    pattern: Pattern, name: str, options: Sequence[Column], others: Mapping[str, Partial]
) -> dict[int, list[int | None]]:
    """By feature, the options of the variable `name` with which the feature shows the pattern."""
    # To test all options at once, lay them end to end, as if each were a feature.
    features = [feature for feature, values in enumerate(options) for _ in values]
    columns = {other: [partial[f] for f in features] for other, partial in others.items()}
    columns[name] = [value for values in options for value in values]
    showing: dict[int, list[int | None]] = {}
    for index, shows in enumerate(shows_pattern(pattern, columns)):
        if shows:
            showing.setdefault(features[index], []).append(columns[name][index])
    return showing


def _first_options(
    name: str, atoms: Sequence[AtMost], scope: Scope, structure: Structure
) -> tuple[list[Column], list[AtMost]]:
    """The options to start from, and the atoms that they settle.

    If an atom says that `name` ⊆ y, only the values of y are options. The structure is then not
    asked for all its values, which it may be unable to list.
    """
    subsuming: dict[str, AtMost] = {}
    for atom in atoms:
        other = _subsuming_variable(name, atom)
        if other is not None and other in scope:
            subsuming[other] = atom
    for other, atom in subsuming.items():
        if isinstance(partial := scope[other], tuple):
            return [(None,) if value is None else (None, value) for value in partial], [atom]
    for other in subsuming:
        if isinstance(unknown := scope[other], Unknown):
            return [tuple(dict.fromkeys((None, *slot))) for slot in unknown.slots], []
    return [(None, *structure.values(feature)) for feature in range(structure.dimension)], []


@lru_cache(maxsize=1024)
def _subsuming_variable(name: str, atom: AtMost) -> str | None:
    """The variable y, if the atom says that `name` ⊆ y."""
    return next((other for other in atom.free - {name} if atom == subsumed(name, other)), None)
