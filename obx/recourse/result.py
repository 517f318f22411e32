"""The result of `why_not`."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from decimal import ROUND_FLOOR, Decimal
from decimal import Context as Rounding
from fractions import Fraction
from itertools import chain
from typing import Any

from obx.base.deadline import Deadline
from obx.base.errors import Caveat, RowQueryError
from obx.context.context import Context
from obx.models.model import Model
from obx.ontology.terms import Named, Term
from obx.present.wording import change_text, class_name, distance_text, score_text, titles_at
from obx.recourse.allowed import AllowedChanges
from obx.recourse.finding import PlanOptions, RowPlans, find_plans
from obx.recourse.plans import MOST_COST, Plan
from obx.recourse.realism import OF_THE_ROW, caveat_of_codes, caveats_of_plan
from obx.results.base import MeasurableResult, Outcome, frozen_result
from obx.results.blocks import Block, Heading, Item, Items, Paragraph, blocks_json, caveats_blocks
from obx.results.phrases import counted, listed, no_answer, quoted_list
from obx.space.attributes import Category, Instance, Values
from obx.space.formulas import holds
from obx.space.space import Space
from obx.space.valuesets import MISSING

_LEAST_COST_SHOWN = 1e-6


@frozen_result
class Counterfactual(MeasurableResult):
    """The cheapest changes that lead to another prediction, or a proof that there are none.

    No plan costs less than `lower_bound`; this one is `cheapest` if that is within 0.1% of its
    `cost`. With no costs given, a plan's cost is its number of changes. The attributes that are
    `held` were not allowed to change, only because the row has no value for them, or a special
    code. `costs` has the cost of each of the `changes`. `score` is the model's own for the row's
    class, `from` before the changes `to` after them.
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
    score: dict[str, float | None] | None
    costs: dict[str, float]
    realistic: bool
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

    def _as_json_blocks(self) -> list[dict[str, Any]]:
        """For a page's script, without the heading and the caveats that all rows share."""
        return blocks_json(own for own in self._answer_blocks() if not isinstance(own, Heading))

    def _answer_blocks(self) -> Iterator[Heading | Paragraph | Items]:
        context = self._context
        yield Heading(f"Prediction: {class_name(context, context.read_class(self.prediction))}")
        if self._other is None:
            yield Paragraph(self._why_there_is_no_plan())
        else:
            yield from self._plan_blocks("It would be")
            yield Paragraph(self._how_cheap())
            if self._allowed.is_priced_by_spread and (step := self._what_a_step_is()):
                yield Paragraph(step)
            for alternative in self.alternatives:
                yield from alternative._plan_blocks("Or it would be")
            if cause := self._alternatives_unsettled:
                state = "ended" if self.measured else "is unfinished"
                yield Paragraph(f"The search for alternatives {state}: {cause}.")
        if limits := " ".join(self._limits()):
            yield Paragraph(limits)

    def _in_brief(self) -> str:
        """For a row's line in a table."""
        if self._other is None:
            notes = [self.unsettled, f"{listed(self.held)} not supplied" if self.held else None]
        else:
            doubt = None if self.cheapest else "a cheaper plan may exist"
            notes = [self._cost_text().removeprefix(", "), doubt]
        notes += (caveat.message for caveat in self.caveats if caveat.kind in OF_THE_ROW)
        return "; ".join(filter(None, [*map(self._change_text, self._changed), *notes]))

    def _why_there_is_no_plan(self) -> str:
        if self.status == "not_needed":
            return "The row has the target already."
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
        reached = class_name(context, context.read_class(self.target))
        count = counted(len(self._changed), "change")
        yield Paragraph(f"{opening} {reached} with {count}{self._cost_text()}:")
        yield Items(tuple(Item(self._change_text(position)) for position in self._changed))
        yield from map(Paragraph, self._score_text())
        if dropped := _dropped_codes(context.space, row, other):
            yield Paragraph(f"With that, the row no longer lists {quoted_list(dropped)}.")
        if lost := _telling_labels(context, _terms_lacked(context, row, other)):
            yield Paragraph(f"The row loses {quoted_list(lost)}.")
        if gained := _telling_labels(context, _terms_lacked(context, other, row)):
            yield Paragraph(f"The row gains {quoted_list(gained)}.")
        if unusual := [caveat.message for caveat in self.caveats if caveat.kind == "plan"]:
            yield Paragraph(f"Caveat: {'; '.join(unusual)}. A realistic plan would avoid that.")

    def _change_text(self, position: int) -> str:
        """With costs, also how far it moves in its own units, and what that adds to the cost."""
        space, allowed = self._context.space, self._allowed
        attribute, before = space.attributes[position], self._row[position]
        after = (self._other or self._row)[position]
        text = change_text(attribute, before, after)
        if not allowed.is_priced:
            return text
        cost = float(_cost_at(space, allowed, self._row, position, after))
        notes = [distance_text(attribute, before, after)]
        if len(self._changed) > 1 and cost >= _LEAST_COST_SHOWN:
            notes.append(f"costing {_figure(cost)}")
        return f"{text} ({', '.join(filter(None, notes))})" if any(notes) else text

    def _score_text(self) -> Iterator[str]:
        context = self._context
        if not self.score or self.score["from"] is None or self.score["to"] is None:
            return
        model = context.model
        predicted, cuts = context.read_class(self.prediction), model.cuts or (0.5,)
        before, after = (score_text(self.score[end] or 0, cuts) for end in ("from", "to"))
        subject = (
            "The model's score"
            if model.response
            else f"The score of {class_name(context, predicted)}"
        )
        yield f"{subject} goes from {before} to {after}{_cut_text(model, predicted)}."

    def _cost_text(self) -> str:
        if not self._allowed.is_priced or self.cost is None:
            return ""
        if 0 < self.cost < _LEAST_COST_SHOWN:
            return ", at next to no cost"
        cost = _figure(self.cost)
        if self._allowed.is_priced_by_spread:
            cost += " step" if cost == "1" else " steps"
        return f", at a cost of {cost}"

    def _what_a_step_is(self) -> str:
        """For the attributes that the plans change."""
        space, rates = self._context.space, self._allowed.costs or {}
        steps = []
        for position in chain(self._changed, *(plan._changed for plan in self.alternatives)):
            attribute = space.attributes[position]
            if self._row[position] not in attribute.regular:
                continue
            if attribute.is_numeric:
                spread = Decimal(float(1 / rates[position])).normalize(Rounding(3))
                steps.append(f"a move of {attribute.title} by {spread:f} (its spread in the data)")
            elif attribute.is_ordered:
                steps.append(f"a move of {attribute.title} to the next category")
            else:
                steps.append("one code more or less" if attribute.flag else "a change of category")
        return f"One step is {', or '.join(dict.fromkeys(steps))}." if steps else ""

    def _how_cheap(self) -> str:
        if self.measured:
            cut_short = f" The search was cut short: {self.unsettled}." if self.unsettled else ""
            return (
                f"Measured: the model itself confirms this plan, the best of {self.tries:,} tries. "
                f"A cheaper one may exist.{cut_short}"
            )
        if not self._allowed.is_priced:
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
        held = allowed.held(space, self._row)
        fixed = set(range(len(self._row))).difference(movable, held, space.other_code_positions)
        if not movable and (frozen := names(allowed.frozen.intersection(allowed.costs or ()))):
            yield f"No plan was allowed to change {listed(frozen)}."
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
        for caveat in self.caveats:
            if caveat.kind == "special":
                yield f"{caveat.message[0].upper()}{caveat.message[1:]}."
        if allowed.is_realistic:
            yield "Plans kept to the data's ranges, and to categories that meet in the data."
        missing = [position for position in held if self._row[position] == MISSING]
        for state, lacking in ("missing", missing), ("given as a code", set(held) - set(missing)):
            if lacking:
                verb = "is" if len(lacking) == 1 else "are"
                yield (
                    f"The row's {listed(names(lacking))} {verb} {state}, and stayed so: "
                    "nothing is proved of plans that supply a value."
                )
        if self._allowed.margin:
            yield f"A plan had to clear the cut by {self._allowed.margin:g}."


