"""What the engine and the move model found in a game. It is slow to compute, and holds no name and no rating."""

import hashlib

from ..advice import HIGHEST_RATING, LOWEST_RATING, Evaluation, NamedMove, Scale
from ..record import Frozen, Record
from .judgement import Judgement

VERSION = 1
"""Raise it when the analysis changes so much that stored ones should be made again."""
SHARE_RATINGS = (LOWEST_RATING, 900, 1200, 1500, 1800, 2100, 2400, HIGHEST_RATING)
"""The ratings at which the move model is asked. Shares at other ratings are interpolated."""


class CandidateMove(NamedMove):
    """A move that was best, was played or is popular, with how good it is."""

    shares: tuple[float, ...]
    """The share of players who choose it, at each of SHARE_RATINGS."""
    judgement: Judgement | None
    """Null for a good move."""
    reply: NamedMove | None = None
    """The opponent's best answer."""


class GameAnalysis(Frozen):
    """The evaluations of a game, and the alternatives to the moves that may be worth a lesson."""

    key: str
    """The `analysis_key` of the game that was analysed."""
    engine: str | None
    """The engine's name, or null if there was none."""
    scale: Scale
    evaluations: tuple[Evaluation | None, ...]
    """One for the start, and one after each ply. Null for an illegal position."""
    candidates: dict[int, tuple[CandidateMove, ...]]
    """By the ply's index. The best move comes first."""


def analysis_key(record: Record, scale: Scale) -> str:
    """Return a digest of all that a game's analysis depends on. Any correction of the moves changes it."""
    lines = [f"{VERSION} {scale} {record.chess960} {record.start_fen}"]
    lines += [f"{ply.kind} {ply.uci} {ply.fen}" for ply in record.plies]
    return hashlib.blake2b("\n".join(lines).encode(), digest_size=16).hexdigest()


def legal_ply_indexes(record: Record) -> list[int]:
    """Return the indexes of the plies that can be judged: legal moves from legal positions."""
    return [segment.first + offset for segment in record.segments() for offset in range(len(segment.plies))]


def mover_of(record: Record, index: int) -> bool:
    """Return the colour that is to move before a ply."""
    return record.fen_before(index).split()[1] == "w"
