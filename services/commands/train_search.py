"""`boardcast train search` and `boardcast export`: the network under the tree search."""

import logging
from pathlib import Path
from typing import Annotated

import typer
from filelock import FileLock, Timeout

from ...game.errors import BoardcastError
from ...models.training.requirements import require_train_extra, require_writable

log = logging.getLogger(__name__)

MOST_POSITIONS = 20_000_000
"""They are all held in memory, at about 1 GB a million."""


def search(
    games: Annotated[list[Path] | None, typer.Argument(help="Rated games for a supervised start.")] = None,
    out: Annotated[Path, typer.Option(help="The folder for search.onnx and the run's files.")] = Path("weights"),
    start: Annotated[
        str | None,
        typer.Option(help="shipped, nothing, or an ONNX file.", show_default="nothing with games, else shipped"),
    ] = None,
    engine: Annotated[str | None, typer.Option(help="Stockfish, which labels the games' positions.")] = None,
    positions: Annotated[int, typer.Option(min=10, max=MOST_POSITIONS, help="How many to label.")] = 500_000,
    steps: Annotated[int, typer.Option(min=1, help="Of the supervised start.")] = 9000,
    rounds: Annotated[int, typer.Option(min=0, max=999, help="Of self-play in all. Raise it to go on.")] = 3,
    round_games: Annotated[int, typer.Option(min=1, max=50_000, help="Games of self-play in a round.")] = 150,
    gate_games: Annotated[int, typer.Option(min=2, max=10_000, help="A challenger's games to prove itself.")] = 60,
    simulations: Annotated[int, typer.Option(min=2, max=2000, help="For each move of those games.")] = 32,
    seed: Annotated[int, typer.Option(min=0, max=2**30)] = 0,
) -> None:
    """Train the search model by self-play. After Ctrl-C or a crash, the same command goes on where it stopped."""
    require_train_extra()
    require_writable(out / "search")
    from ...models.moves.engine import find_engine
    from ...models.training.selfplay.loop import Effort, play_round
    from ...models.training.selfplay.start import begin
    from ...models.training.selfplay.workspace import Beginning, Workspace

    beginning = Beginning(start=start, seed=seed)
    if games:
        files = tuple(path.resolve() for path in games)
        beginning = Beginning(games=files, positions=positions, steps=steps, start=start, seed=seed)
    try:
        with FileLock(out / "search" / "lock", blocking=False):
            workspace = Workspace(out, beginning)
            begin(workspace, find_engine(engine))
            workspace.publish()
            while len(workspace.progress.rounds) < rounds:
                play_round(workspace, Effort(round_games, simulations, gate_games))
                workspace.publish()
    except Timeout as error:
        raise BoardcastError(f"{out}: another run is training the search model there") from error
    except OSError as error:
        raise BoardcastError(f"{error.filename or out}: {error.strerror}") from error
    typer.echo(workspace.result)


def export(
    out: Annotated[Path, typer.Argument(help="The folder to write to.")],
    weights: Annotated[Path | None, typer.Option(help="A folder that training wrote.", show_default="shipped")] = None,
) -> None:
    """Write the search model's network for ONNX, PyTorch, safetensors and NumPy, checked for equal outputs."""
    require_train_extra()
    require_writable(out)
    from ...models.training.selfplay.export import export as write_formats

    for path, difference in write_formats(weights, out).items():
        log.info("%s: outputs differ by at most %.1g", path.name, difference)
        typer.echo(path)
