"""Importing ensembles of 1,000 trees of depth 8 from their files, and asking for a hard proof.

Run as `python -m benchmarks.imports`. The data is synthetic, 30 real attributes with noisy labels,
so the trees are nearly full and nearly every threshold is new. Each model is fitted in one process
and imported in a fresh one, whose peak memory includes Python and the libraries.
"""

import multiprocessing
import resource
import tempfile
import time
from pathlib import Path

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


def measure(kind, path):
    import obx
    from obx.models.loading import import_model, load_model

    spec = obx.parse_spec("".join(f"attribute x{n}: real\n" for n in range(ATTRIBUTES)))
    start = time.process_time()
    loaded = load_model(path)
    read = time.process_time()
    form = import_model(loaded, spec.space).form
    done = time.process_time()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    explainer, row = obx.Explainer(loaded, spec), table()[0].iloc[0]
    asked = time.monotonic()
    result = explainer.explain(row, timeout=TIME_LIMIT)
    waited = time.monotonic() - asked
    says_so = "yes" if "time limit" in " ".join(str(result).split()) else "no"
    print(
        f"| {kind} | {len(form.test):,} | {read - start:.1f} s | {done - read:.1f} s | {peak} MB "
        f"| {waited:.1f} s | {result.status} | {says_so} |",
        flush=True,
    )


def main():
    print(
        "| model | nodes | load (CPU) | copy and check (CPU) | peak memory "
        f"| answer, limit {TIME_LIMIT:g} s | status | says that time ran out |\n|{'---|' * 8}",
        flush=True,
    )
    with tempfile.TemporaryDirectory() as folder:
        for kind, name in FILES.items():
            for stage in (fit, measure):
                arguments = kind, Path(folder) / name
                process = multiprocessing.get_context("spawn").Process(target=stage, args=arguments)
                process.start()
                process.join()
                if process.exitcode:
                    raise SystemExit(f"{stage.__name__} failed for {kind}")


if __name__ == "__main__":
    main()
