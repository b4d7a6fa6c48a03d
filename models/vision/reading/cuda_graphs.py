"""Replays a function on a CUDA GPU as one recorded graph.

Torch takes Python's interpreter lock again after each of a network's hundred operations. In a worker, whose other
threads are busy decoding and tracking, the waits for it take far longer than the network does.
"""

import threading
from collections.abc import Callable, Sequence

import torch
from torch import Tensor


class CudaGraphs:
    """A function from one tensor to one tensor, recorded for each of some shapes. Threads may share it."""

    def __init__(self, function: Callable[[Tensor], Tensor], examples: Sequence[Tensor]) -> None:
        """`examples` are inputs on the GPU, one for each batch size, the largest first. They are written over."""
        self._function = function  # The graphs point into the memory of its weights.
        self._lock = threading.Lock()
        self._graphs: dict[int, tuple[torch.cuda.CUDAGraph, Tensor, Tensor]] = {}
        pool = torch.cuda.graph_pool_handle()
        for example in examples:
            function(example)  # Libraries set themselves up on first use, which cannot be recorded.
            graph = torch.cuda.CUDAGraph()
            with torch.cuda.graph(graph, pool, capture_error_mode="thread_local"):
                output = function(example)
            self._graphs[len(example)] = (graph, example, output)

    def __call__(self, batch: Tensor) -> Tensor:
        """Return the function's result for a batch, on the CPU."""
        graph, recorded_input, recorded_output = self._graphs[len(batch)]
        with self._lock:
            recorded_input.copy_(batch, non_blocking=True)
            graph.replay()
            return recorded_output.cpu()
