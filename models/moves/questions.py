"""The positions that a user asks about: a FEN, a game's moves, or a file of either."""

import os
import re
from pathlib import Path
from typing import NamedTuple

import chess
import chess.pgn

from ...game.advice import HIGHEST_RATING, LOWEST_RATING, MIDDLING_RATING
from ...game.errors import BoardcastError
from ...game.fen import parse_fen
from ..pgn_files import MOST_BYTES, games_in, text_of

PLACEMENT = re.compile(r"[\s\"']*\w+(/\w*){2,}(?![\w./])")
FILE_NAME = re.compile(r"[^\[{]*\.(pgn|fen|txt)", re.IGNORECASE)
ONE_GAME = "give only the games that you are asking about"


class Question(NamedTuple):
    board: chess.Board
    rating: int | None = None
    """The mover's, if a game's tags give it."""
    opponent: int | None = None

    def ratings(self, asked: int | None) -> tuple[int, int | None]:
        """The mover's and the opponent's. A rating that is asked for sets the tags aside."""
        if asked is not None:
            return asked, None
        return min(max(self.rating or self.opponent or MIDDLING_RATING, LOWEST_RATING), HIGHEST_RATING), self.opponent


def questions_in(source: str | Path) -> list[Question]:
    """Each FEN, or the last position of each game. Raises BoardcastError unless there is one, and all are sound."""
    origin = "PGN"
    if isinstance(source, Path) or os.path.exists(source) or FILE_NAME.fullmatch(source):
        origin, source = str(source), text_of(Path(source), ONE_GAME)
    elif len(source) > MOST_BYTES:
        raise BoardcastError(f"PGN: over {MOST_BYTES // 10**6} MB; {ONE_GAME}")
    if PLACEMENT.match(source):
        return [Question(parse_fen(line)) for line in source.splitlines() if line.strip()]
    games = [game for game in games_in(source, origin) if game.variations or _has_tags(game)]
    if not games:
        what = f"{source!r:.60} is not a file, and" if origin == "PGN" else origin
        raise BoardcastError(f"{what} holds neither a FEN nor a game")
    return [_at_the_end(game, origin) for game in games]


def _has_tags(game: chess.pgn.Game) -> bool:
    return {**game.headers, "Result": "*"} != dict(chess.pgn.Headers())


def _at_the_end(game: chess.pgn.Game, origin: str) -> Question:
    board = game.end().board()
    if type(board) is not chess.Board:
        raise BoardcastError(f"{origin}: only chess and Chess960 are known, not {game.headers['Variant']}")
    tags = (game.headers.get(f"{chess.COLOR_NAMES[side].title()}Elo", "") for side in (board.turn, not board.turn))
    return Question(board, *(int(tag) or None if re.fullmatch(r"\s*\d{1,4}\s*", tag) else None for tag in tags))
