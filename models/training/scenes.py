"""A batch of labelled pictures of boards, rendered or photographed, as tensors."""

from typing import NamedTuple

import torch
from torch import Tensor

from .render.samples import SceneSampler

UNKNOWN = -1


class Scenes(NamedTuple):
    images: Tensor
    """n x 3 x height x width, RGB."""
    corners: Tensor
    """n x 4 x 2 in pixels, far left and then clockwise."""
    classes: Tensor
    """n x 64, the far row first; UNKNOWN in a photo of which only the corners are labelled."""
    hidden: Tensor


def rendered(sampler: SceneSampler, count: int) -> Scenes:
    """In linear light, on the device that drew them."""
    images, *labels, _ = sampler.batch(count)
    light = torch.from_dlpack(images)
    return Scenes(light, *(torch.from_numpy(label).to(light.device) for label in labels))


def joined(*batches: Scenes) -> Scenes:
    return Scenes(*map(torch.cat, zip(*batches, strict=True)))
