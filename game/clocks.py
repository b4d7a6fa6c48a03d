"""The players' clocks, from a real clock or worked out from the time control."""

from collections.abc import Sequence

from .errors import BoardcastError
from .record import Frozen, Ply, Record
from .time_control import Period, parse_time_control, periods_of

__all__ = ["Clocks", "clocks_of", "parse_time_control"]


class Clocks(Frozen):
    start: float | None
    """The seconds that each player began with, if known."""
    left: tuple[float | None, ...]
    """For each ply, the seconds that its mover had left after it."""
    estimated: bool
    """Worked out from when moves were seen, not read from a clock."""


def clocks_of(record: Record, time_control: str) -> Clocks | None:
    """None if nothing can be said. A real clock's reading is taken as it is, and estimates go on from it."""
    try:
        periods = periods_of(time_control)
    except BoardcastError:
        periods = ()
    # Clocks give each increment before its move. A game that was joined in its middle has used time that nobody saw.
    start = float(periods[0].seconds + periods[0].increment) if periods and _is_array(record.start_fen) else None
    standing: list[float | None] = [start, start]
    left: list[float | None] = []
    estimated = not record.plies
    played = _plies_played(record.start_fen)
    for ply, spent in zip(record.plies, _times_spent(record.plies), strict=True):
        reached = _plies_played(ply.fen)
        # A gap's time is shared among the plies that it leaps. One that leaps none costs the player to move.
        made = range(reached - 1, reached) if ply.uci else range(played, reached)
        for number in made or [played]:
            if (before := standing[number % 2]) is not None and periods:
                gained = _gained(periods, number // 2 + 1) if made else 0
                standing[number % 2] = max(0.0, before - (spent or 0.0) / max(len(made), 1)) + gained
        mover, played = (reached - 1) % 2, reached
        if ply.clock is not None:
            standing[mover] = max(0.0, ply.clock)
            left.append(standing[mover])
        elif (guess := standing[mover]) is not None and spent is not None and periods and ply.uci:
            estimated = True
            left.append(round(guess, 1))
        else:
            left.append(None)
    if all(seconds is None for seconds in left) and (left or start is None):
        return None
    return Clocks(start=start, left=tuple(left), estimated=estimated)


def _is_array(fen: str) -> bool:
    """Whether the pawns are all at home with nothing between them, as in chess and Chess960 alike."""
    return "/pppppppp/8/8/8/8/PPPPPPPP/" in fen


def _plies_played(fen: str) -> int:
    _, turn, *_, number = fen.split()
    return 2 * (int(number) - 1) + (turn == "b")


def _times_spent(plies: Sequence[Ply]) -> list[float | None]:
    """Untimed plies share the time between the timed ones around them. None where nothing tells."""
    spent = [ply.elapsed for ply in plies]
    last: tuple[int, float] | None = None
    for index, ply in enumerate(plies):
        if ply.time is None:
            continue
        if last and None in spent[last[0] + 1 : index + 1] and ply.time >= last[1]:
            spent[last[0] + 1 : index + 1] = [(ply.time - last[1]) / (index - last[0])] * (index - last[0])
        last = index, ply.time
    if plies and plies[0].uci and (spent[0] is not None or plies[0].time is not None):
        spent[0] = 0.0  # the board stood ready long before White's clock was started
    return [None if seconds is None else max(0.0, seconds) for seconds in spent]


def _gained(periods: Sequence[Period], move: int) -> int:
    """What a player gets on completing a move: the next one's increment, and at a control the next period's time."""
    for period, following in zip(periods, [*periods[1:], periods[-1]], strict=True):
        if period.moves is None:
            return period.increment
        if move <= period.moves or period is periods[-1]:  # a last period with a number of moves repeats
            return period.increment if move % period.moves else following.seconds + following.increment
        move -= period.moves
    return 0
