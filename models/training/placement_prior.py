"""Train the model of where pieces stand in real games, which helps to read single photos.

    python -m boardcast.models.training.placement_prior GAMES.tsv.xz placements.npz

Each line of the file is a game: tab-separated fields, the time control third and the SAN moves last.
"""

import lzma
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Annotated

import chess
import numpy as np
import torch
import typer
from torch import Tensor, nn

from ...game.placement import KINDS
from ...game.reading import Cells

HIDDEN = 256
BATCH = 256
RATE = 6e-3
HELD_OUT = 0.02
MASTERS_KEPT = 1 / 5
"""Most of the file is master chess, and most photos are not."""


class Network(nn.Module):
    """Each square's piece given those before it, as a NADE: `vision.placements` runs the same sums in NumPy."""

    def __init__(self) -> None:
        super().__init__()
        self.start = nn.Parameter(torch.zeros(HIDDEN))
        self.anywhere = nn.Parameter(torch.randn(KINDS, HIDDEN) * 0.05)  # shared by the squares, so it can count
        self.here = nn.Parameter(torch.randn(64, KINDS, HIDDEN) * 0.05)
        self.outputs = nn.Parameter(torch.zeros(64, HIDDEN, KINDS))
        self.biases = nn.Parameter(torch.zeros(64, 1, KINDS))

    def inputs(self) -> Tensor:
        return self.here + self.anywhere

    def forward(self, cells: Tensor) -> Tensor:
        """The mean cost of a placement, in nats."""
        hidden, logits = self.start.expand(len(cells), -1), []
        seen = torch.eye(KINDS)[cells.T]
        for one_hot, inputs, outputs in zip(seen, self.inputs(), self.outputs, strict=True):
            logits.append(hidden.relu() @ outputs)
            hidden = torch.addmm(hidden, one_hot, inputs)
        return -((torch.stack(logits) + self.biases).transpose(1, 2).log_softmax(1) * seen.transpose(1, 2)).sum() / len(
            cells
        )


def games_in(path: Path, random: np.random.Generator) -> Iterator[list[str]]:
    with lzma.open(path, "rt", encoding="utf-8") as lines:
        for line in lines:
            fields = line.split("\t")
            if fields[2] != "otb" or random.random() < MASTERS_KEPT:
                yield fields[-1].split()


def placements_in(moves: list[str]) -> Cells:
    """Every position of a game up to its first illegal move, if it has one."""
    board, masks = chess.Board(), []
    for move in [*moves, "end"]:
        pieces = (board.pawns, board.knights, board.bishops, board.rooks, board.queens, board.kings)
        masks.append((*pieces, board.occupied_co[chess.BLACK]))
        try:
            board.push_san(move)
        except ValueError:
            break
    bits = np.unpackbits(np.array(masks, ">u8").view(np.uint8), bitorder="little").reshape(-1, 7, 64)
    return (np.array([1, 2, 3, 4, 5, 6, 6], np.uint8) @ bits).astype(np.int8)


def fit(placements: Cells, steps: int, random: np.random.Generator) -> Network:
    network = Network()
    optimiser = torch.optim.AdamW(network.parameters(), RATE, weight_decay=0.02, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, RATE, total_steps=steps, pct_start=0.05)
    for step in range(steps):
        loss = network(torch.from_numpy(placements[random.integers(len(placements), size=BATCH)]).long())
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
        if step % 1000 == 0:
            typer.echo(f"step {step}: {loss.item():.1f} nats", err=True)
    return network


def main(
    games: Annotated[Path, typer.Argument(exists=True, dir_okay=False)],
    out: Path,
    count: Annotated[int, typer.Option(min=2, help="How many games to learn from.")] = 60_000,
    steps: Annotated[int, typer.Option(min=50)] = 10_000,
) -> None:
    torch.manual_seed(0)
    random = np.random.default_rng(0)
    played = [placements_in(moves) for moves in islice(games_in(games, random), count)]
    held_out = max(1, int(len(played) * HELD_OUT))
    network = fit(np.concatenate(played[held_out:]), steps, random)
    with torch.no_grad():
        cost = network(torch.from_numpy(np.concatenate(played[:held_out])[::10]).long())
        weights = {
            "start": network.start,
            "inputs": network.inputs(),
            "outputs": network.outputs,
            "biases": network.biases,
        }
        np.savez_compressed(out, allow_pickle=False, **{name: value.half().numpy() for name, value in weights.items()})
    typer.echo(f"{cost:.1f} nats a placement in {held_out} games not trained on")


if __name__ == "__main__":
    typer.run(main)
