"""The small networks that correct the trunk with what can be counted, and the rows of numbers that they read.

`choice` re-ranks the likeliest moves and `promotion` chooses the new piece. Each gives what to add to a logit.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import chess
import numpy as np

from ...game.advice import HIGHEST_RATING, LOWEST_RATING
from ...game.errors import BoardcastError
from .encoding import Pace
from .facts import Facts
from .trunk import NUDGES, Floats, Glance

HEADS_FILE = "human-heads.npz"
HEADS = ("choice", "promotion")
SHORTLIST, LEAST_SHARE = 5, 0.02
"""Only so many moves, and none rarer, are worth counting for. The rest rise and fall together."""
ABSENT = -1e4
"""The logit of an empty place in a shortlist."""
PROMOTIONS = (chess.QUEEN, chess.ROOK, chess.KNIGHT, chess.BISHOP)
PROMOTION_LOGITS = np.log(np.array([0.97, 0.016, 0.01, 0.004], np.float32))
"""How players choose on the whole."""


def load_heads(path: Path) -> dict[str, Floats]:
    try:
        with np.load(path) as stored:
            weights = {name: stored[name].astype(np.float32) for name in stored}
        return weights | {"nudges": weights["nudges"].reshape(NUDGES)}
    except FileNotFoundError as error:
        raise BoardcastError(f"{path}: no such weights file") from error
    except (OSError, ValueError, KeyError, TypeError, EOFError, BadZipFile) as error:
        raise BoardcastError(f"{path}: not the human model's heads") from error


def correction(weights: Mapping[str, Any], head: str, rows: Any) -> Any:  # noqa: ANN401
    """One hidden layer beside a direct path. It takes numpy's arrays and, in training, torch's.

    Training leaves out a head that learnt nothing.
    """
    if f"{head}.in" not in weights:
        return rows[..., 0] * 0
    hidden = (rows @ weights[f"{head}.in"] + weights[f"{head}.bias"]).clip(min=0)
    return hidden @ weights[f"{head}.out"] + rows @ weights[f"{head}.direct"]


def log_shares(logits: Floats) -> Floats:
    return logits - np.logaddexp.reduce(logits)


def setting(facts: Facts, ratings: tuple[float, float], pace: Pace) -> list[float]:
    """The players and the position. The mover's rating comes first."""
    mover, opponent = (min(max(rating, LOWEST_RATING), HIGHEST_RATING) for rating in ratings)
    gap = min(max((mover - opponent) / 200, -3), 3)
    return [(mover - 1600) / 500, gap, pace == "otb", pace in ("bullet", "blitz"), *facts.position.values()]


def promotions_of(move: chess.Move) -> list[chess.Move]:
    return [chess.Move(move.from_square, move.to_square, piece) for piece in PROMOTIONS]


def promotion_rows(facts: Facts, move: chess.Move, scene: list[float]) -> Floats:
    return np.array([[*scene, *facts.of(each).values()] for each in promotions_of(move)], np.float32)


@dataclass(frozen=True)
class Shortlist:
    """The trunk's view of a position that has a legal move, set out for re-ranking."""

    logits: Floats
    """Of each of the facts' moves, as logarithms of shares."""
    places: np.ndarray
    """Each move's place, from 0; SHORTLIST for those that share the last."""
    rows: Floats
    """One for each place."""

    @classmethod
    def of(cls, facts: Facts, glance: Glance, scene: list[float]) -> "Shortlist":
        moves, logits = facts.moves, log_shares(glance.moves[facts.indices])
        merits = np.exp(logits) + [move in facts.mates for move in moves]
        leaders = np.argsort(-merits, kind="stable")[: min(max((merits >= LEAST_SHARE).sum(), 2), SHORTLIST)]
        places = np.full(len(moves), SHORTLIST)
        places[leaders] = range(len(leaders))
        counted = [_at_its_best(facts, moves[index]) for index in leaders]
        most = max(each["net"] for each in counted)
        own = np.zeros((SHORTLIST + 1, len(counted[0]) + 4), np.float32)
        for row, each, logit in zip(own, counted, logits[leaders], strict=False):
            row[:] = [*each.values(), most - each["net"], max(logit, -8) / 2, np.exp(logit), 0]
        own[SHORTLIST, -1] = 1
        shared = np.tile(np.array([*scene, np.exp(logits.max())], np.float32), (len(own), 1))
        return cls(logits, places, np.hstack([shared, own, own * np.float32(scene[0])]))

    def by_place(self) -> Floats:
        """The moves' logits summed up for each place."""
        totals = np.full(SHORTLIST + 1, ABSENT, np.float32)
        np.logaddexp.at(totals, self.places, self.logits)
        return totals


def _at_its_best(facts: Facts, move: chess.Move) -> dict[str, float]:
    """A promotion is judged by the piece that does best."""
    options = map(facts.of, promotions_of(move) if move.promotion else [move])
    return max(options, key=lambda each: (each["mate"], not each["draws"], each["net"]))
