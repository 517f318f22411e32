"""Judges why_not."""

import math
import statistics
from dataclasses import dataclass, field

import numpy as np
import pytest

import obx
from tests.end_to_end.judges.common import judge_prediction, says_proved
from tests.end_to_end.oracle import differences

# Costs are sums of floats, and a move may be as small as a float's last digit.
COST_ROUNDING = 1e-9
LAST_DIGIT = 1e-14


@dataclass
class Question:
    """The arguments of why_not, and what the manual says that they allow."""

    row: dict
    label: object
    numbers: set
    arguments: dict = field(default_factory=dict)
    prices: dict | None = None  # the costs, with "spread" worked out

    @property
    def missing(self):
        return {name for name, value in self.row.items() if value is None}

    @property
    def supply(self):
        return self.arguments.get("supply", {})

    @property
    def target(self):
        return self.arguments.get("target")

    def allows(self, instance):
        changed = differences(self.row, instance)
        if len(changed) > self.arguments.get("max_changes", math.inf):
            return False
        return all(self.allows_change(name, instance[name]) for name in changed)

    def allows_change(self, name, value):
        if value is None or name in self.arguments.get("frozen", ()):
            return False
        priced = self.supply if name in self.missing else self.prices
        if priced is not None and name not in priced:
            return False
        if name in self.arguments.get("rising", ()) and value < self.row[name]:
            return False
        if name in self.arguments.get("falling", ()) and value > self.row[name]:
            return False
        bounds = self.arguments.get("bounds", {}).get(name)
        if bounds is None:
            return True
        return bounds[0] <= value <= bounds[1] if name in self.numbers else value in bounds

    def cost(self, instance):
        changed = differences(self.row, instance)
        total = sum(self.supply[name] for name in changed & self.missing)
        if self.prices is None:
            return total + len(changed - self.missing)
        for name in changed - self.missing:
            units = abs(instance[name] - self.row[name]) if name in self.numbers else 1
            total += units * self.prices[name]
        return total


def judge_why_not(trial):
    for _ in range(4):
        instance, row = trial.draw_row()
        [(label, near_tie)] = trial.oracle.verdicts([instance])
        if near_tie:
            continue
        question = draw_question(trial, instance, label)
        try:
            result = trial.ask("why_not", row, **question.arguments)
        except obx.QueryError:
            if margin_is_out_of_range(trial, question):
                continue
            raise
        judge_prediction(trial, instance, result.prediction)
        judge_held(trial, question, result)
        judge_outcome(trial, question, result)


def draw_question(trial, instance, label):
    random, model = trial.random, trial.case.model
    numbers = {attribute.name for attribute in trial.oracle.attributes if attribute.is_number}
    question = Question(instance, label, numbers)
    arguments = question.arguments
    attribute = random.choice(trial.oracle.attributes)

    if trial.chance(0.4):
        arguments["target"] = random.choice([other for other in model.labels if other != label])
    if trial.chance(0.3):
        arguments["frozen"] = trial.draw_names(2)
    elif attribute.is_number and instance[attribute.name] is not None and trial.chance(0.5):
        arguments[random.choice(["rising", "falling"])] = [attribute.name]
    if trial.chance(0.3):
        ends = sorted(random.sample(attribute.values, 2))
        arguments["bounds"] = {attribute.name: tuple(ends) if attribute.is_number else ends}
    if trial.chance(0.2):
        arguments["max_changes"] = random.randint(1, 2)
    if trial.chance(0.3):
        arguments["alternatives"] = 2
    has_a_cut = model.number_method and (len(model.labels) == 2 or model.cuts)
    if has_a_cut and trial.chance(0.35):
        arguments["margin"] = random.choice([0.01, 0.1, 0.25])
    if trial.chance(0.55):
        draw_costs(trial, question)
    if question.missing and trial.chance(0.6):
        arguments["supply"] = {
            name: random.choice([1, 1, 0.5, 4]) for name in sorted(question.missing)
        }
    return question


def margin_is_out_of_range(trial, question):
    """Whether it leaves nothing of the target's band, or asks for a probability out of reach."""
    model, margin = trial.case.model, question.arguments.get("margin")
    if not margin:
        return False
    if question.target is None:
        low, high = band(model, question.label)
        edges = [low - margin, high + margin]
    else:
        low, high = band(model, question.target)
        edges = [low + margin, high - margin]
    if edges[0] >= edges[1]:
        return True
    if model.number_method != "predict_proba":
        return False
    return any(trial.oracle.is_out_of_reach(edge) for edge in edges if math.isfinite(edge))


def draw_costs(trial, question):
    spreads = {name: median_deviation(trial.case.rows, name) for name in question.numbers}
    if trial.case.gives_data and all(spreads.values()) and trial.chance(0.25):
        question.arguments["costs"] = "spread"
        question.prices = {name: 1 / spreads.get(name, 1) for name in trial.oracle.names}
    else:
        names = trial.draw_names(len(trial.oracle.names))
        question.prices = {name: trial.random.choice([0.01, 1, 2.5]) for name in names}
        question.arguments["costs"] = question.prices


