"""The engine's algorithms against naive twins, and its behaviour in large dimensions."""

import math
from itertools import combinations, count, product
from random import Random

import pytest

from obx.base.deadline import Deadline, OutOfTime
from obx.foil.asking import ask
from obx.foil.boolean.loading import load_boolean_model
from obx.solvers.cardinality import Counters
from obx.solvers.hitting_sets import HittingSets
from obx.solvers.sat import FALSE, TRUE, Sat
from tests.foil.models import dimacs, load, random_table
from tests.foil.naive import NAMED, World, size, spelled

FOREVER = Deadline(None)


def test_a_count_literal_can_be_true_just_when_the_count_is_low_enough():
    random = Random(0)
    for _ in range(60):
        sat = Sat()
        variables = [sat.variable() for _ in range(6)]
        pool = [*variables, *variables, *(-v for v in variables), TRUE, FALSE]
        literals = random.choices(pool, k=random.randrange(12))
        counters = Counters(sat)
        bounds = random.sample(range(-1, 13), 14)
        limits = {bound: counters.at_most(literals, bound, FOREVER) for bound in bounds}
        for chosen in product(*((v, -v) for v in variables)):
            true = sum(literal in (*chosen, TRUE) for literal in literals)
            assert sat.solve([*chosen, *(limits[b] for b in bounds if b >= true)], FOREVER)
            assert not any(sat.solve([*chosen, limits[b]], FOREVER) for b in bounds if b < true)


def test_hitting_sets_against_exhaustion():
    random = Random(0)
    for _ in range(200):
        family = [
            sum(1 << member for member in random.sample(range(9), random.randint(1, 4)))
            for _ in range(random.randrange(25))
        ]
        hitting = [h for h in range(512) if all(h & members for members in family)]
        least = min(map(int.bit_count, hitting))
        for limit in max(least - 1, 0), least:
            # The sets are revealed as they are missed.
            sets, found = HittingSets(family[:3], budget=10**6), None
            for candidate in sets.within(limit, FOREVER):
                missed = [members for members in family if not members & candidate]
                sets.sets += missed[:2]
                found = found if missed else candidate
            assert (found is not None) == (limit == least)
        assert found.bit_count() == least


def vertex_cover(tmp_path, dimension, edges):
    """Of the instance 00…0, an abductive explanation is a vertex cover."""
    (tmp_path / "graph.dnf").write_text(dimacs("dnf", dimension, edges))
    return load_boolean_model(tmp_path / "graph.dnf")


def test_a_minimum_that_is_too_much_for_branch_and_bound(tmp_path):
    triangles = [edge for n in range(40) for edge in combinations(range(3 * n + 1, 3 * n + 4), 2)]
    model = vertex_cover(tmp_path, 120, triangles)
    assert next(ask(model, "mAXp(u, x)", u="0" * 120, timeout=120)).count("0") == 80


@pytest.fixture
def stop_after(monkeypatch):
    """Make the time limit pass after so many calls of `Deadline.check`."""
    left = math.inf

    def check(deadline):
        nonlocal left
        left -= 1
        if left < 0:
            raise OutOfTime("the time limit passed")

    def stop_after(checks):
        nonlocal left
        left = checks

    monkeypatch.setattr(Deadline, "check", check)
    return stop_after


def test_out_of_time_there_is_an_explanation_and_a_bound_but_no_answer(tmp_path, stop_after):
    random, u = Random(0), "0" * 100
    model = vertex_cover(tmp_path, 100, [random.sample(range(1, 101), 2) for _ in range(500)])
    stop_after(1000)
    found = ask(model, "mAXp(u, x)", u=u)
    with pytest.warns(UserWarning, match="the time limit passed"):
        assert list(found) == []
    assert not found.complete
    assert 0 < found.lower_bound < found.best_so_far.count("0") < 100
    own_keys = {"answers", "complete", "reason", "best_so_far", "lower_bound"}
    assert found.to_dict().keys() == own_keys | {"format", "caveats", "unsettled"}
    best, bound = found._closing_lines()
    assert best == f"the best so far, not proved optimal: {found.best_so_far}"
    assert bound == f"the minimum is at least {found.lower_bound}"
    with pytest.raises(TypeError, match="unknown"):
        bool(found)
    stop_after(1000)
    assert ask(model, "mAXp(u, x)", u=u, x=found.best_so_far).holds is None
    stop_after(math.inf)
    assert ask(model, "wAXp(u, x)", u=u, x=found.best_so_far)


