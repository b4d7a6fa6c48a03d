"""Render the games that the load benchmarks send as camera video.

    python -m benchmarks footage [KIND]...

A clip is rendered when it is first needed, and kept in the renderer's cache. A game's number alone decides its moves,
set, board, light, camera angle and timing: none was chosen for how well it is read.
"""

import argparse
import random
import sys
import time
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from boardcast.game.record import Frozen
from boardcast.models.synthetic.film.builder import FilmBuilder, SyntheticFilm
from boardcast.models.synthetic.film.frames import planar_frames
from boardcast.models.synthetic.film.gestures import MoveStyle
from boardcast.models.synthetic.film.scene_props import random_props
from boardcast.models.synthetic.film.timeline import CameraShot, PlacedPiece
from boardcast.models.synthetic.film.video import write_video
from boardcast.models.synthetic.render.bodies import clearance
from boardcast.models.synthetic.render.cache import cached

from benchmarks.support.scoring import HUMAN_GAMES, draw_game, load_games

KEY_INTERVAL = 2
"""Seconds between key frames."""
LEAD_IN = 4
"""The starting position is shown for at least this many seconds before the first move, and the last one at the end."""
JITTER = 0.3
"""A ply begins up to this share of its period late, so that boards do not keep in step."""
CACHE_VERSION = 2
"""Raise this when films are made differently."""


@dataclass(frozen=True)
class FootageSpec:
    """The video format and the length of one kind of footage."""

    size: tuple[int, int]
    rate: int
    kilobits: int
    plies: int
    period: float
    """Seconds for each ply, on average."""
    games: int = 4
    is_vbr: bool = False
    """Whether the bit rate is variable, so that `kilobits` is only its limit."""
    is_phone: bool = False
    """Whether it is encoded as a phone records, rather than as an IP camera sends."""


FOOTAGE_KINDS = {
    "hall10": FootageSpec(size=(1280, 720), rate=10, kilobits=1000, plies=32, period=4),
    "hall25": FootageSpec(size=(1280, 720), rate=25, kilobits=2000, plies=32, period=4),
    "slow25": FootageSpec(size=(1280, 720), rate=25, kilobits=2000, plies=6, period=30, games=3),
    "slow25vbr": FootageSpec(size=(1280, 720), rate=25, kilobits=4000, plies=6, period=30, games=3, is_vbr=True),
    "long": FootageSpec(size=(1280, 720), rate=25, kilobits=2000, plies=20, period=30, games=1),
    "phone": FootageSpec(size=(1920, 1080), rate=30, kilobits=8000, plies=6, period=30, games=1, is_phone=True),
    "small": FootageSpec(size=(640, 360), rate=10, kilobits=400, plies=12, period=3),
}


class GameClip(Frozen):
    """A rendered video of one game, with the moves that it shows."""

    video: Path
    rate: int
    seconds: float
    uci: tuple[str, ...]
    san: tuple[str, ...]
    hand_clear_times: tuple[float, ...]
    """For each ply, the time of the first frame that shows it complete, with no square's centre behind a hand."""


@cache
def game_clip(kind: str, number: int = 0) -> GameClip:
    """Get a clip, rendering it if it is not cached. Numbers past the kind's count of games wrap around."""
    spec = FOOTAGE_KINDS[kind]
    number %= spec.games
    film = _build_film(spec, number)
    name = f"footage{CACHE_VERSION}-{kind}-{number}.mp4"
    plies = film.games[0].plies
    return GameClip(
        video=cached(name, lambda path: _render(film, spec, path, name)),
        rate=spec.rate,
        seconds=round(film.timeline.end),
        uci=tuple(ply.uci for ply in plies),
        san=tuple(ply.san for ply in plies),
        hand_clear_times=tuple(_hand_clear_time(film, ply.clear_at, spec) for ply in plies),
    )


@cache
def _real_games() -> list[list[str]]:
    return load_games(HUMAN_GAMES, range(80, 121))


