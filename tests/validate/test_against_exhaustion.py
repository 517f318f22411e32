"""Recourse, monotonicity and comparison, on a space that is small enough to list."""

import copy
import random
from functools import cache
from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
import skops.io
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier

import obx

TEXT = """
attribute a: integer 0..7
attribute b: integer 0..7
attribute c: integer 0..5
attribute k: {0, 1, 2}
a >= 4 -> HighA
"""
GRID = pd.DataFrame(product(range(8), range(8), range(6), range(3)), columns=[*"abck"])
KINDS = ["rule", "tree", "forest", "boosted", "linear"]


@cache
def fitted(kind, seed):
    rng = np.random.default_rng(seed)
    rows = GRID.sample(300, random_state=seed)
    labels = rows.a + rows.b - (rows.c - 2).abs() + rows.k + rng.normal(0, 1.5, 300) > 7
    return {
        "tree": DecisionTreeClassifier(max_depth=4, random_state=0),
        "forest": RandomForestClassifier(5, max_depth=3, random_state=0),
        "boosted": XGBClassifier(n_estimators=8, max_depth=2 + seed % 2),
        "linear": LogisticRegression(),
    }[kind].fit(rows, labels.astype(int))


@pytest.fixture
def build(tmp_path):
    """An Explainer, the grid's scores, and its classes."""

    def build(kind, seed, text=TEXT):
        if kind != "rule":
            model = fitted(kind, seed)
            scores, classes = model.predict_proba(GRID)[:, 1], model.predict(GRID)
            return obx.Explainer(model, obx.parse_spec(text)), scores, classes
        rule = f"a + b > {7 + seed} and c != 5 or k = 2 and a > 2"
        (tmp_path / "m.rule").write_text(rule)
        classes = GRID.eval(rule.replace("k =", "k ==")).to_numpy(int)
        return (
            obx.Explainer(tmp_path / "m.rule", obx.parse_spec(text), classes=[0, 1]),
            classes,
            classes,
        )

    return build


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", KINDS)
def test_the_cheapest_plan(build, kind, seed):
    rng, assumed = random.Random(seed), seed == 2
    explainer, scores, classes = build(kind, seed, TEXT + "assume a + c <= 10" * assumed)
    possible = (GRID.a + GRID.c <= 10) | (not assumed)
    for index in rng.sample(list(GRID.index[possible]), 4):
        row, most = GRID.iloc[index], rng.choice([None, 1, 2])
        costs = {name: rng.choice([0.5, 1, 3]) for name in rng.sample("abck", 3)}
        margin = rng.choice([0, 0.13]) * (kind != "rule")
        moves = (GRID - row).abs().assign(k=GRID.k != row.k).astype(float)
        prices = sum(moves[name] * rate for name, rate in costs.items())
        allowed = possible & (classes != classes[index]) & (np.abs(scores - 0.5) >= margin)
        allowed &= moves.drop(columns=list(costs)).sum(axis=1) == 0
        allowed &= ((moves > 0).sum(axis=1) <= (most or 4)) & (
            GRID.b.between(1, 6) | (moves.b == 0)
        )
        plan = explainer.why_not(
            row, costs=costs, bounds={"b": (1, 6)}, max_changes=most, margin=margin, alternatives=1
        )
        if not allowed.any():
            assert plan.status == "impossible"
            continue
        assert plan.cheapest and plan.lower_bound == plan.cost == prices[allowed].min()
        reached = {**row, **{name: change["to"] for name, change in plan.changes.items()}}
        assert allowed[(pd.Series(reached) == GRID).all(axis=1)].item()
        others = allowed & (moves[list(plan.changes)] == 0).any(axis=1)
        assert [other.cost for other in plan.alternatives] == sorted(prices[others])[:1]


