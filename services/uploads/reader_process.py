"""Runs `child.py` on one upload."""

import asyncio
import os
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress

from .schemas import ReadProgress, ReadRequest

CHILD_MODULE = "boardcast.services.uploads.child"
SILENCE_TIMEOUT = 1800.0
"""Seconds without progress after which the child is taken to have hung. On a busy machine it gets little time."""


async def run_reader(request: ReadRequest, on_progress: Callable[[ReadProgress], None]) -> int:
    """Return the child's exit status. Cancelling this kills the child. Raises OSError if it cannot be started."""
    # In its own process group, the child does not receive a Ctrl-C that is meant for the server.
    if sys.platform == "win32":
        process_group = None
        flags = subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.IDLE_PRIORITY_CLASS
    else:
        process_group = 0
        flags = 0

    child = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", CHILD_MODULE),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
        process_group=process_group,
        creationflags=flags,
    )
    assert child.stdin is not None and child.stdout is not None
    try:
        child.stdin.write(request.model_dump_json().encode() + b"\n")
        child.stdin.close()
        with suppress(TimeoutError):
            while True:
                async with asyncio.timeout(SILENCE_TIMEOUT):
                    line = await child.stdout.readline()
                if not line:
                    return await child.wait()
                on_progress(ReadProgress.model_validate_json(line))
    finally:
        with suppress(ProcessLookupError):
            child.kill()
        status = await child.wait()
    return status
