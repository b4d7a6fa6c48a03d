"""Turns a club's recorded games into labelled pictures, for `boardcast learn`."""

import logging
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path

import cv2
import numpy as np
from natsort import natsorted

from ...game.errors import BoardcastError
from ...game.events import Event, fold
from ...game.reading import Reading
from ...game.tracking.tracker import Tracker
from ...models.training.club.alignment import PictureMatch, align
from ...models.training.club.features import ClubExample
from ...models.training.club.positions import KnownPosition, read_meta, read_pgn, tracked_positions
from ...models.training.scene_batch import UNKNOWN
from ...models.vision.config import DEFAULT_VISION, VisionConfig
from ...models.vision.geometry.homography import rectify
from ...stream.source import Footage
from ...stream.sources.images import ImageSequence, is_picture
from ...stream.sources.video_file import VideoFile, is_video
from ..pipeline.board_pipeline import BoardPipeline

MAX_RECORDINGS = 50
MAX_PICTURES = 4000
"""Pictures held in memory for one recording. At this limit, every second one is dropped."""
MAX_EXAMPLES = 150
"""Examples taken from one recording."""

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ClubGame:
    """One recording, and the positions that it is known to show."""

    footage: Footage
    positions: list[KnownPosition] | None
    """None if the game's moves were not given."""


@dataclass(frozen=True)
class _ReadPicture:
    reading: Reading
    png: bytes
    """The rectified board, compressed without loss to save memory."""


def find_games(folder: Path) -> list[ClubGame]:
    """Return the recordings in a folder, or the folder itself if it is one recording.

    Raises BoardcastError for a bad folder or an illegal move, before any footage is read.
    """
    try:
        if not folder.is_dir():
            raise BoardcastError(f"{folder}: no such folder")
        entries = _visible_entries(folder)
        if any(entry.name.lower() == "meta.json" for entry in entries):
            entries = [folder]

        recordings = _open_recordings(entries)
        if not recordings:
            recordings = _open_recordings([folder])
        if not 0 < len(recordings) <= MAX_RECORDINGS:
            raise BoardcastError(
                f"{folder}: holds {len(recordings)} videos or folders of photos; give 1 to {MAX_RECORDINGS}"
            )
        moves_files = {path: _find_moves_file(path) for path in recordings}
    except OSError as error:
        raise BoardcastError(f"{error.filename}: {error.strerror}") from error

    for entry in entries:
        if entry.suffix.lower() == ".pgn" and entry.absolute() not in moves_files.values():
            log.warning("%s: not used, since no recording has its name", entry)
    return [ClubGame(footage, _read_positions(moves_files[path])) for path, footage in recordings.items()]


def examples_of(game: ClubGame, vision: VisionConfig = DEFAULT_VISION) -> list[ClubExample]:
    """Return the clearest picture of each position, in order. If the moves were not given, the tracker finds them."""
    tracker = None if game.positions else Tracker()
    pictures, events = _collect_pictures(game.footage, vision, tracker)
    positions = game.positions if game.positions else tracked_positions(fold(events))

    matches = align([picture.reading for picture in pictures], positions)
    clearest = [_clearest(list(group)) for _, group in groupby(matches, lambda match: match.position)]
    if not clearest:
        log.warning("%s: left out: %s", game.footage.name, _why_unusable(game, pictures))
        return []

    origin = "the moves given" if game.positions else "tracking"
    log.info("%s: %d positions, from %s", game.footage.name, len(clearest), origin)
    step = math.ceil(len(clearest) / MAX_EXAMPLES)
    examples = []
    for match in clearest[::step]:
        view = cv2.imdecode(np.frombuffer(pictures[match.reading].png, np.uint8), cv2.IMREAD_COLOR)
        examples.append(ClubExample(np.asarray(view), match.cells))
    return examples


