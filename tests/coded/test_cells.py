"""Codes as people write them, in either form of a table."""

import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.tree import DecisionTreeClassifier

import obx
from obx.space.codes import Code, Codes
from obx.tables.sources import read_instances
from tests.coded.plants import PLANTS, ROW, SIGNS, explainer
from tests.coded.worlds import obo


def values(row):
    context = explainer()._context
    return context.space.values(context.read_row(row))


def instances(table):
    return [row for _, row in read_instances(explainer()._context.space, table)]


@pytest.mark.parametrize(
    "cell",
    [
        "PS:0000012; PS:0000032",
        "PS:0000032,PS:0000012",
        "ps_0000012 | PS_0000032 |",
        "PS:0000012 PS:0000032",
        "Yellow lower leaves, greenfly",
        "yellow_lower_leaves\naphids\naphids",
        "['PS:0000012', 'aphids']",
        '["yellow lower leaves","PS:0000032"]',
        "{PS:0000012,PS:0000032}",
        "<http://purl.obolibrary.org/obo/PS_0000012>; aphids",
        ["PS:0000012", "aphids"],
        {"PS:0000012", "aphids"},
        np.array(["PS:0000012", "aphids"]),
    ],
)
def test_the_spellings_of_a_cell(cell):
    assert values({**ROW, "signs": cell})["signs"] == ["PS:0000012", "PS:0000032"]
    assert instances(pd.DataFrame([{**ROW, "signs": cell}])) == instances(
        pd.DataFrame([{**ROW, "signs": "PS:0000012; PS:0000032"}])
    )


@pytest.mark.parametrize("cell", ["", " ", None, float("nan"), pd.NA, [], "[]", "NA"])
def test_an_empty_cell_lists_nothing(cell):
    assert values({**ROW, "signs": cell})["signs"] == []


@pytest.mark.parametrize("cell", ["pothos", " Pothos", "PS:0000106", "ps_0000106"])
def test_one_code_becomes_the_category_that_the_model_knows(cell):
    assert values({**ROW, "plant": cell})["plant"] == "pothos"


def test_a_former_id_is_followed_with_a_warning():
    with pytest.warns(UserWarning, match=r"PS:0000099 is a former id.*PS:0000019 \(leaf drop\)"):
        assert values({**ROW, "signs": "PS:0000099"})["signs"] == ["PS:0000019"]


def test_an_obsolete_id_needs_one_replacement(tmp_path):
    obsolete = "\n[Term]\nid: X:{}\nis_obsolete: true\n{}\n"
    stanzas = (7, "replaced_by: X:8"), (8, "replaced_by: X:2"), (9, "consider: X:2")
    text = obo([set(), {0}, {0}]) + "".join(obsolete.format(*own) for own in stanzas)
    (tmp_path / "x.obo").write_text(text)
    (tmp_path / "m.rule").write_text("s has X:2")
    spec = obx.parse_spec("attribute s: set of X:0", ontologies=[tmp_path / "x.obo"])
    own = obx.Explainer(tmp_path / "m.rule", spec)
    with pytest.warns(UserWarning, match="X:7 is a former id, and is read as X:2"):
        assert own.explain({"s": "X:7"}).prediction is True
    with pytest.raises(obx.DataError, match="X:9” is obsolete"):
        own.explain({"s": "X:9"})


def test_an_unknown_code_is_named_with_its_row():
    table = pd.DataFrame([ROW, {**ROW, "signs": "aphids; greenfy"}, {**ROW, "plant": "aphids"}])
    errors = explainer().explain_table(table)["error"].tolist()
    assert errors[0] is None
    assert errors[1] == "signs: “greenfy” is no code at or below 'sign'; did you mean greenfly?"
    assert errors[2].startswith("plant: “aphids” is no code at or below 'houseplant'")
    remarks = obx.check(explainer().spec, data=table).remarks
    assert "row 1: signs: “greenfy”" in remarks[0].message


