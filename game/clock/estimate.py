"""The time that each player has left: as a real clock reported it, or estimated from the time control."""

from collections.abc import Sequence
from typing import NamedTuple

from ..errors import BoardcastError
from ..events import Event, MovePlayed, Revised
from ..record import ClockSetting, Frozen, Ply, Record, common_prefix_length
from ..rules import MAX_MOVE_SECONDS
from .time_control import Period, periods_of


class CurrentTimes(Frozen):
    """What each player has left in the present position, as of the moment when the last move was made."""

    white: float
    black: float
    paused: bool
    """Neither clock runs."""


class Clocks(Frozen):
    """The players' clock times through a game."""

    start: float | None
    """The seconds that each player began with, if known."""
    left: tuple[float | None, ...]
    """For each ply, the seconds that its player had left after it."""
    estimated: bool
    """Some times were worked out from when moves were seen, and not read from a clock."""
    current: CurrentTimes | None = None
    """Null unless an arbiter has set the clocks. It then replaces the last two times in `left` on a running clock."""

    @property
    def is_paused(self) -> bool:
        return self.current is not None and self.current.paused


class _ClockState(NamedTuple):
    """The state of the estimate after some plies."""

    seconds: tuple[float | None, ...]
    """What White and Black have left."""
    plies_played: int
    """By the position's move number, so a gap may add several."""
    has_estimates: bool
    has_times: bool
    """Some ply so far has a time left."""
    last_timed: int | None
    """The index of the last ply with a timestamp."""


def clocks_of(record: Record, time_control: str) -> Clocks | None:
    """A game's clock times, or None if none are known. A real clock's time is kept, and estimates go on from it."""
    return ClockEstimator().clocks(record, time_control)


class ClockEstimator:
    """An incremental `clocks_of` for a game in progress: each call starts at the first ply that has changed."""

    def __init__(self) -> None:
        self._inputs: tuple[str, str, tuple[ClockSetting, ...]] | None = None
        self._settings: dict[int, ClockSetting] = {}
        """The last setting after each number of plies."""
        self._plies: tuple[Ply, ...] = ()
        self._states: list[_ClockState] = []
        """The state before each ply, and after the last."""
        self._left: list[float | None] = []

    def clocks(self, record: Record, time_control: str) -> Clocks | None:
        """Return the same as `clocks_of`."""
        periods = periods_or_empty(time_control)
        start = starting_seconds(record, periods)
        if self._inputs != (record.start_fen, time_control, record.clock_settings):
            self._inputs = record.start_fen, time_control, record.clock_settings
            self._settings = {setting.ply: setting for setting in record.clock_settings if periods}
            self._plies = ()
            self._states = [_ClockState((start, start), plies_played(record.start_fen), False, False, None)]

        kept = common_prefix_length(self._plies, record.plies)
        last_timed = self._states[kept].last_timed
        if last_timed is not None:
            kept = last_timed + 1  # Plies with no timestamp take their share from the next ply that has one.
        del self._states[kept + 1 :]
        del self._left[kept:]
        self._plies = record.plies

        # The last ply that is kept goes in too, for its timestamp.
        first = max(kept - 1, 0)
        seconds_spent = _seconds_spent(record.plies[first:])
        for index in range(kept, len(record.plies)):
            self._add_ply(index, seconds_spent[index - first], periods)

        state = self._states[-1]
        current = self._current_times(record)
        if not state.has_times and current is None and (record.plies or start is None):
            return None
        estimated = state.has_estimates or not record.plies or len(record.plies) in self._settings
        return Clocks(start=start, left=tuple(self._left), estimated=estimated, current=current)

    def _current_times(self, record: Record) -> CurrentTimes | None:
        if not self._settings:
            return None

        turn_began = _plies_before_turn(record)
        if max(self._settings) < turn_began:
            white, black = self._states[turn_began].seconds
            return CurrentTimes(white=round(white or 0.0, 1), black=round(black or 0.0, 1), paused=False)

        setting = self._settings[max(self._settings)]
        seconds = [setting.white, setting.black]
        if turn_began > 0 and not setting.paused:  # Viewers count down from the last move, not from the setting.
            seconds[plies_played(record.fen) % 2] += _seconds_until(setting, record.plies[turn_began - 1])
        return CurrentTimes(white=round(seconds[0], 1), black=round(seconds[1], 1), paused=setting.paused)

    def _add_ply(self, index: int, spent: float | None, periods: Sequence[Period]) -> None:
        ply = self._plies[index]
        state = self._states[-1]
        played = plies_played(ply.fen)
        seconds: list[float | None] = list(state.seconds)
        setting = self._settings.get(index)
        if setting is not None:
            seconds = [setting.white, setting.black]
            if setting.paused or index == 0:
                spent = 0.0
            elif spent is not None:
                spent = max(0.0, spent - _seconds_until(setting, self._plies[index - 1]))
        if periods:
            first_number = played - 1 if ply.uci else state.plies_played
            _charge(seconds, range(first_number, played), 0.0 if spent is None else spent, periods)

        player = (played - 1) % 2
        estimate = seconds[player]
        left = None
        if ply.clock is not None:
            left = max(0.0, ply.clock)
            seconds[player] = left
        elif estimate is not None and spent is not None and periods and ply.uci:
            left = round(estimate, 1)

        self._left.append(left)
        self._states.append(
            _ClockState(
                seconds=tuple(seconds),
                plies_played=played,
                has_estimates=state.has_estimates or (left is not None and ply.clock is None),
                has_times=state.has_times or left is not None,
                last_timed=state.last_timed if ply.time is None else index,
            )
        )


