"""Starting and stopping the cameras of this process, so that they match their documents."""

import asyncio
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Generic

from ...broadcast.schemas.cameras import (
    MAX_CAMERAS,
    Battery,
    Camera,
    CameraInUse,
    CameraReport,
    Corners,
    PhoneContact,
    PhoneForm,
    PhoneReport,
    SdpOffer,
    Sight,
    UsbDevice,
)
from ...broadcast.schemas.documents import Table
from ...broadcast.tournament.ports import camera_settings
from ...broadcast.tournament.repository import Repository
from ...game.errors import BoardcastError
from ...models.vision.config import DEFAULT_VISION, VisionConfig
from ...stream.latest_frame import LiveSource
from ...stream.reconnect import ReconnectingSource
from ...stream.source import Footage
from ...stream.sources.factory import CONSOLE_CAMERAS
from ...stream.sources.usb import ask_for_camera_access
from ...stream.sources.usb_devices import usb_cameras
from ...stream.sources.webrtc.ice import filter_candidates
from ...stream.sources.webrtc.source import WebRtcSource
from .base_manager import BaseCameraManager, has_sent_before, idle_report, wanted_cameras
from .board_feed import F, FeedHost
from .camera_boards import CameraBoards
from .quality import frame_jpeg
from .table_mapping import Spot, spot_among

CHECK_INTERVAL = 1.0
BATTERY_LIFETIME = 60.0
"""Seconds for which a phone's report of its battery counts."""
WATCHED_KINDS = {Camera.kind, Corners.kind, Table.kind}
NOT_RECONNECTED = "the phone was sending earlier, and has not reconnected"


