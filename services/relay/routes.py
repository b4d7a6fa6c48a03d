"""The public broadcaster's web application. It is read-only, and fetches pictures and past advice over the relay."""

from contextlib import nullcontext
from typing import Annotated
from urllib.parse import urlencode

from fastapi import APIRouter, HTTPException, Path, Request, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from ...broadcast.api.base_app import create_base_app
from ...broadcast.api.limits import PublicLimits
from ...broadcast.api.middleware import bearer_token, error_response
from ...broadcast.api.request_limit import ConcurrencyLimit, Overloaded
from ...broadcast.api.response_cache import ResponseCache
from ...broadcast.api.routes.advice import (
    LineRating,
    PlyCount,
    VariationMoves,
    require_advisable,
    require_advisable_ply,
    require_variation,
)
from ...broadcast.api.routes.archive import archive_routes, event_routes
from ...broadcast.api.routes.games import game_routes
from ...broadcast.api.routes.live import hub_routes
from ...broadcast.api.routes.pages import page_routes
from ...broadcast.api.routes.pictures import JPEG, STAFF_ONLY
from ...broadcast.api.routes.responses import etag_response, require_board
from ...broadcast.api.routes.reviews.games import review_routes
from ...broadcast.api.routes.standings.tables import standings_routes
from ...broadcast.commentary.desk import is_analysed
from ...broadcast.schemas.commentary import OnAir
from ...broadcast.tournament.permissions import READ_METHODS
from ...game.advice import Advice, Evaluation, LikelyLine, Scale
from .analyses import RelayedAnalyses
from .on_air import RelayedOnAir
from .protocol import FetchResponse
from .receiver import RelayReceiver
from .replica import StoredReplica
from .url import PATH

JSON = "application/json"
LONG_CACHE = 60.0
"""Seconds for which a fetched response is kept if it cannot change."""
SHORT_CACHE = 1.0
"""Seconds for which any other is kept."""
MAX_EXPLORING = 1
"""Fetches under way for viewers' variations and lines. They may wait long in the hall, and must leave the link free."""


def public_app(view: StoredReplica, receiver: RelayReceiver) -> ASGIApp:
    app = create_base_app()
    app.add_middleware(PublicLimits, pacer=view.pacer)
    app.add_middleware(_ReadOnly)
    app.add_api_websocket_route(PATH, receiver.receive)
    for routes in (
        hub_routes(view.hub),
        game_routes(lambda _: view),
        _fetched_routes(view, receiver),
        review_routes(lambda _: view, RelayedAnalyses(receiver).request),
        event_routes(lambda _: view),
        archive_routes(lambda _: view),
        standings_routes(lambda _: view),
        page_routes(for_staff=False),
    ):
        app.include_router(routes)
    return app


