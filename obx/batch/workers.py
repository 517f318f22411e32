"""Streaming a table through joblib's workers, in order."""

import os
import pickle
import secrets
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import chain, islice
from typing import Any, Generic, TypeVar

import cloudpickle
from joblib import Parallel, delayed, effective_n_jobs, parallel_config
from joblib.parallel import get_active_backend

from obx.base.deadline import raise_if_cancelled, require_time_limit
from obx.base.errors import DataError, QueryError, import_extra
from obx.batch.jobs import Job, Worker, job_of
from obx.context.context import Context
from obx.explain.options import ExplainOptions
from obx.reasons.options import ReasonOptions
from obx.recourse.finding import PlanOptions
from obx.results.base import BaseResult
from obx.results.serialising import Json
from obx.space.attributes import Instance
from obx.tables.sources import TableSource, read_instances

# Batches grow and shrink to take about this long: little is lost to Ctrl-C, or to overhead.
_BATCH_SECONDS = 1.0
_FIRST_BATCH = 4
_LARGEST_BATCH = 2000
_FASTEST_GROWTH = 4

# joblib works on however slowly its results are taken, so each worker waits after so many batches.
_BATCHES_AHEAD = 32


# Each worker keeps what it learnt in the run that it last served.
_worker = threading.local()


JobOptions = TypeVar("JobOptions", ExplainOptions, ReasonOptions, PlanOptions)


@dataclass(frozen=True)
class Run(Generic[JobOptions]):
    """A question for every row of a table, and where to work on it. `timeout` is for each row.

    `record` stores a row's result with its place in the table, and gives the file's name.
    """

    context: Context
    options: JobOptions
    timeout: float | None
    n_jobs: int | None = None
    dask: Any = None
    record: Callable[[BaseResult, Json], str] | None = None

    @property
    def job(self) -> Job:
        return job_of(self.options)

    def for_cells(self) -> "Run[JobOptions]":
        """The same run, for a spreadsheet or lines of text. A record needs the whole result."""
        return self if self.record else replace(self, options=self.job.options_for_cells)


@dataclass(frozen=True)
class ExplainedRow:
    number: int
    id: Any
    # The job's result, or a `DataError`.
    outcome: Any


def explain_rows(
    run: Run[Any],
    source: TableSource,
    id_column: str | None = None,
    skip: int = 0,
    stop: int | None = None,
) -> Iterator[ExplainedRow]:
    require_time_limit(run.timeout)
    if run.n_jobs is not None and not (hasattr(run.n_jobs, "__index__") and run.n_jobs):
        raise QueryError(f"the jobs are counted from 1, or -1 for every core, not {run.n_jobs!r}")
    rows = islice(enumerate(read_instances(run.context.space, source, id_column)), skip, stop)
    sent: deque[list[tuple[int, tuple[Any, Instance | DataError]]]] = deque()
    size = _FIRST_BATCH

    def batches() -> Iterator[list[Instance]]:
        while batch := list(islice(rows, size)):
            sent.append(batch)
            yield [row for _, (_, row) in batch if not isinstance(row, DataError)]

    for outcomes, seconds in _explained(run, batches()):
        batch, remaining = sent.popleft(), iter(outcomes)
        size = _next_size(len(batch), seconds)
        for number, (identifier, row) in batch:
            outcome = row if isinstance(row, DataError) else next(remaining)
            yield ExplainedRow(number, identifier, outcome)
        # Workers in other processes do not see a cancellation.
        raise_if_cancelled()


def _next_size(rows: int, seconds: float) -> int:
    """The size of the next batch, after so many rows took so long."""
    growth = min(_BATCH_SECONDS / (seconds + 1e-3), _FASTEST_GROWTH)
    return max(1, min(int(rows * growth), _LARGEST_BATCH))


def _explained(
    run: Run[Any], batches: Iterator[list[Instance]]
) -> Iterator[tuple[list[Any], float]]:
    with _cluster(run.dask):
        n_jobs = -1 if run.dask is not None and run.n_jobs is None else run.n_jobs
        task = run.job.worker(run.context, run.timeout)
        if run.dask is None and effective_n_jobs(n_jobs) == 1:
            yield from map(partial(_timed, task()), batches)
            return
        token, packed = secrets.token_hex(), cloudpickle.dumps(task)
        calls = (delayed(_work)(token, os.getpid(), packed, batch) for batch in batches)
        ahead = _BATCHES_AHEAD * effective_n_jobs(n_jobs)
        streams = getattr(get_active_backend()[0], "supports_return_generator", False)
        with Parallel(
            n_jobs, return_as="generator" if streams else "list", batch_size=1
        ) as parallel:
            for first in calls:
                yield from parallel(chain([first], islice(calls, ahead)))


@contextmanager
def _cluster(dask: Any) -> Iterator[None]:
    """Send joblib's work to a Dask client or scheduler, if one is given."""
    with ExitStack() as stack:
        if dask is not None:
            distributed = import_extra("distributed", "dask", "running on a Dask cluster")
            try:
                client = (
                    stack.enter_context(distributed.Client(dask)) if isinstance(dask, str) else dask
                )
            except (OSError, ValueError) as error:
                raise QueryError(f"cannot reach the Dask scheduler at {dask}: {error}") from error
            stack.enter_context(parallel_config(backend="dask", client=client))
        yield


@cache
def _end_with(parent: int) -> None:
    """A worker would outlive a parent that is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    if os.getppid() == parent:
        threading.Thread(target=watch, daemon=True).start()


def _work(
    token: str, parent: int, packed: bytes, batch: Sequence[Instance]
) -> tuple[list[Any], float]:
    _end_with(parent)
    if getattr(_worker, "token", None) != token:
        _worker.work, _worker.token = pickle.loads(packed)(), token
    return _timed(_worker.work, batch)


def _timed(work: Worker, batch: Sequence[Instance]) -> tuple[list[Any], float]:
    start = time.monotonic()
    return list(work(batch)), time.monotonic() - start
