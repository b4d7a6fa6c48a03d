"""Whether a square looks as it did before."""

import numpy as np

from .reading import Floats, Mask, Reading

DARKEST = 0.02
CONTRASTS = 2.5
"""A washed-out picture's differences are measured against so many times its spread, not its brightness."""


def difference(patches: Floats, earlier: Floats) -> Floats:
    """How much each square's pixels differ, as a share of the board's brightness, with exposure and tint taken out."""
    now, before = (np.maximum(each.reshape(64, -1, 3), DARKEST) for each in (patches, earlier))
    gain = np.median(now.mean(1) / before.mean(1), axis=0)
    gaps = np.abs(now - before * gain).mean(2)
    scale = np.clip(CONTRASTS * now.mean(2).std(), now.mean() / 3, now.mean())
    # A piece may cover only a quarter of its square.
    return np.sort(gaps, axis=1)[:, -gaps.shape[1] // 4 :].mean(1) / scale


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
            noise = float(np.clip(1.5 * np.median(gaps), 0.02, 0.06))
            pixels = np.where(self.known, _ramp(gaps, noise, 2 * noise), 1)
            self._patches = np.where(visible[:, None], reading.patches, before)
        content = np.where(self.known, _ramp(1 - (looks * self._looks).sum(1), 0.05, 0.35), 1)
        self._looks = np.where(visible[:, None], looks, self._looks)
        self.known |= visible
        return pixels if reading.patches is not None else content, content * pixels
