"""Calls to a Counsel in another process, and its replies. Each is one line of bytes."""

from typing import Annotated, Literal, Self

import chess
from pydantic import Field, TypeAdapter

from ...game.advice import Advice, Scale
from ...game.errors import BoardcastError
from ...game.record import Frozen, Record
from .encoding import HISTORY

LONGEST_PAST = 150
"""Plies with no capture and no pawn move, after which the rules end a game."""
ANSWERED, REFUSED, FAILED = b"=", b"!", b"?"
"""A reply begins with one of these, and goes on with JSON or with the reason."""


class CounselFailed(Exception):
    """Through no fault of the call."""


class Position(Frozen):
    """With as much of its past as any model or engine looks at, however long the game has been."""

    origin: str
    moves: str = ""
    """From the origin, in UCI, with spaces between."""
    chess960: bool = False

    @classmethod
    def of(cls, record: Record) -> Self:
        first = end = len(record.plies)
        quiet_plies = int(record.fen.split()[4])  # As far back as a repetition can reach.
        earliest = max(end - min(max(quiet_plies, HISTORY), LONGEST_PAST), 0)
        while first > earliest and record.plies[first - 1].kind == "move":
            first -= 1
        moves = " ".join(ply.uci for ply in record.plies[first:])
        return cls(origin=record.fen_before(first), moves=moves, chess960=record.chess960)

    def board(self) -> chess.Board:
        board = chess.Board(self.origin, chess960=self.chess960)
        for uci in self.moves.split():
            was_illegal = board.was_into_check()
            board.push(chess.Move.from_uci(uci))
            if was_illegal:
                board.clear_stack()
        return board


class Advise(Frozen):
    """For Advice: the quick part, or, given that, the whole."""

    kind: Literal["advise"] = "advise"
    position: Position
    white: int | None
    black: int | None
    scale: Scale
    quick: Advice | None = None


class Suggest(Frozen):
    """For an Answer."""

    kind: Literal["suggest"] = "suggest"
    position: Position
    rating: int
    scale: Scale
    model: str | None


class Evaluate(Frozen):
    """For an Evaluation."""

    kind: Literal["evaluate"] = "evaluate"
    position: Position


Call = Advise | Suggest | Evaluate
CALL: TypeAdapter[Call] = TypeAdapter(Annotated[Call, Field(discriminator="kind")])


def reply_saying(mark: bytes, reason: object) -> bytes:
    return mark + " ".join(str(reason).splitlines()).encode(errors="replace")


def content_of(reply: bytes) -> bytes:
    """The JSON. Raises BoardcastError if the call was refused, and CounselFailed if it failed."""
    mark, content = reply[:1], reply[1:]
    if mark != ANSWERED:
        raise (BoardcastError if mark == REFUSED else CounselFailed)(content.decode(errors="replace"))
    return content
