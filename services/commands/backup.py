"""`boardcast backup` and `boardcast restore`."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from .options import Data

log = logging.getLogger(__name__)


def backup(
    target: Annotated[Path, typer.Argument(metavar="FILE", help="A .zip file, or a folder to put a dated one in.")],
    data: Data = None,
    replace: Annotated[bool, typer.Option("--replace", help="Write over a file of that name.")] = False,
) -> None:
    """Copy all games and settings into one file. It is safe while the server runs."""
    from ..backup import back_up
    from ..database import data_folder

    made = back_up(data_folder(data), target, replace=replace)
    log.info("Backed up and checked: %s. It holds names and passwords: keep it private.", _games(made.games))
    typer.echo(made.path)


def restore(
    source: Annotated[Path, typer.Argument(metavar="FILE", help="A file from `backup`.")],
    data: Data = None,
    replace: Annotated[bool, typer.Option("--replace", help="Move the folder's present games aside.")] = False,
) -> None:
    """Put a backup into a data folder whose server is stopped."""
    from ..backup import restore as put_back
    from ..database import data_folder

    made = put_back(source, data_folder(data), replace=replace)
    log.info("Restored %s to %s", _games(made.games), made.path)
    if made.set_aside:
        log.info("What was there is now in %s", made.set_aside)


def _games(count: int) -> str:
    return f"{count} {'game' if count == 1 else 'games'}"
