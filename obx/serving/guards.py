"""Who may call the service, and the workbench."""

import secrets
from dataclasses import dataclass
from http import HTTPStatus

from fastapi import HTTPException, Request


@dataclass(frozen=True)
class Guard:
    """Callers need the `token`, if there is one.

    Without one, any web page that is open on this machine could call a loopback address. So if
    `hosts` are given, a request must be addressed to one of those, and come from no page.
    """

    token: str | None
    hosts: frozenset[str] | None = None

    async def __call__(self, request: Request) -> None:
        if self.token:
            _require_token(request, self.token)
        elif self.hosts and (request.url.hostname not in self.hosts or "origin" in request.headers):
            raise HTTPException(
                HTTPStatus.FORBIDDEN,
                "this service answers only programs on its own machine; for others, start it with "
                "OBX_TOKEN set, or with --behind-proxy",
            )


@dataclass(frozen=True)
class PageGuard:
    """For a page of our own, on a loopback port. Each address has the `token`, and a request that
    comes from a page comes from that one."""

    token: str
    port: int

    async def __call__(self, request: Request) -> None:
        host = request.headers.get("host", "").lower()
        is_own_host = host in (f"127.0.0.1:{self.port}", f"localhost:{self.port}")
        if not is_own_host or request.headers.get("origin", f"http://{host}") != f"http://{host}":
            raise HTTPException(HTTPStatus.FORBIDDEN, "The workbench answers only its own page.")
        given = request.path_params.get("token") or request.query_params.get("token", "")
        if not secrets.compare_digest(given.encode(), self.token.encode()):
            raise HTTPException(
                HTTPStatus.FORBIDDEN,
                "Open the address that “obx workbench” printed when it last started.",
            )


def _require_token(request: Request, token: str) -> None:
    scheme, _, given = request.headers.get("authorization", "").partition(" ")
    # Starlette has decoded the header's bytes as Latin-1.
    is_right = secrets.compare_digest(given.strip().encode("latin-1"), token.encode())
    if scheme.lower() != "bearer" or not is_right:
        raise HTTPException(
            HTTPStatus.UNAUTHORIZED,
            "send the service's token in the header “Authorization: Bearer …”",
            headers={"WWW-Authenticate": "Bearer"},
        )
