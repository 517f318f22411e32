"""What `ask` returns: a verdict, or answers that are computed as they are taken."""

import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from html import escape
from typing import Any

from obx.base.caching import cached_property
from obx.base.deadline import Deadline, Undecided
from obx.base.errors import Caveat
from obx.foil.engine.evaluation import Evaluator
from obx.foil.engine.methods import Progress
from obx.foil.engine.planner import Plan
from obx.foil.structure import Partial
from obx.space.spelling import spell_name, spell_value

_SHOWN_IN_NOTEBOOKS = 5


def spell_answer(answer: Any) -> str:
    """An answer as a query, or `--let`, would write it."""
    if isinstance(answer, str):
        return answer
    values = ("" if value is None else value for value in answer.values())
    entries = zip(map(spell_name, answer), map(spell_value, values), strict=True)
    return "{" + ", ".join(f"{name} = {value}" for name, value in entries) + "}"


@dataclass(frozen=True, repr=False)
class Truth:
    """Whether a formula holds: True, False, or None if that is unknown, for `reason`.

    A refuted claim of validity or order has a `counterexample`, which `reason` puts in words.
    """

    holds: bool | None
    reason: str | None = None
    counterexample: dict[str, str] | None = None
    plan: tuple[str, ...] = ()
    caveats: tuple[Caveat, ...] = ()

    def __bool__(self) -> bool:
        if self.holds is None:
            raise TypeError(f"this is unknown, since {self.reason}; look at .holds instead")
        return self.holds

    def __str__(self) -> str:
        word = {True: "true", False: "false", None: "unknown"}[self.holds]
        return f"{word}: {self.reason}" if self.reason else word

    def __repr__(self) -> str:
        return f"<Truth {self}>"

    def _repr_html_(self) -> str:
        return f"<p>{escape(str(self))}</p>"

    def to_dict(self) -> dict[str, Any]:
        details = {"reason": self.reason, "counterexample": self.counterexample}
        return {"holds": self.holds} | _present(details, self.caveats)


class Answers(Iterator[Any]):
    """The values of `variable` that make a query true, each computed when it is taken.

    The time limit counts only the time spent computing. If it passes, iteration ends early with a
    warning, and `reason` says why. `complete` becomes true once every answer is known to be listed.
    """

    def __init__(
        self,
        variable: str,
        evaluator: Evaluator,
        planner: Callable[[Progress], Plan],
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
        self._plan = Plan((), iter(()))
        with self._working():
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
        self._compute(1)
        return bool(Truth(bool(self._found) if self._found or self.complete else None, self.reason))

    @property
    def plan(self) -> tuple[str, ...]:
        """The methods chosen, in words."""
        return (*self._plan.steps, self._evaluator.structure.method())

    @property
    def best_so_far(self) -> Any:
        """If time ran out in a `min` by size or distance: a partial instance that is proved to
        meet its formula, but **not** proved to be a minimum. Otherwise None."""
        best = None if self._found else self._progress.best
        return None if best is None else self._evaluator.structure.show(best)

    @property
    def lower_bound(self) -> int | None:
        """In a `min` for the least size or distance: a number that the least is not below."""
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
        details: dict[str, Any] = {"reason": self.reason}
        if self.best_so_far is not None:
            details |= {"best_so_far": self.best_so_far, "lower_bound": self.lower_bound}
        return {
            "answers": sorted(answers, key=spell_answer),
            "complete": self.complete and len(answers) == len(self._found),
        } | _present(details, self.caveats)

    def __repr__(self) -> str:
        return f"<Answers for {self.variable}: {self._summary()}>"

    def _repr_html_(self) -> str:
        self._compute(_SHOWN_IN_NOTEBOOKS)
        shown = map(self._evaluator.structure.show, self._found[:_SHOWN_IN_NOTEBOOKS])
        items = "".join(f"<li><code>{escape(spell_answer(answer))}</code></li>" for answer in shown)
        return f"<p>Answers for {escape(f'{self.variable}: {self._summary()}')}</p><ol>{items}</ol>"

    def _summary(self) -> str:
        ending = "and no more" if self.complete else self.reason or "and perhaps more"
        return f"{len(self._found)} found, {ending}"

    def _compute(self, count: int | None) -> None:
        if self.complete or self.reason:
            return
        with self._working():
            while not self.complete and (count is None or len(self._found) < count):
                answer = next(self._plan.answers, None)
                if answer is None:
                    self.complete = True
                else:
                    self._found.append(answer)

    @contextmanager
    def _working(self) -> Iterator[None]:
        self._evaluator.deadline = deadline = Deadline(self._seconds_left)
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


def _present(details: dict[str, Any], caveats: tuple[Caveat, ...]) -> dict[str, Any]:
    details = details | {"caveats": list(map(asdict, caveats)) or None}
    return {key: value for key, value in details.items() if value is not None}
