"""Long work as a reply of JSON lines. The work is cancelled when the page stops reading, or the
server stops."""

import asyncio
import json
import logging
from collections.abc import AsyncIterator, Callable
from threading import Thread
from typing import Any

from fastapi import Request
from fastapi.responses import StreamingResponse
from pydantic import ValidationError

from obx.api.workbenches import Tell, problems_json
from obx.base.deadline import Cancellation
from obx.base.errors import ObxError, Problem

_SECONDS_BETWEEN_LOOKS = 0.2

_log = logging.getLogger("obx")


def streamed(request: Request, work: Callable[[Tell], None]) -> StreamingResponse:
    """The last line is `{"done": true}`, or has the `problems`."""
    return StreamingResponse(_lines(request, work), media_type="application/x-ndjson")


def problems_of(error: Exception) -> dict[str, Any]:
    problems = error.problems if isinstance(error, ObxError) else [_unexpected(error)]
    return {"problems": problems_json(problems)}


def _unexpected(error: Exception) -> Problem:
    if isinstance(error, ValidationError):
        return Problem(f"The request is invalid: {error.errors()[0]['msg']}")
    _log.error("the workbench failed", exc_info=error)
    return Problem("obx failed. The terminal that started it says why.")


async def _lines(request: Request, work: Callable[[Tell], None]) -> AsyncIterator[str]:
    loop, cancellation = asyncio.get_running_loop(), Cancellation()
    updates = asyncio.Queue[dict[str, Any]]()

    def tell(update: dict[str, Any]) -> None:
        if not cancellation.cancelled:
            loop.call_soon_threadsafe(updates.put_nowait, update)

    def run() -> None:
        try:
            cancellation.run(work, tell)
            tell({"done": True})
        except Exception as error:
            tell(problems_of(error))

    Thread(target=run).start()
    try:
        while not (request.app.state.is_stopping() or await request.is_disconnected()):
            try:
                update = await asyncio.wait_for(updates.get(), _SECONDS_BETWEEN_LOOKS)
            except TimeoutError:
                continue
            yield json.dumps(update) + "\n"
            if "done" in update or "problems" in update:
                return
    finally:
        cancellation.cancel()
