"""Decides when Python's garbage collector looks at the whole heap, which stops every thread meanwhile.

Python does so whenever many objects have been made: dozens of times in one long search, although it finds nothing,
and hardly ever in a quiet server, where a dead reference cycle may hold a video frame.
"""

import asyncio
import gc
import sys
import time

INTERVAL = 300.0
"""Seconds between two full collections."""
MAX_NEW_BLOCKS = 1_500_000
"""A collection comes early if Python has allocated so many more blocks, some 150 MB, as in a flood of connections."""
CHECK_INTERVAL = 5.0

_USUAL_THRESHOLDS = gc.get_threshold()
_NEVER = 2**31 - 1


async def schedule_full_collections() -> None:
    """Run full collections on a timer, until cancelled. Python still collects young objects by itself.

    Start it once the process has loaded what it keeps for good, such as its models and the archive's documents.
    """
    gc.freeze()
    gc.set_threshold(*_USUAL_THRESHOLDS[:2], _NEVER)
    try:
        while True:
            due = time.monotonic() + INTERVAL
            max_blocks = sys.getallocatedblocks() + MAX_NEW_BLOCKS
            while time.monotonic() < due and sys.getallocatedblocks() < max_blocks:
                await asyncio.sleep(CHECK_INTERVAL)
            gc.collect()
    finally:
        gc.set_threshold(*_USUAL_THRESHOLDS)
        gc.unfreeze()
