"""The messages about boards between the store, the ingests and the workers.

A message is known on the wire by its class's name, so raise `membership.PROTOCOL` after any change here.

A *source id* names one file, or one run of a live camera, for one board.
An image's *timestamp* is its capture time, made to rise strictly for as long as the source id lasts.
An *epoch* numbers one worker's lease on one board. Messages under any but the latest epoch are refused.
"""

from typing import Annotated, Any, Literal

from pydantic import PlainSerializer

from ...broadcast.schemas.cameras import CameraReport, LastSeenCorners, PhoneContact, PhoneForm, SdpOffer
from ...broadcast.schemas.messages import CameraState
from ...game.events import Event
from ...game.record import Frozen, Record
from ...game.tracking.checkpoint import TrackerCheckpoint

INGEST = "ingest"
WORKER = "worker"
REPORT_INTERVAL = 0.5
"""Seconds between status messages. Each one is complete, so that a lost one does no harm."""
WINDOW = 8
"""How many of a board's images may be on their way to its worker at once. This bounds what Redis holds."""


def _dump_whole_record(record: Record) -> dict[str, Any]:
    return record.model_dump() | {"overruled": record.overruled, "withdrawn": record.withdrawn}


WholeRecord = Annotated[Record, PlainSerializer(_dump_whole_record)]
"""A record with the fields that its JSON leaves out, and that a tracker needs."""


class FeedStatus(Frozen):
    """The state of one board's feed at an ingest."""

    source_id: str
    camera: int | None
    """None for a source on the ingest's command line."""
    state: CameraState
    view: str
    """The `view` of the board's `Spot`."""
    size: tuple[int, int] | None
    fen: str | None
    mid_game: bool | None
    """Whether a file opens in the middle of a game. None for a camera."""


class IngestStatus(Frozen):
    """Ingest to store: the boards that it runs, and the documents that the store does not have yet."""

    feeds: dict[int, FeedStatus]
    places: tuple[LastSeenCorners, ...]
    contacts: tuple[PhoneContact, ...] = ()


class BoardRoute(Frozen):
    """Where an ingest is to send one board's images."""

    source_id: str
    worker: str | None
    epoch: int
    after: float
    """The worker wants the images after this timestamp."""
    ended: bool
    finder: str | None = None
    """The board finder that the worker asks for."""


class IngestConfig(Frozen):
    """Store to ingest: the cameras that it is to run, and where their images go."""

    documents: tuple[tuple[str, str], ...]
    """Each document's kind and JSON."""
    routes: dict[int, BoardRoute]
    refused: tuple[int, ...]
    """Boards on the ingest's command line that another ingest has."""
    phone_urls: tuple[str, ...]


class ImageMessage(Frozen):
    """Ingest to worker: one rectified image of a board."""

    board: int
    epoch: int
    timestamp: float
    previous: float
    """The timestamp of the image before, or 0 if the ingest has none."""
    last_dropped: float
    """The timestamp of the latest image that was dropped for lack of room."""
    image: bytes
    """An encoded `BoardImage`. Empty bytes mark the end of a file."""


class ImageAck(Frozen):
    """Worker to ingest: how far it has read a board's images."""

    board: int
    epoch: int
    read_through: float
    """Every image up to this timestamp has been read."""
    discard_through: float
    """No worker will need the images up to this timestamp again."""
    feedback: bytes = b""
    """An encoded `GridFeedback` on the image that was just read, if there is any."""


class LeaseProgress(Frozen):
    """How far a worker has got with one board."""

    epoch: int
    batches_sent: int
    read_through: float
    failing: bool


class WorkerStatus(Frozen):
    """Worker to store: how many images it can read at once, and its boards."""

    capacity: int
    boards: dict[int, LeaseProgress]
    finder: str | None = None


class LeaseList(Frozen):
    """Store to worker: all its boards, each with its epoch and the number of the last `EventBatch` that is on disk."""

    boards: dict[int, tuple[int, int]]
    without_takebacks: tuple[int, ...] = ()
    """The boards on which the players may not take moves back."""


class LeaseRequest(Frozen):
    """A worker asks the store for a board's `Lease`."""

    board: int
    epoch: int


class Lease(Frozen):
    """All that a worker needs to take a board over."""

    source: str
    """The ingest's name and the source id."""
    fen: str | None
    after: float
    """The worker goes on with the images after this timestamp."""
    record: WholeRecord | None
    """The game to go on with."""
    tracker_record: WholeRecord | None
    """That game as its tracker left it, before any change by a person."""
    checkpoint: TrackerCheckpoint | None


class EventBatch(Frozen):
    """Worker to store: a board's new events. Batches are numbered from 1 in each epoch."""

    board: int
    epoch: int
    number: int
    events: tuple[Event, ...]
    pictures: dict[str, bytes]
    after: float
    """A worker that takes over from here needs the images after this timestamp."""
    checkpoint: TrackerCheckpoint | None
    ended: bool = False


class ReopenRequest(Frozen):
    """The store asks a worker to resume a game. The events come as an `EventBatch`, before the `Completed` reply."""

    board: int
    epoch: int


class Completed(Frozen):
    """The reply to a request that returns nothing but whether it had any effect."""

    success: bool = True


class ReportsRequest(Frozen):
    """The store asks an ingest for the console's reports on its cameras."""


class ReportsReply(Frozen):
    """The reply to a `ReportsRequest`."""

    cameras: tuple[CameraReport, ...]


PicturePart = Literal["crop", "video_crop", "whole_frame"]


class PictureRequest(Frozen):
    """The store asks an ingest for a board's latest picture."""

    board: int
    part: PicturePart


class PictureReply(Frozen):
    """The reply to a `PictureRequest`."""

    jpeg: bytes | None


class OfferRequest(Frozen):
    """The store passes a phone's WebRTC offer on to its camera's ingest."""

    camera: int
    offer: SdpOffer


class OfferReply(Frozen):
    """The reply to an `OfferRequest`."""

    session: tuple[str, str] | None
    """The new session's name and its SDP answer. None if another phone is sending."""


class HangUpRequest(Frozen):
    """The store asks an ingest to end a phone's session. The reply is `Completed`."""

    camera: int
    session: str


class PhoneStatusRequest(Frozen):
    """The store passes a phone's status on to its camera's ingest. The reply is a `PhoneReport`."""

    camera: int
    form: PhoneForm
