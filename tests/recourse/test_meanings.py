"""Plans under special codes, orders, supplied values and realism, against exhaustion."""

import random
from itertools import combinations

import pandas as pd
import pytest
import skops.io
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

import obx
from tests.recourse.applicants import (
    CLASSIFIERS,
    DOMAINS,
    GRADES,
    INSTANCES,
    TEXT,
    changed,
    frame_of,
    is_regular,
    world,
)

CATEGORIES = "grade", "town", "sex", "owns"


def rank(name, value):
    return GRADES.index(value) if name == "grade" else value


class Question:
    """Drawn arguments of why_not, and what the manual says that they allow."""

    def __init__(self, made, rng):
        self.row = rng.choice(made.data if rng.random() < 0.7 else INSTANCES)
        self.realistic = rng.random() < 0.5
        self.frozen = rng.sample(list(DOMAINS), rng.randint(0, 2))
        self.rising = rng.sample(["grade", "months"], rng.randint(0, 1))
        self.costs = rng.choice([None, {name: rng.choice([0.5, 1, 3]) for name in DOMAINS}])
        self.supply = rng.choice([{}, {"income": 2, "grade": 1, "months": 0.5}])
        self.seen = {name: {row[name] for row in made.data} for name in DOMAINS}
        pairs = list(combinations(CATEGORIES, 2))
        self.met = {(a, row[a], b, row[b]) for row in made.data for a, b in pairs}

    def ask(self, explainer):
        options = {name: getattr(self, name) for name in ("costs", "supply", "realistic")}
        return explainer.why_not(self.row, frozen=self.frozen, rising=self.rising, **options)

    def allows(self, other):
        for name in changed(self.row, other):
            before, after = self.row[name], other[name]
            if name in self.frozen or not is_regular(name, after):
                return False
            if not is_regular(name, before):
                if name not in self.supply:
                    return False
            elif name in self.rising and rank(name, after) < rank(name, before):
                return False
        return not (self.realistic and self.is_unusual(other))

    def is_unusual(self, other):
        names = changed(self.row, other)
        if any(other[name] not in self.seen[name] for name in names):
            return True
        pairs = (pair for pair in combinations(CATEGORIES, 2) if names.intersection(pair))
        return any((a, other[a], b, other[b]) not in self.met for a, b in pairs)

    def cost_of(self, name, value):
        if not is_regular(name, self.row[name]):
            return self.supply[name]
        if self.costs is None:
            return 1
        if name in ("town", "sex"):
            return self.costs[name]
        return self.costs[name] * abs(rank(name, value) - rank(name, self.row[name]))

    def cost(self, other):
        return sum(self.cost_of(name, other[name]) for name in changed(self.row, other))

    def least_cost(self, made):
        own = made.predict(self.row)
        others = (row for row, gets in zip(INSTANCES, made.predictions, strict=True) if gets != own)
        return min(map(self.cost, filter(self.allows, others)), default=None)

    def judge(self, made, plan):
        other = self.row | {name: change["to"] for name, change in plan.changes.items()}
        assert self.allows(other)
        assert made.predict(other) == plan.target != plan.prediction
        assert plan.cost == pytest.approx(self.cost(other))
        assert plan.costs == {name: self.cost_of(name, other[name]) for name in plan.changes}
        assert any(caveat.kind == "plan" for caveat in plan.caveats) == self.is_unusual(other)
        shares = made.model.predict_proba(frame_of([self.row, other]))[:, int(plan.prediction)]
        assert list(plan.score.values()) == pytest.approx(shares)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("kind", CLASSIFIERS)
def test_a_proved_plan_is_the_cheapest_of_all(kind, seed):
    made, rng = world(kind, seed), random.Random(seed)
    explainer = made.explainer()
    for _ in range(25):
        question = Question(made, rng)
        plan, least = question.ask(explainer), question.least_cost(made)
        assert plan.status == ("impossible" if least is None else "found") and not plan.measured
        if least is not None:
            question.judge(made, plan)
            assert plan.cheapest and plan.cost == pytest.approx(least)


@pytest.mark.parametrize("kind", ["tree", "boosted", "linear"])
def test_a_measured_plan_is_allowed_and_claims_nothing(kind):
    made, rng = world(kind), random.Random(5)
    explainer, possible, cheapest = made.explainer(proofs=False), 0, 0
    for _ in range(30):
        question = Question(made, rng)
        plan, least = question.ask(explainer), question.least_cost(made)
        assert plan.to_dict()["measured"] and "Proved" not in str(plan)
        assert not (plan.cheapest or plan.minimum or plan.lower_bound)
        possible += least is not None
        if plan.status == "found":
            question.judge(made, plan)
            cheapest += plan.cost == pytest.approx(least)
        else:
            assert plan.status == "unknown" and f"none found in {plan.tries:,} tr" in plan.unsettled
    assert cheapest >= 0.8 * possible > 10


