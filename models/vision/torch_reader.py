"""The reader in torch, many views at once. It is meant for a GPU, and is the same code on the CPU."""

import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from ...game.errors import BoardcastError
from ...game.reading import Floats
from ..training.networks.folded import FoldedReader
from ..training.networks.vision import ReaderNetwork
from .geometry import VIEW_HEIGHT, VIEW_WIDTH, Image
from .reader import Squares, answers

log = logging.getLogger(__name__)

GPU_BATCH, CPU_BATCH = 64, 4
"""Powers of two."""
LANES = {"cuda": 2}
"""While the GPU reads one batch, the next is packed. Apple's backend is not safe to call from two threads."""


def gpus() -> list[str]:
    """The kinds that torch can use here, the best first."""
    return [name for name, backend in (("cuda", torch.cuda), ("mps", torch.backends.mps)) if backend.is_available()]


class TorchReader:
    """`weights` is a full reader's file. `auto` precision is half on a GPU, and full on a CPU, where half is slow."""

    def __init__(self, weights: Path | None = None, device: str = "auto", precision: str = "auto") -> None:
        usable = [*gpus(), "cpu"]
        if device not in ("auto", *usable):
            raise BoardcastError(f"torch {torch.__version__} finds no {device} device: use --device auto")
        self._device = torch.device(usable[0] if device == "auto" else device)
        on_gpu = self._device.type != "cpu"
        self.batch, self.lanes = GPU_BATCH if on_gpu else CPU_BATCH, LANES.get(self._device.type, 1)
        self._source = ReaderNetwork.load(weights)
        try:
            self._use(half=precision == "half" or (precision == "auto" and on_gpu))
            if on_gpu:  # A GPU that is too small or too old fails now, and not in the first game.
                self.read_many([np.zeros((VIEW_HEIGHT, VIEW_WIDTH, 3), np.uint8)] * self.batch)
        except RuntimeError as error:
            cause = str(error).partition("\n")[0]
            raise BoardcastError(f"the reader cannot run on {self._device} ({cause}): use --device cpu") from error

    def read(self, view: Image) -> Squares:
        return self.read_many([view])[0]

    def read_many(self, views: Sequence[Image]) -> list[Squares]:
        starts = range(0, len(views), self.batch)
        return [squares for start in starts for squares in answers(*self._outputs(views[start : start + self.batch]))]

    def _use(self, *, half: bool) -> None:
        dtype = torch.float16 if half else torch.float32
        self._network = FoldedReader(self._source).to(self._device, dtype, memory_format=torch.channels_last)  # pyright: ignore
        self.description = f"{'half' if half else 'full'} precision in torch on {self._device}"

    @torch.inference_mode()
    def _outputs(self, views: Sequence[Image]) -> list[Floats]:
        network, count, pinned = self._network, len(views), self._device.type == "cuda"
        # cuDNN and Metal plan anew for each shape, so a batch is padded to one of a few sizes.
        size = 1 << (count - 1).bit_length()
        packed = torch.empty(size, VIEW_HEIGHT, VIEW_WIDTH, 3, dtype=torch.uint8, pin_memory=pinned)
        np.stack(views, out=packed.numpy()[:count])
        # Bytes cross the bus, and their order in memory is already the channels-last that tensor cores want.
        rgb = packed.to(self._device, non_blocking=pinned).flip(3).permute(0, 3, 1, 2)
        outputs = [output[:count].float() for output in network(rgb.to(network.place.dtype) / 255)]
        if network.place.dtype == torch.float16 and not outputs[0].isfinite().all():
            log.warning("These weights overflow in half precision: reading in full precision from now on")
            self._use(half=False)
            return self._outputs(views)
        return [output.cpu().numpy() for output in outputs]
