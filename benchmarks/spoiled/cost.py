"""The CPU that a shaking camera or flickering light costs, against the same game from a steady camera.

    python -m benchmarks shake DATA [--games GAME...] [--kinds KIND...] [--plies N] [--fps N] [--period SECONDS]

It counts the time in `BoardPipeline.see` once the board has been found, on frames as a decoder gives them. The kinds of
one game have the same timeline, and take turns frame by frame, so that other load on the machine affects them alike.
"""

import argparse
import time
from collections.abc import Iterator
from pathlib import Path

import av
import cv2
import numpy as np
from boardcast.game.events import Event, fold
from boardcast.services.pipeline.board_pipeline import BoardPipeline
from boardcast.stream.frame import Frame

from benchmarks.spoiled.cases import game_folders
from benchmarks.spoiled.film import HOLD_SECONDS, SpoiledFilm
from benchmarks.spoiled.kinds import KINDS

STEADY = "clean"
UNSTEADY = ("flicker", "wobble", "handheld", "hunting")
GAMES = ("dobson_club", "butler_game15", "bgu_game2")


class TimedPipeline:
    """A pipeline that follows one kind of film, and the CPU time that it has taken."""

    def __init__(self, folder: Path, kind: str, options: argparse.Namespace) -> None:
        self.film = SpoiledFilm.of(folder, options.plies, np.random.default_rng(0))
        self.film.fps = options.fps
        for shot in self.film.shots[1:-1]:
            shot.seconds *= options.period / np.mean(HOLD_SECONDS)
        for spoil in KINDS[kind].spoilers:
            spoil(self.film)
        self.pipeline = BoardPipeline()
        self.cpu_seconds = 0.0
        self._events: list[Event] = []

    def frames(self) -> Iterator[Frame]:
        for number, image in self.film.frames():
            planes = np.asarray(cv2.cvtColor(image, cv2.COLOR_BGR2YUV_I420), np.uint8)
            yield Frame(av.VideoFrame.from_ndarray(planes, format="yuv420p"), number / self.film.fps)

    def see(self, frame: Frame) -> None:
        has_found_board = self.pipeline.readings > 0
        started = time.thread_time()
        self._events += self.pipeline.see(frame).events
        if has_found_board:
            self.cpu_seconds += time.thread_time() - started

    def is_exact(self) -> bool:
        games = fold([*self._events, *self.pipeline.finish().events])
        return [[ply.uci for ply in game.plies] for game in games] == [self.film.game.moves]


def run_game(folder: Path, options: argparse.Namespace) -> Iterator[str]:
    runs = {kind: TimedPipeline(folder, kind, options) for kind in (STEADY, *options.kinds)}
    steady = runs[STEADY]
    for frames in zip(*(run.frames() for run in runs.values()), strict=True):
        for run, frame in zip(runs.values(), frames, strict=True):
            run.see(frame)

    for kind, run in runs.items():
        cost = f"{run.cpu_seconds:5.2f} s {run.cpu_seconds / steady.cpu_seconds:5.2f} times"
        verdict = "exact" if run.is_exact() else "WRONG"
        yield f"{folder.name:16}{kind:10}{cost} {run.pipeline.readings:4} readings  {verdict}"


def main(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path)
    parser.add_argument("--games", nargs="+", default=GAMES, metavar="GAME")
    parser.add_argument("--kinds", nargs="+", choices=UNSTEADY, default=UNSTEADY[:3])
    parser.add_argument("--plies", type=int, default=10)
    parser.add_argument("--fps", type=int, default=10)
    parser.add_argument("--period", type=float, default=3, help="seconds for each ply")
    options = parser.parse_args()

    folders = game_folders(options.folder)
    for game in options.games:
        if game not in folders:
            parser.error(f"{options.folder}: there is no game {game} in it")

    cv2.setNumThreads(1)
    for game in options.games:
        print(*run_game(folders[game], options), sep="\n", flush=True)
