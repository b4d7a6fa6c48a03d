"""How far a recording has come, on standard error."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from ..stream.source import Footage, Source
from ..stream.video import minutes

LINE_INTERVAL = 15.0
"""Seconds between lines, where standard error is not a terminal."""

log = logging.getLogger(__name__)


@contextmanager
def progress_of(source: Source) -> Iterator[Callable[[float], None]]:
    """Gives a function to call with each frame's time. A source of unknown length shows only its moves."""
    length = source.duration if isinstance(source, Footage) else None
    console = Console(stderr=True, soft_wrap=True)
    if not length:
        yield lambda _: None
    elif console.is_terminal:
        columns = TextColumn("Reading"), BarColumn(), TaskProgressColumn(), TimeRemainingColumn()
        with Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
            task = bar.add_task("", total=length)
            yield lambda seconds: bar.update(task, completed=seconds)
    else:
        said = time.monotonic()

        def say(seconds: float) -> None:
            nonlocal said
            if time.monotonic() > said + LINE_INTERVAL:
                said = time.monotonic()
                log.info("read %s of %s", minutes(seconds), minutes(length))

        yield say
