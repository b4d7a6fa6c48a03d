"""Combines a move model and, if there is one, an engine into advice on a position."""

import logging
import threading
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple, Self, cast

import chess

from ....game.advice import (
    DEFAULT_RATING,
    HIGHEST_RATING,
    LOWEST_RATING,
    Advice,
    Answer,
    Chances,
    Evaluation,
    LikelyLine,
    Scale,
    Suggestion,
)
from ....game.errors import BoardcastError
from ..encoding import pace_of_scale
from ..model import Evaluator, MoveModel, Prediction, final_chances
from ..notation import likely_moves, named_line, names_of
from ..uci_client import UciEngine, find_engine
from .protocol import Effort, MoveShares
from .registry import open_model, resolve_model_name
from .traps import losing_moves, mark_traps

log = logging.getLogger(__name__)

LADDER_RATINGS = tuple(range(LOWEST_RATING, HIGHEST_RATING + 1, 200))
MOVES_PER_RATING = 3
"""A move is listed, at every rating, if it is among this many likeliest at any rating."""
SHARE_DIGITS = 4
ROUGH_SOURCE = "human"
"""The source of an evaluation that rests on no search, and so cannot show a trap."""


class SearchLimit(NamedTuple):
    """How far a search goes: the engine's depth, or the `search` model's simulations if there is no engine."""

    depth: int
    simulations: int


POSITION_LIMIT = SearchLimit(depth=12, simulations=256)
TRAP_LIMIT = SearchLimit(depth=9, simulations=48)
"""For the position after each popular move."""
REVIEW_LIMITS: dict[Effort, SearchLimit] = {
    "quick": SearchLimit(depth=9, simulations=48),
    "deep": SearchLimit(depth=13, simulations=160),
}


