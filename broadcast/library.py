"""Searching the archive, as an audience sees it."""

import asyncio
import math
from collections.abc import AsyncIterator
from datetime import date, datetime, time
from typing import Annotated

from pydantic import BaseModel, Field

from .archive import Digest, Indexed
from .documents import MAX_TEXT, Pairing, Player
from .gallery import Gallery
from .messages import Listing
from .roster import answers_to
from .sheets import Sheets, public_name

FIRST_READ = 64
"""Rows: enough for a page. A search that needs more reads eight times as many, and so on."""
BATCH = 200
"""So many games are looked at before the event loop gets a turn."""
Day = Annotated[date, Field(ge=date(1971, 1, 1), le=date(2999, 1, 1))]


class Search(BaseModel):
    player: str = Field("", max_length=MAX_TEXT, description="Words of either player's name, or a FIDE id.")
    opening: str = Field("", max_length=MAX_TEXT, description="Words of the opening's name, or its ECO code's start.")
    since: Day | None = Field(None, alias="from", description="The first day, in the server's time zone.")
    until: Day | None = Field(None, alias="to", description="The last day.")
    event: int | None = Field(None, description="An event's id.")
    round: int | None = Field(None, description="A round's id.")

    def span(self) -> tuple[float, float]:
        start = datetime.combine(self.since, time.min).timestamp() if self.since else 0.0
        return start, datetime.combine(self.until, time.max).timestamp() if self.until else math.inf


def listing_of(sheets: Sheets, row: Indexed, digest: Digest | None = None) -> Listing:
    sheet = sheets.sheet(sheets.pairing(row.board, row.game), row.started)
    return Listing(board=row.board, game=row.game, started=row.started, sheet=sheet, **dict(digest or row.digest))


async def find(audience: Gallery, search: Search, *, real_names: bool = False) -> AsyncIterator[Listing]:
    """The games that have a move or a result, the latest first. An alias is not found by the name that it hides."""
    sheets, count = audience.sheets, 0
    async for row in _rows(audience, search.span(), _pairings(sheets, search, real_names)):
        if (count := count + 1) % BATCH == 0:
            await asyncio.sleep(0)
        pairing = sheets.pairing(row.board, row.game)
        if search.event is not None and sheets.tournament_of(pairing, row.started).id != search.event:
            continue
        digest = row.digest
        if row.seq > audience.seq(row.board):  # The index knows more than this audience may.
            if (game := await audience.game(row.board, row.game)) is None:
                continue
            digest = Digest.of(game.record)
        if (digest.plies or digest.status == "finished") and _has_opening(digest, search.opening):
            yield listing_of(sheets, row, digest)


async def _rows(audience: Gallery, span: tuple[float, float], pairings: list[Pairing] | None) -> AsyncIterator[Indexed]:
    """Those of some pairings, or else all, of which no more are read than are asked for."""
    start, end = span
    if pairings is not None:
        games = [(each.board, each.game) for each in pairings if each.game]
        for row in await asyncio.to_thread(audience.archive.indexed, games):
            if start <= row.started < end:
                yield row
        return
    limit, seen = FIRST_READ, set[tuple[int, int]]()
    while True:
        rows = await asyncio.to_thread(audience.archive.index, start, end, limit=limit)
        for row in rows:
            if (row.board, row.game) not in seen:
                seen.add((row.board, row.game))
                yield row
        if len(rows) < limit:
            return
        limit, end = 8 * limit, min(end, rows[-1].started + 0.001)  # The next may have begun at the same moment.


def _pairings(sheets: Sheets, search: Search, real_names: bool) -> list[Pairing] | None:
    """Those that a search by round or player leaves. None for any other search."""

    def is_wanted(player: Player) -> bool:
        is_open = real_names or public_name(player) == player.name
        names = f"{public_name(player)} {player.name if is_open else ''}"
        return answers_to(names, search.player) or (is_open and str(player.fide_id) == search.player.strip())

    if search.player.strip():
        return [each for each in sheets.pairings_of(is_wanted) if search.round in (None, each.round)]
    return None if search.round is None else sheets.pairings(search.round)


def _has_opening(digest: Digest, wanted: str) -> bool:
    if not (wanted := wanted.strip()):
        return True
    opening = digest.opening
    if len(wanted) <= 3 and wanted[0].upper() in "ABCDE" and (wanted[1:] or "0").isdigit():
        return opening is not None and opening.eco.startswith(wanted.upper())
    return opening is not None and answers_to(opening.name, wanted)
