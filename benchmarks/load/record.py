"""The CPU time that `boardcast record` takes, compared with decoding alone.

    python -m benchmarks record [--kinds KIND...] [--rounds N]

Each program is a process of its own, timed from start to exit, on a rendered game (see the `footage` benchmark).
The baseline is the cheaper of the ffmpeg program and a bare loop over PyAV's copy of its decoder, each on one thread.
"""

import argparse
import io
import math
import os
import shutil
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import chess.pgn

from benchmarks.load.footage import FOOTAGE_KINDS, game_clip
from benchmarks.support.resource_meter import children_cpu_seconds

TARGET_RATIOS = {"long": 0.5, "hall25": 1.3}
BARE_LOOP = """
import sys, av
with av.open(sys.argv[1]) as container:
    container.streams.video[0].thread_count = 1
    for _ in container.decode(video=0):
        pass
"""

CommandLine = list[str | Path]


class TimedRun(NamedTuple):
    cpu_seconds: float
    wall_seconds: float
    output: str


def run_timed(command: CommandLine) -> TimedRun:
    """Run a command, with no hint about threads that a user would not give."""
    environment = {name: value for name, value in os.environ.items() if not name.endswith("_NUM_THREADS")}
    before = children_cpu_seconds()
    started = time.monotonic()
    result = subprocess.run(command, env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if result.returncode:
        sys.exit(f"{command[0]} failed: {result.stderr.strip()}")
    return TimedRun(children_cpu_seconds() - before, time.monotonic() - started, result.stdout)


def uci_games(pgn: str) -> list[tuple[str, ...]]:
    """The moves of each game in a PGN text."""
    file = io.StringIO(pgn)
    games = []
    while game := chess.pgn.read_game(file):
        games.append(tuple(move.uci() for move in game.mainline_moves()))
    return games


def decoder_commands(video: Path) -> dict[str, CommandLine]:
    commands: dict[str, CommandLine] = {"PyAV, decoding only": [sys.executable, "-c", BARE_LOOP, video]}
    ffmpeg = shutil.which("ffmpeg")
    if ffmpeg:
        commands["ffmpeg, decoding only"] = [ffmpeg, "-threads", "1", "-i", video, "-f", "null", "-"]
    else:
        print("There is no ffmpeg on PATH, so PyAV alone is the baseline.")
    return commands


def measure(kind: str, rounds: int, weights: Path | None) -> bool:
    """Print the figures for one kind of footage, and return whether they meet the target."""
    clip = game_clip(kind)
    decoders = decoder_commands(clip.video)
    record: CommandLine = [Path(sys.executable).with_name("boardcast"), "record", clip.video]
    if weights:
        record += ["--weights", weights]

    runs: defaultdict[str, list[TimedRun]] = defaultdict(list)
    for _ in range(rounds):
        for name, command in (decoders | {"record": record}).items():
            runs[name].append(run_timed(command))

    is_exact = all(uci_games(run.output) == [clip.uci] for run in runs["record"])
    print(f"{kind}: {len(clip.uci)} plies in {clip.seconds:.0f} s, {'exact' if is_exact else 'WRONG'}")
    medians = {name: statistics.median(run.cpu_seconds for run in runs[name]) for name in runs}
    for name, cpu_seconds in medians.items():
        wall_seconds = statistics.median(run.wall_seconds for run in runs[name])
        print(f"  {name:22} {cpu_seconds:6.1f} s of CPU, {wall_seconds:6.1f} s in all")

    ratio = medians["record"] / min(medians[name] for name in decoders)
    target = TARGET_RATIOS.get(kind, math.inf)
    verdict = f" (target: {target}{', MISSED' if ratio > target else ''})" if kind in TARGET_RATIOS else ""
    print(f"  {'Ratio':22} {ratio:6.2f}{verdict}", flush=True)
    return is_exact and ratio <= target


def main(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--kinds", nargs="+", choices=FOOTAGE_KINDS, default=["long", "hall25", "phone"])
    parser.add_argument("--rounds", type=int, default=3, help="how many runs to take the median of")
    parser.add_argument("--weights", type=Path, help="a folder with another reader")
    options = parser.parse_args()

    targets_met = [measure(kind, options.rounds, options.weights) for kind in options.kinds]
    sys.exit(0 if all(targets_met) else 1)
