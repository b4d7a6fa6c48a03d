"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

Fen = Annotated[str | None, typer.Option("--fen", metavar="FEN", help="The starting position, if not the usual one.")]
Weights = Annotated[
    Path | None,
    typer.Option(metavar="PATH", help="A folder that `learn` or `train` wrote, or your own ultralytics model's file."),
]
Finder = Annotated[
    str | None, typer.Option(metavar="NAME", help="What finds boards: grid, yolo or grid+yolo.", show_default="grid")
]
Reader = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help="What reads pieces: grid, yolo, dino, or several joined by +. dino needs the extra `detectors`.",
        show_default="grid+yolo for photos, grid for games",
    ),
]
Host = Annotated[str, typer.Option(metavar="ADDRESS", help="Where to listen. 0.0.0.0 lets other machines watch.")]
Port = Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="The port to listen on; 0 takes a free one.")]
Redis = Annotated[
    str,
    typer.Option(
        metavar="URL", envvar="BOARDCAST_REDIS", help="The Redis that all roles share: redis://:password@host:6379."
    ),
]
VitalsHost = Annotated[str, typer.Option(metavar="ADDRESS", help="Where to serve /healthz and /metrics.")]
VitalsPort = Annotated[
    int | None, typer.Option(min=0, max=65535, metavar="N", help="The port for those two.", show_default="none")
]
Data = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Where games are kept.", show_default="your user data folder")
]
Lichess = Annotated[str, typer.Option(metavar="URL", help="The Lichess server that rounds are pushed to.")]
Mqtt = Annotated[
    str | None,
    typer.Option(
        metavar="URL", envvar="BOARDCAST_MQTT", help="The venue's broker: mqtt://user:password@host:1883/prefix."
    ),
]
Relay = Annotated[
    list[str] | None,
    typer.Option(
        metavar="URL",
        envvar="BOARDCAST_RELAY",
        help="A public broadcaster to send the delayed games to: wss://host. Its key goes in BOARDCAST_RELAY_KEY.",
    ),
]