@pytest.mark.parametrize("kind", ["tree", "boosted", "linear"])
def test_a_plan_over_real_numbers_is_round_and_next_to_its_bound(kind):
    explainer = obx.Explainer(fitted(kind, 0), data=GRID.astype(float))
    plan = explainer.why_not({"a": 1, "b": 1, "c": 2, "k": 0}, costs="spread")
    assert plan.cheapest and 0.999 * plan.cost <= plan.lower_bound <= plan.cost
    assert all(len(str(change["to"])) <= 7 for change in plan.changes.values())


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", KINDS)
def test_monotonicity(build, kind, seed):
    explainer, scores, _ = build(kind, seed)
    queries = {None: GRID.a >= 0, "HighA": GRID.a >= 4, "[a + c != 6]": GRID.a + GRID.c != 6}
    for (where, inside), name, sign in product(queries.items(), "ack", (1, -1)):
        order = [2, 0, 1] if name == "k" else None
        cube = np.where(inside, scores, np.nan).reshape(8, 8, 6, 3)
        lines = np.moveaxis(cube, "abck".index(name), 0)[order or slice(None)]
        expected = not any(
            (sign * (low - high) > 1e-7).any() for low, high in combinations(lines, 2)
        )
        direction = "increasing" if sign > 0 else "decreasing"
        verdict = explainer.monotone(name, direction, prediction=1, where=where, order=order)
        assert verdict.holds == expected
        if verdict.pair:
            low, high = (GRID.index[(pd.Series(v) == GRID).all(axis=1)][0] for v in verdict.pair)
            assert sign * (scores[low] - scores[high]) > 0 and inside[low] and inside[high]
            assert [n for n in "abck" if GRID[n][low] != GRID[n][high]] == [name]


def test_a_share_of_sigmoids_can_fall_while_every_lead_rises():
    model = OneVsRestClassifier(LogisticRegression()).fit(GRID[["a"]], GRID.k)
    for member, (slope, offset) in zip(model.estimators_, [(2, 5), (1, -1), (1, -1)], strict=True):
        member.coef_[:], member.intercept_[:] = slope, offset
    assert obx.Explainer(model, obx.parse_spec(TEXT)).monotone("a", prediction=0).holds is False


def test_a_margin_moves_only_the_cuts_beside_the_target():
    model = fitted("linear", 0)
    explainer = obx.Explainer(model, obx.parse_spec(TEXT), cuts=[0.05, 0.6], classes=[*"ABC"])
    plan = explainer.why_not(GRID.iloc[0], "C", costs=dict.fromkeys("ab", 1), margin=0.1)
    reached = (model.predict_proba(GRID)[:, 1] >= 0.7) & (GRID.c + GRID.k == 0)
    assert plan.cost == (GRID.a + GRID.b)[reached].min()


def test_a_recorded_plan_must_keep_its_margin(tmp_path):
    (tmp_path / "s.obx").write_text(TEXT)
    model = LogisticRegression().fit(GRID[["a"]], GRID.a > 2)
    for name, line in ("old", (2, -5)), ("new", (0.3, -0.85)):
        model.coef_[:], model.intercept_[:] = line
        skops.io.dump(model, tmp_path / name)
    explainer = obx.Explainer(tmp_path / "old", tmp_path / "s.obx", threshold=np.float32(0.5))
    explainer.record(explainer.why_not(GRID.iloc[0], margin=0.2), tmp_path / "r")
    assert obx.recheck(tmp_path / "r") and not obx.recheck(tmp_path / "r", tmp_path / "new")


def test_the_real_rows_at_which_monotonicity_fails():
    model = fitted("boosted", 1)
    verdict = obx.Explainer(model, obx.parse_spec(TEXT), GRID).monotone("c")
    lines = np.moveaxis(model.predict_proba(GRID)[:, 1].reshape(8, 8, 6, 3), 2, 0)
    failing = [
        (lines[:c] > lines[c]).any(axis=0) | (lines[c:] < lines[c]).any(axis=0) for c in range(6)
    ]
    assert (verdict.rows, verdict.failing) == (len(GRID), np.sum(failing))
    assert verdict.pair_is_real and "fails at" in str(verdict)


