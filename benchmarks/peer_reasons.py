"""Anchor and SHAP for `benchmarks.reasons`, in the peers' own environment. It prints JSON."""

import json
import pickle
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd


def anchor(model, threshold, training, rows, others):
    """For each row: the rule's size, which other rows meet it, and the seconds that it took."""
    from anchor.anchor_tabular import AnchorTabularExplainer

    texts = training.select_dtypes(exclude="number")
    names = {training.columns.get_loc(name): sorted(set(texts[name])) for name in texts}

    def coded(frame):
        codes = {frame.columns[i]: frame.iloc[:, i].map(own.index) for i, own in names.items()}
        return frame.assign(**codes).to_numpy(float)

    def predict(array):
        frame = pd.DataFrame(array, columns=training.columns)
        words = {
            frame.columns[i]: np.take(own, array[:, i].astype(int)) for i, own in names.items()
        }
        return (model.predict_proba(frame.assign(**words))[:, 1] >= threshold).astype(int)

    np.random.seed(0)
    explainer = AnchorTabularExplainer(["0", "1"], list(training), coded(training), dict(names))
    for row in coded(rows):
        start = time.perf_counter()
        found = explainer.explain_instance(row, predict, threshold=0.95, max_anchor_size=4)
        seconds, mask = time.perf_counter() - start, np.ones(len(others), bool)
        for text in found.names():
            mask &= meets(text, max((c for c in training if c in text), key=len), others)
        yield len(found.names()), mask.tolist(), seconds


def meets(text, name, others):
    low, _, high = text.partition(name)
    if high.startswith(" = "):
        return (others[name].astype(str) == high[3:]).to_numpy()
    return others.eval(f"{low}`{name}`{high}").to_numpy()


def shap(model, rows):
    """The four attributes that push most towards the second class."""
    from shap import TreeExplainer

    values = TreeExplainer(model[-1]).shap_values(model[:-1].transform(rows))
    outputs = [name.partition("__")[2] for name in model[:-1].get_feature_names_out()]
    owners = [max((c for c in rows if output.startswith(c)), key=len) for output in outputs]
    totals = pd.DataFrame(values.T, index=owners).groupby(level=0).sum()
    return (list(totals[row].nlargest(4).index) for row in totals)


if __name__ == "__main__":
    method, *arguments = pickle.loads(Path(sys.argv[1]).read_bytes())
    print(json.dumps(list({"anchor": anchor, "shap": shap}[method](*arguments))))
