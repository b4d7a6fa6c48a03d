"""One board's clock: its signals come in, and the events that put its times on the game's plies come out."""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Literal

import chess

from .clocks import gained, known_periods, plies_played, starting_seconds
from .errors import BoardcastError
from .events import Clocked, Event, MovePlayed, Noticed, Revised
from .presses import LEAD, SLACK, Press, mover, place, seen_at
from .record import Notice, Ply, Record

MOST_PRESSES = 1200
"""Remembered for a board: a game of 600 moves."""
FLOOD, FLOOD_SECONDS = 60, 5.0
"""More presses than these in so short a time come from no pair of hands."""
BURST = 0.1
"""Presses that arrive closer together than this were held up on their way."""
REPEATS, REPEAT_SECONDS = 16, 60.0
"""How far back a repeated message is known as one."""
LAGS, FEWEST_LAGS, LONGEST_BACKLOG = 64, 4, 60.0
WORKED_OUT = "the clock times are worked out from the presses and the time control"
NO_START = "the clock's start was not signalled, so White's first move is taken to have cost nothing"
SLOW_PRESS = "a press came long after its move: if it was held up on its way, the clock times from here are off"


@dataclass(frozen=True)
class Signal:
    """One message from a clock. `running` tells only that the clock of the other player than `side` now runs."""

    kind: Literal["press", "running", "start", "pause", "resume"]
    side: chess.Color = chess.WHITE
    left: float | None = None
    other: float | None = None
    age: float = 0.0
    id: str | None = None