def seconds_left(record: Record, clocks: Clocks, thinking: float) -> tuple[float | None, float | None]:
    """What White and Black have left, `thinking` seconds after the last move."""
    seconds: list[float | None] = [clocks.start, clocks.start]
    if clocks.current is not None:
        seconds = [clocks.current.white, clocks.current.black]
    else:
        for side, next_to_move in enumerate((" b ", " w ")):
            own_plies = (
                index for index in reversed(range(len(record.plies))) if next_to_move in record.plies[index].fen
            )
            last = next(own_plies, None)
            if last is not None:
                seconds[side] = clocks.left[last]

    mover = plies_played(record.fen) % 2
    left = seconds[mover]
    if left is not None and record.plies and not clocks.is_paused:
        seconds[mover] = max(0.0, left - thinking)
    return seconds[0], seconds[1]


def clock_setting(record: Record, white: float, black: float, thinking: float, *, paused: bool) -> ClockSetting:
    """The setting that gives the players these times, `thinking` seconds after the last move."""
    last_move = _last_turn_change(record)
    time = None if last_move is None or last_move.time is None else last_move.time + thinking
    return ClockSetting(ply=len(record.plies), white=white, black=black, paused=paused, thinking=thinking, time=time)


def turn_start(before: Record, after: Record, event: Event, previous: float, now: float) -> float:
    """When the clock of the player to move was started, after an event that happens `now`.

    `previous` is the answer from before the event. Only a move starts a clock: a correction leaves it running, and
    after a takeback it runs from when the last remaining move was played.
    """
    if not isinstance(event, MovePlayed | Revised):
        return previous
    old = _last_turn_change(before)
    new = _last_turn_change(after)
    if old is None or new is None:
        return now
    if new is old:
        return previous
    if isinstance(event, MovePlayed):
        return now

    # Plies are timed on the source's clock, so only the difference between two of them can be used.
    if old.time is not None and new.time is not None and abs(new.time - old.time) <= MAX_MOVE_SECONDS:
        return min(now, previous + (new.time - old.time))
    has_new_move = new.uci != old.uci and plies_played(new.fen) > plies_played(old.fen)
    return now if has_new_move else previous


def periods_or_empty(time_control: str) -> tuple[Period, ...]:
    """A time control's periods, or none if the text is not a time control."""
    try:
        return periods_of(time_control)
    except BoardcastError:
        return ()


def starting_seconds(record: Record, periods: Sequence[Period]) -> float | None:
    """What each player starts with. None for a game that was joined in progress, which has used time unseen."""
    is_starting_array = "/pppppppp/8/8/8/8/PPPPPPPP/" in record.start_fen  # In chess and Chess960 alike.
    if not periods or not is_starting_array:
        return None
    return float(periods[0].seconds + periods[0].increment)  # Clocks add each increment before its move.


def plies_played(fen: str) -> int:
    """How many plies came before a position, by its move number."""
    _, turn, *_, number = fen.split()
    return 2 * (int(number) - 1) + (1 if turn == "b" else 0)


def seconds_gained(periods: Sequence[Period], move_number: int) -> int:
    """What a player gets on completing a move: the next move's increment, and at a control the next period's time."""
    for period, following in zip(periods, [*periods[1:], periods[-1]], strict=True):
        if period.moves is None:
            return period.increment
        if move_number <= period.moves or period is periods[-1]:  # A last period with a number of moves repeats.
            is_control = move_number % period.moves == 0
            return following.seconds + following.increment if is_control else period.increment
        move_number -= period.moves
    return 0


def _charge(seconds: list[float | None], ply_numbers: range, spent: float, periods: Sequence[Period]) -> None:
    """Share the time spent among these plies, counted from 0, and update both players' seconds.

    A move is one ply, and a gap may be several. If it is none, the player to move is charged and gains nothing.
    """
    if not ply_numbers:
        player = ply_numbers.start % 2
        before = seconds[player]
        if before is not None:
            seconds[player] = max(0.0, before - spent)

    for number in ply_numbers:
        before = seconds[number % 2]
        if before is not None:
            gain = seconds_gained(periods, number // 2 + 1)
            seconds[number % 2] = max(0.0, before - spent / len(ply_numbers)) + gain


def _seconds_until(setting: ClockSetting, ply: Ply) -> float:
    """The seconds from a ply to a setting of the clocks. After a takeback, it is not the ply that was then the last."""
    if setting.time is None or ply.time is None or abs(setting.time - ply.time) > MAX_MOVE_SECONDS:
        return setting.thinking
    return setting.time - ply.time


def _last_turn_change(record: Record) -> Ply | None:
    count = _plies_before_turn(record)
    return record.plies[count - 1] if count else None


def _plies_before_turn(record: Record) -> int:
    """How many plies there are, less any last positions that were set or seen with the same player still to move."""
    for index in reversed(range(len(record.plies))):
        ply = record.plies[index]
        if ply.uci or plies_played(ply.fen) != plies_played(record.fen_before(index)):
            return index + 1
    return 0


def _seconds_spent(plies: Sequence[Ply]) -> list[float | None]:
    """The seconds that each ply took, if known. Plies with no timestamp share the time between those around them."""
    spent = [ply.elapsed for ply in plies]
    previous_index = 0
    previous_time: float | None = None
    for index, ply in enumerate(plies):
        if ply.time is None:
            continue
        between = slice(previous_index + 1, index + 1)
        if previous_time is not None and ply.time >= previous_time and None in spent[between]:
            count = index - previous_index
            spent[between] = [(ply.time - previous_time) / count] * count
        previous_index = index
        previous_time = ply.time

    if plies and plies[0].uci and (spent[0] is not None or plies[0].time is not None):
        spent[0] = 0.0  # The board stood ready long before White's clock was started.
    return [None if seconds is None else max(0.0, seconds) for seconds in spent]
