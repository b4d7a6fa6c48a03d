"""Whether a square looks as it did before."""

import numpy as np

from .reading import Floats

DARKEST = 0.02


def difference(patches: Floats, earlier: Floats) -> Floats:
    """How much each square's pixels differ, as a share of the board's brightness, with exposure and tint taken out."""
    now, before = (np.maximum(each.reshape(64, -1, 3), DARKEST) for each in (patches, earlier))
    gain = np.median(now.mean(1) / before.mean(1), axis=0)
    gaps = np.abs(now - before * gain).mean(2)
    # A piece may cover only a quarter of its square.
    return np.sort(gaps, axis=1)[:, -gaps.shape[1] // 4 :].mean(1) / now.mean()