@pytest.mark.parametrize("name", NAMED)
def test_wherever_time_runs_out_nothing_false_is_said(name, tmp_path, stop_after):
    table, u = random_table(Random(3), 4), (1, 0, 1, 1)
    model = load("cnf", table, tmp_path)
    expected = World.of_table(table).named(name, u)
    for checks in count(step=3):
        stop_after(checks)
        found = ask(model, f"{name}(u, x)", u=u)
        result = found.to_dict()
        assert set(result["answers"]) <= set(map(spelled, expected))
        if name == "mAXp":
            assert (found.lower_bound or 0) <= size(expected[0])
        if result["complete"]:
            break
    assert checks > 0
    assert result["answers"] == sorted(map(spelled, expected))


def test_ctrl_c_ends_the_answers_and_keeps_those_found(press_ctrl_c):
    endless = ask(load_boolean_model({"dimension": 200, "tree": True}), "Pos(x)", timeout=60)
    first = next(endless)
    press_ctrl_c(0.2)
    result = endless.to_dict()
    assert (result["complete"], result["reason"]) == (False, "interrupted")
    assert first in result["answers"]


def test_answers_are_lazy_and_complete_only_at_the_end():
    model = load_boolean_model({"dimension": 200, "tree": True})
    endless = ask(model, "Pos(x)")
    assert len({next(endless) for _ in range(3)}) == 3
    assert repr(endless) == "<Answers for x: 3 found, and perhaps more>"
    assert endless._repr_html_().count("<li>") == 5
    single = ask(model, "Undef(x)")
    first = {"format": 1, "answers": ["_" * 200], "complete": False, "caveats": []}
    assert single.to_dict(limit=1) == first
    assert list(single) == ["_" * 200]
    assert single.complete
    assert not ask(model, "AllNeg(x)")


QUANTIFIED_DEFINITIONS = """
Top(x) := ¬∃y (x ≺ y)
Meet(x, y, z) := z ⊆ x ∧ z ⊆ y ∧ ¬∃w (w ⊆ x ∧ w ⊆ y ∧ z ⊂ w)
Nearer(x, y, z) := ∃v ∃w (Meet(x, y, v) ∧ Meet(x, z, w) ∧ w ≺ v)
Even(x) := ∃a ∃b (a ⊆ x ∧ b ⊆ x ∧ Disjoint(a, b) ∧ size(a) = size(b)
                  ∧ ∀c (c ⊆ x ∧ Disjoint(c, a) ∧ Disjoint(c, b) → Undef(c)))
"""


def test_quantified_atomic_formulas_in_a_large_dimension():
    random, dimension = Random(0), 200
    model = load_boolean_model({"dimension": dimension, "tree": True})
    a, b, c = ("".join(random.choices("01", k=dimension)) for _ in range(3))
    meet = "".join(p if p == q else "_" for p, q in zip(a, b, strict=True))

    def asked(query, **given):
        return ask(model, query, definitions=QUANTIFIED_DEFINITIONS, timeout=120, **given)

    assert "_" not in next(asked("Top(x)"))
    assert list(asked("Meet(a, b, x)", a=a, b=b)) == [meet]
    closer = sum(map(str.__eq__, a, b)) > sum(map(str.__eq__, a, c))
    assert asked("Nearer(a, b, c)", a=a, b=b, c=c).holds == closer
    assert asked("Nearer(a, c, b)", a=a, b=b, c=c).holds != closer
    assert asked("Even(x)", x=a)
    assert not asked("Even(x)", x="_" + a[1:])
