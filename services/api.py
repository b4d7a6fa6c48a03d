"""Boardcast from Python. What `__all__` lists is public, and stays so."""

from collections.abc import Iterator
from pathlib import Path

from ..game.errors import BoardcastError
from ..game.pgn import to_pgn
from ..game.record import Ply, Record
from ..stream.camera import Camera
from .recording import Recording
from .server import Server

__all__ = ["BoardcastError", "Incomplete", "Ply", "Record", "Server", "follow", "record", "to_pgn"]


class Incomplete(BoardcastError):
    """The source was truncated or damaged. `games` holds what could be read."""

    def __init__(self, message: str, games: list[Record]) -> None:
        super().__init__(message)
        self.games = games


def record(source: str | Path | int, *, fen: str | None = None, weights: str | Path | None = None) -> list[Record]:
    """The games in a video file or a folder of stills, or before a camera until Ctrl-C.

    Raises BoardcastError if the source cannot be used or shows no game, and Incomplete if only part could be read.
    """
    recording = Recording(source, fen=fen, weights=weights)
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


def follow(source: str | Path | int, *, fen: str | None = None, weights: str | Path | None = None) -> Iterator[Record]:
    """A game each time that it changes: a move, a revision, a doubt, a result. A bad source is a BoardcastError."""
    recording = Recording(source, fen=fen, weights=weights)
    for update in recording:
        for game in dict.fromkeys(event.game for event in update.events):
            yield recording.records[game]
