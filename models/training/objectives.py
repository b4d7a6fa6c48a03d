"""What each vision network is shown of a scene, and what it should answer."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from ..vision import finder
from ..vision.geometry import BOARD, LEFT, SQUARE, TOP, VIEW_HEIGHT, VIEW_WIDTH
from .networks.network import Network
from .networks.vision import FINDER_STRIDE, FinderNetwork, ReaderNetwork
from .scenes import UNKNOWN, Scenes
from .spoil import chance, uniform
from .warps import homography, lattice, project, resample, size_of


def reader_task(scenes: Scenes) -> tuple[Tensor, Tensor]:
    """Views through a grid that is a little off, and for each square: class, hidden, and offset (n x 64 x 4)."""
    images = scenes.images
    count, board = len(images), images.new_tensor(BOARD)
    spread = (uniform(images, 0.01, 0.1) + chance(images, 0.15) * uniform(images, 0, 0.25))[..., 0]
    slip = torch.randn_like(scenes.corners) + torch.randn_like(scenes.corners[:, :1]) * 0.6
    grid = board + slip.clamp(-2.5, 2.5) * spread
    curl = images.new_empty(count, 3, 2).normal_() * uniform(images)[..., 0] ** 2 * 0.1

    def bend(points: Tensor) -> Tensor:  # a vinyl board that does not lie flat, or a wide lens
        centred = points / 4 - 1
        return torch.cat([1 - centred**2, (1 - centred[..., :1] ** 2) * centred[..., 1:]], -1) @ curl

    to_picture, centres = homography(board, scenes.corners), lattice(8, 8, images.device)
    points = lattice(VIEW_WIDTH, VIEW_HEIGHT, images.device) / SQUARE - images.new_tensor([LEFT, TOP])
    views = resample(images, project(to_picture @ homography(board, grid), points + bend(points)), VIEW_WIDTH)
    outside = (project(to_picture, centres) / size_of(images) - 0.5).abs().amax(-1) >= 0.5
    offsets = project(homography(grid, board), centres) - centres - bend(centres)
    return views, torch.cat([scenes.classes[..., None], (scenes.hidden | outside)[..., None], offsets], -1)


def reader_loss(squares: Tensor, answers: Tensor) -> Tensor:
    classes, hidden = answers[..., 0].long(), answers[..., 1]
    misread = functional.cross_entropy(
        squares[..., :13].transpose(1, 2), classes, reduction="none", label_smoothing=0.003, ignore_index=UNKNOWN
    )
    return (
        (misread * (1 - 0.7 * hidden)).mean()
        + 0.5 * functional.binary_cross_entropy_with_logits(squares[..., 13], hidden)
        + functional.smooth_l1_loss(squares[..., 14:], answers[..., 2:], beta=0.03)
    )


def reader_errors(squares: Tensor, answers: Tensor) -> Tensor:
    """For each labelled square in sight, whether it is misread."""
    return (squares[..., :13].argmax(-1) != answers[..., 0])[(answers[..., 0] != UNKNOWN) & (answers[..., 1] < 0.5)]


def finder_task(scenes: Scenes) -> tuple[Tensor, Tensor]:
    """Frames, some with no board and some with four, and maps of their playing areas and corners."""
    frames = functional.interpolate(scenes.images, (finder.HEIGHT, finder.WIDTH), mode="bilinear", antialias=True)
    width, height = finder.WIDTH // FINDER_STRIDE, finder.HEIGHT // FINDER_STRIDE
    corners = scenes.corners * (width / scenes.images.shape[3])
    edges = (corners.roll(-1, 1) - corners)[:, None]
    to_cells = lattice(width, height, frames.device)[:, :, None] - corners[:, None]
    inward = (edges[..., 0] * to_cells[..., 1] - edges[..., 1] * to_cells[..., 0]) / edges.norm(dim=-1)
    area, peaks = (inward.amin(-1) + 0.5).clamp(0, 1), (-(to_cells**2).sum(-1).amin(-1) / 3).exp()
    maps = torch.stack([area, peaks], 1).view(-1, 2, height, width)

    blank, crowded = chance(frames, 0.07), chance(frames, 0.15)
    rows, columns = torch.randint(20, 200, (2,)).tolist()
    smears = functional.interpolate(frames[:, :, ::rows, ::columns], frames.shape[2:], mode="bilinear")
    frames, maps = frames.lerp(smears * uniform(frames, -0.3, 1.2).clamp(0, 1), blank), maps * (1 - blank)
    return frames.lerp(_four_up(frames), crowded), maps.lerp(_four_up(maps), crowded)


def _four_up(pictures: Tensor) -> Tensor:
    rows = [torch.cat([pictures.roll(first, 0), pictures.roll(first + 1, 0)], 3) for first in (0, 2)]
    return functional.avg_pool2d(torch.cat(rows, 2), 2)


def finder_loss(maps: Tensor, answers: Tensor) -> Tensor:
    area, peaks = functional.binary_cross_entropy_with_logits(maps, answers, reduction="none").mean((0, 2, 3))
    return 3 * area + 20 * peaks


def finder_errors(maps: Tensor, answers: Tensor) -> Tensor:
    """For each cell of the maps, whether it is put on the wrong side of a board's edge."""
    return ((maps[:, 0] > 0) != (answers[:, 0] > 0.5)).flatten()


@dataclass(frozen=True)
class Objective:
    network: type[ReaderNetwork | FinderNetwork]
    task: Callable[[Scenes], tuple[Tensor, Tensor]]
    loss: Callable[[Tensor, Tensor], Tensor]
    errors: Callable[[Tensor, Tensor], Tensor]
    unit: str
    """What `errors` counts."""
    wide_share: float
    """Of rendered scenes, how many show the board small and at any roll."""
    most_zoom: float
    """How far a photo may be shrunk."""


def answer(network: Network, inputs: Tensor) -> Tensor:
    """A network's first output, in mixed precision on a GPU."""
    with torch.autocast(inputs.device.type, torch.bfloat16, enabled=inputs.is_cuda):
        outputs = network(inputs.contiguous(memory_format=torch.channels_last))
    return (outputs[0] if isinstance(outputs, tuple) else outputs).float()


READER = Objective(ReaderNetwork, reader_task, reader_loss, reader_errors, "squares", 0.0, 1.6)
FINDER = Objective(FinderNetwork, finder_task, finder_loss, finder_errors, "map cells", 0.75, 2.2)
