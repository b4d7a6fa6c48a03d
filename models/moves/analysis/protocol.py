"""Requests to an `Analyzer` in another process, and its replies. Each is one line of bytes."""

from typing import Annotated, Literal, Self

import chess
from pydantic import Field, TypeAdapter

from ....game.advice import Advice, Scale
from ....game.errors import BoardcastError
from ....game.record import Frozen, Record
from ..encoding import HISTORY

MAX_HISTORY_PLIES = 150
"""After this many plies with no capture and no pawn move, the rules end a game."""

# A reply starts with one of these markers.
ANSWERED = b"="
"""The rest of the reply is JSON."""
REFUSED = b"!"
"""The request was bad, and the rest of the reply says why."""
FAILED = b"?"
"""The analyzer failed, and the rest of the reply names the error."""

Effort = Literal["quick", "deep"]
"""How long a position is searched. A deep search takes several times as long."""


class AnalysisFailed(Exception):
    """The analyzer failed for a reason other than a bad choice or an illegal position."""


class PositionWithHistory(Frozen):
    """A position with as many earlier moves as any model or engine uses, however long the game is."""

    origin: str
    """The FEN before `moves`."""
    moves: str = ""
    """In UCI, separated by spaces."""
    chess960: bool = False

    @classmethod
    def of(cls, record: Record) -> Self:
        """Take a record's current position. Its history stops at a gap or an illegal move."""
        halfmove_clock = int(record.fen.split()[4])  # A repetition cannot reach further back.
        wanted = min(max(halfmove_clock, HISTORY), MAX_HISTORY_PLIES)
        earliest = max(len(record.plies) - wanted, 0)

        first = len(record.plies)
        while first > earliest and record.plies[first - 1].kind == "move":
            first -= 1
        moves = " ".join(ply.uci for ply in record.plies[first:])
        return cls(origin=record.fen_before(first), moves=moves, chess960=record.chess960)

    @classmethod
    def of_board(cls, board: chess.Board) -> Self:
        """Take a board's position, with the moves on its stack."""
        moves = " ".join(move.uci() for move in board.move_stack)
        return cls(origin=board.root().fen(), moves=moves, chess960=board.chess960)

    def board(self) -> chess.Board:
        """Return the position, with the legal part of its history on the move stack."""
        board = chess.Board(self.origin, chess960=self.chess960)
        for uci in self.moves.split():
            was_illegal = board.was_into_check()
            board.push(chess.Move.from_uci(uci))
            if was_illegal:
                board.clear_stack()
        return board


class AdviceRequest(Frozen):
    """Asks for the quick part of an `Advice`, or, if `quick` is given, for the rest of it."""

    kind: Literal["advise"] = "advise"
    position: PositionWithHistory
    white: int | None
    black: int | None
    scale: Scale
    quick: Advice | None = None


class SuggestionRequest(Frozen):
    """Asks for an `Answer`: every legal move's probability at one rating."""

    kind: Literal["suggest"] = "suggest"
    position: PositionWithHistory
    rating: int
    scale: Scale
    model: str | None


class EvaluationRequest(Frozen):
    """Asks for an `Evaluation`."""

    kind: Literal["evaluate"] = "evaluate"
    position: PositionWithHistory


class LineRequest(Frozen):
    """Asks for a `LikelyLine`."""

    kind: Literal["line"] = "line"
    position: PositionWithHistory
    rating: int
    scale: Scale


class SearchRequest(Frozen):
    """Asks for an `Evaluation` for a game's review. The reply is null for an illegal position."""

    kind: Literal["search"] = "search"
    position: PositionWithHistory
    effort: Effort


class SharesRequest(Frozen):
    """Asks for `MoveShares`."""

    kind: Literal["shares"] = "shares"
    position: PositionWithHistory
    ratings: tuple[int, ...]
    scale: Scale


class MoveShares(Frozen):
    """For each legal move, by its UCI, the share of players who choose it at each of some ratings."""

    moves: dict[str, tuple[float, ...]]


class EngineRequest(Frozen):
    """Asks for an `EngineInfo`."""

    kind: Literal["engine"] = "engine"


class EngineInfo(Frozen):
    """The name of the analyzer's engine, or null if it has none."""

    name: str | None


AnalysisRequest = (
    AdviceRequest | SuggestionRequest | EvaluationRequest | LineRequest | SearchRequest | SharesRequest | EngineRequest
)
REQUEST_ADAPTER: TypeAdapter[AnalysisRequest] = TypeAdapter(Annotated[AnalysisRequest, Field(discriminator="kind")])


def error_reply(marker: bytes, reason: object) -> bytes:
    """Make a REFUSED or FAILED reply, on one line."""
    return marker + " ".join(str(reason).splitlines()).encode(errors="replace")


def reply_content(reply: bytes) -> bytes:
    """Return a reply's JSON. Raises BoardcastError if the request was refused, and AnalysisFailed if it failed."""
    marker = reply[:1]
    content = reply[1:]
    if marker == ANSWERED:
        return content
    if marker == REFUSED:
        raise BoardcastError(content.decode(errors="replace"))
    raise AnalysisFailed(content.decode(errors="replace"))
