"""The websocket's two compact forms, `lean` and `wall`, whose messages do not grow with the game."""

from functools import reduce
from operator import or_
from typing import Annotated, Any, Literal, get_args

from pydantic import Field, TypeAdapter, create_model

from ...game.advice import Evaluation, NamedMove
from ...game.clock.estimate import Clocks
from ...game.codes import ReasonCode
from ...game.openings import Opening
from ...game.record import Frozen, Result, Status
from .messages import (
    MESSAGE_OF_EVENT,
    AdviceMessage,
    AnyMessage,
    CameraMessage,
    CameraState,
    EventMessage,
    EventView,
    GameChange,
    Lineup,
    LineupMessage,
    Message,
    Sheet,
    Snapshot,
    StorageMessage,
    TimeMessage,
    WithheldMessage,
)

MessageForm = Literal["full", "lean", "wall"]


class LeanSnapshot(Snapshot):
    """Replaces all that a viewer knows. Each board's `pgn` and `suggestions` are left empty."""

    listed: tuple[int, ...]
    """The numbers of all boards, including those that were not asked for."""


class ClocksChange(Clocks):
    """A change of clock times: keep the first `index` that you have, and append those in `left`."""

    index: int


class LeanChange(EventMessage):
    """An event together with what it changes about its game."""

    fen: str
    san: str
    """The latest move."""
    sheet: Sheet | None
    """Null unless a new game has begun."""
    opening: Opening | None
    clocks: ClocksChange | None
    since: float


LEAN_CHANGE_OF_EVENT: dict[type, type[EventMessage]] = {
    event: create_model(
        f"Lean{full.__name__}",
        __base__=(event, LeanChange),
        __doc__=full.__doc__,
        # A generated class has no source code, and pydantic's search for it is slow.
        __cls_kwargs__={"use_attribute_docstrings": False},
    )
    for event, full in MESSAGE_OF_EVENT.items()
    if issubclass(full, GameChange)
}


class LastMove(NamedMove):
    """A game's latest move."""

    label: str
    """The move with its number: `12. Nf3` or `12... Nf6`."""


class TileClocks(Frozen):
    """The seconds that each side had left after its latest move."""

    white: float | None
    black: float | None
    estimated: bool
    paused: bool = False
    """An arbiter has stopped both clocks."""


class Tile(Frozen):
    """What a wall of boards draws of one game."""

    game: int
    fen: str
    last: LastMove | None
    status: Status
    result: Result
    reason_code: ReasonCode | None = None
    clocks: TileClocks | None
    since: float
    """When the clock of the player to move was started, in the server's Unix time."""


class TileState(Frozen):
    """A board on the wall. Until a game is seen, `tile` and `sheet` are null."""

    board: int
    seq: int
    tile: Tile | None
    sheet: Sheet | None
    evaluation: Evaluation | None
    camera: CameraState
    lineup: Lineup = Lineup()


class WallSnapshot(Message):
    """Replaces all that a viewer knows."""

    type: Literal["snapshot"] = "snapshot"
    banner: str | None
    storing: bool
    event: EventView
    boards: tuple[TileState, ...]
    listed: tuple[int, ...]
    """The numbers of all boards, including those that were not asked for."""


class TileMessage(EventMessage):
    """Sent for an event that changes what a wall draws. Every other event is sent as `withheld`."""

    type: Literal["tile"] = "tile"
    tile: Tile
    sheet: Sheet | None
    """Null unless a new game has begun."""


class EvaluationMessage(Message):
    """The evaluation of the board's present position, without its line."""

    type: Literal["evaluation"] = "evaluation"
    board: int
    evaluation: Evaluation


SNAPSHOT_OF_FORM: dict[MessageForm, type[Message]] = {"full": Snapshot, "lean": LeanSnapshot, "wall": WallSnapshot}


def schema_of(form: MessageForm) -> dict[str, Any]:
    """Return the JSON Schema of a form's messages."""
    union = reduce(or_, _message_classes(form))
    annotated: Any = Annotated  # Type checkers allow no computed type inside `Annotated`.
    adapter = TypeAdapter(annotated[union, Field(discriminator="type")])
    return adapter.json_schema(mode="serialization")


def _message_classes(form: MessageForm) -> list[Any]:
    if form == "full":
        union = get_args(AnyMessage)[0]
        return list(get_args(union))

    common = [SNAPSHOT_OF_FORM[form], TimeMessage, WithheldMessage, CameraMessage, LineupMessage, StorageMessage]
    if form == "wall":
        return [*common, TileMessage, EvaluationMessage]

    events = [LEAN_CHANGE_OF_EVENT.get(event, full) for event, full in MESSAGE_OF_EVENT.items()]
    return [*common, *events, AdviceMessage]
