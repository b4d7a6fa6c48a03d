"""Runs a UCI engine such as Stockfish. Whatever the engine does, each call returns within seconds."""

import logging
import math
import os
import shutil
import threading
import time
from concurrent.futures import CancelledError, Future
from pathlib import Path

import chess
import chess.engine

from ...game.advice import Evaluation
from ...game.errors import BoardcastError
from ...game.review.judgement import chances_of_centipawns
from .notation import named_line

log = logging.getLogger(__name__)

NO_ENGINE = "none"
DEBIAN_GAMES = "/usr/games"
"""The folder where Debian puts Stockfish. It is not on root's PATH."""
TIMEOUT_SECONDS = 10.0
"""How long an engine may take to start, or to answer after its search time is up."""
SEARCH_SECONDS = 2.0
BACKOFF_SECONDS = 30.0
"""How long an engine is left alone after it has failed twice in a row."""
MAX_NODES = 200_000
MAX_LINE_PLIES = 8
ENGINE_ERRORS = (chess.engine.EngineError, OSError, CancelledError)


def find_engine(choice: str | Path | None) -> str | None:
    """Return the path of the engine to use, or None for no engine.

    With no `choice`, that is Stockfish if it is installed. Raises BoardcastError if a program that
    was named does not exist.
    """
    if not choice:
        return _which("stockfish")
    if str(choice).lower() == NO_ENGINE:
        return None

    name = os.path.expanduser(choice)
    if os.path.isfile(name):
        name = os.path.abspath(name)
    program = _which(name)
    if program is None:
        raise BoardcastError(f"{choice}: no such program; name a UCI engine, or {NO_ENGINE}")
    return program


def _which(name: str) -> str | None:
    return shutil.which(name) or shutil.which(name, path=DEBIAN_GAMES)


class UciEngine:
    """An engine's process, which is restarted if it fails. Threads may share it.

    Raises BoardcastError if the program is not a UCI engine.
    """

    def __init__(self, program: str, *, timeout: float = TIMEOUT_SECONDS) -> None:
        self._program = program
        self._timeout = timeout
        self._lock = threading.Lock()
        self._failures = 0
        self._backoff_until = 0.0
        try:
            self._process: chess.engine.SimpleEngine | None = self._start()
        except ENGINE_ERRORS as error:
            raise BoardcastError(f"{program}: does not answer as a UCI engine") from error
        self.name = self._process.id.get("name") or Path(program).name

    def evaluate(self, board: chess.Board, depth: int) -> Evaluation | None:
        """Search a position. Returns None if the engine fails, or for an impossible position, which crashes engines.

        Each search starts a new game. So its result depends neither on earlier calls nor, unless
        time runs out, on the machine's load.
        """
        if not board.is_valid():
            return None
        board = board.copy(stack=board.halfmove_clock)  # A repetition cannot reach further back.
        has_null_move = not all(board.move_stack)
        if has_null_move or not board.root().is_valid():
            board.clear_stack()

        limit = chess.engine.Limit(SEARCH_SECONDS, depth=depth, nodes=MAX_NODES)
        with self._lock:
            while time.monotonic() >= self._backoff_until:
                try:
                    if self._process is None:
                        self._process = self._start()
                    if board.chess960 and "UCI_Chess960" not in self._process.options:
                        return None
                    info = self._process.analyse(board, limit, game=object())
                except ENGINE_ERRORS as error:
                    self._handle_failure(error)
                else:
                    self._failures = 0
                    return self._to_evaluation(board, info)
        return None

    def close(self) -> None:
        """Stop the engine for good."""
        with self._lock:
            self._backoff_until = math.inf
            self._stop()

    def _start(self) -> chess.engine.SimpleEngine:
        """Start the engine from a daemon thread.

        The thread that python-chess starts is then a daemon too, and cannot delay Python's exit.
        """
        started = Future[chess.engine.SimpleEngine]()

        def start() -> None:
            try:
                # In its own process group, the engine does not receive a Ctrl-C that is meant for us.
                engine = chess.engine.SimpleEngine.popen_uci(self._program, timeout=self._timeout, setpgrp=True)
                started.set_result(engine)
            except Exception as error:
                started.set_exception(error)

        threading.Thread(target=start, daemon=True).start()
        return started.result()

    def _handle_failure(self, error: Exception) -> None:
        log.warning("%s failed (%s), and will be restarted", self.name, str(error) or "no answer")
        self._stop()
        self._failures += 1
        if self._failures > 1:
            self._backoff_until = time.monotonic() + BACKOFF_SECONDS

    def _stop(self) -> None:
        if self._process is not None:
            self._process.close()
        self._process = None

    def _to_evaluation(self, board: chess.Board, info: chess.engine.InfoDict) -> Evaluation | None:
        if "score" not in info:
            return None

        score = info["score"].white()
        centipawns = score.score()  # None for a forced mate.
        is_white_ahead = score > chess.engine.Cp(0)
        expected_score = float(is_white_ahead) if centipawns is None else chances_of_centipawns(centipawns)
        return Evaluation(
            score=round(expected_score, 4),
            centipawns=centipawns,
            mate=score.mate(),
            line=named_line(board, info.get("pv", [])[:MAX_LINE_PLIES]),
            source=self.name,
        )