def _build_film(spec: FootageSpec, number: int) -> SyntheticFilm:
    """Film a real game's first plies from beside the board, at 45 degrees or steeper, as the manual advises."""
    rng = random.Random(f"footage {number}")
    moves = draw_game(_real_games(), rng)
    azimuth = rng.choice([-90, 90]) + rng.uniform(-15, 15)
    shot = CameraShot(rng.uniform(45, 85), azimuth, rng.uniform(14, 22), rng.gauss(0, 2), rng.uniform(0.7, 0.85))
    props = random_props(rng.getrandbits(31), rng.choice(["staunton", "staunton", "soviet"]))
    builder = FilmBuilder(props=props, shot=shot, think=0, pace=rng.uniform(0.8, 1.0), seed=number)

    for index, san in enumerate(moves[: spec.plies]):
        start = LEAD_IN + (index + rng.uniform(0, JITTER)) * spec.period
        builder.wait(max(0.2, start - builder.table.now))
        builder.play(san, MoveStyle(other_first=rng.random() < 0.3))

    last_frame = 2 * LEAD_IN + spec.plies * spec.period - 0.5 / spec.rate
    return builder.film(linger=last_frame - builder.table.now)


def _hand_clear_time(film: SyntheticFilm, done_by: float, spec: FootageSpec) -> float:
    """The time of the first frame in which a move is complete and no hand hides a square.

    The film's own time, `done_by`, is later: it waits until a captured piece is put aside and the hand withdraws.
    """
    timeline = film.timeline
    eye = timeline.shot.last.pinhole(spec.size).eye

    def pieces_on_board(frame: int) -> set[PlacedPiece]:
        return {piece for piece in timeline.pieces.at(frame / spec.rate) if 0 < piece.x < 8 and 0 < piece.y < 8}

    def is_clear(frame: int) -> bool:
        hands = enumerate(timeline.at(frame / spec.rate).hands)
        return all(clearance(eye, film.props.arm(player, hand)).min() > 0 for player, hand in hands if hand)

    frame = int(done_by * spec.rate) + 1
    while pieces_on_board(frame - 1) == pieces_on_board(frame):
        frame -= 1
    while not is_clear(frame):
        frame += 1
    return frame / spec.rate


def _render(film: SyntheticFilm, spec: FootageSpec, path: Path, name: str) -> None:
    start = time.process_time()
    frames = planar_frames(film, spec.size, spec.rate)
    if spec.is_phone:
        write_video(path, frames, spec.rate, _phone_options(spec), encoder="libx265")
    else:
        write_video(path, frames, spec.rate, _ip_camera_options(spec))
    print(f"{name}: rendered in {time.process_time() - start:.0f} s of CPU", file=sys.stderr)


def _ip_camera_options(spec: FootageSpec) -> dict[str, str]:
    """H.264 in High profile, with no B-frames."""
    bit_rate = f"{spec.kilobits}k"
    rate_control = {"crf": "28"} if spec.is_vbr else {"b": bit_rate}
    return {
        "preset": "superfast",
        "tune": "zerolatency",
        "threads": "1",
        **rate_control,
        "maxrate": bit_rate,
        "bufsize": bit_rate,
        "g": str(KEY_INTERVAL * spec.rate),
        "sc_threshold": "0",
    }


def _phone_options(spec: FootageSpec) -> dict[str, str]:
    """HEVC with B-frames, and an open group of pictures every second."""
    parameters = f"keyint={spec.rate}:scenecut=0:bframes=3:pools=none:frame-threads=1:log-level=none"
    return {"preset": "ultrafast", "b": f"{spec.kilobits}k", "x265-params": parameters}


def main(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("kinds", nargs="*", metavar="KIND", help=f"{', '.join(FOOTAGE_KINDS)}; all by default")
    kinds = parser.parse_args().kinds or list(FOOTAGE_KINDS)
    for kind in kinds:
        if kind not in FOOTAGE_KINDS:
            parser.error(f"there is no kind {kind}")

    for kind in kinds:
        for number in range(FOOTAGE_KINDS[kind].games):
            clip = game_clip(kind, number)
            print(f"{clip.video}: {clip.seconds:.0f} s, {' '.join(clip.san)}", flush=True)
