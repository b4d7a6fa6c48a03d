"""Keeps a long-running process's memory flat, and its garbage collector from stopping it often.

Python looks at the whole heap whenever many objects have been made, which stops every thread: a dozen times in one
long search, although it finds nothing, and hardly ever in a quiet server. So that runs on a timer instead.
"""

import asyncio
import gc
import sys
import time

from ...models.malloc import release_free_memory

COLLECTION_INTERVAL = 300.0
"""Seconds between two full garbage collections."""
MAX_NEW_BLOCKS = 1_500_000
"""A collection comes early if Python has allocated so many more blocks, as in a flood of connections."""
TRIM_INTERVAL = 10.0

_USUAL_THRESHOLDS = gc.get_threshold()
_NEVER = 2**31 - 1


async def manage_memory() -> None:
    """Release free memory and run full collections, until cancelled. Python still collects young objects by itself.

    Start it once the process has loaded what it keeps for good, such as the archive's documents.
    """
    gc.freeze()
    gc.set_threshold(*_USUAL_THRESHOLDS[:2], _NEVER)
    try:
        while True:
            due = time.monotonic() + COLLECTION_INTERVAL
            max_blocks = sys.getallocatedblocks() + MAX_NEW_BLOCKS
            while time.monotonic() < due and sys.getallocatedblocks() < max_blocks:
                await asyncio.sleep(TRIM_INTERVAL)
                await asyncio.to_thread(release_free_memory)
            gc.collect()
    finally:
        gc.set_threshold(*_USUAL_THRESHOLDS)
        gc.unfreeze()
