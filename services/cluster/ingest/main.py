"""The ingest role: it runs its own sources and the cameras that the store assigns it, and sends the boards' images."""

import asyncio
import logging
import socket
from collections.abc import Mapping, Sequence
from contextlib import suppress

from ....broadcast.schemas.cameras import (
    Camera,
    CameraInUse,
    CameraSettings,
    Corners,
    LastSeenCorners,
    PhoneContact,
    PhoneReport,
)
from ....broadcast.schemas.documents import Document, Table
from ....broadcast.tournament.repository import Repository
from ....models.vision.config import VisionConfig
from ....models.vision.reading.board_image import GridFeedback
from ....stream import reconnect
from ....stream.latest_frame import LiveSource
from ....stream.source import Footage
from ....stream.sources.webrtc.ice import media_addresses
from ...cameras.manager import CameraManager
from ...host.tasks import in_background
from ...storage.document_store import NullDocumentStore
from ..messages import (
    REPORT_INTERVAL,
    Completed,
    FeedStatus,
    HangUpRequest,
    ImageAck,
    IngestConfig,
    IngestStatus,
    OfferReply,
    OfferRequest,
    PhoneStatusRequest,
    PictureReply,
    PictureRequest,
    ReportsReply,
    ReportsRequest,
)
from ..redis_rpc import STORE
from ..role import RoleContext
from .sender import ImageSender

DOCUMENT_KINDS: dict[str, type[Document]] = {
    kind.kind: kind for kind in (Camera, CameraSettings, Corners, PhoneContact, LastSeenCorners, Table)
}
"""The kinds of document that the store sends to an ingest."""
EMPTY_CONFIG = IngestConfig(documents=(), routes={}, refused=(), phone_urls=())

log = logging.getLogger(__name__)


