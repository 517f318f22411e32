import hashlib
import json
from html.parser import HTMLParser

import pandas as pd
import pytest

import obx
from obx.ontology.terms import LOCAL, Named
from obx.report.hierarchy import hierarchy
from obx.space.attributes import Attribute
from obx.space.rounding import in_words
from obx.space.spelling import quote
from obx.space.valuesets import ValueSet
from tests.cli.running import run
from tests.review.reviewed import (
    ATTRIBUTES,
    customers,
    movie_arguments,
    movie_explainer,
    movies,
    shop,
    shop_model,
)

MARKUP = "</script><script>document.title='ran'</script><img src=x><!--"


class Page(HTMLParser):
    """A page's tags, visible text and data."""

    def __init__(self, source):
        super().__init__()
        self.tags, self.text, self.data = [], "", None
        self.feed(source)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, text):
        if self.cdata_elem is None:
            self.text += text
        elif self.tags[-1][1].get("id") == "data":
            self.data = json.loads(text)

    def count(self, tag, kind=None):
        return sum(t == tag and kind in (None, *a.get("class", "").split()) for t, a in self.tags)


def written(explainer, rows, folder, **options):
    explainer.report(rows, folder / "report.html", **options)
    return Page((folder / "report.html").read_text(encoding="utf-8"))


def marked_up(folder):
    """A case with markup in every text that a user writes."""
    name, value = quote(f"a{MARKUP}", "`"), quote(MARKUP)
    spec = obx.parse_spec(
        f"attribute {name}: {{{value}, plain}}\nattribute n: integer 0..9\n"
        f"assume n < 9 or {name} = {value}\nclass Odd {value}\n{name} = {value} -> Odd\n"
    )
    (folder / "model.rule").write_text(f"{name} = {value} and n > 4")
    rows = pd.DataFrame({f"a{MARKUP}": [MARKUP, "plain", MARKUP * 2], "n": 7, "id": MARKUP})
    explainer = obx.Explainer(folder / "model.rule", spec, classes=["no", MARKUP])
    return written(explainer, rows, folder, id_column="id")


def test_the_page_has_every_part_and_needs_no_other_file(tmp_path):
    page = written(shop("tree"), customers()[:40], tmp_path)
    assert all(f"Prediction: {label}" in page.text for label in (0, 1, 2))
    assert "Proved to explain" in page.text and page.count("svg", "steps") == 1
    links = [a[key] for _, a in page.tags for key in ("src", "href") if key in a]
    assert links and all(link.startswith("#") for link in links)
    assert [path.name for path in tmp_path.iterdir()] == ["report.html"]


def test_each_row_has_its_own_values_prediction_and_status(tmp_path):
    rows = customers()[:60].astype(object)
    rows.loc[5, "age"] = 500
    explainer = shop("xgboost")
    data, table = (
        written(explainer, rows, tmp_path, suggest_for=0).data,
        explainer.explain_table(rows),
    )
    assert [data["statuses"][row[1]][0] for row in data["rows"]] == table["status"].tolist()
    assert "500" in data["texts"][data["rows"][5][2]]
    for number in rows.index.drop(5):
        _, _, _, predicted, values, other, proof, derivations = data["rows"][number]
        age, income, region = (data["texts"][index] for index in values)
        assert [int(age), float(income), region] == rows.loc[number].tolist()
        assert predicted == table["prediction"][number]
        assert other is None or data["counterexamples"][other][0] != predicted
        terms = [data["terms"][data["derivations"][index][0]][1] for index in derivations]
        conditions = [f"[{data['texts'][index]}]" for index in data["proofs"][proof][0]]
        assert explainer.verify(rows.loc[number], " and ".join(terms + conditions)).holds


def test_repeated_reasons_are_written_once(tmp_path):
    once, often = (
        written(movie_explainer(), pd.concat([movies()] * copies), tmp_path, suggest_for=0).data
        for copies in (1, 3)
    )
    assert len(often["rows"]) == 3 * len(once["rows"])
    assert len(often["proofs"]) < 40 and often["derivations"] == once["derivations"]


def test_markup_stays_text(tmp_path):
    page = marked_up(tmp_path)
    assert (page.count("script"), page.count("img")) == (2, 0)
    assert f"Prediction: {MARKUP}" in page.text and page.data["rows"][0][0] == MARKUP


def test_a_failure_leaves_the_old_report(tmp_path):
    (tmp_path / "report.html").write_text("old")
    with pytest.raises(obx.DataError):
        movie_explainer().report(movies().drop(columns="critic"), tmp_path / "report.html")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_the_command_writes_a_report_but_not_over_its_inputs(tmp_path, capsys):
    arguments = "report", *movie_arguments(tmp_path), "--suggest-for", 0, "--output"
    assert run(capsys, *arguments, tmp_path / "report.html")[:2] == (0, "")
    assert "Suggestions were skipped" in (tmp_path / "report.html").read_text(encoding="utf-8")
    refusals = {"movies.csv": "inputs", "": "is a folder", "absent/report.html": "cannot write"}
    for name, message in refusals.items():
        status, _, errors = run(capsys, *arguments, tmp_path / name)
        assert status == 2 and message in errors
    assert len(pd.read_csv(tmp_path / "movies.csv")) == 484


def test_the_picture_keeps_to_the_near_part_of_an_ontology():
    chain = "".join(f"class C{n} subclass of C{n + 1}\n" for n in range(50))
    cycle = "class C50\nclass A subclass of B, C0\nclass B subclass of A\nclass Other\n"
    ontology = obx.parse_spec(ATTRIBUTES + chain + cycle).ontology
    parents = hierarchy(ontology, [Named(LOCAL + "A")])
    spelt = {
        ontology.spell(term): above and ontology.spell(above) for term, above in parents.items()
    }
    assert spelt == {"A": "C0", "B": "C0", "C0": "C1", "C1": "C2", "C2": "C3", "C3": None}


