"""Advice on a position, put together from a move model and, where there is one, an engine."""

import logging
import threading
from itertools import islice
from pathlib import Path
from typing import Self, cast

import chess

from ...game.advice import (
    HIGHEST_RATING,
    LOWEST_RATING,
    MIDDLING_RATING,
    Advice,
    Answer,
    Chances,
    Evaluation,
    Scale,
    Suggestion,
)
from ...game.errors import BoardcastError
from .catalogue import known_model, open_model
from .encoding import pace_of_scale
from .engine import Engine, find_engine
from .model import Evaluator, MoveModel, Prediction, final_chances
from .notation import likely_moves, named_line, names_of
from .traps import losing_moves, marked

log = logging.getLogger(__name__)

RUNGS = tuple(range(LOWEST_RATING, HIGHEST_RATING + 1, 200))
LEADING_MOVES = 3
POSITION_DEPTH, TRAP_DEPTH = 12, 9
"""An engine's search of the position itself, and of the position after each popular move."""


class Counsel:
    """Safe to share between threads. Its methods block, and never change the boards that they are given.

    `engine` is a UCI program, "none", or None for Stockfish if it is installed. `weights` is a folder that
    `boardcast train` wrote for `model`; other models use their shipped weights. A bad choice is a BoardcastError.
    """

    def __init__(
        self, model: str | None = None, *, engine: str | Path | None = None, weights: Path | None = None
    ) -> None:
        self._usual = known_model(model)
        program = find_engine(engine)
        self._models, self._opening = {self._usual: open_model(self._usual, weights)}, threading.Lock()
        self._engine: Engine | None = None
        try:
            self._engine = Engine(program) if program else None
        except BoardcastError as error:
            if engine:
                raise
            log.warning("%s; going on with no engine", error)
        self.engine_name = self._engine.name if self._engine else None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self._engine:
            self._engine.close()

    def advise(
        self,
        board: chess.Board,
        *,
        white: int | None = None,
        black: int | None = None,
        scale: Scale = "online",
        model: str | None = None,
        deep: bool = True,
    ) -> Advice:
        """Unless `deep` it is quick, and has no line, evaluation or traps. An illegal position's advice is empty."""
        chosen, pace = self._model(model), pace_of_scale(scale)
        advice = Advice(fen=board.fen(), model=chosen.name, scale=scale, ladder=())
        if not _is_playable(board):
            return advice
        advice = advice.model_copy(update={"chances": final_chances(board)})
        if any(board.legal_moves):
            rating, opponent = _ratings(board, white, black)
            rungs = chosen.predict(board, RUNGS, pace=pace)
            if rating == opponent and rating in RUNGS:
                own = rungs[RUNGS.index(rating)]
            else:
                (own,) = chosen.predict(board, [rating], opponent=opponent, pace=pace)
            names = names_of(board, {move for each in (*rungs, own) for move in islice(each.moves, LEADING_MOVES)})

            def suggestion(rating: int, prediction: Prediction) -> Suggestion:
                moves = likely_moves(names, prediction.moves)
                return Suggestion(rating=rating, moves=moves, chances=advice.chances or prediction.chances)

            update = {
                "ladder": tuple(map(suggestion, RUNGS, rungs)),
                "own": suggestion(rating, own) if (white if board.turn == chess.WHITE else black) else None,
                "chances": advice.chances or own.chances,
            }
            advice = advice.model_copy(update=update)
        return self.deepen(board, advice, white=white, black=black) if deep else advice

    def deepen(
        self,
        board: chess.Board,
        advice: Advice,
        *,
        white: int | None = None,
        black: int | None = None,
        scale: Scale | None = None,
        model: str | None = None,
    ) -> Advice:
        """Adds the line, the evaluation and the traps. The scale and the model are the advice's own unless named."""
        if not _is_playable(board):
            return advice
        rating, opponent = _ratings(board, white, black)
        chosen, pace = self._model(model or advice.model), pace_of_scale(scale or advice.scale)
        line = chosen.line(board, rating, opponent=opponent, pace=pace)
        suggestions = (*advice.ladder, advice.own) if advice.own else advice.ladder
        evaluation, done = self._judged(board, suggestions)
        update = {
            "ladder": done[: len(advice.ladder)],
            "own": advice.own and done[-1],
            "line": named_line(board, line),
            "evaluation": evaluation,
        }
        return advice.model_copy(update=update)

    def evaluate(self, board: chess.Board) -> Evaluation:
        """By the engine, or else the search model. Raises BoardcastError for an illegal position."""
        _require_playable(board)
        return self._by_engine(board, POSITION_DEPTH) or self._by_model(board)

    def suggest(
        self,
        board: chess.Board,
        rating: int,
        *,
        opponent: int | None = None,
        scale: Scale = "online",
        model: str | None = None,
    ) -> Answer:
        """Every legal move at one rating. Raises BoardcastError for an illegal position or a rating off the ladder."""
        _require_playable(board)
        if not LOWEST_RATING <= rating <= HIGHEST_RATING:
            raise BoardcastError(f"the rating must be from {LOWEST_RATING} to {HIGHEST_RATING}")
        chosen, pace = self._model(model), pace_of_scale(scale)
        (prediction,) = chosen.predict(board, [rating], opponent=opponent, pace=pace)
        moves = likely_moves(names_of(board, prediction.moves), prediction.moves)
        evaluation, (suggestion,) = self._judged(board, (Suggestion(rating=rating, moves=moves),))
        return Answer(
            fen=board.fen(),
            model=chosen.name,
            scale=scale,
            rating=rating,
            moves=suggestion.moves,
            line=named_line(board, chosen.line(board, rating, opponent=opponent, pace=pace)),
            chances=final_chances(board) or prediction.chances,
            evaluation=evaluation,
        )

    def _model(self, name: str | None) -> MoveModel:
        name = self._usual if name is None else known_model(name)
        with self._opening:
            if name not in self._models:
                self._models[name] = open_model(name)
            return self._models[name]

    def _judged(
        self, board: chess.Board, suggestions: tuple[Suggestion, ...]
    ) -> tuple[Evaluation, tuple[Suggestion, ...]]:
        """The position's evaluation, and the suggestions with their traps marked."""
        if not (best := self._by_engine(board, POSITION_DEPTH)):
            return self._by_model(board), suggestions
        moves = (move for suggestion in suggestions for move in suggestion.moves)
        losing = losing_moves(board, best, moves, lambda after: self._by_engine(after, TRAP_DEPTH))
        return best, tuple(each.model_copy(update={"moves": marked(each.moves, losing)}) for each in suggestions)

    def _by_engine(self, board: chess.Board, depth: int) -> Evaluation | None:
        if final := final_chances(board):
            return Evaluation(score=_score(final), mate=None if final.draw else 0, source="rules")
        return self._engine.evaluate(board, depth) if self._engine else None

    def _by_model(self, board: chess.Board) -> Evaluation:
        try:
            return cast(Evaluator, self._model("search")).evaluate(board)
        except BoardcastError:  # The bar matters less than the suggestions that come with it.
            (prediction,) = self._model("human").predict(board, [HIGHEST_RATING])
            return Evaluation(score=_score(prediction.chances), source="human")


def _score(chances: Chances) -> float:
    return round(chances.white + chances.draw / 2, 4)


def _ratings(board: chess.Board, white: int | None, black: int | None) -> tuple[int, int]:
    """The mover's and the opponent's. An unrated player counts as the other's equal."""
    white, black = white or black or MIDDLING_RATING, black or white or MIDDLING_RATING
    return (white, black) if board.turn == chess.WHITE else (black, white)


def _is_playable(board: chess.Board) -> bool:
    """Laxer than `is_valid`: after an illegal move has stood, play may go on from an impossible position."""
    kings = chess.Status.MISSING_KING | chess.Status.TOO_MANY_KINGS
    return not board.status() & (kings | chess.Status.OPPOSITE_CHECK)


def _require_playable(board: chess.Board) -> None:
    if not _is_playable(board):
        raise BoardcastError("not a legal position: each side needs one king, and only the mover may be in check")
