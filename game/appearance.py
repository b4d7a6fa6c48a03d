"""Whether a square looks as it did before."""

import math

import numpy as np

from .reading import Floats, Mask, Reading

DARKEST = 0.02
CONTRASTS = 2.5
"""A washed-out picture's differences are measured against so many times its spread, not its brightness."""
COARSE = 32
"""A board's side in coarse pixels: four to a square."""
# Means as products, since NumPy is slow to reduce a short axis, and this runs on every frame.
_COLOUR = np.tile(np.eye(3, dtype=np.float32), (16, 1))
_SHADE = np.repeat(np.eye(16, dtype=np.float32), 3, axis=0) / 3


def median(values: Floats) -> Floats:
    """Over the 64 squares."""
    ordered = np.sort(values, axis=0)
    return (ordered[31] + ordered[32]) / 2


def difference(patches: Floats, earlier: Floats) -> Floats:
    """How much each square's pixels differ, as a share of the board's brightness, with exposure and tint taken out."""
    now, before = np.maximum(patches, DARKEST), np.maximum(earlier, DARKEST)
    gain = _COLOUR @ median((now @ _COLOUR) / (before @ _COLOUR))
    gaps, shades = np.abs(now - before * gain) @ _SHADE, (now @ _SHADE).ravel()
    brightness = float(shades.sum()) / len(shades)
    shades -= brightness
    scale = min(max(CONTRASTS * math.sqrt(shades @ shades / len(shades)), brightness / 3), brightness)
    # A piece may cover only a quarter of its square.
    return np.sort(gaps, axis=1)[:, -4:].sum(1) / (4 * scale)


def unit_rows(features: Floats) -> Floats:
    return features / (np.linalg.norm(features, axis=1, keepdims=True) + 1e-9)


def _ramp(values: Floats, low: float, high: float) -> Floats:
    return np.clip((values - low) / (high - low), 0, 1)


class Appearance:
    """How each square looked when it was last visible."""

    def __init__(self) -> None:
        self.known = np.zeros(64, bool)
        self._looks: Floats | None = None
        self._patches: Floats | None = None

    def compare(self, reading: Reading, visible: Mask) -> tuple[Floats, Floats]:
        """From 0 to 1 for each square: have its pixels changed, and has what stands there changed with them?

        Pixels alone change with every shadow; the reader's opinion alone flickers with the sensor's noise.
        """
        looks = unit_rows(reading.probabilities if reading.features is None else reading.features)
        pixels = np.ones(64)
        if self._looks is None:
            self._looks = looks
        if reading.patches is not None:
            before = reading.patches if self._patches is None else self._patches
            gaps = difference(reading.patches, before)
            noise = min(max(1.5 * float(median(gaps)), 0.02), 0.06)
            pixels = np.where(self.known, _ramp(gaps, noise, 2 * noise), 1)
            self._patches = np.where(visible[:, None], reading.patches, before)
        content = np.where(self.known, _ramp(1 - (looks * self._looks).sum(1), 0.05, 0.35), 1)
        self._looks = np.where(visible[:, None], looks, self._looks)
        self.known |= visible
        return pixels if reading.patches is not None else content, content * pixels
