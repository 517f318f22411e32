"""Models that read codes, as people fit them."""

import numpy as np
import pandas as pd
import pytest
from catboost import CatBoostClassifier
from lightgbm import LGBMClassifier
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import BernoulliNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MultiLabelBinarizer, OneHotEncoder
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier

import obx
from tests.coded.plants import CAUSES, COLUMNS, PLANTS, ROW, SIGNS, SPEC, model, spec, with_rule

ONLY_SIGNS = "attribute signs: set of 'sign'", "absent below 'sign'"
ONLY_PLANT = ("attribute plant: one of 'houseplant'",)
IS_WET = (CAUSES == "overwatering").astype(int)
IS_SUCCULENT = PLANTS["plant"].isin(["aloe", "jade plant", "echeveria"]).astype(int)


def predictions(explainer, table):
    return explainer.explain_table(table)["prediction"].tolist()


@pytest.mark.parametrize(
    "rename",
    [
        lambda code: code.replace(":", "_"),
        lambda code: f"signs_{code.replace(':', '_')}",
        lambda code: {"PS:0000032": "greenfly", "PS:0000012": "yellow lower leaves"}.get(
            code, code.replace(":", " ")
        ),
    ],
)
def test_a_column_may_be_named_by_any_name_of_its_code(rename):
    columns = SIGNS.rename(columns=rename)
    fitted = LGBMClassifier(n_estimators=10, verbose=-1).fit(columns, IS_WET)
    own = obx.Explainer(fitted, spec(*ONLY_SIGNS))
    assert predictions(own, PLANTS[:60]) == fitted.predict(columns[:60]).tolist()


@pytest.mark.parametrize("data", [None, "matrix"])
@pytest.mark.parametrize(
    "estimator",
    [
        XGBClassifier(n_estimators=10),
        LGBMClassifier(n_estimators=10, verbose=-1),
        LogisticRegression(),
    ],
    ids=type,
)
def test_a_model_of_a_sparse_matrix(estimator, data):
    binarizer = MultiLabelBinarizer(sparse_output=True)
    listed = [cell.split("; ") if cell else [] for cell in PLANTS["signs"].fillna("")]
    matrix = binarizer.fit_transform(listed).astype(np.float32)
    fitted = estimator.fit(matrix, IS_WET)
    with pytest.raises(obx.ModelError, match="name the code of each with columns="):
        obx.Explainer(fitted, spec(*ONLY_SIGNS))
    own = obx.Explainer(fitted, spec(*ONLY_SIGNS), data and matrix, columns=binarizer.classes_)
    expected = fitted.predict(matrix[:60]).tolist()
    assert len(set(expected)) == 2
    assert predictions(own, PLANTS[:60]) == predictions(own, matrix[:60]) == expected


def test_xgboost_is_read_as_it_is_given_a_sparse_matrix():
    """Trained on zeros and given gaps, it answers otherwise, and so must obx."""
    fitted = XGBClassifier(n_estimators=10).fit(SIGNS.to_numpy(), IS_WET)
    matrix = sparse.csr_matrix(SIGNS.to_numpy())
    own = obx.Explainer(fitted, spec(*ONLY_SIGNS), matrix, columns=SIGNS.columns)
    assert (fitted.predict(matrix) != fitted.predict(SIGNS.to_numpy())).any()
    assert predictions(own, matrix[:60]) == fitted.predict(matrix[:60]).tolist()


def test_two_columns_for_one_code_are_refused():
    columns = PLANTS["signs"].str.get_dummies(sep=";")
    fitted = DecisionTreeClassifier(max_depth=2).fit(columns, IS_WET)
    with pytest.raises(obx.ModelError, match=r"are one code.*keeps a space"):
        obx.Explainer(fitted, spec(*ONLY_SIGNS))


def test_a_column_that_is_no_code_is_refused():
    fitted = DecisionTreeClassifier(max_depth=2).fit(SIGNS.assign(**{"PS:0000102": 0}), IS_WET)
    with pytest.raises(obx.ModelError, match=r"PS:0000102.*nor is it a code at or below 'sign'"):
        obx.Explainer(fitted, spec(*ONLY_SIGNS))


def encoded(**options):
    encoder = make_column_transformer((OneHotEncoder(**options), ["plant"]))
    return make_pipeline(encoder, DecisionTreeClassifier(random_state=0))


@pytest.mark.parametrize(
    ("estimator", "prepared"),
    [
        (encoded(), lambda table: table),
        (encoded(handle_unknown="ignore"), lambda table: table),
        (LGBMClassifier(verbose=-1, min_data_per_group=1), lambda table: table.astype("category")),
        (LGBMClassifier(verbose=-1), pd.get_dummies),
    ],
)
def test_one_code_climbs_to_the_class_that_decides(estimator, prepared):
    fitted = estimator.fit(prepared(PLANTS[["plant"]]), IS_SUCCULENT)
    own = obx.Explainer(fitted, spec(*ONLY_PLANT))
    result = own.explain({"plant": "PS:0000103"})
    assert (result.prediction, result.explanations[0].labels) == (1, ("succulent",))


