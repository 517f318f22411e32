"""What a model says of its columns. A coded attribute takes its domain and spellings from that."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from obx.space.attributes import Value


@dataclass(frozen=True)
class ModelColumns:
    """`trained` has each column's name, with the values that the model looks up in it. It refuses
    any other value of a column that is `closed`. Where it does not say, the data's `spellings`
    show how it is given a column's codes."""

    trained: Mapping[str, Collection[Value]] = field(default_factory=dict)
    closed: Collection[str] = ()
    spellings: Mapping[str, Collection[Value]] = field(default_factory=dict)

    def joined(self, other: "ModelColumns") -> "ModelColumns":
        """What serves both models."""
        trained = {
            name: {*self.trained.get(name, ()), *other.trained.get(name, ())}
            for name in {**self.trained, **other.trained}
        }
        closed = {*self.closed, *other.closed}
        return ModelColumns(trained, closed, {**other.spellings, **self.spellings})
