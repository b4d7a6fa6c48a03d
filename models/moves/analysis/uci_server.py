"""Presents a move model as a chess engine that speaks the Universal Chess Interface."""

import math
import random
import re
from collections.abc import Iterator
from itertools import dropwhile, takewhile

import chess

from ....game.advice import HIGHEST_RATING, LOWEST_RATING, Chances
from ....game.errors import BoardcastError
from ....game.fen import parse_fen
from ....game.review.judgement import CHANCES_PER_CENTIPAWN
from ..encoding import Pace
from ..model import MoveModel

MIN_RELATIVE_PROBABILITY = 0.03
"""A move less likely than this share of the likeliest is never played. Such odds are mostly the model's error."""
MAX_SCORE = 0.995
NO_MOVE = "bestmove 0000"
COMMANDS = {"uci", "isready", "setoption", "ucinewgame", "position", "go", "stop", "ponderhit"}
UCI_MOVE = re.compile(r"[a-h][1-8][a-h][1-8][qrbn]?")


class UciPlayer:
    """Plays each move with the probability that a player of its rating would. It ignores the clock."""

    def __init__(self, model: MoveModel, rating: int, pace: Pace, seed: int | None = None) -> None:
        self._model = model
        self._rating = rating
        self._pace: Pace = pace
        self._rng = random.Random(seed)
        self._chess960 = False
        self._ponder = False
        self._board: chess.Board | None = chess.Board()
        self._pending: list[str] = []
        """The `bestmove` for `go infinite` or `go ponder`, which must wait until it is asked for."""

    def handle_line(self, line: str) -> Iterator[str]:
        """Yield the replies to one line. As the protocol requires, words before the first command are skipped."""
        words = list(dropwhile(lambda word: word not in COMMANDS, line.split()))
        try:
            match words:
                case ["uci", *_]:
                    yield from self._identify()
                case ["isready", *_]:
                    yield "readyok"
                case ["setoption", "name", name, "value", value]:
                    self._set_option(name.lower(), value.lower())
                case ["ucinewgame", *_]:
                    self._board = chess.Board(chess960=self._chess960)
                case ["position", *arguments]:
                    self._board = None  # If the position is bad, no move is better than a move in the last one.
                    self._board = self._parse_position(arguments)
                case ["go", *arguments]:
                    yield from self._take_pending()
                    *info_lines, best_move = self._go(arguments)
                    yield from info_lines
                    self._pending = [best_move]
                    if "infinite" not in arguments and "ponder" not in arguments:
                        yield from self._take_pending()
                case ["stop" | "ponderhit", *_]:
                    yield from self._take_pending()
        except BoardcastError as error:
            yield f"info string {error}"

    def _identify(self) -> list[str]:
        return [
            f"id name Boardcast {self._model.name} {self._rating}",
            "id author Boardcast",
            f"option name UCI_Elo type spin default {self._rating} min {LOWEST_RATING} max {HIGHEST_RATING}",
            "option name UCI_LimitStrength type check default true",  # Some GUIs offer UCI_Elo only with this.
            "option name UCI_Chess960 type check default false",
            "option name Ponder type check default false",
            "uciok",
        ]

    def _set_option(self, name: str, value: str) -> None:
        if name == "uci_chess960":
            self._chess960 = value == "true"
        elif name == "ponder":
            self._ponder = value == "true"
        elif name == "uci_elo":
            if not re.fullmatch(r"[0-9]{1,9}", value):
                raise BoardcastError("UCI_Elo must be a whole number")
            self._rating = min(max(int(value), LOWEST_RATING), HIGHEST_RATING)

    def _parse_position(self, arguments: list[str]) -> chess.Board:
        start = list(takewhile(lambda word: word != "moves", arguments))
        board = chess.Board() if start == ["startpos"] else parse_fen(" ".join(start[1:]))
        board.chess960 |= self._chess960

        for uci in arguments[len(start) + 1 :]:
            try:
                board.push_uci(uci)
            except ValueError as error:
                raise BoardcastError(f"illegal move {uci!a:.20} in {board.fen()}") from error
        if board.was_into_check():
            raise BoardcastError("a player in check cannot pass")
        return board

    def _take_pending(self) -> list[str]:
        pending = self._pending
        self._pending = []
        return pending

    def _go(self, arguments: list[str]) -> list[str]:
        """Return the `info` lines, and then the `bestmove` line."""
        board = self._board
        if board is None or not any(board.legal_moves):
            return [NO_MOVE]

        (prediction,) = self._model.predict(board, [self._rating], pace=self._pace)
        search_moves = set(filter(UCI_MOVE.fullmatch, arguments))
        allowed = {move: share for move, share in prediction.moves.items() if board.uci(move) in search_moves}
        move = self._choose(allowed or prediction.moves, analysing="infinite" in arguments)

        line = [board.uci(move)]
        if self._ponder:
            after = board.copy()
            after.push(move)
            line += [after.uci(reply) for reply in self._model.line(after, self._rating, pace=self._pace)[:1]]

        centipawns = _centipawns(prediction.chances, board.turn)
        return [f"info depth 1 nodes 1 score cp {centipawns} pv {' '.join(line)}", f"bestmove {' ponder '.join(line)}"]

    def _choose(self, probabilities: dict[chess.Move, float], *, analysing: bool) -> chess.Move:
        """Draw a move at random. An analysis shows the likeliest move instead."""
        highest = max(probabilities.values())
        likely = [move for move, share in probabilities.items() if share >= MIN_RELATIVE_PROBABILITY * highest]
        if analysing or highest == 0:
            return likely[0]
        return self._rng.choices(likely, [probabilities[move] for move in likely])[0]


def _centipawns(chances: Chances, mover: chess.Color) -> int:
    win = chances.white if mover == chess.WHITE else chances.black
    score = min(max(win + chances.draw / 2, 1 - MAX_SCORE), MAX_SCORE)
    return round(math.log(score / (1 - score)) / CHANCES_PER_CENTIPAWN)
