"""Cameras, store, advisor and web server, wired together in one process."""

import asyncio
import threading
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import Self

import platformdirs

from ..broadcast.app import create_app
from ..broadcast.cameras import MAX_CAMERAS
from ..broadcast.forms import SettingsForm
from ..broadcast.lichess import Pusher
from ..broadcast.registry import Registry
from ..broadcast.studio import Audiences, Studio
from ..broadcast.webserver import serve_app
from ..game.errors import BoardcastError
from ..game.fen import parse_fen
from ..models.moves.counsel import Counsel
from ..stream.sources import open_source
from .advisor import Advisor
from .bus import MemoryBus
from .cameras.room import CameraRoom
from .files import DatabaseFiles
from .hall import Hall
from .keeper import Keeper
from .listener import Doors, arbiter_token
from .store import Store
from .topics import OBSERVED

LICHESS = "https://lichess.org"
POLL_INTERVAL = 0.1


class Server:
    """Serves in the background for the length of a `with` block. Board 1 is the first camera, and so on.

    Whatever is wrong with the arguments, the port, the data folder or a camera is a BoardcastError before it starts.
    """

    url: str
    token: str
    """The organiser's."""

    def __init__(
        self,
        cameras: Sequence[str | Path | int] = (),
        *,
        host: str = "127.0.0.1",
        port: int = 8000,
        data: str | Path | None = None,
        fen: str | None = None,
        weights: str | Path | None = None,
        model: str | None = None,
        engine: str | Path | None = None,
        certificate: str | Path | None = None,
        key: str | Path | None = None,
        lichess: str = LICHESS,
        banner: str | None = None,
        settings: Mapping[str, object] | None = None,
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
        self._doors = Doors(host, port, self.data, _path(certificate), _path(key))
        self._fen, self._weights, self._lichess, self._banner = fen, _path(weights), lichess, banner
        self._make_counsel = partial(Counsel, model, engine=engine)
        self._settings = SettingsForm.model_validate(settings or {})
        self._hall: Hall | None = None
        self._stopping = threading.Event()

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            stack.callback(self.stop)
            store = stack.enter_context(closing(Store(self.data)))
            doors = stack.enter_context(self._doors)
            self.url, self.token = doors.url, arbiter_token(self.data)
            bus, registry = MemoryBus(), Registry(DatabaseFiles(store.database))
            audiences = Audiences(registry, store, self._banner)
            self._hall = hall = stack.enter_context(closing(Hall(registry, audiences, store, bus)))
            room = CameraRoom(
                registry,
                store,
                hall,
                self._sources,
                fen=self._fen,
                weights=self._weights,
                host=doors.listener.getsockname()[0],
                phone_urls=doors.current_urls,
            )
            pusher = Pusher(registry, audiences.public.round_pgns, self._lichess)
            room.reach()
            hall.camera_boards = room.boards
            hall.arrange()
            advisor = stack.enter_context(closing(Advisor(self._make_counsel, audiences.both)))
            studio = Studio(registry, audiences, hall, room, self.token)
            keeper = Keeper(store, bus, self._stopping.is_set)
            thread = stack.enter_context(ThreadPoolExecutor(1, "server"))
            stack.callback(self.stop)  # Before the thread is waited for.
            self._running = thread.submit(asyncio.run, self._run(studio, hall, room, keeper, advisor, pusher, bus))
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
    def urls(self) -> list[str]:
        """The HTTPS addresses that work from other devices. There are none on loopback."""
        return self._doors.urls

    @property
    def faults(self) -> dict[int, str]:
        """The boards whose source ended badly, and why."""
        workers = self._hall.workers.copy() if self._hall else {}
        return {board: worker.fault for board, worker in workers.items() if worker.fault}

    async def _run(
        self,
        studio: Studio,
        hall: Hall,
        room: CameraRoom,
        keeper: Keeper,
        advisor: Advisor,
        pusher: Pusher,
        bus: MemoryBus,
    ) -> None:
        self._loop, app = asyncio.get_running_loop(), create_app(studio, advisor, pusher)
        try:
            await studio.office.set_up("Organiser", self._settings)
            async with serve_app(app, self._doors.listener, self._doors.tls), asyncio.TaskGroup() as tasks:
                endless = [tasks.create_task(part.run()) for part in (hall, room, studio, advisor, pusher)]
                tasks.create_task(keeper.run())
                relaying = tasks.create_task(hall.relay_events())
                while not self._stopping.is_set():
                    await asyncio.sleep(POLL_INTERVAL)
                await hall.stop()
                await bus.close(OBSERVED)  # The keeper and the relay end when they have dealt with all before this.
                await relaying
                for task in endless:
                    task.cancel()
        except ExceptionGroup as failures:
            raise _first(failures) from None
        finally:
            self.stop()
            hall.stop_feeds()
            await room.close()


def _path(path: str | Path | None) -> Path | None:
    return None if path is None else Path(path)


def _first(error: Exception) -> Exception:
    return _first(error.exceptions[0]) if isinstance(error, ExceptionGroup) else error
