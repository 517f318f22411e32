import gc
import json
import os
import pickle
import random
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

import obx
from obx.solvers.sat import Sat
from tests import workloads
from tests.paths import ROOT

ROWS = workloads.table("heart")[0].iloc[:12].to_dict("records")


def answers(explainer, rows=ROWS):
    return [explainer.explain(row, timeout=None).to_dict() for row in rows]


def rule_explainer(folder, rule, spec):
    (folder / "model.rule").write_text(rule)
    return obx.Explainer(folder / "model.rule", obx.parse_spec(spec))


@pytest.mark.parametrize("kind", ["tree", "forest", "xgboost"])
def test_answers_survive_pickling_threads_and_earlier_calls(kind):
    explainer = workloads.explainer("heart", kind)
    expected = answers(explainer)
    assert answers(pickle.loads(pickle.dumps(explainer)), ROWS[::-1]) == expected[::-1]
    shared = pickle.loads(pickle.dumps(explainer))
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(answers, [shared] * 4)) == [expected] * 4


def test_answers_do_not_depend_on_the_hash_seed():
    program = (
        "import json; from tests.api.test_dependability import answers, workloads; "
        "print(json.dumps([answers(workloads.explainer('heart', k)) for k in ('tree', 'forest')]))"
    )
    environment = {**os.environ, "PYTHONHASHSEED": "7"}
    printed = subprocess.check_output([sys.executable, "-c", program], cwd=ROOT, env=environment)
    assert json.loads(printed) == [
        answers(workloads.explainer("heart", k)) for k in ("tree", "forest")
    ]


@pytest.mark.parametrize("kind", ["tree", "forest"])
def test_no_solver_outlives_its_question(kind):
    def solvers():
        return sum(type(thing) is Sat for thing in gc.get_objects())

    explainer = workloads.explainer("heart", kind)
    gc.collect()
    before = solvers()
    kept = [explainer.explain(row) for row in ROWS]
    gc.collect()
    assert solvers() == before
    assert all(result.explanations for result in kept)


def pigeons(folder):
    """Fourteen pigeons in thirteen holes: no SAT solver refutes that while anyone waits."""
    names = [f"p{i}" for i in range(14)]
    holes = "{" + ", ".join(f"h{i}" for i in range(13)) + "}"
    rule = " and ".join(f"{a} != {b}" for a in names for b in names if a < b)
    explainer = rule_explainer(folder, rule, "\n".join(f"attribute {n}: {holes}" for n in names))
    return explainer, dict.fromkeys(names, "h0")


def cubes(folder):
    spec = "\n".join(f"attribute {name}: integer" for name in "xyz")
    explainer = rule_explainer(folder, "x * x * x + y * y * y + z * z * z = 114", spec)
    return explainer, dict.fromkeys("xyz", 1)


def noise(_):
    """A forest on noise, which almost never votes for the rare class."""
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(rng.random((2000, 40))).add_prefix("x")
    forest = RandomForestClassifier(100, max_depth=8, min_samples_leaf=5, random_state=0).fit(
        rows, rng.random(2000) < 0.05
    )
    return obx.Explainer(forest, data=rows, threshold=0.57), rows.iloc[0]


@pytest.mark.parametrize("hard", [pigeons, cubes, noise])
def test_the_time_limit_and_ctrl_c_stop_every_solver(hard, tmp_path, press_ctrl_c):
    explainer, row = hard(tmp_path)
    verdict = explainer.verify(row, "Thing", timeout=0.3)
    assert (verdict.holds, verdict.reason) == (None, "timeout")
    with pytest.raises(ValueError, match="unknown"):
        bool(verdict)

    press_ctrl_c(0.5)
    result = explainer.explain(row, timeout=60)
    assert (result.status, result.complete) == ("unknown", False)
    assert "interrupted" in str(result)
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_a_subclass_chain_of_ten_thousand(tmp_path):
    chain = "\n".join(f"class C{i} subclass of C{i + 1}" for i in range(10_000))
    spec = f"attribute x: integer 0..9\n{chain}\nclass C10000\nx = 9 -> C0\nx = 8 -> C10000"
    result = rule_explainer(tmp_path, "x >= 8", spec).explain({"x": 9})
    assert [e.terms for e in result.explanations] == [("C10000",)]
    assert len(str(result).splitlines()) < 40


