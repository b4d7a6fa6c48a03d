"""Labelled random scenes to train on."""

from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import chess
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from ....game.reading import Cells, Floats, cells_of
from . import bodies
from .camera import CENTRES, CORNERS, Pinhole, framed, looking
from .looks import Look, random_lighting, random_look, random_texture, random_textures
from .meshes import load_sets
from .scene import Packed, pack, pack_pieces
from .sets import random_set
from .shapes import varied
from .tracer import Tracer

WIDTH, HEIGHT = 512, 416
SETS, TEXTURES = 32, 48
"""How many are in use at once. Each batch replaces a few."""
SCENES_PER_NEW_SET, MOST_NEW_SETS = 8, 2
MESH_SHARE = 0.6
GIRTHS, HEIGHTS = np.array([[0.155, 0.18, 0.18, 0.18, 0.195, 0.2], [0.5, 0.61, 0.71, 0.56, 0.84, 0.96]])
"""From pawn to king, in a shape's own units."""


class Batch(NamedTuple):
    images: Any
    """n x 3 x HEIGHT x WIDTH, float32 RGB in linear light: a numpy array, or a cupy one on a GPU."""
    corners: NDArray[np.float32]
    """n x 4 x 2 in pixels, far left and then clockwise."""
    classes: NDArray[np.int64]
    """n x 64, the far row first."""
    hidden: NDArray[np.bool_]
    boxes: list[Floats]
    """For each scene, a row for each piece that no person hides: its class, left, top, right and bottom."""