def median_deviation(rows, name):
    values = [float(row[name]) for row in rows if row[name] is not None]
    median = statistics.median(values)
    return statistics.median(abs(value - median) for value in values)


def judge_held(trial, question, result):
    """A missing value stays unless it may be supplied, and a refusal must say so."""
    held = (question.missing - set(question.supply)) & set(question.prices or question.row)
    frozen = set(question.arguments.get("frozen", ()))
    assert held - frozen <= set(result.held) <= held
    if result.held and result.status == "impossible":
        with trial.claim("held"):
            assert "missing" in str(result)


def judge_outcome(trial, question, result):
    plans = [result, *result.alternatives] if result.status == "found" else []
    grid = trial.oracle.grid_with(values_near(plans, question))
    allowed = trial.oracle.listing(filter(question.allows, grid.instances))
    ways = allowed.where(reach(trial, question, allowed, surely=True))

    if result.status == "impossible":
        with trial.claim("impossible"):
            assert not ways
    if says_proved(result):
        assert result.status == "impossible" or result.minimum or result.lower_bound
    elif "nothing was allowed to change" in str(result):
        assert result.status == "impossible"
        assert all(instance == question.row for instance in allowed.instances)
    else:
        assert result.status != "impossible" and not result.cheapest

    assert len(result.alternatives) <= question.arguments.get("alternatives", 0)
    for number, plan in enumerate(plans):
        judge_plan(trial, question, plan)
        judge_optimality(trial, question, plan, ways)
        # No later plan may change all that this one does.
        changed = set(plan.changes)
        ways = [way for way in ways if not changed <= differences(question.row, way)]
        for later in plans[number + 1 :]:
            with trial.claim("alternative"):
                assert not changed <= set(later.changes)


def values_near(plans, question):
    """The numbers that the plans move to, and ones a little short of them."""
    values = {name: [] for name in question.numbers}
    for plan in plans:
        for name, change in plan.changes.items():
            start, end = change["from"], change["to"]
            if name in question.numbers and start is not None:
                is_real = isinstance(end, float)
                short = 0.01 * (end - start) if is_real else int(math.copysign(1, end - start))
                values[name] += [end, end - short]
    return values


def reach(trial, question, listing, surely):
    """A mask of the instances that get the target by the margin: surely, or within rounding."""
    model, margin = trial.case.model, question.arguments.get("margin")
    if question.target is None:
        reached = listing.miss(question.label)
    else:
        reached = listing.get(question.target)
    if not surely:
        reached |= listing.near_tie
    if margin and len(listing):
        needed = margin + model.rounding if surely else margin - model.rounding
        reached &= clearance(model, question, listing) >= needed
    return reached


def clearance(model, question, listing):
    """How far each instance lies inside the target's band, or else outside the row's."""
    numbers = model.number(listing.instances).astype(float)
    if question.target is None:
        low, high = band(model, question.label)
        return np.maximum(low - numbers, numbers - high)
    low, high = band(model, question.target)
    return np.minimum(numbers - low, high - numbers)


def band(model, label):
    edges = [-math.inf, *model.boundaries, math.inf]
    position = model.labels.index(label)
    return edges[position], edges[position + 1]


def judge_plan(trial, question, plan):
    oracle = trial.oracle
    changed = question.row | {name: change["to"] for name, change in plan.changes.items()}
    with trial.claim("plan with a margin" if "margin" in question.arguments else "plan"):
        assert differences(question.row, changed) == set(plan.changes)
        for name, change in plan.changes.items():
            assert change["from"] == question.row[name]
        assert oracle.is_instance(changed)
        assert question.allows(changed)
        assert oracle.may_get(changed, plan.target)
        assert reach(trial, question, oracle.listing([changed]), surely=False).all()
        assert plan.cost == pytest.approx(question.cost(changed), rel=1e-6)

        before, after = set(oracle.terms_of(question.row)), set(oracle.terms_of(changed))
        assert set(plan.terms_lost) == before - after
        assert set(plan.terms_gained) == after - before


def judge_optimality(trial, question, plan, ways):
    if not ways:
        return
    cheapest = min(ways, key=question.cost)
    least_cost = question.cost(cheapest) * (1 + COST_ROUNDING) + LAST_DIGIT
    with trial.claim("lower_bound"):
        assert plan.lower_bound <= least_cost, cheapest
    if plan.cheapest:
        with trial.claim("cheapest"):
            assert plan.lower_bound * (1 + COST_ROUNDING) >= plan.cost * 0.999
    if plan.minimum:
        with trial.claim("minimum"):
            assert len(plan.changes) <= min(len(differences(question.row, way)) for way in ways)
