"""Importing a fitted estimator: trace its steps, copy its classifier, and check the copy."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from obx.base.digests import digest
from obx.base.errors import UnsupportedModelError
from obx.models.calibrated_mean import CalibratedMean
from obx.models.forms import Ensemble, Linear
from obx.models.importers.bands import chosen_bands
from obx.models.importers.estimators import Layout, inspecting
from obx.models.importers.from_calibrated_mean import (
    calibrated_mean,
    require_same_probabilities,
    threshold_of_member,
)
from obx.models.importers.from_scorecard import as_it_is_cut
from obx.models.importers.import_check import ImportCheck, Trace
from obx.models.importers.learner import BareBooster, Learner
from obx.models.importers.probes import probes
from obx.models.importers.replay import Replay
from obx.models.importers.shortcut import Shortcut
from obx.models.importers.sparse_input import (
    has_gaps_for_zeros,
    require_no_stored_zeros,
    sparse_caveats,
)
from obx.models.model import SCORE_METHODS, Decision, Model, ScoreMethod
from obx.models.options import ModelOptions, loading_caveats
from obx.models.pipeline.categories import (
    unseen_categories,
    with_dropped_categories,
    with_trained_values,
)
from obx.models.pipeline.columns import SourceColumn, TracedTable
from obx.models.pipeline.inputs import (
    Feed,
    note_data,
    order_caveats,
    require_attributes,
)
from obx.models.pipeline.scorecards import undeclared_codes
from obx.models.pipeline.thresholds import Threshold
from obx.models.pipeline.wrappers import (
    sklearn_name,
)
from obx.space.attributes import Instance
from obx.space.space import Space
from obx.tables.foreign import as_pandas, is_frame, is_sparse, spread_sample
from obx.tables.gaps import unknown_gap_in
from obx.tables.sources import attribute_order

if TYPE_CHECKING:
    from obx.models.pipeline.calibration import Calibration


class _Copy(NamedTuple):
    """One classifier's form, with the columns that reach it. It may be given a sparse matrix."""

    layout: Layout
    table: TracedTable
    form: Ensemble | Linear
    is_given_sparse: bool


def import_estimator(estimator: Any, space: Space, options: ModelOptions, data: Any) -> Model:
    with inspecting(estimator):
        estimator, options = as_it_is_cut(estimator, options)
        layout = Layout.of(estimator)
        learner = layout.learner
        chosen, labels = chosen_bands(layout.model, learner.classes, options)
        sources = layout.sources(space, options.columns)
        frame = as_pandas(data, space) if is_frame(data) else None
        if frame is not None:
            note_data(sources, frame)
        if is_sparse(data):
            require_no_stored_zeros(data, learner)
            for source in sources:
                source.is_float32 = data.dtype == "float32"
        for source in sources:
            source.holds_codes = options.category_codes
        threshold = layout.parts.deciding_threshold(chosen)
        form, copies = _copied(layout, space, sources, threshold, is_sparse(data))
    _, table, first_form, is_given_sparse = copies[0]

    trained = with_trained_values(space, sources)
    if frame is not None:
        trained = with_dropped_categories(trained, sources, frame)
    unseen = tuple(unseen_categories(trained, sources))

    feed = Feed(sources, named=layout.names is not None, is_sparse=is_given_sparse)
    replay = Replay(layout.model, feed, learner.classes, chosen, _score_methods(layout))
    instances = probes(form)
    form = form.with_replay(replay)
    traces = [Trace(copy.layout.steps, copy.table) for copy in copies]
    check = ImportCheck(form, labels, traces, predict=replay.on_rows)
    check.on_instances(instances, replay.rows(instances))
    if isinstance(form, CalibratedMean):
        require_same_probabilities(form, instances, replay.scores(instances)[:, 1])
    if is_frame(data):
        _require_trained_gaps(trained, data)
        check.on_data(data, feed)

    caveats = [source.caveat for source in sources if source.caveat]
    caveats += loading_caveats(estimator)
    caveats += undeclared_codes(layout.steps, space)
    caveats += sparse_caveats(first_form, learner, is_given_sparse, is_sparse(data))
    order = None
    if not layout.goes_by_name(space.positions):
        order = tuple(source.label for source in sources)
    if order and options.columns is None:
        order_in_data = None if data is None else attribute_order(space, data)
        caveats += order_caveats(sources, order_in_data)

    cuts = _cuts(layout, chosen)
    sample = spread_sample(data) if is_frame(data) else None
    return Model(
        description=_description(layout),
        classes=labels,
        form=form,
        replay=replay,
        scores=replay.scores,
        digest=digest([repr(labels), *form.digest_parts()]),
        space=trained,
        columns=order,
        caveats=tuple(caveats),
        warnings=unseen,
        cuts=cuts,
        recut=partial(_recut, estimator, space, options, sample) if cuts else None,
        decision=repr(threshold),
        scored_by=replay.scored_by,
        response=replay.response if replay.has_bands else None,
        has_arithmetic=any(column.operations for column in table.columns),
        trained_with_gaps=None if is_given_sparse else _trained_with_gaps(learner, table),
        probes=instances,
        scored_decisions=_quickest_decisions(layout, replay, table, instances),
        scored_outputs=replay.outputs,
    )


