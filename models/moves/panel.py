"""Whoever answers calls to a Counsel: here, one child process."""

import asyncio
import os
import subprocess
import sys
import threading
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Protocol

from ...game.errors import BoardcastError
from .calls import content_of
from .catalogue import known_model
from .engine import find_engine

NO_MODEL = "none"
HUNG_SECONDS = 120.0


class Unanswered(Exception):
    """The call or its reply was lost. It may be made again."""


class Panel(Protocol):
    def members(self) -> Collection[str]:
        """Those who are there at present. Each takes one call at a time."""
        ...

    async def consult(self, member: str, call: bytes) -> bytes:
        """The reply. Raises Unanswered rather than wait without end."""
        ...

    def close(self) -> None: ...


def local_panel(model: str | None, engine: str | Path | None) -> "LocalPanel | None":
    """None for NO_MODEL. A bad choice is a BoardcastError."""
    return None if model and model.strip().lower() == NO_MODEL else LocalPanel(model, engine)


class LocalPanel:
    """One counsel at a low priority, started when it is first needed, and again if it dies. It dies with us.

    A thread would not do: much of a move model is Python, and a thread of low priority that loses its core while it
    holds the GIL stops the threads that read boards.
    """

    def __init__(self, model: str | None, engine: str | Path | None) -> None:
        """Raises BoardcastError for a bad choice."""
        self._command = [sys.executable, "-P", "-m", f"{__package__}.answering", known_model(model), str(engine or "")]
        self._thread = ThreadPoolExecutor(1, "counsel")
        self._child: subprocess.Popen[bytes] | None = None
        self._closed, self._lock = False, threading.Lock()
        if find_engine(engine) and engine:  # Only a trial tells whether a program is an engine.
            self.start()

    def start(self) -> None:
        """Blocks until the model is loaded. Raises BoardcastError if that cannot be done."""
        if self._child is None:
            try:
                self._spawn()
                content_of(self._converse(b""))
            except (Unanswered, BoardcastError) as error:
                self._end()
                raise BoardcastError(str(error)) from None

    def members(self) -> Collection[str]:
        return ("the move model",)

    async def consult(self, member: str, call: bytes) -> bytes:
        try:
            async with asyncio.timeout(HUNG_SECONDS):
                return await asyncio.get_running_loop().run_in_executor(self._thread, self._consult, call)
        except TimeoutError:
            self._kill()
            raise Unanswered("the move model's process hung") from None

    def close(self) -> None:
        with self._lock:
            self._closed = True
        self._kill()
        self._thread.shutdown(cancel_futures=True)
        self._end()

    def _consult(self, call: bytes) -> bytes:
        try:
            self.start()
        except BoardcastError as error:
            raise Unanswered(str(error)) from None
        return self._converse(call.replace(b"\n", b" ") + b"\n")

    def _spawn(self) -> None:
        environment = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        # In a group of its own, it does not die of a Ctrl-C that is meant for us.
        if sys.platform == "win32":
            group, flags = None, subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.BELOW_NORMAL_PRIORITY_CLASS
        else:
            group, flags = 0, 0
        with self._lock:
            if self._closed:
                raise Unanswered("the server is stopping")
            try:
                self._child = subprocess.Popen(
                    self._command,
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    env=environment,
                    process_group=group,
                    creationflags=flags,
                )
            except OSError as error:
                raise Unanswered(f"cannot start the move model's process: {error.strerror}") from error

    def _converse(self, line: bytes) -> bytes:
        assert self._child and self._child.stdin and self._child.stdout
        with suppress(OSError):
            self._child.stdin.write(line)
            self._child.stdin.flush()
            if (reply := self._child.stdout.readline()).endswith(b"\n"):
                return reply[:-1]
        self._end()
        raise Unanswered("the move model's process has died")

    def _kill(self) -> None:
        if child := self._child:
            child.kill()  # Its engine ends when it finds its input closed.

    def _end(self) -> None:
        child, self._child = self._child, None
        if child:
            with suppress(OSError), child:
                child.kill()
