"""`boardcast review`."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from ...game.advice import HIGHEST_RATING, LOWEST_RATING, Scale
from ...game.errors import BoardcastError
from ...game.pgn import to_pgn
from ...game.review.engine_advice import ENGINE_ADVICE
from ..host.threads import limit_library_threads
from .options import EngineOption

log = logging.getLogger(__name__)


def review(
    sources: Annotated[
        list[str], typer.Argument(metavar="GAME.pgn|VIDEO", help="PGN files, or a recording as `record` takes it.")
    ],
    elo: Annotated[
        int | None,
        typer.Option(
            min=LOWEST_RATING,
            max=HIGHEST_RATING,
            metavar="N",
            help="The rating to choose the turning points for.",
            show_default="each player's own, or 1600",
        ),
    ] = None,
    html: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Also write a page to read, send or print. Several games get one each."),
    ] = None,
    scale: Annotated[
        Scale | None,
        typer.Option(case_sensitive=False, help="The rating scale.", show_default="fide, or online for an online game"),
    ] = None,
    engine: EngineOption = None,
) -> None:
    """Mark a game's errors, and pick the turning points to learn from at each player's rating. Prints PGN."""
    limit_library_threads()
    from ...models.moves.analysis.analyzer import Analyzer
    from ...models.moves.analysis.game_analysis import require_reviewable
    from ..offline.progress import progress_bar
    from ..offline.record_output import print_utf8
    from ..review.files import html_paths, read_games, review_game

    if html is not None:
        _check_html_path(html)

    with Analyzer(engine=engine) as analyzer:
        games = read_games(sources)
        if len(games) == 1:
            require_reviewable(games[0].record)
        if analyzer.engine_name is None and engine is None:
            log.info("%s", ENGINE_ADVICE)

        pages = [None] * len(games) if html is None else html_paths(html, len(games))
        for number, (game, page) in enumerate(zip(games, pages, strict=True), 1):
            try:
                with progress_bar(f"Reviewing game {number} of {len(games)}", 1) as show_progress:
                    reviewed = review_game(game, analyzer, elo, scale, show_progress)
            except BoardcastError as error:  # A round's file often has a forfeit in it.
                log.warning("game %d is printed with no review: %s", number, error)
                print_utf8(to_pgn(game.record, game.tags) + "\n")
                continue

            print_utf8(reviewed.pgn() + "\n")
            if page is not None:
                _write_page(page, reviewed.html())


def _check_html_path(path: Path) -> None:
    """Refuse a bad name before the work is done. The suffix keeps a slip from overwriting a game or a video."""
    if path.suffix.lower() not in (".html", ".htm"):
        raise BoardcastError(f"{path}: name a file that ends in .html")
    if not path.parent.is_dir():
        raise BoardcastError(f"{path}: there is no such folder")


def _write_page(path: Path, html: str) -> None:
    try:
        path.write_bytes(html.encode())
    except OSError as error:
        raise BoardcastError(f"cannot write {path}: {error.strerror}") from error
    log.info("Wrote %s", path)