@pytest.mark.parametrize(("first", "second"), list(product(KINDS, repeat=2)))
def test_two_models(build, first, second):
    (old, _, before), (new, _, after) = build(first, 0), build(second, 1)
    for a, b in product((0, 3, 6), repeat=2):
        differing = (before != after) & GRID.a.between(a, a + 1) & GRID.b.between(b, b + 1)
        result = old.compare(new, f"[a >= {a} and a <= {a + 1} and b >= {b} and b <= {b + 1}]")
        assert result.can_differ == differing.any()
        if result.instance:
            assert differing[(pd.Series(result.instance) == GRID).all(axis=1)].item()


@pytest.mark.parametrize("kind", KINDS)
def test_the_search_proves_that_two_models_of_the_same_classes_agree(build, kind):
    old, _, classes = build(kind, 0)
    # Grown in full on the whole grid, a tree has the same classes and nothing else in common.
    twin = DecisionTreeClassifier(random_state=0).fit(GRID, classes)
    assert old.compare(twin).can_differ is False

    for index in 0, 500, len(GRID) - 1:
        but_one = np.where(GRID.index == index, 1 - classes, classes)
        found = old.compare(DecisionTreeClassifier(random_state=0).fit(GRID, but_one))
        assert found.instance == GRID.iloc[index].to_dict()


def test_the_search_proves_that_two_ensembles_of_the_same_classes_agree():
    forest = fitted("forest", 0)
    twice = copy.deepcopy(forest)
    twice.estimators_ *= 2
    twice.n_estimators *= 2
    old, new = (obx.Explainer(model, obx.parse_spec(TEXT)) for model in (forest, twice))
    assert old._context.model.digest != new._context.model.digest
    assert old.compare(new).can_differ is False


def test_one_model_under_two_rules_differs_at_a_tie():
    rows = GRID.iloc[[0, 0, -1, -1]]
    tied = XGBClassifier(n_estimators=1).fit(rows, [0, 1, 0, 1])
    old, new = (obx.Explainer(tied, obx.parse_spec(TEXT), threshold=t) for t in (None, 0.5))
    assert old.compare(new).predictions == (0, 1)


def test_models_that_are_only_measured_are_never_proved_to_agree():
    old, new = (obx.Explainer(fitted("tree", seed), data=GRID, proofs=False) for seed in (0, 1))
    assert old.compare(new).can_differ
    same = old.compare(old)
    assert same.measured and same.can_differ is None and "Proved" not in str(same)


def test_a_model_that_is_only_measured_is_never_proved_to_ignore_an_attribute():
    spec = obx.parse_spec(TEXT + "attribute unread: integer 0..1")
    explainer = obx.Explainer(fitted("tree", 0), spec, GRID.assign(unread=0), proofs=False)
    result = explainer.sensitivity("unread")
    assert result.measured and result.can_change is None and "Proved" not in str(result)


def test_two_models_must_share_what_is_possible(build):
    old, new = build("tree", 0)[0], build("boosted", 1, TEXT + "assume a < b")[0]
    with pytest.raises(obx.ModelError, match="assume"):
        old.compare(new)


def test_two_models_on_a_table(build):
    (old, _, before), (_, _, after) = build("tree", 0), build("boosted", 1)
    rows = GRID.sample(frac=1, random_state=0)
    result = old.compare(fitted("boosted", 1), table=rows)
    assert [rows.index[c.row] for c in result.changed] == [
        i for i in rows.index if before[i] != after[i]
    ]
    assert result.instance_is_real and result.rules and "change class" in str(result)
    assert [each.row for each in result.explanations] == list(range(20))
    assert {each.holds for each in result.explanations} == {True, False}
    for each in result.explanations:
        row = rows.index[each.row]
        met = GRID.eval(
            each.query.translate(str.maketrans("[]", "()", ""))
            .replace("HighA", "(a >= 4)")
            .replace(" = ", " == ")
            .replace("{", "[")
            .replace("}", "]")
        )
        assert each.holds == (after[met] == before[row]).all()
