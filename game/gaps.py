"""Filling a gap in a record with moves that a person supplies."""

from .commands import FillGap
from .errors import BoardcastError
from .reading import SIDES, cells_of, square_names
from .record import Notice, Record
from .splice import spliced
from .typed import typed_plies

MOST_UNSEEN_PIECES = 4
"""The position after a gap came from a picture, so a scoresheet may overrule its kinds, and add a few pieces."""


def filled(record: Record, command: FillGap) -> Record:
    """The record with the moves in the gap's place. Raises BoardcastError unless they join its two sides."""
    index = command.index
    if index >= len(record.plies) or record.plies[index].uci:
        raise BoardcastError(f"game {record.game} has no gap at ply {index}")
    board, gap = record.board_before(index), record.plies[index]
    plies = [ply.model_copy(update={"inferred": True}) for ply in typed_plies(board, command.moves)]
    seen = SIDES[cells_of(record.board_before(index + 1))]
    differing = SIDES[cells_of(board)] != seen
    if not plies or seen[differing].any() or differing.sum() > MOST_UNSEEN_PIECES:
        squares = ", ".join(square_names(differing)[:8])
        raise BoardcastError(f"those moves do not lead to the position seen after the gap: see {squares}")
    plies[-1] = plies[-1].model_copy(update={"time": gap.time, "picture": gap.picture, "inferred": False})
    after = spliced(record, index, index + 1, plies)
    notice = Notice(ply=index, text=f"the arbiter filled a gap with {len(plies)} plies")
    return after.model_copy(update={"notices": (*after.notices, notice)})
