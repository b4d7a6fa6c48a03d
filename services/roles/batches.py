"""Views from all of a worker's boards, read together."""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from ...game.errors import BoardcastError
from ...models.vision.geometry import Image
from ...models.vision.reader import BoardReader, Squares

HUNG_SECONDS = 120.0


class Batches:
    """A batch is whatever has gathered while the last was read, so that no view waits for company.

    Each board has one view here at a time, which bounds the queue.
    """

    def __init__(self, reader: BoardReader) -> None:
        self.reader = reader
        self.readings = self.batches = 0
        self.timed: Callable[[float], None] = lambda _: None
        """Is told each batch's seconds."""
        self._waiting: asyncio.Queue[tuple[Image, asyncio.Future[Squares]]] = asyncio.Queue()

    async def read(self, view: Image) -> Squares:
        self._waiting.put_nowait((view, coming := asyncio.get_running_loop().create_future()))
        return await coming

    async def run(self) -> None:
        """Until the reader fails or hangs. The worker then ends, so that its boards go to another."""
        threads = ThreadPoolExecutor(self.reader.lanes, "reader")
        try:
            async with asyncio.TaskGroup() as lanes:
                for _ in range(self.reader.lanes):
                    lanes.create_task(self._lane(threads))
        finally:
            threads.shutdown(wait=False)

    async def _lane(self, threads: ThreadPoolExecutor) -> None:
        while True:
            batch = [await self._waiting.get()]
            batch += [self._waiting.get_nowait() for _ in range(min(self._waiting.qsize(), self.reader.batch - 1))]
            began, views = time.monotonic(), [view for view, _ in batch]
            reading = asyncio.wrap_future(threads.submit(self.reader.read_many, views))
            for _ in range(2):  # Twice, since the whole process may have been suspended.
                await asyncio.wait([reading], timeout=HUNG_SECONDS / 2)
            if not reading.done():
                raise BoardcastError(f"the reader ({self.reader.description}) hangs")
            for (_, coming), squares in zip(batch, reading.result(), strict=True):
                if not coming.done():
                    coming.set_result(squares)
            self.readings, self.batches = self.readings + len(batch), self.batches + 1
            self.timed(time.monotonic() - began)
