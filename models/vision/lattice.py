"""Grids grown from the points where four squares meet, with no network.

This is exact at any angle and any size, where the finder is only rough; the finder copes better with blur and gloom.
"""

import cv2
import numpy as np

from ...game.reading import Floats
from .chequer import Chequer
from .geometry import BOARD, Image, edge_lengths, project

SHORTEST_EDGE = 16
SIZES = (480, 960, 1920)
"""The picture's longer side at each level of the search."""
RADIUS = 3
"""How far from a point, in pixels, its four squares are sampled."""
LEAST_SADDLE = 3
RING = np.array([[np.cos(angle), np.sin(angle)] for angle in np.arange(24) * np.pi / 12], np.float32) * (RADIUS + 1.5)
MOST_ASYMMETRY = 0.5
MOST_PEAKS = 1500
MOST_POINTS = 800
NEIGHBOURS = 8
MOST_SEEDS = 24
LEAST_POINTS = 12
PLAIN = 0.8
"""A grid that agrees so well with the chequer needs no second opinion."""
TOLERANCE = 0.2
"""How far from a crossing of the grid a point may lie, in squares."""
LOG_SHADE = (np.log1p(np.arange(256) / 16) * 255 / np.log1p(255 / 16)).astype(np.uint8)
"""In logarithms a board's contrast is the same in a dim room as in a bright one."""


def lattices(image: Image) -> list[Floats]:
    """The clockwise corners of each chequer of eight by eight squares."""
    levels = [image]
    for size in SIZES[::-1]:
        if (longer := max(levels[-1].shape[:2])) > size * 1.25:
            shape = [max(1, round(side * size / longer)) for side in levels[-1].shape[1::-1]]
            levels.append(np.asarray(cv2.resize(levels[-1], shape, interpolation=cv2.INTER_AREA), np.uint8))
    grids: list[tuple[float, Floats]] = []
    for level in levels[::-1][: len(SIZES)]:
        scale = np.divide(level.shape[1::-1], image.shape[1::-1], dtype=np.float32)
        known = [corners * scale for agreement, corners in grids if agreement >= PLAIN]
        points = _saddles(level)
        points = points[np.array([not covered(point[None], known) for point in points], bool)]
        grids += [(agreement, corners / scale) for agreement, corners in _grids(level, points)]
    boards: list[Floats] = []
    for _, corners in sorted(grids, key=lambda grid: -grid[0]):
        if not covered(corners, boards):
            boards.append(corners)
    return boards


def covered(points: Floats, boards: list[Floats]) -> bool:
    """Whether the middle of the points lies on one of the boards."""
    return any(cv2.pointPolygonTest(board, points.mean(0).tolist(), False) > 0 for board in boards)


def plausible(corners: Floats) -> bool:
    """Whether a camera could see a board so: clockwise, convex, and neither a speck nor a sliver."""
    if not np.isfinite(corners).all():
        return False
    edges = edge_lengths(corners)
    return bool(
        edges.min() >= max(SHORTEST_EDGE, edges.max() / 8)
        and cv2.isContourConvex(corners)
        and cv2.contourArea(corners, True) > edges.max() ** 2 / 16
    )


