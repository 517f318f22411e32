"""Models that read codes, as people fit them."""

import numpy as np
import pandas as pd
import pytest
import xgboost
from catboost import CatBoostClassifier
from lightgbm import LGBMClassifier
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import BernoulliNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler, MultiLabelBinarizer, OneHotEncoder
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
    reasons = own.reasons({"signs": "black roots; mushy roots"}, method="effect")
    assert "“mushy roots” and “black roots” are recorded\n" in str(reasons)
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


def test_a_dummy_column_that_reads_like_a_code_is_refused():
    columns = SIGNS.drop(columns="PS:0000023").assign(black_roots=IS_WET)
    fitted = DecisionTreeClassifier(max_depth=2).fit(columns, IS_WET)
    with pytest.raises(obx.ModelError, match="black_roots could stand for"):
        obx.Explainer(fitted, spec(*ONLY_SIGNS, "attribute black: {roots, leaves}"))


def test_a_category_whose_dummy_was_dropped_gives_its_terms():
    is_aloe = PLANTS["plant"] == "aloe"
    columns = pd.get_dummies(PLANTS[["plant"]]).drop(columns="plant_aloe")
    fitted = DecisionTreeClassifier(random_state=0).fit(columns, is_aloe)
    own = obx.Explainer(fitted, spec(*ONLY_PLANT), PLANTS)
    assert own.verify(query="'succulent'", prediction=False).counterexample == {"plant": "aloe"}
    assert own.why_not({"plant": "pothos"}).changes["plant"]["to"] == "aloe"


def test_xgboost_behind_a_scaler_is_seen_to_take_a_sparse_matrix():
    matrix = sparse.csr_matrix(SIGNS.to_numpy(float))
    fitted = make_pipeline(MaxAbsScaler(), XGBClassifier(n_estimators=10)).fit(matrix, IS_WET)
    own = obx.Explainer(fitted, spec(*ONLY_SIGNS), columns=SIGNS.columns)
    assert predictions(own, PLANTS[:60]) == fitted.predict(matrix[:60]).tolist()
    opaque = obx.Explainer(fitted, spec(*ONLY_SIGNS), PLANTS, columns=SIGNS.columns, proofs=False)
    assert "these are not its predictions" in str(opaque.reasons(ROW).caveats)


def test_a_number_whose_zero_xgboost_may_take_for_missing_is_refused():
    columns = SIGNS.assign(waterings=PLANTS["waterings"] - 1)
    matrix = sparse.csr_matrix(columns.to_numpy(float))
    fitted = XGBClassifier(n_estimators=10).fit(matrix, IS_WET)
    own_spec = spec(*ONLY_SIGNS, "attribute waterings: integer 0..11")
    with pytest.raises(obx.ModelError, match="whether a 0 in waterings counts as missing"):
        obx.Explainer(fitted, own_spec, columns=columns.columns)
    own = obx.Explainer(fitted, own_spec, matrix, columns=columns.columns)
    assert predictions(own, matrix[:60]) == fitted.predict(matrix[:60]).tolist()

    matrix.data[0] = 0
    with pytest.raises(obx.ModelError, match="stores some of its zeros"):
        obx.Explainer(fitted, own_spec, matrix, columns=columns.columns)


def test_plain_columns_that_xgboost_never_tells_apart_are_a_caveat():
    matrix = sparse.csr_matrix([[0.0], [1.0]] * 20)
    fitted = XGBClassifier(n_estimators=2).fit(matrix, [0, 1] * 20)
    result = obx.Explainer(fitted, obx.parse_spec("attribute a: {0, 1}")).explain({"a": 0})
    assert "no tree tells 0 from 1 in a" in str(result.caveats)


def test_a_model_fitted_with_gaps_for_absent_codes_is_refused():
    fitted = DecisionTreeClassifier(max_depth=2).fit(SIGNS.replace(0, np.nan), IS_WET)
    with pytest.raises(obx.ModelError, match="fit it with 0 for a code that a row lacks"):
        obx.Explainer(fitted, spec(*ONLY_SIGNS))


def test_a_reason_by_effect_is_the_class_that_counts_and_not_one_above():
    has_decay = filled(SIGNS)["PS:0000020"]
    fitted = LogisticRegression().fit(SIGNS, has_decay)
    own = obx.Explainer(fitted, spec(*ONLY_SIGNS), PLANTS)
    labels = own.reasons_table(PLANTS[has_decay == 1][:30], method="effect")["reason_1"]
    assert not labels.isin(["sign", "root sign"]).any()
    (first, *_) = own.reasons({"signs": "aphids; black roots"}, method="effect").reasons
    assert first.label == "black roots"


def test_a_booster_with_names_may_take_a_sparse_matrix():
    matrix = sparse.csr_matrix([[0.0], [1.0], [2.0], [3.0]] * 20)
    named = xgboost.DMatrix(matrix, [1, 0, 0, 1] * 20, feature_names=["a"])
    booster = xgboost.train({"objective": "binary:logistic"}, named, 5)
    own = obx.Explainer(booster, obx.parse_spec("attribute a: integer 0..3"), matrix)
    assert [own.explain({"a": a}).prediction for a in range(4)] == [1, 0, 0, 1]


def test_dummies_show_that_xgboost_was_fitted_on_a_sparse_matrix():
    dummies = pd.get_dummies(PLANTS[["plant"]], dtype=float)
    matrix = sparse.csr_matrix(dummies.to_numpy())
    named = xgboost.DMatrix(matrix, IS_SUCCULENT, feature_names=list(dummies))
    booster = xgboost.train({"objective": "binary:logistic"}, named, 10)
    own = obx.Explainer(booster, spec(*ONLY_PLANT))
    assert predictions(own, PLANTS[:60]) == IS_SUCCULENT[:60].tolist()


def test_a_dropped_dummy_may_be_a_second_spelling():
    table = pd.DataFrame({"plant": ["Aloe", "aloe", "pothos"] * 10})
    columns = pd.get_dummies(table, drop_first=True)
    fitted = DecisionTreeClassifier(random_state=0).fit(columns, table["plant"] == "aloe")
    own = obx.Explainer(fitted, spec(*ONLY_PLANT), table)
    assert predictions(own, table[:3]) == [False, True, False]
