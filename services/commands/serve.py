"""`boardcast serve`."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from ..threads import leave_cores_to_boards
from .options import Data, Fen, Finder, Host, Lichess, Mqtt, Port, Reader, Relay, Weights

log = logging.getLogger(__name__)


def serve(
    camera: Annotated[
        list[str] | None,
        typer.Option(
            metavar="SOURCE",
            help="An rtsp:// address, a USB camera's number, a video file or a folder of stills. One for each board. "
            "Cameras and phones can also be added in the console.",
        ),
    ] = None,
    port: Port = 8000,
    host: Host = "127.0.0.1",
    data: Data = None,
    fen: Fen = None,
    finder: Finder = None,
    reader: Reader = None,
    weights: Weights = None,
    model: Annotated[
        str | None, typer.Option(metavar="NAME", help="The move model, as for `suggest`; `none` for no advice.")
    ] = None,
    engine: Annotated[
        str | None,
        typer.Option(metavar="PROGRAM", help="A UCI engine, or `none`.", show_default="Stockfish, if installed"),
    ] = None,
    certificate: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Your own PEM certificate for HTTPS.", show_default="generated")
    ] = None,
    key: Annotated[Path | None, typer.Option(metavar="FILE", help="Its private key, if that is apart.")] = None,
    lichess: Lichess = "https://lichess.org",
    mqtt: Mqtt = None,
    relay: Relay = None,
) -> None:
    """Broadcast a tournament or record a club: cameras, the arbiter's console and live pages."""
    leave_cores_to_boards()
    from urllib.parse import quote

    from ..server import Server
    from ..signals import on_stop_signal

    server = Server(
        camera or (),
        host=host,
        port=port,
        data=data,
        fen=fen,
        weights=weights,
        finder=finder,
        reader=reader,
        model=model,
        engine=engine,
        certificate=certificate,
        key=key,
        lichess=lichess,
        mqtt=mqtt,
        relays=relay or (),
    )
    with on_stop_signal(server.stop), server:
        log.info("Watch at %s", server.url)
        log.info("The console, for the organiser alone: %s/console#token=%s", server.url, quote(server.token))
        if server.urls:
            log.info("From other devices: %s", ", ".join(server.urls))
        else:
            log.info("Only this machine can connect. For phones, start with --host 0.0.0.0")
        log.info("Games are kept in %s", server.data)
        server.wait()
    if server.faults:  # Each has had its line.
        raise typer.Exit(1)