def test_a_set_of_ten_thousand_values(tmp_path):
    def values(step):
        return "{" + ", ".join(f"v{i}" for i in range(0, 10_000, step)) + "}"

    spec = f"attribute x: {values(1)}\nx in {values(4)} -> Fourth"
    explainer = rule_explainer(tmp_path, f"x in {values(2)}", spec)
    assert explainer.explain({"x": "v8"}).explanations[0].terms == ("Fourth",)
    (widened,) = explainer.explain({"x": "v2"}, timeout=None).explanations
    assert widened.conditions == (f"x in {values(2)}",)


@pytest.mark.parametrize(("inner", "outer"), [("or", "and"), ("and", "or")])
def test_a_condition_whose_normal_forms_are_exponential(inner, outer):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(rng.integers(0, 2, (300, 80))).add_prefix("x")
    forest = RandomForestClassifier(5, max_features=None, random_state=0).fit(
        rows, rows["x0"] | rows["x1"]
    )
    condition = f" {outer} ".join(f"(x{i} = 1 {inner} x{i + 1} = 1)" for i in range(0, 80, 2))
    attributes = "".join(f"attribute {name}: integer 0..1\n" for name in rows)
    explainer = obx.Explainer(forest, obx.parse_spec(f"{attributes}{condition} -> Big"))
    status = explainer.explain(dict.fromkeys(rows, 1), timeout=None).status
    assert status == ("explained" if outer == "and" else "needs_conditions")


def test_a_tree_two_thousand_levels_deep():
    rows = pd.DataFrame({"x": range(2001)})
    tree = DecisionTreeClassifier().fit(rows, rows["x"] % 2)
    assert tree.get_depth() == 2000
    result = obx.Explainer(tree, data=rows).explain({"x": 1001}, timeout=None)
    assert result.explanations[0].conditions == ("x = 1001",)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (DecisionTreeClassifier(), "fitted"),
        (KNeighborsClassifier(1).fit([[0], [1]], [0, 1]), "KNeighborsClassifier"),
        (DecisionTreeClassifier().fit(pd.DataFrame({"y": [0, 1]}), [0, 1]), "y"),
        (42, "int"),
    ],
)
def test_a_model_that_cannot_be_used_is_refused_by_name(model, message):
    with pytest.raises(obx.ModelError, match=message):
        obx.Explainer(model, obx.parse_spec("attribute x: integer"))


@pytest.mark.parametrize(
    "arguments",
    [
        {"limit": 0},
        {"limit": "3"},
        {"terms": "all"},
        {"timeout": -1},
        {"timeout": "3"},
        {"terms": []},
        {"exclude": ["x"]},
    ],
)
def test_a_bad_argument_is_an_obx_error(arguments):
    with pytest.raises(obx.QueryError):
        workloads.explainer("heart", "tree").explain(ROWS[0], **arguments)


def test_the_collector_runs_again_after_a_refused_model():
    with pytest.raises(obx.ModelError):
        obx.Explainer(DecisionTreeClassifier(), workloads.spec("heart"))
    assert gc.isenabled()


def test_arguments_in_the_wrong_place_are_named():
    model, table = workloads.model("heart", "tree"), workloads.table("heart")[0]
    explainer = workloads.explainer("heart", "tree")
    with pytest.raises(obx.SpecError, match="pass a table as data="):
        obx.Explainer(model, table)
    with pytest.raises(obx.SpecError, match="the model comes first"):
        obx.Explainer(explainer.spec, model)
    with pytest.raises(obx.FileError, match="a table and then a path"):
        explainer.report("report.html", table)


def test_a_mangled_query_gives_a_verdict_or_an_obx_error():
    explainer, rng, outcomes = workloads.explainer("heart", "tree"), random.Random(0), set()
    words = [
        "Man",
        "and",
        "and",
        "hasFinding",
        "some",
        "inverse",
        "Thing",
        "'man'",
        "(",
        ")",
        "[age > 3]",
        "[",
        "]",
        "x:y",
        "<a>",
        "age",
        "=",
    ]
    for _ in range(1500):
        try:
            query = " ".join(rng.choices(words, k=rng.randint(0, 5)))
            outcomes.add(type(explainer.verify(ROWS[0], query)))
        except obx.ObxError as error:
            outcomes.add(type(error))
    assert outcomes == {obx.Verdict, obx.QueryError}


def test_importing_obx_loads_no_heavy_library():
    program = "import sys, obx.cli; print({'numpy', 'rdflib', 'lark', 'z3'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"
