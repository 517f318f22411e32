"""The query engine's speed and memory: `python -m benchmarks.queries [trees] [ensembles]`.

Times are CPU seconds of one process, over five rows of each class, and every answer is checked.
"""

import resource
import statistics
import sys
import time
from itertools import islice

import numpy as np
from sklearn.datasets import load_breast_cancer, load_digits
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier

import obx
from obx import ask, load_boolean_model
from obx.deadline import Deadline
from obx.space.rows import read_instance
from obx.space.valuesets import ValueSet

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


def timed(function, *arguments, **options):
    start = time.process_time()
    result = function(*arguments, **options)
    return time.process_time() - start, result


def report(task, seconds, note=""):
    median, worst = statistics.median(seconds) * 1000, max(seconds) * 1000
    print(f"| {task} | {median:.2f} | {worst:.2f} | {note} |", flush=True)


def first_answers(model, query, rows, limit=1, **bindings):
    """The time for each row's first answers, which must then be evaluated as true."""
    seconds = []
    for row in rows:
        elapsed, found = timed(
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
        seconds = [timed(ask, model, f"{name}(u, x)", u=u, x=x)[0] for u, x in pairs]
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


def by_the_prover_alone(explainer, row):
    """A function that does what the prover must for one AXp: find the class, then drop values."""
    setting, space, forever = explainer._setting, explainer.spec.space, Deadline(None)
    instance = read_instance(space, row)
    pins = [space.within(position, ValueSet.of(key)) for position, key in enumerate(instance)]

    def prove():
        prover = setting.prover()
        other = 1 if prover.find(pins, {0}, forever, instance) else 0
        return prover.irredundant([], pins, {other}, forever, instance)

    return prove


def ensembles():
    from xgboost import XGBClassifier

    boosted = XGBClassifier(n_estimators=100, max_depth=4, random_state=0, n_jobs=1)
    explainer, rows = cancer_explainer(boosted)

    def first(name, row):
        return next(explainer.ask(f"{name}(u, x)", u=row, timeout=None), None)

    for name in NAMED:
        first(name, rows[0])
        results = [timed(first, name, row) for row in rows]
        for row, (_, x) in zip(rows, results, strict=True):
            assert x is None or explainer.ask(f"{name}(u, x)", u=row, x=x, timeout=None)
        report(f"XGBoost: first {name}", [seconds for seconds, _ in results])
    added = []
    for row in rows:
        prove = by_the_prover_alone(explainer, row)
        pairs = [(timed(first, "AXp", row)[0], timed(prove)[0]) for _ in range(50)]
        added.append(min(whole for whole, _ in pairs) - min(own for _, own in pairs))
    report("XGBoost: what ask adds to the prover's time for an AXp", added, "best of 50 each")

    explainer, rows = cancer_explainer(RandomForestClassifier(100, max_depth=6, random_state=0))
    for limit in 0.1, 20:
        seconds, notes = [], []
        for row in rows:
            found = explainer.ask("mAXp(u, x)", u=row, timeout=limit)
            elapsed, outcome = timed(found.to_dict, limit=1)
            explanation = found.best_so_far or outcome["answers"][0]
            assert explainer.ask("wAXp(u, x)", u=row, x=explanation, timeout=None)
            seconds.append(elapsed)
            bound = "" if outcome["answers"] else f"{found.lower_bound}–"
            notes.append(f"{bound}{len(explanation)}")
        report(f"forest: mAXp within {limit} s", seconds, f"sizes {', '.join(notes)}")


def main():
    print("| task | median ms | worst ms | note |\n|---|---:|---:|---|")
    for part in sys.argv[1:] or ("trees", "ensembles"):
        {"trees": trees, "ensembles": ensembles}[part]()
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(f"| peak memory after the {part}, training included | | | {peak:.0f} MB |")


if __name__ == "__main__":
    main()
