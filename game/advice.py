"""What the move models and an engine make of one position."""

from typing import Literal

from .record import Frozen

Scale = Literal["online", "fide"]
"""Which kind of rating a number is: Lichess's or FIDE's."""
LOWEST_RATING, HIGHEST_RATING = 600, 2800
MIDDLING_RATING = 1600
"""For a player whose rating is not known."""


class NamedMove(Frozen):
    uci: str
    san: str


class LikelyMove(NamedMove):
    probability: float
    trap: bool = False
    """Popular at this rating, yet an engine says that it loses. Never set without an engine."""


class Chances(Frozen):
    """How the game is likely to end. The three add up to 1."""

    white: float
    draw: float
    black: float


class Suggestion(Frozen):
    rating: int
    moves: tuple[LikelyMove, ...]
    """The likeliest first."""
    chances: Chances | None = None
    """Between players of this rating."""


class Evaluation(Frozen):
    """The position with best play, from White's side."""

    score: float
    """White's expected share of the point, from 0 to 1: the height of an evaluation bar."""
    centipawns: int | None = None
    mate: int | None = None
    """In so many moves; negative if Black mates."""
    line: tuple[NamedMove, ...] = ()
    source: str
    """The engine's name, or the model's where there is no engine."""


class Advice(Frozen):
    fen: str
    model: str
    scale: Scale
    ladder: tuple[Suggestion, ...]
    """By rising rating, from the lowest to the highest. A move that leads on any rung is listed on every rung, so
    that probabilities can be interpolated. Empty if no move can be played."""
    own: Suggestion | None = None
    """At the ratings of the two players, if the mover's is known."""
    line: tuple[NamedMove, ...] = ()
    """A likely continuation."""
    chances: Chances | None = None
    """For these two players, or for two of middling rating."""
    evaluation: Evaluation | None = None


class Answer(Frozen):
    """One position at one rating: what `boardcast suggest --json` and the route for any FEN give."""

    fen: str
    model: str
    scale: Scale
    rating: int
    moves: tuple[LikelyMove, ...]
    """Every legal move, the likeliest first. Empty if the game is over."""
    line: tuple[NamedMove, ...] = ()
    """A likely continuation."""
    chances: Chances | None = None
    evaluation: Evaluation | None = None
