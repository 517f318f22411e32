"""What `ask` returns: a verdict, or answers that are computed as they are taken."""

import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from obx.base.caching import cached_property
from obx.base.deadline import Deadline, Undecided
from obx.base.errors import Caveat, UnknownVerdictError
from obx.foil.engine.evaluation import Evaluator
from obx.foil.engine.methods import Progress
from obx.foil.engine.planner import QueryPlan
from obx.foil.structure import Partial
from obx.results.base import BaseResult, Outcome, known_truth, outcome_of_claim
from obx.results.blocks import Block, Item, Items, Paragraph, caveats_blocks
from obx.results.serialising import json_value
from obx.space.spelling import spell_name, spell_value

_SHOWN_IN_NOTEBOOKS = 5


def spell_answer(answer: Any) -> str:
    """An answer as a query, or `--let`, would write it."""
    if isinstance(answer, str):
        return answer
    entries = (
        f"{spell_name(name)} = {spell_value('' if value is None else value)}"
        for name, value in answer.items()
    )
    return "{" + ", ".join(entries) + "}"


@dataclass(frozen=True, init=False, repr=False)
class Truth(BaseResult):
    """Whether a formula holds: True, False, or None if that is unknown, for `reason`.

    A refuted claim of validity or order has a `counterexample`, which `reason` puts in words.
    """

    holds: bool | None
    reason: str | None = None
    counterexample: dict[str, str] | None = None
    plan: tuple[str, ...] = ()
    unsettled: str | None = field(default=None, init=False)

    __match_args__ = ("holds", "reason", "counterexample", "plan", "caveats")

    # A generated __init__ could not take the inherited `caveats` as its fifth argument.
    def __init__(
        self,
        holds: bool | None,
        reason: str | None = None,
        counterexample: dict[str, str] | None = None,
        plan: tuple[str, ...] = (),
        caveats: tuple[Caveat, ...] = (),
    ) -> None:
        vars(self).update(
            holds=holds,
            reason=reason,
            counterexample=counterexample,
            plan=plan,
            caveats=caveats,
            unsettled=reason if holds is None else None,
        )

    def __bool__(self) -> bool:
        return known_truth(self.holds, "holds", self.unsettled)

    def __str__(self) -> str:
        word = {True: "true", False: "false", None: "unknown"}[self.holds]
        return f"{word}: {self.reason}" if self.reason else word

    def __repr__(self) -> str:
        return f"<Truth {self}>"

    def to_dict(self) -> dict[str, Any]:
        details = {"reason": self.reason, "counterexample": self.counterexample}
        return result_json(self, {"holds": self.holds, **_without_none(details)})

    def _blocks(self) -> Iterable[Block]:
        yield Paragraph(str(self))
        yield from caveats_blocks(self.caveats)

    def _outcome(self) -> Outcome:
        return outcome_of_claim(self.holds)