def _saddles(image: Image) -> Floats:
    """Points whose opposite neighbours agree and whose adjacent ones differ."""
    height, width = image.shape[:2]
    smooth = cv2.LUT(cv2.blur(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), (3, 3)), LOG_SHADE)
    pad = RADIUS + 1
    padded = cv2.copyMakeBorder(smooth, pad, pad, pad, pad, cv2.BORDER_REPLICATE)

    def opposite(right: int, down: int) -> list[cv2.typing.MatLike]:
        return [padded[pad + way * down :, pad + way * right :][:height, :width] for way in (1, -1)]

    response = np.zeros_like(smooth)
    for x, y in ((RADIUS, RADIUS), (RADIUS + 1, 0), (RADIUS + 1, 2), (2, RADIUS + 1)):
        one, other = opposite(x, y), opposite(y, -x)
        for light, dark in ((one, other), (other, one)):
            # The middle must lie between the two: on a thin line it is as light or as dark as the line.
            above, below = (
                cv2.subtract(cv2.min(light[0], light[1]), smooth),
                cv2.subtract(smooth, cv2.max(dark[0], dark[1])),
            )
            response = cv2.max(response, cv2.min(above, below))
    # Crossings outshine the clutter around them, whatever the light.
    floor = cv2.max(cv2.dilate(response, np.ones((41, 41), np.uint8)) // 3, LEAST_SADDLE)
    peaks = np.flatnonzero(response >= cv2.max(cv2.dilate(response, np.ones((7, 7), np.uint8)), floor))
    strongest = peaks[np.argsort(response.ravel()[peaks], kind="stable")[::-1][:MOST_PEAKS]]
    points = np.c_[strongest % width, strongest // width].astype(np.float32)
    if len(points) < LEAST_POINTS or min(height, width) < SHORTEST_EDGE:
        return points[:0]
    exact = cv2.cornerSubPix(smooth, points.copy(), (RADIUS, RADIUS), (-1, -1), (cv2.TERM_CRITERIA_COUNT, 4, 0))
    points = exact.reshape(-1, 2).astype(np.float32)
    # Around a true crossing the picture looks the same after half a turn.
    ring = cv2.remap(smooth, points[:, None] + RING, None, cv2.INTER_LINEAR).astype(np.float32)
    half, other_half = np.split(ring, 2, axis=1)
    points = points[np.abs(half - other_half).mean(1) < MOST_ASYMMETRY * (half + other_half).std(1)][:MOST_POINTS] + 0.5
    return points[~np.tril(_distances(points) <= RADIUS + 1, -1).any(1)]  # a flat peak counts once


def _distances(points: Floats) -> Floats:
    plane = points.view(np.complex64)[:, 0]
    return np.abs(plane[:, None] - plane)


def _grids(image: Image, points: Floats) -> list[tuple[float, Floats]]:
    """Each grid that grows into a chessboard, after its agreement with the chequer."""
    grids: list[tuple[float, Floats]] = []
    for seed in _seeds(points):
        if covered(seed[None, :2, 2], [corners for agreement, corners in grids if agreement >= PLAIN]):
            continue
        corners = _grow(seed, points)
        if corners is None or not plausible(corners):
            continue
        corners = Chequer(image, corners).slid()
        if plausible(corners) and (chequer := Chequer(image, corners)).is_chessboard:
            grids.append((chequer.agreement, corners))
    return grids


def _seeds(points: Floats) -> list[Floats]:
    """Maps from a grid to the picture, each made of a point and two neighbours; those that most others bear out."""
    if len(points) < LEAST_POINTS:
        return []
    plane = points.view(np.complex64)[:, 0]
    around = plane[np.argsort(_distances(points), axis=1)[:, 1 : 2 * NEIGHBOURS + 1]] - plane[:, None]
    first, second = np.triu_indices(NEIGHBOURS, 1)
    across, down = around[:, first, None], around[:, second, None]
    area = (across.conj() * down).imag
    square_enough = np.abs(area) > 0.5 * np.abs(across * down)
    area = np.where(square_enough, area, 1e-3)
    x, y = (around[:, None].conj() * down).imag / area, (across.conj() * around[:, None]).imag / area
    others = ((-1, -1), (-1, 0), (-1, 1), (0, -1), (1, -1), (1, 1))
    misses = [np.maximum(np.abs(x - i), np.abs(y - j)).min(2) for i, j in others]
    support = np.maximum(1 - np.array(misses) / (1.5 * TOLERANCE), 0).sum(0) * square_enough[..., 0]
    # Slanted pairs span the same lattice as a square's own sides, which are the shortest.
    merit = support - 3 * (np.abs(across) + np.abs(down))[..., 0] / np.sqrt(np.abs(area[..., 0]))
    pair = merit.argmax(1)
    best = support[np.arange(len(points)), pair]
    seeds = []
    for point in np.argsort(-best)[: min(MOST_SEEDS, (best > 1.5).sum())]:
        u, v = across[point, pair[point], 0], down[point, pair[point], 0]
        u, v = (u, v) if area[point, pair[point], 0] > 0 else (v, u)
        seeds.append(np.array([[u.real, v.real, points[point, 0]], [u.imag, v.imag, points[point, 1]], [0, 0, 1]]))
    return seeds


def _grow(to_picture: Floats, points: Floats) -> Floats | None:
    """Refit the map to the points that lie on its grid, ever farther out, and centre a board on them."""
    nodes = np.zeros((0, 2))
    for reach in (1, 2, 3, 4, 5):
        grid = project(np.linalg.pinv(to_picture), points)
        near = (np.abs(grid - grid.round()).max(1) < TOLERANCE) & (np.abs(grid).max(1) < reach + 0.5)
        nodes = grid[near].round()
        if len(nodes) < min(LEAST_POINTS, 3 + 2 * reach):
            return None
        if reach == 1:
            to_picture = np.r_[np.linalg.lstsq(np.c_[nodes, np.ones(len(nodes))], points[near])[0].T, [[0, 0, 1]]]
        elif (refit := cv2.findHomography(nodes, points[near])[0]) is not None:
            to_picture = np.asarray(refit, np.float64)
    return project(to_picture, BOARD - 4 + np.median(nodes, axis=0).round())
