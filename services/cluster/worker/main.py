"""The worker role: it reads and tracks the boards that the store leases to it."""

import asyncio

from ....game.errors import BoardcastError
from ....models.vision.config import DEFAULT_VISION, VisionConfig
from ....models.vision.reading.onnx_reader import BoardReader
from ..messages import REPORT_INTERVAL, Completed, ImageMessage, LeaseList, ReopenRequest, WorkerStatus
from ..redis_rpc import STORE
from ..role import RoleContext
from .batching import BatchReader
from .leased_board import LeasedBoard


class BoardWorker:
    """Runs one `LeasedBoard` for each of its leases. They share one reader."""

    def __init__(self, reader: BoardReader, vision: VisionConfig = DEFAULT_VISION) -> None:
        self._batch_reader = BatchReader(reader)
        self._vision = vision
        self._boards: dict[int, LeasedBoard] = {}
        self._board_tasks: dict[int, asyncio.Task[None]] = {}

    async def run(self, context: RoleContext) -> None:
        """Work until cancelled, or until the reader fails."""
        self._rpc = context.rpc
        self._rpc.on(LeaseList, self._on_leases)
        self._rpc.on(ImageMessage, self._on_image)
        self._rpc.answer(ReopenRequest, self._answer_reopen)

        context.metrics.gauge("boards", "Boards being tracked", lambda: len(self._boards))
        context.metrics.gauge("views_waiting", "Images yet to be read", self._count_waiting_images)
        context.metrics.total("readings", "Images read", lambda: self._batch_reader.readings)
        batch_seconds = context.metrics.histogram("batch_seconds", "The time to read one batch of images")
        self._batch_reader.on_batch = batch_seconds.observe

        async with asyncio.TaskGroup() as self._tasks:
            self._tasks.create_task(self._batch_reader.run())
            while True:
                for leased in self._boards.values():
                    leased.tick()
                self._rpc.send(STORE, self._status())
                await asyncio.sleep(REPORT_INTERVAL)

    def _count_waiting_images(self) -> int:
        return sum(leased.waiting for leased in self._boards.values())

    def _status(self) -> WorkerStatus:
        reader = self._batch_reader.reader
        progress = {board: leased.progress for board, leased in self._boards.items()}
        return WorkerStatus(capacity=reader.concurrency * reader.batch, boards=progress, finder=self._vision.finder)

    def _on_leases(self, _store: str, leases: LeaseList) -> None:
        for board in self._boards.keys() - leases.boards.keys():
            self._stop_board(board)

        for board, (epoch, last_stored) in leases.boards.items():
            if board not in self._boards or self._boards[board].epoch != epoch:
                self._start_board(board, epoch)
            self._boards[board].mark_stored(last_stored)
            self._boards[board].takebacks = board not in leases.without_takebacks

    def _start_board(self, board: int, epoch: int) -> None:
        previous = self._stop_board(board)
        leased = LeasedBoard(board, epoch, self._rpc, self._batch_reader, self._vision.piece_reader())
        self._boards[board] = leased
        self._board_tasks[board] = self._tasks.create_task(leased.run(previous))

    def _stop_board(self, board: int) -> LeasedBoard | None:
        task = self._board_tasks.pop(board, None)
        if task is not None:
            task.cancel()
        return self._boards.pop(board, None)

    def _on_image(self, ingest: str, message: ImageMessage) -> None:
        if message.board in self._boards:
            self._boards[message.board].receive(ingest, message)

    async def _answer_reopen(self, _store: str, request: ReopenRequest) -> Completed:
        leased = self._boards.get(request.board)
        if leased is None or leased.epoch != request.epoch:
            raise BoardcastError("the board is just changing workers; try again")

        await leased.reopen()
        return Completed()
