"""Whether torch should compute in bfloat16."""

import torch


def has_bfloat16(device: torch.device) -> bool:
    """In hardware, where it nearly halves a network's time. Emulated, it is many times slower."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))
