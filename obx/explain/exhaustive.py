"""Best explanations by trying every subset of the row's terms (the paper's Theorem 2).

It is the readable twin of the lattice search. Each subset of the saturated chase is a query; it is
rewritten, unfolded to a formula, and tested on the model. The weak explanations are then compared
with each other by SAT.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

from obx.base.deadline import Deadline, Undecided
from obx.base.errors import LimitError
from obx.context.context import Context
from obx.explain.explanations import RowExplanations, Status
from obx.explain.options import ExplainOptions
from obx.explain.search import explain, ranked, usable_terms
from obx.ontology.query.queries import query_of_terms
from obx.ontology.terms import Term, absent_class
from obx.prove.instances import InstanceSolver
from obx.space.attributes import Instance
from obx.space.formulas import Formula, all_of, conjuncts, negation
from obx.spec.conjunctions import Conjunction
from obx.spec.unfolding import Unfolder

MAX_EXHAUSTIVE_TERMS = 20


def explain_exhaustively(
    context: Context,
    instance: Instance,
    predicted: int,
    options: ExplainOptions,
    deadline: Deadline,
) -> RowExplanations:
    weak: list[Conjunction] = []
    try:
        weak += _weak_explanations(context, instance, predicted, options, deadline)
        best = _most_general(weak, InstanceSolver(context.space), deadline)
    except Undecided as undecided:
        proved = ranked(context, weak)[: options.limit]
        status: Status = "explained" if weak else "unknown"
        return RowExplanations(instance, predicted, status, False, proved, unsettled=str(undecided))
    if not best:
        # Conditions on raw attributes are no part of this algorithm.
        return explain(context, instance, predicted, options, deadline)
    listed = ranked(context, best)[: options.limit]
    return RowExplanations(instance, predicted, "explained", len(listed) == len(best), listed)


def _weak_explanations(
    context: Context,
    instance: Instance,
    predicted: int,
    options: ExplainOptions,
    deadline: Deadline,
) -> Iterator[Conjunction]:
    """Smallest first. A superset of one has no more certain answers, so it is passed over."""
    terms = list(usable_terms(context, instance, options).values())
    if len(terms) > MAX_EXHAUSTIVE_TERMS:
        raise LimitError(
            f"the row has {len(terms)} terms, and the exhaustive method takes at most "
            f"{MAX_EXHAUSTIVE_TERMS}; use the default method"
        )
    prover, unfolder = context.prover(), Unfolder(context.spec)

    def is_met(formula: Formula) -> bool:
        return prover.instances.find([formula], deadline) is not None

    found: list[set[Term]] = []
    for size in range(len(terms) + 1):
        for subset in combinations(terms, size):
            deadline.check()
            if not any(smaller.issubset(subset) for smaller in found):
                absences = [term for term in subset if absent_class(term)]
                query = query_of_terms([term for term in subset if term not in absences])
                answers = unfolder.certain_answers(query, is_met, deadline)
                formula = all_of([answers, *map(context.vocabulary.formula, absences)])
                parts = conjuncts(formula)
                if prover.find(parts, prover.other_classes(predicted), deadline, instance) is None:
                    found.append(set(subset))
                    spelt = tuple(sorted(subset, key=context.spec.ontology.spell))
                    yield Conjunction(spelt, (), formula, best=False)


def _most_general(
    weak: list[Conjunction], instances: InstanceSolver, deadline: Deadline
) -> list[Conjunction]:
    """One for each maximal set of certain answers."""

    def within(narrow: Formula, wide: Formula) -> bool:
        return instances.find([narrow, negation(wide)], deadline) is None

    best: list[Conjunction] = []
    for candidate in weak:
        if not any(within(candidate.formula, kept.formula) for kept in best):
            best = [kept for kept in best if not within(kept.formula, candidate.formula)]
            best.append(replace(candidate, best=True, is_minimal=True))
    return best
