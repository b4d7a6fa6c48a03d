"""What was played in a case, whether a camera could know it, and how the records compare."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import chess
from boardcast.game.record import Record

from benchmarks.support.calibration import JudgedMove, PlayedMove, judge_moves
from benchmarks.support.scoring import has_warning, played_games

Expectation = Literal["game", "game_or_doubt", "off_picture"]
"""What makes a case right.

- `game`: the exact game. Where no camera could know it: a warning, as many games as were played, no false move
  without its own doubt, and the last position if that was shown.
- `game_or_doubt`: the exact game, or a warning.
- `off_picture`: as `game`, and the record says that the board runs off the picture.
"""
OFF_PICTURE = "off the picture"
MAX_INFERRED_PLIES = 3
"""Over more unseen plies than this, the order of the moves is taken to be unknowable."""


@dataclass(frozen=True)
class PlayedGame:
    start_fen: str
    moves: tuple[str, ...]
    shown: frozenset[int]
    """The plies after which the position is in the picture."""

    def boards(self) -> list[chess.Board]:
        """The position at the start, and after each ply."""
        boards = [chess.Board(self.start_fen)]
        for uci in self.moves:
            boards.append(boards[-1].copy(stack=False))
            boards[-1].push_uci(uci)
        return boards

    def played_moves(self) -> list[PlayedMove]:
        boards = self.boards()
        return [PlayedMove(index, boards[index].fen(), uci) for index, uci in enumerate(self.moves)]

    def is_knowable(self, hidden: Collection[chess.Square] = ()) -> bool:
        """Whether the end is shown, no move is wholly hidden, and just one line leads through each unseen stretch."""
        moves = map(chess.Move.from_uci, self.moves)
        if len(self.moves) not in self.shown:
            return False
        if any(move.from_square in hidden and move.to_square in hidden for move in moves):
            return False

        boards = self.boards()
        stretches = [(first, last) for first, last in pairwise(sorted(self.shown | {0})) if last - first > 1]
        return all(
            last - first <= MAX_INFERRED_PLIES and _count_lines(boards[first], boards[last], last - first) == 1
            for first, last in stretches
        )


def _count_lines(board: chess.Board, goal: chess.Board, plies: int) -> int:
    """How many lines of so many plies lead to the goal's placement."""
    if plies == 0:
        return int(board.occupied == goal.occupied and board.board_fen() == goal.board_fen())

    sources = board.occupied & ~goal.occupied if plies == 1 else chess.BB_ALL
    count = 0
    for move in list(board.generate_legal_moves(sources)):
        board.push(move)
        count += _count_lines(board, goal, plies - 1)
        board.pop()
    return count


@dataclass(frozen=True)
class CaseTruth:
    games: tuple[PlayedGame, ...]
    knowable: bool
    expects: Expectation = "game"


@dataclass(frozen=True)
class CaseVerdict:
    error: str | None
    """The first difference from the truth."""
    silent: bool
    """Whether a record is wrong, and nothing in it asks for a look."""
    knowable: bool
    last_position_right: bool | None
    """None if the last position was never shown."""
    right: bool
    """Whether the case's `Expectation` is met."""
    moves: tuple[JudgedMove, ...]


def judge(truth: CaseTruth, all_records: Sequence[Record]) -> CaseVerdict:
    records = played_games(all_records)
    errors = [_first_error(game, record) for game, record in zip(truth.games, records, strict=False)]
    has_all_games = len(records) == len(truth.games)
    if has_all_games:
        error = next(filter(None, errors), None)
        warned = all(has_warning(record) for record, wrong in zip(records, errors, strict=True) if wrong)
    else:
        error = f"{len(records)} games, not {len(truth.games)}: of {[len(record.plies) for record in records]} plies"
        # With no move at all, the user is told that no game was seen.
        warned = not records or any(map(has_warning, all_records))

    last_game = truth.games[-1]
    last_position_right = None
    if len(last_game.moves) in last_game.shown:
        last_position_right = bool(records) and _placement(records[-1].fen) == last_game.boards()[-1].board_fen()

    moves = judge_moves([move for game in truth.games for move in game.played_moves()], records)
    false_moves = [move for move in moves if not move.is_true]
    is_honest = warned and has_all_games and last_position_right is not False
    is_honest = is_honest and all(move.doubted for move in false_moves)
    is_honest = is_honest and not any(map(_has_false_result, truth.games, records))

    right = error is None or (is_honest and not truth.knowable)
    if truth.expects == "game_or_doubt":
        right = error is None or (warned and bool(records))
    elif truth.expects == "off_picture":
        right = right and all(map(_says_off_picture, records))

    return CaseVerdict(
        error=error,
        silent=error is not None and not warned,
        knowable=truth.knowable,
        last_position_right=last_position_right,
        right=right,
        moves=moves,
    )


def _placement(fen: str) -> str:
    return fen.split()[0]


def _first_error(game: PlayedGame, record: Record) -> str | None:
    if _placement(record.start_fen) != _placement(game.start_fen):
        return f"starts from {_placement(record.start_fen)}"
    for index, (uci, ply) in enumerate(zip(game.moves, record.plies, strict=False)):
        if (ply.kind, ply.uci) != ("move", uci):
            return f"ply {index + 1} of {len(game.moves)} is {ply.uci or ply.kind}, not {uci}"
    if len(record.plies) != len(game.moves):
        return f"{len(record.plies)} plies, not {len(game.moves)}"
    if _has_false_result(game, record):
        return f"the result {record.result} is made up"
    return None


def _has_false_result(game: PlayedGame, record: Record) -> bool:
    return record.result not in ("*", game.boards()[-1].result())


def _says_off_picture(record: Record) -> bool:
    return any(OFF_PICTURE in text for text in (record.reason, *(notice.text for notice in record.notices)))
