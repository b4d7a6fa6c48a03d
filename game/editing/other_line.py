"""Swaps the end of a game for the other line that a notice offers, and keeps the former line in a notice of its own."""

import chess

from ..errors import BoardcastError
from ..record import Notice, Ply, Record
from .move_parser import is_playable, push_ply
from .splice import splice_plies


def use_other_line(record: Record, text: str) -> Record:
    """Return the game with the line of the notice that has this text. Raises BoardcastError if there is none."""
    notice = find_other_line(record, text)
    line = _plies_of(record, notice)
    if line:
        line[-1] = line[-1].model_copy(update={"entered": True})

    count = len(record.plies)
    former = record.plies[notice.ply :]
    quoted = record.quote(notice.ply, count) if former else "the game ending here"
    way_back = Notice(ply=notice.ply, text=f"replaced by the arbiter: {quoted}", plies=former)
    notices = tuple(way_back if other is notice else other for other in record.notices)

    after = splice_plies(record.model_copy(update={"notices": notices}), notice.ply, count, line)
    # Replaying a line that was kept gives it the move numbers and castling rights that the game has now.
    return splice_plies(after, notice.ply, notice.ply, []).with_all_settled()


def find_other_line(record: Record, text: str) -> Notice:
    for notice in reversed(record.notices):
        if notice.text == text and notice.has_other_line and notice.ply <= len(record.plies):
            return notice
    raise BoardcastError("the game no longer has that other line: look at it again")


def _plies_of(record: Record, notice: Notice) -> list[Ply]:
    if notice.plies is not None:
        return list(notice.plies)

    board = record.board_before(notice.ply)
    plies: list[Ply] = []
    for move in map(chess.Move.from_uci, notice.moves):
        if not is_playable(board, move):
            raise BoardcastError("that line no longer fits the game, whose earlier moves have changed")
        plies.append(push_ply(board, move))
    return plies