def test_a_comma_may_belong_to_a_label():
    labels = "Delay, severe", "Delay", "Rash", "Rash, Delay"
    codes = Codes.of("Sign", [Code(f"urn:{n}", f"X:{n}", own) for n, own in enumerate(labels)])
    assert codes.listed_in("Delay, severe, Rash") == [0, 2]
    assert codes.listed_in("Rash, Delay; Rash") == [3, 2]
    with pytest.raises(obx.DataError, match="is one code's name, and also a list"):
        codes.listed_in("Rash, Delay")


def test_a_label_of_two_classes_is_refused():
    codes = Codes.of("Sign", [Code("urn:1", "X:1", "cold"), Code("urn:2", "X:2", "cold")])
    with pytest.raises(obx.DataError, match=r"may be any of X:1 \(cold\), X:2 \(cold\)"):
        codes.number("cold")


def test_every_form_of_a_table_gives_the_same_rows(tmp_path):
    every_sign = PLANTS["signs"].str.get_dummies(sep="; ")
    wide = PLANTS.drop(columns="signs").join(every_sign)
    lists = PLANTS.assign(signs=PLANTS["signs"].fillna("").str.split("; "))
    wide.to_csv(tmp_path / "wide.csv", index=False, sep=";")
    PLANTS.to_excel(tmp_path / "listed.xlsx", index=False)
    lists.to_csv(tmp_path / "lists.csv", index=False)
    lists.to_parquet(tmp_path / "lists.parquet")
    forms = [
        wide,
        wide.astype(dict.fromkeys(every_sign, bool)),
        wide.astype(dict.fromkeys(every_sign, pd.SparseDtype(float, 0))),
        PLANTS.drop(columns="signs").join(every_sign.add_prefix("signs_")),
        PLANTS.join(SIGNS),
        lists,
        pl.from_pandas(lists),
        *(tmp_path / name for name in ("wide.csv", "listed.xlsx", "lists.csv", "lists.parquet")),
    ]
    expected = instances(PLANTS)
    assert [instances(form) == expected for form in forms] == [True] * len(forms)
    assert values(wide.iloc[2]) == values(PLANTS.iloc[2])


def test_the_two_forms_must_agree_and_be_whole():
    wide = {"plant": "pothos", "waterings": 9, **dict.fromkeys(SIGNS, 0)}
    bad_rows = {
        "the column PS:0000012 disagrees with signs": {**ROW, "PS:0000012": 0},
        "PS:0000012 is 2, but a code's column holds 0 or 1": {**wide, "PS:0000012": 2},
    }
    for message, row in bad_rows.items():
        with pytest.raises(obx.DataError, match=message):
            values(row)
        assert [str(error) for error in instances(pd.DataFrame([row]))] == [message]
    del wide["PS:0000013"]
    with pytest.raises(obx.DataError, match="none for PS:0000013"):
        values(wide)


def test_a_sparse_table_stays_sparse(tmp_path):
    rows, width = 100_000, 400
    (tmp_path / "x.obo").write_text(obo([set()] + [{0}] * width))
    spec = obx.parse_spec("attribute s: set of X:0", ontologies=[tmp_path / "x.obo"])
    columns = np.random.default_rng(0).integers(width, size=rows)
    matrix = sparse.csr_array((np.ones(rows, np.int8), (np.arange(rows), columns)))
    model = DecisionTreeClassifier().fit(matrix[:2000].toarray(), columns[:2000] < 2)
    names = [f"X:{n + 1}" for n in range(width)]
    obx.Explainer(model, spec, matrix[:5], columns=names).explain(matrix[[0]])

    tracemalloc.start()
    own = obx.Explainer(model, spec, matrix, columns=names)
    verdict = own.verify(query="X:1 or X:2", prediction=True)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert verdict.rows == verdict.agreeing == (columns < 2).sum()
    assert peak < rows * width / 2
