"""Searches the archive, and finds only what an audience may see."""

import asyncio
import math
import re
from collections.abc import AsyncIterator
from dataclasses import replace
from datetime import date, datetime, time
from functools import partial
from typing import Annotated

from pydantic import BaseModel, Field

from ..live.archive_view import ArchiveView
from ..schemas.dates import first_day_of
from ..schemas.documents import MAX_TEXT, Pairing
from ..schemas.messages import Listing
from ..schemas.stored_game import IndexQuery, IndexRow, RecordSummary
from ..tournament.document_cache import ClockStep
from ..tournament.game_headers import GameHeaders, own_tags_of
from ..tournament.players.names import matches_search

BATCH_SIZE = 64
"""How many games are read and checked in one step of the pacer."""
MAX_LOOKED_UP = 1000
"""If a search by round or player leaves more games than this, the whole index is scanned instead."""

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


class _IndexScan:
    """One search's pass through the index, a page at a time."""

    def __init__(self, view: ArchiveView, search: ArchiveSearch, real_names: bool) -> None:
        self._view = view
        self._headers = view.game_headers
        self._search = search
        self._real_names = real_names
        self._candidates: set[tuple[int, int]] | None = None
        """The games that a search by round or player can find. None for any other search."""

    async def first_page(self, *, oldest_first: bool) -> IndexQuery:
        self._candidates = self._find_candidates()
        are_few = self._candidates is not None and len(self._candidates) <= MAX_LOOKED_UP

        # The index is by the log's clock, so the span must allow for every step of the system clock.
        offsets = [0.0, *(step.offset for step in self._view.documents.all(ClockStep))]
        first_date, last_date = self._search.span()
        start = first_date - max(offsets)
        end = last_date - min(offsets)
        for row in await self._games_found_by_own_date():
            start = min(start, row.started)
            end = max(end, row.started + 1)
        return IndexQuery(start, end, BATCH_SIZE, oldest_first, self._candidates if are_few else None)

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

    async def _games_found_by_own_date(self) -> list[IndexRow]:
        """Return the games that were played on the days that are wanted, but may have been stored on others."""
        if self._search.has_day(None):
            return []

        games = {
            (pairing.board, pairing.game)
            for pairing in self._view.documents.all(Pairing)
            if pairing.game and self._search.has_day(first_day_of(pairing.own_tags.date or ""))
        }
        return await asyncio.to_thread(self._view.archive.page, IndexQuery(0, math.inf, len(games), games=games))

    def _find_candidates(self) -> set[tuple[int, int]] | None:
        search = self._search
        if search.player.strip():
            pairings = self._headers.pairings_named(search.player, real_names=self._real_names)
        elif search.round is not None:
            pairings = self._headers.pairings(search.round)
        else:
            return None

        if search.round is not None:
            pairings = [pairing for pairing in pairings if pairing.round == search.round]
        return {(pairing.board, pairing.game) for pairing in pairings if pairing.game}

    def _matches_headers(self, row: IndexRow) -> bool:
        headers = self._headers
        search = self._search
        if self._candidates is not None and (row.board, row.game) not in self._candidates:
            return False

        pairing = headers.pairing(row.board, row.game)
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
