"""The model `diffusion`, which denoises the next moves and the positions between them together."""

from collections.abc import Sequence
from pathlib import Path

import chess
import numpy as np
from numpy.typing import NDArray

from ....game.errors import BoardcastError
from ...runtime import WEIGHTS, open_network
from ..encoding import PACES, Pace
from ..human.heads import log_softmax
from ..model import LINE_PLIES, Prediction, chances_from, final_chances, rating_pairs
from .conditioning import Conditioning, TrunkEncoder, trunk_inputs
from .sampler import Denoiser, Tokens, legal_denoising_rounds, legal_line
from .tokens import NOISE_SAMPLES, move_token, placement

DENOISER_FILE = "diffusion.onnx"
INPUTS = ("features", "policies", "placement", "ratings", "pace", "tokens", "steps")


class DiffusionModel:
    """A MoveModel that plans several moves at once. Its winning chances come from the human model's trunk.

    `weights` is a folder that `boardcast train diffusion` wrote. Ratings are clamped to 600 to 2800.
    """

    name = "diffusion"

    def __init__(self, weights: Path | None = None) -> None:
        path = (weights or WEIGHTS) / DENOISER_FILE
        self._network = open_network(path)
        if tuple(tensor.name for tensor in self._network.get_inputs()) != INPUTS:
            raise BoardcastError(f"{path}: not a diffusion network")
        self._encoder = TrunkEncoder()

    def predict(
        self, board: chess.Board, ratings: Sequence[float], *, opponent: float | None = None, pace: Pace = "rapid"
    ) -> list[Prediction]:
        """Return the first move's probabilities from the first round, when the whole line is still noise."""
        moves = list(board.legal_moves)
        tokens = [move_token(board, move, board.turn) for move in moves]
        result = final_chances(board)

        predictions: list[Prediction] = []
        for pair in rating_pairs(ratings, opponent, pace):
            conditioning = self._encoder(trunk_inputs(board, *pair, pace))
            first_round = next(legal_denoising_rounds(self.denoiser(board, conditioning, pair, pace), board))
            probabilities = np.exp(log_softmax(first_round.distributions.moves[0, tokens].astype(float)))
            ranked = {moves[index]: float(probabilities[index]) for index in np.argsort(-probabilities, kind="stable")}
            chances = chances_from(board, conditioning.results[0]) if result is None else result
            predictions.append(Prediction(ranked, chances))
        return predictions

    def line(
        self, board: chess.Board, rating: float, *, opponent: float | None = None, pace: Pace = "rapid"
    ) -> list[chess.Move]:
        """Return a line, by playing the first move of a plan and then planning again.

        A plan's later moves are poor, since the trunk has seen only its first position.
        """
        (pair,) = rating_pairs([rating], opponent, pace)
        board = board.copy()
        line: list[chess.Move] = []
        while len(line) < LINE_PLIES and not board.is_game_over():
            line.append(self.plan(board, pair, pace)[0])
            board.push(line[-1])
            pair = (pair[1], pair[0])
        return line

    def plan(self, board: chess.Board, ratings: tuple[float, float], pace: Pace) -> list[chess.Move]:
        """Return the last round's moves. The first is sometimes not the one that `predict` ranks first."""
        conditioning = self._encoder(trunk_inputs(board, *ratings, pace))
        *_, last_round = legal_denoising_rounds(self.denoiser(board, conditioning, ratings, pace), board)
        return legal_line(board, last_round.distributions)

    def denoiser(
        self, board: chess.Board, conditioning: Conditioning, ratings: tuple[float, float], pace: Pace
    ) -> Denoiser:
        """Return the network as a function of the noisy tokens and the step alone."""
        fixed_inputs = [
            conditioning.features,
            conditioning.policies,
            placement(board, board.turn)[None],
            np.array([ratings], np.float32),
            np.array([PACES.index(pace)], np.int64),
        ]

        def denoise(tokens: Tokens, step: int) -> tuple[NDArray[np.float32], ...]:
            inputs = [*fixed_inputs, tokens[None], np.full((1, NOISE_SAMPLES), step, np.int64)]
            outputs = self._network.run(None, dict(zip(INPUTS, inputs, strict=True)))
            return tuple(np.asarray(output)[0] for output in outputs)

        return denoise
