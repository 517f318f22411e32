"""What every public result can do: print, show in a notebook, and become JSON."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any

from obx.base.errors import Caveat
from obx.explain.records import FORMAT
from obx.results.blocks import Block
from obx.results.text import as_text


class Presentable(ABC):
    @abstractmethod
    def to_dict(self) -> dict[str, Any]:
        """The result as plain values, ready for `json.dumps`."""

    @abstractmethod
    def _blocks(self) -> Iterable[Block]: ...

    def __repr__(self) -> str:
        return as_text(self._blocks())

    def _repr_html_(self) -> str:
        from obx.results.html import as_html

        return as_html(self._blocks())


class Fields(dict[str, Any]):
    """A part of a result's JSON, whose fields are also its attributes."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(name)
        return self[name]


def plain_fields(result: Presentable) -> dict[str, Any]:
    """A result's public fields, as JSON."""

    def plain(value: Any) -> Any:
        if isinstance(value, tuple):
            return list(map(plain, value))
        if isinstance(value, Presentable):
            return value.to_dict()
        return dict(vars(value)) if isinstance(value, Caveat) else value

    return {"format": FORMAT, **{n: plain(v) for n, v in vars(result).items() if n[0] != "_"}}


def known_truth(answer: bool | None, field: str) -> bool:
    """An unknown answer must pass for neither yes nor no."""
    if answer is None:
        raise ValueError(f"the answer is unknown; test `{field} is None` first")
    return answer
