"""Runs the grid reader in torch, on many views at once. It is meant for a GPU, but also runs on a CPU."""

import logging
import threading
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from ....game.errors import BoardcastError
from ....game.reading import Floats
from ...networks.folded_reader import FoldedReader
from ...networks.vision import ReaderNetwork
from ..geometry.homography import VIEW_HEIGHT, VIEW_WIDTH, Image
from .output import ReaderOutput, split_batch

log = logging.getLogger(__name__)

# Batches are padded to a power of two, so these must be powers of two.
GPU_BATCH = 64
CPU_BATCH = 4
CONCURRENCY = {"cuda": 2}
"""While CUDA reads one batch, the next is packed. Apple's backend is not safe to call from two threads."""


def gpus() -> list[str]:
    """Return the types of GPU that torch can use here, the best first."""
    backends = (("cuda", torch.cuda), ("mps", torch.backends.mps))
    return [name for name, backend in backends if backend.is_available()]


class TorchReader:
    """A BoardReader that batches views. Raises BoardcastError if the device cannot run it.

    `weights` is a full reader's file. Precision `auto` is half on a GPU, and full on a CPU, where
    half is slow.
    """

    def __init__(self, weights: Path | None = None, device: str = "auto", precision: str = "auto") -> None:
        usable = [*gpus(), "cpu"]
        if device not in ("auto", *usable):
            raise BoardcastError(f"torch {torch.__version__} finds no {device} device: use --device auto")

        self._device = torch.device(usable[0] if device == "auto" else device)
        on_gpu = self._device.type != "cpu"
        self.batch = GPU_BATCH if on_gpu else CPU_BATCH
        self.concurrency = CONCURRENCY.get(self._device.type, 1)
        self._calls = threading.Semaphore(self.concurrency)
        """Holds callers to that number, since boards' own threads also read, beside the batches."""
        self._original = ReaderNetwork.load(weights)

        try:
            self._set_precision(half=precision == "half" or (precision == "auto" and on_gpu))
            if on_gpu:  # A GPU that is too small or too old fails now, and not in the first game.
                self.read_many([np.zeros((VIEW_HEIGHT, VIEW_WIDTH, 3), np.uint8)] * self.batch)
        except RuntimeError as error:
            cause = str(error).partition("\n")[0]
            raise BoardcastError(f"the reader cannot run on {self._device} ({cause}): use --device cpu") from error

    def read(self, view: Image) -> ReaderOutput:
        return self.read_many([view])[0]

    def read_many(self, views: Sequence[Image]) -> list[ReaderOutput]:
        outputs: list[ReaderOutput] = []
        for start in range(0, len(views), self.batch):
            with self._calls:
                outputs += split_batch(*self._run(views[start : start + self.batch]))
        return outputs

    def _set_precision(self, *, half: bool) -> None:
        dtype = torch.float16 if half else torch.float32
        folded = FoldedReader(self._original)
        self._network = folded.to(self._device, dtype, memory_format=torch.channels_last)  # pyright: ignore
        self.description = f"{'half' if half else 'full'} precision in torch on {self._device}"

    @torch.inference_mode()
    def _run(self, views: Sequence[Image]) -> list[Floats]:
        network = self._network  # Another thread may change the precision meanwhile.
        count = len(views)
        pinned = self._device.type == "cuda"

        # cuDNN and Metal make a new plan for each shape, so a batch is padded to one of a few sizes.
        padded_count = 1 << (count - 1).bit_length()
        packed = torch.empty(padded_count, VIEW_HEIGHT, VIEW_WIDTH, 3, dtype=torch.uint8, pin_memory=pinned)
        np.stack(views, out=packed.numpy()[:count])

        # Only bytes cross the bus. They are already channels-last in memory, which suits tensor cores.
        rgb = packed.to(self._device, non_blocking=pinned).flip(3).permute(0, 3, 1, 2)
        outputs = [output[:count].float() for output in network(rgb.to(network.place.dtype) / 255)]

        if network.place.dtype == torch.float16 and not outputs[0].isfinite().all():
            log.warning("These weights overflow in half precision: reading in full precision from now on")
            self._set_precision(half=False)
            return self._run(views)
        return [output.cpu().numpy() for output in outputs]
