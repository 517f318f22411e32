"""The direct forms against the library's definitions, and the checks of validity and order."""

from itertools import product

import pytest

from obx.base.errors import QueryError
from obx.foil.asking import ask
from obx.foil.boolean.loading import load_boolean_model
from obx.foil.checking import check_order, check_query, check_validity
from obx.foil.language.queries import library_text
from obx.foil.predicates import DIRECT_FORMS

RHO_2 = "∃a ∃b (Strip[v, w](y, a) ∧ Strip[v, w](z, b) ∧ a ⊂ b)"


def written_definition(name):
    (line,) = [
        line for line in library_text().splitlines() if line.startswith((f"{name}(", f"{name}["))
    ]
    return line.split(":=")


@pytest.mark.parametrize("name", DIRECT_FORMS)
def test_each_direct_form_equals_its_definition_in_every_dimension(name):
    head, body = written_definition(name)
    assert check_validity(f"{head} ↔ ({body})", timeout=120).holds is True


@pytest.mark.parametrize(
    "formula",
    [
        "x ⊆ y → x ⪯ y",
        "∀x ∃y (x ⊆ y ∧ Full(y))",
        "x ⊆ y ∧ y ⪯ x → x = y",
        "∀x ∀y ∃z GLB(x, y, z)",
        "true",
    ],
)
def test_valid_formulas(formula):
    assert check_validity(formula, timeout=120).holds is True


@pytest.mark.parametrize(
    ("formula", "dimension"),
    [
        ("x ⪯ y → x ⊆ y", 1),
        ("∃x Single(x)", 0),
        ("Full(x) → size(x) != 7", 7),
        ("size(x) <= 40", None),
        # There is a half-way point only in even dimensions.
        (
            "∃a ∃b (Disjoint(a, b) ∧ size(a) = size(b) ∧ "
            "∀c (Disjoint(c, a) ∧ Disjoint(c, b) → Undef(c)))",
            1,
        ),
    ],
)
def test_an_invalid_formula_comes_with_a_counterexample(formula, dimension):
    truth = check_validity(formula, timeout=120)
    assert truth.holds is False
    if dimension is None:
        dimension = len(truth.counterexample["x"])
    assert f"dimension {dimension}" in truth.reason
    model = load_boolean_model({"dimension": dimension, "tree": True})
    assert ask(model, formula, **truth.counterexample).holds is False


@pytest.mark.parametrize(
    "order",
    [
        "y ⊂ z",
        "z ≺ y",
        "Closer[u](y, z)",
        "SubsetOutside[f](y, z)",
        "y ≺ z ∨ size(y) = size(z) ∧ f ⊆ y ∧ ¬f ⊆ z",
        "∃w (y ⊂ w ∧ w ⊂ z)",
        f"Single(v) ∧ MaxRel(v, w) ∧ v != w ∧ {RHO_2}",
    ],
)
def test_strict_partial_orders(order):
    assert check_order(order, timeout=120).holds is True


@pytest.mark.parametrize(
    "order", ["y ⊆ z", "Pr(y, z)", "y != z", RHO_2, "y ⊂ z ∨ size(y) = 9 ∧ size(z) = 8"]
)
def test_what_is_no_order_comes_with_a_counterexample(order):
    truth = check_order(order, timeout=120)
    assert truth.holds is False
    values = dict(truth.counterexample)
    chain = [values.pop(key) for key in "123" if key in values]
    model = load_boolean_model({"dimension": len(chain[0]), "tree": True})
    before = {(y, z): ask(model, order, y=y, z=z, **values).holds for y, z in product(chain, chain)}
    if len(chain) == 1:
        assert before[chain[0], chain[0]]
    else:
        a, b, c = chain
        assert (before[a, b], before[b, c], before[a, c]) == (True, True, False)


def test_an_unknown_verdict_is_not_a_boolean():
    truth = check_order("y ⊂ z", timeout=0)
    assert truth.holds is None
    with pytest.raises(TypeError, match="unknown"):
        bool(truth)
    assert check_query("AXp(u, x)", timeout=0).layer == "ExplAIner"


@pytest.mark.parametrize(
    ("check", "text", "message"),
    [
        (check_validity, "x ⊆ y ∨ Pos(x)", "1:9: this asks about the model"),
        (check_validity, "x ⊆ 1_", "1:5: a constant has one dimension"),
        (check_order, "a ⊂ b", "must mention both"),
    ],
)
def test_what_cannot_be_checked(check, text, message):
    with pytest.raises(QueryError, match=message):
        check(text)
