"""What may differ between two instances, when only some attributes or terms may change."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from obx.base.errors import QueryError
from obx.context.context import Context
from obx.space.attributes import Instance
from obx.space.followers import Follower
from obx.space.formulas import Formula
from obx.space.space import Space
from obx.space.valuesets import ValueSet


@dataclass(frozen=True)
class Freedom:
    """The `named` positions may change freely, and the `followers` only with them. A row's other
    code may go if it is among the `classes`, or fills in a named position."""

    named: tuple[int, ...]
    followers: Mapping[int, Follower]
    classes: frozenset[str]

    @staticmethod
    def of(context: Context, names: Sequence[str]) -> "Freedom":
        """The `names` are of attributes or terms."""
        named = tuple(sorted(context.read_attributes(names)))
        if not named:
            raise QueryError("name at least one attribute")
        return Freedom(named, context.followers_of(names), context.classes_under(names))

    @property
    def positions(self) -> tuple[int, ...]:
        return tuple(sorted([*self.named, *self.followers]))

    def beside(self, space: Space, row: Instance) -> list[Formula]:
        """What an instance must meet, to differ from the row only as it may."""
        released, kept = set[int](), set[int]()
        for iri, filled in space.filled_by_other_codes(row):
            may_go = iri in self.classes or not filled.isdisjoint(self.named)
            (released if may_go else kept).update(filled)
        held = set(range(len(row))).difference(self.positions, released) | kept
        pins = [space.within(position, ValueSet.of(row[position])) for position in sorted(held)]
        following = (own for position, own in self.followers.items() if position not in released)
        return [*pins, *(follower.beside(row) for follower in following)]
