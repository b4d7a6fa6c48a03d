"""Keeps the machine from sleeping while games are being recorded."""

import asyncio
import logging
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

from wakepy import keep

if TYPE_CHECKING:  # `record` imports this module, and should not wait for the server's modules to load.
    from ...broadcast.live.log_view import LogView

CHECK_INTERVAL = 5.0
IDLE_AFTER = 2 * 3600
"""Seconds to stay awake after the last move. This covers a long think and the longest broadcast delay."""

log = logging.getLogger(__name__)


@contextmanager
def prevent_sleep() -> Iterator[None]:
    """Keep the machine awake inside the block. The screen may still lock, and a closed laptop still sleeps."""
    with keep.running(on_fail="pass") as mode:
        if not mode.active:
            log.info("Boardcast cannot keep this system awake: if it is a laptop, switch its sleep off")
        yield


def is_recording(staff_view: "LogView") -> bool:
    """Return whether a camera or a sensor board is being followed, or a move was made lately."""
    for board in staff_view.hub.shown.values():
        if board.camera.state == "live":
            return True
        if board.game and staff_view.documents.now() - board.game.moved < IDLE_AFTER:
            return True
    return False


async def stay_awake_while_recording(staff_view: "LogView") -> None:
    """Prevent sleep whenever a game is being recorded. This runs until it is cancelled."""
    # A request to the system may block, and must be ended by the thread that made it.
    request = ExitStack()
    is_awake = False
    with ThreadPoolExecutor(1, "awake") as thread:
        try:
            while True:
                should_be_awake = is_recording(staff_view)
                if should_be_awake and not is_awake:
                    await asyncio.wrap_future(thread.submit(request.enter_context, prevent_sleep()))
                elif is_awake and not should_be_awake:
                    await asyncio.wrap_future(thread.submit(request.close))
                is_awake = should_be_awake
                await asyncio.sleep(CHECK_INTERVAL)
        finally:
            thread.submit(request.close)
