"""Routes for an event's standings, its players' scores, and its report for FIDE."""

import asyncio
from datetime import date
from functools import cache
from typing import Annotated, NamedTuple

from fastapi import APIRouter, HTTPException, Query, Request, Response

from .....game.errors import BoardcastError
from .....game.events import GameStarted, StatusChanged
from ....live.archive_view import ArchiveView
from ....live.hub_events import ArchiveChanged, EventShown, HubEvent, Refreshed
from ....schemas.commentary import EventScore, PlayerScores
from ....schemas.documents import Tournament
from ....schemas.requests import MAX_ROUND
from ....schemas.standings import Standings
from ....standings.crosstable import CrosstableReader
from ....standings.table import standings_of
from ....standings.trf_writer import write_trf
from ....tournament.assignment.invariants import player_ids
from ...response_cache import ResponseCache
from ..auth import Anyone, AnyStaff, ArchiveViewOf
from ..responses import download_headers, etag_response, or_404, require_game

CACHE_SECONDS = 10.0
"""A result or a change of names clears the cache at once. This is for the rest, such as a link to a game just begun."""


class _CachedStandings(NamedTuple):
    standings: Standings
    json: bytes


class StandingsCache:
    """One audience's standings, worked out once for all who ask."""

    def __init__(self, view: ArchiveView) -> None:
        self.reader = CrosstableReader(view)
        self._view = view
        self._cache = ResponseCache[_CachedStandings](lambda cached: len(cached.json))
        view.hub.subscribe(self._on_hub_event)
        view.documents.watch(lambda _: self._cache.clear())

    async def get(self, event: int, last_round: int | None = None) -> _CachedStandings:
        """Raises 404 if there is no such event."""
        tournament = or_404(self._view.documents.get(Tournament, event), "event")

        async def work_out() -> tuple[_CachedStandings, float]:
            crosstable = await self.reader.read(tournament)
            standings = await self._view.pacer.run(
                lambda: asyncio.to_thread(standings_of, crosstable, last_round), background=True
            )
            return _CachedStandings(standings, standings.model_dump_json().encode()), CACHE_SECONDS

        return await self._cache.get((event, last_round), work_out)

    def _on_hub_event(self, change: HubEvent) -> None:
        shown = change.shown if isinstance(change, EventShown) else None
        may_change_result = shown is not None and isinstance(shown[0], StatusChanged | GameStarted)
        if may_change_result or isinstance(change, ArchiveChanged | Refreshed):
            self._cache.clear()


def standings_routes(audience_of: ArchiveViewOf) -> APIRouter:
    routes = APIRouter(prefix="/api", tags=["Standings"])
    cache_of = cache(StandingsCache)

    @routes.get("/events/{event}/standings", response_model=Standings)
    async def standings(
        request: Request,
        caller: Anyone,
        event: int,
        last_round: Annotated[int | None, Query(alias="round", ge=1, le=MAX_ROUND)] = None,
    ) -> Response:
        """An event's table with tie-breaks, and every round's results. With `round`, the table after that round."""
        cached = await cache_of(audience_of(caller)).get(event, last_round)
        return etag_response(request, cached.json, "application/json")

    @routes.get("/events/{event}.trf", response_class=Response)
    async def event_trf(staff: AnyStaff, event: int) -> Response:
        """An event's players and results as FIDE's tournament report file, TRF16."""
        view = audience_of(staff)
        crosstable = await cache_of(view).reader.read(or_404(view.documents.get(Tournament, event), "event"))
        dates = {
            round_.number: date.fromtimestamp(view.documents.date_of(round_.started))
            for round_ in view.game_headers.rounds(event)
            if round_.started is not None
        }
        try:
            text = await asyncio.to_thread(write_trf, crosstable, dates)
        except BoardcastError as error:
            raise HTTPException(409, str(error)) from error
        return Response(text, media_type="text/plain", headers=download_headers(f"event-{event}.trf"))

    @routes.get("/boards/{board}/games/{game}/scores")
    async def scores(caller: Anyone, board: int, game: int) -> PlayerScores:
        """The points that the game's players have in its event's standings."""
        view = audience_of(caller)
        await require_game(view, board, game)
        pairing = view.game_headers.pairing(board, game)
        round_ = view.game_headers.round_of(pairing)
        if round_ is None:
            return PlayerScores()

        cached = await cache_of(view).get(round_.tournament)
        by_id = {row.id: EventScore(points=row.points, games=row.games) for row in cached.standings.players}
        white, black = (None if player is None else by_id.get(player) for player in player_ids(pairing))
        return PlayerScores(white=white, black=black)

    return routes
