"""Our games as Lichess needs them."""

import io
import re
from dataclasses import dataclass
from functools import lru_cache

import chess.pgn

from ..documents import MAX_BOARD

MAX_GAMES = 100
"""In one request."""

_NOT_MOVES = re.compile(r"^\[.*$|\{[^}]*\}", re.MULTILINE)
_MOVE = re.compile(r"(?<!\S)[a-hKQRBNO]")


@dataclass(frozen=True)
class Game:
    pgn: str
    id: str
    board: int | None
    tags: tuple[str, ...]
    """The names of those that must not outlive their use: the players' and the start position's."""
    plies: int
    over: bool


@lru_cache(maxsize=2 * MAX_BOARD)
def prepared(pgn: str, batch: int = 0) -> Game:
    """One of our own PGN games. Lichess removes names of one letter and "unknown", and then drops nameless games.

    A later batch has an event of its own: Lichess would take its games for any of the first with the same opening.
    """
    if batch:
        pgn = re.sub(r'^(\[Event ".*)"\]$', rf'\1 ({batch + 1})"]', pgn, count=1, flags=re.MULTILINE)
    headers = chess.pgn.read_headers(io.StringIO(pgn)) or chess.pgn.Headers()
    number = headers.get("Round", "").partition(".")[2]
    for colour in ("White", "Black"):
        name = headers.get(colour, "").strip()
        if len(name) < 2 or name.lower() == "unknown":
            shown = f"{name}." if len(name) == 1 and name.isalnum() else f"{colour} {number}".strip()
            pgn = re.sub(rf"^\[{colour} .*$", f'[{colour} "{shown}"]', pgn, count=1, flags=re.MULTILINE)
    return Game(
        pgn=pgn.strip(),
        id=headers.get("GameId") or headers.get("Round", ""),
        board=int(number) if number.isdecimal() else None,
        tags=tuple(sorted(name for name in headers if name.startswith(("White", "Black", "FEN")))),
        plies=len(_MOVE.findall(_NOT_MOVES.sub(" ", pgn))),
        over=headers.get("Result", "*") != "*",
    )
