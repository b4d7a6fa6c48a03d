"""A film as readings, made without pictures: when a gate would ask for them, and with errors like the reader's."""

from collections.abc import Iterator

import numpy as np

from ....game.reading import CLASSES, Floats, Reading
from ...vision.geometry import drift, edge_lengths
from ..render.bodies import clearance
from ..render.camera import CORNERS, MIDDLE
from .misreader import Misreader, random_difficulty
from .sketch import sketch
from .stage import Film
from .timeline import Light, Man, Moment, Shot, Timeline

RATE = 10
WHILE_MOVING, FIRST_RECHECK, LATER_RECHECKS = 0.5, 0.5, 5.0
"""Seconds between readings."""
UNFLAGGED_HANDS, UNFLAGGED_SQUARES = 0.06, 0.04
"""How often a hand's pose goes wholly unnoticed, and how often one square under a noticed hand does."""
FOUND_ANEW = 1.5
"""A board that has moved further than this many squares has a new viewpoint."""
ILLEGIBLE_WIDTH = 110
"""On a board narrower than this many pixels, the simulated reader can only guess."""
PATCH_NOISE = 0.004

_UNDER_A_HAND = np.log(np.array([0.6] + [0.1, *[0.02] * 5] * 2))


def gated(timeline: Timeline) -> Iterator[tuple[float, Moment]]:
    """The moments that are read: as a change comes to rest, soon after, now and then, and while things move."""
    previous: Moment | None = None
    was_moving, read_at, due = True, -np.inf, 0.0
    for time, moment in timeline.moments(RATE):
        moving, panning = previous not in (None, moment), previous is not None and previous.shot != moment.shot
        if moving:
            wanted, interval = time - read_at >= WHILE_MOVING - 1e-6 and not panning, 0.0
        else:
            wanted, interval = was_moving or time >= due - 1e-6, FIRST_RECHECK if was_moving else LATER_RECHECKS
        if wanted:
            read_at, due = time, time + interval
            yield time, moment
        previous, was_moving = moment, moving


class _Camera:
    """Keeps hold of the board as the real watcher does, and turns its squares into the picture's order."""

    def __init__(self, size: tuple[int, int]) -> None:
        self._size = size
        self._shot: Shot | None = None
        self._corners: Floats | None = None
        self.viewpoint, self._turns = 0, 0
        self.eye, self.width = MIDDLE, 0.0

    def follow(self, shot: Shot) -> bool:
        """Whether anything has moved."""
        if shot == self._shot:
            return False
        pinhole = shot.pinhole(self._size)
        corners, (x, y, _) = pinhole.project(CORNERS), pinhole.eye - MIDDLE
        if self._corners is None or not drift(self._corners, corners) < FOUND_ANEW:
            self.viewpoint, self._turns = self.viewpoint + 1, round(np.arctan2(x, -y) / (np.pi / 2))
        self._shot, self._corners, self.eye = shot, corners, pinhole.eye
        self.width = float(edge_lengths(corners)[self._turns % 2 :: 2].mean())
        return True

    def order(self, side: int = 8) -> np.ndarray:
        """Indices that take a square grid from the order of CENTRES to the picture's."""
        grid = np.rot90(np.arange(side * side).reshape(side, side), -self._turns)
        return (grid[:, ::-1] if self._shot and self._shot.mirrored else grid).ravel()


def readings(
    film: Film, seed: int = 0, difficulty: float | None = None, size: tuple[int, int] = (640, 480)
) -> Iterator[Reading]:
    """`difficulty` is a Misreader's; left out, it is drawn as real sets vary. `size` is the imagined frame's."""
    rng, look, camera = np.random.default_rng(seed), film.props.look, _Camera(size)
    reader = Misreader(rng, random_difficulty(rng) if difficulty is None else difficulty)
    men: tuple[Man, ...] | None = None
    light: Light | None = None
    bodies: object = None
    colours, clear, cover, flagged, under = (np.zeros(0),) * 5
    shading, order, within = np.ones((64, 1, 1)), camera.order(), camera.order(4)
    for time, moment in gated(film.timeline):
        moved = camera.follow(moment.shot)
        if moved or light is None or moment.light.swing != light.swing or not 0.7 < moment.light[0] / light[0] < 1.4:
            light, men, bodies, order, within = moment.light, None, None, camera.order(), camera.order(4)
            shading = np.exp(rng.normal(0, 0.03, (64, 16, 1)) + rng.normal(0, 0.02, (64, 1, 1)))
            reader.look_afresh()
        low = tuple(hand.held for hand in moment.hands if hand and hand.held and hand.held.z < 0.5)
        if men != (men := moment.men + low):
            drawn = sketch(men, camera.eye, look)
            colours, clear = drawn.colours.reshape(64, 16, 3), reader.log_odds(drawn)
            if camera.width < ILLEGIBLE_WIDTH:
                clear = clear * 0.05 + rng.normal(0, 0.7, clear.shape)
        if bodies != (bodies := (moment.hands, moment.heads)):
            cover, flagged, under = _covering(rng, clearance(camera.eye, film.props.people(moment)))
        skin = np.sqrt(film.props.players[moment.hands[0] is None].skin[::-1] * 0.8)
        gain = np.sqrt(moment.light.level * np.exp(moment.light.warmth * np.array([-1, 0, 1])))
        patches = (colours * shading + (skin - colours * shading) * cover[:, None, None]) * gain
        patches += rng.standard_normal(patches.shape, np.float32) * PATCH_NOISE
        blinded = np.clip(cover * 2.5 - 1.25, 0, 1)[:, None]
        yield Reading(
            time,
            reader.probabilities(np.maximum(clear, -9 - 20 * (1 - blinded)) * (1 - blinded) + under * blinded)[order],
            flagged[order],
            far_left_light=0.9 * (1 - 2 * ((order[0] // 8 + order[0] + int(look.corner_light)) % 2)),
            patches=np.clip(patches[order][:, within], 0, 1).reshape(64, 48).astype(np.float32),
            viewpoint=camera.viewpoint,
        )


def _covering(rng: np.random.Generator, gaps: Floats) -> tuple[Floats, Floats, Floats]:
    """How much of each square is covered, how hidden it is said to be, and the log odds read from what covers it."""
    gaps = np.minimum(gaps, 3)
    cover = np.clip(0.5 - gaps / 0.8, 0, 1)
    missed = (rng.random(64) < UNFLAGGED_SQUARES) | (rng.random() < UNFLAGGED_HANDS)
    flagged = np.where(missed, cover * rng.uniform(0, 0.4, 64), 1 / (1 + np.exp(gaps * 14 + rng.normal(0, 1, 64))))
    under = _UNDER_A_HAND + rng.normal(0, 0.7, (64, len(CLASSES)))
    under[missed, 0] += 2.5  # an unnoticed hand mostly passes for bare board
    return cover, np.clip(flagged, 0.001, 0.999).astype(np.float32), under
