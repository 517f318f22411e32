"""Checks of an imported model against `predict()` and against the contract of its form.

The library is given frames that are built here, from the instances' plain values.
"""

import pickle
import random
from fractions import Fraction

import numpy as np
import pandas as pd

from obx.models.forms import LEAF, Ensemble
from obx.models.importers.probes import probes
from obx.models.loading import import_model, infer_space
from obx.space.valuesets import MISSING, ValueSet
from obx.tables.rows import read_instance


def instances_of(space, frame):
    return [read_instance(space, row) for row in frame.to_dict("records")]


def frame_of(space, instances, like):
    """Instances as a frame with the columns and categories of `like`."""
    frame = pd.DataFrame([space.values(instance) for instance in instances])
    for attribute in space.attributes:
        name = attribute.name
        if isinstance(like[name].dtype, pd.CategoricalDtype):
            frame[name] = frame[name].astype(like[name].dtype)
        elif attribute.is_numeric:
            frame[name] = frame[name].astype(float)
        elif attribute.may_be_missing:
            frame[name] = frame[name].where(frame[name].notna(), np.nan)
    unread = {name: like[name].iloc[0] for name in like if name not in frame}
    return frame.assign(**unread)[like.columns]


def is_ordinary(space, instance):
    """Whether no number is so large that a library would refuse it."""
    values = space.values(instance).values()
    return all(abs(value) < 1e30 for value in values if isinstance(value, int | float))


def at_every_cut(form, rows):
    """Real rows with one attribute moved to within two keys of a cut, or made missing."""
    rng = random.Random(0)
    moved = []
    for position, attribute in enumerate(form.space.attributes):
        if isinstance(form, Ensemble):
            cuts = form.cells[position].starts
        else:
            cuts = [piece.values.first for piece in form.pieces.get(position, ())]
        keys = {cut + step for cut in cuts for step in (-2, -1, 0, 1)} | {MISSING}
        for key in sorted(key for key in keys if key in attribute.domain):
            row = rng.choice(rows)
            moved.append((*row[:position], key, *row[position + 1 :]))
    return moved


def ideal_scores(form, leaves):
    return [
        sum(map(Fraction, form.scores[leaves, k].tolist()), Fraction(float(base)))
        for k, base in enumerate(form.base)
    ]


def check_contract(form, instances, predicted):
    attributes = form.space.attributes
    if not isinstance(form, Ensemble):
        for position, pieces in form.pieces.items():
            spans = [span for piece in pieces for span in piece.values.spans()]
            assert ValueSet.covering(spans) == attributes[position].domain
            assert sum(piece.values.size for piece in pieces) == attributes[position].domain.size
            for piece in pieces:
                if MISSING in piece.values or not attributes[position].is_numeric:
                    assert not any(piece.slopes) and not piece.slope_error
        assert all(form.may_round_to(*pair) for pair in zip(instances, predicted, strict=True))
        return
    splits = np.flatnonzero(form.test != LEAF)
    assert (form.left[splits] > splits).all() and (form.right[splits] > splits).all()
    assert all(keys <= attributes[position].domain for position, keys in form.tests)
    for leaves, own in zip(form.leaves(instances), predicted, strict=True):
        scores = ideal_scores(form, leaves)
        assert max(scores) - scores[own] <= Fraction(form.tolerance)
        if not form.tolerance or (form.exact is not None and form.exact[leaves].all()):
            assert own == scores.index(max(scores))


def check_copy(estimator, frame, *, space=None, predict=None, leaves=None, **options):
    """Import, pickle, and compare with the library on real rows and at every cut."""
    space = space or infer_space(estimator, frame)
    model = pickle.loads(pickle.dumps(import_model(estimator, space, **options)))
    form, predict = model.form, predict or estimator.predict
    rows = instances_of(space, frame)
    assert [model.classes[k] for k in form.predict(rows)] == list(predict(frame))
    tried = rows[:20] + at_every_cut(form, rows) + probes(form, seed=1)
    edges = [instance for instance in tried if is_ordinary(space, instance)]
    edge_frame = frame_of(space, edges, frame)
    expected = [model.classes.index(label) for label in predict(edge_frame)]
    if isinstance(form, Ensemble):
        assert form.predict(edges) == model.replay(edges) == expected
    step = max(1, len(edges) // 30)
    check_contract(form, edges[::step], expected[::step])
    if leaves:
        check_same_leaves(form.leaves(edges), leaves(edge_frame))
    return model


def check_same_leaves(ours, theirs):
    """The two numberings of leaves differ, but must match one to one in every tree."""
    theirs = np.asarray(theirs).reshape(ours.shape)
    for own, other in zip(ours.T.tolist(), theirs.T.tolist(), strict=True):
        assert len(set(own)) == len(set(other)) == len(set(zip(own, other, strict=True)))


def library_leaves(estimator):
    """A function from rows to the leaves that the library reaches, where it tells them."""
    if hasattr(estimator, "steps"):
        last = library_leaves(estimator[-1])
        return last and (lambda frame: last(estimator[:-1].transform(frame)))
    if hasattr(estimator, "booster_"):
        return lambda frame: estimator.predict(frame, pred_leaf=True)
    return getattr(estimator, "apply", None)
