"""A UCI engine, such as Stockfish, kept on a short lead: whatever it does, a question returns within seconds."""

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
from .notation import named_line

log = logging.getLogger(__name__)

NO_ENGINE = "none"
DEBIAN_GAMES = "/usr/games"
"""Where Debian puts Stockfish. It is not on root's PATH."""
START_SECONDS, SEARCH_SECONDS, REST_SECONDS = 10.0, 2.0, 30.0
"""An engine has the first to start and to answer beyond a search's time. Failing twice running, it rests."""
MOST_NODES, LINE_PLIES = 200_000, 8
SCORE_PER_CENTIPAWN = 0.00368
"""The slope of the logistic curve that Lichess's evaluation bar uses, so that ours looks familiar."""
FAILURES = (chess.engine.EngineError, OSError, CancelledError)


def find_engine(choice: str | Path | None) -> str | None:
    """The program that was named; for None, Stockfish if it is installed; for NO_ENGINE, none."""
    if str(choice).lower() == NO_ENGINE and choice is not None:
        return None
    name = os.path.expanduser(choice or "stockfish")
    name = os.path.abspath(name) if choice and os.path.isfile(name) else name
    program = shutil.which(name) or shutil.which(name, path=DEBIAN_GAMES)
    if choice and not program:
        raise BoardcastError(f"{choice}: no such program; name a UCI engine, or {NO_ENGINE}")
    return program


class Engine:
    """Safe to share between threads. Raises BoardcastError if the program is not a UCI engine."""

    def __init__(self, program: str, *, patience: float = START_SECONDS) -> None:
        self._program, self._patience = program, patience
        self._lock = threading.Lock()
        self._failures, self._resting_until = 0, 0.0
        try:
            self._process: chess.engine.SimpleEngine | None = self._start()
        except FAILURES as error:
            raise BoardcastError(f"{program}: does not answer as a UCI engine") from error
        self.name = self._process.id.get("name") or Path(program).name

    def evaluate(self, board: chess.Board, depth: int) -> Evaluation | None:
        """None if the engine fails, or if the position is one that no game reaches, on which engines crash.

        The search starts afresh, so its answer does not depend on earlier questions, nor on load unless time runs out.
        """
        if not board.is_valid():
            return None
        board = board.copy(stack=board.halfmove_clock)  # as far back as a repetition can reach
        if not (all(board.move_stack) and board.root().is_valid()):
            board.clear_stack()
        limit = chess.engine.Limit(SEARCH_SECONDS, depth=depth, nodes=MOST_NODES)
        with self._lock:
            while time.monotonic() >= self._resting_until:
                try:
                    self._process = self._process or self._start()
                    if board.chess960 and "UCI_Chess960" not in self._process.options:
                        return None
                    found = self._process.analyse(board, limit, game=object())
                except FAILURES as error:
                    self._fail(error)
                else:
                    self._failures = 0
                    return self._evaluation(board, found)
        return None

    def close(self) -> None:
        with self._lock:
            self._resting_until = math.inf
            self._stop()

    def _start(self) -> chess.engine.SimpleEngine:
        """From a daemon thread, since python-chess's own thread then is one too, and cannot hold up Python's exit."""
        started = Future[chess.engine.SimpleEngine]()

        def start() -> None:
            try:  # In a group of its own, it does not die of a Ctrl-C that is meant for us.
                started.set_result(
                    chess.engine.SimpleEngine.popen_uci(self._program, timeout=self._patience, setpgrp=True)
                )
            except Exception as error:
                started.set_exception(error)

        threading.Thread(target=start, daemon=True).start()
        return started.result()

    def _fail(self, error: Exception) -> None:
        log.warning("%s failed (%s), and will be restarted", self.name, str(error) or "no answer")
        self._stop()
        self._failures += 1
        if self._failures > 1:
            self._resting_until = time.monotonic() + REST_SECONDS

    def _stop(self) -> None:
        if self._process:
            self._process.close()
        self._process = None

    def _evaluation(self, board: chess.Board, found: chess.engine.InfoDict) -> Evaluation | None:
        if "score" not in found:
            return None
        score = found["score"].white()
        centipawns = score.score()
        if centipawns is None:
            share = float(score > chess.engine.Cp(0))
        else:
            share = (1 + math.tanh(SCORE_PER_CENTIPAWN * centipawns / 2)) / 2
        line = named_line(board, found.get("pv", [])[:LINE_PLIES])
        return Evaluation(score=round(share, 4), centipawns=centipawns, mate=score.mate(), line=line, source=self.name)
