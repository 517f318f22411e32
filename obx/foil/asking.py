"""Asking a query of a model."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from obx.base.deadline import Deadline, Undecided
from obx.base.errors import DataError, ModelError, Problem, QueryError
from obx.base.files import StrPath
from obx.foil.boolean.model import BooleanModel, oracles_for_query
from obx.foil.boolean.spelling import read_partial
from obx.foil.boolean.structure import BooleanStructure
from obx.foil.engine.evaluation import Evaluator
from obx.foil.engine.methods import Progress
from obx.foil.engine.planner import QueryPlan, plan_answers, plan_truth
from obx.foil.engine.witnesses import SearchingEvaluator
from obx.foil.language.queries import FoilQuery, read_query
from obx.foil.results import Answers, Truth, spell_answer
from obx.foil.structure import Bindings, Partial, Structure

DEFAULT_TIMEOUT = 10.0


def ask(
    model: BooleanModel,
    query: StrPath,
    /,
    *,
    definitions: StrPath | None = None,
    timeout: float | None = DEFAULT_TIMEOUT,
    **bindings: Any,
) -> Answers | Truth:
    """The answers for the query's one unbound variable, or its truth if all are bound.

    `query` and `definitions` are text, or the `Path` of a file. A binding is a partial instance:
    "1_0", [1, None, 0] or {1: 1, 3: 0}.

    >>> from obx.foil.boolean.loading import load_boolean_model
    >>> either = load_boolean_model({"dimension": 2, "gates": {"g": {"or": [1, 2]}}, "output": "g"})
    >>> sorted(ask(either, "AXp(u, x)", u="11"))
    ['1_', '_1']
    >>> ask(either, "AllPos(x)", x="0_")
    <Truth false>
    """
    return ask_boolean(model, read_query(query, definitions), bindings, timeout)


def ask_boolean(
    model: BooleanModel, query: FoilQuery, given: Mapping[str, Any], timeout: float | None
) -> Answers | Truth:
    if not isinstance(model, BooleanModel):
        raise ModelError(
            f"this is a {type(model).__name__}, not a Boolean model; "
            "use obx.load_boolean_model first, or Explainer.ask"
        )
    structure = BooleanStructure(model.dimension, oracles_for_query(model))
    bindings = bind(query, given, lambda value, name: read_partial(value, model.dimension, name))
    return answer(structure, query, bindings, timeout)


def bind(
    query: FoilQuery, given: Mapping[str, Any], read: Callable[[Any, str], Partial]
) -> Bindings:
    """The values of the variables given, in the query's order, and of its constants."""
    query.check_given(given)
    bindings = {name: read(given[name], name) for name in query.variables if name in given}
    for name, (constant, place) in query.constants.items():
        try:
            value = constant if isinstance(constant, str) else dict(constant)
            bindings[name] = read(value, f"the constant at {place}")
        except DataError as error:
            raise QueryError(Problem(str(error), place)) from None
    return bindings


def answer(
    structure: Structure, query: FoilQuery, bindings: Bindings, timeout: float | None
) -> Answers | Truth:
    deadline = Deadline(timeout)
    evaluator = SearchingEvaluator(structure, deadline)
    unknown = next((name for name in query.variables if name not in bindings), None)
    if unknown is not None:
        planner = partial(_plan, evaluator, query, unknown, bindings)
        return Answers(unknown, evaluator, planner, timeout)
    try:
        with deadline.catching_ctrl_c():
            _check_fit(evaluator, bindings)
            steps, decide = plan_truth(evaluator, query, bindings)
            holds = decide()
            caveats = tuple(structure.caveats(deadline))
    except Undecided as undecided:
        return Truth(None, str(undecided))
    return Truth(holds, plan=(*steps, structure.method()), caveats=caveats)


def _plan(
    evaluator: Evaluator, query: FoilQuery, name: str, bindings: Bindings, progress: Progress
) -> QueryPlan:
    _check_fit(evaluator, bindings)
    return plan_answers(evaluator, query, name, bindings, progress)


def _check_fit(evaluator: Evaluator, bindings: Bindings) -> None:
    for value in bindings.values():
        if not evaluator.structure.fits(value, evaluator.deadline):
            raise QueryError(f"no instance fits {spell_answer(evaluator.structure.show(value))}")
