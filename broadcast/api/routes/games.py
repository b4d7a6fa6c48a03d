"""Routes for a board's games, one at a time."""

import asyncio
from functools import partial
from typing import Annotated

import chess
from fastapi import APIRouter, HTTPException, Query, Request, Response

from ....game.record import Record
from ...schemas.messages import GameSummary, GameView, LegalMove
from ...schemas.stored_game import DatedRecord
from .auth import Anyone, ArchiveViewOf
from .responses import PGN, etag_response, require_board, require_game, require_ply

GAMES_PER_PAGE = 20


def game_routes(audience_of: ArchiveViewOf) -> APIRouter:
    routes = APIRouter(prefix="/api/boards/{board}/games", tags=["Games"])

    @routes.get("")
    async def games(caller: Anyone, board: int, before: Annotated[int | None, Query(ge=1)] = None) -> list[GameSummary]:
        """One page of a board's games, the latest first. `before` is the last game of the page before."""
        audience = audience_of(caller)
        require_board(audience, board)
        newest = await asyncio.to_thread(audience.archive.last_game, board)
        if before is not None:
            newest = min(newest, before - 1)

        page: list[GameSummary] = []
        for game in range(newest, 0, -1):
            dated = await audience.pacer.run(partial(audience.game, board, game))
            if dated:
                page.append(_summary(dated, audience.documents.date_of(dated.started)))
            if len(page) == GAMES_PER_PAGE:
                break
        return page

    @routes.get("/{game}.pgn", response_class=Response)
    async def game_pgn(request: Request, caller: Anyone, board: int, game: int) -> Response:
        """A game's PGN, including moves that are not settled yet."""
        audience = audience_of(caller)
        dated = await require_game(audience, board, game)
        return etag_response(request, audience.game_headers.pgn(board, dated).encode(), PGN)

    @routes.get("/{game}")
    async def game_record(caller: Anyone, board: int, game: int) -> Record:
        """A game's moves, status and notices."""
        return (await require_game(audience_of(caller), board, game)).record

    @routes.get("/{game}/view")
    async def game_view(caller: Anyone, board: int, game: int) -> GameView:
        """A record with its players, opening and clocks."""
        audience = audience_of(caller)
        dated = await require_game(audience, board, game)
        standing = dict(audience.standing(board, dated))
        return GameView(board=board, started=audience.documents.date_of(dated.started), record=dated.record, **standing)

    @routes.get("/{game}/legal")
    async def legal_moves(
        caller: Anyone,
        board: int,
        game: int,
        ply: Annotated[int | None, Query(ge=0)] = None,
        after: Annotated[str, Query(max_length=2000)] = "",
        from_start: bool = False,
    ) -> list[LegalMove]:
        """The moves that can be played after `ply` half-moves, followed by the UCI moves in `after`.

        With `from_start`, those follow the usual starting position instead.
        """
        record = require_ply(await require_game(audience_of(caller), board, game), ply)
        position = chess.Board() if from_start else record.board_before(len(record.plies))
        try:
            for uci in after.split():
                position.push_uci(uci)
        except ValueError as error:
            raise HTTPException(422, "after: those moves cannot be played") from error

        legal: list[LegalMove] = []
        for move in list(position.legal_moves):
            legal.append(LegalMove(uci=move.uci(), san=position.san_and_push(move), fen=position.fen()))
            position.pop()
        return legal

    return routes


def _summary(dated: DatedRecord, started: float) -> GameSummary:
    record = dated.record
    return GameSummary(
        game=record.game, started=started, plies=len(record.plies), status=record.status, result=record.result
    )