class Ingest:
    """The `FeedHost` of an ingest. It goes on capturing while the store, Redis or every worker is down."""

    def __init__(
        self, fixed: Mapping[int, Footage | reconnect.ReconnectingSource], fen: str | None, vision: VisionConfig
    ) -> None:
        """`fixed` are the command line's sources, by board. This blocks, and raises BoardcastError for a bad file."""
        self._vision = vision
        self._senders: dict[int, ImageSender] = {}
        self._config = EMPTY_CONFIG
        self._applied_documents = EMPTY_CONFIG.documents
        self._known_to_store: list[Document] = []
        """The places and contacts that the store has already."""
        self._changed = asyncio.Event()
        self._lock = asyncio.Lock()
        self._repository = Repository(NullDocumentStore())
        self._cameras = CameraManager(
            self._repository,
            self,
            fixed,
            fen=fen,
            vision=vision,
            media_addresses=self._media_addresses,
            phone_urls=lambda: self._config.phone_urls,
        )

    async def run(self, context: RoleContext) -> None:
        """Work until cancelled."""
        self._rpc = context.rpc
        self._rpc.on(IngestConfig, self._on_config)
        self._rpc.on(ImageAck, self._on_ack)
        self._rpc.answer(ReportsRequest, self._answer_reports)
        self._rpc.answer(PictureRequest, self._answer_picture)
        self._rpc.answer(OfferRequest, self._answer_offer)
        self._rpc.answer(HangUpRequest, self._answer_hang_up)
        self._rpc.answer(PhoneStatusRequest, self._answer_phone_status)

        context.metrics.gauge("boards", "Boards being looked at", lambda: len(self._senders))
        context.metrics.gauge("cameras_down", "Boards with no picture", self._count_boards_down)
        context.metrics.gauge("views_waiting", "Images that no worker has read", self._count_unread_images)

        try:
            async with in_background(self._cameras.run(), self._resend_loop()):
                await self._status_loop()
        finally:
            await asyncio.gather(*(sender.close() for sender in self._senders.values()))
            await self._cameras.close()

    def create_feed(self, board: int, source: LiveSource | Footage, fen: str | None) -> ImageSender:
        return ImageSender(board, source, fen, self._vision, lambda worker, message: self._rpc.send(worker, message))

    async def start_feed(self, sender: ImageSender) -> None:
        self._senders[sender.board] = sender
        sender.start()
        self._changed.set()

    async def stop_feed(self, sender: ImageSender) -> None:
        await sender.close()
        self._senders.pop(sender.board, None)

    def _count_boards_down(self) -> int:
        return sum(sender.state().state == "lost" for sender in self._senders.values())

    def _count_unread_images(self) -> int:
        return sum(sender.buffer.unread for sender in self._senders.values())

    async def _resend_loop(self) -> None:
        while True:
            await asyncio.sleep(REPORT_INTERVAL)
            for sender in self._senders.values():
                sender.buffer.tick(REPORT_INTERVAL)

    async def _status_loop(self) -> None:
        while True:
            self._changed.clear()
            await self._apply_documents()
            self._rpc.send(STORE, self._status())
            with suppress(TimeoutError):
                async with asyncio.timeout(REPORT_INTERVAL):
                    await self._changed.wait()

    def _status(self) -> IngestStatus:
        feeds = {}
        for running in self._cameras.running_cameras():
            for sender in running.feeds:
                feeds[sender.board] = FeedStatus(
                    source_id=sender.source_id,
                    camera=running.camera_id,
                    state=sender.state(),
                    view=running.spot(sender.board).view,
                    size=running.frame_size,
                    fen=sender.fen,
                    mid_game=sender.mid_game,
                )

        return IngestStatus(
            feeds=feeds,
            places=tuple(place for place in self._own_places() if place not in self._known_to_store),
            contacts=tuple(contact for contact in self._cameras.contacts() if contact not in self._known_to_store),
        )

    def _own_places(self) -> list[LastSeenCorners]:
        """Where this ingest's boards lie in their cameras' pictures."""
        spot_ids = {running.spot(board).id for running in self._cameras.running_cameras() for board in running.boards}
        return [place for place in self._repository.all(LastSeenCorners) if place.id in spot_ids]

    def _on_config(self, _store: str, config: IngestConfig) -> None:
        for board in set(config.refused) - set(self._config.refused):
            log.warning("board %d is another ingest's: this one waits. For other boards, give --first-board", board)
        self._config = config

        for board, sender in self._senders.items():
            route = config.routes.get(board)
            is_for_this_source = route is not None and route.source_id == sender.source_id
            sender.buffer.set_route(route if is_for_this_source else None)
        if config.documents != self._applied_documents:
            self._changed.set()

    async def _apply_documents(self) -> None:
        """Replace the local documents by the store's, except the places of its own boards, which it knows better."""
        async with self._lock:
            documents = self._config.documents
            if documents == self._applied_documents:
                return

            new = [DOCUMENT_KINDS[kind].model_validate_json(text) for kind, text in documents]
            old = [document for kind in DOCUMENT_KINDS.values() for document in self._repository.all(kind)]
            await self._repository.save_without_journal([*new, *self._own_places()], old)
            self._applied_documents = documents
            self._known_to_store = [
                document for document in new if isinstance(document, LastSeenCorners | PhoneContact)
            ]

    def _on_ack(self, _worker: str, ack: ImageAck) -> None:
        sender = self._senders.get(ack.board)
        route = None if sender is None else sender.buffer.route
        if sender is None or route is None:
            return

        sender.buffer.acknowledge(ack)
        if ack.feedback and ack.epoch == route.epoch:
            sender.board_capture.apply_feedback(GridFeedback.from_bytes(ack.feedback))

    def _media_addresses(self, receiver: str) -> Sequence[str]:
        """Where to take a phone's video. Its offer came to a broadcaster, which may be on another machine."""
        if not _is_local_address(receiver):
            return media_addresses("0.0.0.0", "127.0.0.1")
        return media_addresses("0.0.0.0" if self._config.phone_urls else receiver, receiver)

    async def _answer_reports(self, _store: str, _request: ReportsRequest) -> ReportsReply:
        await self._apply_documents()
        return ReportsReply(cameras=tuple(await self._cameras.reports()))

    async def _answer_picture(self, _store: str, request: PictureRequest) -> PictureReply:
        if request.part == "whole_frame":
            return PictureReply(jpeg=await self._cameras.frame(request.board))

        sender = self._senders.get(request.board)
        if sender is None:
            return PictureReply(jpeg=None)
        crop = sender.video_crop if request.part == "video_crop" else sender.board_capture.crop
        return PictureReply(jpeg=await asyncio.to_thread(crop))

    async def _answer_offer(self, _store: str, request: OfferRequest) -> OfferReply:
        await self._apply_documents()
        try:
            return OfferReply(session=await self._cameras.answer(request.camera, request.offer))
        except CameraInUse:
            return OfferReply(session=None)

    async def _answer_hang_up(self, _store: str, request: HangUpRequest) -> Completed:
        return Completed(success=await self._cameras.hang_up(request.camera, request.session))

    async def _answer_phone_status(self, _store: str, request: PhoneStatusRequest) -> PhoneReport:
        await self._apply_documents()
        return await self._cameras.phone_report(request.camera, request.form)


def _is_local_address(address: str) -> bool:
    """Whether an IP address is one of this machine's."""
    try:
        with socket.socket(socket.AF_INET6 if ":" in address else socket.AF_INET, socket.SOCK_DGRAM) as probe:
            probe.bind((address, 0))
    except OSError:
        return False
    return True
