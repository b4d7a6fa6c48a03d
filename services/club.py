"""A club's recorded games, turned into labelled pictures."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path

import cv2
import numpy as np
from natsort import natsorted

from ..game.errors import BoardcastError
from ..game.events import Event, fold
from ..game.reading import Reading
from ..game.tracker import Tracker
from ..models.training.club.align import Match, align
from ..models.training.club.lessons import Example
from ..models.training.club.truth import Position, read_meta, read_pgn, tracked
from ..models.training.scenes import UNKNOWN
from ..models.vision.choice import USUAL, Vision
from ..models.vision.geometry import rectify
from ..stream.source import Footage
from ..stream.stills import Stills, is_picture
from ..stream.video import VideoFile
from .lookout import Lookout

log = logging.getLogger(__name__)

VIDEOS = {
    ".3gp",
    ".avi",
    ".flv",
    ".m2ts",
    ".m4v",
    ".mkv",
    ".mov",
    ".mp4",
    ".mpeg",
    ".mpg",
    ".mts",
    ".ts",
    ".webm",
    ".wmv",
}
MOST_RECORDINGS = 50
MOST_PICTURES = 4000
"""Held for one recording. Past it, every other one is let go."""
MOST_EXAMPLES = 150
"""Taken from one recording."""


@dataclass(frozen=True)
class ClubGame:
    footage: Footage
    positions: list[Position] | None
    """None if its moves were not given."""


def find_games(folder: Path) -> list[ClubGame]:
    """The recordings in a folder, or the one that it is. Every move is checked now, before any footage is read."""
    try:
        if not folder.is_dir():
            raise BoardcastError(f"{folder}: no such folder")
        entries = _entries(folder)
        if "meta.json" in (entry.name.lower() for entry in entries):
            entries = [folder]
        found = [(path, footage) for path in entries if (footage := _footage(path))]
        if not found and (footage := _footage(folder)):
            found = [(folder, footage)]
        if not 0 < len(found) <= MOST_RECORDINGS:
            raise BoardcastError(
                f"{folder}: holds {len(found)} videos or folders of stills; give 1 to {MOST_RECORDINGS}"
            )
        truths = [_truth_file(path) for path, _ in found]
    except OSError as error:
        raise BoardcastError(f"{error.filename}: {error.strerror}") from error
    for stray in (path for path in entries if path.suffix.lower() == ".pgn" and path.absolute() not in truths):
        log.warning("%s: not used, since no recording has its name", stray)
    return [
        ClubGame(footage, truth and (read_pgn if truth.suffix.lower() == ".pgn" else read_meta)(truth))
        for (_, footage), truth in zip(found, truths, strict=True)
    ]


def examples_of(game: ClubGame, vision: Vision = USUAL) -> list[Example]:
    """The clearest picture of each position, in order."""
    tracker = None if game.positions else Tracker()
    kept, events, stride = list[tuple[Reading, bytes]](), list[Event](), 1
    for count, (reading, view) in enumerate(_looks(game.footage, vision)):
        events += tracker.see(reading).events if tracker else []
        if count % stride == 0:
            kept.append((Reading(0, reading.probabilities, reading.hidden, viewpoint=reading.viewpoint), view))
        if len(kept) == MOST_PICTURES:
            kept, stride = kept[::2], stride * 2
    events += tracker.finish().events if tracker else []
    matches = align([reading for reading, _ in kept], game.positions or tracked(fold(events)))
    best = [_clearest(list(group)) for _, group in groupby(matches, lambda match: match.position)]
    if best:
        log.info(
            "%s: %d positions, from %s", game.footage.name, len(best), "tracking" if tracker else "the moves given"
        )
    else:
        unsure = "its game could not be followed with confidence, so give it a PGN"
        cause = "no chess board in view" if not kept else unsure if tracker else "it does not show the moves given"
        log.warning("%s: left out: %s", game.footage.name, cause)
    return [
        Example(
            np.asarray(cv2.imdecode(np.frombuffer(kept[match.reading][1], np.uint8), cv2.IMREAD_COLOR)), match.cells
        )
        for match in best[:: max(1, -(-len(best) // MOST_EXAMPLES))]
    ]


def _clearest(matches: list[Match]) -> Match:
    """Of those with the fewest unknown squares, the one furthest from both moves."""
    unknown = [int((match.cells == UNKNOWN).sum()) for match in matches]
    clear = [match for match, count in zip(matches, unknown, strict=True) if count == min(unknown)]
    return clear[len(clear) // 2]


def _looks(footage: Footage, vision: Vision) -> Iterator[tuple[Reading, bytes]]:
    """Each reading with its view, packed without loss. Damaged footage gives what it has."""
    lookout = Lookout(vision)
    try:
        for frame in footage:
            if (reading := lookout.look(frame)) and (corners := lookout.watcher.corners) is not None:
                yield replace(reading, picture=None), cv2.imencode(".png", rectify(frame.image, corners))[1].tobytes()
    except BoardcastError as error:
        log.warning("%s", error)


def _entries(folder: Path) -> list[Path]:
    return natsorted((path for path in folder.iterdir() if not path.name.startswith(".")), key=str)


def _is_video(path: Path) -> bool:
    return path.suffix.lower() in VIDEOS and path.is_file()


def _footage(path: Path) -> Footage | None:
    if not path.is_dir():
        return VideoFile(path) if _is_video(path) else None
    entries = _entries(path)
    if (path / "frames").is_dir():
        return Stills(path / "frames")
    if len(videos := [entry for entry in entries if _is_video(entry)]) > 1:
        raise BoardcastError(f"{path}: a game's folder may hold only one video")
    return VideoFile(videos[0]) if videos else Stills(path) if any(map(is_picture, entries)) else None


def _truth_file(path: Path) -> Path | None:
    """A PGN of the same name beside it; or, inside a game's folder, a PGN or meta.json."""
    path = path.absolute()
    name = (path.name if path.is_dir() else path.stem).lower()
    beside = [other for other in _entries(path.parent) if other.name.lower() == f"{name}.pgn"]
    inside = _entries(path) if path.is_dir() else []
    pgns = beside or [other for other in inside if other.suffix.lower() == ".pgn"]
    if len(pgns) > 1:
        raise BoardcastError(f"{path}: has more than one PGN")
    return next(iter(pgns or [other for other in inside if other.name.lower() == "meta.json"]), None)
