"""A proof of at most so many parts, by implicit hitting sets over the row's terms and values."""

from collections.abc import Sequence
from dataclasses import replace
from decimal import ROUND_CEILING, ROUND_FLOOR

from obx.base.deadline import Deadline, Undecided
from obx.context.context import Context
from obx.explain.options import ExplainOptions
from obx.explain.search import explain
from obx.explain.widening import cell_of
from obx.reasons.allowed import allowed_terms, allows_conditions
from obx.reasons.options import ReasonOptions
from obx.reasons.parts import Part, conjunction_of
from obx.solvers.bit_sets import among, bit_set
from obx.solvers.hitting_sets import HittingSets, OverBudget
from obx.space.attributes import Attribute, Instance
from obx.space.formulas import Within, holds, negation, positions
from obx.space.rounding import digits_of, rounded
from obx.space.valuesets import ValueSet

_ROUND_DIGITS = 2

# The search is given up after so many questions to the prover, nodes for one question, or branches
# among the sets of parts. Unlike a time limit, these end it at the same point on every run.
_MOST_QUESTIONS, _MOST_NODES, _MOST_BRANCHES = 300, 150, 50_000


class ShortProofs:
    """A search that is given up raises `Undecided`, and one whose deadline passes `OutOfTime`."""

    def __init__(self, context: Context, row: Instance, predicted: int, deadline: Deadline) -> None:
        self._context, self._prover = context, context.prover()
        self._deadline = deadline.share(1, nodes=_MOST_NODES)
        self._row, self._predicted = row, predicted
        self._rivals = self._prover.other_classes(predicted)
        self._counterexamples: list[Instance] = []

    def find(self, options: ReasonOptions) -> list[Part] | None:
        """In terms alone if it can be. None is a proof that there is no such proof."""
        context, row, limit = self._context, self._row, options.limit
        allowed = allowed_terms(context, options, self._predicted)
        terms = [allowed.parts[index] for index in allowed.of(row)]
        terms.sort(key=lambda part: -(context.coverage(part.formula) or 0))
        chosen = self._smallest(terms, limit)
        if chosen is None and allows_conditions(context, options, self._predicted):
            used = sorted(context.model.form.used - options.excluded)
            pins = (context.space.within(p, cell_of(context, p, row[p])) for p in used)
            chosen = self._smallest(
                [*terms, *(Part(p) for p in pins if isinstance(p, Within))], limit
            )
        return chosen and self._widened(self._generalised(chosen, terms))

    def _smallest(self, parts: Sequence[Part], limit: int) -> list[Part] | None:
        """A proof has a part that each counterexample lacks."""

        def lacked_by(instance: Instance) -> int:
            return bit_set(i for i, part in enumerate(parts) if not holds(part.formula, instance))

        def missed_by(chosen: int) -> list[int]:
            if len(self._counterexamples) > _MOST_QUESTIONS:
                raise OverBudget
            # Conflicts that share no part each raise the lower bound.
            conflicts: list[int] = []
            while len(conflicts) <= limit and 0 not in conflicts:
                if not (found := self._counterexample(among(parts, chosen | sum(conflicts)))):
                    break
                self._counterexamples.append(found)
                conflicts.append(lacked_by(found))
            return conflicts

        known = HittingSets(map(lacked_by, self._counterexamples), _MOST_BRANCHES)
        try:
            chosen = known.smallest(missed_by, lambda size: size <= limit, self._deadline)
        except OverBudget:
            raise Undecided("the search for a short proof was given up") from None
        return None if chosen is None else among(parts, chosen)

    def _counterexample(self, parts: Sequence[Part]) -> Instance | None:
        formulas = [part.formula for part in parts]
        return self._prover.find(formulas, self._rivals, self._deadline, self._row)

    def _generalised(self, chosen: list[Part], terms: Sequence[Part]) -> list[Part]:
        """Put for each part the widest term on its attributes that will do; `terms` are so
        ranked."""
        for index, part in enumerate(chosen):
            for term in terms[: terms.index(part)] if part.term else terms:
                trial = [*chosen[:index], term, *chosen[index + 1 :]]
                is_related = positions(term.formula) & positions(part.formula)
                if is_related and term not in chosen and not self._counterexample(trial):
                    chosen[index] = term
                    break
        return chosen

    def _widened(self, chosen: list[Part]) -> list[Part]:
        terms, context = [part for part in chosen if part.term], self._context
        pins = conjunction_of(chosen).conditions
        if not pins:
            return chosen
        options = ExplainOptions(
            kept=conjunction_of(terms), pinned=frozenset(pin.position for pin in pins)
        )
        found = explain(context, self._row, self._predicted, options, self._deadline, self._prover)
        # Conditions that were widened only in part would be other reasons.
        self._deadline.check()
        pins = found.conjunctions[0].conditions if found.conjunctions else pins
        return terms + [Part(replace(pin, values=self._plain(pin))) for pin in pins]

    def _plain(self, pin: Within) -> ValueSet:
        context, position = self._context, pin.position
        values = context.readable(position, pin.values, self._row)
        return _rounded_in(context.space.attributes[position], values, self._row[position])

    def witness(self, parts: Sequence[Part], part: Part) -> Instance | None:
        """An instance of another class that has all the parts but this one."""
        return self._counterexample([Part(negation(p.formula)) if p is part else p for p in parts])


def _rounded_in(attribute: Attribute, values: ValueSet, key: int) -> ValueSet:
    """A narrower interval is still proved, so its ends move in to round numbers, short of `key`."""
    present = values & attribute.regular
    if not attribute.is_numeric or key not in present:
        return values
    for end, outside, rounding, part in (
        (present.first, present.first - 1, ROUND_CEILING, attribute.at_least),
        (present.last, present.last + 1, ROUND_FLOOR, attribute.at_most),
    ):
        if outside in attribute.regular:
            digits = min(digits_of(attribute, end), digits_of(attribute, outside))
            inner = (
                part(rounded(attribute, end, n, rounding)) for n in range(_ROUND_DIGITS + 1, digits)
            )
            values -= present - next((kept for kept in inner if key in kept), present)
    return values
