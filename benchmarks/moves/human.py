"""How well the human model predicts real moves and results.

    python -m benchmarks moves [GAMES]

Each figure is set beside that of the model's trunk alone, in full precision, on the same positions.
± is a standard error.
"""

import argparse
import math
import shutil
import tempfile
import time
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import chess
import numpy as np
from boardcast.models.moves.analysis.analyzer import Analyzer
from boardcast.models.moves.encoding import PACES, encode_history, move_index
from boardcast.models.moves.human.heads import (
    HEADS_FILE,
    PROMOTION_LOGITS,
    PROMOTIONS,
    load_heads,
    log_softmax,
    promotions_of,
)
from boardcast.models.moves.human.mate_term import MATE_WEIGHTS
from boardcast.models.moves.human.model import HumanModel
from boardcast.models.moves.human.transformer import QUICK_FILE, TRUNK_FILE
from boardcast.models.runtime import WEIGHTS, open_network
from boardcast.models.training.moves.rated_games import RatedGame, read_games
from boardcast.models.training.moves.sampling import mate_positions
from numpy.typing import ArrayLike

from benchmarks.support.scoring import HUMAN_GAMES
from tests.support.human_positions import HumanPosition, sample_positions

RATING_BANDS = ((0, 1200), (1200, 1600), (1600, 2000), (2000, 4000))
MATE_BAND_EDGES = (1400, 1800, 2200)
TIMED_POSITIONS = 100


class PredictionScore(NamedTuple):
    """How one model's prediction in one position compares with what happened."""

    matched: bool
    """Whether the model's first choice was played."""
    first_choice_probability: float
    move_loss: float
    result_loss: float
    predicted_score: float
    """White's expected score."""
    true_score: float


class TrunkBaseline:
    """The human model's trunk alone, in full precision."""

    def __init__(self, weights: Path | None) -> None:
        self._network = open_network((weights or WEIGHTS) / TRUNK_FILE)
        self._promotion_logits = dict(zip(PROMOTIONS, PROMOTION_LOGITS, strict=True))

    def predict(self, board: chess.Board, rating: int, opponent: int) -> tuple[dict[chess.Move, float], ArrayLike]:
        """Return each move's probability, and those of a win for Black, a draw and a win for White."""
        inputs = {
            "boards": encode_history(board)[None],
            "ratings": np.array([[rating, opponent]], np.float32),
            "pace": np.array([PACES.index("rapid")]),
        }
        move_logits, result_logits = (np.asarray(output)[0] for output in self._network.run(None, inputs))
        if board.turn == chess.BLACK:
            result_logits = result_logits[::-1]

        moves = list(board.legal_moves)
        legal_logits = np.array([move_logits[move_index(board, move)] for move in moves])
        for index, move in enumerate(moves):
            if move.promotion:
                legal_logits[index] += self._promotion_logits[move.promotion]
        return dict(zip(moves, np.exp(log_softmax(legal_logits)), strict=True)), np.exp(log_softmax(result_logits))


def format_mean(values: ArrayLike, scale: float = 1, digits: int = 1) -> str:
    """The mean and its standard error, as text."""
    scaled = np.asarray(values, float) * scale
    return f"{scaled.mean():.{digits}f} ± {scaled.std() / len(scaled) ** 0.5:.{digits}f}"


def calibration_error(predicted: np.ndarray, observed: np.ndarray) -> float:
    """The expected calibration error, over ten bins of probability."""
    bins = (predicted * 10).astype(int).clip(max=9)
    return float(np.abs(np.bincount(bins, predicted - observed)).sum() / len(predicted))


def score_prediction(moves: dict[chess.Move, float], results: ArrayLike, position: HumanPosition) -> PredictionScore:
    """Score the probabilities of moves, and those of a win for Black, a draw and a win for White."""
    first_choice = max(moves, key=lambda move: moves[move])
    black, draw, white = np.asarray(results)
    result_probability = (black, draw, white)[int(2 * position.score)]
    return PredictionScore(
        matched=first_choice == position.played,
        first_choice_probability=moves[first_choice],
        move_loss=-np.log(moves[position.played]),
        result_loss=-np.log(max(result_probability, 1e-4)),
        predicted_score=white + draw / 2,
        true_score=position.score,
    )


def print_comparison(name: str, values: np.ndarray, scale: float, digits: int) -> None:
    model, trunk = values
    print(f"  {name}: " + " | ".join(format_mean(column, scale, digits) for column in (model, trunk, model - trunk)))


