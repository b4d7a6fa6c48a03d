"""`boardcast train int8` and `boardcast train distilled`: quicker forms of a reader."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from filelock import FileLock, Timeout

from ...game.errors import BoardcastError
from ...models.training.requirements import require_train_extra, require_writable

if TYPE_CHECKING:
    from ...models.training.quick.making import Recipe

log = logging.getLogger(__name__)

MOST_VIEWS = 50_000
"""Each takes 0.34 MB of memory."""
USUAL = {"cpu": (1280, 300, 8), "cuda": (20_000, 20_000, 64)}
"""Views, steps and batch, for distilling."""

Folder = Annotated[Path, typer.Option(help="The folder of the reader.onnx to make it from; the shipped one if none.")]
Photos = Annotated[list[Path] | None, typer.Option(help="A folder of photos with corners. May be repeated.")]
Meshes = Annotated[Path | None, typer.Option(help="A folder of piece sets to render beside our own.")]
Seed = Annotated[int, typer.Option(min=0, max=2**30)]
Device = Literal["auto", "cpu", "cuda"]


def int8(
    out: Folder = Path("weights"),
    photos: Photos = None,
    meshes: Meshes = None,
    views: Annotated[int, typer.Option(min=2, max=256, help="Boards to measure its layers on.")] = 256,
    seed: Seed = 0,
    device: Device = "auto",
) -> None:
    """Round a reader to whole numbers, which a CPU runs several times as fast."""
    require_train_extra()
    from ...models.training.quick.making import Recipe

    _make(Recipe(views, seed, tuple(photos or ()), meshes), out, device, f"--weights {out}")


def distilled(
    out: Folder = Path("weights"),
    width: Annotated[float, typer.Option(min=0.1, max=1, help="The share of the inner channels to keep.")] = 0.7,
    photos: Photos = None,
    meshes: Meshes = None,
    views: Annotated[
        int | None, typer.Option(min=2, max=MOST_VIEWS, show_default="20,000 on a GPU, 1,280 on a CPU")
    ] = None,
    steps: Annotated[int | None, typer.Option(min=0, show_default="20,000 on a GPU, 300 on a CPU")] = None,
    batch: Annotated[int | None, typer.Option(min=1, max=1024, show_default="64 on a GPU, 8 on a CPU")] = None,
    seed: Seed = 0,
    device: Device = "auto",
) -> None:
    """Teach a thinner reader to answer as the full one does, and round it to whole numbers."""
    require_train_extra()
    from ...models.training.device import device_named
    from ...models.training.quick.distilling import Course
    from ...models.training.quick.making import Recipe

    usual_views, usual_steps, usual_batch = USUAL[device_named(device).type]
    course = Course(width, usual_steps if steps is None else steps, batch or usual_batch)
    recipe = Recipe(views or usual_views, seed, tuple(photos or ()), meshes, course)
    _make(recipe, out, device, f"boardcast worker --weights {out} --precision distilled")


def _make(recipe: "Recipe", out: Path, device: str, use: str) -> None:
    from ...models.training.device import device_named
    from ...models.training.quick.making import make_quick

    require_writable(out)
    try:
        with FileLock(out / ".reader.lock", blocking=False):
            outcome = make_quick(recipe, out, device_named(device))
    except Timeout as error:
        raise BoardcastError(f"{out}: another run is making a quick reader there") from error
    except OSError as error:
        raise BoardcastError(f"{error.filename or out}: {error.strerror}") from error
    log.info("It reads %d of %d held-out squares otherwise than the full reader", outcome.changed, outcome.squares)
    log.info("Use it with %s", use)
    typer.echo(outcome.path)
