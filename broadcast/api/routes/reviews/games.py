"""Routes for a finished game's review: as JSON, as annotated PGN and as a page."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Query, Request, Response
from fastapi.responses import JSONResponse

from .....game.advice import HIGHEST_RATING, LOWEST_RATING, Scale
from .....game.record import Record
from .....game.review.analysis import analysis_key
from .....game.review.report import Review
from ....live.archive_view import ArchiveView
from ....publishing.game_page import GamePage, ReviewedGame
from ....schemas.reviews import AnalysisState
from ....schemas.stored_game import DatedRecord
from ..auth import Anyone, ArchiveViewOf
from ..responses import PGN, download_headers, etag_response, require_game

JSON = "application/json"
UNDER_WAY: dict[int | str, dict[str, Any]] = {202: {"model": AnalysisState, "description": "Not ready: ask again"}}

Elo = Annotated[
    int | None,
    Query(ge=LOWEST_RATING, le=HIGHEST_RATING, description="The rating to choose turning points for, for both sides."),
]
AnalysisRequester = Callable[[int, Record, Scale], Awaitable[AnalysisState]]
"""Takes a board, one of its games and the rating scale. Gives the analysis, or has it made and says how far it is."""


async def require_reviewable_game(audience: ArchiveView, board: int, game: int) -> DatedRecord:
    """A game whose review this audience may see. Raises 404 or 403."""
    dated = await require_game(audience, board, game)
    if dated.record.status != "finished":
        raise HTTPException(403, "a game is reviewed once it has its result")
    if audience.hub.in_play.barred_plies(dated.record, audience.delay):
        raise HTTPException(403, "a game that is being played has followed this one, so this review waits")
    return dated


def review_routes(audience_of: ArchiveViewOf, request_analysis: AnalysisRequester) -> APIRouter:
    routes = APIRouter(prefix="/api/boards/{board}/games/{game}", tags=["Reviews"])

    async def state_of(audience: ArchiveView, board: int, game: int) -> tuple[DatedRecord, AnalysisState]:
        dated = await require_reviewable_game(audience, board, game)
        scale = audience.game_headers.sheet_of(board, dated).rating_scale
        state = await request_analysis(board, dated.record, scale)

        # Meanwhile the game may have been corrected or resumed, or another may have reached one of its positions.
        latest = await require_reviewable_game(audience, board, game)
        if state.analysis is not None and state.analysis.key != analysis_key(latest.record, scale):
            return latest, AnalysisState(progress=0)
        return latest, state

    async def respond(
        request: Request,
        audience: ArchiveView,
        place: tuple[int, int],
        elo: int | None,
        media_type: str,
        write: Callable[[ReviewedGame, str], str],
        headers: dict[str, str] | None = None,
    ) -> Response:
        """Answer with what `write` makes of the reviewed game and its round, or with 202 until there is one."""
        board, game = place
        dated, state = await state_of(audience, board, game)
        if state.analysis is None:
            return JSONResponse(state.model_dump(), 202, {"Retry-After": "1", "Cache-Control": "no-store"})

        tags = audience.game_headers.tags(board, dated)
        round_number = str(audience.game_headers.sheet_of(board, dated).round or "")
        analysis = state.analysis

        def content() -> bytes:
            return write(ReviewedGame.of(dated.record, tags, analysis, elo), round_number).encode()

        body = await audience.pacer.run(partial(asyncio.to_thread, content), background=True)
        return etag_response(request, body, media_type, headers)

    @routes.get("/analysis")
    async def analysis(caller: Anyone, board: int, game: int) -> AnalysisState:
        """Has a finished game analysed, and says how far that is. The analysis is the same for all ratings."""
        _, state = await state_of(audience_of(caller), board, game)
        return state

    @routes.get("/review", response_model=Review, responses=UNDER_WAY)
    async def review(request: Request, caller: Anyone, board: int, game: int, elo: Elo = None) -> Response:
        """A finished game's marks, accuracy and turning points."""
        return await respond(
            request, audience_of(caller), (board, game), elo, JSON, lambda game, _: game.review.model_dump_json()
        )

    @routes.get("/review.pgn", response_class=Response, responses=UNDER_WAY)
    async def review_pgn(request: Request, caller: Anyone, board: int, game: int, elo: Elo = None) -> Response:
        """A finished game as annotated PGN."""
        return await respond(request, audience_of(caller), (board, game), elo, PGN, lambda game, _: game.pgn())

    @routes.get("/review.html", response_class=Response, responses=UNDER_WAY)
    async def review_html(
        request: Request, caller: Anyone, board: int, game: int, elo: Elo = None, fragment: bool = False
    ) -> Response:
        """A finished game's review as a page that stands alone. With `fragment`, only the page's content."""

        def write(reviewed: ReviewedGame, round_number: str) -> str:
            page = GamePage(reviewed.record, reviewed.tags, reviewed.review, round_number)
            return page.fragment() if fragment else page.standalone()

        headers = download_headers(f"board{board}-game{game}.html")
        return await respond(request, audience_of(caller), (board, game), elo, "text/html", write, headers)

    return routes
