"""Rendered games as a camera would send them, with their truth: python benchmarks/footage.py [KIND]...

Each is made when first asked for, and kept in the renderer's cache. A game's number alone decides its moves, set,
board, light, camera angle and timing: none was chosen for how well it is read.
"""

import argparse
import random
import sys
import time
from dataclasses import dataclass
from functools import cache
from itertools import count
from pathlib import Path

from boardcast.game.record import Frozen
from boardcast.models.training.film.frames import planar_frames
from boardcast.models.training.film.gestures import Style
from boardcast.models.training.film.props import random_props
from boardcast.models.training.film.stage import Film, Stage
from boardcast.models.training.film.timeline import Man, Shot
from boardcast.models.training.film.video import write_video
from boardcast.models.training.render.bodies import clearance
from boardcast.models.training.render.cache import cached
from scoring import MOVES, draw_game, load_games

KEY_INTERVAL = 2
"""Seconds between key frames."""
LEAD_IN = 4
"""Seconds of the starting position, at least, before the first hand comes; and of the last position at the end."""
JITTER = 0.3
"""A ply begins up to this share of its period late, so that boards do not keep in step."""
EDITION = 1
"""Raise it when films are made differently."""


@dataclass(frozen=True)
class Kind:
    size: tuple[int, int]
    rate: int
    kilobits: int
    plies: int
    period: float
    """Seconds to a ply, on average."""
    games: int = 4


KINDS = {
    "hall10": Kind((1280, 720), 10, 1000, 32, 4),
    "hall25": Kind((1280, 720), 25, 2000, 32, 4),
    "long": Kind((1280, 720), 25, 2000, 74, 8, games=1),
    "small": Kind((640, 360), 10, 400, 12, 3),
}


class Clip(Frozen):
    video: Path
    rate: int
    seconds: float
    uci: tuple[str, ...]
    san: tuple[str, ...]
    clear: tuple[float, ...]
    """For each ply, the time of the first frame that shows it made, with the hand before no square's centre."""


@cache
def clip(kind: str, number: int = 0) -> Clip:
    """Numbers past the kind's count of games begin again at its first."""
    spec = KINDS[kind]
    number %= spec.games
    film, name = _stage(spec, number), f"footage{EDITION}-{kind}-{number}.mp4"
    plies = film.games[0].plies
    return Clip(
        video=cached(name, lambda path: _shoot(film, spec, path, name)),
        rate=spec.rate,
        seconds=round(film.timeline.end),
        uci=tuple(ply.uci for ply in plies),
        san=tuple(ply.san for ply in plies),
        clear=tuple(_first_clear(film, ply.clear_at, spec) for ply in plies),
    )


@cache
def _real_games() -> list[list[str]]:
    return load_games(MOVES, range(80, 121))


def _stage(kind: Kind, number: int) -> Film:
    """A real game's first plies, seen from beside the board and from 45 degrees or more, as the manual advises."""
    rng = random.Random(f"footage {number}")
    moves = draw_game(_real_games(), rng)
    azimuth = rng.choice([-90, 90]) + rng.uniform(-15, 15)
    shot = Shot(rng.uniform(45, 85), azimuth, rng.uniform(14, 22), rng.gauss(0, 2), rng.uniform(0.7, 0.85))
    props = random_props(rng.getrandbits(31), rng.choice(["staunton", "staunton", "soviet"]))
    stage = Stage(props=props, shot=shot, think=0, pace=rng.uniform(0.8, 1.0), seed=number)
    for index, san in enumerate(moves[: kind.plies]):
        begins = LEAD_IN + (index + rng.uniform(0, JITTER)) * kind.period
        stage.wait(max(0.2, begins - stage.table.now)).play(san, Style(other_first=rng.random() < 0.3))
    last_frame = 2 * LEAD_IN + kind.plies * kind.period - 0.5 / kind.rate
    return stage.film(linger=last_frame - stage.table.now)


def _first_clear(film: Film, made_by: float, kind: Kind) -> float:
    """The film's own time waits for the hand to be going home; this one does not wait for a capture to be put aside."""
    timeline, eye = film.timeline, film.timeline.shot.last.pinhole(kind.size).eye

    def on_board(frame: int) -> set[Man]:
        return {man for man in timeline.men.at(frame / kind.rate) if 0 < man.x < 8 and 0 < man.y < 8}

    def is_clear(frame: int) -> bool:
        hands = enumerate(timeline.at(frame / kind.rate).hands)
        return all(clearance(eye, film.props.arm(seat, hand)).min() > 0 for seat, hand in hands if hand)

    made = int(made_by * kind.rate) + 1
    while on_board(made - 1) == on_board(made):
        made -= 1
    return next(filter(is_clear, count(made))) / kind.rate


def _shoot(film: Film, kind: Kind, path: Path, name: str) -> None:
    """High profile at a steady bit rate, with no B-frames: what an IP camera sends."""
    began, bits = time.process_time(), f"{kind.kilobits}k"
    options = {
        "preset": "superfast",
        "tune": "zerolatency",
        "threads": "1",
        "b": bits,
        "maxrate": bits,
        "bufsize": bits,
    }
    options |= {"g": str(KEY_INTERVAL * kind.rate), "sc_threshold": "0"}
    write_video(path, planar_frames(film, kind.size, kind.rate), kind.rate, options)
    print(f"{name}: rendered in {time.process_time() - began:.0f} s of CPU", file=sys.stderr)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", metavar="KIND", help=f"{', '.join(KINDS)}; all by default")
    kinds = parser.parse_args().kinds or KINDS
    if unknown := set(kinds) - set(KINDS):
        parser.error(f"there is no kind {min(unknown)}")
    for kind in kinds:
        for number in range(KINDS[kind].games):
            made = clip(kind, number)
            print(f"{made.video}: {made.seconds:.0f} s, {' '.join(made.san)}", flush=True)


if __name__ == "__main__":
    main()
