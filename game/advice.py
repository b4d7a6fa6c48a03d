"""Data types for advice: the move models' suggestions and an engine's evaluation of one position."""

from typing import Literal

from .record import Frozen

Scale = Literal["online", "fide"]
"""The rating system that a number belongs to: Lichess's or FIDE's."""

LOWEST_RATING = 600
"""The lowest rating that the models give suggestions for."""
HIGHEST_RATING = 2800
"""The highest rating that the models give suggestions for."""
DEFAULT_RATING = 1600
"""The rating assumed for a player whose rating is not known."""


class NamedMove(Frozen):
    """A move in both UCI and standard algebraic notation."""

    uci: str
    san: str


class LikelyMove(NamedMove):
    """A move, with the probability that a player chooses it."""

    probability: float
    trap: bool = False
    """The move is popular at this rating, but it loses."""


class LikelyLine(Frozen):
    """How two players of one rating might go on from a position."""

    fen: str
    rating: int
    moves: tuple[NamedMove, ...]


class Chances(Frozen):
    """The probability of each result. The three add up to 1."""

    white: float
    draw: float
    black: float


class Suggestion(Frozen):
    """The moves that a player of one rating is likely to play."""

    rating: int
    moves: tuple[LikelyMove, ...]
    """The likeliest first."""
    chances: Chances | None = None
    """The expected result between two players of this rating."""


class Evaluation(Frozen):
    """The value of a position with best play, from White's side."""

    score: float
    """White's expected share of the point, from 0 to 1: the height of an evaluation bar."""
    centipawns: int | None = None
    mate: int | None = None
    """The number of moves until mate; negative if Black mates."""
    line: tuple[NamedMove, ...] = ()
    source: str
    """The engine's name, or the model's if there is no engine."""


class Advice(Frozen):
    """Suggestions at every rating, and an evaluation, for one position of a game."""

    fen: str
    model: str
    scale: Scale
    ladder: tuple[Suggestion, ...]
    """Suggestions from the lowest rating to the highest. A move that leads at any rating is listed at every rating,
    so that probabilities can be interpolated. Empty if there is no legal move."""
    own: Suggestion | None = None
    """The suggestion at the two players' own ratings, if the rating of the player to move is known."""
    line: tuple[NamedMove, ...] = ()
    """A likely continuation."""
    chances: Chances | None = None
    """The expected result for these two players, or for two of average rating."""
    evaluation: Evaluation | None = None


class Answer(Frozen):
    """Advice on one position at one rating, as given by `boardcast suggest --json` and the route for any FEN."""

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