def test_a_code_that_the_model_never_saw_gives_no_term_and_is_no_absence():
    lines = *ONLY_PLANT, "absent below 'houseplant'"
    seen = PLANTS["plant"] != "aloe"
    fitted = encoded(handle_unknown="ignore").fit(PLANTS[seen], IS_SUCCULENT[seen])
    own, aloe = obx.Explainer(fitted, spec(*lines)), {"plant": "aloe"}
    result = own.explain(aloe)
    assert result.prediction == fitted.predict(pd.DataFrame([aloe]))[0]
    assert [caveat.kind for caveat in result.caveats] == ["codes", "absence", "row"]
    for query in "'succulent'", "no 'succulent'", "not 'succulent'":
        assert own.verify(aloe, query).reason == "row_not_covered"

    strict = obx.Explainer(encoded().fit(PLANTS[seen], IS_SUCCULENT[seen]), spec(*lines))
    with pytest.raises(obx.DataError, match=r"not trained on PS:0000102 \(aloe\)"):
        strict.explain(aloe)


def test_a_model_that_hides_its_categories_gets_the_datas_spelling():
    fitted = CatBoostClassifier(
        iterations=10, one_hot_max_size=10, verbose=0, allow_writing_files=False
    )
    fitted.fit(PLANTS[["plant"]], IS_SUCCULENT, cat_features=["plant"])
    own = obx.Explainer(fitted, spec(*ONLY_PLANT), PLANTS[["plant"]])
    assert own.explain({"plant": "PS:0000103"}).prediction == 1
    assert own.explain({"plant": "PS:0000106"}).prediction == 0


@pytest.mark.parametrize("method", ["rule", "effect"])
def test_any_model_gets_reasons(method):
    fitted = BernoulliNB().fit(SIGNS, CAUSES)
    own = obx.Explainer(fitted, spec(*ONLY_SIGNS), PLANTS, proofs=False)
    result = own.reasons({"signs": "black roots; curled leaves"}, method=method)
    assert result.prediction == "overwatering"
    assert result.reasons[0].label in ("black roots", "root decay", "decay")


def test_a_rule_has_the_codes_that_it_names(tmp_path):
    rule = "signs has 'mushy roots' or `PS:0000023` = 1 or PS_0000024 = 1 or signs has PS:0000025"
    result = with_rule(rule, tmp_path, *ONLY_SIGNS).explain({"signs": "black roots"})
    assert result.explanations[0].labels == ("decay",)
    assert "ranges over the 4 codes" in result.caveats[-1].message


def test_two_models_are_compared_over_the_codes_of_both():
    fewer = COLUMNS.drop(columns="PS:0000023")
    old = DecisionTreeClassifier(max_depth=3, random_state=0).fit(fewer, CAUSES)
    difference = obx.Explainer(old, SPEC).compare(model(), table=PLANTS)
    assert len(difference.changed) == (old.predict(fewer) != model().predict(COLUMNS)).sum()


def filled(signs):
    above = {"PS:0000021": ["PS:0000022", "PS:0000023", "PS:0000024"]}
    above["PS:0000020"] = [*above["PS:0000021"], "PS:0000025", "PS:0000026"]
    return signs.assign(**{code: signs[below].max(axis=1) for code, below in above.items()})


def test_columns_that_were_filled_in():
    fitted = DecisionTreeClassifier(max_depth=1).fit(filled(SIGNS), CAUSES)
    own = obx.Explainer(fitted, spec(*ONLY_SIGNS, "filled below 'sign'"), PLANTS)
    assert predictions(own, PLANTS[:40]) == fitted.predict(filled(SIGNS)[:40]).tolist()
    assert own.explain({"signs": "black roots"}).explanations[0].labels == ("decay",)
    unfilled = filled(SIGNS).iloc[0].to_dict() | {"PS:0000020": 0}
    with pytest.raises(obx.DataError, match="filled below"):
        own.explain(unfilled)


@pytest.mark.parametrize("data", [PLANTS, filled(SIGNS)], ids=["listed", "columns"])
def test_filled_columns_that_are_not_declared_are_a_caveat(data):
    def caveats(columns):
        fitted = DecisionTreeClassifier(max_depth=1).fit(columns, CAUSES)
        result = obx.Explainer(fitted, spec(*ONLY_SIGNS), data).explain(ROW)
        return [own.message for own in result.caveats if own.kind == "model"]

    (message,) = caveats(filled(SIGNS))
    assert message.endswith("add “filled below 'sign'”")
    assert data is not PLANTS or not caveats(SIGNS)
