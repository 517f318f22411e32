"""From the names and labels that users pass to positions."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from obx.base.deadline import Deadline, Undecided
from obx.base.errors import DataError, QueryError, did_you_mean
from obx.base.waiting import waiting
from obx.context.context import Context
from obx.explain.search import ExplainOptions
from obx.space.attributes import Attribute
from obx.space.formulas import ALWAYS, Formula, all_of
from obx.space.space import Space
from obx.space.spelling import spell_value
from obx.spec.queries import parse_query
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


def options_of(
    context: Context, limit: int | None, terms: TermKind, exclude: Names
) -> ExplainOptions:
    if limit is not None and (not hasattr(limit, "__index__") or limit < 1):
        raise QueryError(f"limit is a whole number from 1, or None for all, not {limit}")
    context.vocabulary.terms(terms)
    return ExplainOptions(limit, terms, positions_of(context.space, exclude))


def formula_of(context: Context, where: str | None, deadline: Deadline) -> Formula:
    """The instances that meet a query; there must be some."""
    if where is None:
        return ALWAYS
    instances, query = context.prover().instances, parse_query(where, context.vocabulary)

    def is_met(formula: Formula) -> bool:
        return instances.find([formula], deadline) is not None

    try:
        formula = all_of(part for _, part in query.unfolded(context.spec, is_met, deadline))
        if is_met(formula):
            return formula
    except Undecided as undecided:
        raise QueryError(f"cannot tell which instances meet {where}: {undecided}") from None
    raise QueryError(f"no possible instance meets {where}")


def require_count(name: str, count: int) -> None:
    if not hasattr(count, "__index__") or count < 1:
        raise QueryError(f"{name} is a whole number from 1, not {count}")


@contextmanager
def stopping(timeout: float | None) -> Iterator[Deadline]:
    deadline = Deadline(timeout)
    with deadline.catching_ctrl_c(), waiting("Searching; Ctrl-C gives what is proved so far"):
        yield deadline
