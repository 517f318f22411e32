"""A route for each method of a `Workbench`, and the page that calls them."""

import json
from collections.abc import Awaitable, Callable
from http import HTTPStatus
from importlib.resources import files
from inspect import getmembers, isfunction, signature
from pathlib import PurePath
from typing import Any

from fastapi import Depends, FastAPI, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import ValidationError, validate_call
from starlette.exceptions import HTTPException as AnyHTTPException

from obx.api.workbenches import ConflictError, Workbench
from obx.base.errors import ObxError
from obx.serving.bodies import limited_body, parsed_body
from obx.serving.guards import PageGuard
from obx.serving.workbench.streams import problems_of, streamed

_MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
        "img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def application(workbench: Workbench, guard: PageGuard) -> FastAPI:
    app = FastAPI(openapi_url=None, redirect_slashes=False, dependencies=[Depends(guard)])
    page_files = _page_files()
    index = page_files.pop("index.html").replace("TOKEN", guard.token)

    @app.get("/")
    async def _index() -> Response:
        return _file_reply("index.html", index)

    @app.get("/{token}/page/{name:path}")
    async def _file(name: str) -> Response:
        if name not in page_files:
            raise HTTPException(HTTPStatus.NOT_FOUND)
        return _file_reply(name, page_files[name])

    for name, _ in getmembers(Workbench, isfunction):
        if not name.startswith("_"):
            app.post(f"/{{token}}/ask/{name}")(_endpoint(getattr(workbench, name)))
    for kind in ObxError, ValidationError, AnyHTTPException:
        app.add_exception_handler(kind, _refusal)
    return app


def _page_files() -> dict[str, str]:
    """The page's own files, and those that it shares with the report."""
    own = files("obx.serving.workbench") / "page"
    folders = {
        "": own,
        "views/": own / "views",
        "shared/": files("obx") / "results/templates/pages",
    }
    return {
        prefix + file.name: file.read_text(encoding="utf-8")
        for prefix, folder in folders.items()
        for file in folder.iterdir()
        if PurePath(file.name).suffix in _MEDIA_TYPES
    }


def _file_reply(name: str, text: str) -> Response:
    return Response(text, headers=_HEADERS, media_type=_MEDIA_TYPES[PurePath(name).suffix])


def _endpoint(method: Callable[..., Any]) -> Callable[[Request], Awaitable[Response]]:
    checked = validate_call(method)
    is_long = "tell" in signature(method).parameters

    async def endpoint(request: Request) -> Response:
        arguments = parsed_body(await limited_body(request))
        if is_long:
            return streamed(request, lambda tell: checked(**{**arguments, "tell": tell}))
        return _reply(await run_in_threadpool(lambda: checked(**arguments)))

    return endpoint


async def _refusal(request: Request, error: Exception) -> Response:
    if isinstance(error, AnyHTTPException):
        return _reply({"problems": [{"message": error.detail}]}, error.status_code)
    return _reply(
        problems_of(error), HTTPStatus.CONFLICT if isinstance(error, ConflictError) else 422
    )


def _reply(body: Any, status: int = 200) -> Response:
    return Response(json.dumps(body), status, _HEADERS, media_type="application/json")
