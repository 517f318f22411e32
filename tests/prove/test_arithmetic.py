import itertools
import random
from fractions import Fraction

import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import obx
from obx.base.deadline import Deadline
from obx.prove.instances import InstanceSolver
from obx.space import arithmetic
from obx.space.conditions import parse_condition
from obx.space.formulas import holds
from obx.tables.rows import read_instance

SMALL = obx.parse_spec("""
attribute a: integer -2..4
attribute b: integer 0..5 or missing
attribute c: {1, 2.5, 4}
""").space
ROWS = [
    dict(zip("abc", row, strict=True))
    for row in itertools.product(range(-2, 5), [*range(6), None], [1, 2.5, 4])
]
REALS = obx.parse_spec("attribute x: real 0..10\nattribute y: real\nattribute n: integer").space


def random_comparison(rng):
    def expression(depth):
        if not depth:
            return rng.choice(["a", "b", "c", "a", "b", "2", "0.5"])
        return f"({expression(depth - 1)} {rng.choice('+-*/')} {expression(rng.randrange(depth))})"

    left, right = f"a + {expression(rng.randint(1, 2))}", str(rng.randint(-2, 8))
    return rng.choice(["", "not "]), left, rng.choice(["<", "<=", "==", "!=", ">"]), right


def meaning(comparison, row):
    negated, left, sign, right = comparison
    values = {name: value if value is None else Fraction(value) for name, value in row.items()}
    exactly = left.replace("0.5", "H").replace("2", "T")
    try:
        truth = eval(f"{exactly} {sign} {right}", {**values, "H": Fraction(1, 2), "T": Fraction(2)})
    except (ZeroDivisionError, TypeError):
        truth = False
    return truth != bool(negated)


@pytest.fixture(params=["expanded", "by intervals first", "by z3 alone"])
def each_way(request, monkeypatch):
    if request.param != "expanded":
        monkeypatch.setattr(arithmetic, "_MAX_CASES", 0)
    if request.param == "by z3 alone":
        monkeypatch.setattr("obx.prove.instances.is_refuted", lambda *_: False)
        monkeypatch.setattr("obx.prove.instances.samples", lambda *_: ())
    arithmetic.expanded.cache_clear()
    yield
    arithmetic.expanded.cache_clear()


@pytest.mark.usefixtures("each_way")
def test_arithmetic_is_satisfiable_exactly_when_exhaustion_says():
    rng, instances, outcomes = random.Random(0), InstanceSolver(SMALL), []
    for _ in range(60):
        comparisons = [random_comparison(rng) for _ in range(rng.randint(1, 4))]
        formulas = [parse_condition(" ".join(c), SMALL, "test").formula for c in comparisons]
        solutions = [row for row in ROWS if all(meaning(c, row) for c in comparisons)]
        found = instances.find(formulas, Deadline(None))
        assert SMALL.values(found) in solutions if found else not solutions
        outcomes.append(found is None)
    assert 5 < sum(outcomes) < 55


@pytest.mark.usefixtures("each_way")
def test_an_ensemble_is_searched_within_arithmetic():
    rng = random.Random(0)
    table = pd.DataFrame(ROWS)
    labels = [row["a"] + row["c"] + rng.gauss(0, 1) > 3 for row in ROWS]
    forest = RandomForestClassifier(7, max_depth=4, random_state=0).fit(table, labels)
    predictions = forest.predict(table).tolist()
    explainer = obx.Explainer(forest, obx.Spec("small", SMALL))
    for _ in range(40):
        comparisons = [random_comparison(rng) for _ in range(2)]
        query = " and ".join(f"[{' '.join(comparison)}]" for comparison in comparisons)
        met = {
            p
            for p, row in zip(predictions, ROWS, strict=True)
            if all(meaning(c, row) for c in comparisons)
        }
        for label in (False, True):
            assert explainer.verify(query=query, prediction=label).holds == (met == {label})


