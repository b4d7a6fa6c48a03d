"""Cameras, store, advisor and web server, wired together in one process."""

import asyncio
import threading
import time
from collections.abc import AsyncIterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import Self

import platformdirs

from ..broadcast.app import create_app
from ..broadcast.hub import Hub
from ..broadcast.webserver import serve_app
from ..game.commands import Command
from ..game.errors import BoardcastError
from ..game.fen import parse_fen
from ..models.moves.human import HumanModel
from ..stream.camera import Camera
from ..stream.sources import open_source
from .advisor import Advisor, suggest
from .bus import MemoryBus
from .keeper import Keeper
from .listener import arbiter_token, listen, url_of
from .store import Store
from .topics import NEWS, OBSERVED, STORED, Glimpse, News, Stored
from .worker import Worker

MAX_CAMERAS = 64
POLL_INTERVAL = 0.1


class Server:
    """Serves in the background for the length of a `with` block. Board 1 is the first camera, and so on.

    Whatever is wrong with the arguments, the port, the data folder or a camera is a BoardcastError before it starts.
    """

    url: str
    token: str
    """Lets its holder give a result or resume a game."""

    def __init__(
        self,
        cameras: Sequence[str | Path | int] = (),
        *,
        host: str = "127.0.0.1",
        port: int = 8000,
        data: str | Path | None = None,
        fen: str | None = None,
        weights: str | Path | None = None,
        banner: str | None = None,
    ) -> None:
        if isinstance(cameras, str):
            raise BoardcastError("cameras must be a list of sources")
        if len(cameras) > MAX_CAMERAS:
            raise BoardcastError(f"one server takes at most {MAX_CAMERAS} cameras")
        if not 0 <= port <= 65535:
            raise BoardcastError(f"there is no port {port}")
        if fen is not None:
            parse_fen(fen)
        self.data = platformdirs.user_data_path("boardcast", appauthor=False) if data is None else Path(data)
        self._sources = [open_source(camera) for camera in cameras]
        self._host, self._port = host, port
        self._make_worker = partial(Worker, fen=fen, weights=None if weights is None else Path(weights))
        self._hub, self._bus = Hub(banner), MemoryBus()
        self._workers: dict[int, Worker] = {}
        self._stopping = threading.Event()

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            stack.callback(self.stop)
            self._listener = stack.enter_context(listen(self._host, self._port))
            self._store = stack.enter_context(closing(Store(self.data)))
            self.url, self.token = url_of(self._listener), arbiter_token(self.data)
            self._reach_cameras()
            sources = dict(enumerate(self._sources, 1))
            for board in sorted({*sources, *self._store.boards()}):
                worker = self._make_worker(board, sources.get(board), self._store, self._bus)
                self._workers[board] = stack.enter_context(closing(worker))
                last_game = self._store.game(board, self._store.last_game(board))
                self._hub.add_board(board, self._store.last_seq(board), last_game, worker.camera_state())
            self._advise = partial(suggest, HumanModel())
            thread = stack.enter_context(ThreadPoolExecutor(1, "server"))
            stack.callback(self.stop)  # Before the thread is waited for.
            self._running = thread.submit(asyncio.run, self._run())
            self._resources = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        """Stores all that was seen. Raises BoardcastError if that could not be done."""
        self._resources.close()
        self._running.result()

    def stop(self) -> None:
        """Any thread, or a signal handler, may call it."""
        self._stopping.set()
        for source in self._sources:
            source.stop()

    def wait(self) -> None:
        """Until `stop` is called, or the server fails."""
        while not self._running.done():
            time.sleep(POLL_INTERVAL)  # Unlike a lock, this lets Ctrl-C through on Windows.

    @property
    def faults(self) -> dict[int, str]:
        """The boards whose source ended badly, and why."""
        return {board: worker.fault for board, worker in self._workers.items() if worker.fault}

    def _reach_cameras(self) -> None:
        cameras = [source for source in self._sources if isinstance(source, Camera)]
        for camera in cameras:
            camera.connect()
        for camera in cameras:
            camera.reach()

    async def _run(self) -> None:
        bus, workers = self._bus, self._workers.values()
        keeper = Keeper(self._store, bus, self._stopping.is_set)
        advisor = Advisor(self._advise, bus, {board: game.record for board, game in self._hub.games().items()})
        app = create_app(self._hub, self._store, self._command, self.token)
        try:
            async with serve_app(app, self._listener), asyncio.TaskGroup() as tasks:
                endless = [tasks.create_task(self._relay_news(bus.subscribe(NEWS)))]
                endless += [tasks.create_task(worker.report()) for worker in workers]
                for loop in (self._relay_events(bus.subscribe(STORED)), keeper.run(), advisor.run()):
                    tasks.create_task(loop)
                following = [tasks.create_task(worker.follow()) for worker in workers]
                while not self._stopping.is_set():
                    await asyncio.sleep(POLL_INTERVAL)
                await asyncio.gather(*following)
                await bus.close(OBSERVED)  # Each loop ends when it has dealt with all that came before.
                for task in endless:
                    task.cancel()
        except ExceptionGroup as failures:
            raise failures.exceptions[0] from None
        finally:
            self.stop()

    async def _command(self, board: int, game: int, command: Command) -> None:
        if self._stopping.is_set():
            raise BoardcastError("the server is stopping")
        await self._workers[board].command(game, command)

    async def _relay_events(self, inbox: AsyncIterator[Stored]) -> None:
        async for stored in inbox:
            self._hub.show_event(stored.board, stored.seq, stored.event, stored.game)

    async def _relay_news(self, inbox: AsyncIterator[News]) -> None:
        async for news in inbox:
            if isinstance(news, Glimpse):
                self._hub.show_picture(news.board, news.jpeg)
            else:
                self._hub.show_news(news)
