"""Exports many games as one CSV or PGN file, which is made piece by piece as it is downloaded."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator, Callable
from functools import partial
from operator import itemgetter

from ...game.pgn import to_pgn
from ..live.archive_view import ArchiveView
from ..schemas.messages import Listing
from .csv_export import csv_headings, csv_line

ListingBatches = AsyncIterator[list[Listing]]
"""Games in batches, as a search of the archive yields them."""
GameKeyBatches = AsyncIterator[list[tuple[int, int]]]
"""Games in batches, each as its board and number."""


async def csv_file(batches: ListingBatches) -> AsyncIterator[str]:
    """Yield a CSV file with a line for each game."""
    yield csv_headings()
    async for batch in batches:
        yield "".join(map(csv_line, batch))


async def pgn_file(view: ArchiveView, batches: GameKeyBatches) -> AsyncIterator[str]:
    """Yield a PGN file, a game at a time.

    Raises BoardcastError at a damaged game, so that the download fails rather than seem complete.
    """
    async for batch in batches:
        for board, number in batch:
            yield await view.pacer.run(partial(_pgn_of, view, board, number), background=True)


async def in_found_order(batches: ListingBatches) -> GameKeyBatches:
    async for batch in batches:
        yield [(game.board, game.game) for game in batch]


async def sorted_by(key: Callable[[Listing], tuple[int, int]], batches: ListingBatches) -> GameKeyBatches:
    """Sort games, keeping only their keys in memory. Those with equal keys stay in the order found."""
    groups = defaultdict[int, list[tuple[int, int, int]]](list)
    async for batch in batches:
        for game in batch:
            major, minor = key(game)
            groups[major].append((minor, game.board, game.game))

    for major in sorted(groups):  # One sort of the whole archive would hold the event loop.
        group = sorted(groups.pop(major), key=itemgetter(0))
        yield [(board, number) for _, board, number in group]


async def _pgn_of(view: ArchiveView, board: int, number: int) -> str:
    """Return a game's PGN, or "" if a longer delay has hidden the game since it was found."""
    game = await view.game(board, number)
    if game is None:
        return ""

    pgn = await asyncio.to_thread(to_pgn, game.record, view.game_headers.tags(board, game))
    return pgn + "\n"