@pytest.mark.parametrize("prove", [0, 3, 10_000])
def test_only_the_first_rows_are_proved_and_all_have_reasons(tmp_path, prove):
    explainer, rows = shop("tree"), customers()[:30]
    data = written(explainer, rows, tmp_path, prove=prove, suggest_for=0).data
    statuses = [data["statuses"][row[1]][0] for row in data["rows"]]
    expected = explainer.explain_table(rows)
    explainer_on_rows = obx.Explainer(shop_model("tree"), explainer.spec, rows)
    proved = [explainer_on_rows.reasons(row).proved for _, row in rows[prove:].iterrows()]
    assert statuses == [
        *expected.status[:prove],
        *("by_reasons" if own else "not_tried" for own in proved),
    ]
    assert all(
        data["texts"][row[2]] == "none was sought for this row" for row in data["rows"][prove:]
    )
    assert [data["classes"][row[3]] for row in data["rows"]] == list(map(str, expected.prediction))
    assert len(data["notices"]) == len(rows) and all(data["notices"])


def test_the_totals_count_only_the_rows_that_were_tried(tmp_path):
    explainer, rows = shop("xgboost"), customers()[:50]
    text = " ".join(written(explainer, rows, tmp_path, prove=4, suggest_for=0).text.split())
    assert "for the first 4 rows only" in text and "Not tried: 46 rows" in text
    needing = (explainer.explain_table(rows[:4]).status == "needs_conditions").sum()
    assert f"{25 * needing}%with conditions" in text and "unknown" not in text


@pytest.mark.parametrize("reference", [None, customers(seed=1, size=40)])
def test_a_counterexample_is_a_real_row_wherever_one_will_do(tmp_path, reference):
    rows = customers()[:80]
    explainer = obx.Explainer(shop_model("xgboost"), shop("xgboost").spec, reference)
    data = written(explainer, rows, tmp_path, suggest_for=0).data
    predicted = shop_model("xgboost").predict(rows)
    terms = pd.DataFrame([rows.age >= 65, rows.age < 30, rows.region == "north"]).T
    checked = 0
    for number, row in enumerate(data["rows"]):
        if data["statuses"][row[1]][0] == "needs_conditions":
            fitting = (terms >= terms.loc[number]).all(axis=1) & (predicted != predicted[number])
            shown = data["counterexamples"][row[5]][1]
            assert fitting[shown] if fitting.any() else shown is None
            checked += 1
    assert checked > 20


def test_an_exception_to_the_reasons_is_a_real_row_wherever_one_will_do(tmp_path):
    rows, reference = customers()[:80], customers(seed=1, size=20)
    explainer = obx.Explainer(shop_model("xgboost"), shop("xgboost").spec, reference)
    data = written(explainer, rows, tmp_path, suggest_for=0, prove=0, conditions=False).data
    predicted, with_exceptions = shop_model("xgboost").predict(rows), 0
    for number, notice in enumerate(data["notices"]):
        exceptions = explainer.reasons(rows.loc[number], conditions=False).mask(rows) & (
            predicted != predicted[number]
        )
        if exceptions.any():
            _, shown, *outside = data["counterexamples"][notice[5]]
            assert outside[1] if shown is None else exceptions[shown]
            assert "a real case" in data["texts"][notice[2]]
            with_exceptions += 1
    assert with_exceptions > 5


def test_plans_keep_what_is_frozen_and_give_the_unit_of_their_cost(tmp_path):
    def plans(**options):
        page = written(shop("tree"), customers()[:40], tmp_path, prove=0, changes=20, **options)
        return json.dumps(page.data["plans"])

    assert "age from" in plans(suggest_for=0)
    frozen = plans(suggest_for=0, frozen=["age"])
    assert "age from" not in frozen and " steps:" in frozen
    assert "No plan was allowed to change age." in frozen
    assert "allowed age only to rise" in plans(suggest_for=0, rising=["age"])
    assert "One step is a move of income by " in frozen
    with pytest.raises(obx.QueryError, match="did you mean age"):
        plans(frozen=["agee"])


def test_without_conditions_every_reason_is_a_term(tmp_path):
    def reasons(**options):
        page = written(shop("xgboost"), customers()[:40], tmp_path, suggest_for=0, **options)
        return [reason for notice in page.data["notices"] for reason in notice[0]]

    assert any(term is None for *_, term in reasons(prove=0))
    in_terms = reasons(prove=0, conditions=False)
    assert in_terms and all(term is not None for *_, term in in_terms)


def test_the_report_gives_the_hashes_of_its_inputs(tmp_path, capsys):
    arguments = movie_arguments(tmp_path)
    run(capsys, "report", *arguments, "--suggest-for", 0, "--output", tmp_path / "r.html")
    text = Page((tmp_path / "r.html").read_text(encoding="utf-8")).text
    for file in arguments[::2]:
        assert file.name + hashlib.sha256(file.read_bytes()).hexdigest() in text
    assert str(tmp_path) not in text
    in_memory = written(shop("tree"), customers()[:9], tmp_path, suggest_for=0).text
    assert "obx's copy of it" in in_memory and "its valid rows" in in_memory


def test_a_label_keeps_a_value_apart_from_a_name_that_ends_in_a_digit():
    delay = Attribute.integer("delay_1", -2, 9)
    sets = ValueSet.of(1), ValueSet.between(-1, 3), ValueSet.between(2, 9)
    labels = [in_words(delay, values) for values in sets]
    assert labels == ["delay 1 is 1", "delay 1 is -1 to 3", "delay 1 from 2"]
