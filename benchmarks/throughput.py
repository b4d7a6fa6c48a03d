"""Readings a second, from views in Redis to readings: python benchmarks/throughput.py [--device D] [--precision P]

A real worker, with its trackers taken out, empties a mailbox of views from many boards in a real Redis. Its baseline
is full precision on the CPU. With no network at all, it shows the most that one worker could get from any GPU.
"""

import argparse
import asyncio
import sys
import time
from collections.abc import Callable, Sequence
from importlib.resources import files
from itertools import islice
from pathlib import Path
from unittest.mock import patch

from boardcast.game.errors import BoardcastError
from boardcast.game.events import Update
from boardcast.game.reading import Reading
from boardcast.models.vision.geometry import Image
from boardcast.models.vision.reader import BoardReader, Squares, open_reader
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
PATIENCE = 300.0
GPU_TARGET = 2000


class NoNetwork:
    """Takes batches as a GPU's reader does, and answers at once with what was read beforehand."""

    batch, lanes, description = 64, 2, "no network"

    def __init__(self, answer: Squares) -> None:
        self._answer = answer

    def read(self, view: Image) -> Squares:
        return self._answer

    def read_many(self, views: Sequence[Image]) -> list[Squares]:
        return [self._answer] * len(views)


class NoTracker:
    def __init__(self) -> None:
        self.times: list[float] = []
        """When each reading came."""

    def see(self, _: Reading) -> Update:
        self.times.append(time.perf_counter())
        return Update()


def demo_shots(count: int = SHOTS) -> list[Shot]:
    lookout, frames = Lookout(), open_source(Path(str(files("boardcast.services") / "demo.mp4")))
    return list(islice(filter(None, map(lookout.aim, frames)), count))


async def until(condition: Callable[[], object]) -> None:
    async with asyncio.timeout(PATIENCE):
        while not condition():
            await asyncio.sleep(0.02)


async def stage(url: str, shots: Sequence[bytes], boards: int, marks: range) -> None:
    """The ingest is gone before the clock starts, so that its work is not counted."""
    ingest = Exchange(url, INGEST)
    async with in_background(ingest.run()):
        await until(lambda: not ingest.trouble)
        for mark in marks:
            for board in range(boards):
                shot = shots[(mark + board) % len(shots)]
                ingest.send(STAGED, View(board=board, epoch=1, mark=mark, previous=mark - 1, lost=0, shot=shot))
        await until(lambda: ingest.sent == boards * len(marks))


async def measure(url: str, reader: BoardReader, shots: Sequence[bytes], boards: int, seconds: float) -> str:
    """Rounds of views until so many seconds have been timed. The first, of one view a board, only warms up."""
    store, tracker = Exchange(url, STORE), NoTracker()

    async def brief(*_: object) -> Lease:
        return Lease(source="", fen=None, after=0, record=None, seen=None)

    store.answer(Brief, brief)
    with patch.object(tenancy, "informed_tracker", lambda *_: tracker):
        async with on_shift(WORKER, url, "127.0.0.1", None) as shift:

            async def timed(marks: range) -> tuple[float, float]:
                await stage(url, shots, boards, marks)
                began, cpu = time.perf_counter(), time.process_time()
                await store.redis.rename(MAILBOX + STAGED, MAILBOX + shift.exchange.name)
                await until(lambda: len(tracker.times) == boards * marks[-1])
                return tracker.times[-1] - began, time.process_time() - cpu

            async with in_background(store.run(), BoardWorker(reader).run(shift)):
                await until(lambda: not (store.trouble or shift.exchange.trouble))
                store.send(shift.exchange.name, Leases(boards=dict.fromkeys(range(boards), (1, 0))))
                await until(lambda: store.sent > boards)
                marks, rounds = range(1, 2), list[tuple[float, float]]()
                depth = min(WINDOW, MAX_WAITING // boards, 1 + int(seconds / (await timed(marks))[0]))
                while sum(wall for wall, _ in rounds) < seconds:
                    rounds.append(await timed(marks := range(marks.stop, marks.stop + depth)))
    count, (wall, cpu) = len(tracker.times) - boards, map(sum, zip(*rounds, strict=True))
    return f"{reader.description:40}{count:9}{count / wall:12.0f}{1000 * cpu / count:18.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="auto")
    parser.add_argument("--precision", default="auto")
    parser.add_argument("--weights", type=Path, metavar="DIR")
    parser.add_argument("--boards", type=int, default=128, choices=range(1, 1025), metavar="N")
    parser.add_argument("--seconds", type=float, default=10, help="to time each reader for, at least")
    arguments = parser.parse_args()
    leave_cores_to_boards()
    try:
        baseline = open_reader(arguments.weights, device="cpu", precision="full")
        chosen = open_reader(arguments.weights, device=arguments.device, precision=arguments.precision)
    except BoardcastError as error:
        sys.exit(str(error))
    shots = demo_shots()
    packed = [shot.to_bytes() for shot in shots]
    print(f"{arguments.boards} boards, {sum(map(len, packed)) // len(packed) // 1000} kB a view")
    print(f"{'':40}{'Readings':>9}{'A second':>12}{'CPU ms a reading':>18}")
    for reader in (baseline, chosen, NoNetwork(baseline.read(shots[0].view))):
        with RedisServer() as redis:
            print(asyncio.run(measure(redis.url, reader, packed, arguments.boards, max(0.01, arguments.seconds))))
    print(f"The target on a GPU is {GPU_TARGET:,} a second.")


if __name__ == "__main__":
    main()
