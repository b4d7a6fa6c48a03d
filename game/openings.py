"""The names of openings, by position, so that transpositions count."""

from collections.abc import Iterator
from functools import cache

import chess

from .openings_table import TABLE
from .record import Frozen, Record

MAX_PLIES = 40
"""No line of the table is longer."""


class Opening(Frozen):
    eco: str
    name: str


def opening_of(record: Record) -> Opening | None:
    """That of the game's last position that has a name."""
    if record.chess960:
        return None
    named = _named_positions()
    fens = [record.start_fen, *(ply.fen for ply in record.plies[:MAX_PLIES])]
    return next((named[key] for fen in reversed(fens) if (key := _key(fen)) in named), None)


def lines() -> Iterator[tuple[chess.Board, Opening]]:
    """Each line's last position, with its name."""
    parents: list[tuple[chess.Board, Opening]] = []
    for line in TABLE.splitlines():
        if not line or line.startswith("#"):
            continue
        del parents[len(line) - len(line.lstrip()) :]
        moves, _, label = line.partition("|")
        eco, _, name = label.strip().partition(" ")
        board = parents[-1][0].copy(stack=False) if parents else chess.Board()
        for san in moves.split():
            board.push_san(san)
        if not name:
            name = parents[-1][1].name
        elif name[0] == ":":
            name = parents[-1][1].name.partition(":")[0] + name
        elif name[0] == ",":
            name = parents[-1][1].name.partition(",")[0] + name
        parents.append((board, Opening(eco=eco, name=name)))
        yield parents[-1]


@cache
def _named_positions() -> dict[str, Opening]:
    return {_key(board.fen()): opening for board, opening in lines()}


def _key(fen: str) -> str:
    """The placement and the turn."""
    return fen[: fen.index(" ") + 2]
