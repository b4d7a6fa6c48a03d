"""Where to train."""

import torch

from ...game.errors import BoardcastError


def device_named(name: str) -> torch.device:
    if name == "cuda" and not torch.cuda.is_available():
        raise BoardcastError("torch finds no CUDA GPU: use --device cpu")
    return torch.device(name if name != "auto" else "cuda" if torch.cuda.is_available() else "cpu")
