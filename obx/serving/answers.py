"""Asking a request's question of each of its rows."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from fastapi import Request
from fastapi.concurrency import run_in_threadpool

from obx.api import BaseResult
from obx.api.options import TIMEOUT
from obx.base.deadline import Deadline
from obx.base.errors import DataError, ModelError, ObxError, RowQueryError
from obx.serving.bodies import MAX_REQUEST_SECONDS, Asked

Json = dict[str, Any]

_OUT_OF_TIME = f"the request's {MAX_REQUEST_SECONDS} seconds passed before this row; send fewer"


@dataclass(frozen=True)
class Answerer:
    """`ask` is a method of the Explainer. `record` stores a result, and gives the file's name.

    Each row is answered in a thread, so that a slow proof holds up no other request.
    """

    ask: Callable[..., BaseResult]
    record: Callable[[object], str] | None

    async def __call__(self, request: Request, asked: Asked, deadline: Deadline) -> Json:
        if not asked.is_batch:
            return await run_in_threadpool(self._answer, asked.rows[0], asked, deadline)
        results = []
        for row in asked.rows:
            if await request.is_disconnected():
                break
            results.append(await self._answer_in_batch(row, asked, deadline))
        return {"results": results}

    async def _answer_in_batch(self, row: Any, asked: Asked, deadline: Deadline) -> Json:
        """What is wrong with one row is its own problem. A wrong option is the whole request's."""
        if not deadline.remaining():
            return {"problems": [_OUT_OF_TIME]}
        try:
            return await run_in_threadpool(self._answer, row, asked, deadline)
        except (DataError, RowQueryError, ModelError) as error:
            return problems_of(error)

    def _answer(self, row: Any, asked: Asked, deadline: Deadline) -> Json:
        if not isinstance(row, dict) and (asked.is_batch or row is not None):
            raise DataError("a row is a JSON object, with a value for each attribute")
        timeout = min(asked.options.get("timeout", TIMEOUT), deadline.remaining())
        result = self.ask(row, **{**asked.options, "timeout": timeout})
        recorded = {"record": self.record(result)} if self.record else {}
        return {**result.to_dict(), **recorded}


def problems_of(error: ObxError) -> Json:
    return {"problems": list(map(str, error.problems))}