class SceneSampler:
    """Draws boards with our own piece sets and, if given, with variations on a folder of meshes.

    `wide_share` of the scenes show the board smaller and at any roll, as the finder meets it.
    """

    def __init__(self, seed: int, meshes: Path | None = None, wide_share: float = 0.0, device: str = "cpu") -> None:
        self._rng = np.random.default_rng(seed)
        self._meshes = None if meshes is None else load_sets(meshes)
        self._wide_share = wide_share
        self._tracer = Tracer(SETS, random_textures(self._rng, TEXTURES), device)
        self._sets_made = 0

    def batch(self, n: int) -> Batch:
        for _ in range(min(1 + n // SCENES_PER_NEW_SET, MOST_NEW_SETS if self._sets_made >= SETS else SETS)):
            self._renew()
        scenes, corners, classes, hidden, boxes = zip(*(self._scene() for _ in range(n)), strict=True)
        images = self._tracer.render(np.concatenate(scenes), (WIDTH, HEIGHT))
        return Batch(images, np.array(corners, np.float32), np.array(classes, np.int64), np.array(hidden), list(boxes))

    def _renew(self) -> None:
        rng, meshes = self._rng, self._meshes
        if meshes is not None and rng.random() < MESH_SHARE:
            shapes = meshes[rng.integers(len(meshes))]
            if rng.random() < 0.5:  # each piece leans towards that of some other set
                others = meshes[rng.integers(len(meshes), size=6), np.arange(6)]
                shapes = shapes + (others - shapes) * np.float32(rng.uniform(0, 0.6))
            shapes = varied(shapes, rng)
        else:
            shapes = random_set(rng)
        self._tracer.load_set(self._sets_made % SETS, shapes)
        self._sets_made += 1
        texture = int(rng.integers(TEXTURES))
        self._tracer.load_texture(texture, random_texture(rng, texture >= TEXTURES * 2 // 3))

    def _scene(self) -> tuple[Packed, Floats, Cells, NDArray[np.bool_], Floats]:
        rng = self._rng
        camera, look = _camera(rng, rng.random() < self._wide_share), random_look(rng, TEXTURES)
        cells, people = _placement(rng), _people(rng)
        pieces, classes = _pieces(rng, cells, look, int(rng.integers(min(self._sets_made, SETS))))
        scene = pack(camera, look, random_lighting(rng), pieces, np.concatenate([people, bodies.random_clutter(rng)]))
        hidden = bodies.clearance(camera.eye, people) < 0
        in_sight = np.r_[~hidden[cells > 0], np.ones(len(pieces) - np.count_nonzero(cells), bool)]
        return scene, camera.project(CORNERS), cells, hidden, _boxes(camera, pieces, classes)[in_sight]


def _boxes(camera: Pinhole, pieces: Packed, classes: Cells) -> Floats:
    """Around a cone of each kind's usual build, since the tracer does not say which pixels are whose."""
    kinds, turn = (classes - 1) % 6, np.linspace(0, 2 * np.pi, 12, endpoint=False)
    ring = np.c_[np.cos(turn), np.sin(turn), 0 * turn] * (GIRTHS[kinds] * pieces["width"])[:, None, None]
    foot, rise = pieces["at"][:, None], (HEIGHTS[kinds] * pieces["height"])[:, None, None] * [0, 0, 1]
    outline = camera.project(np.concatenate([foot + ring, foot + rise + ring / 2], 1))
    return np.c_[classes, outline.min(1), outline.max(1)].astype(np.float32)


def _camera(rng: Generator, wide: bool) -> Pinhole:
    u = rng.uniform
    elevation = u(72, 90) if rng.random() < 0.28 else u(25, 75) if rng.random() < 0.9 else u(16, 28)
    azimuth = u(-50, 50) if rng.random() < 0.45 else rng.normal(0, 7)
    if elevation > 43 and rng.random() < 0.14:
        azimuth = u(-180, 180)
    roll = rng.normal(0, 3) if rng.random() < (0.8 if wide else 0.95) else u(-180, 180) if wide else u(-23, 23)
    camera = looking(elevation, azimuth, np.exp(u(np.log(9), np.log(28))), roll)
    camera = replace(camera, eye=camera.eye + rng.normal(0, 0.8, 3) * [1, 1, 0])
    fill = u(0.3, 1.08) if wide else u(0.5, 1.04) if rng.random() < 0.3 else u(0.8, 1.02)
    return framed(camera, (WIDTH, HEIGHT), fill, u(0.3, 1.4), u(-0.5, 0.5, 2))


def _placement(rng: Generator) -> Cells:
    """Mostly arbitrary, so that a network learns to look rather than to guess."""
    if rng.random() < 0.5:
        cells = rng.choice(6, 64, p=[0.3, 0.14, 0.14, 0.14, 0.14, 0.14]) + 1 + 6 * rng.integers(2, size=64)
        cells[rng.permutation(64)[rng.integers(37) :]] = 0
        return cells
    cells = cells_of(chess.Board())
    for _ in range(int(rng.exponential(14))):
        origin = rng.choice(np.flatnonzero(cells))
        row, column = np.clip([origin // 8 + rng.integers(-3, 4), origin % 8 + rng.integers(-2, 3)], 0, 7)
        cells[origin], cells[row * 8 + column] = 0, cells[origin]
    return np.rot90(cells.reshape(8, 8), int(rng.integers(4))).ravel()


def _pieces(rng: Generator, cells: Cells, look: Look, set_index: int) -> tuple[Packed, Cells]:
    u, squares = rng.uniform, np.flatnonzero(cells)
    sloppiness = u(0.02, 0.14, (len(squares), 1)) * [1, 1, 0]
    standing = CENTRES[squares] + np.clip(rng.normal(0, sloppiness), -0.3, 0.3)
    taken = np.zeros((rng.integers(1, 9) * (rng.random() < 0.5), 3))
    for place in taken:
        place[:2] = rng.permutation([u(0, 8), 4 + rng.choice([-1, 1]) * u(4.55, 6)])
    classes = np.concatenate([cells[squares], rng.integers(1, 13, len(taken))])
    kinds, count, width = (classes - 1) % 6, len(classes), u(1.4, 2.2)
    sizes = np.array([width, width * u(0.7, 1.2)]) * u(0.93, 1.07, (6, 2))
    colours = np.where(classes[:, None] > 6, look.black, look.white) * u(0.88, 1.1, (count, 1))
    places = np.concatenate([standing, taken])
    return pack_pieces(places, u(0, 2 * np.pi, count), set_index * 6 + kinds, sizes[kinds], colours), classes


def _people(rng: Generator) -> Floats:
    u, parts = rng.uniform, list[Floats]([bodies.NO_CAPSULES])
    for _ in range(rng.choice(3, p=[0.62, 0.33, 0.05])):
        person = replace(bodies.random_person(rng), size=u(0.8, 1.5))
        grip = np.array([u(-0.5, 8.5), u(-0.5, 8.5), u(0.5, 2.4)])
        parts.append(bodies.hand(person, grip, u(0, 2 * np.pi), u(0, 1.15), u(0, 0.4)))
    if rng.random() < 0.04:
        at = np.array([u(-1, 9), u(-1, 9), u(3.5, 5)])
        parts.append(bodies.head(bodies.random_person(rng), at, np.arctan2(at[1] - 4, at[0] - 4)))
    return np.concatenate(parts)
