"""`boardcast read`."""

from pathlib import Path
from typing import Annotated

import typer

from .options import Weights


def read(
    photos: Annotated[list[Path], typer.Argument(metavar="PHOTO...", readable=False, help="Photos of a board.")],
    as_json: Annotated[
        bool, typer.Option("--json", help="A line of JSON for each photo, with corners and confidences.")
    ] = False,
    picture: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Draw what was seen. With several photos the files are numbered."),
    ] = None,
    weights: Weights = None,
) -> None:
    """Read the position in each photo as a FEN."""
    from ..photos import read_photos

    if not read_photos(photos, as_json=as_json, picture=picture, weights=weights):
        raise typer.Exit(1)
