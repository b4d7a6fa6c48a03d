"""What each convolution meets on some views: how large its channels grow, and how its inputs vary together."""

from collections.abc import Iterable
from functools import cached_property

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..networks.folded import FoldedReader
from .views import batches

SURVEYED, PLACES = 192, 128
"""So many views are enough, with so many patches sampled from each."""
DAMPING = 0.02
"""Added to each variance, as a share of their mean: what the views did not show may still happen."""


class Survey:
    """Of one convolution. A patch is what it multiplies by a row of its flattened weights."""

    def __init__(self, layer: nn.Conv2d) -> None:
        size = layer.weight[0].numel()
        self._count, self._sum, self._products = 0, layer.weight.new_zeros(size), layer.weight.new_zeros(size, size)
        self._peaks: list[tuple[Tensor, Tensor, Tensor]] = []

    def note(self, layer: nn.Conv2d, inputs: tuple[Tensor], output: Tensor) -> None:
        self._peaks.append((inputs[0].amax((2, 3)), output.amax((2, 3)), -output.amin((2, 3))))
        patches = _patches(layer, inputs[0])
        self._count += len(patches)
        self._sum += patches.sum(0)
        self._products.addmm_(patches.T, patches)

    @property
    def most_input(self) -> Tensor:
        return self._peak(0)

    @property
    def most_output(self) -> Tensor:
        return self._peak(1)

    @property
    def least_output(self) -> Tensor:
        return -self._peak(2)

    @property
    def mean(self) -> Tensor:
        return (self._sum / self._count).cpu()

    @cached_property
    def covariance(self) -> Tensor:
        plain = (self._products / self._count).cpu() - self.mean.outer(self.mean)
        plain.diagonal().add_(DAMPING * plain.diagonal().mean() + 1e-6)
        return plain

    def _peak(self, which: int) -> Tensor:
        """The very largest: clipping even rare peaks costs more than the finer step gains."""
        return torch.cat([peaks[which] for peaks in self._peaks]).amax(0).cpu()


Surveys = dict[nn.Module, Survey]


@torch.no_grad()
def survey(reader: FoldedReader, views: Tensor, layers: Iterable[nn.Conv2d]) -> Surveys:
    surveys: Surveys = {layer: Survey(layer) for layer in layers}
    hooks = [layer.register_forward_hook(one.note) for layer, one in surveys.items()]  # pyright: ignore
    for batch in batches(views, reader.place.device):
        reader(batch)
    for hook in hooks:
        hook.remove()
    return surveys


def _patches(layer: nn.Conv2d, x: Tensor) -> Tensor:
    (height, width), (down, across), (rows, columns) = layer.kernel_size, layer.stride, map(int, layer.padding)
    padded = functional.pad(x, (columns, columns, rows, rows))
    windows = padded.unfold(2, height, down).unfold(3, width, across).permute(0, 2, 3, 1, 4, 5)
    places = torch.randperm(windows.shape[1] * windows.shape[2])[:PLACES]
    return windows[:, places // windows.shape[2], places % windows.shape[2]].flatten(2).flatten(0, 1)