def compare_with_trunk(
    model: HumanModel, trunk: TrunkBaseline, positions: Iterable[HumanPosition], *, history: bool
) -> None:
    scores = []
    ratings = []
    for position in positions:
        board = position.board if history else chess.Board(position.board.fen())
        (prediction,) = model.predict(board, [position.rating], opponent=position.opponent)
        results = [prediction.chances.black, prediction.chances.draw, prediction.chances.white]
        trunk_moves, trunk_results = trunk.predict(board, position.rating, position.opponent)
        model_score = score_prediction(prediction.moves, results, position)
        scores.append([model_score, score_prediction(trunk_moves, trunk_results, position)])
        ratings.append(position.rating)

    # Each of these has a row for the model and a row for its trunk.
    matched, confidence, move_loss, result_loss, predicted_score, true_score = np.array(scores, float).T
    print(
        f"{len(scores)} positions, {'with' if history else 'without'} history: the model | its trunk | the difference"
    )
    print_comparison("moves matched, %", matched, 100, 2)
    for low, high in RATING_BANDS:
        in_band = np.array([low <= rating < high for rating in ratings])
        if in_band.any():
            print_comparison(f"  rated {low} to {high}", matched[:, in_band], 100, 1)
    print_comparison("log loss of the move", move_loss, 1, 4)
    print_comparison("log loss of the result", result_loss, 1, 4)

    for name, predicted, observed in (
        ("first choice", confidence, matched),
        ("White's score", predicted_score, true_score),
    ):
        errors = [f"{100 * calibration_error(*rows):.1f}" for rows in zip(predicted, observed, strict=True)]
        print(f"  calibration error of {name}, points: {' | '.join(errors)}")
    for low in np.arange(0, 1, 0.2):
        in_bin = (low < confidence[0]) & (confidence[0] <= low + 0.2)
        if in_bin.any():
            print(f"    predicted {confidence[0, in_bin].mean():.1%}, played {format_mean(matched[0, in_bin], 100)}%")


def without_mate_term(weights: Path) -> HumanModel:
    heads = load_heads(weights / HEADS_FILE)
    heads.pop(MATE_WEIGHTS, None)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        for name in (TRUNK_FILE, QUICK_FILE):
            shutil.copy(weights / name, folder)
        np.savez(Path(folder, HEADS_FILE), allow_pickle=False, **heads)
        return HumanModel(Path(folder))


def compare_mates(models: Sequence[HumanModel], games: Iterable[RatedGame]) -> None:
    """Where a mate can be forced, how often people play a quickest one, and how often that is predicted."""
    table = defaultdict[tuple[int, int], list[list[float]]](list)
    for position, mates in mate_positions(games):
        rating, opponent = position.ratings
        row = [float(position.played in mates.moves)]
        for model in models:
            probabilities = model.probabilities(position.board, rating, opponent=opponent, pace=position.game.pace)
            row.append(sum(probabilities[move] for move in mates.moves))
        table[mates.length, bisect(MATE_BAND_EDGES, rating)].append(row)

    print("Mates, %: played | predicted | predicted without the mate term")
    for (length, band), rows in sorted(table.items()):
        columns = " | ".join(format_mean(column, 100) for column in np.array(rows, float).T)
        print(f"  in {length}, rated from {(0, *MATE_BAND_EDGES)[band]} ({len(rows)}): {columns}")


def compare_promotions(model: HumanModel, games: Path) -> None:
    """Given that a pawn promotes, how well the model predicts the piece, compared with fixed probabilities."""
    model_losses = []
    fixed_losses = []
    underpromotions_predicted = []
    for game in read_games(games):
        if "=" not in game.san:
            continue
        board = chess.Board()
        for move in game.moves():
            if move.promotion:
                rating, opponent = game.ratings(board.turn)
                probabilities = model.probabilities(board, rating, opponent=opponent)
                by_piece = np.array([probabilities[promotion] for promotion in promotions_of(move)])
                chosen = PROMOTIONS.index(move.promotion)
                model_losses.append(-np.log(by_piece[chosen] / by_piece.sum()))
                fixed_losses.append(-PROMOTION_LOGITS[chosen])
                if move.promotion != chess.QUEEN:
                    underpromotions_predicted.append(by_piece.argmax() == chosen)
            board.push(move)

    if model_losses:
        print(
            f"{len(model_losses)} promotions, {len(underpromotions_predicted)} to less than a queen,",
            f"{sum(underpromotions_predicted)} of those predicted",
        )
        print_comparison("log loss of the piece", np.array([model_losses, fixed_losses], float), 1, 3)


def time_advice(positions: Iterable[HumanPosition], weights: Path | None) -> None:
    analyzer = Analyzer("human", engine="none", weights=weights)
    seconds = []
    for position in positions:
        start = time.process_time()
        analyzer.advise(position.board, white=1234, black=1345, deep=False)
        seconds.append(time.process_time() - start)
    median, p95 = np.percentile(seconds, [50, 95]) * 1000
    print(
        f"Twelve ratings and the players' own: {median:.0f} ms of CPU at the median, {p95:.0f} at the 95th percentile"
    )


def main(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("games", type=Path, nargs="?", default=HUMAN_GAMES)
    parser.add_argument("--positions", type=int, default=3000, help="the first third is also scored without history")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--weights", type=Path, help="a folder that `boardcast train human` wrote")
    parser.add_argument("--mates", action="store_true", help="score only the positions with a mate in one or two")
    options = parser.parse_args()

    def sample(count: int) -> Iterable[HumanPosition]:
        return sample_positions(count, options.seed, options.games)

    model = HumanModel(options.weights)
    if options.mates:
        compare_mates([model, without_mate_term(options.weights or WEIGHTS)], read_games(options.games))
        return

    trunk = TrunkBaseline(options.weights)
    compare_with_trunk(model, trunk, sample(options.positions), history=True)
    compare_with_trunk(model, trunk, sample(math.ceil(options.positions / 3)), history=False)
    compare_promotions(model, options.games)
    time_advice(sample(TIMED_POSITIONS), options.weights)