def test_the_lines_of_a_specification_add_to_the_arguments():
    made = world("boosted")
    declared = made.explainer("frozen `sex`, Earner\nrising grade\nFALLING months")
    plain = made.explainer()
    for row in made.data[:15]:
        plan = declared.why_not(row, frozen="town")
        same = plain.why_not(
            row, frozen=["sex", "income", "town"], rising="grade", falling="months"
        )
        assert plan.to_dict() == same.to_dict()


def incomes():
    """Only those who did not give their income are accepted."""
    rows = pd.DataFrame({"income": [*range(1000, 61000, 1000), *[99_999_999] * 20]}, dtype=float)
    return DecisionTreeClassifier().fit(rows, rows.income > 1e6), rows


@pytest.mark.parametrize("has_data", [True, False])
def test_no_plan_moves_to_a_code_or_near_it(has_data):
    model, rows = incomes()
    spec = obx.parse_spec('attribute income: real 0.. special {99999999 "not given"}')
    explainer = obx.Explainer(model, spec, rows if has_data else None)
    plan = explainer.why_not({"income": 5000})
    assert plan.status == "impossible" and "near a special code" in " ".join(str(plan).split())
    assert explainer.why_not({"income": 99_999_999}).held == ("income",)
    given = explainer.why_not({"income": 99_999_999}, supply={"income": 5})
    assert given.cost == 5 and given.changes["income"]["to"] <= 60_000
    assert "from not given (99999999) to" in str(given)


def test_a_plan_that_leaves_the_data_says_so():
    rows = pd.DataFrame({"age": range(18, 80), "calls": [0, 9] * 31})
    model = LogisticRegression().fit(rows, rows.age / 60 + rows.calls > 7)
    model.coef_[0, 0] = 0.02
    explainer = obx.Explainer(model, data=rows)
    plan = explainer.why_not({"age": 30, "calls": 0}, frozen="calls")
    assert "outside the data's range of 18 to 79" in plan.caveats[0].message
    assert "range of 18 to 79" in " ".join(str(plan).split())
    realistic = explainer.why_not({"age": 30, "calls": 0}, frozen="calls", realistic=True)
    assert realistic.status == "impossible" and "the data's ranges" in " ".join(
        str(realistic).split()
    )
    with pytest.raises(obx.QueryError, match="needs data"):
        obx.Explainer(model, explainer.spec).why_not(rows.iloc[0], realistic=True)


def test_a_measured_plan_moves_tied_attributes_together():
    rows = pd.DataFrame([[1, 0, 0], [0, 1, 0], [0, 0, 1]] * 5, columns=["t_a", "t_b", "t_c"])
    explainer = obx.Explainer(lambda frame: frame.t_c == 1, data=rows, proofs=False)
    assert set(explainer.why_not(rows.iloc[0]).changes) == {"t_a", "t_c"}


def test_a_measured_plan_obeys_predict_where_the_scores_say_otherwise():
    class Wary:
        classes_ = (0, 1)

        def predict_proba(self, rows):
            return pd.DataFrame({0: 1 - rows.a / 100, 1: rows.a / 100}).to_numpy()

        def predict(self, rows):
            return ((rows.a > 50) & ~rows.a.between(51, 59)).to_numpy(int)

    rows = pd.DataFrame({"a": [0, 10, 40, 60, 80, 100]})
    plan = obx.Explainer(Wary(), data=rows, proofs=False).why_not({"a": 10}, costs={"a": 1})
    assert plan.changes["a"]["to"] == 60


def test_a_measured_plan_clears_a_margin():
    made = world("linear")
    explainer = made.explainer(proofs=False, threshold=0.5)
    plans = [explainer.why_not(row, margin=0.2) for row in made.data[:8]]
    assert all(plan.score["to"] <= 0.3 for plan in plans if plan.changes)
    assert any(plan.changes for plan in plans)


def test_a_realistic_plan_is_rechecked_on_its_reference(tmp_path):
    made = world("tree")
    skops.io.dump(made.model, tmp_path / "m.skops")
    (tmp_path / "s.obx").write_text(TEXT)
    frame_of(made.data).to_csv(tmp_path / "t.csv", index=False)
    explainer = obx.Explainer(tmp_path / "m.skops", tmp_path / "s.obx", tmp_path / "t.csv")
    plan = explainer.why_not(made.data[1], costs="spread", supply={"income": 2}, realistic=True)
    explainer.record(plan, tmp_path / "r.json")
    checked = obx.recheck(tmp_path / "r.json")
    assert checked.holds and "among realistic plans" in str(checked)
    (tmp_path / "t.csv").unlink()
    assert "The plans could not be checked" in str(obx.recheck(tmp_path / "r.json"))
