"""Games as people save them, read strictly: a move that is not understood is an error, never a shorter game."""

import io
import json
import re
from collections.abc import Iterator
from pathlib import Path

import chess
import chess.pgn

from ..game.errors import BoardcastError

MOST_BYTES = 1_000_000
FIGURINES = str.maketrans("♔♕♖♗♘♚♛♜♝♞", "KQRBN" * 2, "♙♟")
TAGS_AND_COMMENTS = re.compile(r"^[\[%].*|\{[^}]*\}?|;.*", re.MULTILINE)
FOREIGN_MOVE = re.compile(r"(?<![^\s.(])[^\s\d.()KQRBNPa-h]{1,2}[a-h1-8]?x?[a-h][1-8]")
BREAK_IN_A_GAME = re.compile(r"\n\n++(?!\[|1\.[^.])")
MOVE_LIKE = re.compile(r"(?<![^\s.(])[KQRBN]?[a-z]?x?[a-z]\d(?![\w-])")


def text_of(path: Path, remedy: str) -> str:
    """`remedy` tells the user what to do about a file that is too large."""
    try:
        with path.open("rb") as file:
            data = file.read(MOST_BYTES + 1)
    except OSError as error:
        raise BoardcastError(f"{path}: {error.strerror}") from error
    if len(data) > MOST_BYTES:
        raise BoardcastError(f"{path}: over {MOST_BYTES // 10**6} MB; {remedy}")
    # Moves are ASCII, so of all encodings only the wide ones matter, and those are what JSON's detection knows.
    return data.decode(json.detect_encoding(data), "replace")


def games_in(pgn: str, origin: str) -> Iterator[chess.pgn.Game]:
    """Errors begin with `origin`."""
    text = io.StringIO(_plain(pgn, origin))
    while (game := chess.pgn.read_game(text, Visitor=_StrictBuilder)) is not None:
        if game.errors:
            raise BoardcastError(f"{origin}: {game.errors[0]}")
        yield game


def _plain(pgn: str, origin: str) -> str:
    """With no error, the parser takes Sf3 or ♘f3 for a pawn's move and a blank line for the end, and skips Nf9."""
    text = "\n".join(line.strip() for line in pgn.translate(FIGURINES).splitlines())
    moves = TAGS_AND_COMMENTS.sub(" ", text)
    if foreign := FOREIGN_MOVE.search(moves):
        raise BoardcastError(f"{origin}: cannot read the move {foreign[0]!r}: pieces must be named K, Q, R, B and N")
    for move in MOVE_LIKE.findall(moves):
        if not chess.SAN_REGEX.match(move):
            raise BoardcastError(f"{origin}: cannot read the move {move!r}")
    return BREAK_IN_A_GAME.sub("\n", text)


class _StrictBuilder(chess.pgn.GameBuilder[chess.pgn.Game]):
    def handle_error(self, error: Exception) -> None:
        self.game.errors.append(error)  # the default also logs it
