"""Reads PGN strictly: a move that is not understood is an error, never a shorter game."""

import io
import itertools
import re
from collections.abc import Iterator
from pathlib import Path

import chess
import chess.pgn

from ..game.errors import BoardcastError
from ..game.text import decode_text

MAX_PGN_BYTES = 1_000_000
FIGURINES_TO_LETTERS = str.maketrans("♔♕♖♗♘♚♛♜♝♞", "KQRBN" * 2, "♙♟")
TAGS_AND_COMMENTS = re.compile(r"^[\[%].*|\{[^}]*\}?|;.*", re.MULTILINE)
NON_ENGLISH_MOVE = re.compile(r"(?<![^\s.(])[^\s\d.()KQRBNPa-h]{1,2}[a-h1-8]?x?[a-h][1-8]")
BLANK_LINE_INSIDE_GAME = re.compile(r"\n\n++(?!\[|1\.[^.])")
TAG_RIGHT_AFTER_MOVES = re.compile(r'^([^\[\n].*\n)(?=\[\w+\s+")', re.MULTILINE)
LOOKS_LIKE_MOVE = re.compile(r"(?<![^\s.(])[KQRBN]?[a-z]?x?[a-z]\d(?![\w-])")


def read_pgn_text(path: Path, remedy: str) -> str:
    """Return a file's text. Raises BoardcastError if it is unreadable or too large.

    `remedy` tells the user what to do about a file that is too large.
    """
    try:
        with path.open("rb") as file:
            data = file.read(MAX_PGN_BYTES + 1)
    except OSError as error:
        raise BoardcastError(f"{path}: {error.strerror}") from error
    if len(data) > MAX_PGN_BYTES:
        raise BoardcastError(f"{path}: over {MAX_PGN_BYTES // 10**6} MB; {remedy}")

    try:
        return decode_text(data)
    except BoardcastError as error:
        raise BoardcastError(f"{path}: {error}") from error


def parse_games(pgn: str, origin: str) -> Iterator[chess.pgn.Game]:
    """Yield each game. A bad move raises BoardcastError, with a message that starts with `origin`."""
    text = io.StringIO(_normalise(pgn, origin))
    for number in itertools.count(1):
        game = chess.pgn.read_game(text, Visitor=_StrictBuilder)
        if game is None:
            return
        if game.errors:
            place = origin if number == 1 else f"{origin}, game {number}"
            raise BoardcastError(f"{place}: {game.errors[0]}")
        yield game


def _normalise(pgn: str, origin: str) -> str:
    """Repair or refuse what python-chess would misread without an error.

    It takes Sf3 or ♘f3 for a pawn move, takes a blank line for the end of the game, needs one between two games,
    and skips Nf9.
    """
    lines = pgn.translate(FIGURINES_TO_LETTERS).splitlines()
    text = "\n".join(line.strip() for line in lines)
    moves = TAGS_AND_COMMENTS.sub(" ", text)

    non_english = NON_ENGLISH_MOVE.search(moves)
    if non_english:
        raise BoardcastError(
            f"{origin}: cannot read the move {non_english[0]!r}: pieces must be named K, Q, R, B and N"
        )
    for move in LOOKS_LIKE_MOVE.findall(moves):
        if not chess.SAN_REGEX.match(move):
            raise BoardcastError(f"{origin}: cannot read the move {move!r}")

    text = BLANK_LINE_INSIDE_GAME.sub("\n", text)
    return TAG_RIGHT_AFTER_MOVES.sub("\\1\n", text)


class _StrictBuilder(chess.pgn.GameBuilder[chess.pgn.Game]):
    def handle_error(self, error: Exception) -> None:
        self.game.errors.append(error)  # The default also logs it.
