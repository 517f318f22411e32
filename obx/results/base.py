"""The base classes of all results.

A result is a frozen dataclass. Its public fields are also those of its JSON, in the same order.
Fields that begin with an underscore serve its wording, and stay out of the JSON.

>>> from obx.results.blocks import Heading
>>> @frozen_result
... class Count(BaseResult):
...     rows: int
...
...     def _blocks(self):
...         yield Heading(f"There are {self.rows} rows.")
>>> Count(rows=3)
There are 3 rows.
>>> Count(rows=3, unsettled="the time limit passed").to_dict()
{'format': 1, 'rows': 3, 'caveats': [], 'unsettled': 'the time limit passed'}
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, TypeVar, dataclass_transform

from obx.base.errors import Caveat, UnknownVerdictError
from obx.results.blocks import Block
from obx.results.serialising import FORMAT, json_fields, json_value, only_with
from obx.results.text import as_text

# What a result comes to, in one word. A command's exit status follows from it.
Outcome = Literal["answered", "refuted", "unknown"]

T = TypeVar("T")


@dataclass_transform(frozen_default=True, eq_default=False, kw_only_default=True)
def frozen_result(kind: type[T]) -> type[T]:
    """Make a class a dataclass as results are: frozen, and printed by its own wording."""
    return dataclass(frozen=True, eq=False, repr=False, kw_only=True)(kind)


class Presentable(ABC):
    """A result or a part of one. It prints as text, and shows as HTML in a notebook."""

    def to_dict(self) -> dict[str, Any]:
        """The public fields as plain values, ready for `json.dumps`."""
        return json_fields(self)

    @abstractmethod
    def _blocks(self) -> Iterable[Block]:
        """The wording."""

    def __repr__(self) -> str:
        return as_text(self._blocks())

    def _repr_html_(self) -> str:
        from obx.results.html import as_html

        return as_html(self._blocks())


@frozen_result
class BaseResult(Presentable):
    """The answer to a question. Its `caveats` say what it leaves out or takes for granted. If the
    work is unfinished, `unsettled` says why."""

    format: ClassVar[int] = FORMAT
    caveats: tuple[Caveat, ...] = ()
    unsettled: str | None = None

    def to_dict(self) -> dict[str, Any]:
        """The public fields as plain values, ready for `json.dumps`."""
        own = json_fields(self, leaving_out=("caveats", "unsettled"))
        unfinished = {"unsettled": self.unsettled} if self.unsettled else {}
        return {"format": self.format, **own, "caveats": json_value(self.caveats), **unfinished}

    def _outcome(self) -> Outcome:
        return "answered"


@frozen_result
class MeasurableResult(BaseResult):
    """An answer that a model without proofs gets too. It is then `measured`: what it shows was
    replayed on the model, and finding nothing in so many `tries` proves nothing."""

    measured: bool = False
    tries: int | None = only_with("tries")

    def to_dict(self) -> dict[str, Any]:
        """The public fields as plain values, ready for `json.dumps`."""
        fields = super().to_dict()
        last = {name: fields.pop(name) for name in ("measured", "tries") if name in fields}
        return fields | last


class Fields(dict[str, Any]):
    """A part of a result's JSON, whose keys are also its attributes."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(name)
        return self[name]


def outcome_of_claim(holds: bool | None) -> Outcome:
    if holds is None:
        return "unknown"
    return "answered" if holds else "refuted"


def known_truth(verdict: bool | None, field: str, unsettled: str | None) -> bool:
    """A verdict as a Boolean. An unknown one must pass for neither yes nor no."""
    if verdict is None:
        cause = f", since {unsettled}" if unsettled else ""
        raise UnknownVerdictError(f"the answer is unknown{cause}; test `{field} is None` first")
    return verdict
