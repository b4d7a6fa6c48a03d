"""A film as video frames. The still things are traced once, and again only where a piece has come or gone."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import NDArray

from ....game.reading import Floats
from ...vision.geometry import Image
from ..render.bodies import NO_CAPSULES
from ..render.camera import Pinhole
from ..render.looks import Lighting, random_textures
from ..render.scene import Packed, pack, pack_pieces
from ..render.shapes import extents
from ..render.tracer import LAYERS, Tracer
from .props import TEXTURES, Props
from .stage import Film
from .timeline import Light, Man, Moment, Shot

Layers = NDArray[np.float32]

_RING = np.array([[np.cos(angle), np.sin(angle), 0] for angle in np.arange(8) * np.pi / 4]) / np.cos(np.pi / 8)
_CONTACT_SHADOW = 0.42
"""How far from a piece's axis the board is darkened, for a piece of width 1."""
_OPAQUE = 40
"""Grey levels. Where a moving thing changes the picture by this much, no detail of what lies behind it is left."""
_NOISE_BIAS = 12
"""Noise is kept unsigned, which is quick to add. Video's black is at 16, so this much can first be taken away."""


class _Backdrop:
    """The still things at half the size, and the detail that this loses."""

    def __init__(self, layers: Layers, draw: Callable[[Layers], Image]) -> None:
        self.layers = np.asarray((layers[::2, ::2] + layers[1::2, 1::2]) / 2, np.float32)
        self._size, self._small = layers.shape[1::-1], draw(self.layers)
        self._detail = cv2.subtract(draw(layers), cv2.resize(self._small, self._size), dtype=cv2.CV_16S)

    def behind(self, small: Image) -> Image:
        """A half-size picture enlarged, with the detail put back where the backdrop still shows."""
        change = cv2.cvtColor(cv2.absdiff(small, self._small), cv2.COLOR_BGR2GRAY)
        showing = cv2.resize(cv2.erode(_OPAQUE - np.minimum(change, _OPAQUE), np.ones((3, 3), np.uint8)), self._size)
        detail = cv2.multiply(self._detail, cv2.merge([showing] * 3), scale=1 / _OPAQUE, dtype=cv2.CV_16S)
        return np.asarray(cv2.add(cv2.resize(small, self._size), detail, dtype=cv2.CV_8U), np.uint8)


