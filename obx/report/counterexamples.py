"""The counterexamples that a report shows: a row of its table, wherever one will do."""

from dataclasses import replace

from obx.context.context import Context
from obx.explain.counterexamples import real_counterexample
from obx.explain.explanations import RowExplanations
from obx.explain.search import usable_terms
from obx.reasons.found import RowReasons
from obx.reasons.measuring import Guarantee
from obx.review.explained_table import ExplainedTable
from obx.space.attributes import Instance
from obx.space.formulas import Formula, all_of


def against_terms(table: ExplainedTable, found: RowExplanations) -> Instance | None:
    """What shows that a row's terms do not decide it."""
    if found.status != "needs_conditions":
        return found.counterexample
    terms = usable_terms(table.context, found.instance, table.options.for_proofs)
    real = _real(table.context, all_of(terms), found.predicted, found.instance)
    return real or found.counterexample


def with_real_exception(table: ExplainedTable, found: RowReasons) -> RowReasons:
    """Reasons are counted on the reference, which may lack an exception that the table has."""
    rule = found.rule
    if rule.guarantee.proved or rule.guarantee.is_real:
        return found
    real = _real(table.context, rule.formula, rule.predicted, found.instance)
    if real is None:
        return found
    return replace(found, rule=rule.with_guarantee(Guarantee(False, real, is_real=True)))


def _real(context: Context, formula: Formula, predicted: int, row: Instance) -> Instance | None:
    assert context.population is not None
    return real_counterexample(context, context.population.meets(formula), predicted, row)
