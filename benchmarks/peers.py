"""obx beside its peers, on the same models and rows: `python -m benchmarks.peers PEER_PYTHON`.

Each tool runs in a fresh process. A quick task takes a row's best of three runs, for every tool.
Each answer is then checked: with the row's values for the attributes that it keeps, does every
instance get the same prediction, and can none of those attributes go? A refutation is confirmed
by the model's own `predict()`.
"""

import json
import pickle
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from sklearn.datasets import load_breast_cancer
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier

import obx
from benchmarks.measuring import heading, in_own_process, line, spread, timed
from benchmarks.queries import noisy_digits, of_both_classes

LIMIT = 20


def cancer(estimator):
    data, labels = load_breast_cancer(return_X_y=True)
    return estimator.fit(data, labels), data[of_both_classes(estimator.predict(data))], "real"


def boosted():
    return cancer(XGBClassifier(n_estimators=100, max_depth=4, random_state=0, n_jobs=1))


def forest():
    return cancer(RandomForestClassifier(100, max_depth=6, random_state=0))


def digits():
    data, labels = noisy_digits(8, 0.2)
    data = data.astype(float)
    tree = DecisionTreeClassifier(max_leaf_nodes=1000, random_state=0).fit(data, labels)
    return tree, data[of_both_classes(tree.predict(data))], "integer 0..1"


TASKS = [
    ("one AXp, XGBoost", boosted, "AXp", ["Veritas deletion loop", "PyXAI tree-specific reason"]),
    ("one AXp, forest", forest, "AXp", ["PyXAI sufficient reason"]),
    ("minimum AXp, XGBoost", boosted, "mAXp", []),
    ("minimum AXp, tree", digits, "mAXp", ["PyXAI minimal reason"]),
    ("minimum AXp, forest", forest, "mAXp", ["PyXAI minimal reason"]),
]


def explainer_of(model, domain):
    lines = (f"attribute x{index}: {domain}" for index in range(model.n_features_in_))
    return obx.Explainer(model, obx.parse_spec("\n".join(lines)))


def named(row):
    return {f"x{index}": value for index, value in enumerate(row.tolist())}


def by_obx(query, model, rows, domain, repeats):
    if domain == "real":
        explainer, rows = explainer_of(model, domain), list(map(named, rows))

        def explain(row):
            found = explainer.ask(f"{query}(u, x)", u=row, timeout=LIMIT).to_dict(limit=1)
            return [int(name[1:]) for name in found["answers"][0]] if found["answers"] else None
    else:
        boolean, rows = obx.load_boolean_model(model), rows.astype(int).tolist()

        def explain(row):
            answer = next(obx.ask(boolean, f"{query}(u, x)", u=row, timeout=LIMIT))
            return [index for index, value in enumerate(answer) if value != "_"]

    runs = ([timed(explain, row) for _ in range(repeats)] for row in rows)
    return [(min(seconds for _, seconds in run), run[0][0]) for run in runs]


def by_peer(python, method, model, rows, repeats):
    with tempfile.TemporaryDirectory() as folder:
        job, results = Path(folder) / "job", Path(folder) / "results"
        job.write_bytes(pickle.dumps((method, model, rows, LIMIT, repeats)))
        worker = Path(__file__).with_name("peer_worker.py")
        # The shell forks afresh, so that the worker's peak memory does not start from ours.
        command = ["sh", "-c", '"$@"; exit $?', "sh", python, worker, job, results]
        subprocess.run(command, check=True, cwd=folder, stdout=subprocess.DEVNULL)
        return json.loads(results.read_text())


def checked(explainer, row, kept):
    def suffices(indices):
        query = " and ".join(f"[x{index} = {float(row[index])!r}]" for index in indices)
        return explainer.verify(named(row), query or "Thing", timeout=None).holds

    if not suffices(kept):
        return "refuted"
    return "not minimal" if any(suffices(set(kept) - {index}) for index in kept) else "right"


def report(task, tool, explainer, rows, answers, peak):
    verdicts = [
        "timed out" if kept is None else checked(explainer, row, kept)
        for row, (_, kept) in zip(rows, answers, strict=True)
    ]
    if tool == "obx" and {"refuted", "not minimal"} & set(verdicts):
        raise SystemExit(f"obx gave a wrong answer in: {task}")
    seconds = [seconds for seconds, _ in answers]
    medians = (spread(part)[0] for part in np.array_split(seconds, 2))
    tally = ", ".join(f"{verdicts.count(v)} {v}" for v in sorted(set(verdicts)))
    sizes = [len(kept) for _, kept in answers if kept is not None]
    size = f"{np.mean(sizes):.1f}" if sizes else ""
    line(task, tool, *medians, spread(seconds)[1], tally, size, f"{peak:.0f} MB")


def main():
    python, wanted = str(Path(sys.argv[1]).absolute()), sys.argv[2:]
    times = "median, class 0", "median, class 1", "worst"
    heading("task", "tool", *times, "answers", "mean size", "memory")
    for task, trained, query, peers in TASKS:
        if wanted and task not in wanted:
            continue
        model, rows, domain = trained()
        explainer = explainer_of(model, domain)
        repeats = 1 if (trained, query) == (forest, "mAXp") else 3
        own = in_own_process(by_obx, query, model, rows, domain, repeats)
        report(task, "obx", explainer, rows, *own)
        for peer in peers:
            report(task, peer, explainer, rows, *by_peer(python, peer, model, rows, repeats))


if __name__ == "__main__":
    main()
