"""Middleware that every HTTP request passes: authentication, limits on bodies, and one change at a time.

A route that changes things needs a token because of this module, whether or not the route declares that.
"""

from collections.abc import Awaitable, Callable, Mapping

from fastapi import HTTPException, Request
from fastapi.responses import JSONResponse
from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ...game.errors import BoardcastError
from ..schemas.staff import Staff
from ..tournament.permissions import DESK_PREFIX, READ_METHODS, READ_ONLY_POST_PATHS, reason_to_refuse
from ..tournament.repository import Repository
from ..tournament.tokens import TooManyAttempts

WHIP_PREFIX = "/whip/"
"""The routes under this path check a camera's key themselves, and OBS and browsers call them from anywhere."""
UPLOADS_PATH = "/api/uploads"
"""The routes under this path change no document, so a large file holds up no arbiter."""
MAX_BODY = 64 * 1024
MAX_BODY_BY_PATH = {
    "/api/rounds": 16 * 1024**2,
    "/api/pairings/preview/players": 16 * 1024**2,
    "/api/pairings/preview": 2 * 1024**2,
    "/api/results": 2 * 1024**2,
    "/api/event/logo": 8 * 1024**2,
    UPLOADS_PATH: 4 * 1024**2,
    "/commands": 256 * 1024,
}
"""Larger limits for staff's changes. The first key that occurs in the path applies. Each has room for its largest form,
at the 12 bytes that JSON's escapes may take for one character."""

Identify = Callable[[str, str], Awaitable[Staff | None]]
"""Takes a token and the address that it came from, and returns its holder, or None if it is wrong.
Raises TooManyAttempts, or another BoardcastError if it cannot tell at present."""


def client_address(scope: Scope) -> str:
    """The caller's IP address, or an empty string if it is unknown."""
    client = scope.get("client")
    return client[0] if client else ""


def bearer_token(request: Request) -> str | None:
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    return token if scheme.lower() == "bearer" else None


def error_response(status: int, detail: str, headers: Mapping[str, str] | None = None) -> JSONResponse:
    return JSONResponse({"detail": detail}, status, headers)


class AuthMiddleware:
    """Checks a request's origin, token and role, sets `request.state.staff`, and reads its body within a limit."""

    def __init__(self, app: ASGIApp, identify: Identify) -> None:
        self._app = app
        self._identify = identify

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)

        request = Request(scope, receive)
        is_camera = scope["path"].startswith(WHIP_PREFIX)
        is_change = request.method not in READ_METHODS
        is_staff_change = is_change and not is_camera
        try:
            request.state.staff = None if is_camera else await self._authenticate(request, is_change=is_change)
            body = await _read_body(request, body_limit(scope["path"]) if is_staff_change else MAX_BODY)
        except HTTPException as error:
            return await error_response(error.status_code, error.detail, error.headers)(scope, receive, send)
        except ClientDisconnect:
            return None

        unread: list[Message] = [{"type": "http.request", "body": body}]

        async def receive_again() -> Message:
            return unread.pop() if unread else await receive()

        if is_staff_change:
            MutableHeaders(scope=scope)["Content-Type"] = "application/json"  # `curl -d` calls it a form.
        return await self._app(scope, receive_again, _mark_private(send) if request.state.staff else send)

    async def _authenticate(self, request: Request, *, is_change: bool) -> Staff | None:
        origin = request.headers.get("Origin")
        if is_change and origin is not None and origin.partition("://")[2] != request.headers.get("Host"):
            raise HTTPException(403, "changes are not taken from other sites")

        token = bearer_token(request)
        try:
            staff = None if token is None else await self._identify(token, client_address(request.scope))
        except TooManyAttempts as error:
            raise HTTPException(429, str(error), {"Retry-After": "60"}) from error
        except BoardcastError as error:
            raise HTTPException(503, str(error), {"Retry-After": "1"}) from error

        if staff is None and (is_change or token is not None):
            raise HTTPException(401, "the staff token is missing, wrong or revoked", {"WWW-Authenticate": "Bearer"})
        reason = None if staff is None else reason_to_refuse(staff.role, request.method, request.scope["path"])
        if reason:
            raise HTTPException(403, reason)
        return staff


class SerializeChanges:
    """Runs changes one at a time. The response is sent afterwards, so that a slow client holds nobody up."""

    def __init__(self, app: ASGIApp, repository: Repository) -> None:
        self._app = app
        self._repository = repository

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        path = scope["path"]
        is_change = scope["type"] == "http" and scope["method"] not in READ_METHODS
        if not is_change or path in READ_ONLY_POST_PATHS or path.startswith((WHIP_PREFIX, DESK_PREFIX, UPLOADS_PATH)):
            return await self._app(scope, receive, send)

        response: list[Message] = []

        async def buffer(message: Message) -> None:
            entry = self._repository.last_undoable
            if message["type"] == "http.response.start" and entry:
                MutableHeaders(scope=message)["Journal-Entry"] = str(entry)
            response.append(message)

        async with self._repository.lock:
            self._repository.last_undoable = None
            await self._app(scope, receive, buffer)
        for message in response:
            await send(message)


def _mark_private(send: Send) -> Send:
    """Wrap `send` so that no HTTP cache hands the public a response meant for staff."""

    async def private(message: Message) -> None:
        if message["type"] == "http.response.start":
            headers = MutableHeaders(scope=message)
            if "private" not in headers.get("Cache-Control", ""):  # A forwarded response has it already.
                headers["Cache-Control"] = ", ".join(["private", *headers.getlist("Cache-Control")])
                headers.add_vary_header("Authorization")
        await send(message)

    return private


def body_limit(path: str) -> int:
    """The most bytes that a change by staff may send to a path."""
    for part, limit in MAX_BODY_BY_PATH.items():
        if part in path:
            return limit
    return MAX_BODY


async def _read_body(request: Request, limit: int) -> bytes:
    """Read a body of at most `limit` bytes, or raise 413. FastAPI would read one of any size."""
    too_large = HTTPException(413, f"this takes at most {limit:,} bytes")
    declared = request.headers.get("Content-Length")
    if declared and int(declared) > limit:
        raise too_large

    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > limit:
            raise too_large
    return bytes(body)
