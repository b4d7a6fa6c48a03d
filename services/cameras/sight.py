"""The hall check: whether a board is seen well enough, and what to do if not."""

from typing import cast

import cv2
import numpy as np

from ...broadcast.cameras import Battery, Outline, Sight
from ...game.reading import Floats
from ...models.vision.geometry import Image, edge_lengths, patches
from ...models.vision.layout import Seat

ENOUGH_PIXELS = 24
"""To a square. The reader takes 32, and gives up at 16."""
FLATTEST = 0.4
"""The board's depth over its width in the picture: about 25 degrees above the table."""
DARKEST = 0.15
MOST_HIDDEN, LONG_HIDDEN = 6, 20.0
"""So many squares may be out of sight, and more for so many seconds. Saying so sooner would tell of each move."""
LOW_BATTERY = 0.3


def sight(board: int, image: Image, seat: Seat, *, by_hand: bool, covered_for: float) -> Sight:
    """Of a board that is being read."""
    corners = seat.corners(image)
    far, right, near, left = edge_lengths(corners).tolist()
    narrow, wide = sorted([(far + near) / 2, (left + right) / 2])
    pixels, shares = round(wide / 8), corners / image.shape[1::-1]
    faults = {
        "The corners that were set by hand seem a whole square off.": seat.disputed,
        "Part of the board is outside the picture: aim at its middle.": (np.abs(shares - 0.5) > 0.51).any(),
        "The board is small in the picture: move the camera closer.": pixels < ENOUGH_PIXELS,
        "The camera is too low: raise it, so that pieces do not hide each other.": narrow < FLATTEST * wide,
        "The board is dark: give it more light.": patches(image, corners).mean() < DARKEST,
        "Something is hiding part of the board.": covered_for > LONG_HIDDEN,
    }
    advice = next((advice for advice, found in faults.items() if found), None)
    return Sight(
        board=board,
        verdict="poor" if advice else "good",
        advice=advice,
        pixels_per_square=pixels,
        outline=outline_of(shares),
        by_hand=by_hand,
    )


def battery_trouble(battery: Battery | None) -> str | None:
    if battery is None or battery.charging:
        return None
    if battery.level < LOW_BATTERY:
        return f"The battery is down to {battery.level:.0%}: plug the phone in now."
    return "The phone is not on a charger."


def outline_of(place: Floats) -> Outline:
    return cast(Outline, tuple(map(tuple, np.clip(place.astype(float), -0.25, 1.25).round(4).tolist())))


def sentence(text: str) -> str:
    return f"{text[0].upper()}{text[1:]}."


def whole_frame(image: Image, longest: int = 1600) -> bytes:
    scale = min(1.0, longest / max(image.shape[:2]))
    small = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    return cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, 85])[1].tobytes()
