"""DiCE for `benchmarks.plans`, in the peers' own environment. It prints JSON."""

import contextlib
import io
import json
import pickle
import random
import sys
import time
from pathlib import Path

import numpy as np


class AtThreshold:
    """DiCE cuts at 0.5, so the odds are scaled to move the model's own cut there."""

    def __init__(self, model, threshold):
        self.model, self.threshold = model, threshold

    def predict_proba(self, rows):
        shares = self.model.predict_proba(rows) / [1 - self.threshold, self.threshold]
        return shares / shares.sum(axis=1, keepdims=True)

    def predict(self, rows):
        return (self.predict_proba(rows)[:, 1] >= 0.5).astype(int)


def plans(model, threshold, training, rows, frozen, method):
    """For each row, the changed row or None, and the seconds that it took."""
    import dice_ml

    cut = AtThreshold(model, threshold)
    data = dice_ml.Data(
        dataframe=training.assign(outcome=cut.predict(training)),
        continuous_features=list(training.select_dtypes("number")),
        outcome_name="outcome",
    )
    explainer = dice_ml.Dice(data, dice_ml.Model(cut, backend="sklearn"), method=method)
    free = [name for name in training if name not in frozen]
    random.seed(0)
    np.random.seed(0)
    for index in range(len(rows)):
        start, changed = time.perf_counter(), None
        # It raises a plain Exception where it finds nothing.
        with contextlib.suppress(Exception), contextlib.redirect_stdout(io.StringIO()):
            found = explainer.generate_counterfactuals(
                rows.iloc[[index]], total_CFs=1, desired_class=0, features_to_vary=free
            ).cf_examples_list[0]
            sparse = found.final_cfs_df_sparse
            best = found.final_cfs_df if sparse is None else sparse
            changed = json.loads(best[list(training)].iloc[0].to_json())
        yield changed, time.perf_counter() - start


if __name__ == "__main__":
    print(json.dumps(list(plans(*pickle.loads(Path(sys.argv[1]).read_bytes())))))
