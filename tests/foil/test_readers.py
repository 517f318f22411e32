import json
import pickle
import sys
from itertools import product
from random import Random

import pytest

from obx.base.errors import FileError, LimitError, ModelError, ObxError, QueryError
from obx.foil.asking import ask
from obx.foil.boolean.loading import load_boolean_model
from tests.foil.models import WRITERS, fitted_tree, load, random_table
from tests.foil.mutations import mutated
from tests.foil.naive import World

# x1 ∧ (¬x2 ∨ x3), which every format can hold.
TABLE = "00001101"


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "model").write_bytes(text.encode())
        return load_boolean_model(tmp_path / "model", **options)

    return read


def table_of(model):
    return "".join(str(int(model.predict(x))) for x in product((0, 1), repeat=model.dimension))


@pytest.mark.parametrize("form", [*WRITERS, "sklearn"])
def test_each_class_decides_allpos_and_allneg(form, tmp_path):
    random = Random(form)
    tables = [random_table(random, 3) for _ in range(60)]
    models = [(table, model) for table in tables if (model := load(form, table, tmp_path))]
    assert len(models) > 10
    for table, model in models[:20]:
        model = pickle.loads(pickle.dumps(model))
        assert table_of(model) == table
        for x, classes in World.of_table(table).classes.items():
            assert ask(model, "AllPos(x)", x=x).holds == (classes == {True})
            assert ask(model, "AllNeg(x)", x=x).holds == (classes == {False})


@pytest.mark.parametrize(
    ("text", "kind", "solved"),
    [
        (WRITERS["tree"](TABLE), "decision tree", 0),
        (WRITERS["bdd"](TABLE), "BDD", 0),
        (WRITERS["repeating_bdd"](TABLE), "BDD", 2),
        (WRITERS["c2d"](TABLE), "d-DNNF", 0),
        (WRITERS["d4"](TABLE), "d-DNNF", 0),
        (WRITERS["overlapping_dnnf"](TABLE), "DNNF", 1),
        ("p cnf 3 2\n1 2 0\n-1 3 0", "2-CNF", 0),
        ("p cnf 3 2\n-1 -2 3 0\n-3 1 0", "Horn CNF", 0),
        ("p cnf 3 2\n1 2 3 0\n-1 -2 0", "CNF", 1),
        ("p dnf 3 2\n1 2 0\n-1 3 0", "2-DNF", 0),
        ("p dnf 3 2\n-1 -2 -3 0\n1 2 0", "DNF", 1),
    ],
)
def test_sat_is_used_only_where_the_class_needs_it(read, text, kind, solved):
    model = read(text)
    assert model.kind == kind
    assert ask(model, "Pos(111)").plan[-1].count("a SAT solver") == solved


@pytest.mark.parametrize("form", WRITERS)
def test_files_as_other_systems_save_them(read, form):
    text = WRITERS[form](TABLE)
    assert table_of(read("\ufeff\r\n" + text.replace("\n", " \r\n\r\n"))) == TABLE
    if not text.startswith("{"):
        assert table_of(read("c a title\n" + text.upper().replace(" ", "\t"))) == TABLE


def test_dimacs_clauses_may_span_lines_and_end_as_in_satlib(read):
    assert table_of(read("p cnf 3 2\n1 0 -2\n3 0\n%\n0\n")) == TABLE


def test_whole_numbers_may_have_a_point(read):
    assert table_of(read(graph(tree=node(False, feature=2.0)))) == "0101"


def test_an_empty_clause_is_false_and_no_clause_is_true(read):
    assert ask(read("p cnf 2 1\n0"), "AllNeg(__)")
    assert ask(read("p cnf 2 0"), "AllPos(__)")


def test_a_tree_may_test_a_feature_twice():
    inner = {"feature": 1, "low": True, "high": {"feature": 2, "low": False, "high": True}}
    model = load_boolean_model(
        {"dimension": 2, "tree": {"feature": 1, "low": False, "high": inner}}
    )
    assert table_of(model) == "0001"
    assert sorted(ask(model, "AllNeg(x) and Single(x)")) == ["0_", "_0"]
    assert sorted(ask(model, "AXp(00, x)")) == ["0_", "_0"]


def test_a_tree_two_thousand_levels_deep(read, monkeypatch):
    monkeypatch.setattr(sys, "setrecursionlimit", pytest.fail)
    depth = 2000
    nodes = "".join(
        f'{{"}}\\"": 0, "feature": {f + 1}, "low": false, "high": ' for f in range(depth)
    )
    model = read(f'{{"dimension": {depth}, "tree": {nodes}true{"}" * depth}}}')
    u = "1" * depth
    assert list(ask(model, "mAXp(u, x)", u=u, timeout=None)) == [u]
    assert next(ask(model, "MCR(u, x)", u=u, timeout=None)).count("0") == 1


def node(low, high=True, feature=1):
    return {"feature": feature, "low": low, "high": high}


