"""A missing value is read as the model itself gets it from the user's frame."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier

import obx

SPEC = obx.parse_spec("attribute trade: {baker, smith} or missing\nattribute age: integer")
TRADES, AGES, LABELS = ["baker", "smith", None] * 8, list(range(24)), [0, 0, 1] * 8


def in_pandas(gap, dtype=object):
    trades = [gap if trade is None else trade for trade in TRADES]
    return pd.DataFrame({"trade": pd.Series(trades, dtype=dtype), "age": AGES})


def in_polars(dtype=pl.String):
    return pl.DataFrame({"trade": pl.Series(TRADES, dtype=dtype), "age": AGES})


WITH_NAN = {"pandas NaN": in_pandas(np.nan), "pandas category": in_pandas(np.nan, "category")}
WITH_NONE = {
    "pandas None": in_pandas(None),
    "polars text": in_polars(),
    "polars categorical": in_polars(pl.Categorical),
    "polars enum": in_polars(pl.Enum(["baker", "smith"])),
}
FRAMES = {**WITH_NAN, **WITH_NONE, "pandas NA": in_pandas(pd.NA, "string")}


def fitted(frame, *before, unknown="ignore"):
    encoding = make_pipeline(*before, OneHotEncoder(handle_unknown=unknown, sparse_output=False))
    columns = make_column_transformer((encoding, ["trade"]), remainder="passthrough")
    return make_pipeline(columns, DecisionTreeClassifier(random_state=0)).fit(frame, LABELS)


@pytest.mark.parametrize("given", FRAMES)
@pytest.mark.parametrize("trained", ["pandas NaN", "polars text"])
def test_only_the_trained_spelling_is_missing(trained, given):
    model, frame = fitted(FRAMES[trained]), FRAMES[given]
    if given in (WITH_NAN if trained in WITH_NAN else WITH_NONE):
        explained = obx.Explainer(model, SPEC, frame).explain_table(frame)
        assert list(explained.prediction) == list(model.predict(frame)) == LABELS
        return
    assert list(model.predict(frame)) != LABELS
    with pytest.raises(obx.ModelError, match=r"trade is .* in this frame"):
        obx.Explainer(model, SPEC, frame)
    explainer = obx.Explainer(model, SPEC)
    assert list(explainer.explain_table(frame).status == "invalid") == list(map(bool, LABELS))
    with pytest.raises(obx.DataError, match="one spelling"):
        explainer.explain(frame[2:3])
    assert explainer.explain({"trade": None, "age": 2}).prediction == 1


@pytest.mark.parametrize("unknown", ["ignore", "error"])
def test_an_imputer_of_nan_lets_none_through(unknown):
    frame = in_polars()
    model = fitted(frame, SimpleImputer(strategy="constant", fill_value="other"), unknown=unknown)
    explained = obx.Explainer(model, SPEC, frame).explain_table(frame)
    assert list(explained.prediction) == list(model.predict(frame)) == LABELS


def test_a_model_that_knows_no_gap_takes_any_spelling():
    model = fitted(in_pandas("smith"))
    for frame in FRAMES.values():
        assert "invalid" not in set(obx.Explainer(model, SPEC, frame).explain_table(frame).status)


@pytest.mark.parametrize("given", [*WITH_NAN, *WITH_NONE])
@pytest.mark.parametrize("trained", ["pandas NaN", "polars text"])
def test_a_measured_model_gets_the_datas_own_gaps(trained, given):
    model, frame = fitted(FRAMES[trained]), FRAMES[given]
    reasons = obx.Explainer(model, SPEC, frame, proofs=False).reasons_table(frame[:3])
    assert list(reasons.prediction) == list(model.predict(frame[:3]))


def test_a_measured_model_that_tells_the_datas_two_spellings_apart():
    mixed = pd.concat([in_pandas(None), in_pandas(np.nan)])
    with pytest.raises(obx.ModelError, match="predicts otherwise"):
        obx.Explainer(fitted(in_pandas(None)), SPEC, mixed, proofs=False)


def test_a_table_in_a_file_has_no_spelling(tmp_path):
    in_polars().write_csv(tmp_path / "t.csv")
    for trained in in_polars(), in_pandas(np.nan):
        explained = obx.Explainer(fitted(trained), SPEC).explain_table(tmp_path / "t.csv")
        assert list(explained.prediction) == LABELS


@pytest.mark.parametrize("convert", [pl.DataFrame, lambda cells: pl.DataFrame(cells).to_arrow()])
def test_integers_beside_a_null_stay_integers(convert, tmp_path):
    table = convert({"n": [2**53, 2**53 + 1, None]})
    (tmp_path / "m.rule").write_text(f"n > {2**53}")
    explainer = obx.Explainer(tmp_path / "m.rule", data=table)
    assert explainer.spec.space.attributes[0].kind == "integer"
    assert list(explainer.explain_table(table).prediction) == [False, True, False]


def test_a_function_gets_nullable_integers_whole():
    table = pd.DataFrame({"n": pd.array([2**53, 2**53 + 1, None], dtype="Int64")})

    def is_odd(rows):
        return (rows.n % 2 == 1).fillna(False).astype(bool)

    reasons = obx.Explainer(is_odd, data=table, proofs=False).reasons_table(table)
    assert list(reasons.prediction) == [False, True, False]


def test_two_models_that_spell_a_gap_differently():
    old, new = obx.Explainer(fitted(in_pandas(None)), SPEC), fitted(in_pandas(np.nan))
    (caveat,) = old.compare(new).caveats
    assert "None to the old model and NaN to the new" in caveat.message
    for table in in_pandas(None), in_pandas(np.nan):
        with pytest.raises(obx.DataError, match="one spelling"):
            old.compare(new, table=table)


def test_a_series_in_which_pandas_has_turned_none_into_nan():
    explainer = obx.Explainer(fitted(in_pandas(None)), SPEC)
    assert explainer.explain(pd.Series({"trade": np.nan, "age": 2})).prediction == 1
    with pytest.raises(obx.DataError, match="one spelling"):
        obx.Explainer(fitted(in_pandas(np.nan)), SPEC).explain(in_pandas(None).iloc[2])
