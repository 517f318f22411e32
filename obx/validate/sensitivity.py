"""Can some attributes alone change this decision, or any decision?"""

import random
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from obx.backends.choice import prover_for
from obx.backends.pairs import Pair, Pairs
from obx.base.deadline import Deadline, Undecided
from obx.base.errors import QueryError
from obx.context.confirming import confirm
from obx.context.context import Context
from obx.explain.counterexamples import tidied
from obx.explain.readable import with_round_numbers
from obx.present.wording import titles_at, values_table
from obx.results.base import BaseResult, Outcome, frozen_result, known_truth
from obx.results.blocks import Block, Heading, caveats_blocks
from obx.results.phrases import listed, no_answer
from obx.space.attributes import Category, Instance, Values
from obx.space.followers import Follower
from obx.space.formulas import Formula, holds
from obx.space.space import Space
from obx.space.valuesets import ValueSet

# With data, this many rows are tried first: a real row makes a more telling example.
_ROWS_TO_TRY = 200
_WALKS = 200


@frozen_result
class Sensitivity(BaseResult):
    """Whether some attributes alone can change a decision. `can_change` is None if unknown.

    If they can, the `pair` differs in nothing else, and gets these `predictions`.
    """

    attributes: tuple[str, ...]
    can_change: bool | None
    pair: tuple[Values, Values] | None
    predictions: tuple[Category, Category] | None
    _context: Context
    _pair: Pair | None
    _is_for_any_row: bool
    _subject: str

    def __bool__(self) -> bool:
        return known_truth(self.can_change, "can_change", self.unsettled)

    def _outcome(self) -> Outcome:
        return "unknown" if self.can_change is None else "answered"

    def _blocks(self) -> Iterator[Block]:
        names = self._subject
        if self._pair:
            decision = "a decision" if self._is_for_any_row else "this decision"
            first = "one instance" if self._is_for_any_row else "the row"
            yield Heading(f"Yes: {names} alone can change {decision}.")
            yield values_table(self._context, {first: self._pair[0], "the other": self._pair[1]})
        elif self.can_change is None:
            yield Heading(no_answer(self.unsettled))
        else:
            decision = "any decision" if self._is_for_any_row else "this decision"
            yield Heading(f"Proved: {names} alone cannot change {decision}.")
        yield from caveats_blocks(self.caveats)


@dataclass(frozen=True)
class _Freedom:
    """The `named` positions may change freely, and the `followers` only with them. A row's other
    code may go if it is among the `classes`, or fills in a named position."""

    named: tuple[int, ...]
    followers: Mapping[int, Follower]
    classes: frozenset[str]

    @property
    def positions(self) -> tuple[int, ...]:
        return tuple(sorted([*self.named, *self.followers]))

    def beside(self, space: Space, row: Instance) -> list[Formula]:
        """What an instance must meet, to differ from the row only as it may."""
        released, kept = set[int](), set[int]()
        for iri, filled in space.filled_by_other_codes(row):
            may_go = iri in self.classes or not filled.isdisjoint(self.named)
            (released if may_go else kept).update(filled)
        held = set(range(len(row))).difference(self.positions, released) | kept
        pins = [space.within(position, ValueSet.of(row[position])) for position in sorted(held)]
        following = (own for position, own in self.followers.items() if position not in released)
        return [*pins, *(follower.beside(row) for follower in following)]


def sensitivity(
    context: Context, names: Sequence[str], row: Instance | None, deadline: Deadline
) -> Sensitivity:
    """The `names` are of attributes or terms."""
    positions = tuple(sorted(context.read_attributes(names)))
    if not positions:
        raise QueryError("name at least one attribute")
    context.require_copy()
    pair, unsettled = None, None
    try:
        freedom = _Freedom(positions, context.followers_of(names), context.classes_under(names))
        pair = _changing_pair(context, freedom, row, deadline)
    except Undecided as undecided:
        unsettled = str(undecided)

    space, classes = context.space, context.model.classes
    terms = list(filter(context.is_term, names))
    values, predictions = None, None
    if pair:
        confirm(context, pair)
        first, second = context.model.form.predict(pair)
        values = space.values(pair[0]), space.values(pair[1])
        predictions = classes[first], classes[second]
    return Sensitivity(
        attributes=tuple(space.names_at(positions)),
        can_change=None if unsettled else pair is not None,
        pair=values,
        predictions=predictions,
        caveats=context.caveats(row) if terms else context.caveats_without_terms(row),
        unsettled=unsettled,
        _context=context,
        _pair=pair,
        _is_for_any_row=row is None,
        _subject=_subject(context, [name for name in names if name not in terms], terms),
    )


