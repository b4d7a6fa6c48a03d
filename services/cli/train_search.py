"""`boardcast train search` and `boardcast export`: the network that guides the tree search."""

import logging
import os
from pathlib import Path
from typing import Annotated

import typer

from ...models.training.requirements import require_train_extra, require_writable
from .train_common import DEFAULT_OUT, DeviceOption, SeedOption, exclusive_run

log = logging.getLogger(__name__)

MAX_POSITIONS = 20_000_000
"""All positions are held in memory, at about 2 GB a million."""
DEFAULT_THREADS = 5


def search(
    games: Annotated[
        list[Path] | None, typer.Argument(help="Files of rated games, to learn from and to start self-play from.")
    ] = None,
    out: Annotated[Path, typer.Option(help="The folder for search.onnx and the run's files.")] = DEFAULT_OUT,
    start: Annotated[
        str | None,
        typer.Option(
            help="The weights to start from: shipped, nothing, or an ONNX file.",
            show_default="nothing with supervised training, else shipped",
        ),
    ] = None,
    engine: Annotated[str | None, typer.Option(help="The Stockfish program that labels the games' positions.")] = None,
    positions: Annotated[int, typer.Option(min=10, max=MAX_POSITIONS, help="How many positions to label.")] = 500_000,
    steps: Annotated[int, typer.Option(min=0, help="Steps of supervised training on the games. 0 skips it.")] = 9000,
    blocks: Annotated[int, typer.Option(min=3, max=40, help="Deepen the network to this many blocks.")] = 3,
    seconds: Annotated[int, typer.Option(min=0, help="Total seconds of self-play. Raise it to continue.")] = 1200,
    simulations: Annotated[
        int, typer.Option(min=2, max=500, help="Tree search simulations for each move of self-play.")
    ] = 32,
    gate_games: Annotated[
        int, typer.Option(min=2, max=10_000, help="Games that the new network plays against the best so far.")
    ] = 60,
    threads: Annotated[
        int | None, typer.Option(min=1, max=64, help="Threads that play games.", show_default="the cores, at most 5")
    ] = None,
    device: DeviceOption = "auto",
    seed: SeedOption = 0,
) -> None:
    """Train the search model by self-play. After Ctrl-C or a crash, run the same command again to resume."""
    require_train_extra()
    require_writable(out / "search")
    from ...models.moves.uci_client import find_engine
    from ...models.training.device import device_named
    from ...models.training.selfplay.rounds import SelfPlayConfig
    from ...models.training.selfplay.run import train_search
    from ...models.training.selfplay.run_folder import InitialNetworkConfig, RunFolder

    initial_config = InitialNetworkConfig(start=start, blocks=blocks, seed=seed)
    if games:
        files = tuple(path.resolve() for path in games)
        initial_config = initial_config.model_copy(update={"games": files, "positions": positions, "steps": steps})
    threads = threads or min(os.cpu_count() or 1, DEFAULT_THREADS)
    config = SelfPlayConfig(seconds, simulations, threads, device_named(device), seed)

    with exclusive_run(out / "search" / "lock", out, "training the search model"):
        run_folder = RunFolder(out, initial_config)
        train_search(run_folder, config, gate_games, find_engine(engine))
    typer.echo(run_folder.result)


def export(
    out: Annotated[Path, typer.Argument(help="The folder to write to.")],
    weights: Annotated[Path | None, typer.Option(help="A folder that training wrote.", show_default="shipped")] = None,
) -> None:
    """Export the search model's network as ONNX, PyTorch, safetensors and NumPy, and check that they agree."""
    require_train_extra()
    require_writable(out)
    from ...models.training.selfplay.export import export as write_formats

    for path, difference in write_formats(weights, out).items():
        log.info("%s: outputs differ by at most %.1g", path.name, difference)
        typer.echo(path)
