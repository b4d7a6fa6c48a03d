"""Plays moves that were not played in a game."""

from collections.abc import Sequence

import chess

from ...game.errors import BoardcastError
from ...game.record import Ply, Record
from ..schemas.commentary import MAX_VARIATION_PLIES


def with_variation(record: Record, moves: Sequence[str]) -> Record:
    """A copy of a record that goes on with these UCI moves. Raises BoardcastError if they are illegal or too many."""
    if len(moves) > MAX_VARIATION_PLIES:
        raise BoardcastError(f"a variation has at most {MAX_VARIATION_PLIES} half-moves")

    board = record.board_before(len(record.plies))
    plies = list(record.plies)
    for number, uci in enumerate(moves, 1):
        try:
            move = board.parse_uci(uci)
        except ValueError:
            move = chess.Move.null()
        if not move:
            raise BoardcastError(f"half-move {number} of the variation cannot be played")
        plies.append(Ply(uci=move.uci(), san=board.san_and_push(move), fen=board.fen()))
    return record.model_copy(update={"plies": tuple(plies)})
