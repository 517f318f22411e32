from random import Random

import pytest

from obx.base.deadline import Deadline
from obx.foil.asking import ask
from obx.foil.checking import check_query
from obx.foil.engine import guessing, presburger
from obx.foil.language.queries import read_query
from tests.foil import naive
from tests.foil.models import WRITERS, load, random_table

FORMULAS = {"Opt-FOIL": 200, "around min": 100, "spelled-out min": 100}
WITHIN = {
    "atomic": {"atomic"},
    "quantified": {"atomic", "quantified"},
    "ExplAIner": {"atomic", "quantified", "ExplAIner"},
}


@pytest.mark.parametrize("layer", naive.LAYERS)
def test_random_formulas_agree_with_brute_force(layer, tmp_path):
    agree_with_brute_force(layer, Random(layer), tmp_path)


@pytest.mark.parametrize("layer", ["ExplAIner", "around min", "spelled-out min"])
def test_the_guesses_for_large_models_agree_with_brute_force(layer, tmp_path, monkeypatch):
    monkeypatch.setattr(guessing, "_SMALL_DIMENSION", 0)
    agree_with_brute_force(layer, Random(0), tmp_path)


def agree_with_brute_force(layer, random, tmp_path):
    mixed = 0
    # Most random formulas are true of every x or of none; those are checked, but not counted.
    while mixed < FORMULAS.get(layer, 60):
        table = random_table(random, random.choice([2, 3, 3]))
        model = load(random.choice(list(WRITERS)), table, tmp_path) or load("tree", table, tmp_path)
        world = naive.World.of_table(table)
        formula = naive.LAYERS[layer](random, ["u", "x"])
        u = random.choice(random.choice([world.partials, world.full]))
        expected = [x for x in world.partials if formula.holds(world, {"u": u, "x": x})]
        mixed += 0 < len(expected) < len(world.partials)
        given = {"u": u} if "u" in formula.free else {}
        about = (formula.text, table, u, model)
        if "x" in formula.free:
            found = ask(model, formula.text, timeout=None, **given)
            assert sorted(found) == sorted(map(naive.spelled, expected)), about
        for x in *random.sample(world.partials, 2), *expected[:1]:
            bound = given | ({"x": x} if "x" in formula.free else {})
            assert ask(model, formula.text, timeout=None, **bound).holds == (x in expected), about
        if layer in WITHIN:
            assert check_query(formula.text).layer in WITHIN[layer], about


def test_presburger_witnesses_agree_with_brute_force():
    random = Random(1)
    world = naive.World.of_table("0" * 8)
    found = 0
    for _ in range(40):
        formula = naive.first_order(random, ["u", "x"], 1, model=False)
        u = random.choice(world.partials)
        expected = [x for x in world.partials if formula.holds(world, {"u": u, "x": x})]
        lowered = read_query(formula.text).formula
        witness = presburger.witness("x", lowered, {"u": u}, 3, Deadline(None))
        assert witness in expected if expected else witness is None, (formula.text, u)
        found += bool(expected)
    assert 5 < found < 40
