"""Explaining one decision: in terms alone where they suffice, and else with conditions too.

The row's terms together are the most specific query that it answers (Proposition 1 of the paper on
ontology-based explanations). So some explanation in terms exists just if they are one.

An absence is taken only at the most general class that is absent. Narrower ones would make an
explanation more general, and thousands of terms long.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from obx.base.deadline import Deadline, Undecided
from obx.context.context import Context
from obx.explain.counterexamples import tidied
from obx.explain.explanations import RowExplanations
from obx.explain.generalising import Generalisation, RowQuestion
from obx.explain.options import ExplainOptions
from obx.explain.widening import cell_of
from obx.ontology.terms import Term
from obx.prove.prover import Prover
from obx.solvers.bit_sets import bit_set
from obx.space.attributes import Instance
from obx.space.formulas import ALWAYS, AllOf, Formula, Within, all_of, conjuncts, positions
from obx.spec.conjunctions import Conjunction

# After the time limit, this much more goes into dropping the terms that others imply.
_GRACE_SECONDS = 0.25
# With more narrower absences than this, no explanation is called best.
_MOST_ABSENCES_COMPARED = 200


def explain(
    context: Context,
    instance: Instance,
    predicted: int,
    options: ExplainOptions,
    deadline: Deadline,
    prover: Prover | None = None,
    fallback: Conjunction | None = None,
) -> RowExplanations:
    """`fallback` is an explanation with conditions that is known to cover the instance."""
    prover = prover or context.prover()
    search = _ExplanationSearch(context, prover, instance, predicted, options, deadline, fallback)
    try:
        search.run()
    except Undecided as undecided:
        search.outcome = replace(search.outcome, unsettled=str(undecided))
    cut_short = next((c.unsettled for c in search.conjunctions if c.unsettled), None)
    return replace(
        search.outcome,
        conjunctions=ranked(context, search.conjunctions),
        unsettled=search.outcome.unsettled or cut_short,
    )


def ranked(context: Context, conjunctions: Sequence[Conjunction]) -> tuple[Conjunction, ...]:
    if len(conjunctions) < 2:
        return tuple(conjunctions)

    def rank(conjunction: Conjunction) -> tuple[int, int, list[str]]:
        spelt = [context.spec.ontology.spell(term) for term in conjunction.terms]
        return -(context.coverage(conjunction.formula) or 0), len(spelt), spelt

    return tuple(sorted(conjunctions, key=rank))


def usable_terms(
    context: Context, instance: Instance, options: ExplainOptions
) -> dict[Formula, Term]:
    """The row's terms, the plainest first; one stands for all that have the same formula."""
    return {
        formula: term
        for formula, term in context.vocabulary.distinct_of(instance, options.terms).items()
        if not (options.excluded and options.excluded & positions(formula))
    }


