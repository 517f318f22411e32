"""A validator's jobs: `python -m benchmarks.recourse`.

The cheapest change is set beside a MILP on HiGHS, with a binary for each threshold and a variable
for each leaf. Costs are distances over each attribute's median absolute deviation.
"""

import statistics

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, milp
from scipy.sparse import coo_array
from sklearn.base import clone
from sklearn.datasets import load_breast_cancer
from xgboost import XGBClassifier

import obx
from benchmarks.measuring import duration, heading, line, timed
from obx.models.forms import LEAF
from obx.recourse.arguments import allowed_changes
from obx.space.curves import Curve
from tests import workloads
from tests.paths import shared

ROWS, SECONDS = 6, 30


def by_milp(explainer, row):
    """The least cost, or None if it is not proved in time; and HiGHS's time alone."""
    context = explainer._context
    instance = context.read_row(row)
    predicted = context.predict(instance)
    form, rates = context.model.form, allowed_changes(context, costs="spread").costs
    nodes, entries, limits, costs, constant = len(form.test), [], [], [], 0.0

    def require(terms, low, high):
        entries.extend((len(limits), column, weight) for column, weight in terms)
        limits.append((low, high))

    # After a variable for each node, one for each cell but the first: the value is in it or above.
    firsts = nodes - 1 + np.cumsum([0, *(len(cells) - 1 for cells in form.cells)])
    for position, cells in enumerate(form.cells):
        attribute = context.space.attributes[position]
        curve = Curve.distance(position, attribute, instance[position], rates[position])
        prices = [float(curve.extremes(cells.values(c))[0]) for c in range(len(cells))]
        constant, first = constant + prices[0], firsts[position]
        costs += np.diff(prices).tolist()
        for cell in range(2, len(cells)):
            require([(first + cell - 1, 1), (first + cell, -1)], 0, 1)
    for node in np.flatnonzero(form.test != LEAF):
        position, values = form.tests[form.test[node]]
        edges, count = form.cells[position].edges(values), len(form.cells[position])
        inside = [(firsts[position] + e, (-1) ** i) for i, e in enumerate(edges) if 0 < e < count]
        from_start = int(edges[:1] == [0])
        require([(node, 1), (form.left[node], -1), (form.right[node], -1)], 0, 0)
        require([(form.left[node], -1), *inside], -from_start, np.inf)
        require([(form.right[node], 1), *inside], -np.inf, 1 - from_start)
    for root in form.roots:
        require([(root, 1)], 1, 1)
    sign = 1 - 2 * predicted
    leads = sign * (form.scores[:, 1] - form.scores[:, 0])
    require(enumerate(leads), sign * (form.base[0] - form.base[1]), np.inf)
    rows, columns, weights = zip(*entries, strict=True)
    matrix = coo_array((weights, (rows, columns)), (len(limits), nodes + len(costs)))
    solved, seconds = timed(
        lambda: milp(
            np.r_[np.zeros(nodes), costs],
            constraints=LinearConstraint(matrix, *zip(*limits, strict=True)),
            integrality=np.r_[np.zeros(nodes), np.ones(len(costs))],
            bounds=Bounds(0, 1),
            options={"time_limit": SECONDS, "mip_rel_gap": 1e-6},
        )
    )
    return solved.fun + constant if solved.status == 0 else None, seconds


def recourse():
    cancer, labels = load_breast_cancer(return_X_y=True, as_frame=True)
    small = XGBClassifier(n_estimators=100, max_depth=4).fit(cancer, labels)
    model, cards = workloads.cards("cards")
    cases = {
        "breast cancer": (obx.Explainer(small, data=cancer), cancer[:ROWS]),
        "cards": (
            obx.Explainer(model, shared("data", "cards.obx"), cards[:20_000], threshold=0.3),
            cards[model.predict_proba(cards)[:, 1] >= 0.3][-ROWS:],
        ),
    }
    heading("model", "obx: proved", "median", "HiGHS: proved", "median", "same optimum")
    for name, (explainer, rows) in cases.items():
        ours = [
            timed(lambda r=r, e=explainer: e.why_not(r, costs="spread", timeout=SECONDS))
            for _, r in rows.iterrows()
        ]
        theirs = [by_milp(explainer, row) for _, row in rows.iterrows()]
        both = [
            (p.cost, c) for (p, _), (c, _) in zip(ours, theirs, strict=True) if p.cheapest and c
        ]
        line(
            name,
            f"{sum(plan.cheapest for plan, _ in ours)} of {ROWS}",
            duration(statistics.median(seconds for _, seconds in ours)),
            f"{sum(cost is not None for cost, _ in theirs)} of {ROWS}",
            duration(statistics.median(seconds for _, seconds in theirs)),
            f"{sum(abs(a - b) <= 1e-3 * a for a, b in both)} of {len(both)}",
        )


def whole_models():
    model, cards = workloads.cards("cards")
    names = model[0].get_feature_names_out()
    rising = tuple(int(name.endswith("delay_1")) for name in names)
    labels = model.predict(cards[:20_000]) | (cards.index[:20_000] % 7 == 0)
    constrained = clone(model).set_params(xgbclassifier__monotone_constraints=rising)
    constrained.fit(cards[:20_000], labels)
    plain, monotone = (
        obx.Explainer(m, shared("data", "cards.obx"), threshold=0.3) for m in (model, constrained)
    )
    heading("question, on 400 trees", "answer", "time")
    for question, ask in {
        "monotone, by construction": lambda: monotone.monotone("delay_1").holds,
        "monotone, unconstrained": lambda: plain.monotone("delay_1").holds,
        "sensitivity with no row": lambda: monotone.sensitivity("delay_1", timeout=60).can_change,
        "differs from itself": lambda: plain.compare(plain).can_differ,
        "differs from another": lambda: plain.compare(monotone).can_differ,
    }.items():
        answer, seconds = timed(ask)
        line(question, str(answer), duration(seconds))


if __name__ == "__main__":
    whole_models()
    recourse()