class CameraManager(BaseCameraManager, Generic[F]):
    """Runs the cameras, and hands each board's feed to `host`. It implements the `CameraControl` protocol.

    `fixed` are the sources on the command line, by board. `media_addresses` says on which addresses to take a phone's
    video, given the address at which its offer arrived.
    """

    max_cameras = MAX_CAMERAS

    def __init__(
        self,
        repository: Repository,
        host: FeedHost[F],
        fixed: Mapping[int, Footage | ReconnectingSource],
        *,
        fen: str | None = None,
        vision: VisionConfig = DEFAULT_VISION,
        media_addresses: Callable[[str], Sequence[str]],
        phone_urls: Callable[[], Sequence[str]],
    ) -> None:
        super().__init__(repository)
        self._host = host
        self._vision = vision
        self._media_addresses = media_addresses
        self._phone_urls = phone_urls

        self._fixed: dict[int, CameraBoards[F]] = {}
        """The sources on the command line, by board."""
        for board, source in fixed.items():
            self._fixed[board] = CameraBoards(None, source, [host.create_feed(board, source, fen)], vision)
            self._fixed[board].configure_feeds(repository)

        self._configured: dict[int, CameraBoards[F]] = {}
        """The running cameras that have a document, by its id."""
        self._wanted = wanted_cameras(repository, fixed)
        self._batteries: dict[int, tuple[float, Battery]] = {}
        self._stopped = False
        self._changed = asyncio.Event()
        self._lock = asyncio.Lock()
        repository.watch(self._on_documents_changed)

    def connect_fixed(self) -> None:
        """Block until each camera on the command line has sent a picture. Raises BoardcastError if one does not."""
        sources = [running.source for running in self._fixed.values() if isinstance(running.source, ReconnectingSource)]
        for source in sources:
            source.connect()
        for source in sources:
            source.connect_and_wait()

    async def run(self) -> None:
        """Keep the cameras in line with their documents, and store where their boards lie, until cancelled."""
        for running in self._fixed.values():
            await self._start_feeds(running, running.boards)

        while True:
            self._changed.clear()
            await self._reconcile()
            for running in self.running_cameras():
                running.check_occlusion()
                if isinstance(running.source, WebRtcSource):
                    await running.source.check()

            places = [place for running in self.running_cameras() for place in running.changed_places(self._repository)]
            with suppress(BoardcastError):  # A full disk is reported elsewhere, and this is tried again.
                await self._repository.save_without_journal([*places, *self.contacts()])

            with suppress(TimeoutError):
                async with asyncio.timeout(CHECK_INTERVAL):
                    await self._changed.wait()

    def stop(self) -> None:
        """Stop every source. Any thread, or a signal handler, may call this."""
        self._stopped = True
        for running in self.running_cameras():
            running.source.stop()

    async def close(self) -> None:
        """Stop every source, and wait until each has disconnected."""
        self.stop()
        await asyncio.gather(*(_disconnect(running.source) for running in self.running_cameras()))

    def running_cameras(self) -> list[CameraBoards[F]]:
        return [*self._fixed.values(), *self._configured.copy().values()]

    def boards(self) -> set[int]:
        """The boards that have a camera."""
        return self.fixed_boards().union(*(camera.boards for camera in self._wanted.values()))

    def fixed_boards(self) -> set[int]:
        return set(self._fixed)

    def phone_urls(self) -> Sequence[str]:
        return self._phone_urls()

    def contacts(self) -> list[PhoneContact]:
        """A document for each phone that has sent a picture."""
        contacts = [running.contact() for running in self.running_cameras()]
        return [contact for contact in contacts if contact is not None]

    async def reports(self) -> list[CameraReport]:
        await self._reconcile()
        reports = [running.report(self._battery(running)) for running in self.running_cameras()]
        for camera in self._repository.all(Camera):
            if camera.id not in self._configured:
                reports.append(idle_report(camera))
        return sorted(reports, key=lambda report: report.boards[0].board)

    async def usb_devices(self) -> list[UsbDevice]:
        ask_for_camera_access()  # macOS shows its prompt only from the main thread.
        names = await asyncio.to_thread(usb_cameras)
        return [UsbDevice(address=address, name=name) for address, name in names.items()]

    async def frame(self, board: int) -> bytes | None:
        running = self._camera_of(board)
        frame = None if running is None else running.frame
        if frame is None:
            return None
        return await asyncio.to_thread(lambda: frame_jpeg(frame.image))  # `image` converts the frame when asked.

    async def answer(self, camera: int, offer: SdpOffer) -> tuple[str, str]:
        _, source = await self._phone(camera)
        if source.sender:
            raise CameraInUse

        stun = self._stun_server()
        addresses = self._media_addresses(offer.receiver)
        sdp = filter_candidates(offer.sdp, offer.sender, through_nat=bool(stun and self._phone_urls()))
        return await source.answer(sdp, addresses, stun)

    async def hang_up(self, camera: int, session: str) -> bool:
        _, source = await self._phone(camera)
        return await source.hang_up(session)

    async def phone_report(self, camera: int, form: PhoneForm) -> PhoneReport:
        running, source = await self._phone(camera)
        is_sending = source.sender is not None and source.sender == form.session
        if not is_sending:
            unseen = tuple(Sight(board=board, verdict="unseen") for board in running.boards)
            return PhoneReport(sending=False, boards=unseen, stun=self._stun_server())

        if form.battery is not None:
            self._batteries[camera] = (time.monotonic(), form.battery)
        return PhoneReport(sending=True, boards=running.sights(), stun=self._stun_server())

    def _stun_server(self) -> str:
        return camera_settings(self._repository).stun

    def _on_documents_changed(self, kinds: set[str]) -> None:
        if kinds & WATCHED_KINDS:
            self._wanted = wanted_cameras(self._repository, self.fixed_boards())
            self._changed.set()

    def _camera_of(self, board: int) -> CameraBoards[F] | None:
        for running in self.running_cameras():
            if board in running.boards:
                return running
        return None

    def _spot_of(self, board: int) -> Spot | None:
        if board in self._fixed:
            return self._fixed[board].spot(board)
        # From the documents, since the running cameras may not have caught up with an edit yet.
        return spot_among(self._wanted.values(), board)

    def _frame_size(self, board: int) -> tuple[int, int] | None:
        running = self._camera_of(board)
        return None if running is None else running.frame_size

    def _battery(self, running: CameraBoards[F]) -> Battery | None:
        if running.camera is None or running.camera.id not in self._batteries:
            return None

        reported_at, battery = self._batteries[running.camera.id]
        return battery if time.monotonic() - reported_at < BATTERY_LIFETIME else None

    async def _phone(self, camera: int) -> tuple[CameraBoards[F], WebRtcSource]:
        """Raises BoardcastError unless the camera is a phone that is in use."""
        await self._reconcile()
        running = self._configured.get(camera)
        if running is None or not isinstance(running.source, WebRtcSource):
            raise BoardcastError("this camera has no board at present")
        return running, running.source

    async def _reconcile(self) -> None:
        """Make the running cameras the wanted ones. A table that stays with its camera keeps its feed if it can."""
        async with self._lock:
            wanted = self._wanted
            # First every camera stops what it must, since a table may be moving from one to another.
            for camera_id, running in list(self._configured.items()):
                if wanted.get(camera_id) != running.camera:
                    await self._stop_unwanted(camera_id, wanted.get(camera_id))

            for camera_id, camera in wanted.items():
                running = self._configured.get(camera_id)
                if (running is None or running.camera != camera) and not self._stopped:
                    await self._start_missing(camera)

            for running in self.running_cameras():
                running.configure_feeds(self._repository)

    async def _stop_unwanted(self, camera_id: int, edited: Camera | None) -> None:
        """Stop the feeds and the source that an edited camera no longer needs. `edited` is None if it was removed."""
        running = self._configured[camera_id]
        if edited is None:
            del self._configured[camera_id]

        keeps_source = edited is not None and _keeps_connection(running, edited)
        staying = edited.boards if edited is not None and keeps_source else ()
        for feed in running.feeds:
            if feed.board not in staying:
                await self._host.stop_feed(feed)
        if not keeps_source:
            await _disconnect(running.source)

    async def _start_missing(self, camera: Camera) -> None:
        """Start the source and the feeds that a new or edited camera lacks."""
        running = self._configured.get(camera.id)
        if running is not None and not running.source.stopped:
            source = running.source
            feeds = {feed.board: feed for feed in running.feeds}
        else:
            source = self._create_source(camera)
            feeds = {}

        added = [board for board in camera.boards if board not in feeds]
        for board in added:
            feeds[board] = await asyncio.to_thread(self._host.create_feed, board, source, None)

        if running is None:
            running = CameraBoards[F](camera, source, (), self._vision)
            self._configured[camera.id] = running
        running.camera = camera
        running.source = source
        running.feeds = [feeds[board] for board in camera.boards]
        running.configure_feeds(self._repository)

        if self._stopped:
            source.stop()
        await self._start_feeds(running, added)

    async def _start_feeds(self, running: CameraBoards[F], boards: Sequence[int]) -> None:
        if isinstance(running.source, ReconnectingSource):
            running.source.connect(keep_trying=True)
        for feed in running.feeds:
            if feed.board in boards:
                await self._host.start_feed(feed)

    def _create_source(self, camera: Camera) -> LiveSource:
        if camera.type in CONSOLE_CAMERAS:
            return CONSOLE_CAMERAS[camera.type](camera.address)

        phone = WebRtcSource("")
        if has_sent_before(self._repository, camera):
            phone.outage = NOT_RECONNECTED
        return phone


def _keeps_connection(running: CameraBoards[F], edited: Camera) -> bool:
    """Whether an edited camera can go on with its present connection."""
    old = running.camera
    if old is None or (old.address, old.key) != (edited.address, edited.key):
        return False

    # A camera that is down connects anew at each save, since after a refused login it would wait for minutes.
    is_down = isinstance(running.source, ReconnectingSource) and running.source.outage is not None
    return not (is_down and old.saves != edited.saves)


async def _disconnect(source: LiveSource | Footage) -> None:
    source.stop()
    if isinstance(source, WebRtcSource):
        await source.hang_up()
    elif isinstance(source, ReconnectingSource):
        await asyncio.to_thread(source.wait_closed)
