"""Explaining one decision: in terms alone where they suffice, and else with conditions too.

The row's terms together are the most specific query that it answers (Proposition 1 of the paper on
ontology-based explanations). So some explanation in terms exists just if they are one.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from obx.base.deadline import Deadline, OutOfTime, Undecided
from obx.context.context import Context
from obx.explain.counterexamples import tidied, variations
from obx.explain.explanations import RowExplanations
from obx.explain.lattice import Lattice
from obx.explain.options import ExplainOptions
from obx.explain.widening import cell_of, steps_of, widenings
from obx.ontology.terms import Term
from obx.prove.prover import Prover
from obx.solvers.bit_sets import members
from obx.solvers.deletion import delete_needless
from obx.space.attributes import Instance
from obx.space.formulas import ALWAYS, AllOf, Formula, Within, all_of, conjuncts, holds, positions
from obx.space.valuesets import ValueSet
from obx.spec.conjunctions import Conjunction

# After the time limit, this much more goes into dropping the terms that others imply.
_GRACE_SECONDS = 0.25

# The question of dropping one pin is put off after so many nodes for each second of the time limit.
_DROPPING_NODES = 15
# With more, it pays to try a counterexample with every category at once.
_FEW_CATEGORIES = 6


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
        for formula, term in context.vocabulary.distinct(options.terms).items()
        if holds(formula, instance)
        and not (options.excluded and options.excluded & positions(formula))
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
        self.rivals: Collection[int] = self.prover.other_classes(self.predicted)
        self.influence = self.prover.influence(self.instance, self.rivals)
        self.terms = usable_terms(self.context, self.instance, self.options)
        self.formulas = self._in_dropping_order(
            list(self.terms) if self.options.pinned is None else []
        )
        self.given = [self.options.kept.formula] if self.options.kept.formula != ALWAYS else []

    def run(self) -> None:
        counterexample = self._find(self.formulas)
        if counterexample is None:
            self.outcome = replace(self.outcome, status="explained")
            self._in_terms_alone()
        else:
            self._refute(counterexample, self.formulas)
            self.outcome = replace(self.outcome, status="needs_conditions", complete=True)
            self._with_conditions()

    def _in_terms_alone(self) -> None:
        lattice, limit = self._lattice(()), self.options.limit
        start: int | None = lattice.everything
        while start is not None and len(self.conjunctions) != limit:
            self._descend(lattice, start, ())
            if len(self.conjunctions) == limit and not self.options.settle_completeness:
                break
            start = lattice.unexplored()
        complete = start is None and lattice.doubt is None
        self.outcome = replace(self.outcome, complete=complete, unsettled=lattice.doubt)

    def _with_conditions(self) -> None:
        if self.fallback:
            self.conjunctions.append(self.fallback)
            return
        pins = self._pins()
        if counterexample := self._find([*self.formulas, *pins]):
            self._refute(counterexample, [*self.formulas, *pins])
            self.outcome = replace(self.outcome, status="needs_excluded")
            return
        try:
            postponed = self._drop_pins(pins)
            for pin in sorted(pins, key=postponed.__contains__):
                self._widen(pins, pins.index(pin))
        except OutOfTime as stopped:
            self._keep(self._lattice(pins), pins, str(stopped))
            raise
        lattice = self._lattice(pins)
        self._descend(lattice, lattice.everything, pins)
        self.outcome = replace(self.outcome, unsettled=lattice.doubt or self.outcome.unsettled)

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

    def _drop_pins(self, pins: list[Within]) -> list[Within]:
        """Gives those that are too hard to decide now. Once the others are widened, there is
        less room for them to go, and that is far easier to show."""
        postponed = []

        def is_needless(rest: list[Within], pin: Within) -> bool:
            others = self.context.space.within(pin.position, pin.domain - pin.values)
            brief = self.deadline.share(1, nodes=_DROPPING_NODES * max(self.deadline.seconds, 10))
            try:
                return self._find([*self.formulas, *rest, others], brief) is None
            except Undecided:
                self.deadline.check()
                postponed.append(pin)
                return False

        delete_needless(pins, is_needless)
        return postponed

    def _widen(self, pins: list[Within], index: int) -> None:
        pin = pins[index]
        attribute = self.context.space.attributes[pin.position]
        steps = steps_of(self.context, pin.position)
        others = [*self.formulas, *pins[:index], *pins[index + 1 :]]
        obstacle, widest = partial(self._obstacle, others, pin), partial(self._widest, others, pin)
        for values in widenings(attribute, steps, pin.values, obstacle, widest):
            if values == pin.domain:
                del pins[index]
                return
            pins[index] = Within(pin.position, values, pin.domain)

    def _widest(self, others: list[Formula], pin: Within) -> ValueSet | None:
        constraints = [*self.given, *others]
        try:
            return self.prover.widest(constraints, self.rivals, pin, self.deadline, self.instance)
        except OutOfTime:
            raise
        except Undecided:
            return None

    def _obstacle(self, others: list[Formula], pin: Within, values: ValueSet) -> ValueSet | None:
        """Empty if the class is proved to stay, with these values in the place of the pin's."""
        position, space = pin.position, self.context.space
        try:
            found = self._find([*others, space.within(position, values)])
        except OutOfTime:
            raise
        except Undecided as undecided:
            self.outcome = replace(self.outcome, unsettled=str(undecided))
            return None
        if found is None:
            return ValueSet()
        if space.attributes[position].is_numeric or values.size < _FEW_CATEGORIES:
            return ValueSet.of(found[position])
        changes = [(position, key) for key in values.keys()]  # noqa: SIM118
        alike = variations(self.context, found, changes, [*self.given, *others], self.rivals)
        return ValueSet.of(found[position], *(key for _, key in alike))

    def _descend(self, lattice: Lattice, start: int, pins: Sequence[Within]) -> None:
        try:
            lattice.descend(start)
        except Undecided as stopped:
            self._keep(lattice, pins, str(stopped))
            raise
        self._keep(lattice, pins, lattice.doubt or self.outcome.unsettled)

    def _keep(self, lattice: Lattice, pins: Sequence[Within], unsettled: str | None) -> None:
        """Record the set that the lattice has reached, in its fewest and plainest terms."""
        plainness = {formula: rank for rank, formula in enumerate(self.terms)}

        def dropping_rank(index: int) -> tuple[bool, int]:
            """Defined and compound terms come last, and else the plainest do."""
            formula = self.formulas[index]
            is_defined = self.terms[formula] in self.context.vocabulary.defined
            return is_defined or isinstance(formula, AllOf), -plainness[formula]

        best = not pins and not self.given and unsettled is None
        indices = sorted(members(lattice.reached), key=dropping_rank)
        try:
            lattice.drop_implied(indices, Deadline(self.deadline.remaining() + _GRACE_SECONDS))
        except Undecided as stopped:
            indices, unsettled = self._without_wider(indices, pins), unsettled or str(stopped)
        kept = [self.formulas[index] for index in indices]
        own, ontology = self.options.kept, self.context.spec.ontology
        terms = sorted({*own.terms, *(self.terms[formula] for formula in kept)}, key=ontology.spell)
        merged = [
            part for part in conjuncts(all_of([*own.conditions, *pins])) if isinstance(part, Within)
        ]
        conditions = tuple(sorted(merged, key=lambda pin: pin.position))
        formula = all_of([own.formula, *sorted(kept, key=plainness.__getitem__), *conditions])
        self.conjunctions.append(Conjunction(tuple(terms), conditions, formula, best, unsettled))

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

    def _lattice(self, pins: Sequence[Within]) -> Lattice:
        return Lattice(
            self.prover,
            self.instance,
            self.rivals,
            self.formulas,
            self.deadline,
            [*self.given, *pins],
        )

    def _find(self, constraints: Sequence[Formula], by: Deadline | None = None) -> Instance | None:
        return self.prover.find(
            [*self.given, *constraints], self.rivals, by or self.deadline, self.instance
        )

    def _refute(self, counterexample: Instance, constraints: Sequence[Formula]) -> None:
        plain = tidied(
            self.context,
            counterexample,
            [*self.given, *constraints],
            self.rivals,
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
