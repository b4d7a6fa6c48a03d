"""What the API says about reviews and the static site."""

from ...game.record import Frozen
from ...game.review.analysis import GameAnalysis


class AnalysisState(Frozen):
    """A game's analysis, or how far it has got."""

    progress: float
    """From 0 to 1."""
    ahead: int = 0
    """How many games come before this one."""
    analysis: GameAnalysis | None = None


class EngineState(Frozen):
    """What evaluates this server's positions."""

    name: str | None
    """The engine's name, or null if the `search` model does."""
    advice: str | None
    """What an engine would add and how to get one, if there is none."""


class SiteState(Frozen):
    """What the static site would hold now."""

    games: tuple[tuple[int, int], ...]
    """Each as its board and its number."""
    unsigned: int
    """How many finished games have no doubt, but have not been signed."""
