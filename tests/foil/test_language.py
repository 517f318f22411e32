from random import Random

import pytest

from obx.base.errors import LimitError, ModelError, ObxError, QueryError
from obx.foil.asking import ask
from obx.foil.boolean.loading import load_boolean_model
from obx.foil.checking import check_query
from obx.foil.language.queries import read_query
from tests.foil.models import tree
from tests.foil.mutations import mutated

MODEL = load_boolean_model({"dimension": 3, "tree": tree("00001101")})


@pytest.mark.parametrize(
    "spellings",
    [
        ["x <= y", "x ⊆ y", "y >= x", "y ⊇ x", "x≤y"],
        ["x < y", "x ⊂ y", "y ⊃ x", "x <= y and not y <= x"],
        ["size(x) <= size(y)", "x ⪯ y", "y ⪰ x"],
        ["size(x) < size(y)", "x ≺ y", "y ≻ x", "¬(y ⪯ x)"],
        ["x != y", "x ≠ y", "!(x = y)"],
        ["Pos(x) or Pos(y) and Pos(z)", "Pos(x) | (Pos(y) & Pos(z))", "Pos(x)∨Pos(y)∧Pos(z);"],
        ["Pos(x) -> Pos(y) -> Pos(z)", "Pos(x) → (Pos(y) → Pos(z))"],
        ["x <= y <-> Pos(y) -> Pos(z)", "(x ⊆ y) ↔ (Pos(y) → Pos(z))"],
        ["exists a, b (a < b and b < x)", "∃c ∃d (c ⊂ d ∧ d ⊂ x)", "∃a. exists b: a < b & b < x"],
        ["forall a Pos(a) or Pos(x)", "(∀a Pos(a)) ∨ Pos(x)", "¬∃a ¬Pos(a) ∨ Pos(x)"],
        ["AXp(u, x)", "AXp[u](x)", "min[wAXp(u, x), y < z]", "min[x: wAXp(u, x), a, b: a < b]"],
        ["AXp(x, y)", "min[y: wAXp(x, y), y < z]", "Mine(a, b) := AXp(b, a); Mine(y, x) # note"],
        ["Full(x)", "Whole(a) := forall b (a <= b -> b <= a)  Whole(x)"],
        ["exists notes (notes < minimum)", "∃order (order ⊂ minimum)"],
    ],
    ids=lambda spellings: spellings[0],
)
def test_spellings_of_one_formula(spellings):
    assert len({read_query(text).formula for text in spellings}) == 1


def test_a_definition_does_not_capture_its_arguments():
    assert list(ask(MODEL, "Top(x) := not exists y (x < y)  Top(y) and y <= 101")) == ["101"]
    assert list(ask(MODEL, "AXp(x, x)")) == []


def test_a_new_meaning_of_a_name_leaves_the_library_alone():
    assert list(ask(MODEL, "wAXp(u, x) := false  AXp(000, x) and not wAXp(x, x)")) == ["0__"]


@pytest.mark.parametrize(
    "u", ["1_0", " 1⊥0\n", [1, None, 0], (True, "_", 0.0), {1: 1, 3: 0}, "1=1, 3=false"]
)
def test_ways_to_give_a_partial_instance(u):
    assert ask(MODEL, "u = 1_0 and u = {1 = 1, 3 = 0}", u=u)


def test_query_files(tmp_path):
    (tmp_path / "mine.foil").write_bytes("\ufeff# Mine\r\nShort(x) :=\r\n  x ≺ 11_\r\n".encode())
    (tmp_path / "query.foil").write_text("wAXp(u, x) and Short(x)\n")
    files = {"definitions": tmp_path / "mine.foil", "u": "000"}
    assert list(ask(MODEL, tmp_path / "query.foil", **files)) == ["0__"]
    (tmp_path / "query.foil").write_text("\nShot(x)")
    with pytest.raises(QueryError, match=r"query.foil:2:1: .*did you mean Short"):
        ask(MODEL, tmp_path / "query.foil", **files)


