"""Answers a public broadcaster's requests for pictures and advice: few paths, at a limited rate, however many watch."""

import asyncio
import re
import time

import httpx
from starlette.types import ASGIApp

from .protocol import MAX_FETCHES, FetchRequest, FetchResponse, RelayConnection, RelayError

ALLOWED_PATHS = re.compile(
    r"/api/featured|/api/boards/\d+/(camera\.jpg|pictures/[\w-]+\.jpg|games/\d+/"
    r"(evaluations|analysis|(advice|line)\?ply=\d+(&after=[\w+]+)?(&scale=\w+)?(&rating=\d+)?))",
    re.ASCII,
)
"""All that a public broadcaster may ask for."""
MAX_REQUESTS_PER_SECOND = 50
MAX_BYTES_PER_SECOND = 256 * 1024
REQUEST_TIMEOUT = 20.0


class FetchProxy:
    """Runs one link's `FetchRequest`s against the local application, with no token."""

    def __init__(self, app: ASGIApp, connection: RelayConnection) -> None:
        self._transport = httpx.ASGITransport(app, raise_app_exceptions=False)
        self._connection = connection
        self._requests: asyncio.Queue[FetchRequest] = asyncio.Queue(MAX_FETCHES)
        self._busy_until = 0.0

    def accept(self, request: FetchRequest) -> None:
        """Queue a request. Raises RelayError if the other end asks for too much, or for a path that is not allowed."""
        if self._requests.full() or not ALLOWED_PATHS.fullmatch(request.path):
            raise RelayError("it asked for something that it may not have")
        self._requests.put_nowait(request)

    async def run(self) -> None:
        """Answer requests until cancelled."""
        async with asyncio.TaskGroup() as tasks:
            for _ in range(MAX_FETCHES):
                tasks.create_task(self._answer_requests())

    async def _answer_requests(self) -> None:
        while True:
            request = await self._requests.get()
            await asyncio.sleep(self._reserve(1 / MAX_REQUESTS_PER_SECOND))
            status, body = await self._get(request.path)
            self._reserve(len(body) / MAX_BYTES_PER_SECOND)
            await self._connection.send(FetchResponse(number=request.number, status=status, body=body))

    async def _get(self, path: str) -> tuple[int, bytes]:
        try:
            async with asyncio.timeout(REQUEST_TIMEOUT):
                response = await self._transport.handle_async_request(httpx.Request("GET", f"http://hall{path}"))
                return response.status_code, await response.aread()
        except TimeoutError:
            return 503, b'{"detail":"the server in the hall is busy; ask again"}'

    def _reserve(self, seconds: float) -> float:
        """Reserve time under the rate limit. Returns the seconds until the earlier reservations end."""
        wait = max(self._busy_until - time.monotonic(), 0)
        self._busy_until = time.monotonic() + wait + seconds
        return wait
