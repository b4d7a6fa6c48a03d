import asyncio
import gc
import weakref

import pytest
from boardcast.services.host import memory
from boardcast.services.host.memory import manage_memory
from boardcast.services.host.tasks import in_background


class Cycle:
    def __init__(self):
        self.itself = self


@pytest.mark.parametrize(("limit", "value"), [("COLLECTION_INTERVAL", 0.05), ("MAX_NEW_BLOCKS", 10_000)])
def test_an_old_dead_cycle_is_freed_after_the_interval_or_once_the_heap_has_grown(monkeypatch, limit, value):
    monkeypatch.setattr(memory, "TRIM_INTERVAL", 0.01)
    monkeypatch.setattr(memory, limit, value)

    async def scenario():
        async with in_background(manage_memory()):
            await asyncio.sleep(0)
            cycle = Cycle()
            gc.collect()  # It is now in the oldest generation.
            alive = weakref.ref(cycle)
            del cycle
            growth = [[] for _ in range(50_000)]
            async with asyncio.timeout(10):
                while alive():
                    await asyncio.sleep(0.01)
            del growth

    before = gc.get_threshold()
    asyncio.run(scenario())
    assert gc.get_threshold() == before