@dataclass
class _ExplanationSearch:
    """`outcome` and `conjunctions` hold only what is proved, whenever the search is stopped."""

    context: Context
    prover: Prover
    instance: Instance
    predicted: int
    options: ExplainOptions
    deadline: Deadline
    fallback: Conjunction | None
    conjunctions: list[Conjunction] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.outcome = RowExplanations(self.instance, self.predicted, "unknown")
        rivals = self.prover.other_classes(self.predicted)
        self.influence = self.prover.influence(self.instance, rivals)
        usable = usable_terms(self.context, self.instance, self.options)
        is_implied = self.context.vocabulary.is_implied_absence
        self.terms = {own: term for own, term in usable.items() if not is_implied(own, usable)}
        self.narrower_absences = [formula for formula in usable if formula not in self.terms]
        self.plainness = {formula: rank for rank, formula in enumerate(self.terms)}
        self.formulas = self._in_dropping_order(
            list(self.terms) if self.options.pinned is None else []
        )
        self.omission_order = sorted(range(len(self.formulas)), key=self._omission_rank)
        given = [self.options.kept.formula] if self.options.kept.formula != ALWAYS else []
        self.question = RowQuestion(
            self.context, self.prover, self.instance, rivals, self.formulas, given, self.deadline
        )

    def run(self) -> None:
        counterexample = self.question.counterexample(self.formulas)
        if counterexample is None:
            self.outcome = replace(self.outcome, status="explained")
            self._in_terms_alone()
        else:
            self._refute(counterexample, self.formulas)
            self.outcome = replace(self.outcome, status="needs_conditions", complete=True)
            self._with_conditions()

    def _in_terms_alone(self) -> None:
        steps = self._generalise([])
        lattice, limit = steps.lattice, self.options.limit
        # A best explanation may be made of the absences that are left out.
        may_be_complete = not self.narrower_absences
        settles_completeness = self.options.settle_completeness and may_be_complete
        complete = False
        while len(self.conjunctions) != limit or settles_completeness:
            wants_more = len(self.conjunctions) != limit
            start = lattice.unexplored(in_order=wants_more)
            complete = start is None and lattice.doubt is None and may_be_complete
            if start is None or not wants_more:
                break
            with self._keeping(steps):
                steps.descend(start)
        self.outcome = replace(self.outcome, complete=complete, unsettled=lattice.doubt)

    def _with_conditions(self) -> None:
        if self.fallback:
            self.conjunctions.append(self.fallback)
            return
        pins = self._pins()
        if counterexample := self.question.counterexample([*self.formulas, *pins]):
            self._refute(counterexample, [*self.formulas, *pins])
            self.outcome = replace(self.outcome, status="needs_excluded")
            return
        self.outcome = replace(self.outcome, unsettled=self._generalise(pins).doubt)

    def _generalise(self, pins: Sequence[Within]) -> Generalisation:
        steps = Generalisation(self.question, pins)
        with self._keeping(steps):
            steps.run(self.omission_order)
        return steps

    @contextmanager
    def _keeping(self, steps: Generalisation) -> Iterator[None]:
        """Record what the steps reach in this block, even if they are cut short."""
        try:
            yield
        except Undecided as stopped:
            self._keep(steps, str(stopped))
            raise
        self._keep(steps, steps.doubt)

    def _pins(self) -> list[Within]:
        """The row's own cell of each attribute that may matter, the first to be dropped first."""
        context, excluded = self.context, self.options.excluded
        # With an attribute excluded, one that the model ignores may stand in for it.
        relevant = set(range(len(self.instance))) if excluded else context.model.form.used
        relevant = self.options.pinned or relevant
        pins = [
            context.space.within(position, cell_of(context, position, self.instance[position]))
            for position in sorted(relevant - excluded)
        ]
        return [pin for pin in self._in_dropping_order(pins) if isinstance(pin, Within)]

    def _omission_rank(self, index: int) -> tuple[bool, int]:
        """Of terms that imply each other, keep a defined or compound one, and then the plainest."""
        formula = self.formulas[index]
        is_defined = self.terms[formula] in self.context.vocabulary.defined
        return is_defined or isinstance(formula, AllOf), -self.plainness[formula]

    def _keep(self, steps: Generalisation, unsettled: str | None) -> None:
        """Record what the steps have reached, in its fewest and plainest terms."""
        pins, is_minimal = steps.pins, steps.is_minimal and not self.question.given
        best = is_minimal and not pins and unsettled is None
        indices = [index for index in self.omission_order if steps.terms >> index & 1]
        try:
            grace = Deadline(self.deadline.remaining() + _GRACE_SECONDS)
            steps.lattice.drop_implied(indices, grace)
        except Undecided as stopped:
            indices, is_minimal = self._without_wider(indices, pins), False
            unsettled = unsettled or str(stopped)
        kept = [self.formulas[index] for index in indices]
        best = best and self._is_best_among_all_absences(kept)
        own, ontology = self.options.kept, self.context.spec.ontology
        terms = sorted({*own.terms, *(self.terms[formula] for formula in kept)}, key=ontology.spell)
        merged = [
            part for part in conjuncts(all_of([*own.conditions, *pins])) if isinstance(part, Within)
        ]
        conditions = tuple(sorted(merged, key=lambda pin: pin.position))
        formula = all_of([own.formula, *sorted(kept, key=self.plainness.__getitem__), *conditions])
        widest = frozenset(steps.widest - {condition.position for condition in own.conditions})
        self.conjunctions.append(
            Conjunction(tuple(terms), conditions, formula, best, unsettled, is_minimal, widest)
        )

    def _is_best_among_all_absences(self, kept: list[Formula]) -> bool:
        """Whether it is proved that narrower absences give no more general explanation."""
        if not self.narrower_absences:
            return True
        if len(self.narrower_absences) > _MOST_ABSENCES_COMPARED:
            return False
        formulas = [*self.narrower_absences, *self.formulas]
        lattice = replace(self.question, formulas=formulas).lattice([])
        try:
            closed = lattice.closure(bit_set(map(formulas.index, kept)), lattice.everything)
            lattice.descend(closed)
        except Undecided:
            return False
        return lattice.reached == closed and lattice.doubt is None

    def _without_wider(self, indices: list[int], pins: Sequence[Within]) -> list[int]:
        """Drop each term on one attribute that a narrower one or a pin implies. That takes no
        solver, so it is done even when no time is left."""
        sets, terms = defaultdict(list), [self.formulas[index] for index in indices]
        for part in (*terms, *pins):
            if isinstance(part, Within):
                sets[part.position].append(part)

        def is_implied(term: Formula) -> bool:
            if not isinstance(term, Within):
                return False
            return any(o is not term and o.values <= term.values for o in sets[term.position])

        return [index for index, term in zip(indices, terms, strict=True) if not is_implied(term)]

    def _refute(self, counterexample: Instance, constraints: Sequence[Formula]) -> None:
        plain = tidied(
            self.context,
            counterexample,
            [*self.question.given, *constraints],
            self.question.rivals,
            self.instance,
            self.deadline,
        )
        self.outcome = replace(self.outcome, counterexample=plain)

    def _in_dropping_order(self, formulas: list[Formula]) -> list[Formula]:
        """First what matters least to the model, and with data, what leaves out most rows."""
        influence = self.influence
        floor = max(influence, default=0) / 100 or 1
        population = self.context.population

        def weight(formula: Formula) -> tuple[float, int]:
            matters = floor + sum(influence[position] for position in positions(formula))
            if population is not None:
                matters /= math.log((len(population) + 2) / (population.count(formula) + 1))
            return matters, formula.values.size if isinstance(formula, Within) else 0

        return sorted(formulas, key=weight)
