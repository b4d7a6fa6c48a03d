"""How late cheap boards get their turns on the cores beside expensive ones, against first come, first served.

    python -m benchmarks shares [--cheap N] [--expensive N] [--seconds S]

Each board has its own thread and pipeline, as in `serve`, and decoded 720p frames at 10 a second. A cheap board shows a
rendered game. An expensive one shows a mosaic that keeps changing, so it searches for a board as often as it may.
"""

import argparse
import asyncio
import os
import random
import statistics
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing
from pathlib import Path
from unittest.mock import patch

import av
import cv2
import numpy as np
from boardcast.models.vision.config import DEFAULT_VISION
from boardcast.services.cameras.camera_source import LiveCameraSource
from boardcast.services.cameras.cpu_shares import CpuScheduler, RecentUse, cpu_scheduler
from boardcast.services.storage.event_store import EventStore
from boardcast.stream.clock import capture_time
from boardcast.stream.latest_frame import LiveSource

from benchmarks.load.footage import game_clip
from benchmarks.load.phone import RATE, pictures_of

WARM_UP_SECONDS = 8
"""The cheap boards are found meanwhile, and nothing is counted."""


class FirstComeFirstServed:
    """The baseline: one turn for each core, in the order of asking."""

    def __init__(self) -> None:
        self._cores = threading.Semaphore(max(2, os.cpu_count() or 2))

    def turn(self, _board: RecentUse) -> AbstractContextManager[bool]:
        return self._cores


def game_pictures(seconds: float) -> list[av.VideoFrame]:
    planes = pictures_of(game_clip("hall25"), round(seconds * RATE))
    return [av.VideoFrame.from_ndarray(picture, format="yuv420p") for picture in planes]


def mosaics() -> Iterator[av.VideoFrame]:
    rng = np.random.default_rng(0)
    for _ in range(13):
        tiles = rng.integers(0, 256, (18, 32, 3), np.uint8)
        planes = cv2.cvtColor(cv2.resize(tiles, (1280, 720), interpolation=cv2.INTER_NEAREST), cv2.COLOR_BGR2YUV_I420)
        yield av.VideoFrame.from_ndarray(np.asarray(planes, np.uint8), format="yuv420p")


async def follow(feed: LiveCameraSource, delays: list[float], count_from: float) -> None:
    """Note the seconds from each frame that is read until its events are known."""
    await feed.start(None)
    while await feed.wait():
        await feed.read()
        if feed.frame is not None and feed.frame.time >= count_from:
            delays.append(capture_time() - feed.frame.time)


async def play(camera: LiveSource, pictures: list[av.VideoFrame], start: float, end: float) -> None:
    for number in range(round((end - start) * RATE)):
        await asyncio.sleep(start + number / RATE - time.monotonic())
        camera.offer(lambda number=number: pictures[number % len(pictures)])
    camera.stop()


async def run_hall(films: list[list[av.VideoFrame]], store: EventStore, seconds: float) -> list[float]:
    """Return the delays of all readings. Only cheap boards have any."""
    cameras = [LiveSource("camera") for _ in films]
    feeds = [LiveCameraSource(board, camera, store, None, DEFAULT_VISION) for board, camera in enumerate(cameras, 1)]
    delays: list[float] = []
    start = time.monotonic()
    async with asyncio.TaskGroup() as tasks:
        for index, (camera, feed, film) in enumerate(zip(cameras, feeds, films, strict=True)):
            offset = random.Random(index).uniform(0, 3)  # Boards must not keep in step.
            tasks.create_task(play(camera, film, start + offset, start + WARM_UP_SECONDS + seconds))
            tasks.create_task(follow(feed, delays, capture_time() + WARM_UP_SECONDS))
    for feed in feeds:
        feed.close()
    return delays


def main(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--cheap", type=int, default=8)
    parser.add_argument("--expensive", type=int, default=8)
    parser.add_argument("--seconds", type=float, default=20)
    options = parser.parse_args()

    cv2.setNumThreads(1)
    cheap = [game_pictures(WARM_UP_SECONDS + options.seconds)] * options.cheap
    both = cheap + [list(mosaics())] * options.expensive
    runs: dict[str, tuple[list[list[av.VideoFrame]], CpuScheduler | FirstComeFirstServed]] = {
        "cheap boards alone": (cheap, cpu_scheduler),
        "first come, first served": (both, FirstComeFirstServed()),
        "fair shares": (both, cpu_scheduler),
    }
    for name, (films, scheduler) in runs.items():
        with (
            tempfile.TemporaryDirectory() as data,
            closing(EventStore(Path(data))) as store,
            patch.object(cpu_scheduler, "turn", scheduler.turn),
        ):
            cpu_at_start = time.process_time()
            delays = [1000 * delay for delay in asyncio.run(run_hall(films, store, options.seconds))]
            cores = (time.process_time() - cpu_at_start) / (WARM_UP_SECONDS + options.seconds)

        spread = f"median {statistics.median(delays):.0f} ms, 95th percentile {np.percentile(delays, 95):.0f}"
        print(f"{name}: {len(delays)} readings, {spread}, worst {max(delays):.0f}; {cores:.2f} cores", flush=True)
