"""The commands that an arbiter can give about a game. An `index` counts plies from 0. Moves are in SAN or UCI."""

from typing import Annotated, Literal

from pydantic import ConfigDict, Field

from ..fen import MAX_FEN_LENGTH
from ..record import Frozen

MAX_GAME_PLIES = 2000
"""The most plies in one game. The longest game ever played had 538."""
MAX_MOVE_LENGTH = 32
"""Characters in one typed move."""
MAX_MOVES_LENGTH = 16_000
"""Characters in a typed list of moves."""

Index = Annotated[int, Field(ge=0, le=MAX_GAME_PLIES)]
Moves = Annotated[str, Field(max_length=MAX_MOVES_LENGTH)]


class _Command(Frozen):
    # If a misspelt field were ignored, a different command would be carried out from the one that was meant.
    model_config = ConfigDict(extra="forbid")


class PlayMoves(_Command):
    """Add typed moves at the end of the game."""

    type: Literal["play"] = "play"
    index: Index
    """How many plies the game had when the moves were typed, so that a move is not entered twice."""
    moves: Moves


class CorrectMove(_Command):
    """Replace one ply with another move. Giving the same move confirms the ply, and removes its doubt."""

    type: Literal["correct"] = "correct"
    index: Index
    move: str = Field(max_length=MAX_MOVE_LENGTH)
    drop: bool = False
    """If a later ply no longer fits, drop it and all after it, instead of refusing the command."""


class InsertMoves(_Command):
    """Insert moves that were missed, before the ply at `index`."""

    type: Literal["insert"] = "insert"
    index: Index
    moves: Moves
    drop: bool = False
    """If a later ply no longer fits, drop it and all after it, instead of refusing the command."""


class TakeBack(_Command):
    """Remove plies from the end of the game."""

    type: Literal["takeback"] = "takeback"
    index: Index
    """How many plies to keep."""


class SetPosition(_Command):
    """Continue the game from this position. A game with no plies starts from it."""

    type: Literal["position"] = "position"
    fen: str = Field(max_length=MAX_FEN_LENGTH)


class SetResult(_Command):
    """Finish the game with this result."""

    type: Literal["result"] = "result"
    result: Literal["1-0", "0-1", "1/2-1/2"]
    reason: Literal["resignation", "time", "agreement", "claim", "forfeit"] | None = None
    """How the game ended. `claim` is a draw by repetition or by the fifty-move rule."""
    overrule: bool = False
    """Take the result even if it contradicts the board, as 0-1 does when White has mated."""


class Resume(_Command):
    """Reopen the game: what looked like analysis was a takeback, and play goes on from the board as it is."""

    type: Literal["resume"] = "resume"


class FillGap(_Command):
    """Replace a gap with the moves that were played during it, as a scoresheet has them."""

    type: Literal["fill"] = "fill"
    index: Index
    """The gap's index among the record's plies."""
    moves: Moves


class FillOpening(_Command):
    """Put the moves from the usual starting position before a game that was joined late."""

    type: Literal["opening"] = "opening"
    moves: Moves


class UseOtherLine(_Command):
    """Swap the end of the game for the line that a notice has in `moves` or `plies`. A new notice keeps the old one."""

    type: Literal["other_line"] = "other_line"
    notice: str = Field(max_length=MAX_MOVES_LENGTH)
    """The notice's text."""


class Sign(_Command):
    """Sign the game off: its moves and its result have been checked."""

    type: Literal["sign"] = "sign"
    no_result: bool = False
    """Leave the game without a result: it was abandoned or never played, or nobody knows how it ended."""


Command = Annotated[
    PlayMoves
    | CorrectMove
    | InsertMoves
    | TakeBack
    | SetPosition
    | SetResult
    | Resume
    | FillGap
    | FillOpening
    | UseOtherLine
    | Sign,
    Field(discriminator="type"),
]
