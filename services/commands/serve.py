"""`boardcast serve`."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from .options import Fen, Host, Port, Weights

log = logging.getLogger(__name__)


def serve(
    camera: Annotated[
        list[str] | None,
        typer.Option(
            metavar="SOURCE",
            help="An rtsp:// address, a USB camera's number, a video file or a folder of stills. One for each board.",
        ),
    ] = None,
    port: Port = 8000,
    host: Host = "127.0.0.1",
    data: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where games are kept.", show_default="your user data folder")
    ] = None,
    fen: Fen = None,
    weights: Weights = None,
) -> None:
    """Follow cameras, store their games and show them live in a browser."""
    from urllib.parse import quote

    from ..server import Server
    from ..signals import on_stop_signal

    server = Server(camera or (), host=host, port=port, data=data, fen=fen, weights=weights)
    with on_stop_signal(server.stop), server:
        log.info("Watch at %s", server.url)
        log.info("For the arbiter alone: %s/#token=%s", server.url, quote(server.token))
        log.info("Games are kept in %s", server.data)
        server.wait()
    if server.faults:  # Each has had its line.
        raise typer.Exit(1)
