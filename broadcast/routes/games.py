"""Stored games and their pictures. The routes are not async, so the archive is read off the event loop."""

from collections.abc import Iterator
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Request, Response
from fastapi.responses import StreamingResponse

from ...game.record import Record
from ..archive import Archive, DatedRecord
from ..hub import Hub
from ..messages import GameSummary
from .responses import PGN, fresh, require_board

GAMES_PER_PAGE = 20


def game_routes(hub: Hub, archive: Archive) -> APIRouter:
    routes = APIRouter()

    def find(board: int, game: int) -> DatedRecord:
        require_board(hub, board)
        if not (1 <= game <= archive.last_game(board) and (found := archive.game(board, game))):
            raise HTTPException(404, f"board {board} has no game {game}")
        return found

    @routes.get("/api/boards/{board}/games")
    def games(board: int, before: Annotated[int | None, Query(ge=1)] = None) -> list[GameSummary]:
        """One page of a board's games, the latest first. `before` is the last game of the page before."""
        require_board(hub, board)
        newest = archive.last_game(board) if before is None else min(archive.last_game(board), before - 1)
        page = (archive.game(board, game) for game in range(newest, 0, -1)[:GAMES_PER_PAGE])
        return [_summary(dated) for dated in page if dated]

    @routes.get("/api/boards/{board}/games/{game}.pgn", response_class=Response)
    def game_pgn(request: Request, board: int, game: int) -> Response:
        return fresh(request, find(board, game).pgn(board).encode(), PGN)

    @routes.get("/api/boards/{board}/games/{game}")
    def game_record(board: int, game: int) -> Record:
        return find(board, game).record

    @routes.get("/games.pgn", response_class=Response)
    async def all_pgn() -> Response:
        """Every stored game that has a move, board by board."""

        def texts(boards: list[int]) -> Iterator[str]:
            for board in boards:
                for game in range(1, archive.last_game(board) + 1):
                    if (dated := archive.game(board, game)) and dated.record.plies:
                        yield dated.pgn(board) + "\n"

        return StreamingResponse(texts(list(hub.games())), media_type=PGN)

    @routes.get("/api/boards/{board}/pictures/{key}.jpg", response_class=Response)
    def picture(request: Request, board: int, key: str) -> Response:
        """The picture that a ply or a status names."""
        require_board(hub, board)
        if (jpeg := archive.picture(board, key)) is None:
            raise HTTPException(404, "there is no such picture")
        return fresh(request, jpeg, "image/jpeg")

    return routes


def _summary(dated: DatedRecord) -> GameSummary:
    record = dated.record
    return GameSummary(
        game=record.game, started=dated.started, plies=len(record.plies), status=record.status, result=record.result
    )
