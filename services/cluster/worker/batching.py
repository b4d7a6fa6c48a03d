"""Running the board reader on images from all of a worker's boards together."""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from ....game.errors import BoardcastError
from ....models.vision.geometry.homography import Image
from ....models.vision.reading.onnx_reader import BoardReader
from ....models.vision.reading.output import ReaderOutput
from ...cameras.cpu_shares import RecentUse

READ_TIMEOUT = 120.0
"""Seconds after which the reader counts as hung."""


class _WaitingImage(NamedTuple):
    view: Image
    board: RecentUse
    result: asyncio.Future[ReaderOutput]


class BatchReader:
    """Reads images in batches. A batch is whatever was queued during the last read, so no image waits for others.

    Each board has one image here at a time, which bounds the queue. If they do not fit in one batch, the boards that
    have had the fewest images read lately go first.
    """

    def __init__(self, reader: BoardReader) -> None:
        self.reader = reader
        self.readings = 0
        self.on_batch: Callable[[float], None] = lambda _: None
        """Gets the seconds that each batch took."""
        self._waiting: list[_WaitingImage] = []
        self._has_images = asyncio.Event()

    async def read(self, view: Image, board: RecentUse) -> ReaderOutput:
        result = asyncio.get_running_loop().create_future()
        self._waiting.append(_WaitingImage(view, board, result))
        self._has_images.set()
        return await result

    async def run(self) -> None:
        """Read until the reader fails or hangs. The worker then ends, so that its boards go to another."""
        threads = ThreadPoolExecutor(self.reader.concurrency, "reader")
        try:
            async with asyncio.TaskGroup() as tasks:
                for _ in range(self.reader.concurrency):
                    tasks.create_task(self._read_batches(threads))
        finally:
            threads.shutdown(wait=False)

    async def _read_batches(self, threads: ThreadPoolExecutor) -> None:
        while True:
            batch = await self._next_batch()
            started = time.monotonic()
            outputs = asyncio.wrap_future(threads.submit(self.reader.read_many, [image.view for image in batch]))
            for _ in range(2):  # In two halves, since the whole process may have been suspended during one.
                await asyncio.wait([outputs], timeout=READ_TIMEOUT / 2)
            if not outputs.done():
                raise BoardcastError(f"the reader ({self.reader.description}) hangs")

            for image, output in zip(batch, outputs.result(), strict=True):
                if not image.result.done():
                    image.result.set_result(output)
            self.readings += len(batch)
            self.on_batch(time.monotonic() - started)

    async def _next_batch(self) -> list[_WaitingImage]:
        while not self._waiting:
            self._has_images.clear()
            await self._has_images.wait()

        now = time.monotonic()
        self._waiting.sort(key=lambda image: image.board.at(now))
        batch = self._waiting[: self.reader.batch]
        del self._waiting[: self.reader.batch]
        for image in batch:
            image.board.add(1, now)
        return batch
