"""Searching the archive, as an audience sees it."""

import asyncio
import math
from collections.abc import AsyncIterator
from datetime import date, datetime, time
from typing import Annotated

from pydantic import BaseModel, Field

from .archive import Digest, Indexed
from .audience import Audience
from .documents import MAX_TEXT
from .messages import Listing
from .roster import answers_to
from .sheets import Sheets, public_name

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


async def find(audience: Audience, search: Search, *, real_names: bool = False) -> AsyncIterator[Listing]:
    """The games that have a move or a result, the latest first. An alias is not found by the name that it hides."""
    for count, row in enumerate(await asyncio.to_thread(audience.archive.index, *search.span()), 1):
        if count % BATCH == 0:
            await asyncio.sleep(0)
        if not _has_players_and_place(audience.sheets, row, search, real_names):
            continue
        digest = row.digest
        if row.seq > audience.seq(row.board):  # The index knows more than this audience may.
            if (game := await audience.game(row.board, row.game)) is None:
                continue
            digest = Digest.of(game.record)
        if (digest.plies or digest.status == "finished") and _has_opening(digest, search.opening):
            yield listing_of(audience.sheets, row, digest)


def _has_players_and_place(sheets: Sheets, row: Indexed, search: Search, real_names: bool) -> bool:
    pairing = sheets.pairing(row.board, row.game)
    if search.round is not None and not (pairing and pairing.round == search.round):
        return False
    if search.event is not None and sheets.tournament_of(pairing, row.started).id != search.event:
        return False
    if not search.player.strip():
        return True
    for player in sheets.players(pairing):
        is_open = real_names or public_name(player) == player.name
        names = f"{public_name(player)} {player.name if is_open else ''}"
        if answers_to(names, search.player) or (is_open and str(player.fide_id) == search.player.strip()):
            return True
    return False


def _has_opening(digest: Digest, wanted: str) -> bool:
    if not (wanted := wanted.strip()):
        return True
    opening = digest.opening
    if len(wanted) <= 3 and wanted[0].upper() in "ABCDE" and (wanted[1:] or "0").isdigit():
        return opening is not None and opening.eco.startswith(wanted.upper())
    return opening is not None and answers_to(opening.name, wanted)
