"""The application that owns a data folder: the store, the boards, the API and every output.

`serve` runs it with cameras in the same process, and the `store` role with cameras in other processes.
"""

import asyncio
import threading
from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, Self

from ..broadcast.api.app import create_app
from ..broadcast.api.context import ApiContext, Audiences
from ..broadcast.lichess import LichessPusher
from ..broadcast.schemas.messages import CameraState, StorageMessage
from ..broadcast.schemas.stored_game import LogEntry
from ..broadcast.tournament.log_clock import record_clock_steps
from ..broadcast.tournament.ports import CameraControl
from ..broadcast.tournament.repository import Repository
from ..models.moves.analysis.pool import AnalyzerPool
from ..models.vision.config import VisionConfig
from .advice.scheduler import AdviceScheduler
from .boards.manager import BoardManager
from .host.memory import manage_memory
from .host.tasks import BackgroundLoop, in_background, until_set
from .host.token_file import load_or_create_token
from .monitoring import Metrics
from .monitoring.store_metrics import measure_store
from .review.cache import AnalysisCache
from .review.queue import ReviewQueue
from .storage.document_store import SqliteDocumentStore
from .storage.event_store import EventStore
from .storage.writer import EventWriter
from .uploads.importer import GameImporter
from .uploads.queue import UploadQueue
from .uploads.routes import upload_routes

LICHESS = "https://lichess.org"


class Service(Protocol):
    """A part of the application that has a loop of its own."""

    async def run(self) -> None:
        """Work until cancelled."""
        ...


class CameraService(CameraControl, Service, Protocol):
    """The cameras, whether they run in this process or in ingests."""

    def boards(self) -> set[int]:
        """The boards that have a camera."""
        ...


@dataclass(frozen=True)
class OutputConfig:
    """Where games are sent, besides the server's own pages."""

    lichess: str = LICHESS
    mqtt: str | None = None
    relays: Sequence[str] = ()


class App:
    """Locks a data folder for the length of a `with` block. Inside it, call `add_services` and then `run`."""

    def __init__(self, data: Path, outputs: OutputConfig, metrics: Metrics, banner: str | None = None) -> None:
        self._data = data
        self._outputs = outputs
        self._metrics = metrics
        self._banner = banner

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            self.store = stack.enter_context(closing(EventStore(self._data)))
            self.token = load_or_create_token(self._data)
            self.repository = Repository(SqliteDocumentStore(self.store.database))
            self.repository.clock = self.store.clock
            self.audiences = Audiences(self.repository, self.store, self._banner)
            self._writer = EventWriter(self.store, self._publish_event, self._publish_storage_state)
            self.board_manager = BoardManager(
                self.repository, self.audiences.game_headers, self.store, self._writer, self._publish_board_state
            )
            stack.callback(self.board_manager.close)
            self._resources = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._resources.close()

    def add_services(self, cameras: CameraService, analyzers: AnalyzerPool | None) -> None:
        """Build the API and the outputs around these cameras. With no `analyzers`, there is no advice."""
        scheduler = self._resources.enter_context(closing(AdviceScheduler(analyzers, self.audiences.both)))
        reviews = ReviewQueue(scheduler, AnalysisCache(self._data))
        pusher = LichessPusher(self.repository, self.audiences.public.round_pgns, self._outputs.lichess)
        pusher.watch_games(self.audiences.public)
        self.board_manager.open(cameras.boards)
        self.api = ApiContext(self.repository, self.audiences, self.board_manager, cameras, self.token)
        self.web_app = create_app(self.api, scheduler, reviews, pusher)
        self._services: list[Service] = [self.board_manager, cameras, self.api, scheduler, reviews, pusher]

        measure_store(self._metrics, self._data, self.api, self.board_manager, pusher)
        self._metrics.gauge("advice_waiting", "Boards that wait for advice", lambda: scheduler.backlog)
        if self._outputs.mqtt:
            self._add_mqtt(self._outputs.mqtt)
        if self._outputs.relays:
            self._add_relays(self._outputs.relays)

    def add_uploads(self, vision: VisionConfig) -> None:
        """Take videos, photos and PGN files from staff. Call it after `add_services`."""
        importer = GameImporter(self.api, self.board_manager, self.store)
        queue = UploadQueue(self._data / "uploads", self.repository, importer, vision)
        self.web_app.include_router(upload_routes(queue))
        self._services.append(queue)

    async def run(self, stopping: threading.Event, *loops: BackgroundLoop) -> None:
        """Run the services and the caller's `loops` until `stopping` is set and every event is stored.

        Raises BoardcastError if events could not be stored.
        """
        loops = (*loops, record_clock_steps(self.repository), *(service.run() for service in self._services))
        try:
            async with in_background(*loops, manage_memory()), asyncio.TaskGroup() as tasks:
                tasks.create_task(self._writer.run(stopping.is_set))
                await until_set(stopping)
                await self.board_manager.stop()
                await self._writer.close()  # The task group then waits for the writer to empty its queue.
        finally:
            self.board_manager.stop_sources()

    def _publish_event(self, logged: LogEntry) -> None:
        for log_view in self.audiences.both:
            log_view.take(logged)
        self.board_manager.mark_stored(logged.board, logged.seq)

    def _publish_storage_state(self, is_writable: bool) -> None:
        for log_view in self.audiences.both:
            log_view.hub.show_storage(StorageMessage(storing=is_writable))
        self.board_manager.set_writable(is_writable)

    def _publish_board_state(self, board: int, is_listed: bool, state: CameraState) -> None:
        for log_view in self.audiences.both:
            log_view.set_board(board, listed=is_listed)
            log_view.hub.show_camera(board, state)

    def _add_mqtt(self, url: str) -> None:
        from .mqtt import MqttBridge

        bridge = MqttBridge(url, self.api)
        self._services.append(bridge)
        self._metrics.link("mqtt", lambda: bridge.connected)

    def _add_relays(self, urls: Sequence[str]) -> None:
        from .relay.sender import RelaySender
        from .relay.url import parse_relays

        senders = RelaySender.for_main_server(parse_relays(urls), self.api, self.web_app)
        self._services.append(senders)
        self._metrics.link("relay", lambda: senders.connected)
