"""The answers found by exhaustion, on every class of model and by both kinds of formula."""

import json
from itertools import product
from random import Random

import pytest

from obx.foil.asking import ask
from obx.foil.boolean.loading import load_boolean_model
from tests.foil.models import WRITERS, load
from tests.paths import ROOT

CASES = json.loads((ROOT / "tests/cases/boolean_trees.json").read_text())

# The ExplAIner definitions. The ∨ hides their shape from the planner, which would see a min.
DEFINITIONS = """
wAXp(x,y) := Full(x) ∧ y ⊆ x ∧ (AllPos(x) → AllPos(y)) ∧ (AllNeg(x) → AllNeg(y))
wCXp(x,y) := Full(x) ∧ y ⊆ x ∧ (AllPos(x) → ¬AllPos(y)) ∧ (AllNeg(x) → ¬AllNeg(y))
Same(x,y) := Full(x) ∧ Full(y) ∧ (AllPos(x) ↔ AllPos(y))
Diff(x,y) := Full(x) ∧ Full(y) ∧ ¬(AllPos(x) ↔ AllPos(y))
AXp(x,y)  := wAXp(x,y) ∧ ¬∃z (z ⊂ y ∧ wAXp(x,z))
mAXp(x,y) := wAXp(x,y) ∧ ¬∃z (z ≺ y ∧ wAXp(x,z))
CXp(x,y)  := wCXp(x,y) ∧ ¬∃z (y ⊂ z ∧ wCXp(x,z))
mCXp(x,y) := wCXp(x,y) ∧ ¬∃z (y ≺ z ∧ wCXp(x,z))
MCR(x,y)  := Diff(x,y) ∧ ¬∃z (Diff(x,z) ∧ ¬LEH(x,y,z))
MCA(x,y)  := Same(x,y) ∧ ¬∃z (Same(x,z) ∧ ¬LEH(x,z,y))
NF(x,y)   := Full(x) ∧ Single(y) ∧ ¬∃z (wAXp(x,z) ∧ ¬y ⊆ z)
RF(x,y)   := ∃w ∃z (wAXp(x,w) ∧ Add(z,y,w) ∧ ¬wAXp(x,z))
"""
UNPLANNED = "{}(u, x) ∨ x ⊂ x"


def answers(model, query, case, **options):
    found = ask(model, query, u=case["instance"], timeout=None, **options)
    listed = sorted(found)
    assert found.complete
    return listed


def models(form, folder):
    pairs = [(case, load(form, case["truth_table"], folder)) for case in CASES]
    pairs = [(case, model) for case, model in pairs if model is not None]
    assert len(pairs) >= 5
    return pairs


@pytest.mark.parametrize("form", [*WRITERS, "sklearn"])
def test_the_library_computes_every_answer(form, tmp_path):
    for case, model in models(form, tmp_path):
        for name, expected in case["answers"].items():
            assert answers(model, f"{name}(u, x)", case) == sorted(expected), (name, case)


@pytest.mark.parametrize("form", [*WRITERS, "sklearn"])
def test_the_definitions_hold_of_the_answers_and_of_nothing_else(form, tmp_path):
    for case, model in models(form, tmp_path):
        for name, expected in case["answers"].items():
            found = answers(model, UNPLANNED.format(name), case, definitions=DEFINITIONS)
            assert found == sorted(expected), (name, case)


@pytest.mark.parametrize(
    ("query", "definitions"),
    [("{}(u, x)", None), ("{}(u, x)", DEFINITIONS), (UNPLANNED, DEFINITIONS)],
    ids=["library", "planned definitions", "definitions"],
)
def test_evaluation_with_every_variable_bound(query, definitions):
    random = Random(0)
    for case in CASES:
        model = load_boolean_model(case)
        parts = list(map("".join, product(*((bit, "_") for bit in case["instance"]))))
        whole = list(map("".join, product("01", repeat=case["dimension"])))
        others = [x for expected in case["answers"].values() for x in expected[:1]]
        for name, expected in case["answers"].items():
            for x in *expected[:3], *others, random.choice(parts), random.choice(whole):
                bound = {"u": case["instance"], "x": x, "definitions": definitions}
                assert ask(model, query.format(name), **bound).holds == (x in expected), (name, x)


def test_the_planner_sees_the_min_in_a_definition():
    for case in CASES:
        model = load_boolean_model(case)
        for name, expected in case["answers"].items():
            found = answers(model, f"{name}(u, x)", case, definitions=DEFINITIONS)
            assert found == sorted(expected)
    model = load_boolean_model(CASES[0])
    for name in "AXp", "mAXp", "CXp", "mCXp", "MCR", "MCA":
        spelled_out = ask(model, f"{name}(u, x)", u="1111", definitions=DEFINITIONS)
        assert spelled_out.plan == ask(model, f"{name}(u, x)", u="1111").plan, name
        hidden = ask(model, UNPLANNED.format(name), u="1111", definitions=DEFINITIONS)
        assert "counterexamples" in hidden.plan[1]
