"""The record of a game: its plies, status and notices, as far as they are known."""

import itertools
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, TypeVar

import chess
from pydantic import BaseModel, ConfigDict, Field, model_validator

from .codes import REASON_TEXTS, NoticeCode, ReasonCode, upgrade_notice, upgrade_status
from .fen import move_number_label

T = TypeVar("T")

Status = Literal["playing", "needs_attention", "result_needed", "finished"]
Result = Literal["*", "1-0", "0-1", "1/2-1/2", "0-0"]
"""`0-0` is a double forfeit."""


class Frozen(BaseModel):
    """Base of the immutable data types. Their attribute docstrings become descriptions in the JSON schemas."""

    model_config = ConfigDict(frozen=True, use_attribute_docstrings=True)


class HasResult(Frozen):
    """Base of the stored models that have a `result`, a `reason` and a `reason_code`."""

    @model_validator(mode="before")
    @classmethod
    def _upgrade(cls, fields: object) -> object:
        return upgrade_status(fields)


class Ply(Frozen):
    """One step of a game: nearly always a legal move by one player."""

    kind: Literal["move", "illegal", "gap", "position"] = "move"
    """`illegal` is an illegal move after which play went on. `gap` skips unseen moves, to the position seen next.
    `position` is a position that an arbiter set."""
    uci: str = ""
    san: str = ""
    """Long algebraic notation for an illegal move. Empty, like `uci`, for a gap or a position."""
    fen: str
    """The position after this ply."""
    time: float | None = None
    """When the ply was first seen, in the source's seconds. Null if the source has no timestamps."""
    elapsed: float | None = None
    """Seconds since the previous ply."""
    clock: float | None = None
    """The seconds that the player had left, if a real clock reported them."""
    confidence: float = 1.0
    inferred: bool = False
    """The position after this ply was never seen: the ply was worked out from a later position."""
    doubt: str | None = None
    """Why a person should check this ply."""
    picture: str | None = None
    """The key of a picture to check this ply against."""
    entered: bool = False
    """A person typed or confirmed this ply. Only a person can change it, or any ply before it."""


class Notice(Frozen):
    """A remark about a game that does not stop it."""

    ply: int
    """How many plies the game had at the point that the notice is about."""
    text: str
    plies: tuple[Ply, ...] | None = None
    """The plies after `ply` as they were before an arbiter chose another line, with their times and pictures."""
    doubt: bool = False
    """A person should check the game because of this notice."""
    code: NoticeCode | None = None
    """What the notice is about, for programs. Most notices have no code."""
    moves: tuple[str, ...] = ()
    """Another line, in UCI, that may have been played instead of the plies after `ply`."""

    @model_validator(mode="before")
    @classmethod
    def _upgrade(cls, fields: object) -> object:
        return upgrade_notice(fields)

    @property
    def has_other_line(self) -> bool:
        return bool(self.moves) or self.plies is not None


class ClockSetting(Frozen):
    """The times that an arbiter put on the estimated clocks."""

    ply: int
    """How many plies the game had."""
    white: float
    black: float
    paused: bool = False
    """The clocks stand until they are set again, or a move is played."""
    thinking: float = 0.0
    """The seconds that had passed since the last move."""
    time: float | None = None
    """The same moment in the source's seconds, if the last move has a time."""


@dataclass(frozen=True)
class Segment:
    """A run of legal moves from a valid position."""

    start_fen: str
    first: int
    """The index in the record of the segment's first ply."""
    plies: tuple[Ply, ...]


