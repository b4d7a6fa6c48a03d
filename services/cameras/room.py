"""Keeps the running cameras in line with their documents."""

import asyncio
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from ...broadcast import cameras
from ...broadcast.cameras import Battery, CameraReport, CameraType, Corners, Offer, Outline, PhoneForm, PhoneReport
from ...broadcast.documents import Table
from ...broadcast.registry import Registry
from ...game.errors import BoardcastError
from ...models.vision.geometry import clockwise
from ...models.vision.lattice import plausible
from ...models.vision.layout import Layout
from ...stream.address import MASK
from ...stream.camera import Camera
from ...stream.devices import usb_cameras
from ...stream.ice import media_addresses, without_strangers
from ...stream.live import Live
from ...stream.source import Footage
from ...stream.sources import rtsp_camera, usb_camera
from ...stream.webrtc import Inlet
from ..feed import Sockets
from ..store import Store
from .feeds import FootageFeed, LiveFeed
from .rig import Rig
from .sight import outline_of, sentence, whole_frame

CHECK_INTERVAL = 1.0
BATTERY_LIFETIME = 60.0
"""Seconds for which a phone's word on its battery is believed."""
USUAL_SIZE = (1280, 720)
WATCHED = {cameras.Camera.kind, Corners.kind, Table.kind}
DIALLED = {"rtsp": rtsp_camera, "usb": usb_camera}


