"""Whether leaving a still board's frames undecoded changes any game.

    python -m benchmarks skipping DATA [--cases N] [--seed S] [--real] [--only CASE...]

Each case of the `spoiled` benchmark is slowed down, so that there are frames to leave out, and written as H.264. It is
then recorded twice: as `record` does, and with every frame decoded. `--real` takes each real game of labelled
stills, whole and unspoiled. Exits with 1 if skipping makes any game worse.
"""

import argparse
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import cv2
from boardcast.game.errors import BoardcastError
from boardcast.services.offline.recording import Recording

from benchmarks.spoiled.cases import DEFAULT_PLIES, SpoiledCase, draw_cases, game_folders, given_fen
from benchmarks.spoiled.kinds import KINDS
from benchmarks.spoiled.stills import read_meta
from benchmarks.spoiled.verdict import CaseTruth, CaseVerdict, judge

MAX_SLOWDOWN = 3.0
ALL_PLIES = 1000


class Pass(NamedTuple):
    games: list[tuple[str, ...]]
    """Each game's start, moves and result."""
    verdict: CaseVerdict
    frames: int


class Comparison(NamedTuple):
    name: str
    skipping: Pass
    every_frame: Pass

    @property
    def is_same(self) -> bool:
        return self.skipping.games == self.every_frame.games

    @property
    def is_worse(self) -> bool:
        return _rank(self.skipping.verdict) < _rank(self.every_frame.verdict)


def _rank(verdict: CaseVerdict) -> tuple[bool, bool]:
    return not verdict.silent, verdict.error is None


def record(video: Path, fen: str | None, truth: CaseTruth, *, every_frame: bool) -> Pass:
    recording = Recording(video, fen=fen)
    if every_frame:
        recording.source.watchers.discard(recording.pipeline.board_capture)

    frames = 0
    with suppress(BoardcastError):  # A damaged video is read to its end before it raises.
        for _ in recording:
            frames += 1
    games = [(game.start_fen, *(ply.uci for ply in game.plies), game.result) for game in recording.games]
    return Pass(games, judge(truth, list(recording.records.values())), frames)


def compare(case: SpoiledCase, data: Path) -> Comparison:
    cv2.setNumThreads(1)
    film = case.film(data, MAX_SLOWDOWN)
    with tempfile.TemporaryDirectory() as scratch:
        video = Path(scratch, "film.mp4")
        film.write(video)
        record_film = partial(record, video, given_fen(film), case.truth(film))
        return Comparison(case.name, record_film(every_frame=False), record_film(every_frame=True))


def describe(comparison: Comparison) -> str:
    def outcome(verdict: CaseVerdict) -> str:
        return f"{verdict.error or 'exact'}{' SILENT' if verdict.silent else ''}"

    skipping = comparison.skipping
    every_frame = comparison.every_frame
    line = f"{comparison.name:42}{skipping.frames / every_frame.frames:5.0%} of frames  {outcome(skipping.verdict)}"
    if comparison.is_same and not comparison.is_worse:
        return line
    return f"{line}  {'WORSE' if comparison.is_worse else 'DIFFERENT'}; every frame: {outcome(every_frame.verdict)}"


def chosen_cases(options: argparse.Namespace) -> list[SpoiledCase]:
    cases = list(options.only)
    if options.real:
        metas = {name: read_meta(folder) for name, folder in game_folders(options.data).items()}
        filmable = [name for name, meta in metas.items() if meta.get("frame_ply") and meta.get("corners")]
        cases += [SpoiledCase(name, "clean", ALL_PLIES) for name in filmable]
    return cases or draw_cases(options.data, list(KINDS), options.cases, options.seed, DEFAULT_PLIES)


def main(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path)
    parser.add_argument("--cases", type=int, default=100, help="how many to draw")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--real", action="store_true", help="run the real games")
    parser.add_argument("--only", nargs="+", type=SpoiledCase.parse, default=[], metavar="CASE", help="run these")
    parser.add_argument("--jobs", type=int, default=1, help="how many processes to use")
    options = parser.parse_args()

    comparisons = []
    with ProcessPoolExecutor(options.jobs) as pool:
        for comparison in pool.map(partial(compare, data=options.data), chosen_cases(options)):
            print(describe(comparison), flush=True)
            comparisons.append(comparison)

    same = sum(comparison.is_same for comparison in comparisons)
    worse = sum(comparison.is_worse for comparison in comparisons)
    decoded = sum(each.skipping.frames for each in comparisons) / sum(each.every_frame.frames for each in comparisons)
    print(f"\n{len(comparisons)} cases: {same} the same, {worse} worse; {decoded:.0%} of the frames were decoded")
    sys.exit(1 if worse else 0)
