"""Filling a gap in a record with moves that a person supplies."""

import re

import chess

from .commands import FillGap
from .errors import BoardcastError
from .events import Event, Noticed, Revised, Settled
from .reading import SIDES, cells_of, square_names
from .record import Notice, Ply, Record

MOST_UNSEEN_PIECES = 4
"""The position after a gap came from a picture, so a scoresheet may overrule its kinds, and add a few pieces."""
_NOT_MOVES = re.compile(r"\{[^}]*\}|1-0|0-1|1/2-1/2|\*|\d+\s*[.…]+|\.\.\.|[!?,;]|e\.p\.")


def filling(record: Record, command: FillGap) -> list[Event]:
    """The events that put the moves in the gap's place. Raises BoardcastError unless they join its two sides."""
    index = command.index
    if index >= len(record.plies) or record.plies[index].kind != "gap":
        raise BoardcastError(f"game {record.game} has no gap at ply {index}")
    board, plies = record.board_before(index), list[Ply]()
    for word in _NOT_MOVES.sub(" ", command.moves).split():
        move = _parsed(board, word)
        plies.append(Ply(uci=move.uci(), san=board.san_and_push(move), fen=board.fen(), inferred=True))
    seen = SIDES[cells_of(record.board_before(index + 1))]
    differing = SIDES[cells_of(board)] != seen
    if not plies or seen[differing].any() or differing.sum() > MOST_UNSEEN_PIECES:
        squares = ", ".join(square_names(differing)[:8])
        raise BoardcastError(f"those moves do not lead to the position seen after the gap: see {squares}")
    gap = record.plies[index]
    plies[-1] = plies[-1].model_copy(update={"time": gap.time, "picture": gap.picture, "inferred": False})
    filled = len(plies)
    for later in range(index + 1, len(record.plies)):
        plies.append(_replayed(board, record, later))
    return [
        Revised(
            game=record.game, index=index, plies=tuple(plies), start_fen=record.start_fen, chess960=record.chess960
        ),
        Settled(game=record.game, count=max(record.settled, index + 1) + filled - 1),
        Noticed(game=record.game, notice=Notice(ply=index, text=f"the arbiter filled a gap with {filled} plies")),
    ]


def _parsed(board: chess.Board, word: str) -> chess.Move:
    """Phones change the case of a first letter, so the other case is tried too."""
    word = word.capitalize() if re.match("b[a-h][1-8]", word) else word  # or bb3 would be a pawn's move
    for spelling in (word, word[0].swapcase() + word[1:], word.upper()):
        try:
            if move := board.parse_san(spelling):
                return move
        except ValueError:
            continue
    raise BoardcastError(
        f"{word!r} is not one legal move for {chess.COLOR_NAMES[board.turn]} at move {board.fullmove_number}"
    )


def _replayed(board: chess.Board, record: Record, index: int) -> Ply:
    """Play a later ply on the board, whose position and move numbers the filled gap has settled."""
    ply = record.plies[index]
    if ply.kind == "gap":
        board.set_fen(ply.fen)
        return ply
    move = chess.Move.from_uci(ply.uci)
    if board.is_legal(move):
        changes = {"kind": "move", "doubt": None} if ply.kind == "illegal" else {}
        return ply.model_copy(update={**changes, "san": board.san_and_push(move), "fen": board.fen()})
    if ply.kind == "move" or (mover := board.color_at(move.from_square)) is None:
        raise BoardcastError(f"after those moves, {record.label(index)} could not have been played")
    board.turn = mover
    board.push(move)
    return ply.model_copy(update={"fen": board.fen()})
