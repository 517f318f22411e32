import csv

import pytest
import skops.io

import obx
from obx.ontology.lexicon import Lexicon
from obx.review.drafting.terms import fresh_name
from obx.tables.reading import read_rows
from tests.cli import running
from tests.models.families import DATA_SETS, data_path, data_set, pipeline
from tests.paths import ROOT


@pytest.fixture
def init(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def command(data, *options):
        return running.run(capsys, "init", "--data", data, *options)

    return command


@pytest.mark.parametrize("name", DATA_SETS)
def test_a_draft_explains_the_rows(name, init, tmp_path):
    frame, labels = data_set(name)
    frame, labels = frame[:2000], labels[:2000]
    lines = data_path(name).read_text().splitlines()[:2001]
    (tmp_path / "t.csv").write_text("\n".join(lines))
    fitted = pipeline("tree", frame).set_params(decisiontreeclassifier__max_depth=2)
    skops.io.dump(fitted.fit(frame, labels), "m.skops")
    assert init("t.csv", "--model", "m.skops", "--output", "model.obx")[0] == 0
    assert (
        init("t.csv", "--label", lines[0].split(",")[-1].upper(), "--output", "plain.obx")[0] == 0
    )
    # The cuts of so small a tree are all in the first draft, so terms alone explain every row.
    for file, statuses in ("model", {"explained"}), ("plain", {"explained", "needs_conditions"}):
        spec = obx.load_spec(f"{file}.obx")
        assert list(spec.space.positions) == list(frame) and not spec.warnings
        explainer = obx.Explainer(fitted, spec)
        rows = list(read_rows("t.csv", spec.space.attributes))[::97]
        results = [explainer.explain(row, limit=1, timeout=None) for row in rows]
        assert [result.prediction for result in results] == fitted.predict(frame[::97]).tolist()
        assert {result.status for result in results} <= statuses


def test_the_ontologys_classes_are_listed_to_be_mapped(init, tmp_path):
    (tmp_path / "specs").mkdir()
    ontology = ROOT / "ontologies" / "heart.ttl"
    init(data_path("heart"), "--ontology", ontology, "--output", "specs/s.obx")
    path = tmp_path / "specs" / "s.obx"
    path.write_text(path.read_text().replace("# -> OlderAdult", "age >= 65 -> OlderAdult"))
    (tmp_path / "m.rule").write_text("age >= 65")
    spec = obx.load_spec(path)
    row = next(
        row for row in read_rows(data_path("heart"), spec.space.attributes) if row["age"] > "7"
    )
    assert obx.Explainer("m.rule", spec).verify(row, "OlderAdult").holds


def test_the_cuts_of_a_rule(init, tmp_path):
    (tmp_path / "m.rule").write_text("st_depression > 1.25 and age < 52")
    _, text, _ = init(data_path("heart"), "--label", "disease", "--model", "m.rule")
    assert "st_depression > 1.25 -> StDepressionOver1_25" in text
    assert "age < 52 -> AgeUnder52" in text


def test_of_many_cuts_the_draft_takes_some_with_rows_between(init, tmp_path):
    (tmp_path / "t.csv").write_text("n\n" + "\n".join(map(str, range(100))))
    (tmp_path / "m.rule").write_text(" or ".join(f"n = {n}" for n in (20, 22, 60, 62)))
    mapped = obx.parse_spec(init("t.csv", "--model", "m.rule").out).mappings
    assert [mapping.condition.text for mapping in mapped[1::2]] == ["n >= 20", "n >= 60"]


def test_any_name_or_value_stays_text(init, tmp_path):
    texts = ["a\nclass X", 'b" -> C', "`", "\\", "#", "{{ 7 * 7 }}", "=SUM(A1)", "<script>", "or"]
    texts += ["\x1b[2J", "x\u2028y", "v\x0cw", "日本", "1st", "Thing", "'", "-", "+", "²"]
    with (tmp_path / "t.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([texts, *([text] * len(texts) for text in texts)])
    status, text, _ = init("t.csv")
    attributes = obx.parse_spec(text).space.attributes
    assert status == 0 and [attribute.name for attribute in attributes] == texts
    assert all(set(attribute.categories) == set(texts) for attribute in attributes)


def test_nothing_is_overwritten(init, tmp_path):
    (tmp_path / "s.obx").write_text("mine")
    status, _, message = init(data_path("heart"), "--output", "s.obx")
    assert (status, (tmp_path / "s.obx").read_text()) == (2, "mine")
    assert "overwrites nothing" in message


def test_an_unknown_label(init):
    status, _, message = init(data_path("heart"), "--label", "desease")
    assert status == 2 and "did you mean disease?" in message


def test_a_separate_accent_stays_in_a_drafted_name():
    assert fresh_name("town: Be\u0301ziers", set(), Lexicon()) == "TownB\u00e9ziers"
