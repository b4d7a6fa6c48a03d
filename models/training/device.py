"""Where to train."""

import torch

from ...game.errors import BoardcastError


def device_named(name: str) -> torch.device:
    if name == "cuda" and not torch.cuda.is_available():
        raise BoardcastError("torch finds no CUDA GPU: use --device cpu")
    return torch.device(name if name != "auto" else "cuda" if torch.cuda.is_available() else "cpu")


def has_bfloat16(device: torch.device) -> bool:
    """In hardware, where it nearly halves the time of a step. Emulated, it is many times slower."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))