class Record(HasResult):
    """One game, as far as it is known."""

    game: int
    """The game's number on its board, counted from 1."""
    start_fen: str = chess.STARTING_FEN
    chess960: bool = False
    plies: tuple[Ply, ...] = ()
    settled: int = 0
    """How many plies are settled. The rest are provisional."""
    status: Status = "playing"
    result: Result = "*"
    reason: str = ""
    """Why the game needs attention, or how it ended."""
    reason_code: ReasonCode | None = None
    """How a finished game ended, for programs. Null while the game is not finished."""
    squares: tuple[str, ...] = ()
    """The squares that disagree with the record, while it needs attention."""
    picture: str | None = None
    """The key of the picture that goes with `reason`."""
    notices: tuple[Notice, ...] = ()
    clock_settings: tuple[ClockSetting, ...] = ()
    aside: bool = False
    """The game was played on a tournament's board but outside its pairings, such as a warm-up. Only staff see it."""
    sort_key: float | None = None
    """Set only for a game that is in the archive alone, and never shown as its board's: an uploaded game, or a part
    that was split off an earlier one. It stands in for the game's number in the order of play."""
    signed: bool = False
    """An arbiter has checked the game, and neither its moves nor its result have changed since."""
    overruled: str | None = Field(default=None, exclude=True)
    """The placement that the camera or sensor may still show, after a person has changed the current position."""
    withdrawn: tuple[str, ...] = Field(default=(), exclude=True)
    """The placements that a person has taken out of the game since a move was last seen."""

    @property
    def is_open(self) -> bool:
        """Whether play is still going on."""
        return self.status in ("playing", "needs_attention")

    @property
    def takes_board(self) -> bool:
        """Whether a board shows this game until a later one begins."""
        return not self.aside and self.sort_key is None

    @property
    def locked_plies(self) -> int:
        """How many plies only a person may change: all up to the last one that a person entered."""
        for count in range(len(self.plies), 0, -1):
            if self.plies[count - 1].entered:
                return count
        return 0

    @property
    def fen(self) -> str:
        """The current position."""
        return self.fen_before(len(self.plies))

    def with_status(self, status: Status, reason: str = "", result: Result = "*") -> "Record":
        """A copy with this status, and no signature. To finish a game, use `with_result`."""
        return self.model_copy(
            update={
                "status": status,
                "reason": reason,
                "reason_code": None,
                "result": result,
                "squares": (),
                "picture": None,
                "signed": False,
            }
        )

    def with_result(self, result: Result, code: ReasonCode) -> "Record":
        """A copy that is finished with this result, and has no signature."""
        return self.with_status("finished", REASON_TEXTS[code], result).model_copy(update={"reason_code": code})

    def with_all_settled(self) -> "Record":
        """A copy in which no ply is provisional."""
        return self.model_copy(update={"settled": len(self.plies)})

    def with_notice(
        self, text: str, *, doubt: bool = False, ply: int | None = None, code: NoticeCode | None = None
    ) -> "Record":
        """A copy with a notice added, unless one has that text already. `ply` defaults to the end of the game."""
        if any(notice.text == text for notice in self.notices):
            return self
        notice = Notice(ply=len(self.plies) if ply is None else ply, text=text, doubt=doubt, code=code)
        return self.model_copy(update={"notices": (*self.notices, notice)})

    def fen_before(self, index: int) -> str:
        """The position before the ply at `index`."""
        return self.start_fen if index == 0 else self.plies[index - 1].fen

    def board_before(self, index: int) -> chess.Board:
        """The position before the ply at `index`, with an empty move stack."""
        return chess.Board(self.fen_before(index), chess960=self.chess960)

    def label(self, index: int) -> str:
        """A ply as people write it: `12. Nf3`, `12... Nf6` or `12. (gap)`."""
        ply = self.plies[index]
        move = ply.san if ply.san else f"({ply.kind})"
        return f"{move_number_label(self.fen_before(index))} {move}"

    def quote(self, first: int, end: int) -> str:
        """The labels of the plies from `first` up to, but not including, `end`."""
        return " ".join(self.label(index) for index in range(first, end))

    def segments(self) -> list[Segment]:
        """Split the game into runs of legal moves. There is just one, unless some ply is not a legal move.

        Such plies belong to no segment, and nor do moves that were played while a check was being ignored.
        """
        segments: list[Segment] = []
        first: int | None = 0
        for index, ply in enumerate(self.plies):
            if first is not None and ply.kind != "move":
                if first < index or not segments:
                    segments.append(Segment(self.fen_before(first), first, self.plies[first:index]))
                first = None
            if first is None and not self.board_before(index + 1).was_into_check():
                first = index + 1
        if first is not None:
            segments.append(Segment(self.fen_before(first), first, self.plies[first:]))
        return segments

    def board(self) -> chess.Board:
        """The current position, with the moves that legally led to it on its stack."""
        last = self.segments()[-1]
        if last.first + len(last.plies) < len(self.plies):
            return self.board_before(len(self.plies))

        board = self.board_before(last.first)
        for ply in last.plies:
            board.push(chess.Move.from_uci(ply.uci))
        return board


def common_prefix_length(
    before: Sequence[T], after: Sequence[T], differ: Callable[[T, T], bool] = operator.is_not
) -> int:
    """How many leading items the two sequences share.

    Items are compared by identity unless `differ` is given. That suits plies, since applying an event keeps the
    objects of the plies that it does not change.
    """
    # This runs for every event of every board, so the loop is left to itertools.
    differing_indexes = itertools.compress(itertools.count(), map(differ, before, after))
    return next(differing_indexes, min(len(before), len(after)))
