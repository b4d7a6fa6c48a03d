"""Games as they are stored: log entries, index rows, and the interface of the store that has them.

Times here are by the log's clock, which never jumps. `DocumentCache.date_of` turns them into dates.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Protocol, Self

from ...game.clock.estimate import turn_start
from ...game.editing.apply import count_doubts
from ...game.events import Event, GameStarted, apply
from ...game.openings import Opening, opening_of
from ...game.record import Frozen, Record, Result, Status


@dataclass(frozen=True)
class DatedRecord:
    """A game's record, with the times that the log gives it."""

    record: Record
    started: float
    """When the game began."""
    moved: float
    """When the clock of the player to move was started."""


def after_event(game: DatedRecord | None, event: Event, at: float) -> DatedRecord:
    """Apply an event that was logged at the time `at`.

    Raises ValueError if the event belongs to another game.
    """
    record = apply(None if game is None else game.record, event)
    if game is None:
        return DatedRecord(record, at, at)
    if isinstance(event, GameStarted):  # A game that is removed and brought back keeps its date.
        return DatedRecord(record, game.started, at)

    moved = turn_start(game.record, record, event, game.moved, at)
    return DatedRecord(record, game.started, moved)


@dataclass(frozen=True)
class LogEntry:
    """An event in a board's log, with its game before and after it."""

    board: int
    seq: int
    at: float
    event: Event
    before: Record | None
    after: DatedRecord
    moved_before: float = 0.0
    """The game's `moved` before the event."""

    @classmethod
    def following(cls, game: DatedRecord | None, board: int, seq: int, at: float, event: Event) -> Self:
        """Make the entry for a game's next event.

        Raises ValueError if the event belongs to another game.
        """
        after = after_event(game, event, at)
        if game is None:
            return cls(board, seq, at, event, None, after)
        return cls(board, seq, at, event, game.record, after, game.moved)


class RecordSummary(Frozen):
    """The facts about a record that lists and searches need, without its moves."""

    plies: int
    status: Status
    result: Result
    opening: Opening | None
    doubts: int
    signed: bool

    @classmethod
    def of(cls, record: Record) -> Self:
        return cls(
            plies=len(record.plies),
            status=record.status,
            result=record.result,
            opening=opening_of(record),
            doubts=count_doubts(record),
            signed=record.signed,
        )


@dataclass(frozen=True)
class IndexRow:
    """One game's row in the archive's index."""

    board: int
    game: int
    seq: int
    """The sequence number of the game's latest event."""
    started: float
    summary: RecordSummary


@dataclass(frozen=True)
class GamePlace:
    """Where a game comes in its board's order of play."""

    game: int
    sort_key: float
    aside: bool


@dataclass(frozen=True)
class IndexQuery:
    """A request for one page of the games that began in a span of time and are not aside.

    Games that began at the same time are ordered by board and then by game number.
    """

    start: float
    end: float
    size: int
    oldest_first: bool = False
    games: Collection[tuple[int, int]] | None = None
    """If given, only these games are wanted, each as its board and number."""
    after: IndexRow | None = None
    """The last row of the previous page."""


class Archive(Protocol):
    """The store of all games and their pictures. Its calls block. Boards and games count from 1."""

    def last_seq(self, board: int) -> int: ...

    def last_game(self, board: int) -> int: ...

    def main_game(self, board: int) -> int:
        """Return the number of the board's latest game that takes the board, or 0."""
        ...

    def order_of_play(self, board: int) -> list[GamePlace]:
        """List a board's games, the earliest first. Empty games aside, which removed ones are, are left out."""
        ...

    def game(self, board: int, game: int, through: int = ...) -> DatedRecord | None:
        """Return a game as it stood after the board's event numbered `through`, or else as it stands."""
        ...

    def recent(self, board: int, since: float) -> list[LogEntry]:
        """Return, in order, the whole log of each game that has an event later than `since`."""
        ...

    def index(self, start: float, end: float, *, unchecked: bool = False, limit: int | None = None) -> list[IndexRow]:
        """List up to `limit` games that began in a span of time and are not aside, the latest first.

        With `unchecked`, list only the unsigned games with moves that have a doubt or no result, and no uploads.
        """
        ...

    def unsigned_uploads(self, limit: int) -> list[IndexRow]:
        """List up to `limit` uploaded games that have not been signed off, the latest first."""
        ...

    def page(self, page: IndexQuery) -> list[IndexRow]: ...

    def indexed(self, games: Iterable[tuple[int, int]]) -> list[IndexRow]:
        """Return the rows of some games, each given as its board and number."""
        ...

    def picture(self, board: int, key: str) -> bytes | None: ...

    def games_with_picture(self, board: int, key: str) -> list[int]: ...

    def drop_pictures(self, games: Iterable[tuple[int, int]]) -> None:
        """Delete the pictures of some games, each given as its board and number."""
        ...

    def expire_pictures(self, start: float, end: float) -> None:
        """Delete the pictures that were stored in a span of time."""
        ...
