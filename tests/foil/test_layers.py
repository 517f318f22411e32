import pytest

from obx.foil.checking import check_query


@pytest.mark.parametrize(
    ("query", "layer"),
    [
        ("∀x ∃y ∀z (x ⊆ y ∨ z ⪯ y)", "atomic"),
        ("wAXp(u, x)", "quantified"),
        ("RF(u, x)", "quantified"),
        ("∃x (AllPos(x) ∧ ∀y (y ⊂ x → y ⪯ u))", "quantified"),
        ("∀s (Single(s) → ∃x (s ⊆ x ∧ AllPos(x)))", "quantified"),
        ("∃x AllPos(x) ∨ ∃x AllNeg(x)", "quantified"),
        *((f"{name}(u, x)", "Opt-FOIL") for name in ("AXp", "mAXp", "CXp", "mCXp", "MCR", "MCA")),
        ("∀x AllPos(x)", "ExplAIner"),
        ("¬∀s (Single(s) → ∃x (s ⊆ x ∧ AllPos(x)))", "ExplAIner"),
        ("wAXp(u, x) ∧ ¬∃z (z ⊂ x ∧ wAXp(u, z))", "ExplAIner"),
        ("AXp(u, x) ∧ ¬mAXp(u, x)", "ExplAIner"),
        ("min[wAXp(u, x), y ⊆ z]", "ExplAIner"),
        ("min[wAXp(u, x), AllPos(y) ∧ ¬AllPos(z)]", "ExplAIner"),
        ("MaxRel(x, y) ∧ ¬∃w (MaxRel(w, z) ∧ x ⊆ w ∧ AllNeg(w))", "ExplAIner"),
        ("∃x (MaxRel(x, y) ∧ ¬∃w (MaxRel(w, z) ∧ x ⊆ w ∧ AllNeg(w)))", "FOIL"),
        ("∃x AXp(u, x)", "FOIL"),
        ("min[AXp(u, x), y ≺ z]", "FOIL"),
    ],
)
def test_layers(query, layer):
    assert check_query(query, timeout=120).layer == layer


def test_each_obstacle_has_its_place():
    report = check_query("∃x (x ⊆ u ∧\n  ∀y (x ⊆ y → Pos(y)))")
    places = {layer: str(problem.place) for layer, problem in report.obstacles.items()}
    assert places == {
        "atomic": "<query>:2:15",
        "quantified": "<query>:2:3",
        "Opt-FOIL": "None",
        "ExplAIner": "<query>:2:3",
    }
    assert "polynomial hierarchy" in report.cost


def test_an_obstacle_in_the_library_is_placed_at_the_call():
    assert str(check_query("Full(u) ∧ ∃x AXp(u, x)").obstacles["ExplAIner"].place) == "<query>:1:14"


def test_a_report_gives_the_counterexample_to_an_order():
    report = check_query("min[wAXp(u, x), Pr(y, z)]")
    assert report.order.holds is False
    assert "does not come before" in str(report)
    assert "&lt;query&gt;" in report._repr_html_()
