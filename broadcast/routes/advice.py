"""Suggestions and evaluations on request: for a game's positions, or for any position."""

from typing import Annotated, Protocol

import chess
from fastapi import APIRouter, HTTPException, Query

from ...game.advice import HIGHEST_RATING, LOWEST_RATING, Advice, Answer, Evaluation, Scale
from ...game.errors import BoardcastError
from ...game.fen import parse_fen
from ...game.record import Record
from ..archive import DatedRecord
from ..messages import Sheet
from ..reports import Staff
from ..studio import Studio
from .callers import Anyone
from .responses import require_advisable, require_ply


class Busy(Exception):
    """Too many questions wait already."""


class Adviser(Protocol):
    """Live boards come first. The coroutines raise Busy rather than queue without end."""

    async def advice(self, record: Record, sheet: Sheet, scale: Scale | None) -> Advice: ...

    async def suggest(self, board: chess.Board, rating: int, scale: Scale, model: str | None) -> Answer: ...

    def evaluations(self, record: Record) -> list[Evaluation | None]:
        """Those known, for each position of a game. The others are worked out when there is time."""
        ...


def advice_routes(studio: Studio, adviser: Adviser) -> APIRouter:
    routes = APIRouter(tags=["Suggestions"])

    async def advisable(caller: Staff | None, board: int, game: int) -> DatedRecord:
        return await require_advisable(studio.audiences.of(caller), board, game)

    @routes.get("/api/boards/{board}/games/{game}/advice")
    async def advice(
        caller: Anyone,
        board: int,
        game: int,
        ply: Annotated[int | None, Query(ge=0)] = None,
        scale: Scale | None = None,
    ) -> Advice:
        """For the position after so many plies; by default the latest, on the event's rating scale."""
        dated = await advisable(caller, board, game)
        return await adviser.advice(require_ply(dated, ply), studio.audiences.sheets.sheet_of(board, dated), scale)

    @routes.get("/api/boards/{board}/games/{game}/evaluations")
    async def evaluations(caller: Anyone, board: int, game: int) -> list[Evaluation | None]:
        """One for the start, and one after each ply. A null is being worked out: ask again."""
        return adviser.evaluations((await advisable(caller, board, game)).record)

    @routes.get("/api/suggest")
    async def suggest(
        caller: Anyone,
        fen: Annotated[str, Query(max_length=200)],
        elo: Annotated[int, Query(ge=LOWEST_RATING, le=HIGHEST_RATING)] = 1500,
        scale: Scale = "online",
        model: Annotated[str | None, Query(max_length=40)] = None,
    ) -> Answer:
        """What a player of a rating would play in any position, as `boardcast suggest --json` gives it.

        It is a way to cheat, so it needs a staff token while a round is live, or the event withholds suggestions.
        """
        if caller is None and (studio.rounds.is_live() or studio.registry.tournament.withhold_advice):
            raise HTTPException(
                401, "while games are in play, this needs a staff token", {"WWW-Authenticate": "Bearer"}
            )
        try:
            return await adviser.suggest(parse_fen(fen), elo, scale, model)
        except BoardcastError as error:
            raise HTTPException(422, str(error)) from error

    return routes
