"""`boardcast train diffusion`: the planner that denoises a whole line."""

import shutil
from pathlib import Path
from typing import Annotated, Literal

import typer
from filelock import FileLock, Timeout

from ...game.errors import BoardcastError
from ...models.training.requirements import require_train_extra, require_writable

MOST_POSITIONS = 20_000_000
"""Each takes 41 kB of disk while the run lasts."""


def diffusion(
    games: Annotated[list[Path], typer.Argument(help="Rated games: PGN or tables, compressed or not.")],
    out: Annotated[Path, typer.Option(help="The folder for diffusion.onnx and the run's files.")] = Path("weights"),
    engine: Annotated[str | None, typer.Option(help="The UCI engine.", show_default="Stockfish")] = None,
    positions: Annotated[int, typer.Option(min=10, max=MOST_POSITIONS, help="How many to learn from.")] = 60_000,
    labelled: Annotated[int, typer.Option(min=10, help="How many of them the engine labels.")] = 15_000,
    depth: Annotated[int, typer.Option(min=4, max=30, help="Of the engine's search.")] = 6,
    passes: Annotated[float, typer.Option(min=0.01, max=1000, help="Over the lines that people played.")] = 1,
    batch: Annotated[int, typer.Option(min=1, max=4096, help="Positions in each step.")] = 24,
    rate: Annotated[float, typer.Option(min=1e-7, max=1, help="The highest learning rate.")] = 0.003,
    keep: Annotated[bool, typer.Option(help="Keep the encoded positions and labels for another run.")] = False,
    seed: Annotated[int, typer.Option(min=0, max=2**30)] = 0,
    device: Literal["auto", "cpu", "cuda"] = "auto",
) -> None:
    """Train the diffusion model. After Ctrl-C or a crash, the same command goes on where it stopped."""
    require_train_extra()
    from ...models.moves.engine import find_engine

    if not (program := find_engine(engine)):
        raise BoardcastError("the first stage learns from an engine: install Stockfish, or name one with --engine")
    work, result = out / "diffusion.work", out / "diffusion.onnx"
    require_writable(work)
    from ...models.training.device import device_named
    from ...models.training.diffusion.run import Recipe, train

    recipe = Recipe(tuple(games), program, positions, labelled, depth, passes, batch, rate, seed)
    try:
        with FileLock(work / "lock", blocking=False):
            train(recipe, work, device_named(device)).save(result)
    except Timeout as error:
        raise BoardcastError(f"{out}: another run is training the diffusion model there") from error
    except OSError as error:
        raise BoardcastError(f"{error.filename or out}: {error.strerror}") from error
    if not keep:
        shutil.rmtree(work, ignore_errors=True)
    typer.echo(result)
