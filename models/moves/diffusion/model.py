"""The diffusion planner as a move model."""

from collections.abc import Sequence
from pathlib import Path

import chess
import numpy as np
from numpy.typing import NDArray

from ....game.errors import BoardcastError
from ...runtime import WEIGHTS, open_network
from ..encoding import PACES, Pace
from ..heads import log_shares
from ..model import Prediction, chances_from, final_chances, rating_pairs
from .sampler import Denoiser, Tokens, legal_line, legal_rounds
from .sequence import NOISINGS, move_token, placement
from .views import Viewer, Views, trunk_inputs

DENOISER_FILE = "diffusion.onnx"
INPUTS = ("features", "policies", "placement", "ratings", "pace", "tokens", "steps")


class DiffusionModel:
    """A MoveModel. `weights` is a folder that `boardcast train diffusion` wrote.

    Ratings outside 600 to 2800 count as the nearer of the two. The winning chances are the trunk's.
    """

    name = "diffusion"

    def __init__(self, weights: Path | None = None) -> None:
        path = (weights or WEIGHTS) / DENOISER_FILE
        self._network = open_network(path)
        if tuple(each.name for each in self._network.get_inputs()) != INPUTS:
            raise BoardcastError(f"{path}: not a diffusion network")
        self._viewer = Viewer()

    def predict(
        self, board: chess.Board, ratings: Sequence[float], *, opponent: float | None = None, pace: Pace = "rapid"
    ) -> list[Prediction]:
        """The first move as the first round sees it, when all the line is noise."""
        moves, final = list(board.legal_moves), final_chances(board)
        tokens = [move_token(board, move, board.turn) for move in moves]
        predictions = list[Prediction]()
        for pair in rating_pairs(ratings, opponent, pace):
            views = self._viewer(trunk_inputs(board, *pair, pace))
            first = next(legal_rounds(self.denoiser(board, views, pair, pace), board))
            shares = np.exp(log_shares(first.beliefs.moves[0, tokens].astype(float)))
            ranked = {moves[index]: float(shares[index]) for index in np.argsort(-shares, kind="stable")}
            predictions.append(Prediction(ranked, final or chances_from(board, views.results[0])))
        return predictions

    def line(
        self, board: chess.Board, rating: float, *, opponent: float | None = None, pace: Pace = "rapid"
    ) -> list[chess.Move]:
        """The last round's. Its first move is now and then not the one that `predict` puts first."""
        (pair,) = rating_pairs([rating], opponent, pace)
        views = self._viewer(trunk_inputs(board, *pair, pace))
        *_, last = legal_rounds(self.denoiser(board, views, pair, pace), board)
        return legal_line(board, last.beliefs)

    def denoiser(self, board: chess.Board, views: Views, ratings: tuple[float, float], pace: Pace) -> Denoiser:
        """The network with the present position filled in."""
        known = [
            views.features,
            views.policies,
            placement(board, board.turn)[None],
            np.array([ratings], np.float32),
            np.array([PACES.index(pace)], np.int64),
        ]

        def denoise(tokens: Tokens, step: int) -> tuple[NDArray[np.float32], ...]:
            inputs = [*known, tokens[None], np.full((1, NOISINGS), step, np.int64)]
            outputs = self._network.run(None, dict(zip(INPUTS, inputs, strict=True)))
            return tuple(np.asarray(output)[0] for output in outputs)

        return denoise
