"""How well the human model foresees real moves and results: python benchmarks/moves.py [GAMES]

Each figure is set beside that of its trunk alone, in full precision, on the same positions. ± is a standard error.
"""

import argparse
import random
import time
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import chess
import numpy as np
from boardcast.models.moves.counsel import Counsel
from boardcast.models.moves.encoding import PACES, encode_history, move_index
from boardcast.models.moves.heads import PROMOTION_LOGITS, PROMOTIONS, log_shares, promotions_of
from boardcast.models.moves.human import HumanModel
from boardcast.models.moves.trunk import TRUNK_FILE
from boardcast.models.runtime import WEIGHTS, open_network
from boardcast.models.training.moves.games import RatedGame, read_games
from numpy.typing import ArrayLike

FIRST_PLY = 10
"""Earlier moves are mostly memory, and published figures leave them out."""
TEST_GAMES = Path(__file__).resolve().parents[2] / "shared" / "data" / "human" / "test.tsv.xz"
BANDS = ((0, 1200), (1200, 1600), (1600, 2000), (2000, 4000))
TIMED_POSITIONS = 100


class Position(NamedTuple):
    board: chess.Board
    """With its game's earlier moves."""
    played: chess.Move
    rating: int
    opponent: int
    rest: tuple[chess.Move, ...]
    """The game's moves from here on, `played` first."""
    score: float
    """White's, at the end."""


def test_positions(count: int, seed: int = 0, games: Path = TEST_GAMES) -> Iterator[Position]:
    """Drawn evenly from all games' plies. A smaller count gives the start of a larger one's."""
    plies = [(game, ply) for game in read_games(games) for ply in range(FIRST_PLY, len(game.san.split()))]
    random.Random(seed).shuffle(plies)
    moves_of = cache(RatedGame.moves)
    for game, ply in islice(((game, ply) for game, ply in plies if moves_of(game)), count):
        board, moves = chess.Board(), moves_of(game)
        for move in moves[:ply]:
            board.push(move)
        yield Position(board, moves[ply], *game.ratings(board.turn), tuple(moves[ply:]), game.score)


def mean(values: ArrayLike, unit: float = 1, digits: int = 1) -> str:
    scaled = np.asarray(values, float) * unit
    return f"{scaled.mean():.{digits}f} ± {scaled.std() / len(scaled) ** 0.5:.{digits}f}"


def calibration_error(said: ArrayLike, happened: ArrayLike) -> float:
    """How far what was said is from what happened, on average over ten bins of probability."""
    said, happened = np.asarray(said, float), np.asarray(happened, float)
    return float(np.abs(np.bincount((said * 10).astype(int).clip(max=9), said - happened)).sum() / len(said))


def marks(shares: dict[chess.Move, float], chances: ArrayLike, position: Position) -> list[float]:
    """Whether the first choice was played, its probability, both surprises, and White's foreseen and real scores."""
    first, (black, draw, white) = max(shares, key=shares.__getitem__), np.asarray(chances)
    ending = max((black, draw, white)[int(2 * position.score)], 1e-4)
    surprises = -np.log(shares[position.played]), -np.log(ending)
    return [first == position.played, shares[first], *surprises, white + draw / 2, position.score]


