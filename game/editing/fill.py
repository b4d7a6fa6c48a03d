"""Puts a scoresheet's moves in the place of a gap, or before a game that was joined late.

The position after a gap was read from a picture, so its move number and castling rights were guesses. Filling the gap
puts them right for the rest of the game.
"""

import chess

from ..errors import BoardcastError
from ..reading import SIDES, Mask, cells_of, square_names
from ..record import Notice, Ply, Record
from .move_parser import parse_moves
from .splice import splice_plies

MAX_UNSEEN_PIECES = 4
"""The moves that fill a gap may end with this many pieces that the picture after the gap did not show."""


def fill_gap(record: Record, index: int, moves: str) -> Record:
    """Raises BoardcastError unless the moves lead to the position seen after the gap at `index`."""
    if index >= len(record.plies) or record.plies[index].uci:
        raise BoardcastError(f"game {record.game} has no gap there")
    return _filled(record, index, moves, "the position seen after the gap", "filled a gap with")


def fill_opening(record: Record, moves: str) -> Record:
    """Raises BoardcastError unless the moves lead from the usual starting position to the record's first."""
    if record.start_fen == chess.STARTING_FEN or record.chess960:
        raise BoardcastError(f"game {record.game} was recorded from its start: to add moves, insert them")

    notices = [notice for notice in record.notices if notice.code != "joined_in_progress"]
    with_gap = {
        "start_fen": chess.STARTING_FEN,
        "plies": (Ply(kind="gap", fen=record.start_fen), *record.plies),
        "settled": record.settled + 1,
        "notices": tuple(notice.model_copy(update={"ply": notice.ply + 1}) for notice in notices),
    }
    return _filled(record.model_copy(update=with_gap), 0, moves, "the first position seen", "entered the opening:")


def _filled(record: Record, index: int, moves: str, target: str, action: str) -> Record:
    """`target` names the position after the gap, and `action` goes into the notice."""
    typed = parse_moves(record.board_before(index), moves)
    plies = [ply.model_copy(update={"inferred": True}) for ply in _up_to_end_of_gap(record, index, typed, target)]
    gap = record.plies[index]
    plies[-1] = plies[-1].model_copy(update={"time": gap.time, "picture": gap.picture, "inferred": False})

    after = splice_plies(record, index, index + 1, plies)
    after = _with_later_gaps_updated(record, after, index + len(plies))
    unit = "half-move" if len(plies) == 1 else "half-moves"
    notice = Notice(ply=index, text=f"the arbiter {action} {len(plies)} {unit}")
    return after.model_copy(update={"notices": (*after.notices, notice)})


def _up_to_end_of_gap(record: Record, index: int, typed: list[Ply], target: str) -> list[Ply]:
    """Return the typed plies that belong in the gap. Any more must be those that the record has after it."""
    seen_sides = SIDES[cells_of(record.board_before(index + 1))]
    recorded = [ply.uci for ply in record.plies[index + 1 :]]

    def differing_after(count: int) -> Mask:
        fen = typed[count - 1].fen if count else record.fen_before(index)
        return SIDES[cells_of(chess.BaseBoard(fen.split()[0]))] != seen_sides

    # The shortest comes first: if the record's next moves only go there and back, they must not be added twice.
    for count in range(1, len(typed) + 1):
        surplus = [ply.uci for ply in typed[count:]]
        if surplus != recorded[: len(surplus)]:
            continue
        # A scoresheet may overrule the picture's piece types, and add a few pieces.
        differing = differing_after(count)
        if not seen_sides[differing].any() and differing.sum() <= MAX_UNSEEN_PIECES:
            return typed[:count]

    squares = ", ".join(square_names(differing_after(len(typed)))[:8])
    raise BoardcastError(f"those moves do not lead to {target}: see {squares}")


def _with_later_gaps_updated(old: Record, new: Record, first: int) -> Record:
    """Carry the true move number and castling rights across the gaps from the ply at `first` on."""
    added = len(new.plies) - len(old.plies)
    for index in range(first, len(new.plies)):
        ply = new.plies[index]
        if ply.uci:
            continue

        guessed = old.board_before(index - added)
        known = new.board_before(index)
        board = new.board_before(index + 1)
        # A position that an arbiter set keeps its castling rights, and a move number that they gave.
        if ply.kind == "gap" or board.fullmove_number == guessed.fullmove_number:
            board.fullmove_number = max(board.fullmove_number + known.fullmove_number - guessed.fullmove_number, 1)
        if ply.kind == "gap":
            lost = guessed.castling_rights & ~known.castling_rights
            gained = known.castling_rights & ~guessed.castling_rights
            board.castling_rights = (board.castling_rights | gained) & ~lost
        new = splice_plies(new, index, index + 1, [ply.model_copy(update={"fen": board.fen()})])
    return new
