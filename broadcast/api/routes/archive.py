"""Routes for events, rounds and the archive, which give many games at once."""

import base64
from collections.abc import AsyncIterator, Sequence
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import StreamingResponse
from pydantic import Field

from ...lichess.games import adapt_for_lichess
from ...live.archive_view import ArchiveView
from ...queries.archive_search import ArchiveSearch, find_games
from ...queries.exports import GameKeyBatches, ListingBatches, csv_file, in_found_order, pgn_file, sorted_by
from ...schemas.documents import EventLogo, Pairing, Tournament
from ...schemas.messages import ArchivePage, EventView, Listing
from ...schemas.staff import Staff
from ...slices import in_slices
from .auth import Anyone, ArchiveViewOf, ViewOf
from .responses import PGN, download_headers, etag_response, or_404

PAIRINGS_PER_STEP = 4
GAMES_PER_PAGE = 50


class PagedSearch(ArchiveSearch):
    """A search, and how many of its results to skip."""

    offset: int = Field(0, ge=0)


def event_routes(view_of: ViewOf) -> APIRouter:
    routes = APIRouter(tags=["Archive"])

    @routes.get("/api/event")
    async def present_event(caller: Anyone) -> EventView:
        """The current event and its rounds."""
        return view_of(caller).event_view()

    @routes.get("/api/events")
    async def events(caller: Anyone) -> list[EventView]:
        """Every event, the latest first."""
        view = view_of(caller)
        return [view.event_view(event) async for event in in_slices(reversed(view.documents.all(Tournament)))]

    @routes.get("/api/events/{event}/logo.png", response_class=Response)
    async def event_logo(request: Request, caller: Anyone, event: int) -> Response:
        """An event's logo."""
        logo = or_404(view_of(caller).documents.get(EventLogo, event), "logo")
        return etag_response(request, base64.b64decode(logo.png), "image/png")

    return routes


def archive_routes(audience_of: ArchiveViewOf) -> APIRouter:
    routes = APIRouter(tags=["Archive"])

    def search_as(caller: Staff | None, search: ArchiveSearch, *, for_export: bool = False) -> ListingBatches:
        real_names = caller is not None and caller.role != "commentator"
        return find_games(audience_of(caller), search, real_names=real_names, for_export=for_export)

    def pgn_response(caller: Staff | None, games: GameKeyBatches, headers: dict[str, str]) -> Response:
        return StreamingResponse(pgn_file(audience_of(caller), games), media_type=PGN, headers=headers)

    @routes.get("/api/events/{event}.pgn", response_class=Response)
    async def event_pgn(caller: Anyone, event: int) -> Response:
        """An event's games in one file, by round and board."""
        or_404(audience_of(caller).documents.get(Tournament, event), "event")
        games = search_as(caller, ArchiveSearch.model_validate({"event": event}), for_export=True)
        return pgn_response(caller, sorted_by(_round_and_board, games), download_headers(f"event-{event}.pgn"))

    @routes.get("/api/rounds/{round_id}.pgn", response_class=Response)
    async def round_pgn(request: Request, caller: Anyone, round_id: int) -> Response:
        """For Lichess to poll: a game for each pairing once the round is armed, with settled moves only."""
        audience = audience_of(caller)
        or_404(audience.round(round_id), "round")
        pairings = audience.game_headers.pairings(round_id)
        texts = list[str]()
        for first in range(0, len(pairings), PAIRINGS_PER_STEP):
            batch = pairings[first : first + PAIRINGS_PER_STEP]
            texts += await audience.pacer.run(partial(_for_lichess, audience, batch))
        return etag_response(request, "\n".join(texts).encode(), PGN)

    @routes.get("/api/archive")
    async def archive(caller: Anyone, search: Annotated[PagedSearch, Query()]) -> ArchivePage:
        """Searches the archive. Gives fifty games, the latest first."""
        page = list[Listing]()
        to_skip = search.offset
        async for batch in search_as(caller, search):
            page += batch[to_skip:]
            to_skip = max(to_skip - len(batch), 0)
            if len(page) > GAMES_PER_PAGE:
                break
        return ArchivePage(games=tuple(page[:GAMES_PER_PAGE]), more=len(page) > GAMES_PER_PAGE)

    @routes.get("/api/archive.pgn", response_class=Response)
    async def archive_pgn(caller: Anyone, search: Annotated[ArchiveSearch, Query()]) -> Response:
        """All the games that a search finds, in one PGN file."""
        return pgn_response(
            caller, in_found_order(search_as(caller, search, for_export=True)), download_headers("games.pgn")
        )

    @routes.get("/api/archive.csv", response_class=Response)
    async def archive_csv(caller: Anyone, search: Annotated[ArchiveSearch, Query()]) -> Response:
        """All the games that a search finds, one row for each."""
        lines = csv_file(search_as(caller, search, for_export=True))
        return StreamingResponse(lines, media_type="text/csv; charset=utf-8", headers=download_headers("games.csv"))

    @routes.get("/games.pgn", response_class=Response)
    async def all_pgn(caller: Anyone) -> Response:
        """Every stored game that has a move, board by board."""
        games = _with_moves(search_as(caller, ArchiveSearch.model_validate({}), for_export=True))
        return pgn_response(caller, sorted_by(lambda game: (game.board, game.game), games), {})

    return routes


def _round_and_board(game: Listing) -> tuple[int, int]:
    return (game.sheet.round, game.board) if game.sheet.round else (0, 0)


async def _with_moves(games: ListingBatches) -> AsyncIterator[list[Listing]]:
    async for batch in games:
        yield [game for game in batch if game.plies]


async def _for_lichess(audience: ArchiveView, pairings: Sequence[Pairing]) -> list[str]:
    return [adapt_for_lichess(await audience.pairing_pgn(pairing)).pgn.strip() + "\n" for pairing in pairings]
