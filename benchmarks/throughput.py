"""Readings a second, from views in Redis to readings: python benchmarks/throughput.py [--device D] [--precision P]

A real worker, with its trackers taken out, empties a mailbox of views from many boards in a real Redis. Its baseline
is full precision on the CPU. With no network at all, it shows the most that one worker could get from any GPU.
"""

import argparse
import asyncio
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from importlib.resources import files
from itertools import islice
from multiprocessing import get_context
from pathlib import Path
from threading import Barrier
from typing import NamedTuple
from unittest.mock import patch

from boardcast.game.errors import BoardcastError
from boardcast.game.events import Update
from boardcast.game.reading import Reading
from boardcast.models.vision.choice import Vision
from boardcast.models.vision.geometry import Image
from boardcast.models.vision.reader import BoardReader, Reader, Squares, open_reader
from boardcast.models.vision.shot import Shot
from boardcast.services.lookout import Lookout
from boardcast.services.roles import tenancy
from boardcast.services.roles.exchange import MAILBOX, MAX_WAITING, STORE, Exchange
from boardcast.services.roles.letters import INGEST, WORKER, Brief, Lease, Leases, View
from boardcast.services.roles.running import on_shift
from boardcast.services.roles.spool import WINDOW
from boardcast.services.roles.worker import BoardWorker
from boardcast.services.tasks import in_background
from boardcast.services.threads import leave_cores_to_boards
from boardcast.stream.sources import open_source
from servers import RedisServer

SHOTS = 8
STAGED = "staged"
"""The mailbox in which a round's views gather before the clock starts."""
PATIENCE = 120.0
GPU_TARGET = 2000


class Load(NamedTuple):
    shots: Sequence[bytes]
    boards: int
    seconds: float


class Run(NamedTuple):
    reader: str
    readings: int
    began: float
    ended: float
    cpu: float


class NoNetwork:
    """Takes batches as a GPU's reader does, and answers at once with what was read beforehand."""

    batch, lanes, description = 64, 2, "no network"

    def __init__(self, shot: bytes) -> None:
        self._answer = Reader().read(Shot.from_bytes(shot).view)

    def read(self, view: Image) -> Squares:
        return self._answer

    def read_many(self, views: Sequence[Image]) -> list[Squares]:
        return [self._answer] * len(views)


class NoTracker:
    notes = None

    def __init__(self) -> None:
        self.times: list[float] = []
        """When each reading came."""

    def see(self, _: Reading) -> Update:
        self.times.append(time.monotonic())
        return Update()


def demo_shots(count: int = SHOTS) -> list[bytes]:
    lookout, frames = Lookout(), open_source(Path(str(files("boardcast.services") / "demo.mp4")))
    return [shot.to_bytes() for shot in islice(filter(None, map(lookout.aim, frames)), count)]


async def until(condition: Callable[[], object]) -> None:
    async with asyncio.timeout(PATIENCE):
        while not condition():
            await asyncio.sleep(0.02)


async def stage(url: str, load: Load, marks: range) -> None:
    """The ingest is gone before the clock starts, so that its work is not counted."""
    ingest, shots, boards = Exchange(url, INGEST), load.shots, load.boards
    async with in_background(ingest.run()):
        await until(lambda: not ingest.trouble)
        for mark in marks:
            for board in range(boards):
                shot = shots[(mark + board) % len(shots)]
                ingest.send(STAGED, View(board=board, epoch=1, mark=mark, previous=mark - 1, lost=0, shot=shot))
        await until(lambda: ingest.sent == boards * len(marks))


async def measure(url: str, reader: BoardReader, load: Load, together: Barrier) -> Run:
    """One view a board warms the worker up, and tells how many it can read in the time."""
    store, tracker, boards = Exchange(url, STORE), NoTracker(), load.boards
    lease = Lease(source="", fen=None, after=0, record=None, seen=None, notes=None)

    async def brief(*_: object) -> Lease:
        return lease

    async def timed(marks: range, worker: str) -> Run:
        await stage(url, load, marks)
        await asyncio.to_thread(together.wait, PATIENCE)
        began, cpu = time.monotonic(), time.process_time()
        await store.redis.rename(MAILBOX + STAGED, MAILBOX + worker)
        await until(lambda: len(tracker.times) == boards * marks[-1])
        return Run(reader.description, boards * len(marks), began, tracker.times[-1], time.process_time() - cpu)

    store.answer(Brief, brief)
    with patch.object(tenancy, "informed_tracker", lambda *_: tracker):
        async with (
            on_shift(WORKER, url, "127.0.0.1", None) as shift,
            in_background(store.run(), BoardWorker(reader).run(shift)),
        ):
            await until(lambda: not (store.trouble or shift.exchange.trouble))
            store.send(shift.exchange.name, Leases(boards=dict.fromkeys(range(boards), (1, 0))))
            await until(lambda: store.sent > boards)
            first = await timed(range(1, 2), shift.exchange.name)
            depth = min(WINDOW, MAX_WAITING // boards, 1 + int(load.seconds / (first.ended - first.began)))
            return await timed(range(2, 2 + depth), shift.exchange.name)


def work(url: str, make_reader: Callable[[], BoardReader], load: Load, together: Barrier) -> Run:
    leave_cores_to_boards()
    return asyncio.run(measure(url, make_reader(), load, together))


def row(make_reader: Callable[[], BoardReader], load: Load, workers: int) -> str:
    """Each worker has a database of its own in the one Redis, since each has a stand-in for the store."""
    spawn = get_context("spawn")
    with RedisServer() as redis, spawn.Manager() as manager, ProcessPoolExecutor(workers, spawn) as pool:
        job = partial(work, make_reader=make_reader, load=load, together=manager.Barrier(workers))
        runs = list(pool.map(job, [f"{redis.url}/{number}" for number in range(workers)]))
    count, cpu = sum(run.readings for run in runs), sum(run.cpu for run in runs)
    wall = max(run.ended for run in runs) - min(run.began for run in runs)
    return f"{runs[0].reader:40}{count:9}{count / wall:12.0f}{1000 * cpu / count:18.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="auto")
    parser.add_argument("--precision", default="auto")
    parser.add_argument("--weights", type=Path, metavar="DIR")
    parser.add_argument("--workers", type=int, default=1, choices=range(1, 17), metavar="N", help="sharing the device")
    parser.add_argument("--boards", type=int, default=128, choices=range(1, 1025), metavar="N", help="for each worker")
    parser.add_argument("--seconds", type=float, default=10, help="to time each reader for, if the views last")
    arguments = parser.parse_args()
    load = Load(demo_shots(), arguments.boards, max(0, arguments.seconds))
    full = Vision(weights=arguments.weights).own.reader
    baseline = partial(open_reader, full, device="cpu", precision="full")
    chosen = partial(open_reader, full, device=arguments.device, precision=arguments.precision)
    size = sum(map(len, load.shots)) // len(load.shots) // 1000
    print(
        f"Workers: {arguments.workers}, of {load.boards} boards each; {size} kB a view; target on a GPU: {GPU_TARGET}"
    )
    print(f"{'':40}{'Readings':>9}{'A second':>12}{'CPU ms a reading':>18}")
    try:
        for make_reader in (chosen, baseline, partial(NoNetwork, load.shots[0])):
            print(row(make_reader, load, arguments.workers))
    except BoardcastError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
