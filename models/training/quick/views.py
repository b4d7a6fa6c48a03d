"""Views of boards on which a quick reader is made to answer as the full one does. None needs a label."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional

from ..objectives import READER, reader_task
from ..photos import Photos
from ..render.samples import SceneSampler
from ..scenes import Scenes, rendered
from ..spoil import GAMMA, chance, expose, spoil, uniform

SCENES_AT_ONCE, VIEWS_AT_ONCE = 8, 2
TURNED_SHARE = 0.15
"""A board seen from above, or in a single photo, is also read from its other sides."""
WOBBLE = 0.006


def sample_views(count: int, seed: int, photos: Sequence[Path], meshes: Path | None, device: torch.device) -> Tensor:
    """count x 3 x height x width, RGB bytes, shuffled. Half show photos, if there are any."""
    torch.manual_seed(seed)
    album = Photos(photos) if photos else None
    sampler, parts = SceneSampler(seed, meshes, device=device.type), list[Tensor]()
    while (missing := count - sum(map(len, parts))) > 0:
        size = min(SCENES_AT_ONCE, -(-missing // (4 if album else 2)))
        scenes = rendered(sampler, size)
        images = spoil(scenes.images)
        parts += [_views(scenes, images), _views(scenes, _relit(images)).flip(3)]  # rendering is the slow part
        if album:
            clean, spoilt = (album.batch(size, READER.most_zoom, device) for _ in range(2))
            parts += [_views(clean, clean.images ** (1 / GAMMA)), _views(spoilt, spoil(spoilt.images))]
    views = torch.cat(parts)
    return views[torch.randperm(len(views))[:count]]


def varied(views: Tensor) -> Tensor:
    """The same boards, perhaps mirrored, under other light and through grids that are a little off."""
    warps = torch.eye(2, 3, device=views.device) + views.new_empty(len(views), 2, 3).normal_() * WOBBLE
    warps[:, 0] *= 1 - 2 * chance(views, 0.5)[:, 0, 0]
    grid = functional.affine_grid(warps, list(views.shape), align_corners=False)
    moved = functional.grid_sample(views, grid, padding_mode="border", align_corners=False)
    return moved.lerp(_relit(moved), chance(views, 0.5)).contiguous(memory_format=torch.channels_last)


def _relit(images: Tensor) -> Tensor:
    return images.lerp(expose(images**GAMMA), uniform(images)).clamp(0, 1)


def _views(scenes: Scenes, images: Tensor) -> Tensor:
    turns = int(torch.randint(1, 4, ())) if torch.rand(()) < TURNED_SHARE else 0
    views, _ = reader_task(scenes._replace(images=images, corners=scenes.corners.roll(turns, 1)))
    return (views * 255).round().byte().cpu()


def as_input(views: Tensor, device: torch.device) -> Tensor:
    return views.to(device).contiguous(memory_format=torch.channels_last) / 255


def batches(views: Tensor, device: torch.device) -> Iterator[Tensor]:
    return (as_input(batch, device) for batch in views.split(VIEWS_AT_ONCE))
