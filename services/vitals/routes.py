"""The two routes, and who may read the metrics."""

import os
import secrets
from ipaddress import ip_address

from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from ...broadcast.access import Access, TooManyAttempts
from ...game.errors import BoardcastError
from ..listener import MIN_TOKEN_LENGTH
from .signs import Vitals

TOKEN_VARIABLE = "BOARDCAST_METRICS_TOKEN"
HEALTH, METRICS = "/healthz", "/metrics"


class VitalsRoutes:
    """An ASGI application that answers both routes and leaves all else to `app`, if there is one.

    Counts of moves tell of the present, which the delay hides. So the metrics need the metrics token, or a staff token
    that `access` knows. Only a port without an `app` lets its own machine in with neither, and only while no metrics
    token is set: before one with pages there may be a proxy, whose callers all seem local.
    """

    def __init__(self, vitals: Vitals, app: ASGIApp | None = None, *, access: Access | None = None) -> None:
        self._vitals, self._app, self._access = vitals, app, access
        self._token = os.environ.get(TOKEN_VARIABLE, "").strip()
        if self._token and (len(self._token) < MIN_TOKEN_LENGTH or not self._token.isascii()):
            raise BoardcastError(f"{TOKEN_VARIABLE} needs at least {MIN_TOKEN_LENGTH} ASCII characters")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and scope["path"] in (HEALTH, METRICS):
            answer = self._answer(Request(scope))
            answer.headers["Cache-Control"] = "no-store"
        elif self._app:
            answer = self._app
        elif scope["type"] == "http":
            answer = _refusal(404, f"this port has only {HEALTH} and {METRICS}")
        else:
            answer = WebSocketClose()
        await answer(scope, receive, send)

    def _answer(self, request: Request) -> Response:
        if request.method not in ("GET", "HEAD"):
            return _refusal(405, "this can only be read", {"Allow": "GET, HEAD"})
        if request.scope["path"] == HEALTH:
            causes = self._vitals.causes()
            return JSONResponse(
                {"role": self._vitals.role, "healthy": not causes, "causes": causes}, 503 if causes else 200
            )
        try:
            if self._may_measure(request):
                return Response(generate_latest(self._vitals.registry), media_type=CONTENT_TYPE_PLAIN_0_0_4)
        except TooManyAttempts as error:
            return _refusal(429, str(error), {"Retry-After": "60"})
        wanted = f"{'a staff token, or ' if self._access else ''}the token in the server's {TOKEN_VARIABLE}"
        return _refusal(401, f"the metrics need {wanted}", {"WWW-Authenticate": "Bearer"})

    def _may_measure(self, request: Request) -> bool:
        address = request.client.host if request.client else ""
        if not (self._app or self._token):
            return _is_loopback(address)
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not token:
            return False
        if secrets.compare_digest(token.encode(), self._token.encode()):
            return True
        return bool(self._access and self._access.sign_in(token, address))


def _is_loopback(address: str) -> bool:
    try:
        return ip_address(address).is_loopback
    except ValueError:  # A proxy may name its caller in any way.
        return False


def _refusal(status: int, detail: str, headers: dict[str, str] | None = None) -> Response:
    return JSONResponse({"detail": detail}, status, headers)
