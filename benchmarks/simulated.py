"""The tracker on whole games of simulated readings: python benchmarks/simulated.py [--games N] [--seed S]

`--game N` follows one game alone, and prints what was played and every event.
"""

import argparse
import random
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from boardcast.game.events import Event, fold
from boardcast.models.training.film.plots import random_plot
from boardcast.models.training.film.readings import readings
from boardcast.services.habits import informed_tracker
from scoring import MOVES, Score, draw_game, load_games, report, score

LENGTHS = range(60, 161)
GAMES_A_SEED = 1_000_000


def follow(number: int, seed: int, moves: list[str], verbose: bool = False) -> Score:
    plot, tracker, events = random_plot(seed, moves), informed_tracker(), list[Event]()
    log = [(ply.clear_at, f"PLAYED {ply.san or ply.kind}") for game in plot.film.games for ply in game.plies]

    def note(time: float, news: list[Event]) -> None:
        events.extend(news)
        log.extend((time, event.model_dump_json(exclude_defaults=True)) for event in news if verbose)

    for reading in readings(plot.film, seed):
        note(reading.time, tracker.see(reading).events)
    note(plot.film.timeline.end, tracker.finish().events)
    for time, line in sorted(log, key=lambda entry: entry[0]) if verbose else []:
        print(f"{time:7.1f} {line}")
    return score(f"game {number}", plot.events, plot.film.games, fold(events))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--game", type=int, nargs="+", help="follow only these; one alone is shown in full")
    parser.add_argument("--moves", type=Path, default=MOVES, help="a game of SAN moves on each line")
    parser.add_argument("--jobs", type=int, default=1, help="how many processes to use")
    arguments = parser.parse_args()
    games, numbers = load_games(arguments.moves, LENGTHS), arguments.game or range(arguments.games)
    seeds = [arguments.seed * GAMES_A_SEED + number for number in numbers]
    moves = [draw_game(games, random.Random(f"moves {seed}")) for seed in seeds]
    if arguments.jobs > 1:
        with ProcessPoolExecutor(arguments.jobs) as pool:
            scores = list(pool.map(follow, numbers, seeds, moves))
    else:
        verbose = len(arguments.game or []) == 1
        scores = [follow(*job, verbose) for job in zip(numbers, seeds, moves, strict=True)]
    print(report(scores))


if __name__ == "__main__":
    main()
