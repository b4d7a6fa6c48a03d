"""The diffusion model beside the human model, on real games.

    python -m benchmarks diffusion [GAMES]

± is a standard error. Differences are paired, position by position. Losses and entropies are in nats.
"""

import argparse
import math
import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

import chess
import numpy as np
from boardcast.models.moves.diffusion import DiffusionModel
from boardcast.models.moves.diffusion.conditioning import Conditioning, TrunkEncoder, trunk_inputs
from boardcast.models.moves.diffusion.sampler import (
    Denoiser,
    TokenDistributions,
    denoising_rounds,
)
from boardcast.models.moves.diffusion.tokens import encode_line, move_token
from boardcast.models.moves.human.heads import log_softmax
from boardcast.models.moves.human.model import HumanModel
from boardcast.models.moves.model import LINE_PLIES, MoveModel

from benchmarks.moves.human import format_mean
from benchmarks.support.scoring import HUMAN_GAMES
from tests.support.human_positions import HumanPosition, sample_positions

LAST_OPENING_MOVE = 12
MAX_ENDGAME_PIECES = 6
BAND_NAMES = ("under 1300", "1300 to 1900", "over 1900")
BAND_LIMITS = (1300, 1900)
BAND_RATINGS = (1000, 1600, 2200)
"""The rating that the model is given for each band."""
UNDERPROMOTION_PENALTY = 4
"""Subtracted from the trunk's logit, which does not tell promotions apart."""
TIMED_POSITIONS = 40

ResultTable = defaultdict[str, list[Sequence[float]]]
"""For each line of a report, a row of values from each position."""


class DiffusionBenchmark:
    """The diffusion model and the human model, with a method for each part of the report."""

    def __init__(self, weights: Path | None) -> None:
        self._model = DiffusionModel(weights)
        self._human = HumanModel()
        self._encoder = TrunkEncoder()

    def report_first_moves(self, positions: Iterable[HumanPosition]) -> None:
        """Compare the first denoising round's next move with those of the human model and its trunk."""
        matched = ResultTable(list)
        losses = ResultTable(list)
        entropies = ResultTable(list)
        shares = ResultTable(list)
        for board, played, rating, opponent, *_ in positions:
            conditioning = self._conditioning(board, rating, opponent)
            first_round = _first_round(self._model.denoiser(board, conditioning, (rating, opponent), "rapid"))
            moves = list(board.legal_moves)
            tokens = [move_token(board, move, board.turn) for move in moves]

            # The log probabilities of the legal moves, by each model.
            diffusion = log_softmax(first_round.moves[0, tokens])
            is_underpromotion = np.array([move.promotion not in (None, chess.QUEEN) for move in moves])
            trunk = log_softmax(conditioning.policies[0, 0, tokens] - UNDERPROMOTION_PENALTY * is_underpromotion)
            probabilities = self._human.probabilities(board, rating, opponent=opponent)
            human = np.log([probabilities[move] for move in moves])

            played_index = moves.index(played)
            for name, other in (("human", human), ("trunk", trunk)):
                matched[name].append(
                    _with_difference(diffusion.argmax() == played_index, other.argmax() == played_index)
                )
                losses[name].append(_with_difference(-diffusion[played_index], -other[played_index]))
            trunk_entropy = float(-np.exp(trunk) @ trunk)
            entropies[_game_phase(board)].append([*first_round.entropies()[:LINE_PLIES], trunk_entropy])
            shares["the trunk's first choice"].append([float(diffusion.argmax() == trunk.argmax())])
            shares["legal before any is ruled out"].append([first_round.moves[0].argmax() in tokens])

        _print_table("First moves matched, %: diffusion | the other | the difference", matched, 100, 1)
        _print_table("Their log loss", losses, 1, 3)
        _print_table("First choices that are, %", shares, 100, 1)
        _print_table("Entropy in the first round: each ply | the trunk's first", entropies, 1, 2)

    def report_lines(self, positions: Iterable[HumanPosition]) -> None:
        """Compare whole lines with the game's continuation, and with the human model's line."""
        right = ResultTable(list)
        for position in _with_full_line(positions):
            board, _, rating, opponent, continuation, _ = position
            line = _right_prefixes(self._model.line(board, rating, opponent=opponent), continuation)
            human = _right_prefixes(self._human.line(board, rating, opponent=opponent), continuation)
            plan = _right_prefixes(self._model.plan(board, (rating, opponent), "rapid"), continuation)
            right["diffusion"].append(line)
            right["diffusion's first plan"].append(plan)
            right["human, rolled out"].append(human)
            right["diffusion less human"].append(np.subtract(line, human).tolist())

        _print_table("Lines right up to each ply, %", right, 100, 1)

    def report_ratings(self, positions: Iterable[HumanPosition]) -> None:
        """Measure how much the loss grows when the model is given another band's rating."""
        first_move = ResultTable(list)
        later_moves = ResultTable(list)
        denoiser_only = ResultTable(list)
        for position in _with_full_line(positions):
            band = sum(position.rating >= limit for limit in BAND_LIMITS)
            conditionings = [self._conditioning(position.board, rating, rating) for rating in BAND_RATINGS]
            losses = np.array(
                [self._line_losses(position, *trial) for trial in zip(conditionings, BAND_RATINGS, strict=True)]
            )
            added = losses - losses[band]
            first_move[BAND_NAMES[band]].append(added[:, 0].tolist())
            later_moves[BAND_NAMES[band]].append(added[:, 1:].mean(1).tolist())

            opposite_rating = BAND_RATINGS[-1 - band]
            if opposite_rating != BAND_RATINGS[band]:
                added = self._line_losses(position, conditionings[band], opposite_rating) - losses[band]
                denoiser_only["outer bands"].append([added[0], added[1:].mean()])

        ratings = " | ".join(map(str, BAND_RATINGS))
        _print_table(f"Added loss on the first move, when told {ratings}", first_move, 1, 3)
        _print_table("On each later move", later_moves, 1, 3)
        _print_table(
            "When only the denoiser is told the far end's rating: first move | later moves", denoiser_only, 1, 4
        )

    def report_speed(self, positions: Sequence[HumanPosition]) -> None:
        table = ResultTable(list)
        for position in positions:
            for model in (self._model, self._human):
                table[model.name].append(_time_model(model, position.board))
        _print_table("Milliseconds of CPU: one rating | a line", table, 1000, 0)

    def _conditioning(self, board: chess.Board, rating: float, opponent: float) -> Conditioning:
        return self._encoder(trunk_inputs(board, rating, opponent, "rapid"))

    def _line_losses(self, position: HumanPosition, conditioning: Conditioning, rating: int) -> np.ndarray:
        """The first round's log loss on each ply of the game's continuation."""
        tokens = encode_line(position.board, position.continuation)[:LINE_PLIES]
        first_round = _first_round(self._model.denoiser(position.board, conditioning, (rating, rating), "rapid"))
        return -first_round.moves[range(LINE_PLIES), tokens]


