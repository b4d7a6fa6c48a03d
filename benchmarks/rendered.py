"""The whole pipeline on rendered games: python benchmarks/rendered.py FOLDER [--games N] [--seed S]

Each game is filmed into FOLDER once, as a video and its truth; later runs only follow the videos.
"""

import argparse
import random
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from boardcast.game.events import fold
from boardcast.game.record import Frozen
from boardcast.models.training.film.frames import frames
from boardcast.models.training.film.plots import random_plot
from boardcast.models.training.film.truth import TrueGame
from boardcast.models.training.film.video import write_video
from boardcast.models.vision.choice import Vision
from boardcast.services.follower import Follower
from boardcast.services.habits import informed_tracker
from boardcast.services.threads import leave_cores_to_boards
from boardcast.stream.video import VideoFile
from choosing import add_vision, vision_of
from scoring import MOVES, Score, draw_game, load_games, report, score
from split import readings_apart

LENGTHS, FEWEST_PLIES = range(60, 91), 60
SIZE, RATE = (640, 480), 5
THINK = (0.8, 3.0)
GAMES_A_SEED = 1_000_000
RARE_EVENTS = {
    22: "camera gone ten minutes",
    23: "camera replaced",
    24: "mirrored picture",
    25: "Chess960",
    26: "illegal move",
    27: "stand-in for a queen",
}
"""These games are drawn again until they hold an event that thirty games could well miss."""
MOST_DRAWS = 1000


class Meta(Frozen):
    events: tuple[str, ...]
    games: tuple[TrueGame, ...]


def render(folder: Path, seed: int, games: list[list[str]]) -> None:
    began, choices = time.process_time(), random.Random(f"moves {seed}")
    wanted = RARE_EVENTS.get(seed % GAMES_A_SEED)
    for _ in range(MOST_DRAWS):  # an outage or a late start may leave too few plies on film
        plot = random_plot(choices.getrandbits(31) if wanted else seed, draw_game(games, choices), THINK)
        if len(plot.film.games[0].plies) >= FEWEST_PLIES and wanted in (None, *plot.events):
            break
    else:
        sys.exit(f"{folder.name}: none of the games gives a fit film of {FEWEST_PLIES} plies")
    folder.mkdir(parents=True, exist_ok=True)
    write_video(folder / "video.mp4", frames(plot.film, SIZE, RATE), RATE, {"crf": "24", "preset": "superfast"})
    (folder / "meta.json").write_text(Meta(events=plot.events, games=plot.film.games).model_dump_json())
    print(f"{folder.name}: rendered in {time.process_time() - began:.0f} s of CPU", file=sys.stderr)


def follow(folder: Path, vision: Vision, late: float | None) -> Score:
    meta, video = Meta.model_validate_json((folder / "meta.json").read_text()), VideoFile(folder / "video.mp4")
    if late is None:
        follower = Follower(vision=vision)
        updates = [*map(follower.see, video), follower.finish()]
        count = follower.readings
    else:
        tracker = informed_tracker()
        updates = [*map(tracker.see, readings_apart(video, late, vision)), tracker.finish(video.duration)]
        count = len(updates) - 1
    found = score(folder.name, meta.events, meta.games, fold(event for update in updates for event in update.events))
    print(f"{folder.name}: {found.fault or 'exact'} ({count} readings)", file=sys.stderr)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--games", type=int, default=30)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--game", type=int, nargs="+", help="only these games")
    parser.add_argument("--moves", type=Path, default=MOVES, help="a game of SAN moves on each line")
    add_vision(parser)
    parser.add_argument("--split", type=float, metavar="SECONDS", help="as the roles do, with verdicts so late")
    parser.add_argument("--render-only", action="store_true")
    parser.add_argument("--jobs", type=int, default=1, help="how many processes follow the videos")
    arguments = parser.parse_args()
    leave_cores_to_boards()
    folders = []
    for number in arguments.game or range(arguments.games):
        folders.append(arguments.folder / f"seed{arguments.seed}-game{number:02}")
        if not (folders[-1] / "meta.json").is_file():
            render(folders[-1], arguments.seed * GAMES_A_SEED + number, load_games(arguments.moves, LENGTHS))
    if not arguments.render_only:
        with ProcessPoolExecutor(arguments.jobs) as pool:
            print(report(list(pool.map(partial(follow, vision=vision_of(arguments), late=arguments.split), folders))))


if __name__ == "__main__":
    main()
