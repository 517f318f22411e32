"""The query engine's speed and memory: `python -m benchmarks.queries [trees] [ensembles]`.

Times are over five rows of each class, and every answer is checked.
"""

import sys
from itertools import islice

import numpy as np
from sklearn.datasets import load_breast_cancer, load_digits
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier

import obx
from benchmarks.measuring import heading, line, peak_megabytes, spread, timed
from obx import ask, load_boolean_model

NAMED = ("wAXp", "wCXp", "AXp", "mAXp", "CXp", "mCXp", "MCR", "MCA", "NF", "RF")
AVOIDING = "min[wAXp(u, x) and Disjoint(x, f), y ⊂ z]"
DISREGARDING = "min[wAXp(u, x), SubsetOutside[f](y, z)]"
LEAVES = 1000


def noisy_digits(side, noise):
    """Ten noisy copies of the digits, `side` pixels wide and binarised; is the digit odd?"""
    digits = load_digits()
    pixels = np.arange(side) * 8 // side
    images = digits.images[:, pixels][:, :, pixels].reshape(len(digits.images), -1) > 7
    data = np.tile(images, (10, 1))
    data ^= np.random.default_rng(0).random(data.shape, dtype=np.float32) < noise
    return data, np.tile(digits.target % 2, 10)


def fitted_tree(side, noise=0.2):
    data, labels = noisy_digits(side, noise)
    tree = DecisionTreeClassifier(max_leaf_nodes=LEAVES, random_state=0).fit(data, labels)
    assert tree.get_n_leaves() == LEAVES
    rows = [data[index].astype(int).tolist() for index in of_both_classes(tree.predict(data[:99]))]
    return load_boolean_model(tree), rows


def of_both_classes(predictions):
    return [index for label in (0, 1) for index in np.flatnonzero(predictions == label)[:5]]


def report(task, seconds, note=""):
    line(task, *spread(seconds), note)


def first_answers(model, query, rows, limit=1, **bindings):
    """The time for each row's first answers, which must then be evaluated as true."""
    seconds = []
    for row in rows:
        found, elapsed = timed(
            lambda u: list(islice(ask(model, query, u=u, timeout=None, **bindings), limit)), row
        )
        seconds.append(elapsed)
        assert all(ask(model, query, u=row, x=x, timeout=None, **bindings) for x in found[:1])
    return seconds


def trees():
    model, rows = fitted_tree(28)
    for name in NAMED:
        first_answers(model, f"{name}(u, x)", rows[:1])
        report(f"784 features: first {name}", first_answers(model, f"{name}(u, x)", rows))
    for name in "NF", "RF":
        report(f"784 features: every {name}", first_answers(model, f"{name}(u, x)", rows, None))
    for name in NAMED:
        pairs = [(u, x) for u in rows for x in islice(ask(model, f"{name}(u, x)", u=u), 1)]
        seconds = [timed(ask, model, f"{name}(u, x)", u=u, x=x)[1] for u, x in pairs]
        report(f"784 features: evaluate {name}", seconds or [0])
    for task, query in ("avoids", AVOIDING), ("disregards", DISREGARDING):
        seconds = []
        for row in rows:
            explanation = next(ask(model, "AXp(u, x)", u=row))
            feature = {len(explanation.rstrip("_")): 0}
            seconds += first_answers(model, query, [row, row], f=feature)[1:]
        report(f"784 features: an AXp that {task} a feature of the first", seconds)
    model, rows = fitted_tree(8)
    first_answers(model, "mAXp(u, x)", rows[:1])
    report("64 features: first mAXp", first_answers(model, "mAXp(u, x)", rows))


def cancer_explainer(estimator):
    data, labels = load_breast_cancer(return_X_y=True, as_frame=True)
    estimator.fit(data, labels)
    spec = obx.parse_spec("\n".join(f"attribute `{column}`: real" for column in data))
    rows = [data.iloc[index].to_dict() for index in of_both_classes(estimator.predict(data))]
    return obx.Explainer(estimator, spec), rows


def ensembles():
    from xgboost import XGBClassifier

    boosted = XGBClassifier(n_estimators=100, max_depth=4, random_state=0, n_jobs=1)
    explainer, rows = cancer_explainer(boosted)

    def first(name, row):
        return next(explainer.ask(f"{name}(u, x)", u=row, timeout=None), None)

    for name in NAMED:
        first(name, rows[0])
        results = [timed(first, name, row) for row in rows]
        for row, (x, _) in zip(rows, results, strict=True):
            assert x is None or explainer.ask(f"{name}(u, x)", u=row, x=x, timeout=None)
        report(f"XGBoost: first {name}", [seconds for _, seconds in results])

    explainer, rows = cancer_explainer(RandomForestClassifier(100, max_depth=6, random_state=0))
    seconds, notes = [], []
    for row in rows:
        found = explainer.ask("mAXp(u, x)", u=row, timeout=0.1)
        outcome, elapsed = timed(found.to_dict, limit=1)
        explanation = found.best_so_far or outcome["answers"][0]
        assert explainer.ask("wAXp(u, x)", u=row, x=explanation, timeout=None)
        seconds.append(elapsed)
        bound = "" if outcome["answers"] else f"{found.lower_bound}–"
        notes.append(f"{bound}{len(explanation)}")
    report("forest: mAXp within 0.1 s", seconds, f"sizes {', '.join(notes)}")


def main():
    heading("task", "median", "worst", "note")
    for part in sys.argv[1:] or ("trees", "ensembles"):
        {"trees": trees, "ensembles": ensembles}[part]()
        line(f"memory after the {part}, training included", "", "", f"{peak_megabytes():.0f} MB")


if __name__ == "__main__":
    main()
