"""The network in ONNX Runtime, growing any number of trees at once."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ....game.errors import BoardcastError
from ...runtime import WEIGHTS, open_network
from .planes import MOVES, PLANES, Encoded, unpacked
from .tree import Tree

LEAVES_AT_ONCE = 4
"""From one tree. More would run faster, but each is chosen without the verdicts on the others."""
POSITIONS_PER_RUN = 32
"""A larger batch outgrows the processor's cache."""


def network_file(weights: Path | None) -> Path:
    """`weights` is the file itself, a folder that holds it, or None for the shipped one."""
    weights = weights or WEIGHTS
    return weights / "search.onnx" if weights.is_dir() else weights


class Searcher:
    def __init__(self, weights: Path | None = None) -> None:
        path = network_file(weights)
        self._network = open_network(path)
        shapes = {end.name: end.shape[1:] for end in (*self._network.get_inputs(), *self._network.get_outputs())}
        if shapes != {"planes": [PLANES, 8, 8], "moves": [MOVES], "value": []}:
            raise BoardcastError(f"{path}: not a search network")

    def judge(self, positions: Sequence[Encoded]) -> list[tuple[NDArray[np.float32], float]]:
        """For each position, the priors of its legal moves and its value."""
        verdicts = list[tuple[NDArray[np.float32], float]]()
        for first in range(0, len(positions), POSITIONS_PER_RUN):
            batch = positions[first : first + POSITIONS_PER_RUN]
            planes = unpacked(b"".join(position.bitboards for position in batch))
            logits, values = map(np.asarray, self._network.run(["moves", "value"], {"planes": planes}))
            for position, row, value in zip(batch, logits, values.tolist(), strict=True):
                legal = row.take(position.moves)
                odds = np.exp(legal - legal.max())
                verdicts.append((odds / odds.sum(), value))
        return verdicts

    def grow(self, trees: Sequence[Tree], simulations: int, at_once: int = LEAVES_AT_ONCE) -> None:
        """Until each tree has so many simulations, those that it kept from its last move included, or a proof."""
        while trees := [tree for tree in trees if not tree.done(simulations)]:
            verdicts = iter(self.judge([leaf for tree in trees for leaf in tree.gather(at_once, simulations)]))
            for tree in trees:
                tree.absorb(verdicts)
