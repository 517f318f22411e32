"""Coded data in `init`, records, the service, the report, the workbench and the graph."""

import pickle
import shutil

import pandas as pd
import pytest
import rdflib
import skops.io
from scipy import sparse
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier

import obx
from tests.cli.running import run
from tests.coded.plants import COLUMNS, ONTOLOGY, PLANTS, ROW, SIGNS, SPEC, explainer, model
from tests.serving.service import serving
from tests.workbench.running import workbench_process

OBX = rdflib.Namespace("urn:obx:vocabulary#")
PS = rdflib.Namespace("http://purl.obolibrary.org/obo/PS_")
WITH_GRUBS = {**ROW, "signs": "PS:0000012; vine weevil grubs"}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(ONTOLOGY, tmp_path)
    (tmp_path / "s.obx").write_text(SPEC.read_text().replace("../ontologies/", ""))
    skops.io.dump(model(), "m.skops")
    PLANTS.to_csv("t.csv", index=False)
    return tmp_path


def drafted(capsys, table, *options):
    table.to_csv("d.csv", index=False)
    ran = run(capsys, "init", "--data", "d.csv", "--ontology", "plants.obo", *options)
    assert ran.status == 0, ran.err
    return ran.out


@pytest.mark.parametrize("options", [(), ("--model", "m.skops")])
def test_init_recognises_coded_columns(folder, capsys, options):
    text = drafted(capsys, PLANTS, *options)
    lines = text.splitlines()
    assert "attribute plant: one of PS:0000100" in lines
    assert "attribute signs: set of PS:0000001" in lines
    assert "absent below PS:0000001" in lines and "filled below PS:0000001" not in lines
    result = obx.Explainer(model(), obx.parse_spec(text)).explain(ROW)
    assert result.prediction == model().predict(COLUMNS[1:2])[0]


def test_init_maps_columns_and_categories_that_are_named_by_classes(folder, capsys):
    with (folder / "plants.obo").open("a") as ontology:
        ontology.write('\n[Term]\nid: PS:0000200\nname: mould\nsynonym: "rot" EXACT []\n')
    table = pd.DataFrame(
        {
            "PS_0000023": [1, 0],
            "Greenfly": ["no", "yes"],
            "rot": [True, False],
            "kind": ["aloe", "cactus"],
            "aphids seen": [0, 1],
        }
    )
    text = drafted(capsys, table)
    mappings = [line.partition("    #")[0] for line in text.splitlines() if " -> PS:" in line]
    assert [line for line in mappings if not line.startswith("# ->")] == [
        "PS_0000023 = 1 -> PS:0000023",
        "Greenfly = yes -> PS:0000032",
        "# rot = true -> PS:0000020",
        "# rot = true -> PS:0000200",
        "kind = aloe -> PS:0000102",
    ]
    assert 'attribute PS_0000023 "black roots": integer 0..1' in text
    assert "PS_0000023 < 1 -> BlackRootsNo" in text
    assert obx.check(obx.parse_spec(text), data=table).ok


def test_init_makes_one_set_of_many_columns_and_sees_that_they_are_filled(folder, capsys):
    roots = SIGNS[["PS:0000022", "PS:0000023", "PS:0000024"]].max(axis=1)
    table = SIGNS.assign(**{"root decay": roots, "sign": SIGNS.max(axis=1)})
    lines = drafted(capsys, table).splitlines()
    assert [line for line in lines if line and not line.startswith(("#", "ontology"))] == [
        "attribute codes: set of PS:0000001",
        "absent below PS:0000001",
        "filled below PS:0000001",
    ]


def test_init_names_a_listed_value_that_the_model_reads_and_that_is_no_code(folder, capsys):
    table = PLANTS.replace({PLANTS["signs"][1]: "PS:0000012; glitter"})
    columns = table["signs"].str.get_dummies(sep="; ")
    skops.io.dump(DecisionTreeClassifier().fit(columns, columns["glitter"]), "m.skops")
    table.to_csv("d.csv", index=False)
    ran = run(capsys, "init", "--data", "d.csv", "--ontology", "plants.obo", "--model", "m.skops")
    assert "the model reads a value of signs, but “glitter” is no code" in ran.err


def test_records_are_checked_again(folder):
    own = obx.Explainer("m.skops", "s.obx", "t.csv")
    results = [
        own.explain(WITH_GRUBS),
        own.reasons(WITH_GRUBS, prove=True),
        own.reasons(WITH_GRUBS, method="effect"),
        own.why_not(WITH_GRUBS, frozen=["plant", "waterings", "'pest'"], costs="spread"),
        own.verify(WITH_GRUBS, "no 'pest'"),
    ]
    for number, result in enumerate(results):
        own.record(result, f"{number}.json")
        assert obx.recheck(f"{number}.json").holds


