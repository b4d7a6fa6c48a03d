"""`boardcast train`: the vision networks, from rendered scenes and labelled photos."""

import logging
from pathlib import Path
from typing import Annotated, Literal

import typer

from ...models.training.requirements import require_train_extra, require_writable

log = logging.getLogger(__name__)

USUAL_STEPS = {"reader": 7500, "finder": 2000}


def train(
    network: Annotated[Literal["reader", "finder"], typer.Argument(help="Which network.")],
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
    """Train the reader or the finder. After Ctrl-C or a crash, the same command goes on where it stopped."""
    require_train_extra()
    require_writable(out)
    from ...models.training.objectives import FINDER, READER
    from ...models.training.trainer import Recipe, Trainer

    objective = READER if network == "reader" else FINDER
    recipe = Recipe(steps or USUAL_STEPS[network], batch, start, rate, seed, meshes, tuple(photos or ()))
    trainer = Trainer(objective, recipe, out, device)
    log.info("Before: %.2f%% of %s wrong in %d rendered scenes", 100 * trainer.error_rate(check), objective.unit, check)
    result = trainer.run()
    log.info("After: %.2f%% wrong. Use it with --weights %s", 100 * trainer.error_rate(check), out)
    typer.echo(result)