@pytest.mark.parametrize(
    ("query", "given", "message"),
    [
        ("", {}, "has no query"),
        ("A(x) := Pos(x)", {}, "has no query"),
        ("AXp(u, x", {}, "1:9: unexpected end of the text"),
        ("Pos(x) Pos(x)", {}, "1:8: unexpected 'Pos'"),
        ("axp(u, x)", {}, "1:1: axp is not defined.*did you mean AXp"),
        ("AXp(x)", {}, r"AXp is used as AXp\(u, x\), but is given 1"),
        ("A(x) := A(x)  A(x)", {}, "1:9: A is not defined before this point"),
        ("A(x) := x < y  A(x)", {}, "1:13: y is not a parameter of A"),
        ("A(x, x) := Pos(x)  true", {}, "two parameters named x"),
        ("A(101) := true  true", {}, "must be a variable"),
        ("A() := true  A() := false  A()", {}, "defined twice"),
        ("min[Pos(w), y < z]", {}, "1:5: min looks for x"),
        ("min[Pos(x), a < b]", {}, "1:13: the order must say when y comes before z"),
        ("min[Pos(x), y < z and x < y]", {}, "cannot depend on x"),
        ("min[Pos(x), y <= z]", {}, "not a strict partial order: .* comes before itself"),
        ("min[Pos(x), y <= z]", {"x": "100"}, "not a strict partial order"),
        ("AXp(u, x)", {}, "u and x have no value"),
        ("AXp(u, x)", {"v": "101"}, r"v is not a free variable of the query \(u, x\)"),
        ("AXp(u, x)", {"u": "10"}, "u has 2 features, but the model has 3"),
        ("AXp(u, x)", {"u": "102"}, "0, 1 or _"),
        ("AXp(u, x)", {"u": [[1], 0, 1]}, "0, 1 or _"),
        ("AXp(u, x)", {"u": 101}, "must be text"),
        ("AXp(u, x)", {"u": {0: 1}}, "0 is not a feature from 1 to 3"),
        ("AXp(10, x)", {}, "<query>:1:5 has 2 features"),
        ("x <= {1 = 1, 1 = 0}", {}, "given twice"),
        ("x <= {1 < 1}", {}, "write = after 1"),
        ("Pos(x)", {"timeout": -1}, "time limit"),
        (None, {}, "text or a Path"),
    ],
)
def test_malformed_queries(query, given, message):
    with pytest.raises(QueryError, match=message):
        ask(MODEL, query, **given)


def test_a_path_is_not_a_model():
    with pytest.raises(ModelError, match="load_boolean_model"):
        ask("model.json", "Pos(x)")


def chain(first, step, length):
    steps = (f"D{n + 1}(x) := {step.format(f'D{n}')}" for n in range(length))
    return "\n".join([f"D0(x) := {first}", *steps, f"D{length}(x)"])


@pytest.mark.parametrize(
    "query",
    [
        "not " * 5000 + "Pos(x)",
        "Pos(x) and " * 50_000 + "true",
        chain("Pos(x)", "{0}(x) <-> {0}(x)", 60),
        chain("Pos(x)", "exists y (x < y and not {0}(y))", 500),
        chain("Pos(x)", "min[{0}(x), y < z]", 60),
        "exists "
        + ", ".join(f"v{n}" for n in range(500))
        + ": true"
        + "".join(f" and Pos(v{n})" for n in range(500)),
    ],
    ids=["nesting", "length", "doubling", "deep definitions", "nested min", "variables"],
)
def test_limits(query):
    with pytest.raises(LimitError):
        ask(MODEL, query)


@pytest.mark.parametrize(
    "query",
    [
        "(" * 5000 + "Pos(x)" + ")" * 5000,
        chain("Pos(x)", "Full(x) and (x < x or {0}(x))", 48),
        chain("Pos(x)", "exists y (x = y and {0}(y))", 48),
        chain("not Pos(x)", "forall y (x = y -> not {0}(y))", 3),
        " or ".join(["Pos(x)"] * 3000),
    ],
    ids=["brackets", "connectives", "quantifiers", "alternation", "width"],
)
def test_just_below_the_limits(query):
    assert sorted(ask(MODEL, query, timeout=None)) == ["100", "101", "111"]
    assert ask(MODEL, query, x="100", timeout=None)
    assert check_query(query).layer != "atomic"


def test_any_text_gives_a_result_or_an_error():
    random, answered = Random(0), 0
    seeds = [
        "A[u](x) := wAXp(u, x) ∧ ¬({2 = 0} ⊆ x); min[x: A[u](x), a, b: size(a) < size(b)]",
        "exists y, z: Add(x, y, z) and (Pos(z) <-> size(u) >= 2) or x = 1_0",
        "∀s (Single(s) → ¬∃z (GLB(u, x, z) ∧ s ⪯ z)) # note",
    ]
    pieces = [*'()[]{},:;.=<"`\\#\n01_⊥²\0', "min", "x", "u", "true", "9" * 5000, "AXp", ":="]
    for _ in range(1500):
        try:
            ask(MODEL, mutated(random, random.choice(seeds), pieces), u="101").to_dict()
            answered += 1
        except ObxError:
            pass
    assert 100 < answered < 1400
