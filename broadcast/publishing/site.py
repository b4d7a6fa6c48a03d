"""The static site of an archive: an index with a search, and a page and a PGN file for each game.

It is made from the public's view, so the delay, aliases and erasures hold. It has no pictures.
"""

import asyncio
import io
import time
import zipfile
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from anyascii import anyascii

from ...game.advice import Scale
from ...game.record import Record
from ...game.review.analysis import GameAnalysis
from ..live.archive_view import ArchiveView
from ..queries.archive_search import ArchiveSearch, find_games
from ..schemas.reviews import SiteState
from ..schemas.stored_game import RecordSummary
from .game_page import GamePage, ReviewedGame
from .heading import GameHeading
from .templates import render, stylesheet, web_file

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer

STYLE_FILE = "assets/boardcast.css"
"""It also marks a folder as holding this site."""
GAMES_FOLDER = "games"
FILE_MODE = 0o100644
"""A plain file that a web server may read. By default, `zipfile` lets only the owner read."""

AnalysisSource = Callable[[Record, Scale], Awaitable[GameAnalysis | None]]
"""Gives a game's analysis, or None if its page is to have no review."""


class SiteFile(NamedTuple):
    """A file of the site. No path holds a name."""

    path: str
    text: str


@dataclass(frozen=True)
class IndexEntry:
    """A game's line in the index."""

    file_stem: str
    heading: GameHeading
    moves: int

    @property
    def search_text(self) -> str:
        """What the search looks through: as written, and in plain letters."""
        heading = self.heading
        text = f"{heading.white} {heading.black} {heading.occasion} {heading.opening} {heading.date}".lower()
        return text if text.isascii() else f"{text} {anyascii(text).lower()}"


async def site_state(public: ArchiveView, *, with_unsigned: bool) -> SiteState:
    """List the signed games, the latest first. `with_unsigned` adds the finished games that have no doubt."""
    games: list[tuple[int, int]] = []
    unsigned = 0
    async for batch in find_games(public, ArchiveSearch.model_validate({})):
        for listing in batch:
            summary = RecordSummary.model_validate(listing, from_attributes=True)
            if _is_published(summary, with_unsigned=with_unsigned):
                games.append((listing.board, listing.game))
            if not listing.signed and _is_published(summary, with_unsigned=True):
                unsigned += 1
    return SiteState.model_construct(games=tuple(games), unsigned=unsigned)  # Validating would hold the event loop.


async def site_files(
    public: ArchiveView, analysis_of: AnalysisSource, *, title: str, with_unsigned: bool
) -> AsyncIterator[SiteFile]:
    """Yield every file of the site, the index last."""
    yield SiteFile(STYLE_FILE, stylesheet())
    yield SiteFile("assets/review.js", web_file("review/review.js"))
    yield SiteFile("assets/site.js", web_file("review/site.js"))

    entries: list[IndexEntry] = []
    pgns: list[str] = []
    for board, number in (await site_state(public, with_unsigned=with_unsigned)).games:
        game = await public.pacer.run(partial(public.game, board, number), background=True)
        if game is None or not _is_published(RecordSummary.of(game.record), with_unsigned=with_unsigned):
            continue  # It has been corrected since it was listed.

        record = game.record
        sheet = public.game_headers.sheet_of(board, game)
        analysis = await analysis_of(record, sheet.rating_scale)
        tags = public.game_headers.tags(board, game)
        file_stem = f"{board}-{number}"
        make_page = partial(_game_page, record, tags, analysis, str(sheet.round or ""), file_stem)
        page, html = await public.pacer.run(partial(asyncio.to_thread, make_page), background=True)
        yield SiteFile(f"{GAMES_FOLDER}/{file_stem}.html", html)
        yield SiteFile(f"{GAMES_FOLDER}/{file_stem}.pgn", page.pgn)
        entries.append(IndexEntry(file_stem, page.heading, (len(record.plies) + 1) // 2))
        pgns.append(page.pgn)

    yield SiteFile("games.pgn", "\n".join(reversed(pgns)))
    entries.sort(key=lambda entry: entry.heading.date, reverse=True)  # A game's date may have been edited.
    events = list(dict.fromkeys(entry.heading.event for entry in entries if entry.heading.event))
    if not title:
        title = events[0] if len(events) == 1 else "Games"
    yield SiteFile("index.html", await asyncio.to_thread(render, "index", title=title, entries=entries, events=events))


async def zipped(files: AsyncIterator[SiteFile]) -> AsyncIterator[bytes]:
    """Yield a zip file piece by piece."""
    output = _ZipOutput()
    with zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED) as archive:
        async for path, text in files:
            entry = zipfile.ZipInfo(path, time.localtime()[:6])
            entry.external_attr = FILE_MODE << 16
            await asyncio.to_thread(archive.writestr, entry, text, zipfile.ZIP_DEFLATED)
            yield output.take()
    yield output.take()


class _ZipOutput(io.RawIOBase):
    """A stream that cannot seek, so that `zipfile` never goes back to bytes that have been sent."""

    def __init__(self) -> None:
        self._written = bytearray()

    def write(self, data: "ReadableBuffer") -> int:
        self._written += data
        return memoryview(data).nbytes

    def take(self) -> bytes:
        written = bytes(self._written)
        self._written.clear()
        return written


def _is_published(summary: RecordSummary, *, with_unsigned: bool) -> bool:
    if summary.status != "finished":
        return False
    return summary.signed or (with_unsigned and summary.doubts == 0)


def _game_page(
    record: Record, tags: dict[str, str], analysis: GameAnalysis | None, round_number: str, file_stem: str
) -> tuple[GamePage, str]:
    review = None if analysis is None else ReviewedGame.of(record, tags, analysis).review
    page = GamePage(record, tags, review, round_number)
    return page, page.for_site(file_stem)
