"""`boardcast publish`."""

import logging
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

from ..host.threads import limit_library_threads
from .options import DataOption, EngineOption

log = logging.getLogger(__name__)


def publish(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="A new folder, or one that `publish` wrote.")],
    data: DataOption = None,
    title: Annotated[
        str, typer.Option(metavar="TEXT", help="The site's heading.", show_default="the event's name, if there is one")
    ] = "",
    unsigned: Annotated[bool, typer.Option("--unsigned", help="Also take finished games that have no doubt.")] = False,
    quick: Annotated[bool, typer.Option("--quick", help="Make no new reviews.")] = False,
    engine: EngineOption = None,
) -> None:
    """Write the signed games and their reviews as a web site that needs no server. This is safe while one runs."""
    limit_library_threads()
    from ...models.moves.analysis.analyzer import Analyzer
    from ..review.publish import publish_site
    from ..storage.database import data_folder

    with nullcontext() if quick else Analyzer(engine=engine) as analyzer:
        site = publish_site(data_folder(data), folder, analyzer, title=title, with_unsigned=unsigned)

    log.info("Games published: %d. Open the file below, or copy its whole folder to any web host.", len(site.games))
    if site.unsigned and not unsigned:
        log.info("Finished games left out because they are not signed: %d. --unsigned adds them.", site.unsigned)
    typer.echo(folder / "index.html")
