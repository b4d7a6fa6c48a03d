"""The diffusion model beside the human model, on real games: python benchmarks/diffusion.py [GAMES]

± is a standard error. Differences are paired, position by position. Losses and entropies are in nats.
"""

import argparse
import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise, takewhile
from pathlib import Path

import chess
import numpy as np
from boardcast.models.moves.diffusion import DiffusionModel
from boardcast.models.moves.diffusion.sampler import Beliefs, Denoiser, legal_line, legal_rounds, rounds
from boardcast.models.moves.diffusion.sequence import ABSENT, encode_line, move_token
from boardcast.models.moves.diffusion.views import Viewer, Views, trunk_inputs
from boardcast.models.moves.heads import log_shares
from boardcast.models.moves.human import HumanModel
from boardcast.models.moves.model import LINE_PLIES, MoveModel
from moves import TEST_GAMES, Position, mean, test_positions

LAST_OPENING_MOVE, MOST_ENDGAME_PIECES = 12, 6
BANDS = {"under 1300": (0, 1300), "1300 to 1900": (1300, 1900), "over 1900": (1900, 4000)}
TOLD_RATINGS = (1000, 1600, 2200)
TIMED_POSITIONS = 40

Table = defaultdict[str, list[Sequence[float]]]


class Bench:
    def __init__(self, weights: Path | None) -> None:
        self._model, self._human, self._viewer = DiffusionModel(weights), HumanModel(), Viewer()

    def first_moves(self, positions: Iterable[Position]) -> None:
        matched, losses, entropies, shares = (Table(list) for _ in range(4))
        for board, played, rating, opponent, *_ in positions:
            views = self._views(board, rating, opponent)
            beliefs = _first_round(self._model.denoiser(board, views, (rating, opponent), "rapid"))
            moves = list(board.legal_moves)
            tokens = [move_token(board, move, board.turn) for move in moves]
            human = self._human.probabilities(board, rating, opponent=opponent)
            lesser = np.array([move.promotion not in (None, chess.QUEEN) for move in moves])
            ours, trunk = log_shares(beliefs.moves[0, tokens]), log_shares(views.policies[0, 0, tokens] - 4 * lesser)
            for name, other in (("human", np.log([human[move] for move in moves])), ("trunk", trunk)):
                hits = [float(moves[logits.argmax()] == played) for logits in (ours, other)]
                surprises = [-logits[moves.index(played)] for logits in (ours, other)]
                matched[name].append([*hits, hits[0] - hits[1]])
                losses[name].append([*surprises, surprises[0] - surprises[1]])
            entropies[_phase(board)].append([*beliefs.entropies()[:LINE_PLIES], float(-np.exp(trunk) @ trunk)])
            shares["the trunk's first choice"].append([float(ours.argmax() == trunk.argmax())])
            shares["legal before any is ruled out"].append([beliefs.moves[0].argmax() in tokens])
        _report("First moves matched, %: diffusion | the other | the difference", matched, 100, 1)
        _report("Their log loss", losses, 1, 3)
        _report("First choices that are, %", shares, 100, 1)
        _report("Entropy in the first round: each ply | the trunk's first", entropies, 1, 2)

    def lines(self, positions: Iterable[Position]) -> None:
        right, entropies, shares = (Table(list) for _ in range(3))
        for number, position in enumerate(each for each in positions if len(each.rest) >= LINE_PLIES):
            board, ratings = position.board, (position.rating, position.opponent)
            denoiser = self._model.denoiser(board, self._views(board, *ratings), ratings, "rapid")
            history = list(legal_rounds(denoiser, board))
            line, sketch = (legal_line(board, history[index].beliefs) for index in (-1, 0))
            rolled = self._human.line(board, position.rating, opponent=position.opponent)
            hits = [_prefixes(each, position.rest) for each in (line, rolled, sketch)]
            for name, row in zip(("diffusion", "human, rolled out", "the first round alone"), hits, strict=True):
                right[name].append(row)
            right["diffusion less human"].append(np.subtract(hits[0], hits[1]).tolist())
            right["diffusion less its first round"].append(np.subtract(hits[0], hits[2]).tolist())
            entropies[_phase(board)].append([history[-1].beliefs.entropies()[LINE_PLIES - 1]])
            changed = [(a.fixed != ABSENT) & (a.fixed != b.fixed) for a, b in pairwise(history)]
            shares["are legal"].append([_is_legal(board, encode_line(board, line))])
            shares["are human's"].append([line == rolled])
            shares["begin with the first round's move"].append([line[:1] == sketch[:1]])
            shares["had a move unfrozen"].append([float(np.array(changed)[:, :LINE_PLIES].any())])
            if number % 2:
                *_, free = rounds(denoiser, Beliefs.likeliest)
                legal = [_is_legal(board, free.fixed[:plies]) for plies in range(1, LINE_PLIES + 1)]
                right["legal so far, when nothing enforces it"].append(legal)
        _report("Lines right up to each ply, %", right, 100, 1)
        _report("Lines that, %", shares, 100, 1)
        _report("Entropy of the last ply in the last round", entropies, 1, 2)

    def ratings(self, positions: Iterable[Position]) -> None:
        first, later, own = (Table(list) for _ in range(3))
        for position in (each for each in positions if len(each.rest) >= LINE_PLIES):
            board, tokens = position.board, encode_line(position.board, position.rest)[:LINE_PLIES]
            views = [self._views(board, rating, rating) for rating in TOLD_RATINGS]
            index = next(i for i, (low, high) in enumerate(BANDS.values()) if low <= position.rating < high)
            trials = [*zip(views, TOLD_RATINGS, strict=True), (views[index], TOLD_RATINGS[-1 - index])]
            beliefs = [_first_round(self._model.denoiser(board, seen, (told, told), "rapid")) for seen, told in trials]
            losses = np.array([-each.moves[range(LINE_PLIES), tokens] for each in beliefs])
            losses -= losses[index]
            first[list(BANDS)[index]].append(losses[:-1, 0].tolist())
            later[list(BANDS)[index]].append(losses[:-1, 1:].mean(1).tolist())
            if TOLD_RATINGS[index] != trials[-1][1]:
                own["outer bands"].append([losses[-1, 0], losses[-1, 1:].mean()])
        told = " | ".join(map(str, TOLD_RATINGS))
        _report(f"Added loss on the first move, when told {told}", first, 1, 3)
        _report("On each later move", later, 1, 3)
        _report("When only the denoiser is told the far end's rating: first move | later moves", own, 1, 4)

    def speed(self, positions: Sequence[Position]) -> None:
        table = Table(list)
        for board, *_ in positions:
            for model in (self._model, self._human):
                table[model.name].append(_seconds(model, board))
        _report("Milliseconds of CPU: one rating | a line", table, 1000, 0)

    def _views(self, board: chess.Board, rating: float, opponent: float) -> Views:
        return self._viewer(trunk_inputs(board, rating, opponent, "rapid"))


