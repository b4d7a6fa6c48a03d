"""The events that change a game. A record is the result of applying its events in order."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Annotated, Literal

from pydantic import Field

from .codes import ReasonCode
from .record import ClockSetting, Frozen, HasResult, Notice, Ply, Record, Result, Status

_DIGITS_TO_DOTS = str.maketrans({str(count): "." * count for count in range(1, 9)})


class GameStarted(Frozen):
    """A new game begins on the board. With the number of an earlier game, it empties that one."""

    type: Literal["game"] = "game"
    game: int
    start_fen: str
    chess960: bool = False
    aside: bool = False
    sort_key: float | None = None


class MovePlayed(Frozen):
    """A ply is added at the end. It is provisional until it is settled."""

    type: Literal["move"] = "move"
    game: int
    index: int
    ply: Ply


class Revised(Frozen):
    """The record keeps its first `index` plies and continues with these. If it keeps none, the start may change."""

    type: Literal["revision"] = "revision"
    game: int
    index: int
    plies: tuple[Ply, ...]
    start_fen: str
    chess960: bool = False
    notices: tuple[Notice, ...] | None = None
    """Replaces all of the game's notices. Null unless one of them has moved with its ply or has been withdrawn."""
    by_hand: bool = False
    """A person made the change."""


class Assessed(Frozen):
    """Later pictures changed a ply's confidence or doubt, but not the move."""

    type: Literal["assessment"] = "assessment"
    game: int
    index: int
    confidence: float
    doubt: str | None


class Clocked(Frozen):
    """A chess clock reported the seconds that the player had left after a ply. Null withdraws an earlier report."""

    type: Literal["clock"] = "clock"
    game: int
    index: int
    clock: float | None


class ClocksSet(Frozen):
    """An arbiter set, paused or restarted the estimated clocks. These replace all of the game's settings."""

    type: Literal["clock_settings"] = "clock_settings"
    game: int
    clock_settings: tuple[ClockSetting, ...]


class Settled(Frozen):
    """The first `count` plies are no longer provisional."""

    type: Literal["settled"] = "settled"
    game: int
    count: int


class StatusChanged(HasResult):
    """The game's status, result or reason changed."""

    type: Literal["status"] = "status"
    game: int
    status: Status
    result: Result = "*"
    reason: str = ""
    reason_code: ReasonCode | None = None
    squares: tuple[str, ...] = ()
    picture: str | None = None


class Noticed(Frozen):
    """A notice is added to the game."""

    type: Literal["notice"] = "notice"
    game: int
    notice: Notice


class Signed(Frozen):
    """An arbiter signed the game off, or the signature was withdrawn."""

    type: Literal["signed"] = "signed"
    game: int
    signed: bool = True


Event = Annotated[
    GameStarted | MovePlayed | Revised | Assessed | Clocked | ClocksSet | Settled | StatusChanged | Noticed | Signed,
    Field(discriminator="type"),
]


@dataclass
class Update:
    """Events in order, and the JPEG pictures that they refer to, by key."""

    events: list[Event] = field(default_factory=list)
    pictures: dict[str, bytes] = field(default_factory=dict)

    @classmethod
    def joined(cls, updates: Iterable["Update"]) -> "Update":
        """One update with all that these hold, in order."""
        whole = cls()
        for update in updates:
            whole.events += update.events
            whole.pictures |= update.pictures
        return whole