class CameraRoom:
    """See `broadcast.cameras.Room`. `fixed` are the command line's sources, for boards 1, 2 and so on."""

    def __init__(
        self,
        registry: Registry,
        store: Store,
        sockets: Sockets,
        fixed: Sequence[Footage | Camera],
        *,
        fen: str | None = None,
        weights: Path | None = None,
        host: str = "127.0.0.1",
        phone_urls: Callable[[], Sequence[str]] = tuple,
    ) -> None:
        self._registry, self._store, self._sockets = registry, store, sockets
        self._weights, self._host, self._phone_urls = weights, host, phone_urls
        if weights:
            Layout(weights)  # Bad weights are refused now, not when the first camera is added.
        self._fixed = [self._fixed_rig(board, source, fen) for board, source in enumerate(fixed, 1)]
        self._rigs: dict[int, Rig] = {}
        self._batteries: dict[int, tuple[float, Battery]] = {}
        self._stopped = False
        self._changed, self._turn = asyncio.Event(), asyncio.Lock()
        registry.watch(lambda kinds: self._changed.set() if kinds & WATCHED else None)

    def reach(self) -> None:
        """Blocks. Raises BoardcastError unless each of the command line's cameras sends a picture."""
        dialled = [rig.source for rig in self._fixed if isinstance(rig.source, Camera)]
        for camera in dialled:
            camera.connect()
        for camera in dialled:
            camera.reach()

    async def run(self) -> None:
        for rig in self._fixed:
            await self._plug(rig)
        while True:
            self._changed.clear()
            await self._bring_into_line()
            for rig in self._all_rigs():
                rig.note_cover()
                if isinstance(rig.source, Inlet):
                    await rig.source.check()
            if places := [place for rig in self._all_rigs() for place in rig.moved(self._registry)]:
                with suppress(BoardcastError):  # A full disk is reported elsewhere, and this is tried again.
                    await self._registry.note(places)
            with suppress(TimeoutError):
                async with asyncio.timeout(CHECK_INTERVAL):
                    await self._changed.wait()

    def stop(self) -> None:
        """Ends every feed. Any thread, or a signal handler, may call it."""
        self._stopped = True
        for rig in self._all_rigs():
            rig.source.stop()

    async def close(self) -> None:
        self.stop()
        await asyncio.gather(*(_release(rig.source) for rig in self._all_rigs()))

    def boards(self) -> set[int]:
        return self.fixed_boards().union(*(boards for _, boards in self._wanted().values()))

    def fixed_boards(self) -> set[int]:
        return {rig.boards[0] for rig in self._fixed}

    def phone_urls(self) -> Sequence[str]:
        return self._phone_urls()

    async def reports(self) -> list[CameraReport]:
        await self._bring_into_line()
        reports = [rig.report(self._battery(rig)) for rig in self._all_rigs()]
        reports += [_idle(camera) for camera in self._registry.all(cameras.Camera) if camera.id not in self._rigs]
        return sorted(reports, key=lambda report: report.boards[0].board)

    def checked_address(self, kind: CameraType, address: str) -> str:
        address = address.strip()
        if kind in DIALLED:
            if MASK in address:
                raise BoardcastError(f"type the whole address again, with the login in place of {MASK}")
            DIALLED[kind](address)
        elif address:
            raise BoardcastError("a phone has no address: it calls the server")
        return address

    def checked_corners(self, board: int, outline: Outline) -> Corners:
        if not (rig := self._rig_of(board)):
            raise BoardcastError(f"board {board} has no camera")
        shares, frame = clockwise(np.array(outline, np.float32)), rig.frame
        if not plausible((shares * (frame.image.shape[1::-1] if frame else USUAL_SIZE)).astype(np.float32)):
            raise BoardcastError("those four points cannot be a board's corners")
        return Corners(id=board, view=rig.view, outline=outline_of(shares))

    async def usb_devices(self) -> list[cameras.UsbDevice]:
        found = await asyncio.to_thread(usb_cameras)
        return [cameras.UsbDevice(address=address, name=name) for address, name in found.items()]

    async def frame(self, board: int) -> bytes | None:
        frame = (rig := self._rig_of(board)) and rig.frame
        return await asyncio.to_thread(whole_frame, frame.image) if frame else None

    async def answer(self, camera: int, offer: Offer) -> tuple[str, str]:
        _, inlet = await self._phone(camera)
        if inlet.sender:
            raise cameras.Taken
        stun, addresses = self._stun(), media_addresses(self._host, offer.receiver)
        sdp = without_strangers(offer.sdp, offer.sender, through_nat=bool(stun and self._phone_urls()))
        return await inlet.answer(sdp, addresses, stun)

    async def hang_up(self, camera: int, session: str) -> bool:
        _, inlet = await self._phone(camera)
        return await inlet.hang_up(session)

    async def hear(self, camera: int, form: PhoneForm) -> PhoneReport:
        rig, inlet = await self._phone(camera)
        sending = inlet.sender is not None and inlet.sender == form.session
        if form.battery and sending:
            self._batteries[camera] = time.monotonic(), form.battery
        sights = rig.sights() if sending else tuple(cameras.Sight(board=n, verdict="unseen") for n in rig.boards)
        return PhoneReport(sending=sending, boards=sights, stun=self._stun())

    def _stun(self) -> str:
        return cameras.camera_settings(self._registry).stun

    def _fixed_rig(self, board: int, source: Footage | Camera, fen: str | None) -> Rig:
        if isinstance(source, Footage):
            feed = FootageFeed(board, source, self._store, fen, self._weights)
        else:
            feed = LiveFeed(board, source, self._store, fen, self._weights)
        (rig := Rig(None, source, [feed])).lay_out(self._registry, self._weights)
        return rig

    def _all_rigs(self) -> list[Rig]:
        return [*self._fixed, *self._rigs.copy().values()]

    def _rig_of(self, board: int) -> Rig | None:
        return next((rig for rig in self._all_rigs() if board in rig.boards), None)

    def _battery(self, rig: Rig) -> Battery | None:
        told = rig.camera and self._batteries.get(rig.camera.id)
        return told[1] if told and time.monotonic() - told[0] < BATTERY_LIFETIME else None

    async def _phone(self, camera: int) -> tuple[Rig, Inlet]:
        await self._bring_into_line()
        if not ((rig := self._rigs.get(camera)) and isinstance(rig.source, Inlet)):
            raise BoardcastError("this camera has no board at present")
        return rig, rig.source

    def _wanted(self) -> dict[int, tuple[cameras.Camera, list[int]]]:
        """Each camera with the boards that are free for it: an undo or the command line may have given one away."""
        taken = self.fixed_boards() | {table.id for table in self._registry.all(Table) if table.sensor or table.removed}
        wanted = {}
        for camera in self._registry.all(cameras.Camera):
            if boards := [board for board in camera.boards if board not in taken]:
                wanted[camera.id] = camera, boards
                taken.update(boards)
        return wanted

    async def _bring_into_line(self) -> None:
        async with self._turn:
            wanted, kept = self._wanted(), dict[int, Live]()
            for number, rig in list(self._rigs.items()):
                camera, boards = wanted.get(number, (None, []))
                if (camera, boards) == (rig.camera, rig.boards):
                    continue
                for feed in self._rigs.pop(number).feeds:
                    await self._sockets.unplug(feed.board, feed)
                if _same_connection(camera, rig.camera) and isinstance(rig.source, Live):
                    kept[number] = rig.source
                else:
                    await _release(rig.source)
            for number, (camera, boards) in wanted.items():
                if number not in self._rigs and not self._stopped:
                    await self._add(camera, boards, kept.get(number) or _source_of(camera))
            for rig in self._all_rigs():
                rig.lay_out(self._registry, self._weights)

    async def _add(self, camera: cameras.Camera, boards: list[int], source: Live) -> None:
        feeds = await asyncio.to_thread(lambda: [LiveFeed(n, source, self._store, None, self._weights) for n in boards])
        (rig := Rig(camera, source, feeds)).lay_out(self._registry, self._weights)
        self._rigs[camera.id] = rig
        if self._stopped:
            source.stop()
        await self._plug(rig)

    async def _plug(self, rig: Rig) -> None:
        if isinstance(rig.source, Camera):
            rig.source.connect(patient=True)
        for feed in rig.feeds:
            await self._sockets.plug(feed.board, feed)


def _source_of(camera: cameras.Camera) -> Live:
    return DIALLED[camera.type](camera.address) if camera.type in DIALLED else Inlet("")


def _same_connection(camera: cameras.Camera | None, other: cameras.Camera | None) -> bool:
    return bool(camera and other and (camera.address, camera.key) == (other.address, other.key))


async def _release(source: Live | Footage) -> None:
    source.stop()
    if isinstance(source, Inlet):
        await source.hang_up()
    elif isinstance(source, Camera):
        await asyncio.to_thread(source.part)


def _idle(camera: cameras.Camera) -> CameraReport:
    problem = "not in use: its boards have been removed, or have another camera or a sensor file"
    return CameraReport(
        id=camera.id,
        type=camera.type,
        name=_source_of(camera).name,
        state="ended",
        problem=problem,
        size=None,
        battery=None,
        boards=tuple(cameras.Sight(board=board, verdict="unseen") for board in camera.boards),
        troubles=(sentence(problem),),
    )
