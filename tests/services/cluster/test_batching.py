"""The order in which a worker reads its boards' images."""

import asyncio
from types import SimpleNamespace

from boardcast.services.cameras.cpu_shares import RecentUse
from boardcast.services.cluster.worker.batching import BatchReader


def test_a_quiet_board_is_read_before_busy_ones_that_came_first():
    batches = []

    def read_many(views):
        batches.append(views)
        return [view.upper() for view in views]

    async def run():
        reader = BatchReader(SimpleNamespace(batch=2, concurrency=1, read_many=read_many))
        boards = {name: RecentUse() for name in ("a", "b", "c", "quiet")}
        reading = asyncio.create_task(reader.run())
        await asyncio.gather(*(reader.read(name, boards[name]) for name in "abc"))
        outputs = await asyncio.gather(*(reader.read(name, use) for name, use in boards.items()))
        reading.cancel()
        return outputs

    assert asyncio.run(run()) == ["A", "B", "C", "QUIET"]
    assert batches == [["a", "b"], ["c"], ["quiet", "a"], ["b", "c"]]
