"""How honestly the pipeline records real games that are spoiled as a playing hall spoils them.

    python -m benchmarks spoiled DATA [--cases N] [--seed S] [--kinds KIND...] [--save FOLDER]
    python -m benchmarks spoiled DATA --real --regressions --only GAME:KIND[:PLIES[:SEED]]...
    python -m benchmarks spoiled FOLDER --replay [--match PATTERN...] [--events] [--read-again]

DATA holds games/ and more-games/. Frames go straight to the pipeline, unless the codec or the frame rate is what spoils
them. `--save` keeps what the tracker was given, and `--replay` gives that to the tracker alone.
"""

import argparse
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from fnmatch import fnmatch
from functools import partial
from pathlib import Path
from typing import NamedTuple

import cv2

from benchmarks.spoiled.cases import DEFAULT_PLIES, REGRESSIONS, UNSPOILED, SpoiledCase, draw_cases, game_folders
from benchmarks.spoiled.kinds import KINDS
from benchmarks.spoiled.tracker_input import SUFFIX, TrackerInput
from benchmarks.spoiled.verdict import CaseVerdict, judge
from benchmarks.support.calibration import calibration_report, share
from benchmarks.support.vision_options import add_vision_options, vision_from_options


class CaseOutcome(NamedTuple):
    name: str
    kind: str
    verdict: CaseVerdict
    readings: int
    cpu_seconds: float


def run_case(case: SpoiledCase | Path, options: argparse.Namespace) -> CaseOutcome:
    """Run a case, or replay a saved one."""
    cv2.setNumThreads(1)
    started = time.process_time()
    vision = vision_from_options(options)
    if isinstance(case, Path):
        given = TrackerInput.load(case)
        if options.read_again:
            given.read_again(vision)
    else:
        given = case.run(options.folder, vision, encode=options.encode, videos=options.videos)

    if options.save:
        given.save(options.save)
    if options.events:
        print("Played:", *(" ".join(game.moves) for game in given.truth.games), sep="\n  ")
        for seconds, event in given.timed_events(vision):
            print(f"{seconds:7.1f} {event.model_dump_json(exclude_defaults=True)}")
    verdict = judge(given.truth, given.records(vision))
    return CaseOutcome(given.name, given.kind, verdict, len(given.readings), time.process_time() - started)


def describe(outcome: CaseOutcome) -> str:
    verdict = outcome.verdict
    marks = {
        "SILENT": verdict.silent,
        "NOT RIGHT": not verdict.right,
        "unknowable": not verdict.knowable,
        "last position wrong": verdict.last_position_right is False,
    }
    labels = ", ".join(mark for mark, applies in marks.items() if applies)
    cost = f"{outcome.readings:4} readings {outcome.cpu_seconds:5.1f} s"
    return f"{outcome.name:42}{cost}  {verdict.error or 'exact'}  {labels}".rstrip()


def summary_row(label: str, outcomes: Sequence[CaseOutcome]) -> str:
    verdicts = [outcome.verdict for outcome in outcomes]
    cells = (
        share(verdict.right for verdict in verdicts),
        share(verdict.error is None for verdict in verdicts if verdict.knowable),
        share(verdict.error is None for verdict in verdicts if not verdict.knowable),
        share(verdict.last_position_right for verdict in verdicts),
        sum(verdict.silent for verdict in verdicts),
        f"{sum(outcome.cpu_seconds for outcome in outcomes):.0f}",
    )
    return table_row(label, cells)


def table_row(label: str, cells: Iterable[object]) -> str:
    return f"{label:22}" + "".join(f"{cell:>17}" for cell in cells)


def report(outcomes: Sequence[CaseOutcome]) -> Iterator[str]:
    yield table_row("Kind", ("Right", "Exact, knowable", "Exact, others", "Last position", "Silently wrong", "CPU s"))
    for kind in sorted({outcome.kind for outcome in outcomes}):
        yield summary_row(kind, [outcome for outcome in outcomes if outcome.kind == kind])
    yield summary_row("All", outcomes)

    yield ""
    yield from calibration_report([outcome.verdict.moves for outcome in outcomes])


def chosen_cases(options: argparse.Namespace) -> list[SpoiledCase] | list[Path]:
    if options.replay:
        paths = sorted(options.folder.rglob(f"*{SUFFIX}"))
        return [path for path in paths if any(fnmatch(path.stem, f"*{pattern}*") for pattern in options.match)]

    games = game_folders(options.folder)
    cases = list(options.only)
    if options.real:
        cases += [SpoiledCase(game, UNSPOILED) for game in games]
    if options.regressions:
        cases += map(SpoiledCase.parse, REGRESSIONS)
    for case in cases:
        if case.game not in games:
            sys.exit(f"{options.folder}: there is no game {case.game} in it")
    return cases or draw_cases(options.folder, options.kinds, options.cases, options.seed, options.plies)


def main(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path)
    parser.add_argument("--cases", type=int, default=400, help="how many to draw")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=list(KINDS), metavar="KIND", help="%(choices)s")
    parser.add_argument("--plies", type=int, default=DEFAULT_PLIES, help="end each game after at most so many")
    parser.add_argument("--only", nargs="+", type=SpoiledCase.parse, default=[], metavar="CASE", help="run these")
    parser.add_argument("--real", action="store_true", help="run every game's own footage")
    parser.add_argument("--regressions", action="store_true", help="run the cases that were once recorded wrongly")
    parser.add_argument("--encode", action="store_true", help="put every film through H.264")
    parser.add_argument("--videos", type=Path, metavar="FOLDER", help="the same, and keep the videos")
    parser.add_argument("--save", type=Path, metavar="FOLDER", help="keep what the tracker was given")
    parser.add_argument("--replay", action="store_true", help="give the tracker what was saved under the folder")
    parser.add_argument("--match", nargs="+", default=[""], metavar="PATTERN", help="replay only names with these")
    parser.add_argument("--read-again", action="store_true", help="in a replay, run the reader on the saved images")
    parser.add_argument("--events", action="store_true", help="print every event")
    add_vision_options(parser)
    parser.add_argument("--jobs", type=int, default=1, help="how many processes to use")
    options = parser.parse_args()

    cases = chosen_cases(options)
    if not cases:
        sys.exit(f"{options.folder}: no such cases in it")
    if options.videos:
        options.videos.mkdir(parents=True, exist_ok=True)

    outcomes = []
    with ProcessPoolExecutor(options.jobs) as pool:
        run_all = pool.map if options.jobs > 1 else map
        for outcome in run_all(partial(run_case, options=options), cases):
            print(describe(outcome), flush=True)
            outcomes.append(outcome)
    print("", *report(outcomes), sep="\n")
