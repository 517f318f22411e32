"""The queries that the ExplAIner paper works through, against brute force."""

from itertools import product
from random import Random

import pytest

from obx.base.errors import QueryError
from obx.foil.asking import ask
from obx.foil.boolean.loading import load_boolean_model
from tests.foil.models import dimacs, load, random_table
from tests.foil.naive import World, size, spelled, subsumed

# x1 ∧ (x2 ∨ (x3 ↔ x4))
FIGURE = "0000000010011111"
RHO_2 = """
ρ2[v, w](x, y) := ∃x' ∃y' (Strip[v, w](x, x') ∧ Strip[v, w](y, y') ∧ x' ⊂ y')
min[wAXp[u](x), ρ2[v, w](y, z)]
"""
SIGMA_2 = "MaxRel(x, y) ∧ ¬∃w (MaxRel(w, z) ∧ x ⊆ w ∧ AllNeg(w))"


@pytest.fixture
def figure(tmp_path):
    return load("c2d", FIGURE, tmp_path)


@pytest.fixture
def worlds(tmp_path):
    random = Random(0)
    tables = [random_table(random, 4) for _ in range(12)]
    forms = ["tree", "cnf", "c2d"] * 4
    return [
        (load(form, table, tmp_path), world, random.sample(world.full, 2))
        for form, table, world in zip(forms, tables, map(World.of_table, tables), strict=True)
    ]


def minimal(candidates, key=lambda x: x):
    def beaten(x):
        return any(key(y) != key(x) and subsumed(key(y), key(x)) for y in candidates)

    return sorted(spelled(x) for x in candidates if not beaten(x))


def test_the_papers_example_model(figure):
    assert ask(figure, "wAXp(u, 111_) ∧ ¬AXp(u, 111_) ∧ mAXp(u, 11__)", u="1111")
    assert ask(figure, "mCXp(1111, ⊥111) ∧ NF(1111, 1___) ∧ RF(1111, _1__)")
    assert list(ask(figure, "MCR(u, x)", u="1111")) == ["0111"]
    assert "0000" in ask(figure, "MCA(u, x)", u="0111")


def test_minimum_and_maximum_change_as_written_out(worlds):
    definitions = """
        ρ3[u](y, z) := LEH(u, y, z) ∧ ¬LEH(u, z, y)
        ρ4[u](y, z) := ρ3[u](z, y)
        MCR[u](x) := min[Full(u) ∧ Full(x) ∧ ¬(AllPos(u) ↔ AllPos(x)), ρ3[u](y, z)]
        MCA[u](x) := min[Full(u) ∧ Full(x) ∧ (AllPos(u) ↔ AllPos(x)), ρ4[u](y, z)]
    """
    for (model, world, (u, _)), name in product(worlds, ["MCR", "MCA"]):
        found = ask(model, f"{name}[u](x)", definitions=definitions, u=u)
        assert "MaxSAT" in found.plan[0]
        assert sorted(found) == sorted(map(spelled, world.named(name, u)))


def test_the_common_explanation_of_two_instances(worlds, figure):
    query = "CAXp[u1, u2](x) := wAXp(u1, x) ∧ wAXp(u2, x)  min[CAXp[u1, u2](x), y ⊂ z]"
    assert list(ask(figure, query, u1="1111", u2="1011")) == ["1_11"]
    for model, world, (u1, u2) in worlds:
        common = set(world.named("wAXp", u1)) & set(world.named("wAXp", u2))
        assert sorted(ask(model, query, u1=u1, u2=u2)) == minimal(common)


def test_a_second_explanation(worlds):
    query = "min[wAXp(u, x) ∧ wAXp(u, u1) ∧ ¬(u1 ⊆ x), y ⊂ z]"
    for model, world, (u, _) in worlds:
        first = next(ask(model, "AXp(u, x)", u=u))
        others = set(map(spelled, world.named("AXp", u))) - {first}
        assert sorted(ask(model, query, u=u, u1=first)) == sorted(others)


def test_the_order_that_disregards_a_feature(worlds):
    for model, world, (u, _) in worlds:
        expected = minimal(world.named("wAXp", u), key=lambda x: x[1:])
        assert sorted(ask(model, RHO_2, u=u, v="0___", w="1___")) == expected
        assert sorted(ask(model, "min[wAXp(u, x), SubsetOutside[0___](y, z)]", u=u)) == expected


def test_an_order_is_refused_with_parameters_that_break_it(figure):
    with pytest.raises(QueryError, match="3:1: this is not a strict partial order"):
        ask(figure, RHO_2, u="1111", v="0000", w="0000")


def test_an_explanation_that_avoids_a_feature_takes_the_fast_path(worlds):
    for (model, world, (u, _)), avoid in product(worlds, ["Disjoint(x, f)", "not f <= x"]):
        found = ask(model, f"min[wAXp(u, x) and {avoid}, y < z]", u=u, f={2: u[1]})
        assert found.plan == ask(model, "AXp(u, x)", u=u).plan
        assert sorted(found) == minimal([x for x in world.named("wAXp", u) if x[1] is None])


