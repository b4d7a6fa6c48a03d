"""Running the frozen trunk over many positions, as fast as the device allows."""

from collections.abc import Callable, Mapping
from typing import Any

import torch
from numpy.typing import NDArray

from ...moves.diffusion.views import Viewer, Views, views_of
from ..networks.human import HumanNetwork

Encoder = Callable[[Mapping[str, NDArray]], Views]
CPU_BATCH, GPU_BATCH = 2, 256


def encoder_for(device: torch.device) -> tuple[Encoder, int]:
    """With the number of positions to give it at a time. On a CPU, whole numbers are twice as fast as torch."""
    return (Viewer(), CPU_BATCH) if device.type == "cpu" else (torch_encoder(device), GPU_BATCH)


def torch_encoder(device: torch.device) -> Encoder:
    network, features = HumanNetwork.load().to(device), list[Any]()
    network.blocks.register_forward_hook(lambda _layer, _inputs, output: features.append(output))

    @torch.no_grad()
    def encode(inputs: Mapping[str, NDArray]) -> Views:
        moves, results = network(**{name: torch.from_numpy(array).to(device) for name, array in inputs.items()})
        return views_of(*(tensor.cpu().numpy() for tensor in (features.pop(), moves, results)))

    return encode
