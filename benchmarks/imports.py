"""Importing ensembles of 1,000 trees of depth 8 from their files, and asking for a hard proof.

Run as `python -m benchmarks.imports`. The data is synthetic, 30 real attributes with noisy labels,
so the trees are nearly full and nearly every threshold is new. Each model is fitted in one process
and imported in a fresh one, whose peak memory includes Python and the libraries.
"""

import tempfile
from pathlib import Path

from benchmarks.measuring import duration, heading, in_own_process, line, timed

TREES, DEPTH, ATTRIBUTES, ROWS = 1000, 8, 30, 6000
TIME_LIMIT = 3.0
FILES = {"random forest": "m.skops", "XGBoost": "m.json", "LightGBM": "m.txt"}


def table():
    import numpy as np
    import pandas as pd

    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(ROWS, ATTRIBUTES))).add_prefix("x")
    return frame, (frame.iloc[:, :8].sum(axis=1) + rng.normal(0, 4, ROWS) > 0).astype(int)


def fit(kind, path):
    options = {"n_estimators": TREES, "max_depth": DEPTH, "random_state": 0, "n_jobs": 1}
    if kind == "XGBoost":
        from xgboost import XGBClassifier

        model = XGBClassifier(learning_rate=0.01, min_child_weight=0, subsample=0.5, **options)
        model.fit(*table()).save_model(path)
    elif kind == "LightGBM":
        from lightgbm import LGBMClassifier

        shape = {"num_leaves": 2**DEPTH, "min_child_samples": 1, "verbose": -1}
        LGBMClassifier(learning_rate=0.01, **shape, **options).fit(*table()).booster_.save_model(
            path
        )
    else:
        import skops.io
        from sklearn.ensemble import RandomForestClassifier

        skops.io.dump(RandomForestClassifier(max_features=2, **options).fit(*table()), path)


def measure(path):
    import obx

    spec = obx.parse_spec("".join(f"attribute x{n}: real\n" for n in range(ATTRIBUTES)))
    explainer, importing = timed(obx.Explainer, path, spec)
    result, waited = timed(explainer.explain, table()[0].iloc[0], timeout=TIME_LIMIT)
    nodes = f"{len(explainer._context.model.form.test):,}"
    return nodes, duration(importing), duration(waited), result.status, result.unsettled


def families():
    """Each with its library's defaults, on the German credit data."""
    import category_encoders
    import optbinning
    from catboost import CatBoostClassifier
    from imblearn.ensemble import BalancedRandomForestClassifier
    from interpret.glassbox import ExplainableBoostingClassifier
    from sklearn import calibration, discriminant_analysis, ensemble, linear_model, multiclass, svm
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import PowerTransformer, StandardScaler
    from xgboost import XGBClassifier, XGBRegressor

    import obx
    from tests import workloads

    rows, labels = workloads.table("credit")
    text, labels = list(rows.select_dtypes(exclude="number")), (labels == "bad").astype(int)
    logistic, forest = linear_model.LogisticRegression, ensemble.RandomForestClassifier
    members = [("f", forest()), ("e", ensemble.ExtraTreesClassifier())]
    encoded = {
        "calibrated XGBoost": [
            calibration.CalibratedClassifierCV(XGBClassifier(), method="isotonic", ensemble=False)
        ],
        "XGBoost regressor, in three bands": [XGBRegressor()],
        "AdaBoost": [ensemble.AdaBoostClassifier()],
        "bagging": [ensemble.BaggingClassifier()],
        "soft vote of two forests": [ensemble.VotingClassifier(members, voting="soft")],
        "balanced forest": [BalancedRandomForestClassifier()],
        "power transform and forest": [PowerTransformer(), forest()],
        "linear SVC": [StandardScaler(), svm.SVC(kernel="linear")],
        "linear discriminant": [discriminant_analysis.LinearDiscriminantAnalysis()],
        "one against the rest": [StandardScaler(), multiclass.OneVsRestClassifier(logistic())],
    }
    models = {
        "CatBoost": CatBoostClassifier(
            cat_features=text, max_ctr_complexity=1, verbose=0, allow_writing_files=False
        ),
        "boosting machine": ExplainableBoostingClassifier(outer_bags=2, n_jobs=1),
        "scorecard": optbinning.Scorecard(optbinning.BinningProcess(list(rows)), logistic()),
        **{
            name: make_pipeline(category_encoders.WOEEncoder(), *steps)
            for name, steps in encoded.items()
        },
    }
    heading("model", "to an Explainer", "first explanation", "settled")
    for name, model in models.items():
        options = {"cuts": [0.2, 0.5]} if "bands" in name else {}
        model.fit(rows, labels)
        explainer, importing = timed(obx.Explainer, model, workloads.spec("credit"), **options)
        result, waited = timed(explainer.explain, rows.iloc[1], 1, timeout=TIME_LIMIT)
        line(name, duration(importing), duration(waited), "no" if result.unsettled else "yes")


def main():
    answer = f"answer, limit {TIME_LIMIT:g} s"
    heading("model", "nodes", "file to Explainer", answer, "status", "unsettled", "memory")
    with tempfile.TemporaryDirectory() as folder:
        for kind, name in FILES.items():
            in_own_process(fit, kind, Path(folder) / name)
            cells, peak = in_own_process(measure, Path(folder) / name)
            line(kind, *cells, f"{peak:.0f} MB")


if __name__ == "__main__":
    main()
    families()
