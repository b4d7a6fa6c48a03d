"""Shows how much of a video has been read, or of other work done, on standard error."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from ...stream.source import Footage, FrameSource
from ...stream.sources.video_file import format_time

LOG_INTERVAL = 15.0
"""Seconds between progress lines, when standard error is not a terminal."""

log = logging.getLogger(__name__)


@contextmanager
def progress_of(source: FrameSource) -> Iterator[Callable[[float], None]]:
    """Yield a function to call with each frame's time. A source of unknown duration shows no progress."""
    duration = source.duration if isinstance(source, Footage) else None
    if not duration:
        yield lambda _: None
    elif Console(stderr=True).is_terminal:
        with progress_bar("Reading", duration) as show_progress:
            yield show_progress
    else:
        yield _progress_logger(duration)


@contextmanager
def progress_bar(label: str, total: float) -> Iterator[Callable[[float], None]]:
    """Yield a function to call with how much of `total` is done. Only a terminal shows the bar."""
    console = Console(stderr=True, soft_wrap=True)
    columns = (TextColumn(label), BarColumn(), TaskProgressColumn(), TimeRemainingColumn())
    with Progress(
        *columns, console=console, transient=True, redirect_stdout=False, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("", total=total)
        yield lambda done: bar.update(task, completed=done)


def _progress_logger(duration: float) -> Callable[[float], None]:
    logged_at = time.monotonic()

    def log_progress(seconds: float) -> None:
        nonlocal logged_at
        if time.monotonic() > logged_at + LOG_INTERVAL:
            logged_at = time.monotonic()
            log.info("read %s of %s", format_time(seconds), format_time(duration))

    return log_progress
