import json
import pickle
from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

import obx
from obx.context.table_rows import read_table_rows
from obx.native.core import band_gains
from obx.review.suggestions.lines import lines_for
from obx.review.suggestions.proposals import success
from obx.review.suggestions.surrogate import surrogate_of
from obx.space.attributes import Attribute
from obx.space.formulas import Within, all_of
from obx.space.spelling import quote, spell_domain, spell_name
from obx.space.valuesets import MISSING, ValueSet
from tests.cli.running import run
from tests.review.reviewed import (
    ATTRIBUTES,
    SHOP,
    customers,
    movie_arguments,
    movie_explainer,
    movies,
    shop,
)


def in_terms_alone(explainer, rows, **options):
    return (explainer.explain_table(rows, **options)["status"] == "explained").sum()


def rule(tmp_path, condition, spec):
    (tmp_path / "model.rule").write_text(condition)
    return obx.Explainer(tmp_path / "model.rule", obx.parse_spec(spec))


@pytest.mark.parametrize("family", ["tree", "forest", "xgboost", "logistic"])
@pytest.mark.parametrize("spec", [SHOP, ATTRIBUTES], ids=["mapped", "bare"])
def test_each_gain_is_what_pasting_the_lines_gives(family, spec):
    rows = customers()[:50]
    suggested = shop(family, spec).suggest(rows, limit=5, timeout=None)
    assert suggested.finished and 1 <= len(suggested.terms) <= 5
    expected = sum(suggested.before.values())
    assert in_terms_alone(shop(family, spec), rows) == expected
    for term in suggested.terms:
        spec, expected = f"{spec}{term.text}\n", expected + term.gain
        assert in_terms_alone(shop(family, spec), rows) == expected
        assert len(term.attributes) <= 2
    assert expected == sum(suggested.after.values()) > sum(suggested.before.values())


def test_the_terms_serve_rows_that_they_did_not_see():
    suggested, unseen = shop("xgboost").suggest(customers()[:100], 12, None), customers(seed=1)
    before, after = (
        in_terms_alone(shop("xgboost", SHOP + t), unseen) for t in ("", suggested.text)
    )
    assert before < len(unseen) / 4 and after > len(unseen) * 3 / 4


def test_a_linear_model_gets_bounds_on_attributes_that_have_none():
    rows = customers()[["age", "income"]][:50]
    model = LogisticRegression().fit(rows, rows["age"] + rows["income"] > 150)
    suggested = obx.Explainer(model, data=rows).suggest(rows, 6, None)
    assert sum(suggested.before.values()) == 0 and sum(suggested.after.values()) > 35


def test_a_rule_gets_its_own_cuts(tmp_path):
    explainer = rule(tmp_path, "income > 72.5", ATTRIBUTES)
    suggested = explainer.suggest(customers(), timeout=None)
    assert suggested.after == suggested.rows
    assert [term.attributes for term in suggested.terms] == [("income",), ("income",)]


def test_cuts_are_round_where_the_rows_allow():
    rows = pd.DataFrame({"dose": [11.37, 123.41, 287.13, 412.77, 655.19, 871.03]})
    model = DecisionTreeClassifier().fit(rows, rows["dose"] > 300)
    suggested = obx.Explainer(model, data=rows).suggest(rows, timeout=None)
    assert suggested.after == {False: 3, True: 3}
    assert all(term.condition.endswith("0") for term in suggested.terms)
    assert not any("." in term.condition for term in suggested.terms)


def test_excluded_attributes_are_in_no_term_and_no_proof():
    rows = customers()[:60]
    suggested = shop("tree").suggest(rows, 4, None, exclude="age")
    assert suggested.terms and not any("age" in term.attributes for term in suggested.terms)
    mended = shop("tree", SHOP + suggested.text)
    assert in_terms_alone(mended, rows, exclude="age") == sum(suggested.after.values())


def test_one_interval_makes_plain_terms():
    suggested = shop("forest").suggest(customers()[:60], 6, None, intervals=1)
    assert suggested.terms and not any(" or " in term.condition for term in suggested.terms)


def test_a_second_round_takes_new_names_and_runs_repeat():
    first = shop("xgboost").suggest(customers()[:40], 3, None)
    assert shop("xgboost").suggest(customers()[:40], 3, None).text == first.text
    second = shop("xgboost", SHOP + first.text).suggest(customers()[:40], 3, None)
    assert second.terms and second.before == first.after
    mappings = obx.parse_spec(SHOP + first.text + second.text).mappings
    assert len({mapping.heads for mapping in mappings}) == len(mappings)


