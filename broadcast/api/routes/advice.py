"""Routes for suggestions and evaluations on request: for a game's positions, or for any position."""

from typing import Annotated, Protocol

import chess
from fastapi import APIRouter, HTTPException, Query

from ....game.advice import HIGHEST_RATING, LOWEST_RATING, Advice, Answer, Evaluation, LikelyLine, Scale
from ....game.errors import BoardcastError
from ....game.fen import parse_fen
from ....game.record import Record
from ...commentary.desk import Desk, is_analysed
from ...commentary.variation import with_variation
from ...live.archive_view import ArchiveView
from ...schemas.messages import Sheet
from ...schemas.staff import Staff
from ...schemas.stored_game import DatedRecord
from ...tournament.rounds import Rounds
from ..context import Audiences
from .auth import Anyone
from .responses import require_game, require_ply

PlyCount = Annotated[int | None, Query(ge=0)]
VariationMoves = Annotated[str, Query(max_length=2000)]
"""UCI moves, separated by spaces."""
LineRating = Annotated[int, Query(ge=LOWEST_RATING, le=HIGHEST_RATING, multiple_of=100)]


class AdviceBusy(Exception):
    """Too many requests for advice are waiting already."""


class AdviceProvider(Protocol):
    """Computes advice on request, after that for live boards. The coroutines raise AdviceBusy if the queue is full."""

    async def advice(self, record: Record, sheet: Sheet, scale: Scale | None, *, is_staff: bool) -> Advice: ...

    async def variation_advice(
        self, record: Record, sheet: Sheet, scale: Scale | None, *, is_staff: bool
    ) -> Advice: ...

    async def likely_line(self, record: Record, rating: int, scale: Scale, *, is_staff: bool) -> LikelyLine: ...

    async def suggest(self, board: chess.Board, rating: int, scale: Scale, model: str | None) -> Answer: ...

    def evaluations(self, record: Record) -> list[Evaluation | None]:
        """The known evaluation of each position of a game. The missing ones are computed when there is time."""
        ...


async def require_advisable(audience: ArchiveView, board: int, game: int) -> DatedRecord:
    """A game whose advice this audience may see. Raises 404 or 403."""
    dated = await require_game(audience, board, game)
    if audience.hub.is_embargoed(board, dated):
        raise HTTPException(403, "for fair play, this game's suggestions and evaluations are shown once it has ended")
    return dated


def require_advisable_ply(audience: ArchiveView, game: DatedRecord, ply: int | None) -> Record:
    """The game after so many plies, by default all. Raises 403 if a game in play has reached that position."""
    record = require_ply(game, ply)
    if len(record.plies) in audience.hub.in_play.barred_plies(record, audience.delay):
        raise HTTPException(403, "a game that is being played has followed this one, so this position's advice waits")
    return record


def require_variation(record: Record, after: str) -> Record:
    """A record that goes on with the UCI moves in `after`. Raises 422."""
    try:
        return with_variation(record, after.split())
    except BoardcastError as error:
        raise HTTPException(422, f"after: {error}") from error


