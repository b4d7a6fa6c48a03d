"""A move model as a chess engine: lines of the Universal Chess Interface in, lines out."""

import math
import random
import re
from collections.abc import Iterator
from itertools import takewhile

import chess

from ...game.advice import HIGHEST_RATING, LOWEST_RATING
from ...game.errors import BoardcastError
from ...game.fen import parse_fen
from .encoding import Pace
from .engine import SCORE_PER_CENTIPAWN
from .model import MoveModel

RAREST = 0.03
"""A move less likely than this share of the likeliest is never drawn: that far out, the model's own error leads."""
SUREST = 0.995
NO_MOVE = "bestmove 0000"
COMMANDS = {"uci", "isready", "setoption", "ucinewgame", "position", "go", "stop", "ponderhit"}
MOVE = re.compile(r"[a-h][1-8][a-h][1-8][qrbn]?")


class UciPlayer:
    """Draws each move with the probability that a player of its rating has of making it. It ignores the clock."""

    def __init__(self, model: MoveModel, rating: int, pace: Pace, seed: int | None = None) -> None:
        self._model, self._rating, self._rng = model, rating, random.Random(seed)
        self._pace: Pace = pace
        self._chess960 = self._ponders = False
        self._board: chess.Board | None = chess.Board()
        self._withheld: list[str] = []
        """The answer to `go infinite` or `go ponder`, which must wait to be asked for."""

    def hear(self, line: str) -> Iterator[str]:
        """The replies. As the protocol asks, words before the first command are skipped."""
        words = line.split()
        first = next((index for index, word in enumerate(words) if word in COMMANDS), len(words))
        try:
            match words[first:]:
                case ["uci", *_]:
                    yield from self._introduction()
                case ["isready", *_]:
                    yield "readyok"
                case ["setoption", "name", name, "value", value]:
                    self._set(name.lower(), value.lower())
                case ["ucinewgame", *_]:
                    self._board = chess.Board(chess960=self._chess960)
                case ["position", *rest]:
                    self._board = None  # After a bad position, no move is better than a move in the last one.
                    self._board = self._position(rest)
                case ["go", *rest]:
                    yield from self._release()
                    *remarks, answer = self._go(rest)
                    yield from remarks
                    self._withheld = [answer]
                    if not {"infinite", "ponder"} & set(rest):
                        yield from self._release()
                case ["stop" | "ponderhit", *_]:
                    yield from self._release()
        except BoardcastError as error:
            yield f"info string {error}"

    def _introduction(self) -> list[str]:
        return [
            f"id name Boardcast {self._model.name} {self._rating}",
            "id author Boardcast",
            f"option name UCI_Elo type spin default {self._rating} min {LOWEST_RATING} max {HIGHEST_RATING}",
            "option name UCI_LimitStrength type check default true",  # Some GUIs offer UCI_Elo only beside it.
            "option name UCI_Chess960 type check default false",
            "option name Ponder type check default false",
            "uciok",
        ]

    def _set(self, name: str, value: str) -> None:
        if name == "uci_chess960":
            self._chess960 = value == "true"
        elif name == "ponder":
            self._ponders = value == "true"
        elif name == "uci_elo":
            if not re.fullmatch(r"[0-9]{1,9}", value):
                raise BoardcastError("UCI_Elo must be a whole number")
            self._rating = min(max(int(value), LOWEST_RATING), HIGHEST_RATING)

    def _position(self, words: list[str]) -> chess.Board:
        start = list(takewhile(lambda word: word != "moves", words))
        board = chess.Board() if start == ["startpos"] else parse_fen(" ".join(start[1:]))
        board.chess960 |= self._chess960
        for uci in words[len(start) + 1 :]:
            try:
                board.push_uci(uci)
            except ValueError as error:
                raise BoardcastError(f"illegal move {uci!a:.20} in {board.fen()}") from error
        if board.was_into_check():
            raise BoardcastError("a player in check cannot pass")
        return board

    def _release(self) -> list[str]:
        withheld, self._withheld = self._withheld, []
        return withheld

    def _go(self, words: list[str]) -> list[str]:
        if (board := self._board) is None or not any(board.legal_moves):
            return [NO_MOVE]
        (prediction,) = self._model.predict(board, [self._rating], pace=self._pace)
        allowed = set(filter(MOVE.fullmatch, words))  # those after `searchmoves`
        shares = {move: share for move, share in prediction.moves.items() if board.uci(move) in allowed}
        shares = shares or prediction.moves
        best = max(shares.values())
        likely = [move for move, share in shares.items() if share >= RAREST * best]
        # An analysis shows the likeliest move, not a draw from the hat.
        (move,) = (
            likely[:1]
            if "infinite" in words or not best
            else self._rng.choices(likely, [shares[each] for each in likely])
        )
        chances = prediction.chances
        score = (chances.white if board.turn == chess.WHITE else chances.black) + chances.draw / 2
        score = min(max(score, 1 - SUREST), SUREST)
        centipawns = round(math.log(score / (1 - score)) / SCORE_PER_CENTIPAWN)
        line = [board.uci(move)]
        if self._ponders:
            after = board.copy()
            after.push(move)
            line += [after.uci(reply) for reply in self._model.line(after, self._rating, pace=self._pace)[:1]]
        return [f"info depth 1 nodes 1 score cp {centipawns} pv {' '.join(line)}", f"bestmove {' ponder '.join(line)}"]
