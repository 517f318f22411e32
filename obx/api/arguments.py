"""From the names and labels that users pass to positions."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from obx.base.deadline import Deadline
from obx.base.errors import DataError, QueryError, did_you_mean
from obx.explain.context import Context
from obx.explain.finding import Options
from obx.space.attributes import Attribute
from obx.space.space import Space
from obx.space.spelling import spell_value
from obx.spec.vocabulary import TermKind
from obx.tables.rows import read_key

Names = str | Iterable[str] | None


def positions_of(space: Space, names: Names) -> frozenset[int]:
    found = set()
    for name in [names] if isinstance(names, str) else () if names is None else names:
        if name not in space.positions:
            raise QueryError(f"unknown attribute {name}{did_you_mean(str(name), space.positions)}")
        found.add(space.positions[name])
    return frozenset(found)


def class_of(context: Context, label: object) -> int:
    """A class by the model's own label, or by that label as text."""
    classes = context.model.classes
    try:
        return read_key(Attribute.categorical("class", classes), label)
    except DataError:
        known = ", ".join(map(spell_value, classes))
        raise QueryError(f"the model has no class {label}; it has {known}") from None


def options_of(context: Context, limit: int | None, terms: TermKind, exclude: Names) -> Options:
    if limit is not None and (not hasattr(limit, "__index__") or limit < 1):
        raise QueryError(f"limit is a whole number from 1, or None for all, not {limit}")
    context.vocabulary.terms(terms)
    return Options(limit, terms, positions_of(context.space, exclude))


def require_count(name: str, count: int) -> None:
    if not hasattr(count, "__index__") or count < 1:
        raise QueryError(f"{name} is a whole number from 1, not {count}")


@contextmanager
def stopping(timeout: float | None) -> Iterator[Deadline]:
    deadline = Deadline(timeout)
    with deadline.catching_ctrl_c():
        yield deadline