def test_a_record_keeps_the_codes_that_only_the_data_showed(folder):
    is_aloe = PLANTS["plant"] == "aloe"
    fitted = DecisionTreeClassifier(random_state=0).fit(COLUMNS.drop(columns="plant_aloe"), is_aloe)
    skops.io.dump(fitted, "m.skops")
    own = obx.Explainer("m.skops", "s.obx", PLANTS)
    verdict = own.verify(query="'aloe'", prediction=True)
    own.record(verdict, "r.json")
    assert verdict.holds and obx.recheck("r.json").holds


def test_a_record_keeps_that_the_model_got_a_sparse_matrix(folder):
    fitted = XGBClassifier(n_estimators=10).fit(SIGNS.to_numpy(), SIGNS["PS:0000023"])
    fitted.save_model("m.json")
    (folder / "s.obx").write_text('ontology "plants.obo"\nattribute signs: set of PS:0000001')
    matrix = sparse.csr_matrix(SIGNS.to_numpy())
    own = obx.Explainer("m.json", "s.obx", matrix, columns=SIGNS.columns)
    result = own.explain(ROW)
    own.record(result, "r.json")
    assert result.prediction != fitted.predict(SIGNS[1:2].to_numpy())[0]
    assert obx.recheck("r.json").holds


def test_workers_and_copies_agree():
    table = PLANTS[:30]
    copy = pickle.loads(pickle.dumps(explainer()))
    assert copy.reasons_table(table, n_jobs=2).equals(explainer().reasons_table(table))


def test_another_specification_keeps_the_models_codes(folder):
    (folder / "more.obx").write_text((folder / "s.obx").read_text() + "class Sick\n'decay' -> Sick")
    edited = obx.Explainer(model(), "s.obx").with_spec("more.obx")
    assert edited.verify({**ROW, "signs": "black roots"}, "Sick").reason != "row_not_covered"


def test_the_service(folder):
    row = {**ROW, "signs": ["yellow lower leaves", "PS:0000036"]}
    with serving(folder, "s.obx", "--model", "m.skops", "--reference", "t.csv") as service:
        assert service.request("/explain", {"row": row}) == (
            200,
            explainer().explain(row).to_dict(),
        )
        status, reply = service.request("/reasons", {"row": {**row, "signs": ["PS:0000777"]}})
        assert status == 422 and "PS:0000777" in str(reply["problems"])
        _, schema = service.request("/openapi.json")
        assert "Codes at or below 'sign'" in str(schema) and "signs=" not in str(schema)


def test_the_report(folder, open_page):
    explainer().report(PLANTS[:40], "r.html", changes=3)
    page = open_page((folder / "r.html").as_uri() + "#row=1")
    text = page.locator("#row-1").inner_text()
    assert "yellow lower leaves; leaf drop" in text and "waterings a month" in text
    assert "signs=" not in page.content()


def test_the_workbench(folder, open_page):
    with workbench_process(folder, "s.obx", "--model", "m.skops", "--data", "t.csv") as running:
        page = open_page(f"{running.address}#row?number=1")
        signs = page.get_by_label("signs")
        assert signs.input_value() == "yellow lower leaves\nleaf drop\n"
        signs.fill("black roots")
        page.wait_for_selector("text=It gains >> text=root decay")
        signs.fill("blak roots")
        page.wait_for_selector("text=is no code at or below")


def test_the_graph_links_rows_and_reasons_to_classes():
    graph = explainer().graph(pd.DataFrame([WITH_GRUBS, ROW]))
    first, second = (rdflib.URIRef(f"urn:obx:row#{n}") for n in range(2))
    listed = set(graph.objects(first, rdflib.URIRef("urn:obx:attribute#signs")))
    assert listed == {PS["0000012"], PS["0000036"]}
    absent = [
        {graph.value(term, OBX.absent) for term in graph.objects(row, OBX.has)}
        for row in (first, second)
    ]
    assert PS["0000030"] not in absent[0] and PS["0000030"] in absent[1]
    for reason in graph.objects(second, OBX.reason):
        term = graph.value(reason, OBX["term"])
        is_condition = str(graph.value(reason, OBX.spelling)).startswith("[")
        assert (second, OBX.has, term) in graph if term else is_condition


def test_sparql_asks_by_class_and_by_code():
    query = """SELECT ?row WHERE {
        ?row a <%s> . FILTER NOT EXISTS { ?row attr:signs <%s> } }"""
    found = explainer().sparql(query % (PS["0000021"], PS["0000023"]), PLANTS)
    has_root_decay = SIGNS[["PS:0000022", "PS:0000024"]].any(axis=1)
    assert len(found) == (has_root_decay & (SIGNS["PS:0000023"] == 0)).sum()


def test_what_cannot_read_codes_says_so():
    with pytest.raises(obx.QueryError, match="SQL cannot read a coded attribute"):
        explainer().explain(ROW).explanations[0].to_sql()
    with pytest.raises(obx.QueryError, match="ask does not take a set"):
        explainer().ask("AXp(u, x)", u=ROW)
