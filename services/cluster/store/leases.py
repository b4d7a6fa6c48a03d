"""The store's side of the workers: which worker has which board, and the events that come back."""

import logging
from collections.abc import Callable, Mapping

from ....game.errors import BoardcastError
from ...boards.manager import BoardManager
from ..balance import balance
from ..membership import Members
from ..messages import WORKER, EventBatch, Lease, LeaseList, LeaseRequest, WorkerStatus
from ..redis_rpc import RedisRpc
from .remote_source import LEASE_OVER, RemoteSource

TOLERANCE = 1.5
"""A game in play leaves a live worker only if that has this many times its share: a move loses what was learnt."""

log = logging.getLogger(__name__)


class LeaseManager:
    """Leases each of `sources` to a worker. `on_change` is called when `update_leases` should run soon."""

    def __init__(
        self,
        rpc: RedisRpc,
        members: Members,
        boards: BoardManager,
        sources: Mapping[int, RemoteSource],
        on_change: Callable[[], None],
    ) -> None:
        self.stale_batches = 0
        """How many batches were refused because their epoch was over."""
        self._rpc = rpc
        self._members = members
        self._boards = boards
        self._sources = sources
        self._on_change = on_change
        self._workers: dict[str, WorkerStatus] = {}
        """Each worker's latest status."""
        self._logged_epochs: dict[int, int] = {}
        """For each board, the last stale epoch that was logged."""
        rpc.on(WorkerStatus, self._on_status)
        rpc.on(EventBatch, self._on_batch)
        rpc.answer(LeaseRequest, self._answer_lease)

    def update_leases(self) -> None:
        """Balance the boards over the live workers, and send each worker its leases."""
        alive = set(self._members.members(WORKER))
        self._workers = {name: status for name, status in self._workers.items() if name in alive}
        started = {board: source for board, source in self._sources.items() if source.epoch}
        assigned = self._assign(started)

        leases: dict[str, dict[int, tuple[int, int]]] = {name: {} for name in self._workers}
        for board, source in started.items():
            worker = assigned.get(board)
            if worker != source.worker:
                source.lease_to(worker)
                log.info("board %d goes to %s", board, "no worker: none is running" if worker is None else worker)
            if self._boards.is_stored(board):
                source.mark_stored()
            if worker is not None:
                source.finder = self._workers[worker].finder
                leases[worker][board] = (source.epoch, source.last_stored)

        for worker, boards in leases.items():
            without_takebacks = tuple(board for board in boards if not started[board].takebacks)
            self._rpc.send(worker, LeaseList(boards=boards, without_takebacks=without_takebacks))

    def _assign(self, sources: Mapping[int, RemoteSource]) -> dict[int, str]:
        # After a restart of the store, a board goes back to the worker that says that it has it.
        current = {board: name for name, status in self._workers.items() for board in status.boards}
        current |= {board: source.worker for board, source in sources.items() if source.worker is not None}
        capacities = {name: status.capacity for name, status in self._workers.items()}
        return balance(dict.fromkeys(sources, 1), current, capacities, self._boards.is_in_play, TOLERANCE)

    def _on_status(self, worker: str, status: WorkerStatus) -> None:
        if worker not in self._workers:
            self._on_change()
        self._workers[worker] = status

        for board, progress in status.boards.items():
            if board in self._sources:
                self._sources[board].note_progress(progress)

    def _on_batch(self, worker: str, batch: EventBatch) -> None:
        source = self._sources.get(batch.board)
        if source is not None and source.receive(batch):
            return

        self.stale_batches += 1
        if self._logged_epochs.get(batch.board) != batch.epoch:
            self._logged_epochs[batch.board] = batch.epoch
            log.info("board %d: refused events from %s under the stale epoch %d", batch.board, worker, batch.epoch)

    async def _answer_lease(self, _worker: str, request: LeaseRequest) -> Lease:
        if request.board not in self._sources:
            raise BoardcastError(LEASE_OVER)
        return self._sources[request.board].lease(request.epoch)