def _with_full_line(positions: Iterable[HumanPosition]) -> list[HumanPosition]:
    return [position for position in positions if len(position.continuation) >= LINE_PLIES]


def _with_difference(ours: float, theirs: float) -> list[float]:
    return [float(ours), float(theirs), float(ours) - float(theirs)]


def _first_round(denoiser: Denoiser) -> TokenDistributions:
    return next(denoising_rounds(denoiser, TokenDistributions.likeliest)).distributions


def _game_phase(board: chess.Board) -> str:
    pieces = board.occupied & ~board.pawns & ~board.kings
    if pieces.bit_count() <= MAX_ENDGAME_PIECES:
        return "endgame"
    return "opening" if board.fullmove_number <= LAST_OPENING_MOVE else "middlegame"


def _right_prefixes(line: Sequence[chess.Move], played: Sequence[chess.Move]) -> list[float]:
    """For each ply, 1 if the line is right up to and including it, or else 0."""
    return [float(list(line[:plies]) == list(played[:plies])) for plies in range(1, LINE_PLIES + 1)]


def _time_model(model: MoveModel, board: chess.Board) -> list[float]:
    """The CPU seconds to predict a move at one rating, and to give a line."""
    start = time.process_time()
    model.predict(board, [1500])
    middle = time.process_time()
    model.line(board, 1500)
    return [middle - start, time.process_time() - middle]


def _print_table(title: str, table: ResultTable, scale: float, digits: int) -> None:
    print(title)
    for name, rows in sorted(table.items()):
        columns = " | ".join(format_mean(column, scale, digits) for column in np.array(rows, float).T)
        print(f"  {name} ({len(rows)}): {columns}", flush=True)


def main(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("games", type=Path, nargs="?", default=HUMAN_GAMES)
    parser.add_argument("--positions", type=int, default=2400, help="the first third also tests lines and ratings")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--weights", type=Path, help="a folder that `boardcast train diffusion` wrote")
    options = parser.parse_args()

    positions = list(sample_positions(options.positions, options.seed, options.games))
    first_third = positions[: math.ceil(len(positions) / 3)]
    benchmark = DiffusionBenchmark(options.weights)
    benchmark.report_first_moves(positions)
    benchmark.report_lines(first_third)
    benchmark.report_ratings(first_third)
    benchmark.report_speed(positions[:TIMED_POSITIONS])
