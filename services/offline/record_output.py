"""The output of `boardcast record`: moves on the terminal and in files as they come, and the PGN however it ends."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ...game.describe import Narrator, summary
from ...game.errors import BoardcastError
from ...game.events import Update
from ...stream.reconnect import ReconnectingSource
from .progress import progress_of
from .record_files import PgnFile, PictureFolder
from .recording import Recording

PROBLEM_DELAY = 3.0
"""Seconds that the board must stay unreadable before the user is told. Someone may only be walking past."""

log = logging.getLogger(__name__)


class RecordOutput:
    """Runs a recording and writes its games. With no `out` file, the PGN goes to standard output."""

    def __init__(self, recording: Recording, *, out: Path | None, pictures: Path | None) -> None:
        self._recording = recording
        self._pgn_file = None if out is None else PgnFile(out, *recording.names)
        self._pictures = None if pictures is None else PictureFolder(pictures)
        self._narrator = Narrator()
        self._write_errors: dict[str, BoardcastError] = {}
        self._reported_problem: str | None = None
        self._problem_since: float | None = None

    def run(self) -> None:
        """Record to the end of the source. Raises BoardcastError only after all that was read has been written."""
        source = self._recording.source
        if isinstance(source, ReconnectingSource):
            source.connect_and_wait()
            log.info("watching camera %s; Ctrl-C ends the recording", source.name)

        try:
            with progress_of(source) as show_progress:
                for update in self._recording:
                    show_progress(self._recording.time)
                    self._report_problem()
                    if update.events:
                        self._write(update)
        finally:
            self._finish()

        for error in self._write_errors.values():
            raise error

    def _write(self, update: Update) -> None:
        if self._pgn_file:
            with self._tolerating_errors("out"):
                self._pgn_file.update(self._recording.pgns())
        if self._pictures:
            with self._tolerating_errors("pictures"):
                self._pictures.update(update, self._recording.records)
        for event in update.events:
            line = self._narrator.narrate(event)
            if line:
                log.info("%s", line)

    @contextmanager
    def _tolerating_errors(self, output: str) -> Iterator[None]:
        """Log a failed write and carry on. A full disk must not end the recording of a live game."""
        try:
            yield
        except BoardcastError as error:
            if output not in self._write_errors:
                log.warning("%s; still recording", error)
            self._write_errors[output] = error
        else:
            self._write_errors.pop(output, None)

    def _report_problem(self) -> None:
        recording = self._recording
        problem = recording.pipeline.problem
        if problem is None:
            if self._reported_problem:
                log.info("the board is in view")
            self._reported_problem = None
            self._problem_since = None
            return
        if not recording.records and not isinstance(recording.source, ReconnectingSource):
            return  # If the file shows no game at all, the final error names the problem.

        if self._problem_since is None:
            self._problem_since = recording.time
        if self._reported_problem is None and recording.time >= self._problem_since + PROBLEM_DELAY:
            self._reported_problem = problem
            log.warning("%s", problem)

    def _finish(self) -> None:
        if self._pgn_file:
            with self._tolerating_errors("out"):
                self._pgn_file.update(self._recording.pgns(), final=True)
        if not self._pgn_file or "out" in self._write_errors:
            print_utf8(self._recording.pgn())
        for record in self._recording.games:
            log.info("%s", "\n".join(summary(record)))
        games = self._recording.games
        if len(games) > 1 and self._recording.tags(games[0]).keys() & {"White", "Black"}:
            log.warning("all %d games were given the same players: check who had White in each", len(games))


def print_utf8(text: str) -> None:
    """Print as UTF-8, whatever the console's code page."""
    try:
        # Bypassing sys.stdout leaves nothing in its buffer to fail again at exit.
        with open(sys.stdout.fileno(), "wb", closefd=False) as out:
            out.write(text.encode())
    except OSError as error:
        log.error("%s", text)  # Ctrl-C also ends the rest of a pipeline, and this may be the only copy.
        raise BoardcastError(f"cannot write to standard output: {error.strerror}") from error