def graph(**members):
    return json.dumps({"dimension": 2, **members})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("age >= 65", "not a Boolean model"),
        ('{"dimension": 2, "tree": tru}', "not valid JSON.*line 1"),
        ('{"tree": true}', 'has "dimension"'),
        ('{"dimension": 2.5, "tree": true}', "whole number"),
        ('{"dimension": 2, "tree": true, "tree": false}', "two members named 'tree'"),
        (graph(tree=node(False, feature=0)), "0 is not a feature from 1 to 2"),
        (graph(tree=node(False, feature=-1)), "-1 is not a feature"),
        (graph(tree=node(0)), "a leaf is true or false"),
        (graph(root="a", nodes={"a": node("b"), "b": node("a")}), "cycle"),
        (graph(root="node", nodes={"node": node("nod")}), "did you mean node"),
        (graph(nodes={}), '"root"'),
        (graph(output="g", gates={"g": {"not": "g"}}), "cycle"),
        (graph(output="g", gates={"g": {"xor": [1, 2]}}), "gate 'g' must be"),
        (graph(output="h", gates={"g": {"or": [1]}}), '"output"'),
        ("p cnf 2 2\n1 0", "model:1:1: the header promises 2"),
        ("p cnf 2 1\n1 3 0", "model:2:1: 3 is not a feature"),
        ("p cnf 2 1\n1, 2 0", "model:2:1: expected a whole number"),
        ("p wcnf 2 1", "the header is"),
        ("nnf 2 1 1\nL 1\nA 1 1", "model:3:1: an input must be an earlier node"),
        ("nnf 3 2 1\nL 1\nL -1\nA 2 0 1", "not decomposable.*feature 1"),
        ("nnf 2 2 1\nL 1\nA 2 0 0", "not decomposable"),
        ("o 1 0\no 2 0\nt 3 0\n1 2 1 0\n2 3 1 0", "not decomposable"),
        ("o 1 0\no 2 0\n1 2 0\n2 1 0", "cycle"),
        ("o 1 0\n1 2 0", "not defined"),
        ("t 2 0", "no node 1"),
    ],
)
def test_malformed_models(read, text, message):
    with pytest.raises(ModelError, match=message):
        read(text)


@pytest.mark.parametrize(
    "text",
    [
        "p cnf 999999999999 0",
        "o 1 0\nt 2 0\n1 2 999999999999 0",
        '{"dimension": 1, "tree": ' + "[" * 100_000,
    ],
    ids=["dimension", "d4 dimension", "nesting"],
)
def test_limits(read, text):
    with pytest.raises(LimitError):
        read(text)


def test_a_cyclic_object_is_refused():
    loop = node(False)
    loop["high"] = loop
    with pytest.raises(LimitError, match="cycle"):
        load_boolean_model({"dimension": 1, "tree": loop})


def test_a_missing_file(tmp_path):
    with pytest.raises(FileError):
        load_boolean_model(tmp_path / "absent.cnf")


def test_d4_may_be_told_of_features_that_it_never_mentions(read):
    assert read("o 1 0\nt 2 0\n1 2 1 0", dimension=3).dimension == 3
    with pytest.raises(ModelError, match="has 2 features, not 3"):
        read("p cnf 2 0", dimension=3)


def test_scikit_learn_trees_that_are_not_boolean():
    from sklearn.linear_model import LogisticRegression
    from sklearn.tree import DecisionTreeClassifier

    three = fitted_tree("abcc")
    assert table_of(load_boolean_model(three, positive="b")) == "0100"
    for estimator, message in [
        (three, "positive="),
        (DecisionTreeClassifier(), "fitted"),
        (DecisionTreeClassifier().fit([[0], [9]], [0, 1]), "at 4.5"),
        (LogisticRegression(), "Explainer.ask"),
    ]:
        with pytest.raises(ModelError, match=message):
            load_boolean_model(estimator)


def test_only_an_instance_has_a_prediction(read):
    with pytest.raises(QueryError, match="undefined"):
        read("p cnf 2 0").predict("1_")


@pytest.mark.parametrize("form", WRITERS)
def test_any_file_gives_a_consistent_model_or_an_error(read, form):
    random, loaded = Random(form), 0
    pieces = [*'0123-.,:"{}[] \nOALtf%²', "true", "null", "1e999", "9" * 5000, "[]", "{}", '"top"']
    for _ in range(250):
        try:
            model = read(mutated(random, WRITERS[form](TABLE), pieces))
        except ObxError:
            continue
        if model.dimension <= 4:
            loaded += 1
            assert ask(model, "exists x Pos(x)").holds == ("1" in table_of(model))
            assert ask(model, "AllPos({})").holds == ("0" not in table_of(model))
    assert 0 < loaded < 250


@pytest.mark.parametrize(
    ("depth", "leaf", "closed", "error"),
    [
        (2000, "tru", 2001, "not valid JSON"),
        (2000, "NaN", 2001, "not valid JSON|a leaf is true or false"),
        (2000, "true", 2000, "not valid JSON"),
        (2000, "true", 2002, "not valid JSON"),
        (2000, '"true', 2001, "not valid JSON"),
        (1, "[" * 200_000, 2, "nested too deeply"),
        (10_001, "true", 10_002, "limit of 10,000 levels"),
    ],
    ids=range(7),
)
def test_faults_deep_in_a_tree(read, depth, leaf, closed, error):
    nodes = '{"note": "}\\"{", "feature": 1, "low": false, "high": ' * depth
    with pytest.raises((ModelError, LimitError), match=error):
        read(f'{{"dimension": 1, "tree": {nodes}{leaf}{"}" * closed}')