@pytest.mark.parametrize(
    ("text", "exists"),
    [
        ("x + y = 0.3 and x = 0.1", True),
        ("x + y = 1 and x > 0.30000001 and x < 0.30000002", True),
        ("x * x * y > 50 and y < 0.6", True),
        ("x / y = 3 and y > 1.1 and y < 1.2", True),
        ("n * x = 7 and n > 3 and x > 1", True),
        ("x * y = 1 and y = 3", False),
        ("x * x = 2", False),
        ("x > y and y > n and n >= 10", False),
        ("x / (y - y) > 0", False),
        ("x > y and y > 1 and x <= 1.0000000000000002", False),
    ],
)
def test_a_real_solution_counts_only_if_floats_can_hold_it(text, exists):
    formula = parse_condition(text, REALS, "test").formula
    found = InstanceSolver(REALS).find([formula], Deadline(20))
    assert (found is not None) == exists
    assert not found or holds(formula, read_instance(REALS, REALS.values(found)))


def test_a_condition_beside_real_arithmetic_is_widened_to_the_exact_bound(tmp_path):
    (tmp_path / "m.rule").write_text("x + y > 10")
    spec = obx.parse_spec("attribute x: real 0..10\nattribute y: real 0..10\ny >= 5.5 -> High")
    (explanation,) = (
        obx.Explainer(tmp_path / "m.rule", spec).explain({"x": 9, "y": 5.5}).explanations
    )
    assert explanation.query == "High and [x > 4.5]"


@pytest.fixture
def linear():
    model = LogisticRegression().fit(pd.DataFrame({"x": [0, 1], "y": [1, 0]}), ["low", "high"])
    model.coef_[:], model.intercept_[:] = [[1, -1]], 0
    return obx.Explainer(model, obx.parse_spec("attribute x: real 0..10\nattribute y: real 0..10"))


@pytest.mark.parametrize(
    ("query", "reason"),
    [
        ("[x > 5.1] and [y < 5]", "proved"),
        ("[x > 4.9] and [y < 5]", "counterexample"),
        ("[x > y + 0.1]", "proved"),
        ("[x > 2 * y - 1] and [x > 0.5]", "counterexample"),
        ("[x > 3 and y < 2 or x > 8 and y < 7]", "proved"),
        ("[x >= 5] and [y <= 5]", "undecided"),
    ],
)
def test_a_linear_model_proves_nothing_within_rounding_of_a_tie(linear, query, reason):
    assert linear.verify(query=query, prediction="low").reason == reason


def test_a_linear_proof_over_open_ranges_is_no_tie():
    model = LogisticRegression().fit(pd.DataFrame({"x": [0, 1], "y": [0, 1]}), [0, 1])
    model.coef_[:], model.intercept_[:] = [[1, 1]], -1
    spec = obx.parse_spec("attribute x: real 0..\nattribute y: real 0..")
    assert obx.Explainer(model, spec).verify(query="[x + y >= 5]", prediction=1).holds


def test_a_linear_bound_is_as_fine_as_the_attribute_needs():
    rows = pd.DataFrame({"t": [1.7e9 + 10.5 * step for step in range(100)]})
    model = make_pipeline(StandardScaler(), LogisticRegression()).fit(rows, rows.index >= 50)
    explainer = obx.Explainer(model, data=rows)
    assert explainer.explain(rows.iloc[90]).explanations[0].coverage == 50
    moved = explainer.why_not(rows.iloc[10]).changes["t"]["to"]
    assert rows["t"][49] < moved < rows["t"][55]
    assert moved == round(moved)


def test_a_missing_number_changes_to_a_modest_one():
    rows = pd.DataFrame({"x": [0.5, 1.5, 2.5, 7.5, None]})
    model = make_pipeline(SimpleImputer(), LogisticRegression()).fit(rows, [0, 0, 0, 1, 0])
    for cost in 1, 5:
        plan = obx.Explainer(model, data=rows).why_not({"x": None}, supply={"x": cost})
        assert 3 < plan.changes["x"]["to"] < 20 and plan.cost == cost
