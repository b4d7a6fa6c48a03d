"""The replication protocol: the messages that a publisher sends, in order, and the state that a replica reports.

Field names and `type` tags cross the relay between releases, and are stored in `public.sqlite`. Do not change them.
"""

import hashlib
from collections.abc import Iterable
from typing import Annotated, Literal

from pydantic import Field, TypeAdapter

from ...game.advice import Advice
from ...game.events import Event, GameStarted, apply
from ...game.record import Frozen
from ..schemas.documents import UPLOAD_BOARD, BoardNumber
from ..schemas.messages import CameraState
from ..schemas.stored_game import DatedRecord
from ..tournament.document_cache import StoredDocument

MAX_REPLAY = 1000
"""The most events of one board that are replayed. A replica that lacks more gets the board whole."""
UNKNOWN_EDITION = ""
"""An edition is a digest of one state of an archived game. This one matches no other, itself included."""

GameKey = tuple[int, int]
"""A board's number and a game's number."""


class DocumentsUpdate(Frozen):
    """New, changed or removed documents."""

    type: Literal["documents"] = "documents"
    documents: tuple[StoredDocument, ...]
    whole: bool = False
    """If true, these are all the documents, and the replica drops any others."""


class BoardSnapshot(Frozen):
    """A whole board, in place of what the replica has. It takes effect with the next `BoardListUpdate`."""

    type: Literal["board"] = "board"
    board: BoardNumber
    seq: int
    game: DatedRecord | None
    camera: CameraState


class BoardListUpdate(Frozen):
    """The listed boards. It ends a run of changes to documents and boards, and viewers then get a snapshot."""

    type: Literal["wall"] = "wall"
    boards: tuple[BoardNumber, ...]
    banner: str | None
    storing: bool
    is_news: bool = True
    """If false, a replica that finds nothing changed spares its viewers the snapshot."""


class EventUpdate(Frozen):
    """A listed board's next event, as the audience gets it."""

    type: Literal["released"] = "released"
    board: BoardNumber
    seq: int
    event: Event | None = None
    """None if it is withheld."""
    moved: float = 0.0
    game: DatedRecord | None = None
    """The event's game afterwards, unless that follows from the board's latest."""


class AdviceUpdate(Frozen):
    """A board's new advice."""

    type: Literal["advised"] = "advised"
    board: BoardNumber
    advice: Advice


class CameraUpdate(Frozen):
    """The new state of a board's camera."""

    type: Literal["filmed"] = "filmed"
    board: BoardNumber
    camera: CameraState


class StorageUpdate(Frozen):
    """Whether the server can store games."""

    type: Literal["storing"] = "storing"
    storing: bool


class ArchivedGameUpdate(Frozen):
    """A game that no board shows, for a replica that keeps an archive."""

    type: Literal["shelved"] = "shelved"
    board: Annotated[int, Field(ge=1, le=UPLOAD_BOARD)]
    number: int
    game: DatedRecord | None
    """None if the audience no longer has it."""
    edition: str = UNKNOWN_EDITION


ReplicationMessage = (
    DocumentsUpdate
    | BoardSnapshot
    | BoardListUpdate
    | EventUpdate
    | AdviceUpdate
    | CameraUpdate
    | StorageUpdate
    | ArchivedGameUpdate
)
MESSAGE_ADAPTER: TypeAdapter[ReplicationMessage] = TypeAdapter(
    Annotated[ReplicationMessage, Field(discriminator="type")]
)


class ReplicaProgress(Frozen):
    """How far a replica has followed a board."""

    seq: int
    started: float
    """When the board's latest game began."""
    likeness: str
    """The `game_fingerprint` of that game."""


class ReplicaState(Frozen):
    """What a replica already holds when it subscribes."""

    documents: str
    """The `digest_of_documents` of all its documents."""
    boards: dict[int, ReplicaProgress]
    games: list[tuple[int, int, str]] | None = None
    """The board, number and edition of each game in its archive. None if no archive is kept."""


def encode(message: ReplicationMessage) -> bytes:
    """A message as one line of JSON."""
    return message.model_dump_json().encode()


def digest(*values: object) -> str:
    """A short hash of the values' `repr`."""
    return hashlib.blake2b(repr(values).encode(), digest_size=8).hexdigest()


def digest_of_documents(documents: Iterable[tuple[str, int, str]]) -> str:
    return digest(*sorted(documents))


def game_fingerprint(game: DatedRecord | None) -> str:
    """A digest that tells whether two sides have the same game.

    Equal `seq`s do not tell that, after a restored backup or a change of the delay.
    """
    if game is None:
        return ""
    record = game.record
    plies = [(ply.uci, ply.clock, ply.doubt) for ply in record.plies]
    state = record.settled, record.status, record.result, record.signed, [notice.text for notice in record.notices]
    return digest(record.game, game.started, record.fen, plies, state)


def game_after_event(latest: DatedRecord | None, event: Event, moved: float) -> DatedRecord | None:
    """A board's latest game after an event. None if the event neither fits that game nor begins a new one."""
    if isinstance(event, GameStarted):
        return DatedRecord(apply(None, event), moved, moved)
    if latest is None or latest.record.game != event.game:
        return None
    try:
        return DatedRecord(apply(latest.record, event), latest.started, moved)
    except IndexError:
        return None


def event_update(
    board: int, seq: int, latest: DatedRecord | None, shown: tuple[Event, DatedRecord] | None
) -> EventUpdate:
    """The message for an event. It carries the game only if a replica cannot derive it from `latest`."""
    if shown is None:
        return EventUpdate(board=board, seq=seq)
    event, after = shown
    is_derivable = game_after_event(latest, event, after.moved) == after
    return EventUpdate(board=board, seq=seq, event=event, moved=after.moved, game=None if is_derivable else after)


def later_game(latest: DatedRecord | None, changed: DatedRecord | None) -> DatedRecord | None:
    """A board's latest game after one of its games has changed, which may be an earlier one."""
    if changed is not None and (latest is None or changed.record.game >= latest.record.game):
        return changed
    return latest
