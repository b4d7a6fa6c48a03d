"""How many board images a second one worker reads from Redis.

    python -m benchmarks throughput [--device D] [--precision P]

A real worker, with its trackers taken out, empties a mailbox of images from many boards in a real Redis. The baseline
is full precision on the CPU. A last run has no network at all, to show the most that a worker could get from any GPU.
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
from boardcast.models.vision.config import VisionConfig
from boardcast.models.vision.geometry.homography import Image
from boardcast.models.vision.reading.board_image import BoardImage
from boardcast.models.vision.reading.onnx_reader import BoardReader, OnnxReader, open_reader
from boardcast.models.vision.reading.output import ReaderOutput
from boardcast.services.cluster.messages import INGEST, WINDOW, WORKER, ImageMessage, Lease, LeaseList, LeaseRequest
from boardcast.services.cluster.redis_rpc import MAILBOX, MAX_WAITING, STORE, RedisRpc
from boardcast.services.cluster.role import open_role
from boardcast.services.cluster.worker.main import BoardWorker
from boardcast.services.host.tasks import in_background
from boardcast.services.host.threads import limit_library_threads
from boardcast.services.pipeline import analyzer
from boardcast.services.pipeline.capture import BoardCapture
from boardcast.stream.sources.factory import open_source

from tests.support.redis_server import RedisServer

DISTINCT_IMAGES = 8
STAGING_MAILBOX = "staged"
"""The mailbox in which images are collected before the timing starts."""
TIMEOUT = 120.0
GPU_TARGET = 2000


class ImageLoad(NamedTuple):
    """The images that a worker is sent, from how many boards, and for about how long."""

    images: Sequence[bytes]
    boards: int
    seconds: float


class WorkerTiming(NamedTuple):
    """How long one worker took over its images. `start` and `end` are monotonic times."""

    reader: str
    readings: int
    start: float
    end: float
    cpu_seconds: float


class InstantReader:
    """Takes batches as a GPU's reader does, and answers at once with a result that was computed beforehand."""

    batch = 64
    concurrency = 2
    description = "no network"

    def __init__(self, image: bytes) -> None:
        self._output = OnnxReader().read(BoardImage.from_bytes(image).view)

    def read(self, view: Image) -> ReaderOutput:
        return self._output

    def read_many(self, views: Sequence[Image]) -> list[ReaderOutput]:
        return [self._output] * len(views)


class CountingTracker:
    """Stands in for the tracker, and only notes when each reading arrived."""

    checkpoint = None
    wants_careful_reading = False

    def __init__(self) -> None:
        self.times: list[float] = []

    def see(self, _: Reading) -> Update:
        self.times.append(time.monotonic())
        return Update()


def demo_images(count: int = DISTINCT_IMAGES) -> list[bytes]:
    """The first board images of the demo video, encoded as an ingest sends them."""
    board_capture = BoardCapture()
    frames = open_source(Path(str(files("boardcast.services") / "demo.mp4")))
    images = filter(None, map(board_capture.capture, frames))
    return [image.to_bytes() for image in islice(images, count)]


async def wait_until(condition: Callable[[], object]) -> None:
    async with asyncio.timeout(TIMEOUT):
        while not condition():
            await asyncio.sleep(0.02)


async def stage_images(url: str, load: ImageLoad, numbers: range) -> None:
    """Put these images of every board in Redis. The ingest is gone before the timing starts, so it costs nothing."""
    ingest = RedisRpc(url, INGEST)
    async with in_background(ingest.run()):
        await wait_until(lambda: not ingest.trouble)
        for number in numbers:
            for board in range(load.boards):
                image = load.images[(number + board) % len(load.images)]
                message = ImageMessage(
                    board=board, epoch=1, timestamp=number, previous=number - 1, last_dropped=0, image=image
                )
                ingest.send(STAGING_MAILBOX, message)
        await wait_until(lambda: ingest.sent == load.boards * len(numbers))


