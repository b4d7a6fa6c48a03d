"""The base class of networks whose only weights file is their ONNX file, used both to run and to train further.

Each parameter is stored in half precision as `<its name>.half`, behind a Cast that ONNX Runtime folds on loading.
"""

import contextlib
import copy
import logging
import warnings
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import ClassVar, Self

import numpy as np
import onnx
import torch
from google.protobuf.message import DecodeError
from onnx import helper, numpy_helper
from torch import Tensor, nn

from ...game.errors import BoardcastError
from ..runtime import WEIGHTS

OPSET = 20
HALF_SUFFIX = ".half"


class OnnxNetwork(nn.Module):
    """A torch module that can be loaded from, and saved as, an ONNX file. Subclasses name its inputs and outputs."""

    name: ClassVar[str]
    inputs: ClassVar[tuple[str, ...]]
    outputs: ClassVar[tuple[str, ...]]
    batched: ClassVar[bool] = False
    """Whether the file takes any batch size. A fixed shape runs faster."""

    def example(self) -> tuple[Tensor, ...]:
        """Return random inputs of the right shapes."""
        raise NotImplementedError

    @classmethod
    def sized_for(cls, weight_names: Collection[str]) -> Self:
        """Return a new network that can take these weights. A network that comes in several sizes overrides this."""
        return cls()

    @classmethod
    def load(cls, path: Path | None = None) -> Self:
        """Load a file that `save` wrote, by default the shipped one, in evaluation mode.

        Raises BoardcastError if the file is unreadable or holds another network.
        """
        path = path or WEIGHTS / f"{cls.name}.onnx"
        try:
            graph = onnx.load(path, format="protobuf", load_external_data=False).graph
        except OSError as error:
            raise BoardcastError(f"{path}: {error.strerror}") from error
        except DecodeError as error:
            raise BoardcastError(f"{path}: not an ONNX network") from error

        stored = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
        network = cls.sized_for({name.removesuffix(HALF_SUFFIX) for name in stored})
        for name, tensor in network.weights().items():
            array = stored.get(name + HALF_SUFFIX)
            if array is None or array.shape != tensor.shape:
                raise BoardcastError(f"{path}: not a {cls.name} network")
            tensor.copy_(torch.from_numpy(array.astype(np.float32)))

        return network.eval()

    def weights(self) -> dict[str, Tensor]:
        """Return the parameters and running statistics themselves, not copies."""
        return {name: tensor for name, tensor in self.state_dict().items() if tensor.is_floating_point()}

    def save(self, path: Path) -> None:
        """Write the ONNX file atomically, so that a program that is opening it never sees half of it."""
        if not all(tensor.half().isfinite().all() for tensor in self.weights().values()):
            raise BoardcastError(f"the {self.name}'s weights have diverged: train with a lower rate")

        model = self._export()
        _store_in_half(model.graph, self.weights())
        _strip_metadata(model)
        onnx.checker.check_model(model)
        partial = path.with_name(path.name + ".partial")
        partial.write_bytes(model.SerializeToString())
        partial.replace(path)

    def _export(self) -> onnx.ModelProto:
        from onnxscript.optimizer import fold_constants, remove_unused_nodes  # not in the gpu extra

        network = copy.deepcopy(self).to("cpu", memory_format=torch.contiguous_format).eval()  # pyright: ignore
        batch = torch.export.Dim("batch")
        with _silence_exporter():
            program = torch.onnx.export(
                network,
                network.example(),
                input_names=self.inputs,
                output_names=self.outputs,
                dynamic_shapes=[{0: batch} for _ in self.inputs] if self.batched else None,
                opset_version=OPSET,
                dynamo=True,
                optimize=False,  # it would merge and rename the parameters
                verbose=False,
            )

        assert program is not None
        # The exporter's scaffolding would stop ONNX Runtime from fusing layers, at nearly twice the cost of a run.
        weights = network.weights()
        fold_constants(
            program.model,
            onnx_shape_inference=True,
            should_fold=lambda node: not any(value is not None and value.name in weights for value in node.inputs),
        )
        remove_unused_nodes(program.model)
        return program.model_proto


def _store_in_half(graph: onnx.GraphProto, weights: dict[str, Tensor]) -> None:
    """Replace the graph's weights by half-precision ones, each followed by a Cast."""
    nodes = [helper.make_node("Cast", [name + HALF_SUFFIX], [name], to=onnx.TensorProto.FLOAT) for name in weights]
    nodes += graph.node
    used = {name for node in nodes for name in node.input}
    tensors = [tensor for tensor in graph.initializer if tensor.name in used and tensor.name not in weights]
    tensors += [
        numpy_helper.from_array(value.cpu().half().numpy(), name + HALF_SUFFIX) for name, value in weights.items()
    ]
    graph.ClearField("node")
    graph.node.extend(nodes)
    graph.ClearField("initializer")
    graph.initializer.extend(tensors)


def _strip_metadata(model: onnx.ModelProto) -> None:
    """Remove the exporter's stack traces, which name the folders of whoever trained the network."""
    graph = model.graph
    graph.ClearField("value_info")
    inner = [node for function in model.functions for node in function.node]
    for part in (model, graph, *graph.node, *graph.input, *graph.output, *graph.initializer, *model.functions, *inner):
        part.ClearField("doc_string")
        part.ClearField("metadata_props")


@contextlib.contextmanager
def _silence_exporter() -> Iterator[None]:
    """Hide the exporter's warnings about its own internals and about torchvision's absence."""
    logger = logging.getLogger("torch.onnx")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logger.setLevel(level)
