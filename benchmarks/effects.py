"""Reasons by effect, beside SHAP with a table of terms: `python -m benchmarks.effects [PART …]`.

The peer is the pipeline's `transform` and XGBoost's `pred_contribs`. Its contributions are added up
by the term that each column belongs to, and the positive sums are its reasons.
"""

import statistics
import sys
from collections import defaultdict

import numpy as np
import pandas as pd
import xgboost
from sklearn.base import clone

import obx
from benchmarks.measuring import duration, heading, line, timed
from benchmarks.reasons import kept, workload
from obx.space.formulas import any_of, positions

REFUSALS, DRAWS, LIMIT = 200, 50, 4
SEED_PAIRS = (1, 2), (3, 4), (5, 6), (7, 8), (9, 10)
TERM_OF_COLUMN = {
    "delay_1": "Delinquent",
    **{f"delay_{month}": "PriorArrears" for month in range(2, 7)},
    "credit_limit": "LowLimit",
    "bill_1": "HighUtilisation",
    **{f"paid_{month}": "SmallPayment" for month in range(1, 4)},
}
TERMS = list(dict.fromkeys(TERM_OF_COLUMN.values()))


class Peer:
    def __init__(self, model):
        self.steps, self.booster = model[:-1], model[-1].get_booster()
        columns = [name.removeprefix("remainder__") for name in self.steps.get_feature_names_out()]
        # The last contribution is the bias.
        self.table = np.array([[TERM_OF_COLUMN.get(c) == t for t in TERMS] for c in [*columns, ""]])

    def __call__(self, rows):
        matrix = xgboost.DMatrix(self.steps.transform(rows))
        sums = self.booster.predict(matrix, pred_contribs=True) @ self.table
        return [[TERMS[at] for at in np.argsort(-own)[:LIMIT] if own[at] > 0] for own in sums]


def by_effect(explainer, rows):
    results = (explainer.reasons(row, method="effect") for _, row in rows.iterrows())
    return [[reason.query for reason in result.reasons] for result in results]


def explainers(model, threshold, spec, training):
    """With any term allowed, and with a `reason` line for each of the peer's terms."""
    explainer = obx.Explainer(model, spec, training, threshold=threshold)
    lines = "".join(f"reason {term} for 1\n" for term in TERMS)
    return explainer, explainer.with_spec(obx.parse_spec(spec.read_text() + lines))


def by_each_tool(model, threshold, spec, training, rows):
    with_any, with_lines = explainers(model, threshold, spec, training)
    return {
        "obx, with any term": by_effect(with_any, rows),
        "obx, with the peer's terms": by_effect(with_lines, rows),
        "the peer": Peer(model)(rows),
    }


def refusals(models, threshold, rows):
    is_refused = np.all([model.predict_proba(rows)[:, 1] >= threshold for model in models], axis=0)
    return rows[is_refused][:REFUSALS]


def reversed_share(model, threshold, explainer, training, rows, reasons, top):
    """Reasons are removed by giving their attributes the values of a random training row that lacks
    them all."""
    context, random = explainer._context, np.random.default_rng(0)
    formulas = {
        context.spec.ontology.spell(term): context.vocabulary.formula(term)
        for term in context.vocabulary.terms()
    }
    shares = []
    for number, terms in enumerate(reasons):
        changed = rows.iloc[[number] * DRAWS].reset_index(drop=True)
        removed = any_of(map(formulas.get, terms[:top]))
        donors = random.choice(np.flatnonzero(~context.population.meets(removed)), DRAWS)
        for position in positions(removed):
            name = context.space.attributes[position].name
            changed[name] = training[name].to_numpy()[donors]
        shares.append(np.mean(model.predict_proba(changed)[:, 1] < threshold))
    return f"{np.mean(shares):.2f}"


def reversal():
    model, threshold, spec, training, _, others = workload("cards")
    explainer = obx.Explainer(model, spec, training, threshold=threshold)
    rows = refusals([model], threshold, others)
    heading("refusals reversed by removing", "the top 1", "2", "4", "reasons a row")
    for tool, reasons in by_each_tool(model, threshold, spec, training, rows).items():
        inputs = model, threshold, explainer, training, rows, reasons
        shares = (reversed_share(*inputs, top) for top in (1, 2, 4))
        line(tool, *shares, f"{np.mean(list(map(len, reasons))):.1f}")
    found = [explainer.reasons(row, method="effect").reversal for _, row in rows.iterrows()]
    print(f"\nA reversal is found for {sum(map(bool, found))} of {len(found)}.")


def stability():
    """The models sample 80% of the rows for each tree, since otherwise the seed changes nothing."""
    model, threshold, spec, training, labels, others = workload("cards")
    shares = defaultdict(list)
    for seeds in SEED_PAIRS:
        models = [
            clone(model)
            .set_params(xgbclassifier__subsample=0.8, xgbclassifier__random_state=seed)
            .fit(training, labels)
            for seed in seeds
        ]
        rows = refusals(models, threshold, others)
        before, after = (by_each_tool(own, threshold, spec, training, rows) for own in models)
        for tool in before:
            pair = before[tool], after[tool]
            firsts = ([reasons[:1] for reasons in own] for own in pair)
            shares[tool].append((kept(*pair), kept(*firsts)))
    heading("after retraining", "reasons kept", "the first reason")
    for tool, own in shares.items():
        line(tool, *(f"{np.mean(x):.1%} ({min(x):.1%} to {max(x):.1%})" for x in np.transpose(own)))


def speed():
    """The two take turns on each row, so that a change in the machine's speed touches both."""
    model, threshold, spec, training, _, others = workload("cards")
    explainer, peer = obx.Explainer(model, spec, training, threshold=threshold), Peer(model)
    rows = refusals([model], threshold, others)
    _, first = timed(by_effect, explainer, rows)
    ours, theirs = [], []
    for number in [*range(len(rows))] * 3:
        row, frame = rows.iloc[number], rows.iloc[[number]]
        ours.append(timed(explainer.reasons, row, method="effect")[1])
        theirs.append(timed(peer, frame)[1])
    heading("time", "obx", "the peer")
    line("one row, the median", *(duration(statistics.median(own)) for own in (ours, theirs)))
    line("set-up", duration(first - sum(ours) / 3), "")
    everything = pd.concat([training, others])
    fresh = obx.Explainer(model, spec, training, threshold=threshold)
    _, table = timed(fresh.reasons_table, everything, method="effect")
    line(
        f"{len(everything):,} rows, with set-up",
        duration(table),
        duration(timed(peer, everything)[1]),
    )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (reversal, stability, speed)}
    for name in sys.argv[1:] or parts:
        parts[name]()
