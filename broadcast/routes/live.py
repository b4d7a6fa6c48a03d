"""The games in progress: pushed over a websocket, or fetched."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from typing import Any

from fastapi import APIRouter, Request, Response, WebSocket, WebSocketDisconnect, status
from pydantic import ValidationError

from ...game.errors import BoardcastError
from ..fanout import Choice
from ..guard import address_of
from ..hub import Hub
from ..lean import Form, schema_of
from ..messages import BoardState
from ..studio import Studio
from ..wire import take_over
from .callers import Anyone
from .responses import PGN, fresh

MAX_VIEWERS = 10_000
"""Of the public, and of staff, who are counted apart so that a crowd cannot shut them out."""
TOKEN_TIMEOUT = 10.0

SignIn = Callable[[str, str], Awaitable[Callable[[], bool] | None]]
"""Takes a token and the address that it came from. Gives None if it is wrong, or else a quick check that it has not
been revoked since. Raises TooManyAttempts, or another BoardcastError if it cannot tell at present."""


def live_routes(studio: Studio) -> APIRouter:
    async def sign_in(token: str, address: str) -> Callable[[], bool] | None:
        return (lambda: studio.access.holder(token) is not None) if studio.access.sign_in(token, address) else None

    return hub_routes(studio.audiences.public.hub, studio.audiences.staff.hub, sign_in)


def hub_routes(public: Hub, staff: Hub | None = None, sign_in: SignIn | None = None) -> APIRouter:
    """Without a hub for staff, every token is refused."""
    routes = APIRouter(tags=["Live"])

    @routes.websocket("/ws")
    async def watch(socket: WebSocket) -> None:
        await socket.accept()
        await _serve(socket, public, None)

    @routes.websocket("/ws/staff")
    async def watch_the_present(socket: WebSocket) -> None:
        """The token comes as the first message: a browser cannot set a header here, and addresses get logged."""
        await socket.accept()
        try:
            token = json.loads(await asyncio.wait_for(socket.receive_text(), TOKEN_TIMEOUT))["token"]
        except WebSocketDisconnect:
            return
        except (TimeoutError, ValueError, KeyError, TypeError, RecursionError):
            token = None
        try:
            is_allowed = await sign_in(token, address_of(socket.scope)) if sign_in and isinstance(token, str) else None
        except BoardcastError as error:
            return await socket.close(status.WS_1013_TRY_AGAIN_LATER, str(error))
        if not (staff and is_allowed):
            return await socket.close(status.WS_1008_POLICY_VIOLATION, "the staff token is missing, wrong or revoked")
        await _serve(socket, staff, is_allowed)

    @routes.get("/api/messages.json")
    async def message_schema(form: Form = "full") -> dict[str, Any]:
        """The JSON Schema of what `/ws` and `/ws/staff` send, in each of their forms."""
        return schema_of(form)

    @routes.get("/api/boards")
    async def boards(caller: Anyone) -> tuple[BoardState, ...]:
        """Every board with its latest game, as in the websocket's snapshot."""
        return (staff if caller and staff else public).boards()

    @routes.get("/live.pgn", response_class=Response)
    async def live_pgn(request: Request, caller: Anyone) -> Response:
        """Every board's latest game."""
        boards = (staff if caller and staff else public).boards(advised=False)
        return fresh(request, "\n".join(board.pgn for board in boards if board.pgn).encode(), PGN)

    return routes


async def _serve(socket: WebSocket, hub: Hub, is_allowed: Callable[[], bool] | None) -> None:
    try:
        choice = Choice.model_validate(dict(socket.query_params))
    except ValidationError as error:
        first = error.errors()[0]
        return await socket.close(status.WS_1008_POLICY_VIOLATION, f"{first['loc'][0]}: {first['msg']}")
    if len(hub.viewers) >= MAX_VIEWERS:
        hub.traffic.refused += 1
        return await socket.close(status.WS_1013_TRY_AGAIN_LATER, "too many viewers")
    if wire := take_over(socket.scope):
        hub.fanout.admit(wire, choice, is_allowed)
