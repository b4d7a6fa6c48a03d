"""Reviews the games in a PGN or a video, with no server."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from ...broadcast.publishing.game_page import ReviewedGame
from ...game.advice import HIGHEST_RATING, LOWEST_RATING, Scale
from ...game.errors import BoardcastError
from ...models.moves.analysis.game_analysis import GameAnalyzer, PositionAnalyzer
from ...models.pgn_files import MAX_PGN_BYTES, read_pgn_text
from ...models.pgn_records import TaggedRecord, read_records
from ..offline.progress import progress_of
from ..offline.recording import Recording

PGN_SUFFIXES = (".pgn", ".txt", "")
LOOKS_LIKE_PGN = re.compile(r'\s*(\[\w+\s+"|1\.\s*N?[a-h][34])')
ONLINE_SITE = re.compile(r"lichess\.org|chess\.com", re.IGNORECASE)
TOO_LARGE_REMEDY = "give only the games that you want reviewed"


def read_games(sources: Sequence[str | Path]) -> list[TaggedRecord]:
    """Return the games in PGN files or texts, or else in one recording of videos or photos.

    Raises BoardcastError if a source cannot be read whole.
    """
    for source in sources:
        if not os.path.exists(source) and not LOOKS_LIKE_PGN.match(str(source)):
            raise BoardcastError(f"{source!s:.200}: no such file")
    if all(_is_pgn(source) for source in sources):
        return [game for source in sources for game in _read_pgn(source)]
    if any(_is_pgn(source) for source in sources):
        raise BoardcastError("give PGN files or videos, not both")

    recording = Recording(sources)
    with progress_of(recording.source) as show_progress:
        for _ in recording:
            show_progress(recording.time)
    return [TaggedRecord(record, recording.tags(record)) for record in recording.games]


def review_game(
    game: TaggedRecord,
    analyzer: PositionAnalyzer,
    elo: int | None,
    scale: Scale | None,
    on_progress: Callable[[float], None] = lambda _: None,
) -> ReviewedGame:
    """Analyse and review one game. Raises BoardcastError if it has no move, or `elo` is out of range."""
    if elo is not None and not LOWEST_RATING <= elo <= HIGHEST_RATING:
        raise BoardcastError(f"the rating must be from {LOWEST_RATING} to {HIGHEST_RATING}")
    analysis = GameAnalyzer(game.record, analyzer, on_progress).analyze(scale or _usual_scale(game.tags))
    return ReviewedGame.of(game.record, game.tags, analysis, elo)


def html_paths(path: Path, count: int) -> list[Path]:
    """Return a file for each of `count` games: `path` itself for one, and numbered ones beside it for several."""
    if count == 1:
        return [path]
    return [path.with_stem(f"{path.stem}-{number}") for number in range(1, count + 1)]


def _is_pgn(source: str | Path) -> bool:
    if not os.path.exists(source):
        return True
    return not os.path.isdir(source) and Path(source).suffix.lower() in PGN_SUFFIXES


def _read_pgn(source: str | Path) -> list[TaggedRecord]:
    if os.path.exists(source):
        return read_records(read_pgn_text(Path(source), TOO_LARGE_REMEDY), str(source))
    if len(str(source)) > MAX_PGN_BYTES:
        raise BoardcastError(f"PGN: over {MAX_PGN_BYTES // 10**6} MB; {TOO_LARGE_REMEDY}")
    return read_records(str(source), "PGN")


def _usual_scale(tags: Mapping[str, str]) -> Scale:
    return "online" if ONLINE_SITE.search(tags.get("Site", "")) else "fide"