class Answers(BaseResult, Iterator[Any]):
    """The values of `variable` that make a query true, each computed when it is taken.

    The time limit counts only the time spent computing. If it passes, iteration ends early with a
    warning, and `reason` says why. `complete` becomes true once every answer is known to be listed.
    Unlike other results, this one changes as it is iterated.
    """

    def __init__(
        self,
        variable: str,
        evaluator: Evaluator,
        planner: Callable[[Progress], QueryPlan],
        timeout: float | None,
    ) -> None:
        self.variable = variable
        self.complete = False
        self.reason: str | None = None
        self._evaluator = evaluator
        self._seconds_left = timeout
        self._progress = Progress()
        self._found: list[Partial] = []
        self._taken = 0
        self._plan = QueryPlan((), iter(()))
        with self._on_the_clock():
            self._plan = planner(self._progress)

    def __next__(self) -> Any:
        self._compute(self._taken + 1)
        if self._taken == len(self._found):
            if self.reason:
                warnings.warn(f"there may be more answers: {self.reason}", stacklevel=2)
            raise StopIteration
        self._taken += 1
        return self._evaluator.structure.show(self._found[self._taken - 1])

    def __bool__(self) -> bool:
        """Whether there is an answer."""
        if self._outcome() == "unknown":
            raise UnknownVerdictError(
                f"whether there is an answer is unknown, since {self.reason}; "
                "look at `to_dict(limit=1)` instead"
            )
        return bool(self._found)

    @property
    def unsettled(self) -> str | None:
        """Why the search stopped early, if it did. It is the same as `reason`."""
        return self.reason

    @property
    def plan(self) -> tuple[str, ...]:
        """The methods chosen, in words."""
        return (*self._plan.steps, self._evaluator.structure.method())

    @property
    def best_so_far(self) -> Any:
        """The best candidate of a `min` by size or distance that ran out of time, or else None.

        It is proved to meet the formula, but **not** proved to be a minimum.
        """
        if self._found or self._progress.best is None:
            return None
        return self._evaluator.structure.show(self._progress.best)

    @property
    def lower_bound(self) -> int | None:
        """A proved lower bound on the size or distance that a `min` minimises, or else None."""
        return self._progress.lower_bound

    @cached_property
    def caveats(self) -> tuple[Caveat, ...]:
        """What the answers take for granted, or why there may be none."""
        deadline = Deadline(0 if self.reason else self._seconds_left)
        with deadline.catching_ctrl_c():
            return tuple(self._evaluator.structure.caveats(deadline))

    def to_dict(self, limit: int | None = None) -> dict[str, Any]:
        """All the answers or the first `limit` of them, counting those already taken."""
        self._compute(limit)
        answers = list(map(self._evaluator.structure.show, self._found[:limit]))
        is_complete = self.complete and len(answers) == len(self._found)
        details: dict[str, Any] = {"reason": self.reason}
        if self.best_so_far is not None:
            details |= {"best_so_far": self.best_so_far, "lower_bound": self.lower_bound}
        own = {"answers": sorted(answers, key=spell_answer), "complete": is_complete}
        return result_json(self, own | _without_none(details))

    def __repr__(self) -> str:
        return f"<Answers for {self.variable}: {self._summary()}>"

    def _blocks(self) -> Iterable[Block]:
        self._compute(_SHOWN_IN_NOTEBOOKS)
        shown = map(self._evaluator.structure.show, self._found[:_SHOWN_IN_NOTEBOOKS])
        yield Paragraph(f"Answers for {self.variable}: {self._summary()}")
        yield Items(tuple(Item(spell_answer(answer)) for answer in shown), numbered=True)

    def _outcome(self) -> Outcome:
        """One answer settles the question, and so does a proof that there is none."""
        self._compute(1)
        return "answered" if self._found or self.complete else "unknown"

    def _lines(self, limit: int | None = None) -> Iterator[str]:
        """Take the next `limit` answers, or all, and spell each as soon as it is found."""
        return map(spell_answer, islice(self, limit))

    def _closing_lines(self) -> Iterator[str]:
        """What there is to say after `_lines`, if they gave no answer."""
        if self.complete and not self._found:
            yield "there is no answer"
        if self.best_so_far is not None:
            yield f"the best so far, not proved optimal: {spell_answer(self.best_so_far)}"
            if self.lower_bound is not None:
                yield f"the minimum is at least {self.lower_bound}"

    def _summary(self) -> str:
        if self.complete:
            return f"{len(self._found)} found, and no more"
        ending = self.reason or "and perhaps more"
        return f"{len(self._found)} found, {ending}"

    def _compute(self, count: int | None) -> None:
        """Search until `count` answers are found in all. None asks for every answer."""
        if self.complete or self.reason:
            return
        with self._on_the_clock():
            while not self.complete and (count is None or len(self._found) < count):
                answer = next(self._plan.answers, None)
                if answer is None:
                    self.complete = True
                else:
                    self._found.append(answer)

    @contextmanager
    def _on_the_clock(self) -> Iterator[None]:
        """Charge the block's time to the limit. If the work stops early, record why."""
        deadline = Deadline(self._seconds_left)
        self._evaluator.deadline = deadline
        start = time.monotonic()
        try:
            with deadline.catching_ctrl_c():
                yield
        except Undecided as undecided:
            self.reason = str(undecided)
        except BaseException:
            # The generator is now finished, which must not pass for the end of the answers.
            self.reason = "an error stopped the search"
            raise
        if self._seconds_left is not None:
            self._seconds_left = max(0.0, self._seconds_left - (time.monotonic() - start))
        if deadline.interruption and not self.complete:
            self.reason = deadline.interruption


def result_json(result: BaseResult, own: dict[str, Any]) -> dict[str, Any]:
    """A result's own keys, among those that all results have.

    The keys of a query's results are not their fields, so `BaseResult.to_dict` cannot make them.
    """
    unfinished = {"unsettled": result.unsettled} if result.unsettled else {}
    return json_value({"format": result.format, **own, "caveats": result.caveats, **unfinished})


def _without_none(details: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in details.items() if value is not None}