def _collect_pictures(
    footage: Footage, vision: VisionConfig, tracker: Tracker | None
) -> tuple[list[_ReadPicture], list[Event]]:
    """Return up to MAX_PICTURES evenly spaced pictures, and the events of the tracker, which sees them all."""
    pictures: list[_ReadPicture] = []
    events: list[Event] = []
    stride = 1
    for index, picture in enumerate(_read_pictures(footage, vision)):
        reading = picture.reading
        if tracker is not None:
            events += tracker.see(reading).events
        if index % stride == 0:
            squares_only = Reading(0, reading.probabilities, reading.hidden, viewpoint=reading.viewpoint)
            pictures.append(_ReadPicture(squares_only, picture.png))
        if len(pictures) == MAX_PICTURES:
            pictures = pictures[::2]
            stride *= 2

    if tracker is not None:
        events += tracker.finish().events
    return pictures, events


def _read_pictures(footage: Footage, vision: VisionConfig) -> Iterator[_ReadPicture]:
    """Yield each frame that is worth reading. Damaged footage gives what it has, and a warning."""
    pipeline = BoardPipeline(vision=vision)
    try:
        for frame in footage:
            reading = pipeline.read(frame)
            grid = pipeline.board_capture.corner_tracker.grid
            if reading is not None and grid is not None:
                _, png = cv2.imencode(".png", rectify(grid.lens.straighten(frame.image), grid.straight_corners))
                yield _ReadPicture(replace(reading, picture=None), png.tobytes())
    except BoardcastError as error:
        log.warning("%s", error)


def _clearest(matches: list[PictureMatch]) -> PictureMatch:
    """Among the matches with the fewest unknown squares, return the middle one, which is furthest from both moves."""
    unknown_counts = [int((match.cells == UNKNOWN).sum()) for match in matches]
    fewest = min(unknown_counts)
    clear = [match for match, count in zip(matches, unknown_counts, strict=True) if count == fewest]
    return clear[len(clear) // 2]


def _why_unusable(game: ClubGame, pictures: list[_ReadPicture]) -> str:
    if not pictures:
        return "no chess board in view"
    if game.positions:
        return "it does not show the moves given"
    return "its game could not be followed with confidence, so give it a PGN"


def _visible_entries(folder: Path) -> list[Path]:
    return natsorted((path for path in folder.iterdir() if not path.name.startswith(".")), key=str)


def _open_recordings(paths: list[Path]) -> dict[Path, Footage]:
    """Open those of the paths that are recordings."""
    recordings = {}
    for path in paths:
        footage = _open_footage(path)
        if footage is not None:
            recordings[path] = footage
    return recordings


def _open_footage(path: Path) -> Footage | None:
    if not path.is_dir():
        return VideoFile(path) if is_video(path) else None
    if (path / "frames").is_dir():
        return ImageSequence(path / "frames")

    entries = _visible_entries(path)
    videos = [entry for entry in entries if is_video(entry)]
    if len(videos) > 1:
        raise BoardcastError(f"{path}: a game's folder may hold only one video")
    if videos:
        return VideoFile(videos[0])
    if any(is_picture(entry) for entry in entries):
        return ImageSequence(path)
    return None


def _find_moves_file(recording: Path) -> Path | None:
    """Return the PGN of the same name beside a recording, or else the PGN or meta.json inside its folder."""
    recording = recording.absolute()
    name = recording.name if recording.is_dir() else recording.stem
    inside = _visible_entries(recording) if recording.is_dir() else []

    pgns = [path for path in _visible_entries(recording.parent) if path.name.lower() == f"{name.lower()}.pgn"]
    if not pgns:
        pgns = [path for path in inside if path.suffix.lower() == ".pgn"]
    if len(pgns) > 1:
        raise BoardcastError(f"{recording}: has more than one PGN")
    if pgns:
        return pgns[0]

    for path in inside:
        if path.name.lower() == "meta.json":
            return path
    return None


def _read_positions(moves_file: Path | None) -> list[KnownPosition] | None:
    if moves_file is None:
        return None
    if moves_file.suffix.lower() == ".pgn":
        return read_pgn(moves_file)
    return read_meta(moves_file)
