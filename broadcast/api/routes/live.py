"""Routes for the games in progress: pushed over a websocket, or polled."""

import asyncio
import json
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from functools import cache
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response, WebSocket, WebSocketDisconnect, status
from fastapi.responses import StreamingResponse
from pydantic import Field, ValidationError
from pydantic_core import to_json

from ....game.errors import BoardcastError
from ...live.channels import ViewerOptions
from ...live.hub import Hub
from ...live.polling import Poll, PollState
from ...schemas.compact_messages import MessageForm, schema_of
from ...schemas.messages import BoardState
from ...schemas.staff import Staff
from ...schemas.validation import explain_invalid
from ...tournament.permissions import SCREEN_PATHS
from ...tournament.tokens import SignedIn, StaffTokens
from ..context import Audiences
from ..middleware import client_address
from ..websocket_transport import take_over
from .auth import Anyone, AnyStaff
from .responses import PGN, etag_response

MAX_VIEWERS = 10_000
"""For each audience. Staff are counted separately, so that the public cannot shut them out."""
TOKEN_TIMEOUT = 10.0
CHUNK_BYTES = 2**16
"""Bytes of a long answer that are put together at a time."""

SignIn = Callable[[str, str], Awaitable[SignedIn | None]]
"""Takes a token and the address that it came from. Gives None if it is wrong. Raises TooManyAttempts, or another
BoardcastError if it cannot tell at present."""

_schema_of = cache(schema_of)


class PollOptions(ViewerOptions):
    """A viewer's options, and where its last poll ended."""

    after: str = Field(default="", max_length=64)
    """The `cursor` of the last answer."""


def live_routes(audiences: Audiences, access: StaffTokens) -> APIRouter:
    """The `hub_routes` of the main server."""

    async def sign_in(token: str, address: str) -> SignedIn | None:
        staff = access.sign_in(token, address)
        return None if staff is None else SignedIn(staff, lambda: access.holder(token) is not None)

    return hub_routes(audiences.public.hub, audiences.staff.hub, sign_in)


def hub_routes(public: Hub, staff: Hub | None = None, sign_in: SignIn | None = None) -> APIRouter:
    """The routes that read nothing but hubs. Without a hub for staff, every token is refused."""
    routes = APIRouter(tags=["Live"])

    def hub_of(caller: Staff | None) -> Hub:
        return staff if caller and staff else public

    @routes.websocket("/ws")
    async def watch(socket: WebSocket) -> None:
        await socket.accept()
        await _add_viewer(socket, public, None)

    @routes.websocket("/ws/staff")
    async def watch_as_staff(socket: WebSocket) -> None:
        """The token comes as the first message: a browser cannot set a header here, and addresses get logged."""
        await socket.accept()
        try:
            token = json.loads(await asyncio.wait_for(socket.receive_text(), TOKEN_TIMEOUT))["token"]
        except WebSocketDisconnect:
            return
        except (TimeoutError, ValueError, KeyError, TypeError, RecursionError):
            token = None

        signed_in = None
        if sign_in is not None and isinstance(token, str):
            try:
                signed_in = await sign_in(token, client_address(socket.scope))
            except BoardcastError as error:
                return await socket.close(status.WS_1013_TRY_AGAIN_LATER, str(error))
        if not (staff and signed_in):
            return await socket.close(status.WS_1008_POLICY_VIOLATION, "the staff token is missing, wrong or revoked")
        await _add_viewer(socket, staff, signed_in)

    @routes.get("/api/messages.json")
    async def message_schema(form: MessageForm = "full") -> dict[str, Any]:
        """The JSON Schema of what `/ws` and `/ws/staff` send, in each of their forms."""
        return _schema_of(form)

    @routes.get("/api/me")
    async def token_holder(caller: AnyStaff) -> Staff:
        """The token's holder and role."""
        return caller

    @routes.get("/api/snapshot", response_model=Poll)
    async def poll(caller: Anyone, options: Annotated[PollOptions, Query()]) -> Response:
        """The websocket's snapshot, for a client that cannot open one. It takes the same options."""
        hub = hub_of(caller)
        await hub.prepare_snapshot(_permitted(options, caller))
        changed = hub.polling.changed_since(options.after)
        wait = hub.polling.book_next()
        state = PollState(cursor=hub.polling.cursor, is_whole=changed is None, wait=wait, now=time.time())
        head = to_json(state).removesuffix(b"}") + b',"snapshot":'
        return _json_response([head, *hub.snapshot(_permitted(options, caller), changed), b"}"])

    @routes.get("/api/boards", response_model=tuple[BoardState, ...])
    async def boards(caller: Anyone) -> Response:
        """Every board with its latest game, as in the websocket's snapshot."""
        await hub_of(caller).prepare_snapshot(ViewerOptions())
        return _json_response([b"[", *hub_of(caller).board_parts(ViewerOptions()), b"]"])

    @routes.get("/live.pgn", response_class=Response)
    async def live_pgn(request: Request, caller: Anyone) -> Response:
        """Every board's latest game, as PGN."""
        await hub_of(caller).prepare_snapshot(ViewerOptions(advice=False))
        boards = hub_of(caller).boards(advised=False)
        return etag_response(request, "\n".join(board.pgn for board in boards if board.pgn).encode(), PGN)

    return routes


def _permitted(options: ViewerOptions, caller: Staff | None) -> ViewerOptions:
    """The options without what a screen's token may not have."""
    if caller is None or caller.role not in SCREEN_PATHS:
        return options
    return options.model_copy(update={"problems": False, "advice": options.advice and caller.role != "hall"})


def _json_response(parts: list[bytes]) -> Response:
    """Stream JSON from the hub's own parts, so that a caller who reads slowly holds no copy of them."""

    async def chunks() -> AsyncIterator[bytes]:
        chunk = bytearray()
        for part in parts:
            chunk += part
            if len(chunk) >= CHUNK_BYTES:
                yield bytes(chunk)
                chunk.clear()
                await asyncio.sleep(0)
        yield bytes(chunk)

    headers = {"Content-Length": str(sum(map(len, parts))), "Cache-Control": "no-store"}
    return StreamingResponse(chunks(), media_type="application/json", headers=headers)


async def _add_viewer(socket: WebSocket, hub: Hub, signed_in: SignedIn | None) -> None:
    try:
        options = ViewerOptions.model_validate(dict(socket.query_params))
    except ValidationError as error:
        return await socket.close(status.WS_1008_POLICY_VIOLATION, explain_invalid(error, ViewerOptions))
    if len(hub.viewers) >= MAX_VIEWERS:
        hub.traffic.refused += 1
        return await socket.close(status.WS_1013_TRY_AGAIN_LATER, "too many viewers")

    transport = take_over(socket.scope)
    if transport is not None:
        caller, is_valid = (None, None) if signed_in is None else signed_in
        hub.fanout.admit(transport, _permitted(options, caller), is_valid)
