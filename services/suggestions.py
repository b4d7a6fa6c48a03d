"""Suggestions from Python."""

from functools import cache
from pathlib import Path

import chess

from ..game.advice import Answer, Scale
from ..game.errors import BoardcastError
from ..models.moves.counsel import Counsel
from ..models.moves.questions import Question, questions_in


def suggest(
    position: str | Path | chess.Board,
    elo: int | None = None,
    *,
    model: str | None = None,
    scale: Scale = "online",
    engine: str | Path | None = None,
) -> Answer:
    """What `boardcast suggest --json` gives for a FEN, one game's PGN, a file of either, or a python-chess board.

    The models and the engine stay loaded between calls. Raises BoardcastError for anything that it cannot use.
    """
    question, *others = [Question(position)] if isinstance(position, chess.Board) else questions_in(position)
    if others:
        raise BoardcastError(f"that is {1 + len(others)} positions: ask about one at a time")
    rating, opponent = question.ratings(elo)
    return _counsel(engine).suggest(question.board, rating, opponent=opponent, scale=scale, model=model)


@cache
def _counsel(engine: str | Path | None) -> Counsel:
    return Counsel(engine=engine)