async def measure(url: str, reader: BoardReader, load: ImageLoad, barrier: Barrier) -> WorkerTiming:
    """Time one worker. A first image from each board warms it up, and shows how many it can read in the time."""
    store = RedisRpc(url, STORE)
    tracker = CountingTracker()
    lease = Lease(source="", fen=None, after=0, record=None, tracker_record=None, checkpoint=None)

    async def grant_lease(*_: object) -> Lease:
        return lease

    async def time_images(numbers: range, worker: str) -> WorkerTiming:
        await stage_images(url, load, numbers)
        await asyncio.to_thread(barrier.wait, TIMEOUT)
        start = time.monotonic()
        cpu_at_start = time.process_time()
        await store.redis.rename(MAILBOX + STAGING_MAILBOX, MAILBOX + worker)
        await wait_until(lambda: len(tracker.times) == load.boards * numbers[-1])
        cpu_seconds = time.process_time() - cpu_at_start
        return WorkerTiming(reader.description, load.boards * len(numbers), start, tracker.times[-1], cpu_seconds)

    store.answer(LeaseRequest, grant_lease)
    with patch.object(analyzer, "tracker_with_priors", lambda *_: tracker):
        async with (
            open_role(WORKER, url, "127.0.0.1", None) as role,
            in_background(store.run(), BoardWorker(reader).run(role)),
        ):
            worker = role.rpc
            await wait_until(lambda: not store.trouble and not worker.trouble)
            store.send(worker.name, LeaseList(boards=dict.fromkeys(range(load.boards), (1, 0))))
            await wait_until(lambda: store.sent > load.boards)

            warm_up = await time_images(range(1, 2), worker.name)
            images_in_time = 1 + int(load.seconds / (warm_up.end - warm_up.start))
            images_per_board = min(WINDOW, MAX_WAITING // load.boards, images_in_time)
            return await time_images(range(2, 2 + images_per_board), worker.name)


def run_worker(url: str, make_reader: Callable[[], BoardReader], load: ImageLoad, barrier: Barrier) -> WorkerTiming:
    limit_library_threads()
    return asyncio.run(measure(url, make_reader(), load, barrier))


def table_row(make_reader: Callable[[], BoardReader], load: ImageLoad, workers: int) -> str:
    """Time some workers at once. Each has its own Redis database, since each has its own stand-in for the store."""
    spawn = get_context("spawn")
    with RedisServer() as redis, spawn.Manager() as manager, ProcessPoolExecutor(workers, spawn) as pool:
        job = partial(run_worker, make_reader=make_reader, load=load, barrier=manager.Barrier(workers))
        timings = list(pool.map(job, [f"{redis.url}/{number}" for number in range(workers)]))

    readings = sum(timing.readings for timing in timings)
    cpu_seconds = sum(timing.cpu_seconds for timing in timings)
    seconds = max(timing.end for timing in timings) - min(timing.start for timing in timings)
    return f"{timings[0].reader:40}{readings:9}{readings / seconds:12.0f}{1000 * cpu_seconds / readings:18.2f}"


def main(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--device", default="auto")
    parser.add_argument("--precision", default="auto")
    parser.add_argument("--weights", type=Path, metavar="DIR")
    parser.add_argument("--workers", type=int, default=1, choices=range(1, 17), metavar="N", help="sharing the device")
    parser.add_argument("--boards", type=int, default=128, choices=range(1, 1025), metavar="N", help="for each worker")
    parser.add_argument("--seconds", type=float, default=10, help="how long to time each reader, if the images last")
    parser.add_argument("--no-baselines", action="store_true", help="time only the chosen reader")
    options = parser.parse_args()

    load = ImageLoad(demo_images(), options.boards, max(0, options.seconds))
    weights = VisionConfig(weights=options.weights).custom_weights.reader
    chosen = partial(open_reader, weights, device=options.device, precision=options.precision)
    baseline = partial(open_reader, weights, device="cpu", precision="full")
    baselines = [] if options.no_baselines else [baseline, partial(InstantReader, load.images[0])]

    kilobytes = sum(map(len, load.images)) // len(load.images) // 1000
    print(
        f"Workers: {options.workers}, of {load.boards} boards each;",
        f"{kilobytes} kB an image; target on a GPU: {GPU_TARGET}",
    )
    print(f"{'':40}{'Readings':>9}{'A second':>12}{'CPU ms a reading':>18}")
    try:
        for make_reader in (chosen, *baselines):
            print(table_row(make_reader, load, options.workers))
    except BoardcastError as error:
        sys.exit(str(error))
