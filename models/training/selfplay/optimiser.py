"""Takes gradient steps on examples, for the supervised start and for self-play alike."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from ....game.errors import BoardcastError
from .examples import SearchBatch, SearchExamples, legal_logits
from .network import SearchNetwork

MATRIX_RATE = 1e-2
OTHER_RATE = 4e-3
VALUE_WEIGHT = 16
WARM_UP_STEPS = 40
DECAY_SHARE = 0.7
EVALUATION_BATCH_SIZE = 256


class SearchLosses(NamedTuple):
    """How well the network fits some examples."""

    policy_loss: float
    """The policy's cross-entropy, in nats."""
    value_error: float
    """The value's mean absolute error."""


def rate_schedule(step: int, progress: float) -> float:
    """Return the share of the full learning rate for a step. `progress` runs from 0 to 1."""
    return min((step + 1) / WARM_UP_STEPS, 1, (1 - progress) / DECAY_SHARE)


class SearchOptimiser:
    """Optimises a network: its convolutions with Muon, and the rest with AdamW."""

    def __init__(self, network: SearchNetwork) -> None:
        self.network = network
        named = dict(network.named_parameters())
        matrices = [named.pop(name) for name in list(named) if name.endswith(".matrix")]
        self._muon = torch.optim.Muon(matrices, weight_decay=0.03, adjust_lr_fn="match_rms_adamw")
        self._adam = torch.optim.AdamW(named.values(), betas=(0.9, 0.98), weight_decay=0, fused=True)
        self.parts = {"network": network, "muon": self._muon, "adam": self._adam}
        """What a checkpoint must hold."""

    def learn(self, examples: SearchExamples, batch_size: int, rates: Sequence[float]) -> SearchLosses:
        """Take a step on a random batch for each of `rates`, which are shares of the full learning rate."""
        device = examples.values.device
        totals = torch.zeros(2, device=device)
        for rate in rates:
            rows = torch.randint(len(examples), (batch_size,), device=device)
            batch = examples.batch(rows, torch.rand(batch_size, device=device) < 0.5)
            policy_loss, errors = _batch_errors(self.network, batch)
            value_loss = nn.functional.huber_loss(errors, torch.zeros_like(errors), delta=0.15) * 2
            self.network.zero_grad()
            (policy_loss + VALUE_WEIGHT * value_loss).backward()
            nn.utils.clip_grad_norm_(self.network.parameters(), 2.0)
            for optimiser, full_rate in ((self._muon, MATRIX_RATE), (self._adam, OTHER_RATE)):
                optimiser.param_groups[0]["lr"] = full_rate * rate
                optimiser.step()
            totals += torch.stack([policy_loss, errors.abs().mean()]).detach()

        # Checked once, since reading a tensor waits for the GPU.
        if not totals.isfinite().all():
            raise BoardcastError("training diverged")
        return SearchLosses(*(totals / len(rates)).tolist())


@torch.no_grad()
def evaluate(network: SearchNetwork, examples: SearchExamples) -> SearchLosses:
    """Return the network's mean losses on some examples."""
    device = examples.values.device
    totals = torch.zeros(2, device=device)
    for rows in torch.arange(len(examples), device=device).split(EVALUATION_BATCH_SIZE):
        policy_loss, errors = _batch_errors(network, examples.batch(rows, torch.zeros_like(rows, dtype=torch.bool)))
        totals += torch.stack([policy_loss, errors.abs().mean()]) * len(rows)
    return SearchLosses(*(totals / len(examples)).tolist())


def _batch_errors(network: SearchNetwork, batch: SearchBatch) -> tuple[Tensor, Tensor]:
    """Return a batch's policy loss, and each position's value error."""
    logits, values = network(batch.planes)
    return nn.functional.cross_entropy(legal_logits(logits, batch.moves), batch.shares), values - batch.values
