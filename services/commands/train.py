"""`boardcast train`: each network has a command of its own."""

import logging
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from filelock import FileLock, Timeout
from typer.core import TyperGroup

from ...game.errors import BoardcastError
from ...models.training.requirements import require_train_extra, require_writable
from .train_detectors import dino, yolo
from .train_diffusion import diffusion
from .train_quick import distilled, int8
from .train_search import search

log = logging.getLogger(__name__)

USUAL_STEPS = {"reader": 7500, "finder": 2000}
GPU_STEPS, GPU_BATCH, CPU_BATCH = 11_000, 2048, 64


class _NetworkAnywhere(TyperGroup):
    """Options may stand before the network's name as well as after it. Each of them takes a value."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:  # noqa: ANN401
        at = 0
        while at < len(args) and args[at].startswith("--") and args[at] != "--help":
            at += 1 if "=" in args[at] or args[at] == "--" else 2
        return super().parse_args(ctx, [*args[at : at + 1], *args[:at], *args[at + 1 :]])


train = typer.Typer(
    cls=_NetworkAnywhere, help="Train a network. After Ctrl-C or a crash, the same command goes on where it stopped."
)


@train.command("finder", help="Train the finder on rendered scenes and labelled photos.")
@train.command("reader", help="Train the reader on rendered scenes and labelled photos.")
def vision(
    context: typer.Context,
    out: Annotated[Path, typer.Option(help="The folder for the ONNX file and its checkpoint.")] = Path("weights"),
    start: Annotated[str, typer.Option(help="shipped, imagenet, or an ONNX file of this network.")] = "shipped",
    steps: Annotated[int | None, typer.Option(min=1, show_default="7500 for the reader, 2000 for the finder")] = None,
    batch: Annotated[int, typer.Option(min=1, max=1024, help="Rendered scenes in each step.")] = 96,
    rate: Annotated[float | None, typer.Option(min=1e-7, max=1, help="The highest learning rate.")] = None,
    photos: Annotated[list[Path] | None, typer.Option(help="A folder of labelled photos. May be repeated.")] = None,
    meshes: Annotated[Path | None, typer.Option(help="A folder of piece sets to render beside our own.")] = None,
    check: Annotated[int, typer.Option(min=1, help="Rendered scenes to measure it on, before and after.")] = 200,
    seed: Annotated[int, typer.Option(min=0, max=2**30)] = 0,
    device: Literal["auto", "cpu", "cuda"] = "auto",
) -> None:
    require_train_extra()
    require_writable(out)
    from ...models.training.objectives import FINDER, READER
    from ...models.training.trainer import Recipe, Trainer

    network = str(context.info_name)
    objective = READER if network == "reader" else FINDER
    recipe = Recipe(steps or USUAL_STEPS[network], batch, start, rate, seed, meshes, tuple(photos or ()))
    trainer = Trainer(objective, recipe, out, device)
    log.info("Before: %.2f%% of %s wrong in %d rendered scenes", 100 * trainer.error_rate(check), objective.unit, check)
    result = trainer.run()
    log.info("After: %.2f%% wrong. Use it with --weights %s", 100 * trainer.error_rate(check), out)
    if objective is READER:
        log.info("To make it quick on a CPU, run: boardcast train int8 --out %s", out)
    typer.echo(result)


@train.command()
def human(
    files: Annotated[
        list[Path], typer.Argument(metavar="GAMES...", help="Rated games: PGN or a table, packed or not.")
    ],
    out: Annotated[Path, typer.Option(help="The folder for the model's three files.")] = Path("weights"),
    start: Annotated[str, typer.Option(help="The trunk to begin with: shipped, fresh, or an ONNX file.")] = "shipped",
    steps: Annotated[
        int | None, typer.Option(min=0, help="Of the trunk.", show_default=f"{GPU_STEPS} on a GPU, 0 on a CPU")
    ] = None,
    batch: Annotated[
        int | None,
        typer.Option(
            min=1, max=16384, help="Positions a step.", show_default=f"{GPU_BATCH} on a GPU, {CPU_BATCH} on a CPU"
        ),
    ] = None,
    rate: Annotated[float | None, typer.Option(min=1e-7, max=1, help="The trunk's highest learning rate.")] = None,
    effort: Annotated[float, typer.Option(min=0.001, max=20, help="Scales all that follows the trunk.")] = 1,
    games: Annotated[int, typer.Option(min=1, help="Read no more games than this.")] = 2_000_000,
    seed: Annotated[int, typer.Option(min=0, max=2**30)] = 0,
    device: Literal["auto", "cpu", "cuda"] = "auto",
) -> None:
    """Train the model of what people play on rated games."""
    require_train_extra()
    require_writable(out)
    from ...models.training.device import device_named
    from ...models.training.moves.trainer import Recipe, train_human

    chosen = device_named(device)
    usual_steps, usual_batch = (GPU_STEPS, GPU_BATCH) if chosen.type == "cuda" else (0, CPU_BATCH)
    steps = usual_steps if steps is None else steps
    recipe = Recipe(tuple(files), games, steps, batch or usual_batch, start, rate, effort, seed)
    try:
        with FileLock(out / ".human.lock", blocking=False):
            train_human(recipe, out, chosen)
    except Timeout as error:
        raise BoardcastError(f"{out}: another run is training the human model there") from error
    except OSError as error:
        raise BoardcastError(f"{error.filename or out}: {error.strerror}") from error
    log.info("Use it with: boardcast suggest --weights %s", out)
    typer.echo(out)


train.command("yolo-corners", help="Train the finder `yolo` on photos with a board's corners.")(yolo)
train.command("yolo-pieces", help="Train the reader `yolo` on photos with boxes or positions.")(yolo)
train.command()(dino)
train.command()(int8)
train.command()(distilled)
train.command()(diffusion)
train.command()(search)