def why_not(
    context: Context, row: Instance, options: PlanOptions, deadline: Deadline
) -> Counterfactual:
    if options.target is not None and options.target == context.predict(row):
        raise RowQueryError(
            f"the row's prediction is {context.model.classes[options.target]} already"
        )
    return counterfactual_of(context, find_plans(context, row, options, deadline), options)


def counterfactual_of(context: Context, found: RowPlans, options: PlanOptions) -> Counterfactual:
    options = replace(options, allowed=options.allowed.for_row(context, found.row))
    plans = found.plans or [Plan(found.row, status="not_needed")]
    best, *others = (_of_plan(context, found, plan, options) for plan in plans)
    cut_short = next((other.unsettled for other in others if other.unsettled), None)
    return replace(
        best,
        alternatives=tuple(other for other in others if other.changes),
        unsettled=best.unsettled or (cut_short if context.proofs else None),
        _alternatives_unsettled=cut_short,
    )


def _of_plan(context: Context, found: RowPlans, plan: Plan, options: PlanOptions) -> Counterfactual:
    space, classes, spell = context.space, context.model.classes, context.spec.ontology.spell
    row, other, allowed = plan.row, plan.other or plan.row, options.allowed
    before, after = space.values(row), space.values(other)
    reached = found.classes[plan.other] if plan.other else options.target
    scores = {"from": found.scores.get(row), "to": found.scores.get(plan.other or ())}
    return Counterfactual(
        prediction=classes[found.classes[row]],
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
        held=tuple(space.attributes[p].name for p in allowed.held(space, row)),
        score=scores if found.scores else None,
        costs=_costs_by_name(space, allowed, plan),
        realistic=allowed.is_realistic,
        measured=not context.proofs,
        tries=plan.tries,
        caveats=(*_own_caveats(context, allowed, plan), *context.caveats(row)),
        unsettled=plan.unsettled,
        _context=context,
        _row=row,
        _other=plan.other,
        _asked_target=options.target,
        _allowed=allowed,
    )


