import json
import re
from collections import Counter

import pandas as pd
import pytest

import obx
from tests.cli.running import run
from tests.review.reviewed import (
    customers,
    movie_arguments,
    movie_explainer,
    movies,
    shop,
    shop_model,
)


@pytest.mark.parametrize("family", ["tree", "xgboost", "logistic"])
def test_each_class_has_proved_explanations_with_their_true_coverage(family):
    explainer, rows = shop(family), customers()
    summary, table = explainer.summary(rows, limit=4), explainer.explain_table(rows)
    assert +Counter(summary.statuses) == Counter(table["status"])
    assert [own.prediction for own in summary.classes] == [0, 1, 2]
    for own in summary.classes:
        assert own.rows == (table["prediction"] == own.prediction).sum()
        assert 1 <= len(own.explanations) <= 4
        covered, added = pd.Series(False, rows.index), []
        for explanation in own.explanations:
            assert explainer.verify(query=explanation.query, prediction=own.prediction).holds
            met = explanation.mask(rows)
            assert explanation.coverage == met.sum()
            added.append((met & ~covered).sum())
            covered |= met
        assert own.covered == covered.sum()
        assert added == sorted(added, reverse=True) and added[-1] > 0


def test_a_long_enough_list_covers_every_row():
    summary = movie_explainer().summary(movies(), limit=1000)
    assert [(own.rows, own.covered) for own in summary.classes] == [(352, 352), (132, 132)]


def test_gaps_count_the_rows_with_a_condition_on_each_attribute():
    explainer, rows = shop("tree"), customers()
    explanations = obx.Explainer(shop_model("tree"), explainer.spec, rows).explain_table(rows)
    named = Counter(name for q in explanations["explanation"] for name in re.findall(r"\[(\w+)", q))
    gaps = explainer.summary(rows).gaps
    assert gaps == named and list(gaps.values()) == sorted(gaps.values(), reverse=True)


def test_invalid_and_unknown_rows_are_counted_apart():
    rows = customers()[:20].astype(object)
    rows.loc[3, "age"], rows.loc[4, "region"] = 500, "moon"
    summary = shop("xgboost").summary(rows, timeout=0)
    assert (summary.rows, +Counter(summary.statuses)) == (20, {"unknown": 18, "invalid": 2})
    assert sum(own.rows for own in summary.classes) == 18
    assert not any(own.covered or own.explanations for own in summary.classes)
    assert str(summary).startswith("20 rows: 18 unknown and 2 invalid.")


def test_excluded_attributes_stay_out():
    summary = shop("tree").summary(customers(), exclude="age")
    assert summary.statuses["needs_excluded"] and "age" not in summary.gaps
    queries = [e.query for own in summary.classes for e in own.explanations]
    assert queries and not any(re.search("age|Senior|Young", query) for query in queries)


def test_an_empty_table_and_a_bad_limit():
    assert str(movie_explainer().summary(movies()[:0])) == "0 rows."
    with pytest.raises(obx.QueryError, match="limit is a whole number"):
        movie_explainer().summary(movies(), limit=0)


def test_the_command_prints_the_same_as_json(tmp_path, capsys):
    status, output, _ = run(capsys, "summary", *movie_arguments(tmp_path), "--format", "json")
    assert (status, json.loads(output)) == (0, movie_explainer().summary(movies()).to_dict())
