"""What the commentator's desk sends, and what it and the overlays are told."""

from typing import Annotated, Literal

from pydantic import Field

from ...game.record import Frozen
from .documents import BoardNumber, Form
from .messages import LegalMove

MAX_ARROWS = 32
MAX_VARIATION_PLIES = 60

DeskView = Literal["staff", "public"]
"""Whose view of the games a desk works in, and so whose overlays it directs. With no delay it directs both."""
NewsKind = Literal["blunder", "trap", "time_trouble", "result"]
Arrow = Annotated[str, Field(pattern=r"^([a-h][1-8]){2}$", max_length=4, examples=["e2e4"])]


class Featured(Frozen):
    """The board that overlays should show, and when to cut to it."""

    board: int | None
    """Null if there are no boards."""
    previous: int | None
    """The board to show until `since`."""
    since: float
    """When to cut to `board`, in the server's Unix time."""


class FeaturedForm(Form):
    """Takes a board on air."""

    board: BoardNumber
    hold: bool = False
    """Stay on it until told otherwise. If false, the server chooses again after a minute."""


class AnalysisForm(Form):
    """A position for overlays to show in place of a board's live one."""

    board: BoardNumber
    game: int
    ply: Annotated[int, Field(ge=0)]
    """How many of the game's half-moves come before the variation."""
    moves: Annotated[tuple[Annotated[str, Field(max_length=5)], ...], Field(max_length=MAX_VARIATION_PLIES)] = ()
    """The variation, in UCI."""
    arrows: Annotated[tuple[Arrow, ...], Field(max_length=MAX_ARROWS)] = ()
    """Each is two squares, such as `e2e4`. The same square twice is a ring."""


class DeskAnalysis(Frozen):
    """The position that the commentator is analysing."""

    board: int
    game: int
    ply: int
    start_fen: str
    """The game's position after `ply` half-moves."""
    moves: tuple[LegalMove, ...]
    arrows: tuple[str, ...]


class OnAir(Featured):
    """All that overlays follow."""

    reason: str | None
    """Why `board` is worth watching, as a sentence to read out."""
    held: bool
    """Whether the commentator holds `board` on air."""
    analysis: DeskAnalysis | None
    """What overlays that show its board mirror."""
    now: float
    """The server's Unix time."""


class RankedBoard(Frozen):
    """A board, and why it is worth watching."""

    board: int
    reason: str
    kind: NewsKind | None
    """The kind of news that the reason tells, if any."""
    is_embargoed: bool
    """Whether the public must wait for the game's advice. Overlays without a token then mirror no analysis of it."""


class NewsItem(Frozen):
    """Something that happened in a game that is on a board. It names no player."""

    time: float
    board: int
    game: int
    ply: int
    """How many half-moves had been played."""
    kind: NewsKind
    text: str


class DeskReport(Frozen):
    """Everything that the desk shows besides the games."""

    featured: OnAir
    analysis: DeskAnalysis | None
    """The desk's analysis, even if this view's overlays may not show it."""
    boards: tuple[RankedBoard, ...]
    """The most interesting first."""
    feed: tuple[NewsItem, ...]
    """The latest first."""
    public_board: int | None = None
    """The board on overlays with no token, if this desk directs them too. They choose by what the public sees."""


class EventScore(Frozen):
    """A player's points in an event's rounds, as far as this audience has seen the results."""

    points: float
    games: int


class PlayerScores(Frozen):
    """The scores of a game's players. Both are null outside a round."""

    white: EventScore | None = None
    black: EventScore | None = None


class VideoFrame(Frozen):
    """One picture of a board's live video."""

    time: float
    """In the server's Unix time."""
    jpeg: str
    """In base64."""
