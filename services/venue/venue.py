"""The link, the displays and the clocks, put together."""

import asyncio
import logging
from collections.abc import Awaitable, Callable

from ...broadcast.studio import Studio
from ..tasks import in_background
from .address import parse_broker
from .clocks import Clocks
from .displays import Displays
from .link import Link

TICK = 0.05
PAUSE_AFTER_FAULT = 5.0
MESSAGES_A_TICK = 200
"""From clocks. A flood of them takes no more of the server's time than this."""

log = logging.getLogger(__name__)


class Venue:
    """Raises BoardcastError for an address that is no broker's. Nothing is contacted until it is run."""

    def __init__(self, url: str, studio: Studio) -> None:
        self._link, self._audiences = Link(parse_broker(url)), studio.audiences
        self._displays = Displays(studio.audiences.public, self._link.retain)
        self._clocks = Clocks(studio.audiences.staff, studio.boards, self._link.tell)

    @property
    def connected(self) -> bool:
        return self._link.connected

    async def run(self) -> None:
        """Until it is cancelled. Nothing that the broker or a device does can end it."""
        self._audiences.public.hub.taps.append(self._displays.notice)
        self._audiences.staff.hub.taps.append(self._clocks.notice)
        async with in_background(self._link.run(), _repeat(self._listen)):
            await _repeat(self._show)

    async def _show(self) -> None:
        self._displays.publish()

    async def _listen(self) -> None:
        for _ in range(min(len(self._link.arrivals), MESSAGES_A_TICK)):
            self._clocks.take(self._link.arrivals.popleft())
        await self._clocks.annotate()


async def _repeat(step: Callable[[], Awaitable[None]]) -> None:
    while True:
        try:
            await step()
        except Exception:  # The games matter more than the hall's displays and clocks.
            log.exception("MQTT: an internal error")
            await asyncio.sleep(PAUSE_AFTER_FAULT)
        await asyncio.sleep(TICK)
