"""Replaces plies in the middle of a record, and replays the later ones."""

from collections.abc import Sequence

import chess

from ..errors import BoardcastError
from ..record import Notice, Ply, Record
from .commands import MAX_GAME_PLIES
from .move_parser import is_playable


def splice_plies(record: Record, first: int, end: int, plies: Sequence[Ply], *, drop: bool = False) -> Record:
    """Return the record with these plies in place of those from `first` up to, but not including, `end`.

    Later plies keep their times and pictures, and notices stay with their plies. Raises BoardcastError if a later ply
    no longer fits, unless `drop` is set: then that ply and all after it are dropped.
    """
    line = [*record.plies[:first], *plies]
    board = chess.Board(line[-1].fen if line else record.start_fen, chess960=record.chess960)
    for index in range(end, len(record.plies)):
        replayed = _replay_ply(board, record.plies[index])
        if replayed is not None:
            line.append(replayed)
        elif drop:
            break
        else:
            raise BoardcastError(f"after that change, {record.label(index)} could not have been played")
    if len(line) > MAX_GAME_PLIES:
        raise BoardcastError(f"a game may have at most {MAX_GAME_PLIES} half-moves")

    def shifted(ply_count: int) -> int:
        """Where a point in the old game lies in the new one."""
        if ply_count <= first:
            return ply_count
        return min(first + len(plies) + max(ply_count - end, 0), len(line))

    settled = max(shifted(record.settled), first + len(plies))
    after = record.model_copy(update={"plies": tuple(line), "settled": settled})
    notices = tuple(_moved_notice(notice, record, after, shifted(notice.ply)) for notice in record.notices)
    return after.model_copy(update={"notices": notices})


def _moved_notice(notice: Notice, before: Record, after: Record, ply: int) -> Notice:
    """Move a notice to a point in the changed game. It offers its other line only from the same position."""
    changes: dict[str, object] = {"ply": ply}
    if notice.has_other_line:
        old_fen = before.fen_before(min(notice.ply, len(before.plies)))
        new_fen = after.fen_before(min(ply, len(after.plies)))
        if old_fen.split()[:2] != new_fen.split()[:2]:
            changes |= {"moves": (), "plies": None}
    return notice.model_copy(update=changes)


def _replay_ply(board: chess.Board, ply: Ply) -> Ply | None:
    """Play a ply on a board that may differ from the one that it was played on. None if it does not fit there."""
    if not ply.uci:  # A gap or a set position.
        board.set_fen(ply.fen)
        return ply

    move = chess.Move.from_uci(ply.uci)
    if is_playable(board, move):
        if ply.kind == "illegal":
            ply = ply.model_copy(update={"kind": "move", "doubt": None, "confidence": 1.0})
        san = board.san_and_push(move)
        return ply.model_copy(update={"san": san, "fen": board.fen()})

    # Only a ply that was illegal before may be illegal now.
    colour = board.color_at(move.from_square)
    captured = board.piece_at(move.to_square)
    if ply.kind == "move" or colour is None:
        return None
    if captured is not None and (captured.color == colour or captured.piece_type == chess.KING):
        return None
    board.turn = colour
    board.push(move)
    board.ep_square = None
    return ply.model_copy(update={"fen": board.fen()})
