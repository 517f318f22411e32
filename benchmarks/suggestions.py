"""What suggested terms add: `python -m benchmarks.suggestions [TABLE/MODEL ...] [--seed N]`.

The model is fitted to the whole table. The rows are shuffled; the suggestions see 70% of them, and
every share is of the other 30%, explained anew under the specification with the lines pasted in.
"""

import argparse
import time

import obx
from tests import workloads
from tests.paths import ROOT

KINDS = ("xgboost", "forest", "tree", "linear")


def fitted(name, kind):
    if kind != "linear":
        return workloads.model(name, kind)
    from sklearn.base import clone
    from sklearn.impute import SimpleImputer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    encoder = clone(workloads.model(name, "tree")[0])
    steps = encoder, SimpleImputer(), StandardScaler(), LogisticRegression()
    return make_pipeline(*steps).fit(*workloads.table(name))


def pasted(name, lines):
    text = (ROOT / "mappings" / f"{name}.obx").read_text(encoding="utf-8")
    return obx.parse_spec(text.replace('"../', f'"{ROOT.as_posix()}/') + lines)


def shares(explainer, rows):
    """Of all rows and of each class, the share that is explained in terms alone."""
    results = explainer.explain_table(rows)
    explained = results["status"] == "explained"
    return [
        explained.mean(),
        *(explained[results["prediction"] == c].mean() for c in explainer.classes),
    ]


def measure(name, kind, seed, intervals):
    rows, labels = workloads.table(name)
    seen = rows.sample(frac=0.7, random_state=seed)
    unseen, model = rows.drop(seen.index), fitted(name, kind)
    classes = sorted(set(labels)) if kind == "xgboost" else None
    explainer = obx.Explainer(model, workloads.spec(name), classes=classes)
    start = time.process_time()
    suggested = explainer.suggest(seen, intervals=intervals)
    seconds = time.process_time() - start
    mended = obx.Explainer(model, pasted(name, suggested.text), classes=classes)
    pairs = zip(shares(explainer, unseen), shares(mended, unseen), strict=True)
    overall, *by_class = (f"{before:.0%} → {after:.0%}" for before, after in pairs)
    each = ", ".join(f"{c}: {text}" for c, text in zip(explainer.classes, by_class, strict=True))
    spent = f"{seconds:.0f}{'' if suggested.finished else ', unfinished'}"
    return name, kind, len(suggested.terms), overall, each, spent


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    every = [f"{name}/{kind}" for name in ("credit", "heart") for kind in KINDS]
    parser.add_argument("workloads", nargs="*", default=every)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--intervals", type=int, default=2)
    arguments = parser.parse_args()
    print("| table | model | new terms | unseen rows in terms alone | by prediction | CPU s |")
    print("|---|---|---|---|---|---|")
    for workload in arguments.workloads:
        cells = measure(*workload.split("/"), arguments.seed, arguments.intervals)
        print(f"| {' | '.join(map(str, cells))} |", flush=True)


if __name__ == "__main__":
    main()
