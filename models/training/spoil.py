"""Spoiling clean pictures as lamps, lenses, sensors and codecs do. Pictures are n x 3 x height x width, RGB."""

import torch
from torch import Tensor
from torch.nn import functional

GAMMA = 2.2


def uniform(images: Tensor, low: float = 0.0, high: float = 1.0) -> Tensor:
    """One number for each picture, shaped to multiply it."""
    return images.new_empty(len(images), 1, 1, 1).uniform_(low, high)


def chance(images: Tensor, probability: float) -> Tensor:
    return (uniform(images) < probability).float()


def spoil(light: Tensor) -> Tensor:
    """From linear light to what a camera might deliver, from 0 to 1. The sides must be multiples of 8."""
    return _compress(_develop(expose(_relight(light.nan_to_num(0.2, 1, 0)))))


def expose(x: Tensor) -> Tensor:
    """From linear light to 0 to 1, through a wayward exposure, white balance, gamma and saturation."""
    x = x * (0.27 / x.mean((1, 2, 3), keepdim=True).clamp(min=1e-4)) ** uniform(x, 0.2, 0.9)
    x = x * uniform(x, -1.1, 0.65).exp()
    warmth = torch.randn_like(x[:, :1, :1, :1]) * 0.18 * x.new_tensor([1, 0, -1]).view(3, 1, 1)
    x = x * (torch.randn_like(x[:, :, :1, :1]) * 0.07 + warmth).exp()
    x = x * (uniform(x, -2.2, 0) * chance(x, 0.12)).exp()  # dim rooms
    x = x.clamp(1e-5, 1) ** uniform(x, 0.36, 0.66)
    grey = x.mean(1, keepdim=True)
    return grey + (x - grey) * uniform(x, 0.5, 1.35) * (1 - chance(x, 0.03))


def _relight(x: Tensor) -> Tensor:
    """Uneven light, the shadows of things unseen, and glare."""
    x = x * (_field(x, 4) * uniform(x, 0, 0.45)).exp()
    x = x * (1 - torch.sigmoid(_field(x, 5) * uniform(x, 3, 25) - 3) * uniform(x, 0, 0.7) * chance(x, 0.25))
    return x + (_field(x, 5) - 0.6).clamp(min=0) ** 2 * uniform(x, 0, 0.25) * chance(x, 0.25)


def _develop(x: Tensor) -> Tensor:
    """Noise, blur, sharpening and contrast."""
    x = x + (torch.randn_like(x[:, :1]) + _field(x, x.shape[2] // 4, 3) * 0.6) * uniform(x) ** 2 * 0.04
    x = _blur(x, 0.3 + uniform(x) ** 2 * 1.5)
    x = x + (x - _blur(x, uniform(x, 0.8, 2))) * uniform(x, 0, 1.5) * chance(x, 0.4)
    return (x * uniform(x, 0.8, 1.1) + uniform(x, -0.05, 0.1)).clamp(0, 1)


def _compress(x: Tensor) -> Tensor:
    """Coarse colour, and 8 x 8 blocks whose frequencies are rounded."""
    k = torch.arange(8.0, device=x.device)
    cosines = torch.cos((k + 0.5) * k[:, None] * torch.pi / 8) * torch.where(k == 0, 8**-0.5, 0.5)[:, None]
    transform = torch.kron(cosines, cosines)
    step = (1 + (k + k[:, None]) * 0.45).view(64) * (uniform(x) ** 3 * 0.12 + 0.002)
    luma = x.mean(1, keepdim=True)
    chroma = functional.interpolate(functional.avg_pool2d(x - luma, 2), x.shape[2:], mode="bilinear")
    frequencies = functional.pixel_unshuffle(luma, 8).permute(0, 2, 3, 1) @ transform.T
    blocks = ((frequencies / step).round() * step) @ transform
    return (functional.pixel_shuffle(blocks.permute(0, 3, 1, 2), 8) + chroma).clamp(0, 1)


def _field(x: Tensor, cells: int, channels: int = 1) -> Tensor:
    """Smooth noise, `cells` bumps across."""
    return functional.interpolate(x.new_empty(len(x), channels, cells, cells).normal_(), x.shape[2:], mode="bilinear")


def _blur(x: Tensor, sigma: Tensor) -> Tensor:
    planes = x.shape[0] * x.shape[1]
    taps = torch.exp(-0.5 * (torch.arange(-3, 4, device=x.device) / sigma.view(-1, 1)) ** 2)
    taps = (taps / taps.sum(1, keepdim=True)).repeat_interleave(x.shape[1], 0)
    padded = functional.pad(x, (3, 3, 3, 3), mode="replicate").flatten(0, 1)[None]
    across = functional.conv2d(padded, taps[:, None, None], groups=planes)
    return functional.conv2d(across, taps[:, None, :, None], groups=planes).reshape(x.shape)
