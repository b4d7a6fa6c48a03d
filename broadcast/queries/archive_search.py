"""Searches the archive, and finds only what an audience may see."""

import asyncio
import math
import re
from collections.abc import AsyncIterator, Iterable
from dataclasses import replace
from datetime import date, datetime, time
from functools import partial
from typing import Annotated

from pydantic import BaseModel, Field

from ..live.archive_view import ArchiveView
from ..schemas.dates import first_day_of
from ..schemas.documents import MAX_TEXT, Pairing, Player
from ..schemas.messages import Listing
from ..schemas.stored_game import IndexQuery, IndexRow, RecordSummary
from ..slices import in_slices
from ..tournament.document_cache import ClockStep
from ..tournament.game_headers import GameHeaders, own_tags_of, search_finds, seats_of
from ..tournament.players.names import matches_search

BATCH_SIZE = 64
"""How many games are read and checked in one step of the pacer."""
MAX_LOOKED_UP = 1000
"""If a search by round, player or date leaves more games than this, the whole index is scanned instead."""

Day = Annotated[date, Field(ge=date(1971, 1, 1), le=date(2999, 1, 1))]

_ECO_PREFIX = re.compile(r"[A-Ea-e]\d{0,2}")


class ArchiveSearch(BaseModel):
    """The filters of a search, as a request's query gives them."""

    player: str = Field("", max_length=MAX_TEXT, description="Words of either player's name, or a FIDE id.")
    opening: str = Field("", max_length=MAX_TEXT, description="Words of the opening's name, or its ECO code's start.")
    since: Day | None = Field(None, alias="from", description="The first day, in the server's time zone.")
    until: Day | None = Field(None, alias="to", description="The last day.")
    event: int | None = Field(None, description="An event's id.")
    round: int | None = Field(None, description="A round's id.")

    def span(self) -> tuple[float, float]:
        """Return the start of the first day and the end of the last, in Unix time."""
        start = 0.0 if self.since is None else datetime.combine(self.since, time.min).timestamp()
        end = math.inf if self.until is None else datetime.combine(self.until, time.max).timestamp()
        return start, end

    def has_day(self, day: date | None) -> bool:
        """Whether a day is one of those that are wanted. An unknown day is, only if any day will do."""
        if day is None:
            return self.since is None and self.until is None
        return (self.since or day) <= day <= (self.until or day)


def listing_of(headers: GameHeaders, row: IndexRow) -> Listing:
    """Add the players, the event and the date to a row of the index."""
    sheet = headers.sheet(headers.pairing(row.board, row.game), row.started)
    started = headers.date_of(row.started)
    return Listing(board=row.board, game=row.game, started=started, sheet=sheet, **dict(row.summary))


async def find_games(
    view: ArchiveView, search: ArchiveSearch, *, real_names: bool = False, for_export: bool = False
) -> AsyncIterator[list[Listing]]:
    """Yield the matching games that have a move or a result, in batches that are read on demand.

    The latest games come first. An export gets the earliest first, and gives way to other requests.
    Without `real_names`, an aliased player is not found by their real name.
    """
    scan = _IndexScan(view, search, real_names)
    page = await view.pacer.run(partial(scan.first_page, oldest_first=for_export), background=for_export)
    while page is not None:
        listings, page = await view.pacer.run(partial(scan.read, page), background=for_export)
        if listings:
            yield listings


def _games_if_few(pairings: Iterable[Pairing]) -> set[tuple[int, int]] | None:
    """Return the pairings' games, or None as soon as they turn out too many to be looked up."""
    games: set[tuple[int, int]] = set()
    for pairing in pairings:
        if pairing.game:
            games.add((pairing.board, pairing.game))
        if len(games) > MAX_LOOKED_UP:
            return None
    return games