def test_any_name_and_values_are_spelt_so_that_they_read_back():
    awkward = ("not", 'say "hi"', "a\nb", "#1", "-> x", "\\", "1")
    attributes = [
        Attribute.categorical("class", awkward, missing=True),
        Attribute.categorical("and", (True, False)),
        Attribute.integer("1st `x`\n#", -50, 50, missing=True),
        Attribute.real("%", missing=True),
    ]
    text = "".join(f"attribute {spell_name(a.name)}: {spell_domain(a)}\n" for a in attributes)
    spec, random = obx.parse_spec(text), np.random.default_rng(0)

    def some_values(attribute):
        if attribute.kind == "real":
            cuts = [attribute.key(float(x)) for x in random.normal(0, 9, 3).round(2)]
        else:
            cuts = random.integers(-9 * attribute.is_numeric, 8, 3).tolist()
        edges = sorted({*cuts, -MISSING} if random.random() < 0.5 else {*cuts})
        values = ValueSet((*edges, MISSING - 1)[: (len(edges) + 1) // 2 * 2])
        return attribute.domain & (values | ValueSet.of(*[MISSING] * random.integers(2)))

    terms = []
    for _ in range(200):
        chosen = sorted(random.choice(4, random.integers(1, 3), replace=False).tolist())
        parts = [spec.space.within(p, some_values(attributes[p])) for p in chosen]
        terms += [parts] if all(isinstance(part, Within) for part in parts) else []
    lines = list(lines_for(spec, terms))
    pasted = obx.parse_spec(text + "\n".join(each.text for each in lines))
    assert len(terms) > 100
    assert [m.condition.formula for m in pasted.mappings] == list(map(all_of, terms))
    assert [pasted.ontology.label(head) for head in pasted.heads] == [each.label for each in lines]


def test_a_class_label_stays_in_its_comment(tmp_path):
    (tmp_path / "model.rule").write_text("age > 40")
    classes = ["no\nassume age = 20", "yes"]
    explainer = obx.Explainer(tmp_path / "model.rule", obx.parse_spec(SHOP), classes=classes)
    text = explainer.suggest(customers()[:20], timeout=None).text
    assert quote(classes[0]) in text and not obx.parse_spec(SHOP + text).space.assumptions


def test_with_no_time_nothing_is_claimed():
    rows = customers()[:30].astype(object)
    rows.loc[0, "age"] = 500
    suggested = shop("xgboost").suggest(rows, timeout=0)
    assert (suggested.terms, suggested.unknown, suggested.invalid) == ((), 29, 1)
    assert not suggested.finished and not any(suggested.after.values())
    assert "unfinished" in str(pickle.loads(pickle.dumps(suggested)))


def test_nothing_is_suggested_where_nothing_is_needed(tmp_path):
    explainer = rule(tmp_path, "age >= 65", SHOP + "age < 65 -> Junior\n")
    for rows in customers(), customers()[:0]:
        suggested = explainer.suggest(rows)
        assert suggested.finished and not suggested.terms and suggested.before == suggested.rows


@pytest.mark.parametrize(
    "bad", [{"limit": 0}, {"intervals": 1.5}, {"timeout": -1}, {"exclude": "x"}]
)
def test_bad_arguments_are_refused(bad):
    with pytest.raises(obx.QueryError):
        movie_explainer().suggest(movies(), **bad)


@pytest.mark.parametrize("family", ["tree", "xgboost"])
def test_climbing_along_one_axis_finds_the_models_own_leads(family):
    without_data = shop(family)._context
    context = without_data.with_data(read_table_rows(without_data.space, customers()).valid)
    surrogate, form = surrogate_of(context, context.population), context.model.form
    for row, axis in product(list(context.population)[:10], surrogate.axes):
        point, predicted = np.array(surrogate.point(row)), form.predict([row])[0]
        box = np.zeros(surrogate.cells, dtype=bool)
        box[point] = box[axis.span] = True
        leads = np.full(len(box), -np.inf)
        surrogate.climb(box, predicted, point, 1, leads)
        moved = [(*row[: axis.position], k, *row[axis.position + 1 :]) for k in axis.cells.starts]
        scores = form.base + form.scores[form.leaves(moved)].sum(axis=1)
        rivals = np.delete(scores, predicted, axis=1).max(axis=1)
        assert leads[axis.span] == pytest.approx(rivals - scores[:, predicted], abs=1e-5)


def test_gains_agree_with_their_definition():
    random = np.random.default_rng(0)
    sets, own = random.random((40, 6)) < 0.5, random.integers(6, size=30)
    drops, leads, weights = random.random((30, 6)), random.normal(size=30), random.random(30)
    drops -= drops.min(axis=1, keepdims=True)
    expected = [
        weights * s[own] @ (success(leads - drops.min(axis=1, where=s, initial=9)) - success(leads))
        for s in sets
    ]
    found = band_gains(sets, own, drops.argsort(axis=1), drops, [leads, success(leads), weights])
    assert found == pytest.approx(expected)


def test_the_command(tmp_path, capsys):
    arguments = "suggest", *movie_arguments(tmp_path), "--limit", 2
    expected = movie_explainer().suggest(movies(), 2)
    assert run(capsys, *arguments)[:2] == (0, expected.text)
    assert json.loads(run(capsys, *arguments, "--format", "json")[1]) == expected.to_dict()
    assert run(capsys, *arguments, "--timeout", 0)[0] == 3
