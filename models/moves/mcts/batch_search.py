"""Runs the search network in ONNX Runtime, on the leaves of any number of trees at once."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ....game.errors import BoardcastError
from ...runtime import WEIGHTS, open_network
from .planes import MOVES, PLANES, EncodedPosition, unpack_planes
from .tree import LeafEvaluation, MctsTree

LEAVES_AT_ONCE = 4
"""The leaves taken from one tree for each batch. More would be faster, but each is chosen blind to the others."""
BATCH_SIZE = 32
"""A larger batch outgrows the processor's cache."""
MIN_MATE_BUDGET = 24
"""The search for a mate may visit as many positions as there are simulations, and at least this many."""


def network_file(weights: Path | None) -> Path:
    """Return the network's path. `weights` is the file, a folder that holds it, or None for the shipped one."""
    weights = weights or WEIGHTS
    return weights / "search.onnx" if weights.is_dir() else weights


class BatchSearch:
    """Grows search trees with a policy-value network. Raises BoardcastError if the file is not one."""

    def __init__(self, weights: Path | None = None) -> None:
        path = network_file(weights)
        self._network = open_network(path)
        tensors = [*self._network.get_inputs(), *self._network.get_outputs()]
        shapes = {tensor.name: tensor.shape[1:] for tensor in tensors}
        if shapes != {"planes": [PLANES, 8, 8], "moves": [MOVES], "value": []}:
            raise BoardcastError(f"{path}: not a search network")

    def evaluate_batch(self, positions: Sequence[EncodedPosition]) -> list[LeafEvaluation]:
        """Return, for each position, the priors of its legal moves and its value."""
        evaluations: list[LeafEvaluation] = []
        for start in range(0, len(positions), BATCH_SIZE):
            batch = positions[start : start + BATCH_SIZE]
            planes = unpack_planes(b"".join(position.bitboards for position in batch))
            logits, values = map(np.asarray, self._network.run(["moves", "value"], {"planes": planes}))

            for position, all_logits, value in zip(batch, logits, values.tolist(), strict=True):
                legal_logits = all_logits.take(position.moves)
                odds = np.exp(legal_logits - legal_logits.max())
                evaluations.append((odds / odds.sum(), value))
        return evaluations

    def grow(self, trees: Sequence[MctsTree], simulations: int, at_once: int = LEAVES_AT_ONCE) -> None:
        """Search until each tree is proven or has this many simulations, counting those kept from its last move."""
        for tree in trees:
            tree.look_for_mate(budget=max(simulations, MIN_MATE_BUDGET))
        while True:
            trees = [tree for tree in trees if not tree.done(simulations)]
            if not trees:
                return
            leaves = [leaf for tree in trees for leaf in tree.select_leaves(at_once, simulations)]
            evaluations = iter(self.evaluate_batch(leaves))
            for tree in trees:
                tree.expand_leaves(evaluations)