class _IndexScan:
    """One search's pass through the index, a page at a time."""

    def __init__(self, view: ArchiveView, search: ArchiveSearch, real_names: bool) -> None:
        self._view = view
        self._headers = view.game_headers
        self._search = search
        self._real_names = real_names
        self._players: set[int] | None = None
        """The players whom a search by player may find, before each event's settings are applied."""

    async def first_page(self, *, oldest_first: bool) -> IndexQuery:
        if self._search.player.strip():
            self._players = await self._find_players()
        start, end = await self._span()
        return IndexQuery(start, end, BATCH_SIZE, oldest_first, self._candidates())

    async def read(self, page: IndexQuery) -> tuple[list[Listing], IndexQuery | None]:
        """Return the games found on a page of the index, and the next page if there may be one."""
        rows = await asyncio.to_thread(self._view.archive.page, page)
        listings: list[Listing] = []
        for row in filter(self._matches_headers, rows):
            visible = await self._as_audience_sees(row)
            if visible is not None and self._matches_moves(visible.summary):
                listings.append(listing_of(self._headers, visible))

        if len(rows) < page.size:
            return listings, None
        return listings, replace(page, after=rows[-1])

    async def _span(self) -> tuple[float, float]:
        """Return a span of the log's clock in which every game of the days that are wanted was stored."""
        if self._search.has_day(None):
            return 0.0, math.inf

        # A game with a date of its own may have been stored on any day.
        index = self._headers.by_own_date
        dates = [text async for text in in_slices(index.keys()) if self._search.has_day(first_day_of(text))]
        games = _games_if_few(pairing for text in dates for pairing in index.get(text))
        if games is None:
            return 0.0, math.inf

        # The span must allow for every step of the system clock.
        offsets = [0.0, *(step.offset for step in self._view.documents.all(ClockStep))]
        first_date, last_date = self._search.span()
        start = first_date - max(offsets)
        end = last_date - min(offsets)
        for row in await asyncio.to_thread(self._view.archive.page, IndexQuery(0, math.inf, len(games), games=games)):
            start = min(start, row.started)
            end = max(end, row.started + 1)
        return start, end

    async def _find_players(self) -> set[int]:
        players = in_slices(self._view.documents.all(Player))
        finds = partial(search_finds, search=self._search.player, real_names=self._real_names, short=False)
        return {player.id async for player in players if finds(player)}

    def _candidates(self) -> set[tuple[int, int]] | None:
        """Return the games that a search by round or player can find. None if the index must be scanned."""
        if self._search.round is not None:
            return _games_if_few(self._headers.pairings(self._search.round))
        if self._players is not None:
            return _games_if_few(pairing for player in self._players for pairing in self._headers.by_player.get(player))
        return None

    def _is_candidate(self, pairing: Pairing | None) -> bool:
        if pairing is None:
            return self._search.round is None and self._players is None
        if self._search.round not in (None, pairing.round):
            return False
        return self._players is None or any(seat.player in self._players for seat in seats_of([pairing]))

    def _matches_headers(self, row: IndexRow) -> bool:
        headers = self._headers
        search = self._search
        pairing = headers.pairing(row.board, row.game)
        if not self._is_candidate(pairing):
            return False

        own_date = own_tags_of(pairing).date
        day = date.fromtimestamp(headers.date_of(row.started)) if own_date is None else first_day_of(own_date)
        if not search.has_day(day):
            return False
        if search.event is not None and not headers.is_in_event(pairing, row.started, search.event):
            return False
        if search.player.strip():
            return headers.has_player(pairing, row.started, search.player, real_names=self._real_names)
        return True

    def _matches_moves(self, summary: RecordSummary) -> bool:
        if not summary.plies and summary.status != "finished":
            return False

        wanted = self._search.opening.strip()
        if not wanted:
            return True
        if summary.opening is None:
            return False
        if _ECO_PREFIX.fullmatch(wanted):
            return summary.opening.eco.startswith(wanted.upper())
        return matches_search(summary.opening.name, wanted)

    async def _as_audience_sees(self, row: IndexRow) -> IndexRow | None:
        """Return a row without what the delay still hides, since the index is ahead of the audience."""
        if row.seq <= self._view.seq(row.board):
            return row

        game = await self._view.game(row.board, row.game)
        if game is None:
            return None
        return replace(row, summary=RecordSummary.of(game.record))