class Analyzer:
    """Gives suggestions and evaluations. Threads may share it. Its methods block, and never change a board.

    `engine` is a UCI program, "none", or None for Stockfish if it is installed. `weights` is a
    folder that `boardcast train` wrote for `model`; other models use their shipped weights. A bad
    choice raises BoardcastError.
    """

    def __init__(
        self, model: str | None = None, *, engine: str | Path | None = None, weights: Path | None = None
    ) -> None:
        self._default_model = resolve_model_name(model)
        program = find_engine(engine)
        self._models = {self._default_model: open_model(self._default_model, weights)}
        self._models_lock = threading.Lock()

        self._engine: UciEngine | None = None
        if program is not None:
            try:
                self._engine = UciEngine(program)
            except BoardcastError as error:
                if engine:  # The user asked for this one.
                    raise
                log.warning("%s; going on with no engine", error)
        self.engine_name = None if self._engine is None else self._engine.name

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Stop the engine."""
        if self._engine is not None:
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
        """Return the likely moves at each rating. `white` and `black` are the players' own ratings.

        Without `deep` this is quick, and gives no line, evaluation or traps. The advice for an
        illegal position is empty.
        """
        move_model = self._model(model)
        pace = pace_of_scale(scale)
        advice = Advice(fen=board.fen(), model=move_model.name, scale=scale, ladder=())
        if not _is_playable(board):
            return advice

        result = final_chances(board)
        advice = advice.model_copy(update={"chances": result})
        if any(board.legal_moves):
            rating, opponent = _mover_and_opponent(board, white, black)
            ladder = move_model.predict(board, LADDER_RATINGS, pace=pace)
            if rating == opponent and rating in LADDER_RATINGS:
                own = ladder[LADDER_RATINGS.index(rating)]
            else:
                (own,) = move_model.predict(board, [rating], opponent=opponent, pace=pace)

            listed = {move for prediction in (*ladder, own) for move in islice(prediction.moves, MOVES_PER_RATING)}
            names = names_of(board, listed)

            def suggestion(rating: int, prediction: Prediction) -> Suggestion:
                chances = prediction.chances if result is None else result
                return Suggestion(rating=rating, moves=likely_moves(names, prediction.moves), chances=chances)

            mover_is_rated = bool(white if board.turn == chess.WHITE else black)
            update = {
                "ladder": tuple(map(suggestion, LADDER_RATINGS, ladder)),
                "own": suggestion(rating, own) if mover_is_rated else None,
                "chances": own.chances if result is None else result,
            }
            advice = advice.model_copy(update=update)

        if deep:
            return self.deepen(board, advice, white=white, black=black)
        return advice

    def deepen(
        self, board: chess.Board, advice: Advice, *, white: int | None = None, black: int | None = None
    ) -> Advice:
        """Add the likely line, the evaluation and the traps to quick advice, with its own model and scale."""
        if not _is_playable(board):
            return advice

        rating, opponent = _mover_and_opponent(board, white, black)
        line = self._model(advice.model).line(board, rating, opponent=opponent, pace=pace_of_scale(advice.scale))

        suggestions = advice.ladder if advice.own is None else (*advice.ladder, advice.own)
        evaluation, with_traps = self._evaluate_and_mark_traps(board, suggestions)
        update = {
            "ladder": with_traps[: len(advice.ladder)],
            "own": None if advice.own is None else with_traps[-1],
            "line": named_line(board, line),
            "evaluation": evaluation,
        }
        return advice.model_copy(update=update)

    def evaluate(self, board: chess.Board) -> Evaluation:
        """Evaluate with the engine, or else the search model. Raises BoardcastError for an illegal position."""
        _require_playable(board)
        return self._evaluation(board, POSITION_LIMIT)

    def search(self, board: chess.Board, effort: Effort) -> Evaluation | None:
        """Evaluate a position for a game's review. Returns None for an illegal position."""
        return self._evaluation(board, REVIEW_LIMITS[effort]) if _is_playable(board) else None

    def move_shares(self, board: chess.Board, ratings: Sequence[int], scale: Scale) -> MoveShares:
        """Return how often people of each rating choose each move, whichever model gives the suggestions."""
        predictions = self._model("human").predict(board, ratings, pace=pace_of_scale(scale))
        moves = {
            board.uci(move): tuple(round(prediction.moves[move], SHARE_DIGITS) for prediction in predictions)
            for move in board.legal_moves
        }
        return MoveShares(moves=moves)

    def likely_line(self, board: chess.Board, rating: int, *, scale: Scale = "online") -> LikelyLine:
        """Return how two players of a rating might go on. The line is empty for an illegal position."""
        moves = self._model(None).line(board, rating, pace=pace_of_scale(scale)) if _is_playable(board) else []
        return LikelyLine(fen=board.fen(), rating=rating, moves=named_line(board, moves))

    def suggest(
        self,
        board: chess.Board,
        rating: int,
        *,
        opponent: int | None = None,
        scale: Scale = "online",
        model: str | None = None,
    ) -> Answer:
        """Return every legal move's probability at one rating.

        Raises BoardcastError for an illegal position or a rating out of range.
        """
        _require_playable(board)
        if not LOWEST_RATING <= rating <= HIGHEST_RATING:
            raise BoardcastError(f"the rating must be from {LOWEST_RATING} to {HIGHEST_RATING}")

        move_model = self._model(model)
        pace = pace_of_scale(scale)
        (prediction,) = move_model.predict(board, [rating], opponent=opponent, pace=pace)
        moves = likely_moves(names_of(board, prediction.moves), prediction.moves)
        evaluation, (suggestion,) = self._evaluate_and_mark_traps(board, (Suggestion(rating=rating, moves=moves),))
        result = final_chances(board)
        return Answer(
            fen=board.fen(),
            model=move_model.name,
            scale=scale,
            rating=rating,
            moves=suggestion.moves,
            line=named_line(board, move_model.line(board, rating, opponent=opponent, pace=pace)),
            chances=prediction.chances if result is None else result,
            evaluation=evaluation,
        )

    def _model(self, name: str | None) -> MoveModel:
        name = self._default_model if name is None else resolve_model_name(name)
        with self._models_lock:
            if name not in self._models:
                self._models[name] = open_model(name)
            return self._models[name]

    def _evaluate_and_mark_traps(
        self, board: chess.Board, suggestions: tuple[Suggestion, ...]
    ) -> tuple[Evaluation, tuple[Suggestion, ...]]:
        """Return the position's evaluation, and the suggestions with their traps marked."""
        best = self._evaluation(board, POSITION_LIMIT)
        if best.source == ROUGH_SOURCE:
            return best, suggestions

        moves = (move for suggestion in suggestions for move in suggestion.moves)
        losing = losing_moves(board, best, moves, lambda after: self._evaluation(after, TRAP_LIMIT))
        with_traps = tuple(
            suggestion.model_copy(update={"moves": mark_traps(suggestion.moves, losing)}) for suggestion in suggestions
        )
        return best, with_traps

    def _evaluation(self, board: chess.Board, limit: SearchLimit) -> Evaluation:
        """Return a finished game's result, or else the engine's evaluation, or else the search model's."""
        result = final_chances(board)
        if result is not None:
            return Evaluation(score=_white_score(result), mate=None if result.draw else 0, source="rules")
        evaluation = None if self._engine is None else self._engine.evaluate(board, limit.depth)
        if evaluation is not None:
            return evaluation

        try:
            return cast(Evaluator, self._model("search")).evaluate(board, limit.simulations)
        except BoardcastError:  # A rough evaluation is better than losing the suggestions that come with it.
            (prediction,) = self._model("human").predict(board, [HIGHEST_RATING])
            return Evaluation(score=_white_score(prediction.chances), source=ROUGH_SOURCE)


def _white_score(chances: Chances) -> float:
    return round(chances.white + chances.draw / 2, 4)


def _mover_and_opponent(board: chess.Board, white: int | None, black: int | None) -> tuple[int, int]:
    """Return the mover's rating and the opponent's. An unrated player counts as the other's equal."""
    white_rating = white or black or DEFAULT_RATING
    black_rating = black or white_rating
    if board.turn == chess.WHITE:
        return white_rating, black_rating
    return black_rating, white_rating


def _is_playable(board: chess.Board) -> bool:
    """Return whether play can go on. This is looser than `is_valid`, because an illegal move may have stood."""
    faults = chess.Status.MISSING_KING | chess.Status.TOO_MANY_KINGS | chess.Status.OPPOSITE_CHECK
    return not board.status() & faults


def _require_playable(board: chess.Board) -> None:
    if not _is_playable(board):
        raise BoardcastError("not a legal position: each side needs one king, and only the mover may be in check")
