"""Whether workers on a GPU record the same games as workers on the CPU.

    python -m benchmarks devices FOLDER [--device D] [--precision P] [--workers N]

The board images of each labelled game are captured once. They then go through a real Redis to `boardcast worker`
processes, trackers included: on the CPU in full precision and in int8, and on the chosen device. Without a GPU,
`--device torch-cpu` runs most of the GPU's code.
"""

import argparse
import asyncio
import sys
import time
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

from boardcast.game.events import Event, fold
from boardcast.game.record import Record
from boardcast.services.cluster.messages import (
    WINDOW,
    EventBatch,
    ImageAck,
    ImageMessage,
    Lease,
    LeaseList,
    LeaseRequest,
    WorkerStatus,
)
from boardcast.services.cluster.redis_rpc import STORE, RedisRpc
from boardcast.services.host.tasks import in_background
from boardcast.services.host.threads import limit_library_threads
from boardcast.services.pipeline.board_pipeline import BoardPipeline

from tests.support.labelled_games import LabelledGame, game_folders
from tests.support.processes import BOARDCAST, Process
from tests.support.redis_server import RedisServer

STALL_TIMEOUT = 120.0
"""Seconds without an image being read, after which the workers count as broken."""


class CapturedGame(NamedTuple):
    """A game with its encoded board images, each after its timestamp. The last is empty, and marks the end."""

    game: LabelledGame
    images: list[tuple[float, bytes]]


class WorkerRun(NamedTuple):
    """The records that some workers made of each game, and how fast they read."""

    reader: str
    records: list[list[Record]]
    readings_per_second: float


def capture_game(folder: Path) -> CapturedGame:
    """Collect the images that the pipeline reads, with the grid corrected by the CPU's reader as it goes."""
    game = LabelledGame(folder)
    pipeline = BoardPipeline(fen=game.unusual_start)
    with patch.object(pipeline.analyzer, "read", wraps=pipeline.analyzer.read) as read:
        for frame in game.frames():
            pipeline.read(frame)
        pipeline.finish()

    images: list[tuple[float, bytes]] = []
    timestamp = 0.0
    for call in read.call_args_list:
        image = call.args[0]
        timestamp = max(image.time, timestamp + 1e-6)
        images.append((timestamp, image.to_bytes()))
    return CapturedGame(game, [*images, (timestamp + 1e-6, b"")])


class GameFeeder:
    """Stands in for the store and the ingests: it leases each game to a worker as a board, and sends its images."""

    def __init__(self, url: str, games: Sequence[CapturedGame], worker_count: int) -> None:
        self.events: list[list[Event]] = [[] for _ in games]
        self._games = games
        self._worker_count = worker_count
        self._workers: list[str] = []
        self._leased: set[int] = set()
        self._ended: set[int] = set()
        self._images_sent = [0] * len(games)
        self._batches_stored = [0] * len(games)
        self._progress_at = time.monotonic()

        self._rpc = RedisRpc(url, STORE)
        self._rpc.on(WorkerStatus, self._on_status)
        self._rpc.on(ImageAck, lambda _, ack: self._send_image(ack.board))
        self._rpc.on(EventBatch, self._on_events)
        self._rpc.answer(LeaseRequest, self._grant_lease)

    async def run(self) -> float:
        """Feed every game to its end, and return the seconds from the first image."""
        async with in_background(self._rpc.run()):
            await self._wait_for_all(self._leased)
            started = time.monotonic()
            for board in [*range(len(self._games))] * WINDOW:
                self._send_image(board)
            await self._wait_for_all(self._ended)
            return time.monotonic() - started

    async def _wait_for_all(self, boards: set[int]) -> None:
        while len(boards) < len(self._games):
            if time.monotonic() - self._progress_at > STALL_TIMEOUT:
                raise TimeoutError("the workers have stopped reading")
            await asyncio.sleep(0.02)

    def _on_status(self, worker: str, _: WorkerStatus) -> None:
        if worker not in self._workers:
            self._workers.append(worker)
        boards = range(self._workers.index(worker), len(self._games), self._worker_count)
        self._rpc.send(worker, LeaseList(boards={board: (1, self._batches_stored[board]) for board in boards}))

    async def _grant_lease(self, _worker: str, request: LeaseRequest) -> Lease:
        self._leased.add(request.board)
        fen = self._games[request.board].game.unusual_start
        return Lease(source="", fen=fen, after=0, record=None, tracker_record=None, checkpoint=None)

    def _send_image(self, board: int) -> None:
        self._progress_at = time.monotonic()
        images = self._games[board].images
        index = self._images_sent[board]
        if index == len(images):
            return

        timestamp, image = images[index]
        previous = images[index - 1][0] if index else 0
        message = ImageMessage(
            board=board, epoch=1, timestamp=timestamp, previous=previous, last_dropped=0, image=image
        )
        self._rpc.send(self._workers[board % self._worker_count], message)
        self._images_sent[board] += 1

    def _on_events(self, _worker: str, batch: EventBatch) -> None:
        if batch.number == self._batches_stored[batch.board] + 1:
            self._batches_stored[batch.board] = batch.number
            self.events[batch.board] += batch.events
            if batch.ended:
                self._ended.add(batch.board)


