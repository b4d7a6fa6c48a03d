"""Exports the search network to other formats, and checks each file against ONNX Runtime."""

import random
import tempfile
import warnings
from collections.abc import Callable
from pathlib import Path

import chess
import numpy as np
import safetensors.torch
import torch
from torch import Tensor

from ....game.errors import BoardcastError
from ...moves.mcts.batch_search import network_file
from ...moves.mcts.planes import encode, unpack_planes
from ...runtime import open_network
from .network import SearchNetwork

TOLERANCE = 1e-3
"""The largest difference allowed. Logits reach about 20, and runtimes add in different orders."""
CHECKED_POSITIONS = 64

Runnable = Callable[[Tensor], tuple[Tensor, Tensor]]


def export(weights: Path | None, out: Path) -> dict[Path, float]:
    """Write every format, and return each file with its largest difference from the source's outputs.

    If one differs by more than TOLERANCE, none is kept and BoardcastError is raised.
    """
    source = network_file(weights)
    network = SearchNetwork.load(source)
    planes = _test_positions()
    expected = _onnx_runner(source)(planes)
    with tempfile.TemporaryDirectory(dir=out) as scratch:
        differences: dict[Path, float] = {}
        for path, runnable in _write_formats(network, source, Path(scratch) / network.name).items():
            with torch.no_grad():
                errors = [
                    (actual - reference).abs().max()
                    for actual, reference in zip(runnable(planes), expected, strict=True)
                ]
            differences[path] = torch.stack(errors).max().item()
            if not differences[path] <= TOLERANCE:
                raise BoardcastError(f"{path.name} would differ from {source} by {differences[path]:.2g}")
        return {path.replace(out / path.name): difference for path, difference in differences.items()}


def _write_formats(network: SearchNetwork, source: Path, stem: Path) -> dict[Path, Runnable]:
    """Write every format, and return each file with a function that runs it as read back."""
    onnx, program, state, tensors, arrays = map(stem.with_suffix, (".onnx", ".pt2", ".pt", ".safetensors", ".npz"))
    weights = network.weights()
    onnx.write_bytes(source.read_bytes())
    torch.save(weights, state)
    tensors.write_bytes(safetensors.torch.save(weights))  # save_file makes a file that only its owner can read
    np.savez(arrays, allow_pickle=False, **{name: tensor.numpy() for name, tensor in weights.items()})
    traced = torch.export.export(network, network.example(), dynamic_shapes=[{0: torch.export.Dim.DYNAMIC}])
    with warnings.catch_warnings(action="ignore"), np.load(arrays) as stored:  # torch warns of its own buffers
        torch.export.save(traced, program)
        return {
            onnx: _onnx_runner(onnx),
            program: torch.export.load(program).module(),
            state: _network_with(torch.load(state, weights_only=True)),
            tensors: _network_with(safetensors.torch.load_file(tensors)),
            arrays: _network_with({name: torch.from_numpy(array) for name, array in stored.items()}),
        }


def _network_with(weights: dict[str, Tensor]) -> SearchNetwork:
    network = SearchNetwork.sized_for(weights)
    network.load_state_dict(weights)
    return network


def _onnx_runner(path: Path) -> Runnable:
    session = open_network(path)

    def run(planes: Tensor) -> tuple[Tensor, Tensor]:
        moves, value = map(torch.as_tensor, session.run(None, {"planes": planes.numpy()}))
        return moves, value

    return run


def _test_positions() -> Tensor:
    """Return the planes of some positions from a random game."""
    board = chess.Board()
    rng = random.Random(0)
    bitboards: list[bytes] = []
    while len(bitboards) < CHECKED_POSITIONS:
        moves = list(board.legal_moves)
        if not moves:
            break
        bitboards.append(encode(board, moves).bitboards)
        board.push(rng.choice(moves))

    return torch.from_numpy(unpack_planes(b"".join(bitboards)))
