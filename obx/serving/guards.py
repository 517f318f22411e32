"""Who may call the service."""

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
