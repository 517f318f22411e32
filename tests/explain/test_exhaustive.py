import json

import pytest

import obx
from tests.paths import ROOT

CASES = (ROOT / "tests" / "cases" / "best_explanations.jsonl").read_text().splitlines()


@pytest.mark.parametrize("number", range(len(CASES)))
def test_it_agrees_with_the_default_method(number, tmp_path):
    case = json.loads(CASES[number])
    for name, text in case["files"].items():
        (tmp_path / name).write_text(text)
    explainer = obx.Explainer(tmp_path / "classifier.rule", tmp_path / "spec.obx")
    for terms in "basic", "qualified":
        spellings = [list(map(set, best["any_of"])) for best in case["best"][terms]]
        outcomes = []
        for method in "lattice", "exhaustive":
            result = explainer.explain(case["instance"], None, terms, None, method=method)
            found = [
                next(n for n, options in enumerate(spellings) if set(e.terms) in options)
                for e in result.explanations
                if e.best
            ]
            outcomes.append((result.status, result.complete, sorted(found)))
        assert outcomes[0] == outcomes[1]
        assert outcomes[1][2] == list(range(len(spellings)))


def thresholds(tmp_path, count):
    (tmp_path / "m.rule").write_text("a > 0 or b > 0")
    mappings = "".join(f"{'ab'[n % 2]} > {n // 2} -> T{n}\n" for n in range(count))
    spec = obx.parse_spec(f"attribute a: integer 0..99\nattribute b: integer 0..99\n{mappings}")
    return obx.Explainer(tmp_path / "m.rule", spec)


def test_a_cut_list_is_not_complete(tmp_path):
    result = thresholds(tmp_path, 4).explain({"a": 99, "b": 99}, 1, method="exhaustive")
    assert [e.terms for e in result.explanations] == [("T0",)]
    assert not result.complete


def test_limits(tmp_path):
    explainer, row = thresholds(tmp_path, 21), {"a": 99, "b": 99}
    with pytest.raises(obx.LimitError, match="at most 20"):
        explainer.explain(row, method="exhaustive")
    assert explainer.explain({"a": 1, "b": 1}, timeout=0, method="exhaustive").status == "unknown"
    with pytest.raises(obx.QueryError, match="lattice or exhaustive"):
        explainer.explain(row, method="fast")
