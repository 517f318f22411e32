"""The results of `Explainer.monotone` and `Explainer.compare`."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from obx.api.arguments import class_of, formula_of, positions_of, stopping
from obx.api.reasons import ShortRule, short_rule_of
from obx.api.results import Values
from obx.api.setup import Origin, context_of
from obx.api.views import Fields, Presentable, known_truth, plain_fields
from obx.backends.monotone import MonotoneClaim
from obx.base.errors import Caveat, DataError, ModelError, QueryError
from obx.context.context import Context
from obx.explain.counterexamples import confirm
from obx.explain.records import conjunction_record, joined_query
from obx.models.model import LackingAttributeError
from obx.present.validation import disagreement_blocks, monotonicity_blocks
from obx.results.blocks import Block
from obx.space.attributes import Category, Instance
from obx.tables.foreign import is_frame
from obx.tables.gaps import unknown_gap_in
from obx.tables.rows import read_key
from obx.tables.sources import TableSource, read_instances
from obx.validate import comparison
from obx.validate.monotonicity import verdict
from obx.validate.monotonicity.scores import ClassScore

_ONE_SPECIFICATION = (
    "give both models one specification that declares all that either reads, such as the .spec of "
    "an Explainer of the model that reads more"
)


@dataclass(frozen=True, repr=False, eq=False)
class Monotonicity(Presentable):
    """`holds` is None if unknown. Where it is False, the `pair` has the lower value first, and the
    model gives these `scores` there. With data, of so many `rows` so many are `failing`.

    The claim is about the model's method `scored_by`; where that is None, about the class itself.
    """

    attribute: str
    direction: str
    prediction: Category
    where: str | None
    holds: bool | None
    pair: tuple[Values, Values] | None
    scores: tuple[float, float] | None
    pair_is_real: bool
    rows: int | None
    failing: int | None
    caveats: tuple[Caveat, ...]
    scored_by: str | None
    unsettled: str | None
    _context: Context
    _plain: verdict.ClaimVerdict

    def __bool__(self) -> bool:
        return known_truth(self.holds, "holds")

    def to_dict(self) -> dict[str, Any]:
        return plain_fields(self)

    def _blocks(self) -> Iterable[Block]:
        return monotonicity_blocks(self._context, self._plain, self.where)


def monotone(
    context: Context,
    name: str,
    direction: str,
    prediction: Category | None,
    where: str | None,
    order: Sequence[Category] | None,
    timeout: float | None,
) -> Monotonicity:
    (position,), classes = positions_of(context.space, str(name)), context.model.classes
    attribute = context.space.attributes[position]
    if direction not in ("increasing", "decreasing"):
        raise QueryError(f"direction is increasing or decreasing, not {direction}")
    if prediction is None and len(classes) > 2 and not context.model.cuts:
        raise QueryError("say whose score is meant, with prediction=")
    keys = () if order is None else tuple(read_key(attribute, value) for value in order)
    if (
        not attribute.is_numeric
        and order is None
        and not any(isinstance(c, str) for c in attribute.categories)
    ):
        keys = tuple(sorted(attribute.domain.present.keys(), key=attribute.number))
    if attribute.is_numeric == bool(keys) or len(set(keys)) < len(keys):
        raise QueryError(
            "order= lists categories once each, the lowest first; it is not for a number"
        )
    predicted = len(classes) - 1 if prediction is None else class_of(context, prediction)
    with stopping(timeout) as deadline:
        within = formula_of(context, where, deadline)
        claim = MonotoneClaim(position, direction == "increasing", predicted, within, keys)
        found = verdict.monotone(context, claim, deadline)
    values = context.space.values
    pair = (values(found.pair[0]), values(found.pair[1])) if found.pair else None
    return Monotonicity(
        attribute=attribute.name,
        direction=direction,
        prediction=classes[predicted],
        where=where,
        holds=found.holds,
        pair=pair,
        scores=found.scores,
        pair_is_real=bool(found.failing),
        rows=found.rows,
        failing=found.failing,
        caveats=context.caveats(),
        scored_by=ClassScore(context.model, predicted).method,
        unsettled=found.unsettled,
        _context=context,
        _plain=found,
    )


@dataclass(frozen=True, repr=False, eq=False)
class Difference(Presentable):
    """`can_differ` is None if unknown. `predictions` are the old and the new one at the `instance`.

    With a table: `changed` has each `row` that changes class, counted from 0, and its `old` and
    `new` class; `rules` say where they do; and `explanations` has, for the first rows, each old
    `query` and whether it `holds` of the new model. `unsettled` says what time did not allow.
    """

    where: str | None
    can_differ: bool | None
    instance: Values | None
    predictions: tuple[Category, Category] | None
    instance_is_real: bool
    changed: tuple[Fields, ...] | None
    rules: tuple[ShortRule, ...] | None
    explanations: tuple[Fields, ...] | None
    caveats: tuple[Caveat, ...]
    unsettled: str | None
    _contexts: tuple[Context, Context]
    _plain: comparison.Disagreement

    def __bool__(self) -> bool:
        return known_truth(self.can_differ, "can_differ")

    def to_dict(self) -> dict[str, Any]:
        return plain_fields(self)

    def _blocks(self) -> Iterable[Block]:
        return disagreement_blocks(*self._contexts, self._plain, self.where)


def context_beside(old: Context, origin: Origin, new_model: Any) -> Context:
    """The new model, read as the old one was."""
    try:
        return context_of(
            new_model, old.spec, origin.sample, origin.options, origin.trust_pickle, proofs=True
        )
    except LackingAttributeError as error:
        problems = (f"the new model: {problem}" for problem in error.problems)
        raise ModelError(*problems, _ONE_SPECIFICATION) from None


def _require_comparable(old: Context, new: Context) -> None:
    if old.model.classes != new.model.classes:
        before, after = (", ".join(map(str, c.model.classes)) for c in (old, new))
        raise ModelError(f"the two models need the same classes, but have {before} and {after}")
    if old.space.attributes != new.space.attributes:
        unshared = set(old.space.attributes) ^ set(new.space.attributes)
        names = ", ".join(sorted({attribute.name for attribute in unshared})) or "their order"
        raise ModelError(
            f"the two models need the same attributes, but differ in {names}; {_ONE_SPECIFICATION}"
        )
    if len({frozenset(a.formula for a in c.space.assumptions) for c in (old, new)}) > 1:
        raise ModelError("the two specifications have different `assume` lines; give them the same")


def compare(
    old: Context,
    new: Context,
    where: str | None,
    table: "TableSource | None",
    timeout: float | None,
) -> Difference:
    _require_comparable(old, new)
    classes = old.model.classes
    if is_frame(table) and (problem := unknown_gap_in(old.space, table)):
        raise DataError(problem)
    with stopping(timeout) as deadline:
        rows = None if table is None else _rows_or_error(new, table)
        found = comparison.compare(old, new, formula_of(old, where, deadline), rows, deadline)
    instance, changes, predictions = found.instance, found.changes, None
    if instance:
        for context in old, new:
            confirm(context, [instance])
        before, after = (classes[c.model.form.predict([instance])[0]] for c in (old, new))
        predictions = before, after
    changed, rules, explanations = _on_the_table(old, changes) if changes else (None, None, None)
    return Difference(
        where,
        found.can_differ,
        old.space.values(instance) if instance else None,
        predictions,
        found.is_real,
        changed,
        rules,
        explanations,
        comparison.caveats_of(old, new),
        found.unsettled,
        (old, new),
        found,
    )


def _rows_or_error(context: Context, table: TableSource) -> Iterator[Instance]:
    for number, (_, row) in enumerate(read_instances(context.space, table)):
        if isinstance(row, DataError):
            raise DataError(*(f"row {number}: {problem}" for problem in row.problems))
        yield row


def _on_the_table(old: Context, changes: comparison.Changes) -> tuple[Any, Any, Any]:
    classes = old.model.classes
    records = ((n, conjunction_record(old, c), held) for n, c, held in changes.explanations)
    return (
        tuple(Fields(row=n, old=classes[a], new=classes[b]) for n, a, b in changes.changed),
        tuple(short_rule_of(changes.about, rule) for rule in changes.rules),
        tuple(
            Fields(row=n, query=joined_query(record["terms"], record["conditions"]), holds=held)
            for n, record, held in records
        ),
    )
