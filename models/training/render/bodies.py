"""Hands, heads and clutter, built of capsules. A capsule is a row: one end, the other, a radius and a colour."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from ....game.reading import Floats
from .camera import CENTRES
from .looks import hsv

NO_CAPSULES: Floats = np.zeros((0, 10))

# A right hand's joints as (towards the elbow, sideways, up) from its grip: the root, middle and tip of the thumb and
# of each finger.
_PINCHED = np.array(
    [
        [[1.45, -0.60, 0.80], [0.75, -0.62, 0.45], [0.20, -0.24, 0.00]],
        [[0.60, -0.42, 1.30], [-0.12, -0.36, 0.85], [-0.26, -0.14, 0.04]],
        [[0.55, -0.05, 1.38], [-0.20, 0.02, 0.90], [-0.18, 0.24, 0.02]],
        [[0.62, 0.30, 1.32], [-0.02, 0.42, 0.95], [0.10, 0.55, 0.30]],
        [[0.78, 0.60, 1.20], [0.28, 0.78, 1.00], [0.32, 0.88, 0.55]],
    ]
)
_FLAT = np.array(
    [
        [[1.50, -0.65, 0.40], [0.90, -1.10, 0.25], [0.35, -1.25, 0.10]],
        [[0.60, -0.45, 0.60], [-0.20, -0.55, 0.45], [-0.80, -0.60, 0.12]],
        [[0.55, -0.08, 0.65], [-0.32, -0.10, 0.50], [-0.98, -0.10, 0.12]],
        [[0.62, 0.28, 0.60], [-0.18, 0.35, 0.45], [-0.80, 0.40, 0.12]],
        [[0.78, 0.60, 0.50], [0.15, 0.76, 0.38], [-0.35, 0.86, 0.12]],
    ]
)
_RADII = np.repeat([0.31, 0.18, 0.155], 5)


@dataclass(frozen=True, eq=False)
class Person:
    skin: Floats
    sleeve: Floats
    hair: Floats
    size: float = 1.05
    cuff: float = 1.6
    """How far up the arm the sleeve starts."""
    left_handed: bool = False


def random_person(rng: Generator) -> Person:
    u = rng.uniform
    skin = hsv(u(0, 0.09), u(0.15, 0.6), u(0.3, 1))
    sleeve = skin if rng.random() < 0.4 else hsv(u(), u() ** 2, u(0.05, 1))
    hair = hsv(u(0, 0.12), u(0, 0.7), u(0.03, 0.7))
    return Person(skin, sleeve, hair, u(0.85, 1.3), u(0.8, 3), rng.random() < 0.2)


def hand(person: Person, grip: Floats, heading: float, pinch: float = 1.0, slope: float = 0.22) -> Floats:
    """A hand and its forearm, which leaves along `heading` (radians). A `pinch` of 1 closes the fingers on `grip`."""
    cosine, sine, side = np.cos(heading), np.sin(heading), -1 if person.left_handed else 1
    axes = np.array([[cosine, sine, 0], [-sine * side, cosine * side, 0], [0, 0, 1]]) * person.size
    joints = grip + (_FLAT + (_PINCHED - _FLAT) * pinch) @ axes
    wrist = grip + np.array([2.2, 0, 0.6 + 0.65 * pinch]) @ axes
    arm = axes[0] + axes[2] * slope
    capsules = np.empty((17, 10))
    capsules[:5, :3] = wrist + np.linspace(-0.2, 0.2, 5)[:, None] * axes[1]
    capsules[5:15, :3] = np.concatenate([joints[:, 0], joints[:, 1]])
    capsules[:15, 3:6] = joints.swapaxes(0, 1).reshape(15, 3)
    capsules[:15, 6], capsules[:, 7:] = _RADII * person.size, person.skin
    capsules[15, :7] = [*wrist, *(wrist + arm * (person.cuff + 1)), 0.5 * person.size]
    capsules[16] = [*(wrist + arm * (person.cuff + 0.7)), *(wrist + arm * 10), 0.75 * person.size, *person.sleeve]
    return capsules


def head(person: Person, at: Floats, heading: float) -> Floats:
    """A head bowed over the table, with its neck and shoulders behind it along `heading`."""
    back, side = np.array([np.cos(heading), np.sin(heading), 0]), np.array([-np.sin(heading), np.cos(heading), 0])
    chin, neck = at + back * 0.3 - [0, 0, 1.0], at + back * 3.2 - [0, 0, 0.8]
    return np.array(
        [
            [*at, *(at + back * 0.6), 1.6, *person.hair],
            [*chin, *neck, 1.15, *person.skin],
            [*(neck + back - side * 2.4), *(neck + back + side * 2.4), 1.5, *person.sleeve],
        ]
    )


def random_clutter(rng: Generator) -> Floats:
    """Up to four things that lie on the table, away from the board."""
    u, things = rng.uniform, [NO_CAPSULES]
    for _ in range(rng.integers(5)):
        at = np.array([u(-3, 11), 4 + rng.choice([-1, 1]) * u(6.5, 11), 0])
        end = at + np.array([u(-3, 3), u(-0.5, 0.5), u(0, 1)])
        order = [0, 1, 2] if rng.random() < 0.5 else [1, 0, 2]
        things.append(np.array([[*at[order], *end[order], u(0.1, 1.2), *hsv(u(), u(), u())]]))
    return np.concatenate(things)


def clearance(eye: Floats, capsules: Floats) -> Floats:
    """For each of CENTRES, how far its line of sight passes from the nearest capsule. Below 0, it is hidden."""
    if not len(capsules):
        return np.full(64, np.inf)
    sight = CENTRES + np.array([0, 0, 0.2]) - eye
    sight /= np.linalg.norm(sight, axis=1, keepdims=True)
    start, axis = capsules[:, :3] - eye, capsules[:, 3:6] - capsules[:, :3]
    start_along, axis_along = sight @ start.T, sight @ axis.T
    # The squared miss is a quadratic in the share of the axis travelled.
    a = (axis * axis).sum(1) - axis_along**2 + 1e-9
    b = (start * axis).sum(1) - start_along * axis_along
    c = (start * start).sum(1) - start_along**2
    share = np.clip(-b / a, 0, 1)
    miss = np.sqrt(np.maximum(a * share**2 + 2 * b * share + c, 0))
    return (miss - capsules[:, 6] - 0.12).min(1)
