"""A query that narrows a question to some instances."""

from obx.base.deadline import Deadline, Undecided
from obx.base.errors import QueryError
from obx.context.context import Context
from obx.prove.instances import InstanceSolver
from obx.space.formulas import ALWAYS, Formula, all_of
from obx.spec.queries import parse_query


def formula_of(context: Context, where: str | None, deadline: Deadline) -> Formula:
    """The instances that meet the query; there must be some."""
    if where is None:
        return ALWAYS
    instances = InstanceSolver(context.space)
    query = parse_query(where, context.vocabulary)

    def is_met(formula: Formula) -> bool:
        return instances.find([formula], deadline) is not None

    try:
        formula = all_of(part for _, part in query.unfolded(context.spec, is_met, deadline))
        if is_met(formula):
            return formula
    except Undecided as undecided:
        raise QueryError(f"cannot tell which instances meet {where}: {undecided}") from None
    raise QueryError(f"no possible instance meets {where}")


def where_phrase(where: str | None) -> str:
    return f" where {where}" if where else ""
