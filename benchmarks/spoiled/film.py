"""A film is a list of shots, with effects that are drawn on each frame. Spoilers change it, and then it is played."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path

import av
import chess
import cv2
import numpy as np
from boardcast.game.reading import Mask
from boardcast.models.vision.geometry.homography import Image
from cv2.typing import MatLike

from benchmarks.spoiled.stills import StillGame, load_stills

FPS = 5
HOLD_SECONDS = (2.0, 4.0)
"""How long a position stands, at least and at most."""


@dataclass(eq=False)
class Shot:
    """A picture, held for a while. With no picture, no frames are sent."""

    image: MatLike | None
    seconds: float
    shows: tuple[int, int] | None = None
    """The index of the game and the ply whose position the picture shows, if it shows one."""
    move: chess.Move | None = None
    """The move that is made as the shot ends."""


@dataclass(frozen=True)
class FrameTime:
    seconds: float
    """Since the film began."""
    shot: Shot
    within: float
    """Seconds since the shot began."""


Effect = Callable[[MatLike, FrameTime], MatLike]


@dataclass
class SpoiledFilm:
    folder: Path
    """The folder of the first game."""
    games: list[StillGame]
    """The games that are played, in order."""
    rng: np.random.Generator
    shots: list[Shot]
    effects: list[Effect] = field(default_factory=list)
    hidden: set[chess.Square] = field(default_factory=set)
    """The squares that are covered, or out of the picture, for most of the film."""
    fps: int = FPS
    speed: int = 1
    """How many times faster than life the film is played."""
    bit_rate: int | None = None
    key_frame_seconds: int = 2
    corrupt_share: float = 0.0
    """The share of packets in which some bytes are wrong."""
    truncated_share: float = 0.0
    """The share of packets whose end is lost."""

    @classmethod
    def of(cls, folder: Path, plies: int, rng: np.random.Generator) -> "SpoiledFilm":
        """A film of a game's first plies, as yet unspoiled."""
        game = load_stills(folder, plies)
        return cls(folder, [game], rng, shots_of(game, 0, rng))

    @property
    def game(self) -> StillGame:
        return self.games[0]

    @property
    def size(self) -> tuple[int, int]:
        return self.game.size

    @property
    def seconds(self) -> float:
        return sum(shot.seconds for shot in self.shots)

    @property
    def needs_file(self) -> bool:
        """Whether the codec or the file's frame rate is part of what spoils the film."""
        return self.bit_rate is not None or self.speed > 1

    def change_stills(self, change: Callable[[MatLike], MatLike]) -> None:
        for shot in self.shots:
            if shot.image is not None:
                shot.image = change(shot.image)

    def hide_under(self, covered: Mask) -> None:
        """Note that the squares whose centres lie on these pixels are hidden."""
        columns, rows = np.clip(self.game.centres(), 0, np.subtract(self.size, 1)).astype(int).T
        self.hidden.update(np.flatnonzero(covered[rows, columns]).tolist())

    def wave(self, low: float, high: float) -> Callable[[float], float]:
        """A smooth random signal of about unit size, between those frequencies."""
        rates = self.rng.uniform(low, high, 3)
        phases = self.rng.uniform(0, math.tau, 3)
        return lambda seconds: float(np.sin(math.tau * rates * seconds + phases).sum() / 2)

    def frames(self) -> Iterator[tuple[int, Image]]:
        """Yield each frame with its number, which skips where no frames are sent."""
        start = 0.0
        for shot in self.shots:
            end = start + shot.seconds
            if shot.image is not None:
                for number in range(math.ceil(start * self.fps - 1e-6), math.ceil(end * self.fps - 1e-6)):
                    seconds = number / self.fps
                    frame = shot.image
                    for effect in self.effects:
                        frame = effect(frame, FrameTime(seconds, shot, seconds - start))
                    yield number, np.asarray(frame, np.uint8)
            start = end

    def write(self, path: Path) -> None:
        """Write the film as H.264."""
        rate = self.fps * self.speed
        options = {"preset": "ultrafast", "threads": "1", "g": str(self.key_frame_seconds * rate)}
        if self.bit_rate is None:
            options["crf"] = "24"
        else:
            options |= dict.fromkeys(("b", "maxrate", "bufsize"), str(self.bit_rate))

        with av.open(str(path), "w") as container:
            stream = container.add_stream("libx264", rate=rate, options=options)
            stream.width, stream.height = self.size
            stream.pix_fmt = "yuv420p"
            for number, image in self.frames():
                planes = np.asarray(cv2.cvtColor(image, cv2.COLOR_BGR2YUV_I420), np.uint8)
                frame = av.VideoFrame.from_ndarray(planes, format="yuv420p")
                frame.pts = number
                frame.time_base = Fraction(1, rate)
                for packet in stream.encode(frame):
                    container.mux(self._damaged(packet) if number and packet.size > 200 else packet)
            container.mux(stream.encode())

    def _damaged(self, packet: av.Packet) -> av.Packet:
        chance = self.rng.random()
        if chance >= self.corrupt_share + self.truncated_share:
            return packet

        data = bytearray(bytes(packet))
        start = int(self.rng.integers(100, packet.size - 40))
        if chance < self.corrupt_share:
            data[start : start + 32] = self.rng.integers(4, 256, 32, np.uint8).tobytes()
        else:
            data[start:] = bytes(len(data) - start)
        packet.update(bytes(data))
        return packet


def shots_of(game: StillGame, index: int, rng: np.random.Generator) -> list[Shot]:
    """A shot for each still of the film's game with this index."""
    moves = [*map(chess.Move.from_uci, game.moves), None]
    shots = [
        Shot(still, rng.uniform(*HOLD_SECONDS), (index, ply), moves[ply])
        for still, ply in zip(game.stills, game.plies, strict=True)
    ]
    shots[0].seconds += 3
    shots[-1].seconds += 8
    return shots
