"""The cameras as the console and the phones reach them, when ingests run them."""

import asyncio
from collections.abc import Callable, Sequence
from typing import TypeVar

from pydantic import BaseModel

from ....broadcast.schemas.cameras import (
    Camera,
    CameraInUse,
    CameraReport,
    CameraType,
    ConnectionForm,
    PhoneForm,
    PhoneReport,
    SdpOffer,
    UsbDevice,
)
from ....broadcast.schemas.documents import MAX_BOARD
from ....broadcast.tournament.repository import Repository
from ....game.errors import BoardcastError
from ...cameras.base_manager import BaseCameraManager, idle_report
from ...cameras.table_mapping import Spot, spot_among
from ..messages import (
    Completed,
    FeedStatus,
    HangUpRequest,
    OfferReply,
    OfferRequest,
    PhoneStatusRequest,
    ReportsReply,
    ReportsRequest,
)
from ..redis_rpc import RedisRpc
from .camera_assignment import CameraAssigner
from .remote_source import NO_INGEST

REPORTS_TIMEOUT = 2.0
PHONE_TIMEOUT = 15.0
USB_NEEDS_INGEST = "a USB camera belongs to one machine: give it to the ingest there, with --camera"
INGEST_SILENT = "its ingest does not answer"

R = TypeVar("R", bound=BaseModel)


class RemoteCameraManager(BaseCameraManager):
    """Implements the `CameraControl` protocol by passing each request on to the camera's ingest."""

    max_cameras = MAX_BOARD

    def __init__(
        self, rpc: RedisRpc, repository: Repository, assigner: CameraAssigner, phone_urls: Callable[[], Sequence[str]]
    ) -> None:
        super().__init__(repository)
        self._rpc = rpc
        self._assigner = assigner
        self._phone_urls = phone_urls

    async def run(self) -> None:
        await self._assigner.run()

    def boards(self) -> set[int]:
        return self.fixed_boards().union(*(camera.boards for camera in self._assigner.cameras.values()))

    def fixed_boards(self) -> set[int]:
        return set(self._assigner.fixed)

    def phone_urls(self) -> Sequence[str]:
        return self._phone_urls()

    async def reports(self) -> list[CameraReport]:
        self._assigner.send_configs()
        by_ingest = await asyncio.gather(*[self._reports_of(ingest) for ingest in self._assigner.ingests])
        reports = [report for ingest_reports in by_ingest for report in ingest_reports]

        running = {report.id for report in reports}
        reports += [self._idle_report(camera) for camera in self._repository.all(Camera) if camera.id not in running]
        return sorted(reports, key=lambda report: report.boards[0].board)

    def checked_address(self, kind: CameraType, form: ConnectionForm, stored: str = "") -> str:
        if kind == "usb" and form.address is not None:
            raise BoardcastError(USB_NEEDS_INGEST)
        return super().checked_address(kind, form, stored)

    async def usb_devices(self) -> list[UsbDevice]:
        return []

    async def frame(self, board: int) -> bytes | None:
        source = self._assigner.sources.get(board)
        return None if source is None else await source.picture("whole_frame")

    async def answer(self, camera: int, offer: SdpOffer) -> tuple[str, str]:
        reply = await self._ask_ingest(camera, OfferRequest(camera=camera, offer=offer), OfferReply)
        if reply.session is None:
            raise CameraInUse
        return reply.session

    async def hang_up(self, camera: int, session: str) -> bool:
        reply = await self._ask_ingest(camera, HangUpRequest(camera=camera, session=session), Completed)
        return reply.success

    async def phone_report(self, camera: int, form: PhoneForm) -> PhoneReport:
        return await self._ask_ingest(camera, PhoneStatusRequest(camera=camera, form=form), PhoneReport)

    def _spot_of(self, board: int) -> Spot | None:
        feed = self._feed_of(board)
        if feed is not None and feed.camera is None:
            return Spot(board, feed.view)
        return spot_among(self._assigner.cameras.values(), board)

    def _frame_size(self, board: int) -> tuple[int, int] | None:
        feed = self._feed_of(board)
        return None if feed is None else feed.size

    def _feed_of(self, board: int) -> FeedStatus | None:
        source = self._assigner.sources.get(board)
        return None if source is None else source.feed

    async def _ask_ingest(self, camera: int, request: BaseModel, reply_kind: type[R]) -> R:
        if camera not in self._assigner.cameras:
            raise BoardcastError("this camera has no board at present")
        if camera not in self._assigner.assigned:
            self._assigner.send_configs()

        ingest = self._assigner.assigned.get(camera)
        if ingest is None:
            raise BoardcastError(NO_INGEST)
        return await self._rpc.ask(ingest, request, reply_kind, PHONE_TIMEOUT)

    async def _reports_of(self, ingest: str) -> list[CameraReport]:
        """An ingest's reports on the cameras that are assigned to it. There are none if it does not answer."""
        try:
            reply = await self._rpc.ask(ingest, ReportsRequest(), ReportsReply, REPORTS_TIMEOUT)
        except BoardcastError:
            return []
        return [report for report in reply.cameras if self._ingest_of(report) == ingest]

    def _ingest_of(self, report: CameraReport) -> str | None:
        if report.id is None:
            return self._assigner.fixed.get(report.boards[0].board)
        return self._assigner.assigned.get(report.id)

    def _idle_report(self, camera: Camera) -> CameraReport:
        if camera.id not in self._assigner.cameras:
            return idle_report(camera)
        if camera.type == "usb":
            return idle_report(camera, USB_NEEDS_INGEST)
        if camera.id in self._assigner.assigned:
            return idle_report(camera, INGEST_SILENT)
        return idle_report(camera, NO_INGEST)
