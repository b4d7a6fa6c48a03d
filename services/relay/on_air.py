"""Has a public broadcaster's overlays follow the hall's public desk."""

import asyncio
import time
from contextlib import suppress

from pydantic import ValidationError

from ...broadcast.api.request_limit import Overloaded
from ...broadcast.api.response_cache import ResponseCache
from ...broadcast.commentary.desk import Desk
from ...broadcast.live.hub import Hub
from ...broadcast.schemas.commentary import DeskAnalysis, OnAir
from .receiver import RelayReceiver

FETCH_INTERVAL = 0.4
"""Seconds for which one of the hall's answers serves every overlay."""
FETCH_WAIT = 1.0
"""Seconds after which overlays get the last answer again, if the link is busy."""


class RelayedOnAir:
    """Fetches what the hall's public overlays show. While the hall is away, it chooses a board itself."""

    def __init__(self, hub: Hub, receiver: RelayReceiver) -> None:
        self._own_desk = Desk(hub)
        self._receiver = receiver
        self._cache = ResponseCache[OnAir | None](lambda _: 0)
        self._latest: OnAir | None = None

    @property
    def analysis(self) -> DeskAnalysis | None:
        """The analysis in the hall's last answer."""
        return None if self._latest is None else self._latest.analysis

    async def current(self) -> OnAir:
        with suppress(TimeoutError, Overloaded):
            await asyncio.wait_for(self._cache.get(None, self._fetch), FETCH_WAIT)
        return self._own_desk.on_air() if self._latest is None else self._latest

    async def _fetch(self) -> tuple[OnAir | None, float]:
        reply = await self._receiver.fetch("/api/featured")
        if reply is None:
            self._latest = None
        else:
            with suppress(ValidationError):  # The hall is busy, and has sent a refusal.
                on_air = OnAir.model_validate_json(reply.body)
                now = time.time()  # The hall's system clock may be wrong.
                self._latest = on_air.model_copy(update={"since": on_air.since - on_air.now + now, "now": now})
        return self._latest, FETCH_INTERVAL