def _cost_at(space: Space, allowed: AllowedChanges, row: Instance, at: int, key: int) -> Fraction:
    return min(allowed.curve(at, space.attributes[at], row[at]).at(key), MOST_COST)


def _costs_by_name(space: Space, allowed: AllowedChanges, plan: Plan) -> dict[str, float]:
    costs: dict[str, Fraction] = defaultdict(Fraction)
    for position in plan.changed:
        (name,) = space.names_at([position])
        costs[name] += _cost_at(space, allowed, plan.row, position, (plan.other or ())[position])
    return {name: float(cost) for name, cost in costs.items()}


def _own_caveats(context: Context, allowed: AllowedChanges, plan: Plan) -> Iterator[Caveat]:
    if plan.other:
        yield from caveats_of_plan(context, plan.row, plan.other)
    unrestricted = replace(allowed, near_codes={})
    for position, near in allowed.near_codes.items():
        attribute = context.space.attributes[position]
        if near & unrestricted.values(position, attribute, plan.row[position]):
            yield caveat_of_codes(attribute, near)


def _cut_text(model: Model, predicted: int) -> str:
    """Where the score is cut, unless that is the usual place or the bands' names say it."""
    if len(model.cuts) != 1 or model.cuts == (0.5,) or model.scored_by != "predict_proba":
        return ""
    (cut,) = model.cuts
    return f"; the cut is at {cut if predicted or model.response else 1 - cut:.6g}"


def _figure(cost: float) -> str:
    return f"{Decimal(cost).normalize(Rounding(4)):,f}" if 1 <= cost < 1e15 else f"{cost:.4g}"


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
