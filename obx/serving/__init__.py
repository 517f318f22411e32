"""An Explainer over HTTP. Like the commands, it calls the API and nothing below it.

`bodies` reads a request, `answers` asks its question of each row, and `app` has the routes.
`workbench` has the routes of the workbench. `server` listens, in one process or several.
They need the extra `serve`; this module does not.
"""

import os
from typing import TYPE_CHECKING

from obx.base.errors import import_extra
from obx.base.files import StrPath

if TYPE_CHECKING:
    from fastapi import FastAPI

    from obx.api.explainer import Explainer

TOKEN_VARIABLE = "OBX_TOKEN"


def service(explainer: "Explainer", *, records: StrPath | None = None) -> "FastAPI":
    """The ASGI application of `obx serve`, ready to answer.

    If OBX_TOKEN is set now, every route but /health needs it. With `records`, each answer's record
    is written to that folder before the reply is sent.
    """
    require_extra()
    from obx.serving.app import application
    from obx.serving.guards import Guard

    return application(explainer, records, Guard(token()))


def token() -> str | None:
    return os.environ.get(TOKEN_VARIABLE, "").strip() or None


def require_extra(purpose: str = "the service") -> None:
    for module in "fastapi", "uvicorn":
        import_extra(module, "serve", purpose)
