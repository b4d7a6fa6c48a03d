"""The part of the staging language that leaves the pieces alone: bodies, the camera and the light."""

from typing import Self

import chess

from .table import HOMES, REACH, Table
from .timeline import Hand, Head, Light, Shot

UPRIGHT = (Head(4, -9, 9), Head(4, 17, 9))
LEANING_TIME, KNOCK_TIME = 0.8, 0.25


class Room:
    def __init__(self, table: Table) -> None:
        self.table = table

    def wait(self, seconds: float) -> Self:
        self.table.wait(seconds)
        return self

    def rest_hand(self, square: str) -> Self:
        """The nearer player's other hand comes to lie over a square, and stays while play goes on."""
        x, y = self.table.centre(chess.parse_square(square))
        index, now = 2 + (y > 4), self.table.now
        self.table.timeline.hands[index].jump(now, HOMES[index])
        self.table.timeline.hands[index].glide(now, now + REACH, Hand(x, y, 1.1, pinch=0))
        return self.wait(REACH)

    def lean_over(self, square: str) -> Self:
        """The nearer player's head comes over a square, and stays while play goes on."""
        x, y = self.table.centre(chess.parse_square(square))
        seat, now = int(y > 4), self.table.now
        self.table.timeline.heads[seat].jump(now, UPRIGHT[seat])
        self.table.timeline.heads[seat].glide(now, now + LEANING_TIME, Head(x, y, 5.2))
        return self.wait(LEANING_TIME)

    def sit_back(self) -> Self:
        """Resting hands and heads go away."""
        timeline, now = self.table.timeline, self.table.now
        for hand, home in zip(timeline.hands[2:], HOMES[2:], strict=True):
            if hand.last:
                hand.glide(now, now + LEANING_TIME, home)
                hand.jump(now + LEANING_TIME, None)
        for head, upright in zip(timeline.heads, UPRIGHT, strict=True):
            if head.last:
                head.glide(now, now + LEANING_TIME, upright)
                head.jump(now + LEANING_TIME, None)
        return self.wait(LEANING_TIME)

    def knock_board(self, x: float, y: float, turn: float = 0.0) -> Self:
        self.table.jostle()
        return self._shift(KNOCK_TIME, board_x=x, board_y=y, board_turn=turn)

    def turn_board(self, degrees: float, seconds: float = 1.2) -> Self:
        return self._shift(seconds, board_turn=degrees)

    def knock_camera(self, pan: float, tilt: float, roll: float = 0.0) -> Self:
        return self._shift(KNOCK_TIME, pan=pan, tilt=tilt, roll=roll)

    def turn_camera(self, roll: float = 0.0, azimuth: float = 0.0, seconds: float = 1.2) -> Self:
        """Twist the camera about its own axis, or carry it round the table."""
        return self._shift(seconds, roll=roll, azimuth=azimuth)

    def relight(self, light: Light, seconds: float = 0.0) -> Self:
        """Switch the light, or fade it while play goes on."""
        self.table.timeline.light.glide(self.table.now, self.table.now + seconds, light)
        return self

    def camera_off(self) -> Self:
        self.table.timeline.filming.jump(self.table.now, False)
        return self

    def camera_on(self, shot: Shot | None = None) -> Self:
        if shot:
            self.table.timeline.shot.jump(self.table.now, shot)
        self.table.timeline.filming.jump(self.table.now, True)
        return self

    def _shift(self, seconds: float, **changes: float) -> Self:
        shots, now = self.table.timeline.shot, self.table.now
        moved = {name: getattr(shots.last, name) + change for name, change in changes.items()}
        shots.glide(now, now + seconds, shots.last._replace(**moved))
        return self.wait(seconds)
