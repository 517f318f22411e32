"""An attribute whose cell lists codes, as the attributes that stand for it in an instance.

Each code that the model has a column for is a **flag**: an attribute that is 0 or 1. Those codes
are the set's domain, and proofs range over them. A real row may list **other codes** too. They are
kept as the bits of a few integer attributes, which the model never reads.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from obx.base.caching import cached_property
from obx.base.errors import Caveat
from obx.solvers.bit_sets import bit_set, members
from obx.space.attributes import Attribute, Flag, Instance
from obx.space.codes import Codes
from obx.space.formulas import NEVER, Formula, OtherCodes, Within
from obx.space.valuesets import ValueSet

# An integer attribute stays within the range of a float64, so it holds no more bits than this.
_BITS = 1000
_PREFIX_SIGNS = "_=."

_OFF_OR_ON, _ON = ValueSet.between(0, 1), ValueSet.of(1)


def flag_attribute(set_name: str, codes: Codes, number: int, shown_set: str | None) -> Attribute:
    code = codes.all[number]
    flag = Flag(set_name, code.id, code.iri, shown_set)
    name = f"{set_name}={code.id}"
    return Attribute(name, "categorical", _OFF_OR_ON, (0, 1), label=code.label, flag=flag)


def other_codes_attributes(set_name: str, codes: Codes) -> list[Attribute]:
    widths = (min(_BITS, len(codes) - start) for start in range(0, len(codes), _BITS))
    return [
        Attribute.integer(f"{set_name} (others {index})", 0, 2**width - 1)
        for index, width in enumerate(widths)
    ]


def column_meanings(set_name: str, codes: Codes, column: str) -> tuple[int, ...]:
    """The codes that a 0/1 column of this name may stand for. It may have the set's as a prefix."""
    prefixes = tuple(set_name + sign for sign in _PREFIX_SIGNS)
    prefixed = codes.meanings(column[len(set_name) + 1 :]) if column.startswith(prefixes) else ()
    return prefixed or codes.meanings(column)


@dataclass(frozen=True, eq=False)
class CodeSet:
    """`flags` has the position of each code of the domain, by its number. The other codes are at
    the positions `others`. If the columns were filled in up the hierarchy, `filling` has for each
    code the flagged ones above it."""

    name: str
    label: str | None
    codes: Codes
    flags: Mapping[int, int]
    others: range
    filling: Mapping[int, Sequence[int]] = field(default_factory=dict)

    @property
    def title(self) -> str:
        return self.label or self.name

    @cached_property
    def positions(self) -> frozenset[int]:
        """Those of the flags."""
        return frozenset(self.flags.values())

    def filled(self, listed: Collection[int]) -> frozenset[int]:
        return frozenset(listed).union(*(self.filling.get(number, ()) for number in listed))

    def keys_of(self, listed: Iterable[int]) -> dict[int, int]:
        """By position, the keys that are not zero in an instance that lists these codes."""
        keys: dict[int, int] = {}
        for number in listed:
            position = self.flags.get(number)
            if position is None:
                position = self.others[number // _BITS]
                keys[position] = keys.get(position, 0) | 1 << number % _BITS
            else:
                keys[position] = 1
        return keys

    def listed(self, instance: Instance) -> list[int]:
        """An other code goes with the flags that it fills in, as when a plan unsets one."""
        flagged = {number for number, position in self.flags.items() if instance[position]}
        others = self.other_codes(instance)
        kept = (number for number in others if flagged.issuperset(self.filling.get(number, ())))
        return sorted([*flagged, *kept])

    def other_codes(self, instance: Instance) -> list[int]:
        return [
            index * _BITS + bit
            for index, position in enumerate(self.others)
            for bit in members(instance[position])
        ]

    def ids(self, instance: Instance) -> list[str]:
        return [self.codes.all[number].id for number in self.listed(instance)]

    def lists(self, number: int) -> Formula:
        """The instances that list this very code."""
        if number in self.flags:
            return Within(self.flags[number], _ON, _OFF_OR_ON)
        return self.lists_others([number])

    def lists_others(self, among: Iterable[int], count: int = 1) -> Formula:
        """The rows that list at least so many of these codes, the flagged ones aside."""
        others = [number for number in among if number not in self.flags]
        bits: dict[int, list[int]] = {}
        for number in others:
            bits.setdefault(self.others[number // _BITS], []).append(number % _BITS)
        masks = tuple((position, bit_set(own)) for position, own in sorted(bits.items()))
        return OtherCodes(masks, count) if len(others) >= count else NEVER

    def caveats(self) -> Iterator[Caveat]:
        if len(self.flags) < len(self.codes):
            read = f"{len(self.flags):,} codes" if len(self.flags) != 1 else "one code"
            yield Caveat(
                "codes",
                f"{self.title} ranges over the {read} that the model has columns for; no other "
                "code gives a term",
            )
