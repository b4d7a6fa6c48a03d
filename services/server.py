"""`boardcast serve`: the cameras, the store, advice and the web server, all in one process."""

import asyncio
import threading
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Self

from pydantic import ValidationError

from ..broadcast.api.routes.network import OneTimeSignIn, network_routes
from ..broadcast.api.server import serve_app
from ..broadcast.schemas.cameras import MAX_CAMERAS
from ..broadcast.schemas.requests import SettingsForm
from ..broadcast.schemas.validation import explain_invalid
from ..game.errors import BoardcastError
from ..game.fen import parse_fen
from ..models.moves.analysis.pool import local_analyzer_pool
from ..models.vision.config import VisionConfig
from ..stream.interfaces import LOOPBACK
from ..stream.sources.factory import open_source
from ..stream.sources.usb import show_requested_prompt
from ..stream.sources.webrtc.ice import media_addresses
from .app import LICHESS, App, OutputConfig
from .boards.manager import BoardManager
from .cameras.camera_source import LocalFeedHost
from .cameras.manager import CameraManager
from .host.awake import stay_awake_while_recording
from .host.listener import Listener
from .host.network_switch import NetworkSwitch
from .host.tasks import POLL_INTERVAL, unwrap_exception_group
from .monitoring import Metrics, MonitoringRoutes
from .monitoring.board_metrics import measure_viewers
from .storage.database import data_folder


class Server:
    """Serves in the background for the length of a `with` block. Board 1 has the first camera, and so on.

    Whatever is wrong with the arguments, the port, the data folder or a camera is a BoardcastError before it starts.
    With no `host`, it listens on loopback, and the console has a switch that lets other devices connect.
    """

    url: str
    token: str
    """The organiser's token."""
    sign_in_url: str
    """A link that opens the console as the organiser, once."""

    def __init__(
        self,
        cameras: Sequence[str | Path | int] = (),
        *,
        host: str | None = None,
        port: int = 8000,
        data: str | Path | None = None,
        fen: str | None = None,
        weights: str | Path | None = None,
        finder: str | None = None,
        reader: str | None = None,
        model: str | None = None,
        engine: str | Path | None = None,
        certificate: str | Path | None = None,
        key: str | Path | None = None,
        lichess: str = LICHESS,
        mqtt: str | None = None,
        relays: Sequence[str] = (),
        banner: str | None = None,
        settings: Mapping[str, object] | None = None,
    ) -> None:
        if isinstance(cameras, str):
            raise BoardcastError("cameras must be a list of sources")
        if isinstance(relays, str):
            raise BoardcastError("relays must be a list of addresses")
        if len(cameras) > MAX_CAMERAS:
            raise BoardcastError(f"one server takes at most {MAX_CAMERAS} cameras")
        if not 0 <= port <= 65535:
            raise BoardcastError(f"there is no port {port}")
        if fen is not None:
            parse_fen(fen)

        self.data = data_folder(data)
        self._sources = [open_source(camera) for camera in cameras]
        self._listener = Listener(host or LOOPBACK, port, self.data, _optional_path(certificate), _optional_path(key))
        self._switch = NetworkSwitch(self._listener, self.data) if host is None else None
        self._fen = fen
        self._vision = VisionConfig.checked(finder, reader, weights)
        self._banner = banner
        self._outputs = OutputConfig(lichess, mqtt, relays)
        self._make_analyzers = partial(local_analyzer_pool, model, engine)
        try:
            self._settings = SettingsForm.model_validate(settings or {})
        except ValidationError as error:
            raise BoardcastError(explain_invalid(error, SettingsForm)) from None

        self._app: App | None = None
        self._board_manager: BoardManager | None = None
        self._listening = threading.Event()
        self._stopping = threading.Event()

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            stack.callback(self.stop)
            metrics = Metrics("serve")
            app = stack.enter_context(App(self.data, self._outputs, metrics, self._banner))
            stack.enter_context(self._listener)
            self.url = self._listener.url
            self.token = app.token
            self._app = app
            self._board_manager = app.board_manager

            cameras = self._connect_cameras(app, metrics)
            app.add_services(cameras, self._make_analyzers())
            app.add_uploads(self._vision)
            routes = self._add_routes(app, metrics)

            thread = stack.enter_context(ThreadPoolExecutor(1, "server"))
            stack.callback(self.stop)  # Before the thread is waited for.
            self._running = thread.submit(asyncio.run, self._run(app, cameras, routes, metrics))
            self._listening.wait()
            self._resources = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        """Stop, and store every event. Raises BoardcastError if that could not be done."""
        self._resources.close()
        self._running.result()

    def stop(self) -> None:
        """Tell the server to stop. Any thread, or a signal handler, may call this."""
        self._stopping.set()
        for source in self._sources:
            source.stop()

    def wait(self) -> None:
        """Block until `stop` is called, or the server fails."""
        while not self._running.done():
            show_requested_prompt()  # macOS lets only the main thread ask for the camera.
            time.sleep(POLL_INTERVAL)  # Unlike a lock, this lets Ctrl-C through on Windows.

    @property
    def urls(self) -> list[str]:
        """The HTTPS addresses that work from other devices. There are none on loopback."""
        return self._listener.current_urls() if self._switch is None else self._switch.urls

    @property
    def faults(self) -> dict[int, str]:
        """The boards whose source ended badly, and why."""
        if self._board_manager is None:
            return {}
        return {board: session.fault for board, session in self._board_manager.sessions.copy().items() if session.fault}

    def _connect_cameras(self, app: App, metrics: Metrics) -> CameraManager:
        """Raises BoardcastError unless each camera that was given as an argument sends a picture."""
        reading_seconds = metrics.histogram("reading_seconds", "The time to read and track one picture")
        cameras = CameraManager(
            app.repository,
            LocalFeedHost(app.board_manager, app.store, self._vision, reading_seconds.observe),
            dict(enumerate(self._sources, 1)),
            fen=self._fen,
            vision=self._vision,
            media_addresses=partial(media_addresses, self._listener.server_socket.getsockname()[0]),
            phone_urls=lambda: self.urls,
        )
        cameras.connect_fixed()
        return cameras

    def _add_routes(self, app: App, metrics: Metrics) -> MonitoringRoutes:
        """Add the routes that only `serve` has, and return the whole ASGI application."""
        sign_in = OneTimeSignIn(app.token)
        self.sign_in_url = self.url + sign_in.path
        app.web_app.include_router(sign_in.routes)
        app.web_app.include_router(network_routes(app.repository, self._switch))
        measure_viewers(metrics, {"public": app.audiences.public.hub, "staff": app.audiences.staff.hub})
        return MonitoringRoutes(metrics, app.web_app, access=app.api.access)

    async def _run(self, app: App, cameras: CameraManager, routes: MonitoringRoutes, metrics: Metrics) -> None:
        self._loop = asyncio.get_running_loop()
        try:
            await app.api.admin.change_settings("Organiser", self._settings)
            with unwrap_exception_group():
                async with serve_app(routes, self._listener.server_socket, self._listener.tls) as acceptor:
                    loops = []
                    if self._switch is not None:
                        await self._switch.attach(acceptor)
                        loops.append(self._switch.run())
                    self._listening.set()
                    stay_awake = stay_awake_while_recording(app.audiences.staff)
                    await app.run(self._stopping, metrics.run(), stay_awake, *loops)
        finally:
            self._listening.set()
            self.stop()
            await cameras.close()


def _optional_path(path: str | Path | None) -> Path | None:
    return None if path is None else Path(path)
