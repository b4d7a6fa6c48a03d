"""Whether the moves in records were played, and how well their confidences and doubts say so."""

from collections.abc import Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import pairwise
from typing import NamedTuple

import chess
from boardcast.game.record import Record

CONFIDENCE_BINS = (0.0, 0.5, 0.8, 0.9, 0.975, 0.999, 1.001)
MIN_RUN_PLIES = 3


class PlayedMove(NamedTuple):
    ply_index: int
    fen_before: str
    uci: str


class JudgedMove(NamedTuple):
    is_true: bool
    """Whether it was played, as the same ply, in the same run of moves, or with each side's pieces where they were."""
    doubted: bool
    confidence: float


def judge_moves(played: Sequence[PlayedMove], records: Iterable[Record]) -> tuple[JudgedMove, ...]:
    by_index = {(move.ply_index, move.uci) for move in played}
    by_position = {(_occupancy(move.fen_before), move.uci) for move in played}
    judged = []
    for record in records:
        matcher = SequenceMatcher(
            None, [move.uci for move in played], [ply.uci for ply in record.plies], autojunk=False
        )
        runs = [range(start, start + size) for _, start, size in matcher.get_matching_blocks() if size >= MIN_RUN_PLIES]
        for index, ply in enumerate(record.plies):
            if ply.kind in ("move", "illegal"):
                is_true = (index, ply.uci) in by_index or any(index in run for run in runs)
                is_true = is_true or (_occupancy(record.fen_before(index)), ply.uci) in by_position
                judged.append(JudgedMove(is_true, bool(ply.doubt), ply.confidence))
    return tuple(judged)


def calibration_report(videos: Sequence[Sequence[JudgedMove]]) -> Iterator[str]:
    """Yield the lines of a report on the moves of several videos."""
    moves = [move for video in videos for move in video]
    false_moves = ([move for move in video if not move.is_true] for video in videos)
    yield f"First false moves doubted {share(false[0].doubted for false in false_moves if false)}"
    yield f"True moves doubted        {share(move.doubted for move in moves if move.is_true)}"
    yield ""
    yield f"{'Confidence':14}{'Mean':10}True moves"
    for low, high in pairwise(CONFIDENCE_BINS):
        binned = [move for move in moves if low <= move.confidence < high]
        if binned:
            mean = sum(move.confidence for move in binned) / len(binned)
            yield f"from {low:<9}{mean:<10.4f}{share(move.is_true for move in binned)}"


def share(values: Iterable[bool | None]) -> str:
    """How many of the values are true, of those that are not None."""
    known = [value for value in values if value is not None]
    return f"{sum(known)}/{len(known)}"


def _occupancy(fen: str) -> tuple[int, int]:
    board = chess.BaseBoard(fen.split()[0])
    return board.occupied_co[chess.WHITE], board.occupied_co[chess.BLACK]
