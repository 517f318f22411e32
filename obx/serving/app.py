"""The routes, and their schema."""

import asyncio
import json
import logging
from collections.abc import Awaitable, Callable, Mapping
from http import HTTPStatus
from typing import Any

from fastapi import APIRouter, Depends, FastAPI, HTTPException, Request, Response
from fastapi.security import HTTPBearer
from starlette.exceptions import HTTPException as AnyHTTPException
from starlette.requests import ClientDisconnect

import obx
from obx.api import service_support
from obx.api.explainer import Explainer
from obx.api.questions.question import questions_of
from obx.base.deadline import Deadline
from obx.base.errors import FileError, ModelError, ObxError
from obx.base.files import StrPath
from obx.serving.answers import Answerer, Json, problems_of
from obx.serving.bodies import MAX_REQUEST_SECONDS, BodyReader, limited_body
from obx.serving.guards import Guard

_ROW = {"$ref": "#/components/schemas/Row"}
_PROBLEMS = {
    "type": "object",
    "properties": {"problems": {"type": "array", "items": {"type": "string"}}},
    "required": ["problems"],
}
_REPLIES: dict[int, tuple[str, Json]] = {
    200: ('The result, or for "rows" {"results": […]}.', {"type": "object"}),
    413: ("The request is too large.", _PROBLEMS),
    422: ("The row or an option is invalid.", _PROBLEMS),
}

_log = logging.getLogger("obx")


def application(explainer: Explainer, records: StrPath | None, guard: Guard) -> FastAPI:
    record = service_support.recorder(explainer, records)
    service_support.prepare(explainer)
    health = {"status": "ok", "inputs": service_support.hashes(explainer)}

    # FastAPI's own schema route has no guard, and its pages of docs load scripts from elsewhere.
    app = FastAPI(title="obx", version=obx.__version__, openapi_url=None)
    in_schema = [Depends(HTTPBearer(auto_error=False))] if guard.token else []
    guarded = APIRouter(dependencies=[Depends(guard), *in_schema])

    for question in questions_of(Explainer):
        if question.is_recordable:
            reader = BodyReader(question)
            guarded.add_api_route(
                "/" + question.name.replace("_", "-"),
                _endpoint(reader, Answerer(getattr(explainer, question.name), record)),
                methods=["POST"],
                operation_id=question.name,
                summary=question.summary,
                responses={status: _described(*reply) for status, reply in _REPLIES.items()},
                openapi_extra={"requestBody": {"required": True, **_content(reader.schema(_ROW))}},
            )

    @app.get("/health", operation_id="health", summary="Tell the hashes of the inputs.")
    async def _health() -> Response:
        return _reply(health)

    @guarded.get("/openapi.json", include_in_schema=False)
    async def _schema() -> Response:
        return _reply(schema)

    app.include_router(guarded)
    schema = app.openapi()
    schemas = schema.setdefault("components", {}).setdefault("schemas", {})
    schemas["Row"] = service_support.row_schema(explainer)
    for kind in ObxError, AnyHTTPException, Exception:
        app.add_exception_handler(kind, _refusal)
    return app


def _endpoint(reader: BodyReader, answer: Answerer) -> Callable[[Request], Awaitable[Response]]:
    async def endpoint(request: Request) -> Response:
        deadline = Deadline(MAX_REQUEST_SECONDS)
        try:
            content = await asyncio.wait_for(limited_body(request), deadline.remaining())
        except (TimeoutError, ClientDisconnect):
            raise HTTPException(HTTPStatus.REQUEST_TIMEOUT, "the body did not all come") from None
        return _reply(await answer(request, reader.read(content), deadline))

    return endpoint


async def _refusal(request: Request, error: Exception) -> Response:
    """Every failure has the same form. The service's own paths stay in its log."""
    match error:
        case AnyHTTPException():
            return _reply({"problems": [error.detail]}, error.status_code, error.headers)
        case FileError():
            _log.error("%s", error)
            problem = "the record could not be written, so no answer is given"
            return _reply({"problems": [problem]}, HTTPStatus.SERVICE_UNAVAILABLE)
        case ModelError():
            return _reply(problems_of(error), HTTPStatus.INTERNAL_SERVER_ERROR)
        case ObxError():
            return _reply(problems_of(error), 422)
    return _reply({"problems": ["obx failed; see its log"]}, HTTPStatus.INTERNAL_SERVER_ERROR)


def _reply(body: Json, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    return Response(json.dumps(body), status, headers, media_type="application/json")


def _described(description: str, schema: Json) -> dict[str, Any]:
    return {"description": description, **_content(schema)}


def _content(schema: Json) -> Json:
    return {"content": {"application/json": {"schema": schema}}}
