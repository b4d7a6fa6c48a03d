"""`boardcast train`, which has a subcommand for each network. The `train_*` modules hold the remaining ones."""

import logging
import math
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from ...models.training.requirements import require_train_extra, require_writable
from .train_common import DEFAULT_OUT, DeviceOption, MeshesOption, SeedOption, exclusive_run
from .train_detectors import dino, yolo
from .train_diffusion import diffusion
from .train_quick import distilled, int8
from .train_search import search

DEFAULT_VISION_STEPS = {"reader": 7500, "finder": 2000}
HUMAN_GPU_STEPS = 11_000
HUMAN_GPU_BATCH = 2048
HUMAN_CPU_BATCH = 64

log = logging.getLogger(__name__)


class _OptionsFirstGroup(TyperGroup):
    """Accepts options that take a value before the network's name, as well as after it."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:  # noqa: ANN401
        index = 0
        while index < len(args):
            argument = args[index]
            if argument in ctx.help_option_names:
                # No network has been named yet, so the other options are unknown and would hide the help.
                return super().parse_args(ctx, [argument])
            if not argument.startswith("--"):
                return super().parse_args(ctx, [argument, *args[:index], *args[index + 1 :]])
            value_follows = "=" not in argument and argument != "--"
            index += 2 if value_follows else 1
        return super().parse_args(ctx, args)


train = typer.Typer(
    cls=_OptionsFirstGroup, help="Train a network. After Ctrl-C or a crash, run the same command again to resume."
)


@train.command("finder", help="Train the network that finds boards, on rendered scenes and labelled photos.")
@train.command("reader", help="Train the network that reads pieces, on rendered scenes and labelled photos.")
def vision(
    context: typer.Context,
    out: Annotated[Path, typer.Option(help="The folder for the ONNX file and its checkpoint.")] = DEFAULT_OUT,
    start: Annotated[
        str, typer.Option(help="The weights to start from: shipped, imagenet, or an ONNX file of this network.")
    ] = "shipped",
    steps: Annotated[
        int | None, typer.Option(min=1, help="Training steps.", show_default="7500 for the reader, 2000 for the finder")
    ] = None,
    seconds: Annotated[
        float, typer.Option(min=1, help="Fit the training into this time.", show_default="no limit")
    ] = math.inf,
    batch: Annotated[int, typer.Option(min=1, max=1024, help="Rendered scenes in each step.")] = 96,
    rate: Annotated[float | None, typer.Option(min=1e-7, max=1, help="The peak learning rate.")] = None,
    photos: Annotated[list[Path] | None, typer.Option(help="A folder of labelled photos. May be repeated.")] = None,
    meshes: MeshesOption = None,
    check: Annotated[int, typer.Option(min=1, help="Rendered scenes to test on, before and after training.")] = 200,
    seed: SeedOption = 0,
    device: DeviceOption = "auto",
) -> None:
    require_train_extra()
    require_writable(out)
    from ...models.training.objectives import FINDER, READER
    from ...models.training.trainer import VisionTrainer, VisionTrainingConfig

    network = str(context.info_name)
    objective = READER if network == "reader" else FINDER
    if steps is None:
        steps = DEFAULT_VISION_STEPS[network]
    config = VisionTrainingConfig(steps, batch, start, rate, seed, meshes, tuple(photos or ()))
    trainer = VisionTrainer(objective, config, out, device)

    log.info("Before: %.2f%% of %s wrong in %d rendered scenes", 100 * trainer.error_rate(check), objective.unit, check)
    result = trainer.run(seconds)
    log.info("After: %.2f%% wrong. Use it with --weights %s", 100 * trainer.error_rate(check), out)
    if objective is READER:
        log.info("To make it quick on a CPU, run: boardcast train int8 --out %s", out)
    typer.echo(result)


@train.command()
def human(
    files: Annotated[
        list[Path], typer.Argument(metavar="GAMES...", help="Files of rated games: PGN or tables, compressed or not.")
    ],
    out: Annotated[Path, typer.Option(help="The folder for the model's three files.")] = DEFAULT_OUT,
    start: Annotated[
        str, typer.Option(help="The transformer trunk to start from: shipped, fresh, or an ONNX file.")
    ] = "shipped",
    steps: Annotated[
        int | None,
        typer.Option(
            min=0, help="Training steps for the trunk.", show_default=f"{HUMAN_GPU_STEPS} on a GPU, 0 on a CPU"
        ),
    ] = None,
    seconds: Annotated[
        int | None, typer.Option(min=1, help="Shorten the trunk's training, so that it ends within this time.")
    ] = None,
    batch: Annotated[
        int | None,
        typer.Option(
            min=1,
            max=16384,
            help="Positions in each step.",
            show_default=f"{HUMAN_GPU_BATCH} on a GPU, {HUMAN_CPU_BATCH} on a CPU",
        ),
    ] = None,
    rate: Annotated[float | None, typer.Option(min=1e-7, max=1, help="The trunk's peak learning rate.")] = None,
    effort: Annotated[
        float, typer.Option(min=0.001, max=20, help="Multiplies the work done in the stages after the trunk.")
    ] = 1,
    games: Annotated[int, typer.Option(min=1, help="The most games to read.")] = 2_000_000,
    seed: SeedOption = 0,
    device: DeviceOption = "auto",
) -> None:
    """Train the model that predicts human moves, on rated games."""
    require_train_extra()
    require_writable(out)
    from ...models.training.device import device_named
    from ...models.training.moves.trainer import HumanTrainingConfig, train_human

    torch_device = device_named(device)
    on_gpu = torch_device.type == "cuda"
    if steps is None:
        steps = HUMAN_GPU_STEPS if on_gpu else 0
    if batch is None:
        batch = HUMAN_GPU_BATCH if on_gpu else HUMAN_CPU_BATCH

    config = HumanTrainingConfig(tuple(files), games, steps, batch, start, seconds or math.inf, rate, effort, seed)
    with exclusive_run(out / ".human.lock", out, "training the human model"):
        train_human(config, out, torch_device)
    log.info("Use it with: boardcast suggest --weights %s", out)
    typer.echo(out)


train.command("yolo-corners", help="Train the `yolo` finder, on photos labelled with a board's corners.")(yolo)
train.command("yolo-pieces", help="Train the `yolo` reader, on photos labelled with boxes or positions.")(yolo)
train.command()(dino)
train.command()(int8)
train.command()(distilled)
train.command()(diffusion)
train.command()(search)