def _copied(
    layout: Layout,
    space: Space,
    sources: Sequence[SourceColumn],
    threshold: Threshold | None,
    has_matrix: bool,
) -> tuple[Ensemble | Linear | CalibratedMean, list[_Copy]]:
    """The model's form, and the copy of each classifier in it."""
    if threshold is None or layout.parts.members == 1:
        copy = _copy(layout, space, sources, threshold, has_matrix)
        return copy.form, [copy]
    members = [Layout.of(layout.model, index) for index in range(layout.parts.members)]
    calibrations = [member.parts.calibration for member in members if member.parts.calibration]

    def copied(member: Layout, calibration: "Calibration") -> _Copy:
        return _copy(member, space, sources, threshold_of_member(calibration), has_matrix)

    first = copied(members[0], calibrations[0])
    limits = [(source.low, source.high) for source in sources]
    copies = [first, *map(copied, members[1:], calibrations[1:])]
    if limits != [(source.low, source.high) for source in sources]:
        # A later member has narrowed the values that are safe, and that holds for them all.
        copies = list(map(copied, members, calibrations))
    if len({copy.is_given_sparse for copy in copies}) > 1:
        raise UnsupportedModelError(
            "the model may have been fitted on a sparse matrix; pass that as data="
        )
    forms = [copy.form for copy in copies]
    is_float32 = copies[0].table.dtype == "float32"
    return calibrated_mean(forms, calibrations, threshold, is_float32), copies


def _copy(
    layout: Layout,
    space: Space,
    sources: Sequence[SourceColumn],
    threshold: Threshold | None,
    has_matrix: bool,
) -> _Copy:
    """`has_matrix` says that the user's data is a sparse matrix."""
    learner = layout.learner
    is_given_sparse = has_matrix and _may_take_matrices(layout, space)
    table = layout.traced(sources, is_given_sparse)
    require_attributes(sources, space)
    form = learner.copy(space, learner.encode(table), threshold)
    if not is_given_sparse and has_gaps_for_zeros(form, sources, learner, has_matrix):
        is_given_sparse = True
        table = layout.traced(sources, is_given_sparse)
        form = learner.copy(space, learner.encode(table), threshold)
    return _Copy(layout, table, form, is_given_sparse)


def _description(layout: Layout) -> str:
    members, one = layout.parts.members, layout.learner.description
    return one if members == 1 else f"a mean of {members} calibrated models, each {one}"


def _may_take_matrices(layout: Layout, space: Space) -> bool:
    """An estimator that has names was fitted on a frame, but a booster's matrix may have them."""
    is_booster = isinstance(layout.model, BareBooster) and layout.learner.reads_unstored_as_missing
    return is_booster or not layout.goes_by_name(space.positions)


def _quickest_decisions(
    layout: Layout, replay: Replay, table: TracedTable, probes: Sequence[Instance]
) -> Callable[[Sequence[Instance]], list[Decision]]:
    """The shortcut is for plain numbers. A library may read a sparse matrix or categories otherwise
    than an array, and a wrapper may have a say in the class."""
    is_last_step = sklearn_name(layout.model) == "Pipeline" and (
        layout.model.steps[-1][1] is layout.parts.classifier
    )
    has_categories = any(column.source.categories is not None for column in table.columns)
    if not is_last_step or table.sparse or has_categories:
        return replay.decisions
    return Shortcut(replay, layout.parts.classifier, table, probes)


def _trained_with_gaps(learner: Learner, table: TracedTable) -> frozenset[int] | None:
    if learner.gap_columns is None:
        return None
    return frozenset(table.columns[index].source.position for index in learner.gap_columns)


def _require_trained_gaps(space: Space, data: Any) -> None:
    if problem := unknown_gap_in(space, data):
        raise UnsupportedModelError(problem)


def _score_methods(layout: Layout) -> tuple[ScoreMethod, ...]:
    return SCORE_METHODS if layout.parts.calibration else layout.learner.score_methods


def _cuts(layout: Layout, chosen: Threshold | None) -> tuple[float, ...]:
    """The cuts between the classes: in the second class's probability if the model has one, and
    else in its score. There are none if the classes are not bands of that number."""
    classes = layout.learner.classes
    has_probability = hasattr(layout.model, "predict_proba") and bool(classes)
    threshold = chosen or layout.parts.threshold
    if threshold is None:
        own_cut = 0.5 if layout.parts.calibration else layout.learner.probability_cut
        default_cut = own_cut if has_probability else 0.0
        return (default_cut,) if len(classes) == 2 else ()
    if threshold.of_probability != has_probability:
        return ()
    cuts = tuple(map(float, threshold.values))
    if threshold.positive:
        return cuts
    # The threshold is on the first class. The two probabilities add up to 1, and the scores to 0.
    total = 1.0 if has_probability else 0.0
    return tuple(total - cut for cut in cuts)


def _recut(
    estimator: Any, space: Space, options: ModelOptions, data: Any, cuts: Sequence[float]
) -> Model:
    return import_estimator(estimator, space, options.with_cuts(cuts), data)