def _first_round(denoiser: Denoiser) -> Beliefs:
    return next(rounds(denoiser, Beliefs.likeliest)).beliefs


def _phase(board: chess.Board) -> str:
    if (board.occupied & ~board.pawns & ~board.kings).bit_count() <= MOST_ENDGAME_PIECES:
        return "endgame"
    return "opening" if board.fullmove_number <= LAST_OPENING_MOVE else "middlegame"


def _prefixes(line: Sequence[chess.Move], played: Sequence[chess.Move]) -> list[float]:
    right = len(list(takewhile(lambda pair: pair[0] == pair[1], zip(line, played, strict=False))))
    return [float(right > ply) for ply in range(LINE_PLIES)]


def _is_legal(board: chess.Board, tokens: np.ndarray) -> bool:
    """Whether the sequence's moves can be played, as far as the game lasts."""
    side, board = board.turn, board.copy()
    for token in tokens[:LINE_PLIES]:
        if board.is_game_over():
            break
        if not (moves := [move for move in board.legal_moves if move_token(board, move, side) == token]):
            return False
        board.push(moves[0])
    return True


def _seconds(model: MoveModel, board: chess.Board) -> list[float]:
    began = time.process_time()
    model.predict(board, [1500])
    predicted = time.process_time()
    model.line(board, 1500)
    return [predicted - began, time.process_time() - predicted]


def _report(title: str, table: Table, unit: float, digits: int) -> None:
    print(title)
    for name, rows in sorted(table.items()):
        columns = " | ".join(mean(column, unit, digits) for column in np.array(rows, float).T)
        print(f"  {name} ({len(rows)}): {columns}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("games", type=Path, nargs="?", default=TEST_GAMES)
    parser.add_argument("--positions", type=int, default=2400, help="The first third also tests lines and ratings.")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--weights", type=Path, help="A folder that `boardcast train diffusion` wrote.")
    arguments = parser.parse_args()
    positions = list(test_positions(arguments.positions, arguments.seed, arguments.games))
    bench, third = Bench(arguments.weights), positions[: -(-len(positions) // 3)]
    bench.first_moves(positions)
    bench.lines(third)
    bench.ratings(third)
    bench.speed(positions[:TIMED_POSITIONS])


if __name__ == "__main__":
    main()
