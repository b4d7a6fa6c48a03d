"""How the reader errs on real games, beside how the simulated one does: python benchmarks/misreadings.py GAMES

GAMES holds a folder for each game, with frames/ and a meta.json that gives corners, moves and each frame's ply.
"""

import argparse
import json
from pathlib import Path

import chess
import cv2
import numpy as np
from boardcast.game.reading import Cells, Floats, cells_of
from boardcast.models.training.film.props import random_props
from boardcast.models.training.film.readings import readings
from boardcast.models.training.film.stage import Stage
from boardcast.models.training.film.timeline import Shot
from boardcast.models.vision.geometry import rectify
from boardcast.models.vision.reader import Reader
from scoring import MOVES, load_games

Run = tuple[Cells, Floats]
"""Successive positions on one set: n x 64 true classes, and n x 64 x 13 probabilities."""
STILLS = 16
"""How many successive stills are read from the middle of each game."""


def real_run(folder: Path, reader: Reader) -> Run | None:
    meta = json.loads((folder / "meta.json").read_text())
    if "frame_ply" not in meta:
        return None
    board = chess.Board(meta["start_fen"])
    positions = [cells_of(board)]
    for move in meta["moves_uci"]:
        board.push_uci(move)
        positions.append(cells_of(board))
    corners = np.array([meta["corners"][name] for name in ("a8", "h8", "h1", "a1")], np.float32)
    turns = max(range(4), key=lambda k: np.roll(corners, -k, 0)[2:, 1].sum())  # the near edge is the lowest
    stills = list(zip(sorted((folder / "frames").iterdir()), meta["frame_ply"], strict=False))
    stills = [still for still in stills if still[1] is not None][max(0, (len(stills) - STILLS) // 2) :][:STILLS]
    views = (rectify(np.asarray(cv2.imread(str(path)), np.uint8), np.roll(corners, -turns, 0)) for path, _ in stills)
    truth = [np.rot90(positions[ply].reshape(8, 8), turns).ravel() for _, ply in stills]
    return np.array(truth), np.array([reader.read(view).probabilities for view in views])


def statistics(runs: list[Run]) -> dict[str, str]:
    truth, probabilities = (np.concatenate(part) for part in zip(*runs, strict=True))
    read, piece = probabilities.argmax(2), truth > 0
    wrong, both = read != truth, piece & (read > 0)
    colour = both & ((read > 6) != (truth > 6))
    of_truth = np.take_along_axis(probabilities, truth[..., None].astype(int), 2)[..., 0]
    errors = [chances.argmax(2) != cells for cells, chances in runs]
    unchanged = [cells[1:] == cells[:-1] for cells, _ in runs]
    repeats = np.concatenate([bad[1:][bad[:-1] & same] for bad, same in zip(errors, unchanged, strict=True)])

    def spread(values: Floats, digits: int = 3) -> str:
        return " / ".join(f"{value:.{digits}f}" for value in np.quantile(values, [0.1, 0.5, 0.9]))

    return {
        "pieces of the wrong kind": f"{(both & wrong & ~colour).sum() / piece.sum():.2%}",
        "pieces of the wrong colour": f"{colour.sum() / piece.sum():.2%}",
        "pieces missed": f"{(read[piece] == 0).mean():.2%}",
        "empty squares filled": f"{wrong[~piece].mean():.2%}",
        "errors still there a ply later": f"{repeats.mean():.0%}",
        "wrong squares a picture, by set *": spread(np.array([bad.sum(1).mean() for bad in errors]), 1),
        "confidence in an error *": spread(probabilities.max(2)[wrong]),
        "chance left to the truth then *": spread(of_truth[wrong]),
        "confidence in a right piece *": spread(of_truth[piece & ~wrong]),
        "confidence in a right empty square *": spread(of_truth[~piece & ~wrong]),
    }


def simulated_run(seed: int, moves: list[str]) -> Run:
    """As many clear views, from angles like the real games': mostly overhead."""
    board, shot = chess.Board(), Shot(elevation=(85, 85, 85, 85, 85, 45, 30)[seed % 7], azimuth=0)
    for san in moves[: len(moves) // 3]:
        board.push_san(san)
    stage = Stage(board, props=random_props(seed), shot=shot, seed=seed)
    film = stage.play(" ".join(moves[len(moves) // 3 :][:STILLS])).film()
    seen = list(readings(film, seed))
    plies = film.games[0].plies
    clear = [[reading for reading in seen if reading.time < ply.clear_at + 1.4][-1] for ply in plies]
    truth = [cells_of(chess.Board(ply.fen)) for ply in plies]
    return np.array(truth), np.array([reading.probabilities for reading in clear])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("games", type=Path)
    parser.add_argument("--moves", type=Path, default=MOVES, help="games for the simulated side")
    parser.add_argument("--sets", type=int, default=140, help="how many sets to simulate")
    arguments = parser.parse_args()
    reader = Reader()
    runs = (real_run(meta.parent, reader) for meta in sorted(arguments.games.glob("*/meta.json")))
    if not (found := [run for run in runs if run]):
        parser.error(f"{arguments.games}: no game of stills")
    games = load_games(arguments.moves, range(60, 121))
    real = statistics(found)
    simulated = statistics([simulated_run(seed, games[seed % len(games)]) for seed in range(arguments.sets)])
    print(f"{'':38}{'real':24}simulated")
    for name in real:
        print(f"{name:38}{real[name]:24}{simulated[name]}")
    print("* the 10th, 50th and 90th percentile")


if __name__ == "__main__":
    main()
