"""The games in progress: pushed over the websocket, or fetched."""

import asyncio
from contextlib import suppress

from fastapi import APIRouter, Request, Response, WebSocket, WebSocketDisconnect, status

from ..hub import Hub, Viewer
from ..messages import BoardState
from .responses import PGN, fresh, require_board

MAX_VIEWERS = 5000


def live_routes(hub: Hub) -> APIRouter:
    routes = APIRouter()

    @routes.websocket("/ws")
    async def watch(socket: WebSocket) -> None:
        await socket.accept()
        if len(hub.viewers) >= MAX_VIEWERS:
            await socket.close(status.WS_1013_TRY_AGAIN_LATER, "too many viewers")
            return
        with hub.viewer() as viewer:
            sending = asyncio.create_task(_send_all(viewer, socket))
            try:
                while (await socket.receive())["type"] != "websocket.disconnect":
                    pass
            finally:
                sending.cancel()

    @routes.get("/api/boards")
    async def boards() -> tuple[BoardState, ...]:
        """Every board with its latest game, as in the websocket's snapshot."""
        return hub.boards()

    @routes.get("/live.pgn", response_class=Response)
    async def live_pgn(request: Request) -> Response:
        """Every board's latest game."""
        return fresh(request, "\n".join(board.pgn for board in hub.boards() if board.pgn).encode(), PGN)

    @routes.get("/api/boards/{board}/camera.jpg", response_class=Response)
    async def camera_picture(request: Request, board: int) -> Response:
        """The board as its camera last saw it, cropped. 204 until a board has been seen."""
        require_board(hub, board)
        jpeg = hub.picture(board)
        return fresh(request, jpeg, "image/jpeg") if jpeg else Response(status_code=204)

    return routes


async def _send_all(viewer: Viewer, socket: WebSocket) -> None:
    with suppress(WebSocketDisconnect, RuntimeError):  # Either says that the viewer has just left.
        while True:
            await socket.send_text(await viewer.next())