def compare(model: HumanModel, positions: Iterable[Position], *, history: bool) -> None:
    trunk, rows, ratings = open_network(WEIGHTS / TRUNK_FILE), list[list[list[float]]](), list[int]()
    piece_logits = dict(zip(PROMOTIONS, PROMOTION_LOGITS, strict=True))
    for position in positions:
        board = position.board if history else chess.Board(position.board.fen())
        (ours,) = model.predict(board, [position.rating], opponent=position.opponent)
        inputs = {
            "boards": encode_history(board)[None],
            "ratings": np.array([[position.rating, position.opponent]], np.float32),
            "pace": np.array([PACES.index("rapid")]),
        }
        logits, result = (np.asarray(output)[0] for output in trunk.run(None, inputs))
        legal = np.array([logits[move_index(board, m)] + piece_logits.get(m.promotion or 0, 0) for m in ours.moves])
        plain = dict(zip(ours.moves, np.exp(log_shares(legal)), strict=True))
        plain_chances = np.exp(log_shares(result if board.turn == chess.WHITE else result[::-1]))
        chances = [ours.chances.black, ours.chances.draw, ours.chances.white]
        rows.append([marks(ours.moves, chances, position), marks(plain, plain_chances, position)])
        ratings.append(position.rating)
    hit, sure, surprise, end_surprise, foreseen, score = np.array(rows, float).T
    print(f"{len(rows)} positions, {'with' if history else 'without'} history: the model | its trunk | the difference")

    def report(name: str, values: np.ndarray, unit: float, digits: int) -> None:
        print(f"  {name}: " + " | ".join(mean(each, unit, digits) for each in (*values, values[0] - values[1])))

    report("moves matched, %", hit, 100, 2)
    for low, high in BANDS:
        if (band := (np.array(ratings) >= low) & (np.array(ratings) < high)).any():
            report(f"  rated {low} to {high}", hit[:, band], 100, 1)
    report("log loss of the move", surprise, 1, 4)
    report("log loss of the result", end_surprise, 1, 4)
    for name, said, happened in (("first choice", sure, hit), ("White's score", foreseen, score)):
        errors = (f"{100 * calibration_error(*pair):.1f}" for pair in zip(said, happened, strict=True))
        print(f"  calibration error of {name}, points: {' | '.join(errors)}")
    for low in np.arange(0, 1, 0.2):
        if (chosen := (sure[0] > low) & (sure[0] <= low + 0.2)).any():
            print(f"    said {sure[0, chosen].mean():.1%}, played {mean(hit[0, chosen], 100)}%")


def promotions(model: HumanModel, games: Path) -> None:
    """Given that a pawn promotes, which piece: the model beside fixed shares."""
    rows = list[tuple[float, float, bool, bool]]()
    for game in (game for game in read_games(games) if "=" in game.san):
        board = chess.Board()
        for move in game.moves():
            if move.promotion:
                rating, opponent = game.ratings(board.turn)
                shares = model.probabilities(board, rating, opponent=opponent)
                pieces, chosen = (
                    np.array([shares[each] for each in promotions_of(move)]),
                    PROMOTIONS.index(move.promotion),
                )
                rows.append(
                    (pieces[chosen] / pieces.sum(), PROMOTION_LOGITS[chosen], chosen > 0, pieces.argmax() == chosen)
                )
            board.push(move)
    if rows:
        share, fixed, lesser, hit = np.array(rows, float).T
        print(f"{len(rows)} promotions, {lesser.sum():.0f} to less than a queen, {hit @ lesser:.0f} of those foreseen")
        print(
            "  log loss of the piece: "
            + " | ".join(mean(x, 1, 3) for x in (-np.log(share), -fixed, fixed - np.log(share)))
        )


def time_ladder(positions: Iterable[Position], weights: Path | None) -> None:
    counsel, seconds = Counsel("human", engine="none", weights=weights), list[float]()
    for board, *_ in positions:
        began = time.process_time()
        counsel.advise(board, white=1234, black=1345, deep=False)
        seconds.append(time.process_time() - began)
    median, slow = np.percentile(seconds, [50, 95]) * 1000
    print(f"Twelve rungs and the players' own: {median:.0f} ms of CPU at the median, {slow:.0f} at the 95th percentile")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("games", type=Path, nargs="?", default=TEST_GAMES)
    parser.add_argument("--positions", type=int, default=3000, help="The first third is also scored without history.")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--weights", type=Path, help="A folder that `boardcast train human` wrote.")
    arguments = parser.parse_args()
    model, count, source = HumanModel(arguments.weights), arguments.positions, (arguments.seed, arguments.games)
    compare(model, test_positions(count, *source), history=True)
    compare(model, test_positions(-(-count // 3), *source), history=False)
    promotions(model, arguments.games)
    time_ladder(test_positions(TIMED_POSITIONS, *source), arguments.weights)


if __name__ == "__main__":
    main()
