"""What time does to the pipeline: python benchmarks/endurance.py [--minutes N]

It times tracker updates early and late in long games, then watches a still board, and an empty table, for an hour.
"""

import argparse
import gc
import random
import statistics
import time
import tracemalloc
from dataclasses import replace

import chess
import numpy as np
from boardcast.game.events import MovePlayed
from boardcast.game.reading import Reading, cells_of
from boardcast.models.training.film.frames import frames
from boardcast.models.training.film.stage import Stage
from boardcast.models.vision.geometry import Image
from boardcast.services.follower import Follower
from boardcast.services.habits import informed_tracker
from boardcast.services.lookout import Lookout
from boardcast.stream.frame import Frame

GAMES, PLIES, WINDOW = 5, 310, 10
RATE, SIZE, SENSOR_NOISE = 10, (640, 480), 3.0
WARM_UP_MINUTES = 2


def long_game(seed: int) -> list[chess.Move]:
    """Random moves that seldom capture, so that ply 300 has a crowded board, as ply 10 has."""
    rng, board = random.Random(seed), chess.Board()
    while board.ply() < PLIES:
        moves = list(board.legal_moves)
        board.push(rng.choices(moves, [0.01 if board.is_capture(move) else 1 for move in moves])[0])
        if board.is_game_over():
            board.reset()
    return board.move_stack


def update_times(real: Reading) -> None:
    """Every update brings a move, which is the dearest ordinary case. Each class looks as it does in a real reading."""
    early: list[float] = []
    late: list[float] = []
    shown = real.probabilities.argmax(1)
    examples = np.array([np.flatnonzero(shown == kind)[0] if kind in shown else 0 for kind in range(13)])
    for seed in range(GAMES):
        board, tracker, rng = chess.Board(), informed_tracker(), np.random.default_rng(seed)
        for ply, move in enumerate([None, *(moves := long_game(seed))]):
            if move:
                board.push(move)
            cells = cells_of(board)
            assert real.features is not None and real.local_features is not None
            reading = replace(
                real,
                time=ply * 5.0,
                probabilities=np.eye(13)[cells] * 0.9 + rng.dirichlet(np.full(13, 0.1), 64) * 0.1,
                far_left_light=1.0,
                features=real.features[examples[cells]],
                local_features=real.local_features[examples[cells]],
                patches=None,
            )
            began = time.process_time()
            tracker.see(reading)
            if (window := early if abs(ply - 10) < WINDOW else late if abs(ply - 300) < WINDOW else None) is not None:
                window.append((time.process_time() - began) * 1000)
        assert tracker.record and [ply.uci for ply in tracker.record.plies] == [move.uci() for move in moves]
    print(f"Median update around ply 10   {statistics.median(early):.1f} ms")
    print(f"Median update around ply 300  {statistics.median(late):.1f} ms")


def watch(name: str, image: Image, minutes: int) -> None:
    rng, follower, moves, warm = np.random.default_rng(0), Follower(), 0, 0
    noisy = [np.clip(image + rng.normal(0, SENSOR_NOISE, image.shape), 0, 255).astype(np.uint8) for _ in range(23)]
    tracemalloc.start()
    for number in range(minutes * 60 * RATE):
        if number == WARM_UP_MINUTES * 60 * RATE:
            gc.collect()
            warm = tracemalloc.get_traced_memory()[0]
        events = follower.see(Frame(noisy[rng.integers(len(noisy))], number / RATE)).events
        moves += sum(isinstance(event, MovePlayed) for event in events)
    gc.collect()
    grown = (tracemalloc.get_traced_memory()[0] - warm) / 1000
    tracemalloc.stop()
    print(f"{name}, {minutes} min: {follower.readings} readings, {moves} moves, Python heap {grown:+.0f} kB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=int, default=60)
    minutes = max(parser.parse_args().minutes, WARM_UP_MINUTES + 1)
    image, _ = next(iter(frames(Stage(chess.Board()).wait(1).film(), SIZE, RATE)))
    reading = Lookout().look(Frame(image, 0.0))
    assert reading, "the rendered board was not found"
    update_times(reading)
    watch("Still board", image, minutes)
    bare = image[: SIZE[1] // 8, : SIZE[0] // 8]
    watch("Empty table", np.tile(np.hstack([bare, bare[:, ::-1]]), (8, 4, 1)), minutes)


if __name__ == "__main__":
    main()
