"""Writes the static site of a data folder, whose server may be running."""

import asyncio
import logging
import re
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from ...broadcast.api.context import Audiences
from ...broadcast.live.log_view import LogView
from ...broadcast.publishing.site import GAMES_FOLDER, STYLE_FILE, SiteFile, site_files, site_state
from ...broadcast.schemas.reviews import SiteState
from ...broadcast.tournament.repository import Repository
from ...game.advice import Scale
from ...game.errors import BoardcastError
from ...game.record import Record
from ...game.review.analysis import GameAnalysis, analysis_key
from ...models.moves.analysis.game_analysis import GameAnalyzer, PositionAnalyzer, require_reviewable
from ..storage.database import FILE_NAME, open_read_only, translate_sqlite_errors
from ..storage.document_store import SqliteDocumentStore
from ..storage.event_store import EventStore
from .cache import AnalysisCache, is_outdated

GAME_FILE = re.compile(r"\d+-\d+\.(html|pgn)")

log = logging.getLogger(__name__)


def publish_site(
    data: Path, folder: Path, analyzer: PositionAnalyzer | None, *, title: str = "", with_unsigned: bool = False
) -> SiteState:
    """Write or update the site in `folder`, and return what it holds. Raises BoardcastError.

    Games that lack a review get one first, unless there is no `analyzer`.
    """
    is_update = (folder / STYLE_FILE).exists()
    with _translate_write_errors(folder):
        if not is_update and folder.exists() and any(not path.name.startswith(".") for path in folder.iterdir()):
            raise BoardcastError(f"{folder} holds other files; name a new folder, or one that `publish` wrote")

    cache = AnalysisCache(data)
    if analyzer is not None:
        with _public_view(data) as public:
            games = asyncio.run(_games_to_review(public, with_unsigned))
        _review_missing(games, cache, analyzer)

    # The reviews may have taken an hour, in which a name may have been hidden. So the folder is read again.
    with _public_view(data) as public, _translate_write_errors(folder):
        return asyncio.run(_write_site(public, cache, folder, title, with_unsigned, is_update))


async def _games_to_review(public: LogView, with_unsigned: bool) -> list[tuple[Record, Scale]]:
    games: list[tuple[Record, Scale]] = []
    for board, number in (await site_state(public, with_unsigned=with_unsigned)).games:
        game = await public.game(board, number)
        if game is not None:
            with suppress(BoardcastError):  # A forfeit has nothing to review.
                require_reviewable(game.record)
                games.append((game.record, public.game_headers.sheet_of(board, game).rating_scale))
    return games


def _review_missing(games: list[tuple[Record, Scale]], cache: AnalysisCache, analyzer: PositionAnalyzer) -> None:
    missing: dict[str, tuple[Record, Scale]] = {}
    for record, scale in games:
        key = analysis_key(record, scale)
        stored = cache.load(key)
        if stored is None or is_outdated(stored, analyzer.engine_name):
            missing[key] = record, scale

    for number, (record, scale) in enumerate(missing.values(), 1):
        log.info("reviewing game %d of %d", number, len(missing))
        cache.store(GameAnalyzer(record, analyzer).analyze(scale))


async def _write_site(
    public: LogView, cache: AnalysisCache, folder: Path, title: str, with_unsigned: bool, is_update: bool
) -> SiteState:
    async def stored_analysis(record: Record, scale: Scale) -> GameAnalysis | None:
        return cache.load(analysis_key(record, scale))

    state = await site_state(public, with_unsigned=with_unsigned)
    if not state.games and not is_update:
        remedy = f"add --unsigned for the {state.unsigned} that are finished" if state.unsigned else "check --data"
        raise BoardcastError(f"there is no signed game that the public may see; sign some in the console, or {remedy}")

    written: set[Path] = set()
    async for file in site_files(public, stored_analysis, title=title, with_unsigned=with_unsigned):
        written.add(_write_file(folder, file))
    # A page that is no longer wanted may show a name that has been hidden since.
    for path in (folder / GAMES_FOLDER).glob("*"):
        if GAME_FILE.fullmatch(path.name) and path not in written:
            path.unlink()
    return state


def _write_file(folder: Path, file: SiteFile) -> Path:
    path = folder / file.path
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(file.text.encode())
    return path


@contextmanager
def _public_view(data: Path) -> Iterator[LogView]:
    """Yield the public's view of a data folder as it is now. It reads a copy, since a server may hold the lock."""
    with tempfile.TemporaryDirectory(prefix="boardcast-") as scratch:
        _copy_without_pictures(data, Path(scratch) / FILE_NAME)
        with closing(EventStore(Path(scratch))) as store:
            repository = Repository(SqliteDocumentStore(store.database))
            repository.clock = store.clock
            public = Audiences(repository, store).public
            for board in store.boards():
                public.set_board(board, listed=False)
            yield public


def _copy_without_pictures(data: Path, target: Path) -> None:
    with open_read_only(data) as source, translate_sqlite_errors(target), closing(sqlite3.connect(target)) as copy:
        source.execute("BEGIN")  # Every table is then read as of one moment.
        definitions = source.execute("SELECT type, name, sql FROM sqlite_master WHERE sql NOTNULL ORDER BY rowid")
        for kind, name, sql in definitions.fetchall():
            copy.execute(sql)
            if kind == "table" and name != "pictures":
                rows = source.execute(f'SELECT * FROM "{name}"')
                copy.executemany(f'INSERT INTO "{name}" VALUES ({", ".join("?" * len(rows.description))})', rows)
        for pragma in ("application_id", "user_version"):
            (value,) = source.execute(f"PRAGMA {pragma}").fetchone()
            copy.execute(f"PRAGMA {pragma} = {value}")
        copy.commit()


@contextmanager
def _translate_write_errors(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise BoardcastError(f"cannot write the site to {folder}: {error.strerror}") from error
