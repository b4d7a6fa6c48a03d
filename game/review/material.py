"""Says what material changes hands in a line of moves, in a player's words."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import chess

from ..advice import NamedMove

VALUES = {"pawn": 1, "knight": 3, "bishop": 3, "rook": 5, "queen": 9}
NUMBER_WORDS = {2: "two", 3: "three"}
QUIET_PLIES = 2
"""An exchange is over once a line goes on for this long with no capture, promotion or check."""


class MaterialLoss(NamedTuple):
    """What a side loses on balance."""

    words: str
    """Such as "a knight", "the exchange" or "the queen for a rook"."""
    plies: int
    """How many of the line's moves it takes."""


def material_loss(board: chess.Board, line: Sequence[NamedMove], loser: chess.Color) -> MaterialLoss | None:
    """Return what a side has lost once the line turns quiet.

    Returns None if that is nothing, if the line is never quiet, or if the side wins it back before the line ends.
    """
    plies = _plies_until_quiet(line)
    if plies is None:
        return None

    lost = _pieces_lost(board, line[:plies], loser)
    if _value(lost) <= 0 or _value(_pieces_lost(board, line, loser)) <= 0:
        return None
    if any("=" in move.san for move in line[:plies]):
        return MaterialLoss("material", plies)

    last_capture = max(index for index in range(plies) if "x" in line[index].san)
    return MaterialLoss(_in_words(lost), last_capture + 1)


def _plies_until_quiet(line: Sequence[NamedMove]) -> int | None:
    """Return the number of moves before the first quiet stretch that follows a capture or a promotion."""
    has_begun = False
    for index in range(len(line) - QUIET_PLIES + 1):
        stretch = "".join(move.san for move in line[index : index + QUIET_PLIES])
        if has_begun and set(stretch).isdisjoint("x=+#"):
            return index
        has_begun = has_begun or not set(line[index].san).isdisjoint("x=")
    return None


def _pieces_lost(board: chess.Board, line: Sequence[NamedMove], loser: chess.Color) -> Counter[str]:
    """Count the pieces of each kind that a side loses, less those that it takes."""
    end = board.copy(stack=False)
    for move in line:
        end.push_uci(move.uci)

    lost = Counter[str]()
    for position, sign in ((board, 1), (end, -1)):
        for piece in position.piece_map().values():
            if piece.piece_type != chess.KING:
                lost[chess.piece_name(piece.piece_type)] += sign if piece.color == loser else -sign
    if lost["knight"] == -lost["bishop"]:  # A knight for a bishop is an even trade.
        del lost["knight"], lost["bishop"]
    return lost


def _value(pieces: Counter[str]) -> int:
    return sum(VALUES[name] * count for name, count in pieces.items())


def _in_words(lost: Counter[str]) -> str:
    given = +lost
    taken = -lost
    if len(given) > 2 or len(taken) > 1:
        return "material"
    if given == {"rook": 1} and taken in ({"knight": 1}, {"bishop": 1}):
        return "the exchange"
    return f"{_named(given)} for {_named(taken)}" if taken else _named(given)


def _named(pieces: Counter[str]) -> str:
    names: list[str] = []
    for name in sorted(pieces, key=lambda name: -VALUES[name]):
        count = pieces[name]
        if count > 1:
            names.append(f"{NUMBER_WORDS.get(count, count)} {name}s")
        else:
            names.append("the queen" if name == "queen" else f"a {name}")
    return " and ".join(names)
