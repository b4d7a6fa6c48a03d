"""The positions that a recording is known to show, in order."""

import io
import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import chess
import chess.pgn

from ....game.errors import BoardcastError
from ....game.reading import Cells, cells_of
from ....game.record import Record

MOST_BYTES = 1_000_000
MOST_POSITIONS = 5000
FIGURINES = str.maketrans("♔♕♖♗♘♚♛♜♝♞", "KQRBN" * 2, "♙♟")
TAGS_AND_COMMENTS = re.compile(r"^[\[%].*|\{[^}]*\}?|;.*", re.MULTILINE)
FOREIGN_MOVE = re.compile(r"(?<![^\s.(])[^\s\d.()KQRBNPa-h]{1,2}[a-h1-8]?x?[a-h][1-8]")
BREAK_IN_A_GAME = re.compile(r"\n\n++(?!\[|1\.[^.])")


@dataclass(frozen=True)
class Position:
    cells: Cells
    trusted: bool = True
    """An untrusted position helps to place pictures, but labels none."""


def read_pgn(path: Path) -> list[Position]:
    """The main lines of all its games."""
    text, positions = io.StringIO(_plain_pgn(path)), list[Position]()
    while (game := chess.pgn.read_game(text, Visitor=_StrictBuilder)) is not None:
        if game.errors:
            raise BoardcastError(f"{path}: {game.errors[0]}")
        if moves := list(game.mainline_moves()):
            positions += _played(game.board(), moves)
    return _checked(path, positions)


def read_meta(path: Path) -> list[Position]:
    """A JSON object with `moves_uci`, and `start_fen` unless the game began as usual."""
    try:
        meta = json.loads(_text_of(path))
        board = chess.Board(meta.get("start_fen") or chess.STARTING_FEN)
        board.chess960 = board.has_chess960_castling_rights()
        start = board.copy()
        return _checked(path, _played(start, [board.push_uci(uci) for uci in meta["moves_uci"]]))
    except (KeyError, TypeError, AttributeError) as error:
        raise BoardcastError(f"{path}: needs `moves_uci`, a list of moves such as e2e4") from error
    except ValueError as error:
        raise BoardcastError(f"{path}: {error}") from error


def tracked(records: Iterable[Record]) -> list[Position]:
    """What the tracker made of a recording. It must not teach the reader its own mistakes."""
    positions: list[Position] = []
    for record in records:
        # In a game joined midway, the kind of every piece is the reader's own guess.
        from_the_start = record.board_before(0).chess960_pos(ignore_counters=True) is not None
        doubts = [notice.ply for notice in record.notices if notice.doubt]
        leaps = [index for index, ply in enumerate(record.plies) if ply.kind != "move"]
        last = min([record.settled, *doubts, *leaps]) if from_the_start and record.plies else -1
        for index in range(len(record.plies) + 1):
            doubted = any(ply.doubt for ply in record.plies[max(index - 1, 0) : index + 1])
            positions.append(Position(cells_of(record.board_before(index)), index <= last and not doubted))
    return positions[:MOST_POSITIONS]


def _plain_pgn(path: Path) -> str:
    """The parser would take Sf3 or ♘f3 for a pawn's move, and a blank line for a game's end, without an error."""
    text = "\n".join(line.strip() for line in _text_of(path).translate(FIGURINES).splitlines())
    if foreign := FOREIGN_MOVE.search(TAGS_AND_COMMENTS.sub(" ", text)):
        raise BoardcastError(f"{path}: cannot read the move {foreign[0]!r}: pieces must be named K, Q, R, B and N")
    return BREAK_IN_A_GAME.sub("\n", text)


class _StrictBuilder(chess.pgn.GameBuilder[chess.pgn.Game]):
    def handle_error(self, error: Exception) -> None:
        self.game.errors.append(error)  # the default also logs it


def _played(board: chess.Board, moves: Iterable[chess.Move]) -> list[Position]:
    positions = [Position(cells_of(board))]
    for move in moves:
        board.push(move)
        positions.append(Position(cells_of(board)))
    return positions


def _checked(path: Path, positions: list[Position]) -> list[Position]:
    if len(positions) < 2:
        raise BoardcastError(f"{path}: holds no moves")
    if len(positions) > MOST_POSITIONS:
        raise BoardcastError(f"{path}: more than {MOST_POSITIONS} plies; give only the games that the recording shows")
    return positions


def _text_of(path: Path) -> str:
    try:
        if path.stat().st_size > MOST_BYTES:
            raise BoardcastError(f"{path}: over {MOST_BYTES // 10**6} MB; give only the games that the recording shows")
        data = path.read_bytes()
    except OSError as error:
        raise BoardcastError(f"{path}: {error.strerror}") from error
    # Moves are ASCII, so of all encodings only the wide ones matter, and those are what JSON's detection knows.
    return data.decode(json.detect_encoding(data), "replace")