class _ReadOnly:
    """Middleware that refuses every change and every token."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        handler = self._app
        if scope["type"] == "http":
            request = Request(scope)
            request.state.staff = None
            if request.method not in READ_METHODS:
                handler = error_response(405, "this is a public broadcaster, and can only be read", {"Allow": "GET"})
            elif bearer_token(request) is not None:
                handler = error_response(401, "a public broadcaster takes no token", {"WWW-Authenticate": "Bearer"})
        await handler(scope, receive, send)


def _fetched_routes(view: StoredReplica, receiver: RelayReceiver) -> APIRouter:
    """Routes that the main server answers, as it would for its own public.

    A request that is sure to be refused is refused here, to spare the link.
    """
    routes = APIRouter(prefix="/api", tags=["Games"])
    on_air = RelayedOnAir(view.hub, receiver)
    exploring_limit = ConcurrencyLimit(MAX_EXPLORING)
    cache = ResponseCache[FetchResponse | None](lambda reply: len(reply.body) if reply else 0)
    view.documents.watch(lambda _: cache.clear())

    async def fetched(
        request: Request,
        path: str,
        media_type: str,
        seconds: float,
        fen: str | None = None,
        *,
        is_exploring: bool = False,
    ) -> Response:
        """The main server's response, cached for `seconds`. `fen` is in the key, since a game may be corrected."""

        async def fetch() -> tuple[FetchResponse | None, float]:
            async with exploring_limit.slot() if is_exploring else nullcontext():
                reply = await receiver.fetch(path)
            if reply is None:
                return None, 0
            return reply, seconds if reply.status == 200 else SHORT_CACHE

        try:
            reply = await cache.get((path, fen), fetch)
        except Overloaded as error:
            raise HTTPException(503, str(error), {"Retry-After": "1"}) from None
        if reply is None:
            raise HTTPException(502, "suggestions and pictures come from the hall, which is not connected")
        if reply.status == 200:
            return etag_response(request, reply.body, media_type)
        return Response(reply.body, reply.status, media_type=JSON if reply.body else None)

    def require_pictures(board: int) -> None:
        require_board(view, board)
        if not view.documents.tournament.public_pictures:
            raise HTTPException(403, STAFF_ONLY)

    async def position_query(
        board: int, game: int, ply: int | None, after: str, scale: Scale | None
    ) -> tuple[str, str]:
        """The query that names a position to the main server, and the position's FEN."""
        record = require_advisable_ply(view, await require_advisable(view, board, game), ply)
        varied = require_variation(record, after)
        moves = " ".join(step.uci for step in varied.plies[len(record.plies) :])
        fields = {"ply": len(record.plies), "after": moves, "scale": scale}
        return urlencode({name: value for name, value in fields.items() if value not in ("", None)}), varied.fen

    @routes.get("/featured")
    async def featured() -> OnAir:
        """The board on air, why, and the desk's analysis. While the hall is away, this server chooses a board."""
        return await on_air.current()

    @routes.get("/boards/{board}/pictures/{key}.jpg", response_class=Response)
    async def picture(
        request: Request, board: int, key: Annotated[str, Path(pattern=r"^[0-9A-Za-z_-]{1,80}$")]
    ) -> Response:
        """The picture that a move or a status names, while the hall is connected."""
        require_pictures(board)
        return await fetched(request, f"/api/boards/{board}/pictures/{key}.jpg", JPEG, LONG_CACHE)

    @routes.get("/boards/{board}/camera.jpg", response_class=Response)
    async def camera_picture(request: Request, board: int) -> Response:
        """The board as the hall's public sees it, while the hall is connected."""
        require_pictures(board)
        return await fetched(request, f"/api/boards/{board}/camera.jpg", JPEG, SHORT_CACHE)

    @routes.get("/boards/{board}/games/{game}/advice", response_model=Advice)
    async def advice(
        request: Request,
        board: int,
        game: int,
        ply: PlyCount = None,
        after: VariationMoves = "",
        scale: Scale | None = None,
    ) -> Response:
        """Advice for the position after `ply` half-moves and the UCI moves in `after`, while the hall is connected."""
        query, fen = await position_query(board, game, ply, after, scale)
        is_exploring = bool(after) and not is_analysed(on_air.analysis, board, game, ply, after)
        path = f"/api/boards/{board}/games/{game}/advice?{query}"
        return await fetched(request, path, JSON, LONG_CACHE, fen, is_exploring=is_exploring)

    @routes.get("/boards/{board}/games/{game}/line", response_model=LikelyLine)
    async def likely_line(
        request: Request,
        board: int,
        game: int,
        rating: LineRating,
        ply: PlyCount = None,
        after: VariationMoves = "",
        scale: Scale | None = None,
    ) -> Response:
        """How two players of a rating might go on from a position, while the hall is connected."""
        query, fen = await position_query(board, game, ply, after, scale)
        path = f"/api/boards/{board}/games/{game}/line?{query}&rating={rating}"
        return await fetched(request, path, JSON, LONG_CACHE, fen, is_exploring=True)

    @routes.get("/boards/{board}/games/{game}/evaluations", response_model=list[Evaluation | None])
    async def evaluations(request: Request, board: int, game: int) -> Response:
        """An evaluation for the start, and one after each half-move, while the hall is connected."""
        fen = (await require_advisable(view, board, game)).record.fen
        return await fetched(request, f"/api/boards/{board}/games/{game}/evaluations", JSON, SHORT_CACHE, fen)

    return routes
