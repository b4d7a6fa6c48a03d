"""The hall's replies to a public broadcaster's wishes: few kinds, and slowly, whatever crowd is behind them."""

import asyncio
import re
import time

import httpx
from starlette.types import ASGIApp

from .link import MAX_WISHES, Broken, Link, Reply, Wish

GRANTED = re.compile(
    r"/api/boards/\d+/(camera\.jpg|pictures/[\w-]+\.jpg|games/\d+/(evaluations|advice\?ply=\d+(&scale=\w+)?))", re.ASCII
)
"""All that a public broadcaster may ask for. It is asked of the application with no token."""
MOST_A_SECOND, BYTES_A_SECOND = 50, 256 * 1024
PATIENCE = 20.0


class Grants:
    def __init__(self, app: ASGIApp, link: Link) -> None:
        self._transport, self._link = httpx.ASGITransport(app, raise_app_exceptions=False), link
        self._wishes: asyncio.Queue[Wish] = asyncio.Queue(MAX_WISHES)
        self._rests_until = 0.0

    def accept(self, wish: Wish) -> None:
        if self._wishes.full() or not GRANTED.fullmatch(wish.path):
            raise Broken("it asked for something that it may not have")
        self._wishes.put_nowait(wish)

    async def run(self) -> None:
        """For ever."""
        async with asyncio.TaskGroup() as tasks:
            for _ in range(MAX_WISHES):
                tasks.create_task(self._keep_granting())

    async def _keep_granting(self) -> None:
        while wish := await self._wishes.get():
            await asyncio.sleep(self._spend(1 / MOST_A_SECOND))
            try:
                async with asyncio.timeout(PATIENCE):
                    answer = await self._transport.handle_async_request(httpx.Request("GET", f"http://hall{wish.path}"))
                    status, body = answer.status_code, await answer.aread()
            except TimeoutError:
                status, body = 503, b'{"detail":"the hall is busy; ask again"}'
            self._spend(len(body) / BYTES_A_SECOND)
            await self._link.say(Reply(number=wish.number, status=status, body=body))

    def _spend(self, seconds: float) -> float:
        """Returns how long it is until the earlier replies are paid for."""
        owed = max(self._rests_until - time.monotonic(), 0)
        self._rests_until = time.monotonic() + owed + seconds
        return owed
