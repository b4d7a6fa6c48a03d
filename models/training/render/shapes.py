"""A piece's shape is a grid of signed distances, indexed by z, y and x. A king is 1 tall, on a foot of radius 0.2."""

from collections.abc import Sequence
from functools import reduce

import cv2
import numpy as np
from numpy.random import Generator

from ....game.reading import Floats

ACROSS, UP, RADIUS, BOTTOM, TOP = 40, 72, 0.32, -0.03, 1.08
KINDS = ("pawn", "knight", "bishop", "rook", "queen", "king")

X = np.linspace(-RADIUS, RADIUS, ACROSS, dtype=np.float32)[None, None, :]
Y = X.swapaxes(1, 2)
Z = np.linspace(BOTTOM, TOP, UP, dtype=np.float32)[:, None, None]
FROM_AXIS, ANGLE = np.hypot(X, Y), np.arctan2(Y, X)

Outline = Sequence[tuple[float, float]] | Floats
_FINER = 4
_ROWS, _PITCH = (UP - 1) * _FINER + 1, (TOP - BOTTOM) / ((UP - 1) * _FINER)
_HALF = int(RADIUS * 1.5 / _PITCH)


def silhouette(outline: Outline, across: Floats) -> Floats:
    """The signed distance to a polygon of (across, z) points, at each height and at each value of `across`."""
    points = (np.array(outline) - [0, BOTTOM]) / _PITCH + [_HALF, 0]
    solid = np.zeros((_ROWS, 2 * _HALF + 1), np.uint8)
    cv2.fillPoly(solid, [np.rint(points * 16).astype(np.int32)], 1, shift=4)
    outside, inside = (cv2.distanceTransform(part, cv2.DIST_L2, 5) for part in (1 - solid, solid))
    field = np.asarray(cv2.GaussianBlur(outside - inside, (0, 0), 1.5), np.float32)[::_FINER] * np.float32(_PITCH)
    place = np.clip(across[0] / _PITCH + _HALF, 0, 2 * _HALF - 0.01)
    column = place.astype(int)
    return field[:, column] + np.diff(field)[:, column] * (place - column).astype(np.float32)


def turned(profile: Outline, facets: int = 0) -> Floats:
    """What a lathe makes of (radius, z) points from foot to tip; with `facets`, it has that many flat sides."""
    side = np.array(profile)
    radius = FROM_AXIS
    if facets:
        sector = 2 * np.pi / facets
        radius = radius * np.cos((ANGLE + sector / 2) % sector - sector / 2) / np.cos(sector / 4)
    return silhouette(np.concatenate([side, side[::-1] * [-1, 1]]), radius)


def ball(z: float, radius: float, x: float = 0) -> Floats:
    return np.sqrt((X - x) ** 2 + Y**2 + (Z - z) ** 2) - radius


def block(z: float, half_x: float, half_y: float, half_z: float, x: float = 0, y: float = 0) -> Floats:
    return np.maximum(np.maximum(np.abs(X - x) - half_x, np.abs(Y - y) - half_y), np.abs(Z - z) - half_z)


def around(count: int) -> Floats:
    """The distance to the nearest of `count` upright half-planes that fan out from the axis."""
    sector = 2 * np.pi / count
    return FROM_AXIS * np.abs(np.sin((ANGLE + sector / 2) % sector - sector / 2))


def union(*parts: Floats) -> Floats:
    return reduce(np.minimum, parts)


def without(whole: Floats, *cuts: Floats) -> Floats:
    return np.maximum(whole, -union(*cuts))


def extents(shapes: Floats) -> Floats:
    """How far each shape reaches from its axis, and how high, with a cell to spare."""
    solid = shapes < 0.01
    reach = np.where(solid.any(-3), FROM_AXIS[0], 0).max((-2, -1))
    top = np.where(solid.any((-2, -1)), Z[:, 0, 0], 0).max(-1)
    return np.stack([reach, top], -1) + 0.012


def varied(shapes: Floats, rng: Generator) -> Floats:
    """A set stretched and fattened by amounts that wander along its height."""

    def wander(amount: float) -> Floats:
        return np.interp(np.linspace(0, 6, UP), np.arange(7), rng.normal(0, amount, 7))

    level = np.linspace(-1, 1, UP)
    source = np.clip((level + wander(0.035) * (1 - level**2) + 1) * (UP - 1) / 2, 0, UP - 1.001)
    slices = []
    for place, slimming in zip(source, np.clip(1 + wander(0.09), 0.85, 1.3), strict=True):
        below, above = shapes[:, int(place)], shapes[:, int(place) + 1]
        columns = np.clip((np.arange(ACROSS) - (ACROSS - 1) / 2) * slimming + (ACROSS - 1) / 2, 0, ACROSS - 1)
        resample = np.maximum(1 - np.abs(columns[:, None] - np.arange(ACROSS)), 0).astype(np.float32)
        slices.append(resample @ (below + (above - below) * np.float32(place % 1)) @ resample.T)
    return np.stack(slices, 1) * np.float32(0.9)  # the distances must stay too short rather than too long
