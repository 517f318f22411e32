"""The result of `why_not`."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from decimal import ROUND_FLOOR, Decimal
from decimal import Context as Rounding
from itertools import chain

from obx.base.deadline import Deadline
from obx.base.errors import RowQueryError
from obx.context.confirming import confirm
from obx.context.context import Context
from obx.ontology.terms import Named, Term
from obx.present.wording import change_text, class_name, titles_at
from obx.recourse.allowed import AllowedChanges
from obx.recourse.search import Plan, find_plans
from obx.results.base import BaseResult, Outcome, frozen_result
from obx.results.blocks import Block, Heading, Item, Items, Paragraph, caveats_blocks
from obx.results.phrases import counted, listed, no_answer, quoted_list
from obx.space.attributes import Category, Instance, Values
from obx.space.formulas import holds
from obx.space.space import Space

_LEAST_COST_SHOWN = 1e-6


@frozen_result
class Counterfactual(BaseResult):
    """The cheapest changes that lead to another prediction, or a proof that there are none.

    No plan costs less than `lower_bound`; this one is `cheapest` if that is within 0.1% of its
    `cost`. With no costs given, a plan's cost is its number of changes. The attributes that are
    `held` were not allowed to change, only because the row has no value for them.
    """

    prediction: Category
    status: str
    target: Category | None
    changes: dict[str, Values]
    terms_lost: tuple[str, ...]
    terms_gained: tuple[str, ...]
    minimum: bool
    cost: float | None
    lower_bound: float
    cheapest: bool
    held: tuple[str, ...]
    alternatives: tuple["Counterfactual", ...] = ()
    _context: Context
    _row: Instance
    _other: Instance | None
    _asked_target: int | None
    _allowed: AllowedChanges
    _alternatives_unsettled: str | None = None

    @property
    def _changed(self) -> list[int]:
        return Plan(self._row, other=self._other).changed

    def _outcome(self) -> Outcome:
        return "unknown" if self.status == "unknown" else "answered"

    def _blocks(self) -> Iterator[Block]:
        yield from self._answer_blocks()
        yield from caveats_blocks(self._context.caveats_without_terms(self._row))

    def _answer_blocks(self) -> Iterator[Heading | Paragraph | Items]:
        context = self._context
        yield Heading(f"Prediction: {class_name(context, context.predict(self._row))}")
        if self._other is None:
            yield Paragraph(self._why_there_is_no_plan())
        else:
            yield from self._plan_blocks("It would be")
            yield Paragraph(self._how_cheap())
            if self._allowed.is_priced_by_spread:
                yield Paragraph(self._what_a_step_is())
            for alternative in self.alternatives:
                yield from alternative._plan_blocks("Or it would be")
            if cause := self._alternatives_unsettled:
                yield Paragraph(f"The search for alternatives is unfinished: {cause}.")
        if limits := " ".join(self._limits()):
            yield Paragraph(limits)

    def _why_there_is_no_plan(self) -> str:
        if self.status != "impossible":
            return no_answer(self.unsettled)
        if not self._allowed.movable(self._context.space, self._row):
            return "There is no plan, since nothing was allowed to change."
        if self._asked_target is None:
            return "Proved: no allowed change leads to another prediction."
        return (
            f"Proved: no allowed change leads to {class_name(self._context, self._asked_target)}."
        )

    def _plan_blocks(self, opening: str) -> Iterator[Paragraph | Items]:
        context, row, other = self._context, self._row, self._other or self._row
        reached = class_name(context, context.predict(other))
        count = counted(len(self._changed), "change")
        yield Paragraph(f"{opening} {reached} with {count}{self._cost_text()}:")
        cells = zip(context.space.attributes, row, other, strict=True)
        yield Items(tuple(Item(change_text(own, a, b)) for own, a, b in cells if a != b))
        if dropped := _dropped_codes(context.space, row, other):
            yield Paragraph(f"With that, the row no longer lists {quoted_list(dropped)}.")
        if lost := _telling_labels(context, _terms_lacked(context, row, other)):
            yield Paragraph(f"The row loses {quoted_list(lost)}.")
        if gained := _telling_labels(context, _terms_lacked(context, other, row)):
            yield Paragraph(f"The row gains {quoted_list(gained)}.")

    def _cost_text(self) -> str:
        if self._allowed.costs is None or self.cost is None:
            return ""
        if 0 < self.cost < _LEAST_COST_SHOWN:
            return ", at next to no cost"
        cost = f"{self.cost:.4g}"
        if self._allowed.is_priced_by_spread:
            cost += " step" if cost == "1" else " steps"
        return f", at a cost of {cost}"

    def _what_a_step_is(self) -> str:
        """For the attributes that the plans change."""
        space, rates = self._context.space, self._allowed.costs or {}
        steps = []
        for position in chain(self._changed, *(plan._changed for plan in self.alternatives)):
            attribute = space.attributes[position]
            if attribute.is_numeric:
                spread = Decimal(float(1 / rates[position])).normalize(Rounding(3))
                steps.append(f"a move of {attribute.title} by {spread:f} (its spread in the data)")
            else:
                steps.append("one code more or less" if attribute.flag else "a change of category")
        return f"One step is {', or '.join(dict.fromkeys(steps))}."

    def _how_cheap(self) -> str:
        if self._allowed.costs is None:
            if self.minimum:
                return "Proved: fewer changes cannot do it."
            return f"Fewer changes may do: {self.unsettled}."
        if self.cheapest:
            tolerance = "" if self.lower_bound == self.cost else " by over 0.1%"
            return f"Proved: no plan is cheaper{tolerance}."
        if self.lower_bound < _LEAST_COST_SHOWN:
            return "A cheaper plan may exist."
        least = Decimal(self.lower_bound).normalize(Rounding(3, ROUND_FLOOR))
        return f"A cheaper plan may exist. Proved: none costs less than {least:f}."

    def _limits(self) -> Iterator[str]:
        """Among which plans “allowed” and “cheaper” were taken."""
        space, allowed = self._context.space, self._allowed

        def names(positions: Iterable[int]) -> list[str]:
            return titles_at(space, set(positions))

        movable = set(allowed.movable(space, self._row))
        held = allowed.held_as_missing(space, self._row)
        fixed = set(range(len(self._row))).difference(movable, held, space.other_code_positions)
        if movable and fixed:
            if len(movable) <= len(fixed) or self.status == "impossible":
                yield f"Only {listed(names(movable))} could change."
            else:
                yield f"No plan was allowed to change {listed(names(fixed))}."
        restrictions = (
            ("rise", allowed.rising),
            ("fall", allowed.falling),
            ("move within bounds", allowed.bounds),
        )
        for verb, restricted in restrictions:
            if own := names(movable.intersection(restricted)):
                yield f"Plans allowed {listed(own)} only to {verb}."
        codes = {position: space.attributes[position].coded for position in movable}
        if own := names(p for p, coded in codes.items() if coded and coded.has_unknown):
            yield f"Plans allowed {listed(own)} only the codes that the model is seen to know."
        if own := [code_set.title for code_set in space.sets if code_set.filling]:
            yield f"In {listed(own)}, each class that is filled in counts as a change of its own."
        if allowed.max_changes:
            yield f"A plan was allowed at most {counted(allowed.max_changes, 'change')}."
        if self.held:
            verb = "is" if len(self.held) == 1 else "are"
            yield (
                f"The row's {listed(names(held))} {verb} missing, and stayed so: "
                "nothing is proved of plans that supply a value."
            )
        if self._allowed.margin:
            yield f"A plan had to clear the cut by {self._allowed.margin:g}."


def why_not(
    context: Context,
    row: Instance,
    target: int | None,
    allowed: AllowedChanges,
    deadline: Deadline,
    alternatives: int = 0,
) -> Counterfactual:
    """How the row could get the `target`, or with None any other class."""
    predicted = context.predict(row)
    if target == predicted:
        raise RowQueryError(f"the row's prediction is {context.model.classes[predicted]} already")
    wanted = context.prover().other_classes(predicted) if target is None else frozenset({target})
    allowed = allowed.for_row(context.space, row)
    plans = find_plans(context, row, wanted, allowed, deadline, alternatives)
    if changed_rows := [plan.other for plan in plans if plan.other]:
        confirm(context, [*changed_rows, row])
    best, *others = (_counterfactual_of(context, plan, target, allowed) for plan in plans)
    cut_short = next((other.unsettled for other in others if other.unsettled), None)
    return replace(
        best,
        alternatives=tuple(other for other in others if other.changes),
        unsettled=best.unsettled or cut_short,
        _alternatives_unsettled=cut_short,
    )


def _counterfactual_of(
    context: Context, plan: Plan, target: int | None, allowed: AllowedChanges
) -> Counterfactual:
    space, classes, spell = context.space, context.model.classes, context.spec.ontology.spell
    row, other = plan.row, plan.other or plan.row
    before, after = space.values(row), space.values(other)
    reached = context.predict(plan.other) if plan.other else target
    return Counterfactual(
        prediction=classes[context.predict(row)],
        status=plan.status,
        target=None if reached is None else classes[reached],
        changes={
            name: {"from": value, "to": after[name]}
            for name, value in before.items()
            if after[name] != value
        },
        terms_lost=tuple(sorted(map(spell, _terms_lacked(context, row, other)))),
        terms_gained=tuple(sorted(map(spell, _terms_lacked(context, other, row)))),
        minimum=plan.minimum,
        cost=plan.cost,
        lower_bound=plan.lower_bound,
        cheapest=plan.cheapest,
        held=tuple(space.attributes[p].name for p in allowed.held_as_missing(space, row)),
        caveats=context.caveats(row),
        unsettled=plan.unsettled,
        _context=context,
        _row=row,
        _other=plan.other,
        _asked_target=target,
        _allowed=allowed,
    )


def _terms_lacked(context: Context, having: Instance, lacking: Instance) -> list[Term]:
    """The terms of one instance that the other does not have, even by an unknown code."""
    vocabulary = context.vocabulary
    had = vocabulary.of(having)
    lacked = (term for term in had if not holds(vocabulary.formula(term), lacking))
    kept = context.spec.recorded.above_unknown_codes(lacking)
    return [term for term in lacked if not (isinstance(term, Named) and term.iri in kept)]


def _dropped_codes(space: Space, row: Instance, other: Instance) -> list[str]:
    """The row's other codes that go with a class that they fill in."""
    return [
        code_set.codes.all[number].label
        for code_set in space.sets
        for number in sorted(set(code_set.other_codes(row)).difference(code_set.listed(other)))
    ]


def _telling_labels(context: Context, terms: Sequence[Term]) -> list[str]:
    """A term that only follows from the others would say the same twice, so it is left out."""
    written = (own for own in context.spec.mappings if not own.is_implied)
    telling = {*(head for own in written for head in own.heads), *context.vocabulary.defined}
    return [context.spec.ontology.label(term) for term in terms if term in telling]
