"""Which ply each press of a clock ended.

A player presses after the opponent's last move and before the opponent's next, so the times at which plies were seen
give each press a few plies that it may belong to. Presses keep their order, and any may be missing. A press is placed
only if every best way of fitting them all agrees on its ply.
"""

import math
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, groupby, pairwise

import chess

from .record import Ply, Record

SLACK = 2.0
"""Seconds by which a picture may lag behind the board, or a press behind the opponent's reply."""
PROMPT, PROMPT_IN_A_SCRAMBLE = 5.0, 1.5
"""A press that comes later than this after the last ply waits for the next: the camera may be missing moves."""
LEAD = 15.0
"""Presses so long before a game's first ply was seen are of another game, or of someone trying the clock."""
MOST_CHOICES = 32
"""Plies that one press may belong to. A press with more is not placed."""


@dataclass(eq=False)
class Press:
    side: chess.Color
    time: float
    left: float | None = None
    """The seconds that the clock showed for the player who pressed."""
    other: float | None = None
    ran: float | None = None
    """For how long the player's clock had run since the press before, or since the start."""
    first: bool = False
    """No press came between the clock's start and this."""
    punctual: bool = True
    """If not, it was made at some time before `time`."""
    undone: Ply | None = None
    """It ended this ply, which was then taken back. It can end no other."""

    def may_end(self, ply: Ply) -> bool:
        return self.undone is None or ply.uci == self.undone.uci or ply.time == self.undone.time


def mover(ply: Ply) -> chess.Color:
    return " b " in ply.fen


def seen_at(ply: Ply, offset: float) -> float | None:
    """On the presses' clock, which is `offset` ahead of the feed's, and is the one that typed moves are timed by."""
    return None if ply.time is None else ply.time + (0.0 if ply.entered and not ply.picture else offset)


def place(record: Record, presses: Sequence[Press], offset: float, begun: float) -> dict[int, Press]:
    """The plies whose press is certain, by index. `presses` are in order, and `begun` is when the game was opened."""
    placed: dict[int, Press] = {}
    for are_moves, run in groupby(range(len(record.plies)), lambda index: bool(record.plies[index].uci)):
        first, *rest = run
        plies = record.plies[first : first + 1 + len(rest)]
        times = [seen_at(ply, offset) for ply in plies]
        opened = next((time for time in times if time is not None), None)
        if not are_moves or opened is None:
            continue
        if first:  # Nobody knows how many presses a gap holds.
            since = (seen_at(record.plies[first - 1], offset) or opened) + SLACK
        else:
            starts = (press.time for press in presses if press.first and press.time <= opened + PROMPT)
            since = opened - LEAD if plies[0].picture else max([begun, *starts])
        pressed = [press for press in presses if press.time >= since]
        placed |= {first + index: press for index, press in _Run(plies, times, pressed).certain()}
    return placed


class _Run:
    """Moves with no gap among them. Slot -1 is the ply before them, and slots from `count` on are yet to be seen."""

    def __init__(self, plies: Sequence[Ply], times: Sequence[float | None], presses: Sequence[Press]) -> None:
        sightings = _sightings(plies, times, presses)
        self.count = max(sightings, default=-1) + 1
        self.plies = plies[: self.count]
        latest = list(sightings.values())[-4:]
        pace = min((later - earlier for earlier, later in pairwise(latest)), default=PROMPT)
        horizon = latest[-1] + min(max(pace, PROMPT_IN_A_SCRAMBLE), PROMPT) if latest else -math.inf
        self.presses = [press for press in presses if press.time <= horizon]
        # The presses of slot k lie between floors[k + 1] and ceilings[k + 1].
        floors = (sightings.get(index, -math.inf) - SLACK for index in range(self.count))
        self.floors = [-math.inf, *accumulate(floors, max, initial=-math.inf)]
        ceilings = (math.inf if time is None else time + SLACK for time in reversed(times[: self.count]))
        self.ceilings = [math.inf, *accumulate(ceilings, min, initial=math.inf)][::-1]

    def certain(self) -> Iterator[tuple[int, Press]]:
        pairs = [(number, slot) for number in range(len(self.presses)) for slot in self._choices(number)]
        ranks, last = _chain_ranks([slot for _, slot in pairs])
        # No more plies are supposed unseen than it takes to explain the presses.
        kept = [(pair, rank) for pair, rank in zip(pairs, ranks, strict=True) if pair[1] <= max(last, self.count)]
        onward = _chain_ranks([-slot for (_, slot), _ in reversed(kept)])[0][::-1]
        longest = max(ranks, default=0)
        best = [(pair, rank) for (pair, rank), rest in zip(kept, onward, strict=True) if rank + rest == longest]
        rivals = Counter(rank for _, rank in best)
        for (number, slot), rank in best:
            if rivals[rank] == 1 and 0 <= slot < self.count:
                yield slot, self.presses[number]

    def _choices(self, number: int) -> list[int]:
        """The slots that a press may belong to, falling, so that no rising chain can hold two of them."""
        press = self.presses[number]
        before, after = (self._opposite(press, number + step) for step in (-1, 1))
        low, high = self._span(press)
        # A neighbour that could then belong to no ply shows that a move was taken back in between.
        if before and before.punctual:
            low = max(low, self._span(before)[0] + 1)
        if after:
            high = min(high, self._span(after)[1] - 1)
        if not before:
            high = min(high, self.count)
        slots = [slot for slot in range(high, low - 1, -1) if self._fits(press, slot)]
        return slots if len(slots) <= MOST_CHOICES else []

    def _opposite(self, press: Press, number: int) -> Press | None:
        return (
            self.presses[number]
            if 0 <= number < len(self.presses) and self.presses[number].side != press.side
            else None
        )

    def _span(self, press: Press) -> tuple[int, int]:
        low = max(bisect_left(self.ceilings, press.time) - 1 - (0 if press.punctual else MOST_CHOICES), -1)
        high = bisect_right(self.floors, press.time) - 2
        return low, high + MOST_CHOICES // 2 * (high == self.count)

    def _fits(self, press: Press, slot: int) -> bool:
        nearest = min(max(slot, 0), self.count - 1)
        side = mover(self.plies[nearest]) ^ bool((slot - nearest) % 2)
        return side == press.side and (press.may_end(self.plies[slot]) if slot == nearest else not press.undone)


def _sightings(plies: Sequence[Ply], times: Sequence[float | None], presses: Sequence[Press]) -> dict[int, float]:
    """The plies whose position is known to have stood at their time.

    A camera's picture proves it. A typist or a file may be behind, which shows as more presses than plies.
    """
    pressed = [press.time for press in presses if not press.undone or any(map(press.may_end, plies))]
    counted = int(bool(presses) and presses[0].side != mover(plies[0]))  # That one started the clock.
    found, behind = dict[int, float](), 0
    for index, (ply, time, following) in enumerate(zip(plies, times, [*times[1:], None], strict=True)):
        behind -= 1
        if time is None or time == following or ply.inferred:
            continue
        total = max(counted, bisect_right(pressed, time))
        behind, counted = 0 if ply.picture else max(behind + total - counted, -1), total
        if behind <= 0:
            found[index] = time
    return found


def _chain_ranks(values: Sequence[int]) -> tuple[list[int], int]:
    """For each value, the length of the longest rising chain before it; and the lowest end of a longest chain."""
    ends: list[int] = []
    ranks = []
    for value in values:
        ranks.append(rank := bisect_left(ends, value))
        ends[rank : rank + 1] = [value]
    return ranks, ends[-1] if ends else 0
