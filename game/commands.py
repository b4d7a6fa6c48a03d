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


Command = Annotated[Resume | SetResult, Field(discriminator="type")]
