"""Events, rounds and the archive: many games at once."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterable
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import StreamingResponse
from pydantic import Field

from ...game.pgn import to_pgn
from ..documents import Tournament
from ..gallery import Gallery
from ..library import Search, find
from ..lichess.games import prepared
from ..messages import ArchivePage, EventView, Listing
from ..reports import Staff
from ..spreadsheet import csv_lines
from ..vantage import Vantage
from .callers import Anyone, AudienceOf
from .responses import PGN, download, found, fresh

GAMES_PER_PAGE = 50


class PagedSearch(Search):
    offset: int = Field(0, ge=0)


def event_routes(vantage_of: Callable[[Staff | None], Vantage]) -> APIRouter:
    routes = APIRouter(tags=["Archive"])

    @routes.get("/api/event")
    async def present_event(caller: Anyone) -> EventView:
        """The present event and its rounds."""
        return vantage_of(caller).event_view()

    @routes.get("/api/events")
    async def events(caller: Anyone) -> list[EventView]:
        """The latest first."""
        vantage = vantage_of(caller)
        return [vantage.event_view(each) for each in reversed(vantage.catalogue.all(Tournament))]

    return routes


def archive_routes(audience_of: AudienceOf) -> APIRouter:
    routes = APIRouter(tags=["Archive"])

    def search_as(caller: Staff | None, search: Search) -> AsyncIterator[Listing]:
        return find(audience_of(caller), search, real_names=caller is not None and caller.role != "commentator")

    async def all_found(caller: Staff | None, search: Search) -> list[Listing]:
        """The earliest first."""
        return sorted([game async for game in search_as(caller, search)], key=lambda game: game.started)

    @routes.get("/api/events/{event}.pgn", response_class=Response)
    async def event_pgn(caller: Anyone, event: int) -> Response:
        """An event's games in one file, by round and board."""
        found(audience_of(caller).catalogue.get(Tournament, event), "event")
        games = await all_found(caller, Search.model_validate({"event": event}))
        games.sort(key=lambda game: (game.sheet.round, game.board) if game.sheet.round else (0, 0))
        return _pgn_file(audience_of(caller), games, download(f"event-{event}.pgn"))

    @routes.get("/api/rounds/{round_id}.pgn", response_class=Response)
    async def round_pgn(request: Request, caller: Anyone, round_id: int) -> Response:
        """For Lichess to poll: a game for each pairing once the round is armed, with settled moves only."""
        audience = audience_of(caller)
        found(audience.round(round_id), "round")
        texts = await audience.round_pgns(round_id)
        ready = await asyncio.to_thread(lambda: [prepared(text).pgn.strip() + "\n" for text in texts])
        return fresh(request, "\n".join(ready).encode(), PGN)

    @routes.get("/api/archive")
    async def archive(caller: Anyone, search: Annotated[PagedSearch, Query()]) -> ArchivePage:
        """Fifty games, the latest first."""
        page, skipped = list[Listing](), 0
        async for game in search_as(caller, search):
            if (skipped := skipped + 1) > search.offset:
                if len(page) == GAMES_PER_PAGE:
                    return ArchivePage(games=tuple(page), more=True)
                page.append(game)
        return ArchivePage(games=tuple(page), more=False)

    @routes.get("/api/archive.pgn", response_class=Response)
    async def archive_pgn(caller: Anyone, search: Annotated[Search, Query()]) -> Response:
        """All the games found, in one file."""
        return _pgn_file(audience_of(caller), await all_found(caller, search), download("games.pgn"))

    @routes.get("/api/archive.csv", response_class=Response)
    async def archive_csv(caller: Anyone, search: Annotated[Search, Query()]) -> Response:
        """All the games found, a row each."""
        games = await all_found(caller, search)
        text = await asyncio.to_thread("".join, csv_lines(games))
        return Response(text, media_type="text/csv; charset=utf-8", headers=download("games.csv"))

    @routes.get("/games.pgn", response_class=Response)
    async def all_pgn(caller: Anyone) -> Response:
        """Every stored game that has a move, board by board."""
        games = [game for game in await all_found(caller, Search.model_validate({})) if game.plies]
        return _pgn_file(audience_of(caller), sorted(games, key=lambda game: (game.board, game.game)), {})

    return routes


def _pgn_file(audience: Gallery, games: Iterable[Listing], headers: dict[str, str]) -> Response:
    async def texts() -> AsyncIterator[str]:
        for listing in games:
            if game := await audience.game(listing.board, listing.game):
                yield await asyncio.to_thread(to_pgn, game.record, audience.sheets.tags(listing.board, game)) + "\n"

    return StreamingResponse(texts(), media_type=PGN, headers=headers)