def run_workers(games: Sequence[CapturedGame], device: str, precision: str, count: int) -> WorkerRun:
    with RedisServer() as redis, ExitStack() as stack:
        command = [*BOARDCAST, "worker", "--redis", redis.url, "--device", device, "--precision", precision]
        workers = [stack.enter_context(Process(*command)) for _ in range(count)]
        readers = [worker.expect(r"Reading in (.*), with")[1] for worker in workers]
        feeder = GameFeeder(redis.url, games, count)
        try:
            seconds = asyncio.run(feeder.run())
        finally:
            for worker in workers:
                if "Traceback" in worker.stderr or worker.child.poll() is not None:
                    print(worker.stderr, file=sys.stderr)

    readings = sum(len(game.images) - 1 for game in games)
    return WorkerRun(readers[0], [fold(events) for events in feeder.events], readings / seconds)


def played(records: Sequence[Record]) -> list[tuple[object, ...]]:
    """What two records of a game must share to count as the same: the moves, the final position and the result."""
    return [([ply.uci for ply in record.plies], record.fen, record.result) for record in records]


def table_row(games: Sequence[CapturedGame], run: WorkerRun, baseline: WorkerRun) -> str:
    exact = sum(captured.game.is_exact(records) for captured, records in zip(games, run.records, strict=True))
    doubts = sum(bool(ply.doubt) for records in run.records for record in records for ply in record.plies)
    different = [
        captured.game.folder.name
        for captured, records, expected in zip(games, run.records, baseline.records, strict=True)
        if played(records) != played(expected)
    ]
    same = len(games) - len(different)
    return f"{run.reader:36}{exact:6}{doubts:8}{same:6}{run.readings_per_second:10.0f}  {' '.join(different)}"


def main(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+", help="the names of the games to follow")
    parser.add_argument("--device", default="auto")
    parser.add_argument("--precision", default="auto")
    parser.add_argument("--workers", type=int, default=1, choices=range(1, 17), metavar="N")
    options = parser.parse_args()

    folders = game_folders(options.folder, options.only)
    if not folders:
        sys.exit(f"{options.folder}: no such games in it")
    with ProcessPoolExecutor(options.workers, initializer=limit_library_threads) as pool:
        games = list(pool.map(capture_game, folders))

    print(f"{len(games)} games, {sum(len(game.images) - 1 for game in games)} images. Same means as in the first row.")
    print(f"{'':36}{'Exact':>6}{'Doubts':>8}{'Same':>6}{'A second':>10}")
    runs: list[WorkerRun] = []
    for device, precision in (("cpu", "full"), ("cpu", "int8"), (options.device, options.precision)):
        runs.append(run_workers(games, device, precision, options.workers))
        print(table_row(games, runs[-1], runs[0]), flush=True)
