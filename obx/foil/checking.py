"""Questions about a query itself, which need no model."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from obx.base.deadline import Deadline, Undecided
from obx.base.errors import Problem, QueryError
from obx.base.files import StrPath
from obx.foil.asking import DEFAULT_TIMEOUT
from obx.foil.boolean.spelling import spelled
from obx.foil.engine.validity import example_of, order_violations
from obx.foil.formulas import Formula, Minimal, is_atomic, negation
from obx.foil.language.queries import FoilQuery, read_query
from obx.foil.layers import COSTS, Layer, layer_of
from obx.foil.results import Truth, result_json
from obx.results.base import BaseResult, Outcome
from obx.results.blocks import Block, Code


@dataclass(frozen=True, repr=False)
class QueryReport(BaseResult):
    """A query's cheapest `layer`, and for each cheaper one, what keeps the query out of it.

    If the query is a `min` with an atomic order, `order` is whether that is a strict partial order.
    """

    layer: Layer
    obstacles: dict[Layer, Problem]
    order: Truth | None

    @property
    def cost(self) -> str:
        """The complexity of a fixed query, where AllPos and AllNeg take polynomial time."""
        return COSTS[self.layer]

    def to_dict(self) -> dict[str, Any]:
        own = {
            "layer": self.layer,
            "cost": self.cost,
            "obstacles": {layer: str(problem) for layer, problem in self.obstacles.items()},
            "order": self.order,
        }
        return result_json(self, own)

    def __str__(self) -> str:
        lines = [f"layer: {self.layer}", f"cost: {self.cost}"]
        lines += [f"not {layer}: {problem}" for layer, problem in self.obstacles.items()]
        if self.order is not None:
            lines.append(f"strict partial order: {self.order}")
        return "\n".join(lines)

    def __repr__(self) -> str:
        return f"<QueryReport {self.layer}: {self.cost}>"

    def _blocks(self) -> Iterable[Block]:
        yield Code(str(self))

    def _outcome(self) -> Outcome:
        return "answered" if self.order is None else self.order._outcome()


def check_query(
    query: StrPath, *, definitions: StrPath | None = None, timeout: float | None = DEFAULT_TIMEOUT
) -> QueryReport:
    """Tell a query's layer and cost.

    >>> check_query("exists x (AllPos(x) and x <= u)").layer
    'quantified'
    """
    return report_on(read_query(query, definitions), timeout)


def check_validity(
    formula: StrPath, *, definitions: StrPath | None = None, timeout: float | None = DEFAULT_TIMEOUT
) -> Truth:
    """Whether an atomic formula holds in every dimension, for all values of its free variables.

    >>> check_validity("x ⪯ y → x ⊆ y").holds
    False
    """
    query = _checkable(read_query(formula, definitions))

    def refute(deadline: Deadline) -> Truth | None:
        example = _spelled_example(query.variables, negation(query.formula), deadline)
        if example is None:
            return None
        dimension, values = example
        reason = f"it fails in dimension {dimension}{_with_values(values)}"
        return Truth(False, reason, values)

    return _unless_refuted(refute, timeout)


def check_order(
    order: StrPath, *, definitions: StrPath | None = None, timeout: float | None = DEFAULT_TIMEOUT
) -> Truth:
    """Whether "y comes before z" is a strict partial order, in every dimension and for all values
    of its other variables.

    >>> check_order("y ⊂ z").holds, check_order("y ⊆ z").holds
    (True, False)
    """
    query = _checkable(read_query(order, definitions))
    if not {"y", "z"} <= set(query.variables):
        raise QueryError("an order says when y comes before z, so it must mention both")
    return _is_order(query.formula, "y", "z", timeout)


def report_on(query: FoilQuery, timeout: float | None) -> QueryReport:
    formula = query.formula
    order = None
    if isinstance(formula, Minimal) and is_atomic(formula.order):
        order = _is_order(formula.order, formula.rival, formula.name, timeout)
    is_proved_order = order is not None and order.holds is True
    layer, obstacles = layer_of(formula, is_proved_order)
    unsettled = None if order is None else order.unsettled
    return QueryReport(layer, obstacles, order, unsettled=unsettled)


def _is_order(order: Formula, before: str, after: str, timeout: float | None) -> Truth:
    parameters = sorted(order.free - {before, after})

    def refute(deadline: Deadline) -> Truth | None:
        for violation in order_violations(order, before, after):
            example = _spelled_example([*violation.names, *parameters], violation.formula, deadline)
            if example is None:
                continue
            _, values = example
            chain = [values.pop(name) for name in violation.names]
            shown = [partial or "the empty instance" for partial in chain]
            reason = violation.template.format(*shown) + _with_values(values)
            numbered = {str(number): partial for number, partial in enumerate(chain, 1)}
            return Truth(False, reason, numbered | values)
        return None

    return _unless_refuted(refute, timeout)


def _unless_refuted(refute: Callable[[Deadline], Truth | None], timeout: float | None) -> Truth:
    deadline = Deadline(timeout)
    try:
        with deadline.catching_ctrl_c():
            refutation = refute(deadline)
    except Undecided as undecided:
        return Truth(None, str(undecided))
    return Truth(True) if refutation is None else refutation


def _spelled_example(
    names: Sequence[str], formula: Formula, deadline: Deadline
) -> tuple[int, dict[str, str]] | None:
    example = example_of(names, formula, deadline)
    if example is None:
        return None
    dimension, values = example
    return dimension, {name: spelled(value) for name, value in values.items()}


def _with_values(values: dict[str, str]) -> str:
    assignments = ", ".join(f"{name} = {value}" for name, value in values.items() if value)
    return f", with {assignments}" if assignments else ""


def _checkable(query: FoilQuery) -> FoilQuery:
    """Refuse a query that cannot be checked for all dimensions at once."""
    _, obstacles = layer_of(query.formula)
    if obstacle := obstacles.get("atomic"):
        message = "this asks about the model, and only atomic formulas can be checked"
        raise QueryError(Problem(message, obstacle.place))
    for _, place in query.constants.values():
        message = "a constant has one dimension, and this check is for all; use a variable"
        raise QueryError(Problem(message, place))
    return query
