"""Learning this very set, under this very light, from positions that the game has confirmed."""

import numpy as np

from .appearance import unit_rows
from .evidence import SAME_SIDE
from .reading import Cells, Floats, Mask, Reading

RIDGE = 0.5
NOVELTY = 0.03
"""A square is learnt again only once its look is this far (in cosine distance) from the one last learnt there."""
HUMILITY = 0.15
"""The reader's own share in the answer. A square hidden behind a piece is learnt by rote, and must stay unsure."""
SHARPNESS = 1.5
"""Least squares leaves a haze of small probabilities, which this power clears."""


class SetLearner:
    """Predicts the reader's errors from its own features, by recursive least squares: fixed memory and cost."""

    def __init__(self) -> None:
        self._weights: Floats | None = None
        self._uncertainty: Floats | None = None
        self._learnt: tuple[Floats, Cells] | None = None

    def corrected(self, reading: Reading) -> Floats:
        if self._weights is None or (inputs := _inputs(reading)) is None:
            return reading.probabilities
        odds = np.maximum(reading.probabilities + inputs @ self._weights, 0) ** SHARPNESS + 1e-4
        return (1 - HUMILITY) * odds / odds.sum(1, keepdims=True) + HUMILITY * reading.probabilities

    def learn(self, reading: Reading, cells: Cells, squares: Mask, *, kinds: bool) -> None:
        """Take `cells` as the truth about those squares of a reading: only their sides, unless `kinds`."""
        if (inputs := _inputs(reading)) is None:
            return
        looks, size = unit_rows(inputs), inputs.shape[1]
        old_looks, old_cells = self._learnt or (np.zeros_like(looks), cells)
        new = squares & ((1 - (looks * old_looks).sum(1) > NOVELTY) | (cells != old_cells))
        if not new.any():
            return
        self._learnt = np.where(new[:, None], looks, old_looks), np.where(new, cells, old_cells)
        truth = np.eye(13)[cells] if kinds else (self.corrected(reading) + 1e-6) * SAME_SIDE[cells]
        errors = (truth / truth.sum(1, keepdims=True) - reading.probabilities)[new]
        weights = np.zeros((size, 13), np.float32) if self._weights is None else self._weights
        uncertainty = np.eye(size, dtype=np.float32) / RIDGE if self._uncertainty is None else self._uncertainty
        rows = inputs[new]
        spread = rows @ uncertainty
        gain = np.linalg.solve(spread @ rows.T + np.eye(len(rows), dtype=np.float32), spread).T
        self._weights = weights + gain @ (errors - rows @ weights).astype(np.float32)
        self._uncertainty = uncertainty - gain @ spread

    def reopen(self) -> None:
        """Keep what was learnt, but let a new view or a new game overrule it as quickly as at the start."""
        self._uncertainty = self._learnt = None


def _inputs(reading: Reading) -> Floats | None:
    parts = [unit_rows(part) for part in (reading.features, reading.local_features) if part is not None]
    return np.hstack(parts).astype(np.float32) if parts else None
