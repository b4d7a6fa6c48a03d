"""The store's side of the workers: which board is whose, and what comes back from them."""

import logging
from collections.abc import Callable, Mapping

from ...game.errors import BoardcastError
from ..hall import Hall
from .crew import Crew
from .dealing import deal
from .exchange import Exchange
from .letters import WORKER, Brief, Lease, Leases, Seen, Tally
from .remote_feed import RemoteFeed

TOLERANCE = 1.5
"""A game in play leaves a live worker, and what was learnt of its set, only if that has this many times its share."""

log = logging.getLogger(__name__)


class Lessor:
    def __init__(
        self, exchange: Exchange, crew: Crew, hall: Hall, feeds: Mapping[int, RemoteFeed], changed: Callable[[], None]
    ) -> None:
        self.refusals = 0
        """Of letters under a stale epoch."""
        self._exchange, self._crew, self._hall, self._feeds, self._changed = exchange, crew, hall, feeds, changed
        self._tallies: dict[str, Tally] = {}
        self._refused: dict[int, int] = {}
        exchange.on(Tally, self._take_tally)
        exchange.on(Seen, self._take_seen)
        exchange.answer(Brief, self._brief)

    def lease_out(self) -> None:
        """A board goes back to the worker that had it before the store was restarted."""
        alive = set(self._crew.members(WORKER))
        self._tallies = {name: tally for name, tally in self._tallies.items() if name in alive}
        feeds = {board: feed for board, feed in self._feeds.items() if feed.epoch}
        held = {board: name for name, tally in self._tallies.items() for board in tally.boards}
        held |= {board: feed.worker for board, feed in feeds.items() if feed.worker}
        capacities = {name: tally.capacity for name, tally in self._tallies.items()}
        dealt = deal(dict.fromkeys(feeds, 1), held, capacities, self._hall.is_in_play, TOLERANCE)
        boards: dict[str, dict[int, tuple[int, int]]] = {name: {} for name in capacities}
        for board, feed in feeds.items():
            if (worker := dealt.get(board)) != feed.worker:
                feed.lease_to(worker)
                log.info("board %d goes to %s", board, worker or "no worker: none is running")
            if self._hall.is_stored(board):
                feed.confirm()
            if worker:
                feed.finder = self._tallies[worker].finder
                boards[worker][board] = feed.standing()
        for worker, its_boards in boards.items():
            self._exchange.send(worker, Leases(boards=its_boards))

    def _take_tally(self, worker: str, tally: Tally) -> None:
        if worker not in self._tallies:
            self._changed()
        self._tallies[worker] = tally
        for board, progress in tally.boards.items():
            if feed := self._feeds.get(board):
                feed.note(progress)

    def _take_seen(self, worker: str, seen: Seen) -> None:
        if not ((feed := self._feeds.get(seen.board)) and feed.receive(seen)):
            self.refusals += 1
            if self._refused.get(seen.board) != seen.epoch:
                self._refused[seen.board] = seen.epoch
                log.info("board %d: refused events from %s under the stale epoch %d", seen.board, worker, seen.epoch)

    async def _brief(self, _: str, brief: Brief) -> Lease:
        if feed := self._feeds.get(brief.board):
            return feed.lease(brief.epoch)
        raise BoardcastError("that lease is over")
