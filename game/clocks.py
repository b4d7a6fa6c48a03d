"""The players' clocks, from a real clock or worked out from the time control."""

from .record import Frozen


class Clocks(Frozen):
    start: float | None
    """The seconds that each player began with, if known."""
    left: tuple[float | None, ...]
    """For each ply, the seconds that its mover had left after it."""
    estimated: bool
    """Worked out from when moves were seen, not read from a clock."""
