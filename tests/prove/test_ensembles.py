"""The compiled search against `predict()` on every instance of a grid."""

import itertools
import random
from itertools import takewhile

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import obx
from obx.base.deadline import Deadline
from obx.explain.options import ExplainOptions
from obx.explain.search import explain
from obx.prove.ensembles import prover
from obx.space.formulas import all_of, any_of, at_least, holds
from obx.space.population import Population
from obx.space.valuesets import ValueSet
from obx.tables.rows import read_instance

SPEC = obx.parse_spec("""
attribute long: integer 0..39
attribute gappy: integer 0..5 or missing
attribute short: integer 0..3
attribute kind: {a, b, c, d, e}
attribute coded: integer 0..2
""")
SPACE = SPEC.space
DOMAINS = range(40), [*range(6), None], range(4), "abcde", range(3)
TABLE = pd.DataFrame(itertools.product(*DOMAINS), columns=list(SPACE.positions))
EVERYTHING = Population((read_instance(SPACE, row) for row in TABLE.to_dict("records")), 5)
MODELS = {
    "shallow forest": lambda: RandomForestClassifier(25, max_depth=5, random_state=0),
    "trees of several words": lambda: RandomForestClassifier(6, random_state=0),
    "boosting": lambda: HistGradientBoostingClassifier(max_iter=15, max_depth=4),
}


def trained(name, classes):
    rng = np.random.default_rng(0)
    rows = TABLE.sample(700, random_state=0)
    score = rows["long"] / 13 + rows["gappy"].fillna(2) / 3 + rows["kind"].isin(["b", "d"])
    labels = pd.qcut(score + rng.normal(0, 0.4, len(rows)), classes, labels=False)
    encoder = make_column_transformer(
        (OneHotEncoder(), ["kind", "coded"]), remainder="passthrough", sparse_threshold=0
    )
    model = make_pipeline(encoder, MODELS[name]()).fit(rows, labels)
    return obx.Explainer(model, SPEC)._context, model.predict(TABLE)


def random_formula(rng, depth):
    if depth and rng.random() < 0.15:
        return at_least(2, [random_formula(rng, depth - 1) for _ in range(4)])
    if depth and rng.random() < 0.5:
        return rng.choice([all_of, any_of])([random_formula(rng, depth - 1) for _ in range(2)])
    position = rng.randrange(5)
    keys = list(SPACE.attributes[position].domain.keys())
    if rng.random() < 0.25:
        return SPACE.within(position, ValueSet.of(*rng.sample(keys, len(keys) // 2)))
    return SPACE.within(position, ValueSet.between(*sorted(rng.choices(keys, k=2))))


@pytest.fixture(params=["roomy", "cramped"])
def resources(request, monkeypatch):
    """Cramped: a pause at every node, and more threads than cores."""
    if request.param == "cramped":
        monkeypatch.setattr(prover, "_SECONDS_ALONE", 0)
        monkeypatch.setattr(prover, "_SLICE_SECONDS", 0)
        monkeypatch.setattr(prover, "thread_count", lambda: 3)


@pytest.mark.usefixtures("resources")
@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("name", MODELS)
def test_the_search_agrees_with_predict_on_every_instance(name, classes):
    (context, predictions), rng = trained(name, classes), random.Random(0)
    searcher = context.prover()
    for row in rng.sample(range(len(TABLE)), 40):
        instance, rivals = EVERYTHING[row], sorted(searcher.other_classes(predictions[row]))
        wanted, formulas = set(rng.sample(rivals, rng.randint(1, len(rivals)))), []
        # Each formula keeps the row and rules the last answer out, up to a proof.
        while found := searcher.find(formulas, wanted, Deadline(None), instance):
            assert all(holds(formula, found) for formula in formulas)
            assert context.model.form.predict([found])[0] in wanted
            drawn = (random_formula(rng, 2) for _ in itertools.count())
            formulas.append(next(f for f in drawn if holds(f, instance) and not holds(f, found)))
        assert wanted.isdisjoint(predictions[EVERYTHING.meets(all_of(formulas))])


@pytest.mark.usefixtures("resources")
@pytest.mark.parametrize("name", MODELS)
def test_the_compiled_deletion_loop_leaves_a_minimal_reason(name):
    context, predictions = trained(name, 2)
    for row in random.Random(0).sample(range(len(TABLE)), 60):
        instance, predicted = EVERYTHING[row], predictions[row]
        pins = [SPACE.within(position, ValueSet.of(key)) for position, key in enumerate(instance)]
        kept = context.prover().irredundant([], pins, {1 - predicted}, Deadline(None), instance)
        for dropped in [None, *kept]:
            met = EVERYTHING.meets(all_of(pins[index] for index in kept if index != dropped))
            assert (predictions[met] == predicted).all() == (dropped is None)


@pytest.mark.usefixtures("resources")
@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("name", MODELS)
def test_a_range_stretches_to_the_nearest_values_of_another_class(name, classes):
    (context, predictions), rng = trained(name, classes), random.Random(1)
    for row in rng.sample(range(len(TABLE)), 40):
        instance, searcher = EVERYTHING[row], context.prover()
        drawn = (random_formula(rng, 1) for _ in range(6))
        formulas = [formula for formula in drawn if holds(formula, instance)]
        others = EVERYTHING.meets(all_of(formulas)) & (predictions != predictions[row])
        blocked, expected = set(TABLE["long"][others]), [instance[0]]
        for side in range(instance[0] - 1, -1, -1), range(instance[0] + 1, 40):
            expected += takewhile(lambda key: key not in blocked, side)  # noqa: B023
        pin, rivals = (
            SPACE.within(0, ValueSet.of(instance[0])),
            searcher.other_classes(predictions[row]),
        )
        widest = searcher.widest(formulas, rivals, pin, Deadline(None), instance)
        assert widest == ValueSet.of(*expected)


def test_no_pin_of_an_explanation_can_go():
    context, predictions = trained("shallow forest", 2)
    for row in random.Random(2).sample(range(len(TABLE)), 30):
        found = explain(context, EVERYTHING[row], predictions[row], ExplainOptions(), Deadline(100))
        pins = found.conjunctions[0].conditions
        assert not found.unsettled
        for dropped in [None, *pins]:
            met = EVERYTHING.meets(all_of(pin for pin in pins if pin is not dropped))
            assert (predictions[met] == predictions[row]).all() == (dropped is None)
