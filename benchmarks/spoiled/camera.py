"""Spoilers of the camera: how it is held and aimed, its lens, the light, and the video's encoding."""

import math

import cv2
import numpy as np
from boardcast.game.reading import Floats
from cv2.typing import MatLike

from benchmarks.spoiled.film import FrameTime, SpoiledFilm
from benchmarks.spoiled.stills import TABLE_COLOUR


def shake(film: SpoiledFilm, squares: float, degrees: float, hertz: tuple[float, float]) -> None:
    x, y, turn, zoom = (film.wave(*hertz) for _ in range(4))
    centre = film.game.corners.mean(0).tolist()
    reach = squares * film.game.square_pixels

    def effect(frame: MatLike, now: FrameTime) -> MatLike:
        warp = cv2.getRotationMatrix2D(centre, degrees * turn(now.seconds), 0.88 + degrees / 100 * zoom(now.seconds))
        warp[:, 2] += reach * x(now.seconds), reach * y(now.seconds)
        return cv2.warpAffine(frame, warp, film.size, borderMode=cv2.BORDER_REPLICATE)

    film.effects.append(effect)


def bumps(film: SpoiledFilm) -> None:
    """The camera is knocked at every sixth still, by up to a square and five degrees."""
    centre = film.game.corners.mean(0).tolist()
    for first in range(0, len(film.shots), 6):
        warp = cv2.getRotationMatrix2D(centre, film.rng.uniform(-2.5, 2.5), 0.8)
        warp[:, 2] += film.rng.uniform(-0.5, 0.5, 2) * film.game.square_pixels
        for shot in film.shots[first : first + 6]:
            assert shot.image is not None
            shot.image = cv2.warpAffine(shot.image, warp, film.size, borderValue=TABLE_COLOUR)


def hunting(film: SpoiledFilm) -> None:
    """The exposure and the focus never settle."""
    light = film.wave(0.1, 0.5)
    focus = film.wave(0.1, 0.4)

    def effect(frame: MatLike, now: FrameTime) -> MatLike:
        frame = cv2.convertScaleAbs(frame, alpha=2 ** (0.7 * light(now.seconds)))
        blur = film.game.square_pixels / 10 * focus(now.seconds)
        return cv2.GaussianBlur(frame, (0, 0), blur) if blur > 0.5 else frame

    film.effects.append(effect)


def flicker(film: SpoiledFilm) -> None:
    """Dark bands roll through the picture, as under lamps that beat with the shutter."""
    width, height = film.size
    rows = np.arange(height) / height

    def effect(frame: MatLike, now: FrameTime) -> MatLike:
        gain = (200 + 50 * np.sin(math.tau * (4 * rows + 0.7 * now.seconds))).astype(np.uint8)
        return cv2.multiply(frame, np.repeat(gain, width * 3).reshape(frame.shape), scale=1 / 210)

    film.effects.append(effect)


def barrel(film: SpoiledFilm) -> None:
    _distort(film, 1 + 0.35 * _radii(film) ** 2)


def fisheye(film: SpoiledFilm) -> None:
    """An equidistant lens, 90 to 120 degrees across, so near that the board is as wide as it was."""
    half_angle = math.radians(film.rng.uniform(90, 120)) / 2
    angles = np.clip(_radii(film) * half_angle, 1e-6, 1.5)
    gain = np.tan(angles) / angles

    board_radius = np.linalg.norm(film.game.corners - np.divide(film.size, 2), axis=1).mean() / (film.size[0] / 2)
    board_angle = min(board_radius, 1) * half_angle
    _distort(film, gain * math.sqrt(board_angle / math.tan(board_angle)))


def _pixel_offsets(film: SpoiledFilm) -> Floats:
    """Each pixel's x and y, from the picture's centre."""
    width, height = film.size
    return np.dstack(np.meshgrid(np.arange(width) - width / 2, np.arange(height) - height / 2))


def _radii(film: SpoiledFilm) -> Floats:
    """Each pixel's distance from the centre, in half widths of the picture."""
    return np.linalg.norm(_pixel_offsets(film), axis=2) / (film.size[0] / 2)


def _distort(film: SpoiledFilm, gain: Floats) -> None:
    """Each pixel shows what lay `gain` times as far from the centre."""
    sources = (_pixel_offsets(film) * gain[..., None] + np.divide(film.size, 2)).astype(np.float32)
    film.change_stills(lambda still: cv2.remap(still, sources, None, cv2.INTER_LINEAR))


def row_out(film: SpoiledFilm, squares: float) -> None:
    """So much of the row nearest the bottom of the picture is out of it."""
    low = squares
    high = 8 - squares
    inner = film.game.pixels((low, low), (high, low), (high, high), (low, high))
    edge = np.sort(inner[:, 1])[2:].mean()
    _aim(film, np.array([(1, 0, 0), (0, 1, film.size[1] - edge)]))


def corner_out(film: SpoiledFilm) -> None:
    warp = cv2.getRotationMatrix2D(film.game.corners.mean(0).tolist(), 25, 0.85)
    inner = cv2.transform(film.game.pixels((1, 1), (7, 1), (7, 7), (1, 7))[None], warp)[0]
    warp[1, 2] += film.size[1] - inner[:, 1].max()
    _aim(film, warp)


def _aim(film: SpoiledFilm, warp: MatLike) -> None:
    film.change_stills(lambda still: cv2.warpAffine(still, warp, film.size, borderValue=TABLE_COLOUR))
    centres = cv2.transform(film.game.centres()[None], warp)[0]
    overhang = centres[:, 1] - film.size[1]
    film.hidden.update(np.flatnonzero(overhang > film.game.square_pixels / 8).tolist())


def compress(film: SpoiledFilm, bit_rate: int, corrupt_share: float = 0.0) -> None:
    film.bit_rate = bit_rate
    film.corrupt_share = corrupt_share
    _add_grain(film, 4)


def smear(film: SpoiledFilm) -> None:
    """Packets are lost, as over RTP, and what they held stays wrong until the next key frame."""
    film.bit_rate = 600_000
    film.key_frame_seconds = 4
    film.truncated_share = 0.08


def _add_grain(film: SpoiledFilm, sigma: float) -> None:
    sheets = [cv2.merge([film.rng.normal(0, sigma, film.size[::-1]).astype(np.int16)] * 3) for _ in range(7)]

    def effect(frame: MatLike, now: FrameTime) -> MatLike:
        return cv2.add(frame, sheets[round(now.seconds * film.fps) % len(sheets)], dtype=cv2.CV_8U)

    film.effects.append(effect)


def night(film: SpoiledFilm) -> None:
    """Grey, flat and grainy, by the red channel, as under an infrared lamp."""

    def dim(still: MatLike) -> MatLike:
        return cv2.GaussianBlur(cv2.convertScaleAbs(still[..., [2, 2, 2]], alpha=0.55, beta=25), (0, 0), 1)

    film.change_stills(dim)
    _add_grain(film, 6)


def glare(film: SpoiledFilm) -> None:
    x, y = film.game.pixels((film.rng.uniform(2, 6), film.rng.uniform(2.5, 5.5)))[0]
    rows, columns = np.mgrid[: film.size[1], : film.size[0]]
    radius = 1.2 * film.game.square_pixels
    spot = np.minimum(1, 1.5 * np.exp(-((columns - x) ** 2 + (rows - y) ** 2) / radius**2)).astype(np.float32)
    white = np.full_like(film.game.stills[0], 255)
    film.change_stills(lambda still: cv2.blendLinear(white, still, spot, 1 - spot))
    film.hide_under(spot > 0.9)
