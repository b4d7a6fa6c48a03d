"""`boardcast record`."""

from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from ..host.threads import limit_library_threads
from .options import FenOption, FinderOption, ReaderOption, WeightsOption


def record(
    sources: Annotated[
        list[str],
        typer.Argument(
            metavar="SOURCE...",
            help="A video file, a camera's address (rtsp://, http://, rtmp://) or a USB camera's number. "
            "Several videos or photos, or a folder of them, are one recording.",
        ),
    ],
    fen: FenOption = None,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Add the games to this PGN file, after every move, instead of printing them."
        ),
    ] = None,
    pictures: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Save a picture of each move in this folder.")
    ] = None,
    white: Annotated[str, typer.Option(metavar="NAME", help="White's name.", show_default=False)] = "",
    black: Annotated[str, typer.Option(metavar="NAME", help="Black's name.", show_default=False)] = "",
    event: Annotated[str, typer.Option(metavar="NAME", help="The event's name.", show_default=False)] = "",
    date: Annotated[
        str, typer.Option(metavar="DAY", help="The date, such as 2026-03-14.", show_default="the file's own")
    ] = "",
    finder: FinderOption = None,
    reader: ReaderOption = None,
    weights: WeightsOption = None,
) -> None:
    """Record the games in a video, in photos or from a camera as PGN. Ctrl-C stops, and keeps the moves so far."""
    limit_library_threads()
    from ...broadcast.schemas.dates import parse_date
    from ...broadcast.schemas.documents import one_line
    from ...models.vision.config import VisionConfig
    from ...stream.reconnect import ReconnectingSource
    from ..host.awake import prevent_sleep
    from ..host.signals import on_stop_signal
    from ..offline.record_output import RecordOutput
    from ..offline.recording import Recording

    given = {"White": one_line(white), "Black": one_line(black), "Event": one_line(event), "Date": parse_date(date)}
    tags = {name: value for name, value in given.items() if value}
    recording = Recording(sources, fen=fen, vision=VisionConfig.checked(finder, reader, weights), tags=tags)
    output = RecordOutput(recording, out=None if out == Path("-") else out, pictures=pictures)
    with on_stop_signal(recording.source.stop) as signals, ExitStack() as stack:
        if isinstance(recording.source, ReconnectingSource):
            recording.source.connect_and_wait()  # This comes first, so that a failure is the only line printed.
            stack.enter_context(prevent_sleep())
        output.run()

    # For a camera, a signal is the normal way to stop.
    if signals and not isinstance(recording.source, ReconnectingSource):
        raise typer.Exit(128 + signals[0])