class HallClock:
    """It knows no clock but the times that it is told. `report` is told of each press that comes to nothing."""

    def __init__(self, report: Callable[[str], None]) -> None:
        self._report = report
        self._presses: deque[Press] = deque(maxlen=MOST_PRESSES)
        self._signals: deque[Signal] = deque(maxlen=REPEATS)
        self._lags: deque[float] = deque(maxlen=LAGS)
        self._heard = 0.0
        self._running: float | None = None
        """Since when the present turn's clock has run, pauses apart."""
        self._paused: float | None = None
        self._fresh = False
        self._record = Record(game=0)
        self._placed: dict[int, Press] = {}
        self._written: set[tuple[float | None, float]] = set()
        """The plies' times with the clocks that it gave them. It changes no others."""
        self._reported: set[str] = set()

    @property
    def is_in_use(self) -> bool:
        return bool(self._presses)

    def hear(self, signal: Signal, now: float) -> bool:
        """Returns whether that was a press. Raises BoardcastError if it is refused."""
        time = now - signal.age
        if signal.kind == "running" and self._presses and self._presses[-1].side == signal.side and not self._fresh:
            return False
        if signal.kind in ("press", "running") and not (self._fresh and signal.side == chess.BLACK):
            self._check(signal, time)
            self._press(signal, time)
            return True
        if signal.kind == "pause":
            self._paused = self._paused or time
        elif signal.kind == "resume":
            self._running = self._running and self._paused and self._running + time - self._paused
            self._paused = None
        elif signal.kind != "running":  # On most clocks, a press on Black's side is what starts White's.
            self._running, self._paused, self._fresh = time, None, True
            self._signals.clear()
        return False

    def see(self, event: Event, now: float) -> None:
        """Each event of the board, as it happens."""
        if isinstance(event, MovePlayed) and event.ply.time is not None and not event.ply.entered:
            self._lags.append(now - event.ply.time)
        elif isinstance(event, Revised) and event.game == self._record.game:
            for index in [index for index in self._placed if index >= event.index + len(event.plies)]:
                self._placed.pop(index).undone = self._record.plies[index]

    def plan(self, record: Record, time_control: str, begun: float) -> list[Event]:
        """What brings the game's clock times in line with all that has been heard. A signed game is left alone."""
        if record.game != self._record.game:
            self._written, self._reported = set(), set()
        self._record, self._placed = record, place(record, list(self._presses), self._offset, begun)
        if record.signed:
            return []
        notices: dict[str, int] = {}
        clocks = dict(self._clocks(time_control, notices))
        events: list[Event] = []
        for index, ply in enumerate(record.plies):
            clock = clocks.get(index)
            if clock != ply.clock and (ply.clock is None or (ply.time, ply.clock) in self._written):
                events.append(Clocked(game=record.game, index=index, clock=clock))
                self._written |= set() if clock is None else {(ply.time, clock)}
        self._report_unpressed()
        told = {notice.text for notice in record.notices}
        news = (Notice(ply=ply, text=text) for text, ply in notices.items() if text not in told)
        return events + [Noticed(game=record.game, notice=notice) for notice in news]

    @property
    def _offset(self) -> float:
        """A file's times begin at 0, and another machine's clock may be off. The quickest ply shows by how much."""
        lag = min(self._lags, default=0.0)
        return 0.0 if len(self._lags) < FEWEST_LAGS and 0 <= lag < LONGEST_BACKLOG else lag

    def _check(self, signal: Signal, time: float) -> None:
        signal, presses = replace(signal, age=0.0), self._presses
        is_recent = time - self._heard < REPEAT_SECONDS or (self._record.is_open and self._placed)
        is_telling = signal.id is not None or None not in (signal.left, signal.other)
        self._heard = time
        if is_recent and signal in (self._signals if is_telling else list(self._signals)[-1:]):
            raise BoardcastError("it repeats an earlier press")
        if presses and time < presses[-1].time - SLACK:
            raise BoardcastError("it is older than a press that came before it")
        if len(presses) >= FLOOD and time - presses[-FLOOD].time < FLOOD_SECONDS:
            raise BoardcastError(f"more than {FLOOD} presses came within {FLOOD_SECONDS:g} seconds")
        self._signals.append(signal)

    def _press(self, signal: Signal, time: float) -> None:
        last = self._presses[-1] if self._presses else None
        time = max(time, last.time) if last else time
        ran = time - self._running if self._running is not None and self._paused is None else None
        press = Press(signal.side, time, signal.left, signal.other, ran, first=self._fresh)
        if last and not self._fresh:
            if time - last.time < BURST:
                last.punctual = press.punctual = False
            elif _time_used(last, press) > time - last.time + SLACK:
                last.punctual = False
        self._presses.append(press)
        self._running, self._paused, self._fresh = time, None, False

    def _clocks(self, time_control: str, notices: dict[str, int]) -> Iterator[tuple[int, float]]:
        """A press with no time takes its turn's length from the player's last, so one unknown turn ends them all."""
        periods = known_periods(time_control)
        standing = dict.fromkeys(chess.COLORS, starting_seconds(self._record, periods))
        earlier = dict(zip(list(self._presses)[1:], self._presses, strict=False))
        for index, ply in enumerate(self._record.plies):
            side, press = mover(ply), self._placed.get(index)
            if press is None:
                standing |= dict.fromkeys([side] if ply.uci else chess.COLORS)
                continue
            left, ran = press.left, self._turn(index, press, earlier.get(press))
            if left is None and (before := standing[side]) is not None and periods and ran is not None and ran < before:
                left = before - ran + gained(periods, (plies_played(ply.fen) + 1) // 2)
                for text in self._caveats(index, ply, press):
                    notices.setdefault(text, index + 1)
            standing[side] = left
            if press.other is not None:
                standing[not side] = press.other
            if left is not None:
                yield index, round(left, 1)
            elif periods:
                self._report_once("bare presses give no more times in this game: a turn's length is not known")
            else:
                self._report_once("a press with no times needs the event's time control")

    def _turn(self, index: int, press: Press, before: Press | None) -> float | None:
        """For how long the mover's clock ran, if that is certain."""
        if not press.punctual:
            return None
        if index == 0:
            return press.ran if press.first else 0.0
        follows = before is not None and before is self._placed.get(index - 1) and before.punctual
        return press.ran if follows and not press.first else None

    def _caveats(self, index: int, ply: Ply, press: Press) -> Iterator[str]:
        yield WORKED_OUT
        if index == 0 and not press.first:
            yield NO_START
        if press.time - (seen_at(ply, self._offset) or press.time) > LEAD:
            yield SLOW_PRESS

    def _report_unpressed(self) -> None:
        """Of the ply before last but one, by which time its press has had every chance."""
        index = len(self._record.plies) - 3
        if index >= 0 and index not in self._placed and self._presses:
            ply = self._record.plies[index]
            if ply.uci and ply.clock is None and (seen_at(ply, self._offset) or 0.0) > self._presses[0].time - LEAD:
                self._report_once(f"no press is certain to be that of ply {index + 1}, which has no clock time so far")

    def _report_once(self, text: str) -> None:
        if text not in self._reported:
            self._reported.add(text)
            self._report(text)


def _time_used(earlier: Press, later: Press) -> float:
    """By both players between two presses, as far as they tell. More than passed shows that the earlier came late."""
    before = (earlier.left, earlier.other)[:: 1 if earlier.side == later.side else -1]
    pairs = zip(before, (later.left, later.other), strict=True)
    return sum(old - new for old, new in pairs if old is not None and new is not None)