def test_explanations_that_must_keep_a_feature(worlds):
    for model, world, (u, _) in worlds:
        weak = [x for x in world.named("wAXp", u) if x[0] is not None]
        failing = [x for x in world.named("wCXp", u) if x[0] is not None]
        expected = {
            "wAXp(u, x), y ⊂ z": minimal(weak),
            "wAXp(u, x), y ≺ z": [spelled(x) for x in weak if size(x) == min(map(size, weak))],
            "wCXp(u, x), z ⊂ y": [
                spelled(x) for x in failing if sum(subsumed(x, y) for y in failing) == 1
            ],
        }
        for text, answers in expected.items():
            found = ask(model, f"min[f ⊆ x ∧ {text}]", u=u, f={1: u[0]})
            assert "for more answers" in found.plan[1]
            assert sorted(found) == sorted(answers)


def test_a_condition_beside_a_min_filters_its_answers(tmp_path):
    """Any one of the first twelve features is an explanation; so is the pair that follows."""
    (tmp_path / "m.dnf").write_text(dimacs("dnf", 15, [*([f] for f in range(1, 13)), [13, 14]]))
    model = load_boolean_model(tmp_path / "m.dnf")

    def answers(query):
        return list(ask(model, query, u="1" * 15, timeout=None))

    assert answers("AXp(u, x) and size(x) = 2") == ["_" * 12 + "11_"]
    assert answers("AXp(u, x) and {15 = 1} <= x") == answers("mAXp(u, x) and size(x) > 1") == []
    assert len(answers("mAXp(u, x) and Disjoint(x, {1 = 0})")) == 11


def test_the_formula_whose_answers_are_hard_to_compute(tmp_path):
    """Its answers are the values of p for which every q satisfies a DNF."""
    random, outcomes = Random(0), set()
    for _ in range(20):
        table = "".join(random.choices("01", [1, 3], k=32))
        rows = [table[start : start + 8] for start in range(0, 32, 8)]
        expected = [f"{p:02b}___" for p, row in enumerate(rows) if "0" not in row]
        model = load(random.choice(["tree", "dnf", "cnf"]), table, tmp_path)
        assert sorted(ask(model, SIGMA_2, y="00___", z="00000")) == expected
        assert ask(model, f"∃x ({SIGMA_2})", y="00___", z="00000").holds == bool(expected)
        outcomes.add(bool(expected))
    assert outcomes == {False, True}


@pytest.mark.parametrize("name", ["AXp", "CXp", "mAXp", "mCXp", "MCR", "MCA"])
def test_filters_on_size_and_by_another_min(name, worlds):
    for model, world, (u, v) in worlds:
        best = world.named(name, u)
        filters = {
            f"{name}(v, x)": lambda x, world=world, v=v: x in world.named(name, v),
            "size(x) <= 2": lambda x: size(x) <= 2,
            "(size(x) = 1 or size(x) >= 3) and not 1___ <= x": (
                lambda x: size(x) not in (0, 2) and x[0] != 1
            ),
            "(size(x) < 2 or x <= v)": lambda x, v=v: size(x) < 2 or subsumed(x, v),
        }
        for text, passes in filters.items():
            found = ask(model, f"{name}(u, x) and Full(v) and {text}", u=u, v=v)
            assert sorted(found) == sorted(spelled(x) for x in best if passes(x)), text


@pytest.mark.parametrize(
    ("query", "named"),
    [
        ("wAXp(u, x) ∧ ∀z (Pr(z, x) → ¬wAXp(u, z))", "AXp"),
        ("wAXp(u, x) ∧ ∀f (Single(f) → ¬(f ⊆ x) ∨ ∃z (Add(z, f, x) ∧ wCXp(u, z)))", "AXp"),
        ("wCXp(u, x) ∧ ∀z (Pr(x, z) ∧ z ⊆ u → wAXp(u, z))", "CXp"),
        ("AXp(u, x) ∧ AXp(u, x)", "AXp"),
        ("mCXp(u, x) ∧ size(x) > 700", "mCXp"),
    ],
)
def test_other_ways_to_say_minimal_at_784_features(query, named):
    random = Random(0)

    def tree(depth):
        if not depth:
            return random.random() < 0.5
        return {"feature": random.randint(1, 784), "low": tree(depth - 1), "high": tree(depth - 1)}

    model = load_boolean_model({"dimension": 784, "tree": tree(8)})
    u = random.choices([0, 1], k=784)
    first = next(ask(model, query, u=u, timeout=120))
    assert ask(model, f"{named}(u, x)", u=u, x=first, timeout=120)
    assert ask(model, f"∃x ({query} ∧ x ≠ first)", u=u, first=first, timeout=120)
