"""Judges monotone."""

import itertools
from dataclasses import dataclass

import numpy as np
import pytest

from tests.end_to_end.conditions import spell, spell_name
from tests.end_to_end.judges.common import says_proved
from tests.end_to_end.oracle import differences


@dataclass(frozen=True)
class Question:
    attribute: object
    direction: str
    label: object
    where: str | None
    order: list | None

    def rank(self, instance):
        value = instance[self.attribute.name]
        return self.order.index(value) if self.order else value

    def applies_to(self, listing):
        """A mask of the instances that the claim is about."""
        has_no_value = listing.agree_with({self.attribute.name: None})
        return listing.fit(self.where or "Thing") & ~has_no_value


class Scorer:
    """The score that a verdict is about, by the method that it names."""

    def __init__(self, trial, question, scored_by):
        self.model = trial.case.model
        self.question = question
        self.scored_by = scored_by
        self.position = self.model.labels.index(question.label)
        self.rounding = self.model.rounding if scored_by else 0

    @property
    def is_middle_band(self):
        return self.model.has_bands and 0 < self.position < len(self.model.labels) - 1

    def shown(self, listing):
        """What `scores` should hold."""
        if self.model.has_bands:
            return self.model.number(listing.instances)
        if self.scored_by is None:
            return listing.get(self.question.label).astype(int)
        values = self.model.call(self.scored_by, listing.instances)
        if values.ndim == 1:
            # The first of two classes has the decision function with its sign turned.
            return values if self.position == 1 else -values
        return values[:, self.position]

    def heights(self, listing):
        """Numbers that the claim says never fall as the attribute rises; NaN where unsure."""
        if self.scored_by is None:
            heights = np.where(listing.near_tie, np.nan, listing.get(self.question.label))
        else:
            heights = self.shown(listing).astype(float)
            # One number serves all bands, and speaks against the first.
            if self.model.has_bands and self.position == 0:
                heights = -heights
        return heights if self.question.direction == "increasing" else -heights


def judge_monotone(trial):
    for _ in range(8):
        question = draw_question(trial)
        verdict = trial.ask(
            "monotone",
            question.attribute.name,
            question.direction,
            prediction=question.label,
            where=question.where,
            order=question.order,
        )
        scorer = Scorer(trial, question, verdict.scored_by)
        has_a_score = trial.case.model.number_method is not None and not scorer.is_middle_band
        assert (verdict.scored_by is not None) == has_a_score
        assert says_proved(verdict) == (verdict.holds is True)

        if verdict.holds is True:
            judge_proof(trial, question, scorer)
        if verdict.holds is False:
            judge_pair(trial, question, scorer, verdict)
        if trial.case.gives_data:
            judge_failing_rows(trial, question, scorer, verdict)


def draw_question(trial):
    random = trial.random
    attributes = trial.oracle.attributes
    numbers = [attribute for attribute in attributes if attribute.is_number]
    attribute = random.choice(numbers if trial.chance(0.75) else attributes)
    order = None
    if not attribute.is_number:
        order = [*attribute.values, *attribute.unseen]

    # Effects mostly rise, so these claims are true, or false by little.
    labels = trial.case.model.labels
    direction, label = random.choice([("increasing", labels[-1]), ("decreasing", labels[0])])
    if trial.chance(0.4):
        direction, label = random.choice(["increasing", "decreasing"]), random.choice(labels)

    where = trial.random.choice([None, None, trial.draw_query(), draw_slice(trial, attribute)])
    if where and not trial.oracle.everything.fit(where).any():
        where = None
    return Question(attribute, direction, label, where, order)


def draw_slice(trial, attribute):
    """A query for few instances, among which one small fall is not outdone by a large one."""
    row = trial.random.choice(trial.case.rows)
    conditions = []
    for name, value in row.items():
        if name != attribute.name:
            test = "is missing" if value is None else f"= {spell(value)}"
            conditions.append(f"[{spell_name(name)} {test}]")
    return " and ".join(conditions)


def falls(question, scorer, listing):
    """Each pair that differs in the attribute alone, lower first, and how far its height falls."""
    heights = scorer.heights(listing)
    for group in listing.groups([question.attribute.name], question.applies_to(listing)):
        group.sort(key=lambda position: question.rank(listing.instances[position]))
        for lower, higher in itertools.combinations(group, 2):
            pair = listing.instances[lower], listing.instances[higher]
            yield pair, heights[lower] - heights[higher]


def judge_proof(trial, question, scorer):
    with trial.claim("monotone" if scorer.scored_by else "monotone class"):
        for pair, fall in falls(question, scorer, trial.oracle.everything):
            assert not fall > scorer.rounding, pair


def judge_pair(trial, question, scorer, verdict):
    oracle = trial.oracle
    lower, higher = verdict.pair
    pair = oracle.listing(verdict.pair)
    with trial.claim("not monotone"):
        assert oracle.is_instance(lower) and oracle.is_instance(higher)
        assert differences(lower, higher) == {question.attribute.name}
        assert question.applies_to(pair).all()
        assert question.rank(lower) < question.rank(higher)
        heights = scorer.heights(pair)
        assert heights[0] > heights[1] or np.isnan(heights).any()
        shown = scorer.shown(pair).tolist()
        assert list(verdict.scores) == pytest.approx(shown, abs=scorer.model.rounding)
        if verdict.pair_is_real:
            assert oracle.is_real(lower) or oracle.is_real(higher)


def judge_failing_rows(trial, question, scorer, verdict):
    """A real row fails if another of the data's values, or of the order, goes the wrong way."""
    oracle = trial.oracle
    surely, perhaps = set(), set()
    tried = question.order or question.attribute.values
    for pair, fall in falls(question, scorer, oracle.everything):
        if all(one[question.attribute.name] in tried for one in pair):
            if fall > scorer.rounding:
                surely.update(map(oracle.key, pair))
            if fall > 0 or np.isnan(fall):
                perhaps.update(map(oracle.key, pair))

    keys = [oracle.key(row) for row in trial.case.rows]
    with trial.claim("failing"):
        assert verdict.rows == question.applies_to(oracle.data).sum()
        assert verdict.failing >= sum(key in surely for key in keys)
        assert verdict.failing <= sum(key in perhaps for key in keys)
