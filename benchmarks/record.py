"""The CPU that `boardcast record` takes, against decoding alone: python benchmarks/record.py [--rounds N]

Each is a process of its own, timed from its start to its end, on ten minutes of a rendered game in 720p H.264.
The baseline is the cheaper of the ffmpeg program and a bare loop over PyAV's copy of its decoder, each on one thread.
"""

import argparse
import io
import os
import resource
import shutil
import statistics
import subprocess
import sys
from pathlib import Path

import chess.pgn
from footage import KINDS, clip

TARGET = 1.5
BARE_LOOP = """
import sys, av
with av.open(sys.argv[1]) as container:
    container.streams.video[0].thread_count = 1
    for _ in container.decode(video=0):
        pass
"""


def timed(*command: str | Path) -> tuple[float, str]:
    """Its seconds of CPU, and what it printed. It gets no hint about threads that a user would not give."""
    environment = {name: value for name, value in os.environ.items() if not name.endswith("_NUM_THREADS")}
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    done = subprocess.run(command, env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{command[0]} failed: {done.stderr.strip()}")
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before, done.stdout


def games_in(pgn: str) -> list[tuple[str, ...]]:
    text = io.StringIO(pgn)
    return [
        tuple(move.uci() for move in game.mainline_moves()) for game in iter(lambda: chess.pgn.read_game(text), None)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kind", choices=KINDS, default="long", help="of footage")
    parser.add_argument("--rounds", type=int, default=3, help="the median of so many is given")
    parser.add_argument("--weights", type=Path, help="a folder with another reader")
    arguments = parser.parse_args()
    game, weights = clip(arguments.kind), ["--weights", arguments.weights] if arguments.weights else []
    decoders = {"PyAV, decoding only": [sys.executable, "-c", BARE_LOOP, game.video]}
    if ffmpeg := shutil.which("ffmpeg"):
        decoders["ffmpeg, decoding only"] = [ffmpeg, "-threads", "1", "-i", game.video, "-f", "null", "-"]
    else:
        print("There is no ffmpeg on PATH, so PyAV alone is the baseline.")
    commands = decoders | {"record": [Path(sys.executable).with_name("boardcast"), "record", game.video, *weights]}
    rounds = [{name: timed(*command) for name, command in commands.items()} for _ in range(arguments.rounds)]
    seconds = {name: statistics.median(each[name][0] for each in rounds) for name in commands}
    for name, median in seconds.items():
        print(f"{name:22} {median:6.1f} s of CPU ({', '.join(f'{each[name][0]:.1f}' for each in rounds)})")
    ratio = seconds["record"] / min(seconds[name] for name in decoders)
    exact = all(games_in(each["record"][1]) == [game.uci] for each in rounds)
    print(f"{'Ratio':22} {ratio:6.2f} (target: {TARGET}){'' if ratio <= TARGET else ': MISSED'}")
    print(f"{'PGN':22} {'exact' if exact else 'WRONG'}, {len(game.uci)} plies in {game.seconds:.0f} s")
    sys.exit(not (exact and ratio <= TARGET))


if __name__ == "__main__":
    main()