class Painter:
    """Draws one moment after another, with no noise. `samples` is the number of rays a pixel.

    With `soft_hands`, what moves is drawn at half the size, which is three times as quick and passes for motion blur.
    """

    def __init__(self, props: Props, size: tuple[int, int], samples: int = 3, *, soft_hands: bool = False) -> None:
        self._props, self._size, self._samples, self._soft_hands = props, size, samples, soft_hands
        self._backdrop: tuple[Light, _Backdrop] | None = None
        shapes = props.piece_shapes()
        self._tracer = Tracer(1, random_textures(np.random.default_rng(props.seed), TEXTURES))
        self._tracer.load_set(0, shapes)
        self._reaches, self._tops = (extents(shapes) * props.piece_size).T
        self._layers = np.zeros((size[1], size[0], LAYERS), np.float32)
        self._view: tuple[Shot, float, int] | None = None
        self._men: tuple[Man, ...] = ()

    def paint(self, moment: Moment, draft: bool = False) -> Image:
        """A `draft` takes one ray a pixel: enough while the whole picture moves."""
        props, shot, samples = self._props, moment.shot, 1 if draft else self._samples
        camera, lighting = shot.pinhole(self._size), self._lighting(shot, moment.light)
        look = replace(props.look, table_angle=props.look.table_angle - np.radians(shot.board_turn))
        view = (shot, moment.light.swing, samples)
        stale = np.full(self._layers.shape[:2], view != self._view)
        if view == self._view:
            for man in set(moment.men) ^ set(self._men):
                self._mark(stale, man, camera, lighting)
        if stale.any():
            still = pack(camera, look, lighting, self._pieces(moment.men), props.clutter)
            self._tracer.retrace(still, self._layers, stale, samples)
            self._backdrop = None
        self._view, self._men = view, moment.men
        held = [hand.held for hand in moment.hands if hand and hand.held]
        gain = moment.light.level * np.exp(moment.light.warmth * np.array([1, 0, -1]))

        def overlay(layers: Layers, men: Sequence[Man] = (), people: Floats = NO_CAPSULES) -> Image:
            scene = pack(shot.pinhole(layers.shape[1::-1]), look, lighting, self._pieces(men), people)
            return self._tracer.overlay(scene, layers, gain, max(1, samples // 2))

        if self._soft_hands:
            if self._backdrop is None or self._backdrop[0] != moment.light:
                self._backdrop = moment.light, _Backdrop(self._layers, overlay)
            backdrop = self._backdrop[1]
            image = backdrop.behind(overlay(backdrop.layers, held, props.people(moment)))
        else:
            image = overlay(self._layers, held, props.people(moment))
        return np.ascontiguousarray(image[:, ::-1]) if shot.mirrored else image

    def _lighting(self, shot: Shot, light: Light) -> Lighting:
        lamps = self._props.lighting.lamps.copy()
        lamps[:, :3] = shot._replace(board_turn=shot.board_turn - light.swing).on_board(lamps[:, :3])
        return Lighting(self._props.lighting.ambient, lamps)

    def _pieces(self, men: Sequence[Man]) -> Packed:
        cell, x, y, turn, z, upturned = np.array(men, float).reshape(-1, 6).T
        kind, (width, height) = (cell.astype(int) - 1) % 6, self._props.piece_size
        at = np.c_[x, y, z + upturned * (self._tops[kind] - 0.03)]
        size = np.c_[np.full(len(men), width), height * (1 - 2 * upturned)]
        colour = np.where(cell[:, None] > 6, self._props.look.black, self._props.look.white)
        return pack_pieces(at, np.radians(turn), kind, size, colour)

    def _mark(self, stale: NDArray[np.bool_], man: Man, camera: Pinhole, lighting: Lighting) -> None:
        """Mark the pixels that a piece can touch: itself, its reflection, and all that its shadows pass through."""
        kind, foot = (man.cell - 1) % 6, np.array([man.x, man.y, 0])
        reach, top = self._reaches[kind] + 0.04, np.array([0, 0, self._tops[kind]])
        base, crown = foot + _RING * _CONTACT_SHADOW * self._props.piece_size[0], foot + top + _RING * reach
        hulls: list[Floats] = [np.r_[base, crown]]
        if self._props.look.reflection:
            hulls.append(np.r_[base, crown - 2 * top])
        for lamp in lighting.lamps[lighting.lamps[:, 5] > 0]:
            spread = np.array([[x, y, z] for x in (-0.5, 0.5) for y in (-0.5, 0.5) for z in (-0.5, 0.5)]) * lamp[3]
            rays = crown[:, None] - (lamp[:3] + spread)
            ground = crown[:, None] + rays * (top[2] / np.maximum(-rays[..., 2:], 0.5))
            hulls.append(np.r_[base, crown, ground.reshape(-1, 3)])
        for points in hulls:
            pixels = np.clip(camera.project(points), -20_000, 20_000).astype(np.int32)
            outline = cv2.convexHull(pixels)
            cv2.fillConvexPoly(stale.view(np.uint8), outline, 1)
            cv2.polylines(stale.view(np.uint8), [outline], True, 1, 3)


def frames(
    film: Film, size: tuple[int, int] = (640, 480), rate: float = 5, samples: int = 3, noise: float = 2.0
) -> Iterator[tuple[Image, float]]:
    """Each frame and its time. `noise` is the sensor's, in grey levels, in ordinary light."""
    rng, count = np.random.default_rng(film.props.seed), size[0] * size[1] * 3
    grain = rng.standard_normal(count * 2, np.float32)
    for clean, time in _clean_frames(film, Painter(film.props, size, samples), rate):
        start, strength = rng.integers(count), noise / min(film.timeline.light.at(time).level, 1) ** 0.3
        speckle = grain[start : start + count].reshape(clean.shape)
        yield np.asarray(cv2.addWeighted(clean, 1, speckle, strength, 0, dtype=cv2.CV_8U), np.uint8), time


def planar_frames(film: Film, size: tuple[int, int], rate: float, noise: float = 2.0) -> Iterator[tuple[Image, float]]:
    """As `frames`, for large and long videos: in YUV 4:2:0, with soft hands, and with noise that ignores the light."""
    rng, count = np.random.default_rng(film.props.seed), size[0] * size[1]
    pools = [
        np.clip(rng.normal(_NOISE_BIAS, strength, 4 * count).round(), 0, 2 * _NOISE_BIAS).astype(np.uint8)
        for strength in (noise, noise / 2)
    ]
    shown, planes = None, np.zeros(0, np.uint8)
    for clean, time in _clean_frames(film, Painter(film.props, size, soft_hands=True), rate):
        if clean is not shown:
            shown, planes = clean, cv2.cvtColor(clean, cv2.COLOR_BGR2YUV_I420) - np.uint8(_NOISE_BIAS)
        luma, chroma = (pool[rng.integers(3 * count) :] for pool in pools)
        speckle = np.concatenate([luma[:count], chroma[: count // 2]]).reshape(planes.shape)
        yield np.asarray(cv2.add(planes, speckle), np.uint8), time


def _clean_frames(film: Film, painter: Painter, rate: float) -> Iterator[tuple[Image, float]]:
    """While nothing moves, the picture is the same object."""
    shown: tuple[Moment, bool] | None = None
    clean = np.zeros(0, np.uint8)
    for time, moment in film.timeline.moments(rate):
        draft = film.timeline.shot.at(time + 1 / rate) != moment.shot
        if (moment, draft) != shown:
            shown, clean = (moment, draft), cv2.GaussianBlur(painter.paint(moment, draft), (3, 3), 0.5)
        yield np.asarray(clean, np.uint8), time
