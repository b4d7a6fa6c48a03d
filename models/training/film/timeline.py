"""Everything at the table, at every instant. Lengths are in squares, angles in degrees and times in seconds."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from ....game.reading import Floats
from ..render.camera import MIDDLE, Pinhole, framed, looking

HEIGHTS = (0.88, 1.12, 1.28, 1.0, 1.52, 1.75)
"""About how tall each kind of piece is, pawn to king."""


class Man(NamedTuple):
    """One wooden piece."""

    cell: int
    """What it looks like, as an index into CLASSES."""
    x: float
    y: float
    turn: float
    z: float = 0.0
    upturned: bool = False

    @property
    def height(self) -> float:
        return HEIGHTS[(self.cell - 1) % 6]

    @property
    def grip(self) -> float:
        """How far above its foot it is held."""
        return self.height * 0.85


class Hand(NamedTuple):
    x: float
    y: float
    z: float
    pinch: float = 0.6
    holding: Man | None = None

    @property
    def held(self) -> Man | None:
        """The piece in it, where it now is."""
        man = self.holding
        return man and man._replace(x=self.x, y=self.y, z=max(0.0, self.z - man.grip))


class Head(NamedTuple):
    x: float
    y: float
    z: float


class Shot(NamedTuple):
    """How the camera sees the board. At azimuth 0 it stands behind White; at 90, White is on its left."""

    elevation: float = 55
    azimuth: float = 90
    distance: float = 17
    roll: float = 0
    fill: float = 0.85
    """The share of the frame that the board takes."""
    mirrored: bool = False
    pan: float = 0
    tilt: float = 0
    """With `pan`, how far the picture has been knocked, in shares of its height."""
    board_x: float = 0
    board_y: float = 0
    board_turn: float = 0

    def on_board(self, points: Floats) -> Floats:
        """Places in the room, as the shifted and turned board finds them."""
        return (points - MIDDLE - [self.board_x, self.board_y, 0]) @ self._turning() + MIDDLE

    def pinhole(self, size: tuple[int, int]) -> Pinhole:
        """The camera as seen from the board, before any mirroring."""
        aimed = looking(self.elevation, self.azimuth, self.distance, self.roll)
        camera = framed(aimed, size, self.fill, 1.0, np.zeros(2))
        centre = camera.centre + np.array([self.pan, self.tilt]) * size[1]
        return replace(camera, eye=self.on_board(camera.eye), basis=camera.basis @ self._turning(), centre=centre)

    def _turning(self) -> Floats:
        cosine, sine = np.cos(np.radians(self.board_turn)), np.sin(np.radians(self.board_turn))
        return np.array([[cosine, -sine, 0], [sine, cosine, 0], [0, 0, 1]])


class Light(NamedTuple):
    level: float = 1
    """Brightness in the picture, in linear light."""
    warmth: float = 0
    swing: float = 0
    """How far the lamps have moved round the table."""


class Moment(NamedTuple):
    men: tuple[Man, ...]
    """Those that stand, on the board or beside it."""
    hands: tuple[Hand | None, ...]
    """The playing hand of seat 0, which is beyond y = 0, and of seat 1; then their other hands."""
    heads: tuple[Head | None, ...]
    shot: Shot
    light: Light


T = TypeVar("T")


def between(start: T, end: T, share: float) -> T:
    """A named tuple whose numbers have gone part of the way; all else is as at the start."""
    pairs: Any = zip(start, end, strict=True)  # type: ignore[call-overload]
    numbers = (int, float, np.float64)
    return type(start)(*(a + (b - a) * share if type(a) in numbers else a for a, b in pairs))


class Track(Generic[T]):
    """One thing's story: values that jump, or glide from one to the next."""

    def __init__(self, first: T) -> None:
        self._times, self._values, self._glides = [0.0], [first], [False]

    @property
    def last(self) -> T:
        return self._values[-1]

    def jump(self, time: float, value: T) -> None:
        self._add(time, value, False)

    def glide(self, start: float, end: float, value: T) -> None:
        self._add(start, self.last, False)
        self._add(end, value, True)

    def at(self, time: float) -> T:
        after = bisect_right(self._times, time)
        if after == len(self._times) or not self._glides[after]:
            return self._values[after - 1]
        start, end = self._times[after - 1 : after + 1]
        return between(self._values[after - 1], self._values[after], (time - start) / (end - start))

    def _add(self, time: float, value: T, glides: bool) -> None:
        self._times.append(max(time, self._times[-1]))
        self._values.append(value)
        self._glides.append(glides)


@dataclass
class Timeline:
    men: Track[tuple[Man, ...]]
    hands: list[Track[Hand | None]]
    heads: list[Track[Head | None]]
    shot: Track[Shot]
    light: Track[Light]
    filming: Track[bool]
    end: float = 0.0

    def at(self, time: float) -> Moment:
        hands, heads = (tuple(hand.at(time) for hand in self.hands), tuple(head.at(time) for head in self.heads))
        return Moment(self.men.at(time), hands, heads, self.shot.at(time), self.light.at(time))

    def moments(self, rate: float) -> Iterator[tuple[float, Moment]]:
        """What a camera with that frame rate catches."""
        times = (tick / rate for tick in range(int(self.end * rate) + 1))
        return ((time, self.at(time)) for time in times if self.filming.at(time))
