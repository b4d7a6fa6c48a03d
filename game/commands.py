"""What an arbiter can tell the tracker about a board's latest game."""

from typing import Annotated, Literal

from pydantic import Field

from .record import Frozen


class Resume(Frozen):
    """The game is not over: what looked like analysis was a takeback, and play goes on from the board as it is."""

    type: Literal["resume"] = "resume"


class SetResult(Frozen):
    type: Literal["result"] = "result"
    result: Literal["1-0", "0-1", "1/2-1/2"]


class FillGap(Frozen):
    """The moves that were played during a gap, as a scoresheet has them."""

    type: Literal["fill"] = "fill"
    index: int = Field(ge=0)
    """The gap's place among the record's plies."""
    moves: str


Command = Annotated[Resume | SetResult | FillGap, Field(discriminator="type")]
