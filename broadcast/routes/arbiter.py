"""The one route that changes anything."""

import secrets
from collections.abc import Awaitable, Callable

from fastapi import APIRouter, HTTPException, Request, Response
from pydantic import ValidationError

from ...game.commands import Command
from ...game.errors import BoardcastError
from ..hub import Hub
from ..messages import Order
from .responses import require_board

MAX_BODY = 4096

Commander = Callable[[int, int, Command], Awaitable[None]]
"""Takes a board, a game and a command. Raises BoardcastError if the command does not apply."""


def arbiter_routes(hub: Hub, command: Commander, token: str) -> APIRouter:
    routes = APIRouter()

    @routes.post("/api/boards/{board}/commands", status_code=202, response_class=Response)
    async def give_command(request: Request, board: int) -> None:
        """Takes `{"game": 1, "command": {"type": "resume"}}`, or `{"type": "result", "result": "1-0"}` as the command.

        Needs `Authorization: Bearer TOKEN`. What follows from it comes over the websocket.
        """
        _authorise(request, token)
        require_board(hub, board)
        order = await _read_order(request)
        try:
            await command(board, order.game, order.command)
        except BoardcastError as error:
            raise HTTPException(409, str(error)) from error

    return routes


def _authorise(request: Request, token: str) -> None:
    origin = request.headers.get("Origin")
    if origin is not None and origin.partition("://")[2] != request.headers.get("Host"):
        raise HTTPException(403, "commands are not taken from other sites")
    scheme, _, given = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() != "bearer" or not secrets.compare_digest(given.encode(), token.encode()):
        raise HTTPException(401, "the arbiter's token is missing or wrong", {"WWW-Authenticate": "Bearer"})


async def _read_order(request: Request) -> Order:
    """By hand, since FastAPI would read a body of any size before anyone is authorised."""
    body = b""
    async for chunk in request.stream():
        if len(body := body + chunk) > MAX_BODY:
            raise HTTPException(413, f"a command has at most {MAX_BODY} bytes")
    try:
        return Order.model_validate_json(body)
    except ValidationError as error:
        first = error.errors()[0]
        raise HTTPException(422, f"{'.'.join(map(str, first['loc'])) or 'body'}: {first['msg']}") from error
