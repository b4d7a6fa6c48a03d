"""One board's game, picked out of a PGN file that a sensor board's software keeps rewriting."""

import io
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import NamedTuple

import chess
import chess.pgn

from .commands import MOST_PLIES
from .errors import BoardcastError
from .fen import parse_fen
from .record import Ply, Result
from .typed import is_playable, played

MOST_GAMES, MOST_TAGS = 5000, 100
LONGEST_GAME = 200_000
"""Characters."""
_TAG = re.compile(r'\[[ \t]*(\w{1,64})[ \t]+"((?:[^"\\\n]{1,255}+|\\.|"(?![ \t]*\])){0,16}+)"[ \t]*\]')
_TAGS = re.compile(rf"{_TAG.pattern}(?:\s*+{_TAG.pattern}){{0,{MOST_TAGS}}}")
_RESULTS: dict[str, Result] = {"1-0": "1-0", "0-1": "0-1", "1/2-1/2": "1/2-1/2"}
_ANY_MOVE = re.compile(r"[a-h][1-8]|[O0]-[O0]")


class SensedMove(NamedTuple):
    san: str
    """As the file has it, less any check sign. It may be illegal."""
    clock: float | None = None
    elapsed: float | None = None


@dataclass(frozen=True)
class SensedGame:
    names: tuple[str, ...]
    """Its round and players, which tell it from the board's other games."""
    start_fen: str
    chess960: bool
    moves: tuple[SensedMove, ...]
    result: Result
    complete: bool
    """Its moves end with a result or a star, so it was not caught half written."""
    alone: bool = field(default=False, compare=False)
    """It was taken only because the file held no other."""

    @cached_property
    def sans(self) -> tuple[str, ...]:
        return tuple(move.san for move in self.moves)

    @cached_property
    def fens(self) -> list[str]:
        """Its start, and the position after each move until an illegal one."""
        plies = legal_part(chess.Board(self.start_fen, chess960=self.chess960), self.moves)
        return [self.start_fen, *(ply.fen for ply in plies)]

    @property
    def is_legal(self) -> bool:
        return len(self.fens) > len(self.moves)


class _Entry(NamedTuple):
    tags: dict[str, str]
    """By name in lower case."""
    movetext: str

    @property
    def round(self) -> list[int]:
        return [int(number) for number in re.findall(r"\d{1,6}", self.tags.get("round", ""))]

    @property
    def by_round(self) -> tuple[tuple[int, ...], int] | None:
        return (tuple(numbers[:-1]), numbers[-1]) if len(numbers := self.round) > 1 else None

    @property
    def by_board(self) -> tuple[tuple[int, ...], int] | None:
        board = re.fullmatch(r"\d{1,6}", self.tags.get("board", ""))
        return (tuple(self.round[:1]), int(board[0])) if board else None


def legal_part(board: chess.Board, moves: Sequence[SensedMove]) -> list[Ply]:
    """Plays the moves on the board, until one is illegal."""
    plies: list[Ply] = []
    for san, clock, elapsed in moves:
        try:
            move = board.parse_san(san)
        except ValueError:
            break
        if not is_playable(board, move):
            break
        plies.append(played(board, move).model_copy(update={"clock": clock, "elapsed": elapsed}))
    return plies


def pick_game(text: str, number: int) -> SensedGame:
    """The game of that board, by Board tags, by Round tags such as 3.12, or else by its place in the file.

    Of several rounds it is the latest that has begun. Raises BoardcastError, which never quotes the file.
    """
    entries = _entries(text)
    if not entries:
        raise BoardcastError("the sensor board's file holds no game yet")
    if found := _numbered(entries, number):
        return _read(next((entry for entry in reversed(found) if _ANY_MOVE.search(entry.movetext)), found[0]))
    if len(entries) == 1:
        return replace(_read(entries[0]), alone=True)
    raise missing_game(number)


def missing_game(number: int) -> BoardcastError:
    return BoardcastError(f"the sensor board's file has no game for board {number}")


