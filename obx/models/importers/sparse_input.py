"""Whether a model is given sparse matrices. XGBoost reads a zero that is not stored as missing.

Nothing in a model says how it was fitted. The data may show it, and so may a tree that only ever
asks whether a 0/1 column is missing.
"""

from collections.abc import Iterator, Sequence
from typing import Any

from obx.base.errors import Caveat, ModelError
from obx.models.forms import Ensemble, Linear
from obx.models.importers.learner import Learner
from obx.models.pipeline.columns import SourceColumn
from obx.models.pipeline.inputs import is_flag
from obx.space.attributes import Attribute
from obx.space.conditions import shortened

_ZERO_IS_MISSING = "XGBoost reads a zero that a sparse matrix leaves out as missing"

MAY_BE_SPARSE = Caveat(
    "model",
    f"the model is given every zero, but {_ZERO_IS_MISSING}; if it was fitted on such a matrix, "
    "these are not its predictions",
)


def require_no_stored_zeros(matrix: Any, learner: Learner) -> None:
    if learner.reads_unstored_as_missing and matrix.count_nonzero() < matrix.nnz:
        raise ModelError(
            f"{_ZERO_IS_MISSING}, and this matrix stores some of its zeros; call its "
            "eliminate_zeros() before the model is fitted, and before it predicts"
        )


def has_gaps_for_zeros(
    dense: Ensemble | Linear, sources: Sequence[SourceColumn], learner: Learner, is_shown: bool
) -> bool:
    """Whether the model was fitted with a gap for each 0 of a code's column or a dummy. `dense` is
    its copy for rows with every zero written out. It `is_shown` a sparse matrix as data."""
    telling = _tested(dense) & _never_missing(sources, learner)
    if not telling or not telling.isdisjoint(dense.used):
        return False
    finding = "the model's trees only ask whether a 0/1 column is missing"
    if not learner.reads_unstored_as_missing:
        raise ModelError(f"{finding}; fit it with 0 for a code that a row lacks")
    doubtful = (own for own in sources if own.position in dense.used and _may_be_zero(own))
    if not is_shown and (source := next(doubtful, None)):
        raise ModelError(
            f"{finding}, as when it is fitted on a sparse matrix, so obx cannot tell whether a 0 "
            f"in {source.label} counts as missing too; pass such a matrix as data="
        )
    return True


def sparse_caveats(
    form: Ensemble | Linear, learner: Learner, is_sparse: bool, is_shown: bool
) -> Iterator[Caveat]:
    """How the model was read, or a sign that this was wrong. Unlike a flag, a plain 0/1 attribute
    may have had real gaps."""
    if not learner.reads_unstored_as_missing:
        return
    if is_sparse:
        message = f"the model is taken to get sparse rows that store no zero; {_ZERO_IS_MISSING}"
        yield Caveat("model", message)
        return
    space = form.space
    idle = (space.attributes[position] for position in sorted(_tested(form) - form.used))
    if names := [attribute.name for attribute in idle if _is_zero_or_one(attribute)]:
        yield Caveat(
            "model",
            f"no tree tells 0 from 1 in {shortened(', '.join(names))}; {_ZERO_IS_MISSING}, so if "
            "the model was fitted on one, pass such a matrix as data=",
        )
    elif is_shown or space.sets:
        was_given_zeros = any(space.attributes[position].flag for position in form.used)
        if not was_given_zeros:
            yield MAY_BE_SPARSE


def _never_missing(sources: Sequence[SourceColumn], learner: Learner) -> set[int]:
    """The positions of flags, and for XGBoost of attributes whose dummies all take both values."""
    flags = {own.position for own in sources if is_flag(own)}
    if not learner.reads_unstored_as_missing:
        return flags
    dummies, constant = set(), set()
    for source in sources:
        if source.attribute and source.hot is not None:
            dummies.add(source.position)
            if not source.hot or source.hot == source.attribute.domain:
                constant.add(source.position)
    return flags | (dummies - constant)


def _tested(form: Ensemble | Linear) -> set[int]:
    return {position for position, _ in form.tests} if isinstance(form, Ensemble) else set()


def _may_be_zero(source: SourceColumn) -> bool:
    attribute = source.attribute
    if attribute is None:
        return False
    if source.hot is not None:
        return True
    if attribute.is_numeric:
        return attribute.key(0) in attribute.domain
    return source.categories is not None or 0 in attribute.categories


def _is_zero_or_one(attribute: Attribute) -> bool:
    domain = attribute.domain
    return domain.size == 2 and set(map(attribute.value, domain.keys())) == {0, 1}
