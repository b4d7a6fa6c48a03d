"""What every HTTP request passes first. A route that changes things is closed here, whether or not it says so."""

from fastapi import HTTPException, Request
from fastapi.responses import JSONResponse
from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from .access import Access, TooManyAttempts
from .registry import Registry
from .reports import Staff

READING = ("GET", "HEAD", "OPTIONS")
CAMERAS = "/whip/"
"""These routes check a camera's key themselves, and OBS and browsers call them from anywhere."""
CHANGING_NOTHING = ("/api/qr", "/api/pairings/preview")
MAX_BODY = 16 * 1024
MAX_BODY_AT = {CAMERAS: 64 * 1024, "/api/rounds": 512 * 1024, "/api/pairings/preview": 2 * 1024**2, "/commands": 4096}
"""By a part of the path."""


def address_of(scope: Scope) -> str:
    return (scope.get("client") or ("",))[0]


class Guard:
    def __init__(self, app: ASGIApp, access: Access, registry: Registry) -> None:
        self._app, self._access, self._registry = app, access, registry

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        request, path = Request(scope, receive), scope["path"]
        is_camera, is_change = path.startswith(CAMERAS), request.method not in READING
        try:
            request.state.staff = None if is_camera else self._admit(request, is_change=is_change)
            body = await _body_of(request)
        except HTTPException as refusal:
            return await JSONResponse({"detail": refusal.detail}, refusal.status_code, refusal.headers)(
                scope, receive, send
            )
        except ClientDisconnect:
            return None
        unread: list[Message] = [{"type": "http.request", "body": body}]

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        if is_change and not is_camera:
            MutableHeaders(scope=scope)["Content-Type"] = "application/json"  # `curl -d` calls it a form.
            if path not in CHANGING_NOTHING:
                return await self._change(scope, replay, send)
        return await self._app(scope, replay, _kept_private(send) if request.state.staff else send)

    def _admit(self, request: Request, *, is_change: bool) -> Staff | None:
        origin = request.headers.get("Origin")
        if is_change and origin is not None and origin.partition("://")[2] != request.headers.get("Host"):
            raise HTTPException(403, "changes are not taken from other sites")
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        has_token = scheme.lower() == "bearer"
        try:
            staff = self._access.sign_in(token, address_of(request.scope)) if has_token else None
        except TooManyAttempts as error:
            raise HTTPException(429, str(error), {"Retry-After": "60"}) from error
        if staff is None and (is_change or has_token):
            raise HTTPException(401, "the staff token is missing, wrong or revoked", {"WWW-Authenticate": "Bearer"})
        if is_change and staff and staff.role == "commentator" and request.scope["path"] not in CHANGING_NOTHING:
            raise HTTPException(403, "a commentator's token can only read")
        return staff

    async def _change(self, scope: Scope, receive: Receive, send: Send) -> None:
        """One at a time. The answer is sent afterwards, so that a slow client holds nobody up."""
        answer: list[Message] = []

        async def keep(message: Message) -> None:
            if message["type"] == "http.response.start" and (entry := self._registry.last_undoable):
                MutableHeaders(scope=message)["Journal-Entry"] = str(entry)
            answer.append(message)

        async with self._registry.turn:
            self._registry.last_undoable = None
            await self._app(scope, receive, keep)
        for message in answer:
            await send(message)


def _kept_private(send: Send) -> Send:
    """No cache may hand the public what staff were told."""

    async def private(message: Message) -> None:
        if message["type"] == "http.response.start":
            headers = MutableHeaders(scope=message)
            headers["Cache-Control"] = ", ".join(["private", *headers.getlist("Cache-Control")])
            headers.add_vary_header("Authorization")
        await send(message)

    return private


async def _body_of(request: Request) -> bytes:
    """By hand, since FastAPI would read a body of any size."""
    limit = next((size for part, size in MAX_BODY_AT.items() if part in request.scope["path"]), MAX_BODY)
    refusal, declared = HTTPException(413, f"this takes at most {limit:,} bytes"), request.headers.get("Content-Length")
    if declared and int(declared) > limit:
        raise refusal
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > limit:
            raise refusal
    return bytes(body)
