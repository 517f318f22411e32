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
