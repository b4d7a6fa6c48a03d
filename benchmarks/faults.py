"""Whether a hall loses anything when its parts fail: python benchmarks/faults.py

The roles, two of each but the store, run around a real Redis, Mosquitto and MediaMTX, with a public broadcaster behind
a link that can be cut. In each run three rendered games are played before RTSP cameras, and one fault strikes at a
seeded moment. The first runs have no fault, as the baseline. It needs Linux, and exits with 1 if any check fails.
"""

import argparse
import signal
import statistics
import sys
import tempfile
import threading
import time
from collections import Counter, defaultdict, deque
from contextlib import suppress
from pathlib import Path
from random import Random

from faults_hall import Hall
from faults_kinds import FAULTS
from faults_run import Outcome, run
from footage import KINDS, clip

BASELINE = "none"
BOARDS = 3
HANDOVER_TARGET = 10.0

Run = tuple[int, str]
"""A seed, and a fault."""


def work_through(runs: deque[Run], outcomes: dict[Run, Outcome], folder: Path) -> None:
    """On one hall, which is set up anew only after a run that could not be finished."""
    while runs:
        with tempfile.TemporaryDirectory() as data, Hall(Path(data)) as hall, suppress(IndexError):
            while play(hall, runs.popleft(), outcomes, folder):
                pass


def play(hall: Hall, this: Run, outcomes: dict[Run, Outcome], folder: Path) -> bool:
    (seed, fault), began, is_finished = this, time.time(), True
    rng = Random(seed)
    clips = [clip("small", number) for number in rng.sample(range(KINDS["small"].games), BOARDS)]
    try:
        outcome = run(hall, clips, FAULTS.get(fault), rng)
    except Exception as error:
        outcome, is_finished = Outcome([f"it could not be finished: {error!r}"]), False
    if max(outcome.handovers, default=0) > HANDOVER_TARGET:
        outcome.failures.append(f"a board took {max(outcome.handovers):.1f} s to move")
    outcomes[this] = outcome
    (folder / f"{seed}.log").write_text(hall.cluster.transcript(began))
    games = "; ".join(verdict for _, verdict in outcome.verdicts)
    head = f"seed {seed}, {fault}: {games}; latest move {outcome.latest_move:.1f} s; {dict(outcome.counts)}"
    print(head, *(f"  FAILED: {failure}" for failure in outcome.failures), sep="\n", flush=True)
    return is_finished


def report(outcomes: dict[Run, Outcome]) -> None:
    by_fault = defaultdict[str, list[Outcome]](list)
    for (_, fault), outcome in sorted(outcomes.items()):
        by_fault[fault].append(outcome)
    print("\n| Fault | Runs passed | Games exact | Latest move, s | Snapshots that skipped |\n|---|---|---|---|---|")
    for fault, runs in by_fault.items():
        games = [verdict.startswith("exact") for each in runs for _, verdict in each.verdicts]
        skips = (sum(each.counts[kind] for each in runs) for kind in ("skips", "skips on reconnecting"))
        print(
            f"| {fault} | {sum(not each.failures for each in runs)} of {len(runs)} | {sum(games)} of {len(games)} |",
            "{:.1f} | {}, and {} on reconnecting |".format(max(each.latest_move for each in runs), *skips),
        )
    faulty = [outcome for (_, fault), outcome in outcomes.items() if fault != BASELINE]
    print(f"\n{sum(not each.failures for each in faulty)} of {len(faulty)} runs with a fault passed")
    for blinded, name in ((False, "Games of which every picture was seen"), (True, "Games that lost pictures")):
        print(f"{name}: {dict(Counter(v for each in faulty for was, v in each.verdicts if was == blinded))}")
    print(f"Held against the log: {dict(sum((each.counts for each in faulty), Counter[str]()))}")
    if moves := [seconds for each in faulty for seconds in each.handovers]:
        print(f"{len(moves)} boards changed workers: median {statistics.median(moves):.1f} s, worst {max(moves):.1f} s")
    longest = max(each.longest_stream for each in outcomes.values())
    largest = max(each.redis_bytes for each in outcomes.values())
    print(f"The longest stream had {longest} letters, and Redis at most {largest / 1e6:.1f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seeds", nargs="*", type=int, metavar="SEED", help="0 to 49 by default; below 0, no fault")
    parser.add_argument("--halls", type=int, default=2, help="how many run side by side")
    parser.add_argument("--logs", type=Path, help="a folder for what the processes say in each run")
    options, names = parser.parse_args(), list(FAULTS)
    seeds = options.seeds or range(-options.halls, 50)
    runs = deque((seed, BASELINE if seed < 0 else names[seed % len(names)]) for seed in seeds)
    count, outcomes = len(runs), dict[Run, Outcome]()
    for number in range(KINDS["small"].games):
        clip("small", number)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with tempfile.TemporaryDirectory() as scratch:
        (folder := options.logs or Path(scratch)).mkdir(parents=True, exist_ok=True)
        lanes = [threading.Thread(target=work_through, args=(runs, outcomes, folder)) for _ in range(options.halls)]
        for lane in lanes:
            lane.start()
        while any(lane.is_alive() for lane in lanes):
            try:
                time.sleep(0.5)
            except KeyboardInterrupt:
                print("finishing the runs that have begun", file=sys.stderr)
                runs.clear()
    if outcomes:
        report(outcomes)
    sys.exit(len(outcomes) < count or any(outcome.failures for outcome in outcomes.values()))


if __name__ == "__main__":
    main()
