"""Routes for pictures of boards. The public gets only those of moves it has seen, and only if the organiser allows."""

import asyncio
from functools import partial
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Request, Response

from ...commentary.video import BoardVideos, TooManyVideos
from ...live.log_view import LogView
from ...schemas.commentary import VideoFrame
from ...schemas.stored_game import DatedRecord
from ...tournament.ports import BoardControl
from ..context import Audiences
from .auth import Anyone
from .responses import etag_response, or_404, require_board

JPEG = "image/jpeg"
STAFF_ONLY = "pictures are for staff only"


def picture_routes(audiences: Audiences, boards: BoardControl) -> APIRouter:
    routes = APIRouter(prefix="/api/boards/{board}", tags=["Games"])
    videos = BoardVideos(partial(boards.crop, as_video=True))

    @routes.get("/pictures/{key}.jpg", response_class=Response)
    async def picture(request: Request, caller: Anyone, board: int, key: str) -> Response:
        """The picture that a move or a status names, until it expires."""
        audience = audiences.of(caller)
        require_board(audience, board)
        if not (caller or audience.documents.tournament.public_pictures):
            raise HTTPException(403, STAFF_ONLY)
        jpeg = or_404(await _stored_picture(audience, board, key), "picture")
        if not caller:
            game = await audience.pacer.run(lambda: _game_with_picture(audience, board, key))
            if not audience.may_see_pictures(board, or_404(game, "picture")):
                raise HTTPException(403, STAFF_ONLY)
        return etag_response(request, jpeg, JPEG)

    @routes.get("/camera.jpg", response_class=Response)
    async def camera_picture(request: Request, caller: Anyone, board: int) -> Response:
        """The board as its camera last saw it, cropped; behind a delay, as at its latest move. 204 if there is none."""
        audience = audiences.of(caller)
        require_board(audience, board)
        game = audience.hub.latest_game(board)
        may_see = audience.may_see_pictures if audience.delay else audience.may_see_camera
        if not may_see(board, game):
            raise HTTPException(403, STAFF_ONLY)

        jpeg = None
        if not audience.delay:
            jpeg = await boards.crop(board)
        elif game and game.record.plies:
            key = game.record.plies[-1].picture
            if key:
                jpeg = await _stored_picture(audience, board, key)
        return etag_response(request, jpeg, JPEG) if jpeg else Response(status_code=204)

    @routes.get("/video")
    async def video(
        caller: Anyone, board: int, after: Annotated[float | None, Query(allow_inf_nan=False)] = None
    ) -> list[VideoFrame]:
        """The board's live video, cropped: its frames since the time `after`, or else the latest.

        It is meant for streams, so even with a token it shows only boards whose pictures are public.
        """
        audience = audiences.of(caller)
        require_board(audience, board)
        if not audience.documents.tournament.public_pictures:
            raise HTTPException(403, "the event's pictures are not public")
        if audience.delay:
            raise HTTPException(403, "behind a delay, there is only each move's picture")
        if not audiences.public.may_see_camera(board, audience.hub.latest_game(board)):
            raise HTTPException(403, STAFF_ONLY)
        try:
            return videos.frames(board, after, is_staff=caller is not None)
        except TooManyVideos:
            raise HTTPException(503, "too many boards' videos are being watched", {"Retry-After": "5"}) from None

    return routes


async def _stored_picture(audience: LogView, board: int, key: str) -> bytes | None:
    return await audience.pacer.run(lambda: asyncio.to_thread(audience.archive.picture, board, key))


def _has_picture(game: DatedRecord | None, key: str) -> bool:
    return game is not None and key in (game.record.picture, *(ply.picture for ply in game.record.plies))


async def _game_with_picture(audience: LogView, board: int, key: str) -> DatedRecord | None:
    """The game that refers to a picture, as far as this audience has seen it."""
    game = audience.hub.latest_game(board)
    if _has_picture(game, key):
        return game

    for number in await asyncio.to_thread(audience.archive.games_with_picture, board, key):
        game = await audience.game(board, number)
        if _has_picture(game, key):
            return game
    return None
