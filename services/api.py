"""Boardcast's Python API. The names in `__all__` are public and stable."""

from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

import chess

from ..broadcast.publishing.game_page import ReviewedGame
from ..game.advice import Answer, Scale
from ..game.errors import BoardcastError
from ..game.pgn import to_pgn
from ..game.record import Ply, Record
from ..models.moves.analysis.analyzer import Analyzer
from ..models.moves.position_input import InputPosition, read_positions
from ..models.pgn_records import TaggedRecord
from ..models.vision.config import VisionConfig
from ..models.vision.geometry.homography import Image
from ..models.vision.photo.read import PhotoReader, PhotoReading
from ..models.vision.photo.read import read_photo as read_photo_with_defaults
from ..stream.reconnect import ReconnectingSource
from ..stream.sources.images import load_image
from .offline.recording import Recording
from .review.files import read_games, review_game
from .server import Server

__all__ = [
    "Answer",
    "BoardcastError",
    "Incomplete",
    "PhotoReading",
    "Ply",
    "Record",
    "ReviewedGame",
    "Server",
    "follow",
    "read_photo",
    "record",
    "review",
    "suggest",
    "to_pgn",
]


class Incomplete(BoardcastError):
    """The source was truncated or damaged. `games` holds what could be read."""

    def __init__(self, message: str, games: list[Record]) -> None:
        super().__init__(message)
        self.games = games


def record(
    source: str | Path | int | Sequence[str | Path],
    *,
    fen: str | None = None,
    weights: str | Path | None = None,
    finder: str | None = None,
    reader: str | None = None,
) -> list[Record]:
    """Return the games in a video, in a folder or list of videos or photos, or those that a camera sees until Ctrl-C.

    Raises BoardcastError if the source cannot be used or shows no game, and Incomplete if only part could be read.
    """
    recording = Recording(source, fen=fen, vision=VisionConfig.checked(finder, reader, weights))
    try:
        for _ in recording:
            pass
    except BoardcastError as error:
        if recording.games:
            raise Incomplete(str(error), recording.games) from error
        raise
    except KeyboardInterrupt:
        if not isinstance(recording.source, ReconnectingSource):
            raise
    return recording.games


def follow(
    source: str | Path | int | Sequence[str | Path],
    *,
    fen: str | None = None,
    weights: str | Path | None = None,
    finder: str | None = None,
    reader: str | None = None,
) -> Iterator[Record]:
    """Yield a game's record each time that it changes: at a move, a revision, a doubt or a result.

    Raises BoardcastError if the source cannot be used.
    """
    recording = Recording(source, fen=fen, vision=VisionConfig.checked(finder, reader, weights))
    for update in recording:
        changed_games = dict.fromkeys(event.game for event in update.events)
        for game in changed_games:
            yield recording.records[game]


def read_photo(
    source: str | Path | Image,
    *,
    weights: str | Path | None = None,
    finder: str | None = None,
    reader: str | None = None,
) -> PhotoReading:
    """Read the position in a photo, given as a file or as a BGR array. Raises BoardcastError if it shows no board."""
    image = load_image(source) if isinstance(source, str | Path) else source
    if weights is None and finder is None and reader is None:
        return read_photo_with_defaults(image)
    return PhotoReader(VisionConfig.checked(finder, reader, weights, for_photos=True)).read(image)


def suggest(
    position: str | Path | chess.Board,
    elo: int | None = None,
    *,
    model: str | None = None,
    scale: Scale = "online",
    engine: str | Path | None = None,
) -> Answer:
    """Return what `boardcast suggest --json` prints for a FEN, a game's PGN, a file of either, or a `chess.Board`.

    The models and the engine stay loaded between calls. Raises BoardcastError for input that cannot be used.
    """
    positions = [InputPosition(position)] if isinstance(position, chess.Board) else read_positions(position)
    if len(positions) > 1:
        raise BoardcastError(f"that is {len(positions)} positions: ask about one at a time")

    rating, opponent = positions[0].ratings(elo)
    return _analyzer(engine).suggest(positions[0].board, rating, opponent=opponent, scale=scale, model=model)


def review(
    source: Record | str | Path | Sequence[str | Path],
    elo: int | None = None,
    *,
    scale: Scale | None = None,
    engine: str | Path | None = None,
) -> list[ReviewedGame]:
    """Review a record, or each game in a PGN text, PGN files or a recording. Games with no move are left out.

    Each player's turning points suit their rating in the PGN, or `elo`. Raises BoardcastError for unusable input.
    """
    if isinstance(source, Record):
        games = [TaggedRecord(source, {})]
    else:
        games = read_games([source] if isinstance(source, str | Path) else source)
    played = [game for game in games if game.record.plies]
    if not played:
        raise BoardcastError("there is no move to review")
    return [review_game(game, _analyzer(engine), elo, scale) for game in played]


@cache
def _analyzer(engine: str | Path | None) -> Analyzer:
    return Analyzer(engine=engine)