def advice_routes(audiences: Audiences, rounds: Rounds, provider: AdviceProvider, public_desk: Desk) -> APIRouter:
    routes = APIRouter(tags=["Suggestions"])

    async def advisable(caller: Staff | None, board: int, game: int) -> DatedRecord:
        dated = await require_advisable(audiences.of(caller), board, game)
        if dated.record.aside and caller and caller.role == "overlay":
            raise HTTPException(403, "overlays do not show warm-ups")
        return dated

    def could_help_a_player() -> bool:
        """Whether the public must not get advice on any position that it likes."""
        event = audiences.public.event_view()
        is_armed = any(round_.state == "armed" for round_ in event.rounds)
        return is_armed or rounds.is_live() or event.withhold_advice

    def require_token_during_rounds(caller: Staff | None) -> None:
        if caller is None and could_help_a_player():
            detail = "while games are in play, this needs a staff token"
            raise HTTPException(401, detail, {"WWW-Authenticate": "Bearer"})

    async def advisable_position(
        caller: Staff | None, board: int, game: int, ply: int | None, after: str
    ) -> tuple[Record, Sheet]:
        """A game up to `ply` followed by a variation, if the caller may have its advice. Raises 403, 404 or 422."""
        audience = audiences.of(caller)
        dated = await advisable(caller, board, game)
        record = require_variation(require_advisable_ply(audience, dated, ply), after)
        if after and caller is None:  # A variation from any game can reach a player's position.
            settings = audience.documents.tournament
            is_open = settings.live_advice and not settings.withhold_advice
            is_on_air = is_analysed(public_desk.mirrored_analysis(), board, game, ply, after)
            if not is_open and not is_on_air and could_help_a_player():
                raise HTTPException(403, "for fair play, your own moves get no advice while games are in play")
        return record, audience.game_headers.sheet_of(board, dated)

    @routes.get("/api/boards/{board}/games/{game}/advice")
    async def advice(
        caller: Anyone,
        board: int,
        game: int,
        ply: PlyCount = None,
        after: VariationMoves = "",
        scale: Scale | None = None,
    ) -> Advice:
        """Advice for the position after `ply` half-moves, followed by the UCI moves in `after`.

        By default it is for the latest position, on the event's rating scale.
        """
        after = after.strip()
        record, sheet = await advisable_position(caller, board, game, ply, after)
        if after:
            is_for_desk = caller is not None or is_analysed(public_desk.mirrored_analysis(), board, game, ply, after)
            answer = await provider.variation_advice(record, sheet, scale, is_staff=is_for_desk)
        else:
            answer = await provider.advice(record, sheet, scale, is_staff=caller is not None)
        # The answer may have waited its turn while a round was armed, or the game was resumed.
        await advisable_position(caller, board, game, ply, after)
        return answer

    @routes.get("/api/boards/{board}/games/{game}/line")
    async def likely_line(
        caller: Anyone,
        board: int,
        game: int,
        rating: LineRating,
        ply: PlyCount = None,
        after: VariationMoves = "",
        scale: Scale | None = None,
    ) -> LikelyLine:
        """How two players of a rating might go on from a position, which is given as for `advice`."""
        record, sheet = await advisable_position(caller, board, game, ply, after)
        line = await provider.likely_line(record, rating, scale or sheet.rating_scale, is_staff=caller is not None)
        await advisable_position(caller, board, game, ply, after)
        return line

    @routes.get("/api/boards/{board}/games/{game}/evaluations")
    async def evaluations(caller: Anyone, board: int, game: int) -> list[Evaluation | None]:
        """An evaluation for the start, and one after each half-move.

        A null is still being computed, or is withheld because a game in play has the same position.
        """
        audience = audiences.of(caller)
        record = (await advisable(caller, board, game)).record
        barred = audience.hub.in_play.barred_plies(record, audience.delay)
        known = provider.evaluations(record)
        return [None if count in barred else evaluation for count, evaluation in enumerate(known)]

    @routes.get("/api/suggest")
    async def suggest(
        caller: Anyone,
        fen: Annotated[str, Query(max_length=200)],
        elo: Annotated[int, Query(ge=LOWEST_RATING, le=HIGHEST_RATING)] = 1500,
        scale: Scale = "online",
        model: Annotated[str | None, Query(max_length=40)] = None,
    ) -> Answer:
        """What a player of a rating would play in any position, as `boardcast suggest --json` gives it.

        It could be used to cheat, so it needs a staff token while a round is armed or live,
        or the event withholds advice.
        """
        require_token_during_rounds(caller)
        try:
            answer = await provider.suggest(parse_fen(fen), elo, scale, model)
        except BoardcastError as error:
            raise HTTPException(422, str(error)) from error
        require_token_during_rounds(caller)
        return answer

    return routes
