"""Keeps the running cameras in line with their documents."""

import asyncio
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Generic

from ...broadcast import cameras
from ...broadcast.cameras import Battery, CameraReport, Corners, Offer, Outline, PhoneForm, PhoneReport
from ...broadcast.documents import Table
from ...broadcast.registry import Registry
from ...game.errors import BoardcastError
from ...models.vision.choice import USUAL, Vision
from ...stream.camera import Camera
from ...stream.devices import usb_cameras
from ...stream.ice import without_strangers
from ...stream.live import Live
from ...stream.source import Footage
from ...stream.webrtc import Inlet
from . import plan
from .eye import E, Sockets
from .rig import Rig
from .sight import whole_frame

CHECK_INTERVAL = 1.0
BATTERY_LIFETIME = 60.0
"""Seconds for which a phone's word on its battery is believed."""
WATCHED = {cameras.Camera.kind, Corners.kind, Table.kind}


class CameraRoom(Generic[E]):
    """See `broadcast.cameras.Room`. `fixed` are the command line's sources, by board.

    `media` says where to take a phone's video, given the address at which its offer arrived.
    """

    most_cameras = cameras.MAX_CAMERAS
    checked_address = staticmethod(plan.checked_address)

    def __init__(
        self,
        registry: Registry,
        sockets: Sockets[E],
        fixed: Mapping[int, Footage | Camera],
        *,
        fen: str | None = None,
        vision: Vision = USUAL,
        media: Callable[[str], Sequence[str]],
        phone_urls: Callable[[], Sequence[str]],
    ) -> None:
        self._registry, self._sockets = registry, sockets
        self._vision, self._media, self._phone_urls = vision, media, phone_urls
        self._fixed = [Rig(None, source, [sockets.eye(board, source, fen)]) for board, source in fixed.items()]
        for rig in self._fixed:
            rig.lay_out(registry, vision)
        self._rigs: dict[int, Rig[E]] = {}
        self._wanted = plan.wanted_cameras(registry, fixed)
        self._batteries: dict[int, tuple[float, Battery]] = {}
        self._stopped = False
        self._changed, self._turn = asyncio.Event(), asyncio.Lock()
        registry.watch(self._documents_changed)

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
            for rig in self.rigs():
                rig.note_cover()
                if isinstance(rig.source, Inlet):
                    await rig.source.check()
            if places := [place for rig in self.rigs() for place in rig.moved(self._registry)]:
                with suppress(BoardcastError):  # A full disk is reported elsewhere, and this is tried again.
                    await self._registry.note(places)
            with suppress(TimeoutError):
                async with asyncio.timeout(CHECK_INTERVAL):
                    await self._changed.wait()

    def stop(self) -> None:
        """Ends every feed. Any thread, or a signal handler, may call it."""
        self._stopped = True
        for rig in self.rigs():
            rig.source.stop()

    async def close(self) -> None:
        self.stop()
        await asyncio.gather(*(_release(rig.source) for rig in self.rigs()))

    def boards(self) -> set[int]:
        return self.fixed_boards().union(*(camera.boards for camera in self._wanted.values()))

    def fixed_boards(self) -> set[int]:
        return {rig.boards[0] for rig in self._fixed}

    def phone_urls(self) -> Sequence[str]:
        return self._phone_urls()

    async def reports(self) -> list[CameraReport]:
        await self._bring_into_line()
        reports = [rig.report(self._battery(rig)) for rig in self.rigs()]
        idle = (camera for camera in self._registry.all(cameras.Camera) if camera.id not in self._rigs)
        reports += map(plan.report_of_idle, idle)
        return sorted(reports, key=lambda report: report.boards[0].board)

    def checked_corners(self, board: int, outline: Outline) -> Corners:
        if not (rig := self._rig_of(board)):
            raise BoardcastError(f"board {board} has no camera")
        return plan.checked_corners(board, outline, rig.view, rig.frame and rig.frame.size)

    async def usb_devices(self) -> list[cameras.UsbDevice]:
        found = await asyncio.to_thread(usb_cameras)
        return [cameras.UsbDevice(address=address, name=name) for address, name in found.items()]

    async def frame(self, board: int) -> bytes | None:
        frame = (rig := self._rig_of(board)) and rig.frame
        return await asyncio.to_thread(lambda: whole_frame(frame.image)) if frame else None

    async def answer(self, camera: int, offer: Offer) -> tuple[str, str]:
        _, inlet = await self._phone(camera)
        if inlet.sender:
            raise cameras.Taken
        stun, addresses = self._stun(), self._media(offer.receiver)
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

    def _documents_changed(self, kinds: set[str]) -> None:
        if kinds & WATCHED:
            self._wanted = plan.wanted_cameras(self._registry, self.fixed_boards())
            self._changed.set()

    def rigs(self) -> list[Rig[E]]:
        return [*self._fixed, *self._rigs.copy().values()]

    def _rig_of(self, board: int) -> Rig[E] | None:
        return next((rig for rig in self.rigs() if board in rig.boards), None)

    def _battery(self, rig: Rig[E]) -> Battery | None:
        told = rig.camera and self._batteries.get(rig.camera.id)
        return told[1] if told and time.monotonic() - told[0] < BATTERY_LIFETIME else None

    async def _phone(self, camera: int) -> tuple[Rig[E], Inlet]:
        await self._bring_into_line()
        if not ((rig := self._rigs.get(camera)) and isinstance(rig.source, Inlet)):
            raise BoardcastError("this camera has no board at present")
        return rig, rig.source

    async def _bring_into_line(self) -> None:
        async with self._turn:
            wanted, kept = self._wanted, dict[int, Live]()
            for number, rig in list(self._rigs.items()):
                if (camera := wanted.get(number)) == rig.camera:
                    continue
                for eye in self._rigs.pop(number).eyes:
                    await self._sockets.unplug(eye.board, eye)
                if _same_connection(camera, rig.camera) and isinstance(rig.source, Live):
                    kept[number] = rig.source
                else:
                    await _release(rig.source)
            for number, camera in wanted.items():
                if number not in self._rigs and not self._stopped:
                    await self._add(camera, kept.get(number) or _source_of(camera))
            for rig in self.rigs():
                rig.lay_out(self._registry, self._vision)

    async def _add(self, camera: cameras.Camera, source: Live) -> None:
        eyes = await asyncio.to_thread(lambda: [self._sockets.eye(board, source, None) for board in camera.boards])
        (rig := Rig(camera, source, eyes)).lay_out(self._registry, self._vision)
        self._rigs[camera.id] = rig
        if self._stopped:
            source.stop()
        await self._plug(rig)

    async def _plug(self, rig: Rig[E]) -> None:
        if isinstance(rig.source, Camera):
            rig.source.connect(patient=True)
        for eye in rig.eyes:
            await self._sockets.plug(eye.board, eye)


def _source_of(camera: cameras.Camera) -> Live:
    return plan.DIALLED[camera.type](camera.address) if camera.type in plan.DIALLED else Inlet("")


def _same_connection(camera: cameras.Camera | None, other: cameras.Camera | None) -> bool:
    return bool(camera and other and (camera.address, camera.key) == (other.address, other.key))


async def _release(source: Live | Footage) -> None:
    source.stop()
    if isinstance(source, Inlet):
        await source.hang_up()
    elif isinstance(source, Camera):
        await asyncio.to_thread(source.part)
