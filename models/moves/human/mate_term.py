"""The mate term, which raises the odds of the quickest forced mates, and more so for stronger players.

The trunk does not calculate. It overlooks a mate that needs a sacrifice, which a strong player finds.
"""

import math
from collections.abc import Mapping

import chess
import numpy as np

from ..encoding import Pace
from .mates import ForcedMates
from .tactics import material
from .transformer import Floats

MATE_WEIGHTS = "mate"
"""The term's name in the heads' file."""
MIN_PROBABILITY = 1e-5


def mate_features(board: chess.Board, mates: ForcedMates, probability: float, rating: float, pace: Pace) -> Floats:
    """Return the term's inputs. `probability` is that of all the mating moves, without the term."""
    # The less the trunk expects a mate, the more of its probability has to come from the search.
    surprise = -math.log(max(probability, MIN_PROBABILITY))
    # In real games, the share of mates that are found levels off above about 2000.
    strength = math.tanh((rating - 1600) / 500)
    # A player who is far ahead wins with any move, and looks less hard.
    lead = min(max(material(board, board.turn) - material(board, not board.turn), -10), 20) / 10
    in_two = mates.length == 2
    otb = pace == "otb"
    features = [1, surprise, in_two, otb, otb * in_two, pace in ("bullet", "blitz"), lead, lead * surprise]
    return np.array([*features, strength, strength * surprise, strength * lead], np.float32)


def favour_mates(
    weights: Floats,
    board: chess.Board,
    mates: ForcedMates,
    probabilities: Mapping[chess.Move, float],
    rating: float,
    pace: Pace,
) -> dict[chess.Move, float]:
    """Return the moves' probabilities with the mates' odds corrected. They no longer add up to 1."""
    features = mate_features(board, mates, sum(probabilities[move] for move in mates.moves), rating, pace)
    factor = math.exp(weights @ features)
    return dict(probabilities) | {move: probabilities[move] * factor for move in mates.moves}
