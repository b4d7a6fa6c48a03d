"""Everything that goes over the wire. Within one version, fields and types may be added but none is changed."""

from typing import Literal

from ..game.commands import Command
from ..game.events import Assessed, GameStarted, MovePlayed, Noticed, Revised, Settled, StatusChanged
from ..game.record import Frozen, Record, Result, Status


class LikelyMove(Frozen):
    uci: str
    san: str
    probability: float


class Suggestion(Frozen):
    rating: int
    moves: tuple[LikelyMove, ...]
    """The likeliest first."""


class CameraState(Frozen):
    state: Literal["live", "lost", "ended", "none"]
    problem: str | None = None


class BoardState(Frozen):
    """A board and its latest game. Until a game is seen, `record` and `fen` are null."""

    board: int
    seq: int
    """How many events the board has had."""
    fen: str | None
    san: str
    """The latest move."""
    pgn: str
    record: Record | None
    suggestions: tuple[Suggestion, ...]
    camera: CameraState


class GameSummary(Frozen):
    game: int
    started: float
    plies: int
    status: Status
    result: Result


class Order(Frozen):
    """An arbiter's command. It names its game, so that it cannot land on one that has only just begun."""

    game: int
    command: Command


class Message(Frozen):
    v: Literal[1] = 1


class Snapshot(Message):
    """Replaces all that a viewer knows. It comes first, and again if the viewer fell too far behind."""

    type: Literal["snapshot"] = "snapshot"
    banner: str | None
    storing: bool
    boards: tuple[BoardState, ...]


class EventMessage(Message):
    """One event of the log. A board's events are numbered without a break."""

    board: int
    seq: int


class GameChange(EventMessage):
    """An event together with how its game stands afterwards."""

    fen: str
    san: str
    pgn: str


class GameMessage(GameStarted, GameChange): ...


class MoveMessage(MovePlayed, GameChange): ...


class RevisionMessage(Revised, GameChange): ...


class StatusMessage(StatusChanged, GameChange): ...


class AssessmentMessage(Assessed, EventMessage): ...


class SettledMessage(Settled, EventMessage): ...


class NoticeMessage(Noticed, EventMessage): ...


class SuggestionsMessage(Message):
    type: Literal["suggestions"] = "suggestions"
    board: int
    fen: str
    suggestions: tuple[Suggestion, ...]


class CameraMessage(Message):
    type: Literal["camera"] = "camera"
    board: int
    camera: CameraState


class StorageMessage(Message):
    """While events cannot be stored, they are held back."""

    type: Literal["storage"] = "storage"
    storing: bool


MESSAGE_OF_EVENT: dict[type, type[EventMessage]] = {
    GameStarted: GameMessage,
    MovePlayed: MoveMessage,
    Revised: RevisionMessage,
    StatusChanged: StatusMessage,
    Assessed: AssessmentMessage,
    Settled: SettledMessage,
    Noticed: NoticeMessage,
}