def _numbered(entries: Sequence[_Entry], number: int) -> list[_Entry]:
    """That board's games, by round."""
    numberings = [entry.by_board for entry in entries], [entry.by_round for entry in entries]
    for places in numberings:
        known = [(place, entry) for place, entry in zip(places, entries, strict=True) if place]
        # In a team event, every match has a board 1.
        if known and len({place for place, _ in known}) == len(known):
            return [entry for place, entry in sorted(known, key=lambda pair: pair[0]) if place[1] == number]
    rounds: dict[tuple[int, ...], list[_Entry]] = {}
    for entry in entries:
        rounds.setdefault(tuple(entry.round[:1]), []).append(entry)
    return [games[number - 1] for _, games in sorted(rounds.items()) if number <= len(games)]


@lru_cache(4)  # Many boards share one file.
def _entries(text: str) -> list[_Entry]:
    """Split at the tags, not at blank lines as python-chess does: files have too many of those, or too few."""
    text, found = text.replace("\r", "\n"), list[re.Match[str]]()
    for match in _TAGS.finditer(text):
        found.append(match)
        if len(found) > MOST_GAMES:
            raise BoardcastError(f"the sensor board's file holds more than {MOST_GAMES} games")
    ends = [match.start() for match in found[1:]] + [len(text)]
    return [
        _Entry({name.lower(): value.strip() for name, value in _TAG.findall(match[0])}, text[match.end() : end])
        for match, end in zip(found, ends, strict=False)
    ]


def _read(entry: _Entry) -> SensedGame:
    tags = entry.tags
    if len(entry.movetext) > LONGEST_GAME:
        raise BoardcastError(f"the sensor board's game is longer than {LONGEST_GAME} characters")
    try:
        start = parse_fen(tags["fen"]) if tags.get("fen") else chess.Board()
    except BoardcastError as error:
        raise BoardcastError("the sensor board's game starts from a FEN that is no possible position") from error
    chess960 = start.chess960 or chess.pgn.Headers(Variant=tags.get("variant", "")).is_chess960()
    lines = (line.strip() for line in entry.movetext.replace("½", "1/2").splitlines())
    # A comment in front, since python-chess takes a first line that begins with a bracket for tags.
    text = "{} " + "\n".join(filter(None, lines)).replace("\n%", " %")
    moves, end = chess.pgn.read_game(io.StringIO(text), Visitor=_Moves) or ([], None)
    if len(moves) > MOST_PLIES:
        raise BoardcastError(f"the sensor board's game has more than {MOST_PLIES} plies")
    result = _RESULTS.get(end or "") or _RESULTS.get(tags.get("result", "").replace("½", "1/2"), "*")
    names = tuple(tags.get(name, "") for name in ("round", "white", "black"))
    return SensedGame(names, start.fen(), chess960, tuple(moves), result, complete=end is not None)


class _Moves(chess.pgn.BaseVisitor[tuple[list[SensedMove], str | None]]):
    """Collects the main line unplayed, since the moves after an illegal one may fit a corrected record."""

    def __init__(self) -> None:
        self._moves: list[SensedMove] = []
        self._end: str | None = None

    def begin_parse_san(self, board: chess.Board, san: str) -> chess.pgn.SkipType:
        if self._end is None:
            self._moves.append(SensedMove(san.replace("0", "O")))
        if not board.move_stack:  # python-chess sees no variation on a board with no moves
            board.push(chess.Move.null())
        return chess.pgn.SKIP

    def begin_variation(self) -> chess.pgn.SkipType:
        return chess.pgn.SKIP

    def visit_comment(self, comment: str | list[str]) -> None:
        if self._moves and self._end is None:
            node, last = chess.pgn.Game(), self._moves[-1]
            node.comments = [" ".join("".join(comment).split())]  # LiveChess wraps lines inside them
            clock, elapsed = node.clock(), node.emt()
            self._moves[-1] = SensedMove(
                last.san, last.clock if clock is None else clock, last.elapsed if elapsed is None else elapsed
            )

    def visit_result(self, result: str) -> None:
        self._end = self._end or result

    def result(self) -> tuple[list[SensedMove], str | None]:
        return self._moves, self._end