def apply(record: Record | None, event: Event) -> Record:
    """Return the record after an event. Raises ValueError if the event belongs to another game."""
    if isinstance(event, GameStarted):
        return Record(**event.model_dump(include={"game", "start_fen", "chess960", "aside", "sort_key"}))
    if record is None or record.game != event.game:
        raise ValueError(f"an event of game {event.game} came outside that game")

    changes: dict[str, object]
    match event:
        case MovePlayed():
            changes = {"plies": (*record.plies[: event.index], event.ply)}
        case Revised():
            changes = {
                "plies": record.plies[: event.index] + event.plies,
                "settled": min(record.settled, event.index),
                "start_fen": event.start_fen,
                "chess960": event.chess960,
                "notices": record.notices if event.notices is None else event.notices,
            }
        case Assessed() | Clocked():
            ply = record.plies[event.index].model_copy(update=event.model_dump(exclude={"type", "game", "index"}))
            changes = {"plies": (*record.plies[: event.index], ply, *record.plies[event.index + 1 :])}
        case ClocksSet():
            changes = {"clock_settings": event.clock_settings}
        case Settled():
            changes = {"settled": event.count}
        case StatusChanged():
            changes = event.model_dump(exclude={"type", "game"})
        case Noticed():
            changes = {"notices": (*record.notices, event.notice)}
        case Signed():
            changes = {"signed": event.signed}
    if isinstance(event, MovePlayed | Revised | StatusChanged):
        changes["signed"] = False
    after = record.model_copy(update=changes)
    if record.clock_settings and isinstance(event, MovePlayed | Revised):
        after = after.model_copy(update={"clock_settings": _moved_clock_settings(record, after, event)})

    if isinstance(event, MovePlayed):
        return _remember_overrides(record, after, by_hand=event.ply.entered)
    if isinstance(event, Revised):
        return _remember_overrides(record, after, by_hand=event.by_hand)
    return after


def fold(events: Iterable[Event]) -> list[Record]:
    """Return the games that one board's events describe, in order."""
    records: dict[int, Record] = {}
    for event in events:
        records[event.game] = apply(records.get(event.game), event)
    return list(records.values())


def _moved_clock_settings(before: Record, after: Record, event: MovePlayed | Revised) -> tuple[ClockSetting, ...]:
    """Keep each clock setting at its moment in a game whose plies have changed.

    An arbiter who pauses the clocks and then takes a move back, or sets the position, finds them still paused.
    """
    count = len(after.plies)
    growth = count - len(before.plies)
    if isinstance(event, MovePlayed):
        first_moved = event.index
        shift = growth if event.ply.kind == "position" else 0
    else:
        if event.index == 0 and not (event.by_hand and event.plies):  # The game has begun again.
            return tuple(setting for setting in before.clock_settings if setting.ply == 0)
        sets_position = bool(event.plies) and event.plies[-1].kind == "position"
        first_moved = event.index if sets_position else event.index + 1
        shift = growth if event.by_hand else 0

    settings: list[ClockSetting] = []
    for setting in before.clock_settings:
        ply = setting.ply if setting.ply < first_moved else max(setting.ply + shift, event.index)
        settings.append(setting.model_copy(update={"ply": min(ply, count)}))
    return tuple(settings)


def _remember_overrides(before: Record, after: Record, *, by_hand: bool) -> Record:
    """Update `overruled` and `withdrawn` after a change of plies."""
    if not by_hand and not before.overruled:
        return after
    overruled = _overruled_placement(before, after, by_hand)
    withdrawn = _withdrawn_placements(before, after) if by_hand and overruled else ()
    return after.model_copy(update={"overruled": overruled, "withdrawn": withdrawn})


def _withdrawn_placements(before: Record, after: Record) -> tuple[str, ...]:
    old = {ply.fen.split()[0] for ply in before.plies}
    new = {ply.fen.split()[0] for ply in after.plies}
    return tuple(sorted({*before.withdrawn, *old} - new - {after.fen.split()[0]}))


def _overruled_placement(before: Record, after: Record, by_hand: bool) -> str | None:
    """The placement that the real board may still show, or None if that is the record's own.

    A square that a person changes is remembered as it was, until a move is seen there.
    """
    old_squares = _expand_placement(before.fen)
    new_squares = _expand_placement(after.fen)
    shown_squares = _expand_placement(before.overruled or before.fen)

    placement = ""
    for old, new, shown in zip(old_squares, new_squares, shown_squares, strict=True):
        if old == new:
            placement += shown
        elif not by_hand:
            placement += new
        elif shown == new:
            placement += old
        else:
            placement += shown

    if placement == new_squares:
        return None
    return re.sub(r"\.+", lambda dots: str(len(dots[0])), placement)


def _expand_placement(fen: str) -> str:
    """A FEN's placement with a dot for each empty square. This is far quicker than a board, and runs very often."""
    return fen.split()[0].translate(_DIGITS_TO_DOTS)
