"""What a pairings file holds, for the arbiter to look over before a round is made of it."""

from typing import Literal

from ...game.errors import BoardcastError
from ...game.record import Frozen
from ..forms import PairingForm

Format = Literal["pgn", "trf", "csv", "workbook", "livechess"]


class PreviewRound(Frozen):
    number: int | None
    """None if the file does not say."""
    pairings: tuple[PairingForm, ...]
    played: bool
    """The file has a result for every game."""
    warnings: tuple[str, ...]
    """Byes, forfeits and doubts in this round, each with its line."""


class Preview(Frozen):
    format: Format
    name: str = ""
    site: str = ""
    time_control: str = ""
    """As PGN has it. Like `name` and `site`, it is empty if the file does not say."""
    rounds: tuple[PreviewRound, ...]
    likeliest: int
    """The index in `rounds` of the one that is probably wanted: the first that is still to be played, else the last."""
    warnings: tuple[str, ...]
    """About the file as a whole."""


def preview(data: bytes) -> Preview:
    raise BoardcastError("no pairings were found")
