"""Putting other plies in the middle of a record, and playing the later ones again."""

from collections.abc import Sequence

import chess

from .commands import MOST_PLIES
from .errors import BoardcastError
from .record import Ply, Record
from .typed import is_playable


def spliced(record: Record, first: int, end: int, plies: Sequence[Ply], *, drop: bool = False) -> Record:
    """The record with these plies in the place of those from `first` up to `end`.

    Later plies keep their times and pictures, and notices stay with their plies. If a later ply no longer fits, it
    and the rest are dropped; or, without `drop`, BoardcastError names it.
    """
    line = [*record.plies[:first], *plies]
    board = chess.Board(line[-1].fen if line else record.start_fen, chess960=record.chess960)
    for index in range(end, len(record.plies)):
        if ply := replayed_ply(board, record.plies[index]):
            line.append(ply)
        elif drop:
            break
        else:
            raise BoardcastError(f"after that change, {record.label(index)} could not have been played")
    if len(line) > MOST_PLIES:
        raise BoardcastError(f"a game may have at most {MOST_PLIES} plies")

    def moved(count: int) -> int:
        return count if count <= first else min(max(count - end, 0) + first + len(plies), len(line))

    notices = tuple(notice.model_copy(update={"ply": moved(notice.ply)}) for notice in record.notices)
    settled = max(moved(record.settled), first + len(plies))
    return record.model_copy(update={"plies": tuple(line), "settled": settled, "notices": notices})


def replayed_ply(board: chess.Board, ply: Ply) -> Ply | None:
    """Plays a ply on a board that may differ from the one it was played on. None if it does not fit there."""
    if not ply.uci:
        board.set_fen(ply.fen)
        return ply
    move = chess.Move.from_uci(ply.uci)
    if is_playable(board, move):
        changes = {"kind": "move", "doubt": None, "confidence": 1.0} if ply.kind == "illegal" else {}
        return ply.model_copy(update={**changes, "san": board.san_and_push(move), "fen": board.fen()})
    mover, taken = board.color_at(move.from_square), board.piece_at(move.to_square)
    if ply.kind == "move" or mover is None or (taken and (taken.color == mover or taken.piece_type == chess.KING)):
        return None
    board.turn = mover
    board.push(move)
    board.ep_square = None
    return ply.model_copy(update={"fen": board.fen()})
