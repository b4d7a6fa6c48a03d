"""Boardcast from Python. What `__all__` lists is public, and stays so."""

from collections.abc import Iterator
from pathlib import Path

from ..game.advice import Answer
from ..game.errors import BoardcastError
from ..game.pgn import to_pgn
from ..game.record import Ply, Record
from ..models.vision import photo
from ..models.vision.choice import Vision
from ..models.vision.geometry import Image
from ..models.vision.photo import PhotoReading
from ..stream.camera import Camera
from ..stream.stills import load_image
from .recording import Recording
from .server import Server
from .suggestions import suggest

__all__ = [
    "Answer",
    "BoardcastError",
    "Incomplete",
    "PhotoReading",
    "Ply",
    "Record",
    "Server",
    "follow",
    "read_photo",
    "record",
    "suggest",
    "to_pgn",
]


class Incomplete(BoardcastError):
    """The source was truncated or damaged. `games` holds what could be read."""

    def __init__(self, message: str, games: list[Record]) -> None:
        super().__init__(message)
        self.games = games


def record(
    source: str | Path | int,
    *,
    fen: str | None = None,
    weights: str | Path | None = None,
    finder: str | None = None,
    reader: str | None = None,
) -> list[Record]:
    """The games in a video file or a folder of stills, or before a camera until Ctrl-C.

    Raises BoardcastError if the source cannot be used or shows no game, and Incomplete if only part could be read.
    """
    recording = Recording(source, fen=fen, vision=Vision.checked(finder, reader, weights))
    try:
        for _ in recording:
            pass
    except BoardcastError as error:
        if recording.games:
            raise Incomplete(str(error), recording.games) from error
        raise
    except KeyboardInterrupt:
        if not isinstance(recording.source, Camera):
            raise
    return recording.games


def follow(
    source: str | Path | int,
    *,
    fen: str | None = None,
    weights: str | Path | None = None,
    finder: str | None = None,
    reader: str | None = None,
) -> Iterator[Record]:
    """A game each time that it changes: a move, a revision, a doubt, a result. A bad source is a BoardcastError."""
    recording = Recording(source, fen=fen, vision=Vision.checked(finder, reader, weights))
    for update in recording:
        for game in dict.fromkeys(event.game for event in update.events):
            yield recording.records[game]


def read_photo(
    source: str | Path | Image,
    *,
    weights: str | Path | None = None,
    finder: str | None = None,
    reader: str | None = None,
) -> PhotoReading:
    """The position in a photo: a file, or a BGR array as OpenCV gives. Raises BoardcastError if it shows no board."""
    image = load_image(source) if isinstance(source, str | Path) else source
    if weights is None and finder is None and reader is None:
        return photo.read_photo(image)
    return photo.PhotoReader(Vision.checked(finder, reader, weights, for_photos=True)).read(image)
