"""Hands moving pieces about. The table knows no rules."""

import math
import random
from collections.abc import Sequence

import chess

from ....game.reading import class_of
from .timeline import Hand, Head, Light, Man, Shot, Timeline, Track, between

HOMES = (Hand(6.5, -7, 1.5), Hand(1.5, 15, 1.5), Hand(-1, -7, 0.6), Hand(9, 15, 0.6))
"""Where each hand enters and leaves."""
ASIDE = [(4 + side * out, 0.5 + row) for out in (6.2, 7.1, 8.0) for row in range(8) for side in (1, -1)]
"""Where pieces stand that are off the board."""
REACH, CARRY, GRASP, LEAVE = 0.5, 0.45, 0.08, 0.45
"""Seconds, at an ordinary pace."""
_STEPS = 5


class Table:
    """Each gesture starts at `now`, and moves `now` on to its end. One hand, that of `seat`, is at work at a time."""

    def __init__(self, rng: random.Random, shot: Shot, light: Light, pace: float) -> None:
        self._rng, self.pace = rng, pace
        hands, heads = [Track[Hand | None](None) for _ in HOMES], [Track[Head | None](None) for _ in range(2)]
        self.timeline = Timeline(Track[tuple[Man, ...]](()), hands, heads, Track(shot), Track(light), Track(True))
        self.now = 0.0
        self.seat = 0
        self.white_seat = 0
        self.men: dict[chess.Square, Man] = {}
        self._aside: list[Man] = []

    def centre(self, square: chess.Square) -> tuple[float, float]:
        x, y = chess.square_file(square) + 0.5, chess.square_rank(square) + 0.5
        return (8 - x, 8 - y) if self.white_seat else (x, y)

    def seat_of(self, colour: chess.Color) -> int:
        return self.white_seat if colour == chess.WHITE else 1 - self.white_seat

    @property
    def _hand(self) -> Track[Hand | None]:
        return self.timeline.hands[self.seat]

    @property
    def holding(self) -> Man | None:
        return self._hand.last and self._hand.last.holding

    def wait(self, seconds: float) -> None:
        self.now += seconds

    def fly(self, x: float, y: float, z: float, seconds: float, arc: float = 0.0, pinch: float | None = None) -> None:
        """Move the hand, easing in and out, over an arc of that height."""
        start = self._hand.last or HOMES[self.seat]
        self._hand.jump(self.now, start)
        end, stride = Hand(x, y, z, start.pinch if pinch is None else pinch), seconds * self.pace / _STEPS
        for step in range(1, _STEPS + 1):
            share = (1 - math.cos(math.pi * step / _STEPS)) / 2
            hand = between(start, end, share)
            self._hand.glide(self.now, self.now + stride, hand._replace(z=hand.z + arc * math.sin(math.pi * share)))
            self.now += stride

    def hover(self, square: chess.Square, seconds: float) -> None:
        """Hang over a square, never quite still, with whatever is in the hand."""
        x, y = self.centre(square)
        self.fly(x, y, 2.3, REACH)
        end = self.now + seconds
        while self.now < end:
            self.fly(x + self._rng.gauss(0, 0.15), y + self._rng.gauss(0, 0.15), self._rng.uniform(2.1, 2.5), 0.6)

    def take(self, square: chess.Square) -> None:
        man = self.men[square]
        self._reach(man)
        del self.men[square]
        self._hold(man)

    def fetch(self, cell: int, upturned: bool = False) -> None:
        """Take such a piece from beside the board, or else from the box."""
        spare = self._spare(cell) or Man(cell, *HOMES[self.seat][:2], 0.0)
        self._reach(spare)
        self._hold(spare._replace(upturned=upturned))

    def put(self, square: chess.Square, lift: float = 0.9) -> None:
        """Set the held piece down. Any that stood there is then in the hand."""
        man = self._placed(self._held(), square)
        self.fly(man.x, man.y, man.grip, CARRY, lift)
        displaced, self.men[square] = self.men.get(square), man
        self._hold(displaced)

    def drag(self, square: chess.Square) -> None:
        """Slide the held piece to a square, and keep hold of it."""
        self.fly(*self.centre(square), self._held().grip, CARRY)

    def put_aside(self) -> None:
        man = self._set_aside(self._held(), keep=False)
        self.fly(man.x, man.y, man.grip, CARRY, 1.2)
        self._aside.append(man)
        self._hold(None)

    def leave(self) -> None:
        if self._hand.last:
            self.fly(*HOMES[self.seat][:3], LEAVE, 0.9, pinch=0.6)
            self._hand.jump(self.now, None)

    def sweep(self, squares: Sequence[chess.Square], cells: Sequence[int]) -> None:
        """Change several squares with one handful; a cell of 0 empties its square."""
        self.fly(*self.centre(squares[0]), 1.3, REACH, 0.6)
        self.lay(squares, cells)

    def lay(self, squares: Sequence[chess.Square], cells: Sequence[int]) -> None:
        """Change squares at once, with no hand."""
        for square, cell in zip(squares, cells, strict=True):
            if square in self.men:
                self._set_aside(self.men.pop(square))
            if cell:
                self._spare(cell)
                self.men[square] = self._placed(Man(cell, 0, 0, self._rng.uniform(0, 360)), square)
        self._show()

    def lay_out(self, board: chess.BaseBoard) -> None:
        pieces = board.piece_map()
        self.lay(list(pieces), [class_of(piece) for piece in pieces.values()])

    def jostle(self) -> None:
        """Shake every piece a little, as a knock does."""
        for square, man in self.men.items():
            self.men[square] = man._replace(x=man.x + self._rng.gauss(0, 0.03), y=man.y + self._rng.gauss(0, 0.03))
        self._show()

    def _held(self) -> Man:
        if self.holding is None:
            raise ValueError("the hand is empty")
        return self.holding

    def _placed(self, man: Man, square: chess.Square) -> Man:
        x, y = (middle + max(-0.2, min(0.2, self._rng.gauss(0, 0.06))) for middle in self.centre(square))
        return man._replace(x=x, y=y, turn=man.turn + self._rng.gauss(0, 15))

    def _set_aside(self, man: Man, keep: bool = True) -> Man:
        used = {(other.x, other.y) for other in self._aside}
        x, y = next(place for place in (ASIDE[(man.cell > 6) :: 2] + ASIDE) if place not in used)
        man = man._replace(x=x, y=y, upturned=False)
        if keep:
            self._aside.append(man)
        return man

    def _spare(self, cell: int) -> Man | None:
        spare = next((man for man in self._aside if man.cell == cell), None)
        if spare:
            self._aside.remove(spare)
        return spare

    def _reach(self, man: Man) -> None:
        self.fly(man.x, man.y, man.grip, REACH, 0.9, pinch=1.0)

    def _hold(self, man: Man | None) -> None:
        hand = self._hand.last or HOMES[self.seat]
        self._hand.jump(self.now, hand._replace(holding=man))
        self._show()
        self.now += GRASP * self.pace

    def _show(self) -> None:
        self.timeline.men.jump(self.now, (*self.men.values(), *self._aside))