def _subject(context: Context, attributes: Sequence[str], terms: Sequence[str]) -> str:
    """What was allowed to change. For a term, that is every attribute behind it."""
    subjects = titles_at(context.space, context.read_attributes(attributes))
    for name in terms:
        label = context.spec.ontology.label(context.read_term(name))
        behind = listed(titles_at(context.space, context.read_attributes(name)))
        subjects.append(
            behind if behind == f"“{label}”" else f"what lies behind “{label}” ({behind})"
        )
    return listed(subjects)


def _changing_pair(
    context: Context, freedom: _Freedom, row: Instance | None, deadline: Deadline
) -> Pair | None:
    """Two instances of different classes that differ only as they may; None is a proof
    that there are none."""
    filled = (own for _, own in context.space.filled_by_other_codes(row)) if row else ()
    if context.model.form.used.isdisjoint(set(freedom.positions).union(*filled)):
        return None
    if row is None:
        return _for_any(context, freedom, deadline)
    return _for_rows(context, freedom, [row], deadline)


def _for_rows(
    context: Context, freedom: _Freedom, rows: Iterable[Instance], deadline: Deadline
) -> Pair | None:
    prover = context.prover()
    for row in rows:
        rivals = prover.other_classes(context.predict(row))
        pins = freedom.beside(context.space, row)
        if other := prover.find(pins, rivals, deadline, row):
            return row, tidied(context, other, pins, rivals, row, deadline)
    return None


def _for_any(context: Context, freedom: _Freedom, deadline: Deadline) -> Pair | None:
    rows = context.population.rows(slice(_ROWS_TO_TRY)) if context.population else []
    pairs = Pairs(context.space, freedom.positions)
    try:
        if pair := _for_rows(context, freedom, rows, deadline):
            return pair
        if pair := _for_rows(context, freedom, _close_calls(context, deadline), deadline):
            return _rounded(context, pairs, pairs.joined(*pair), deadline)
    except Undecided:
        # Those were only short cuts, so the full search may still decide.
        deadline.check()
    model, differing = context.backend.class_changes(pairs, range(len(context.model.classes)))
    start = context.space.start_near(rows[0]) if rows else None
    near = start and pairs.joined(start, start)
    following = list(map(pairs.following, freedom.followers.values()))
    found = prover_for(model, pairs.space).find(following, differing, deadline, near)
    return None if found is None else _rounded(context, pairs, found, deadline)


def _rounded(context: Context, pairs: Pairs, found: Instance, deadline: Deadline) -> Pair:
    def differs(pair: Instance) -> bool:
        return len(set(context.model.form.predict(pairs.split(pair)))) > 1

    return pairs.split(with_round_numbers(pairs.space, found, differs, deadline))


def _close_calls(context: Context, deadline: Deadline) -> Iterator[Instance]:
    """Instances where a random walk from one class to another crosses over. A weak attribute can
    tip only such a case, and a search that follows bounds is poor at finding one."""
    prover, space, rng = context.prover(), context.space, random.Random(0)
    for _ in range(_WALKS if prover.uses_branch_and_bound else 0):
        keys = list(space.plain_instance)
        for position in range(len(keys)):
            if cells := context.cells(position):
                keys[position] = cells.values(rng.randrange(len(cells))).nearest(0)
        predicted = context.predict(tuple(keys))
        goal = prover.find([], prover.other_classes(predicted), deadline, tuple(keys))
        if goal is None:
            return
        walk = [tuple(keys)]
        for position in rng.sample(range(len(keys)), len(keys)):
            keys[position] = goal[position]
            walk.append(tuple(keys))
        crossing = [p == predicted for p in context.model.form.predict(walk)].index(False)
        for instance in walk[crossing - 1 : crossing + 1]:
            if all(holds(assumption.formula, instance) for assumption in space.assumptions):
                yield instance
