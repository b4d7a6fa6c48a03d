"""The worker's role: it reads and tracks the boards that the store leases to it."""

import asyncio

from ...game.errors import BoardcastError
from ...models.vision.choice import USUAL, Vision
from ...models.vision.reader import BoardReader
from .batches import Batches
from .exchange import STORE
from .letters import REPORT_INTERVAL, Done, Leases, Reopen, Tally, View
from .running import Shift
from .tenancy import Tenancy


class BoardWorker:
    def __init__(self, reader: BoardReader, vision: Vision = USUAL) -> None:
        self._batches, self._vision = Batches(reader), vision
        self._tenancies: dict[int, Tenancy] = {}
        self._running: dict[int, asyncio.Task[None]] = {}

    async def run(self, shift: Shift) -> None:
        """Until it is cancelled, or the reader fails."""
        self._exchange, batches, tenancies = shift.exchange, self._batches, self._tenancies.values()
        shift.exchange.on(Leases, self._take_leases)
        shift.exchange.on(View, self._take_view)
        shift.exchange.answer(Reopen, self._reopen)
        shift.vitals.gauge("boards", "Boards being tracked", lambda: len(tenancies))
        shift.vitals.gauge("views_waiting", "Views yet to be read", lambda: sum(each.waiting for each in tenancies))
        shift.vitals.total("readings", "Views read", lambda: batches.readings)
        batches.timed = shift.vitals.histogram("batch_seconds", "The time to read one batch of views").observe
        capacity = batches.reader.lanes * batches.reader.batch
        async with asyncio.TaskGroup() as self._tasks:
            self._tasks.create_task(batches.run())
            while True:
                for tenancy in tenancies:
                    tenancy.tick()
                progress = {tenancy.board: tenancy.progress for tenancy in tenancies}
                shift.exchange.send(STORE, Tally(capacity=capacity, boards=progress, finder=self._vision.finder))
                await asyncio.sleep(REPORT_INTERVAL)

    def _take_leases(self, _: str, leases: Leases) -> None:
        for board in self._tenancies.keys() - leases.boards.keys():
            self._evict(board)
        for board, (epoch, stored) in leases.boards.items():
            if board not in self._tenancies or self._tenancies[board].epoch != epoch:
                forerunner = self._evict(board)
                pieces = self._vision.piece_reader()
                self._tenancies[board] = tenancy = Tenancy(board, epoch, self._exchange, self._batches, pieces)
                self._running[board] = self._tasks.create_task(tenancy.run(forerunner))
            self._tenancies[board].stored(stored)

    def _evict(self, board: int) -> Tenancy | None:
        if task := self._running.pop(board, None):
            task.cancel()
        return self._tenancies.pop(board, None)

    def _take_view(self, ingest: str, view: View) -> None:
        if tenancy := self._tenancies.get(view.board):
            tenancy.offer(ingest, view)

    async def _reopen(self, _: str, order: Reopen) -> Done:
        if (tenancy := self._tenancies.get(order.board)) is None or tenancy.epoch != order.epoch:
            raise BoardcastError("the board is just changing workers; try again")
        await tenancy.reopen()
        return Done()
