"""`boardcast train yolo-corners`, `yolo-pieces` and `dino`."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from ...models.training.requirements import require_train_extra, require_writable

if TYPE_CHECKING:
    from ...models.training.detect.album import Album

log = logging.getLogger(__name__)

Datasets = Annotated[
    list[Path],
    typer.Argument(metavar="DATA...", help="YOLO folders, ChessReD's annotations.json, or folders of labelled photos."),
]
Folder = Annotated[Path, typer.Option(help="The folder for the network; give it to --weights later.")]
Meshes = Annotated[Path | None, typer.Option(help="A folder of piece sets to render beside our own.")]
Seed = Annotated[int, typer.Option(min=0, max=2**30)]
Device = Literal["auto", "cpu", "cuda"]


def yolo(
    context: typer.Context,
    data: Datasets,
    out: Folder = Path("weights"),
    start: Annotated[str, typer.Option(help="shipped, an ONNX file of this network, or its state dict.")] = "shipped",
    steps: Annotated[int, typer.Option(min=1)] = 2000,
    batch: Annotated[int, typer.Option(min=1, max=256, help="Pictures in each step.")] = 4,
    rate: Annotated[float, typer.Option(min=1e-7, max=1, help="The highest learning rate.")] = 3e-4,
    meshes: Meshes = None,
    seed: Seed = 0,
    device: Device = "auto",
) -> None:
    _prepare(out)
    from ...models.training.detect.album import Album, Recipe
    from ...models.training.detect.trainer import first_network, train_yolo
    from ...models.training.device import device_named

    name, chosen = str(context.info_name), device_named(device)
    recipe, network = Recipe(tuple(data), steps, batch, start, rate, seed, meshes), first_network(name, start)
    album = Album.of_boards(recipe) if name == "yolo-corners" else Album.of_pieces(recipe)
    result = train_yolo(network, album, out, chosen)
    _report(album, "finder" if name == "yolo-corners" else "reader", "yolo", result)


def dino(
    data: Datasets,
    out: Folder = Path("weights"),
    pictures: Annotated[int, typer.Option(min=1, max=100_000, help="Varied photos and rendered scenes.")] = 4000,
    crops: Annotated[int, typer.Option(min=1, max=32, help="Pieces cut from each picture.")] = 12,
    meshes: Meshes = None,
    seed: Seed = 0,
    device: Device = "auto",
) -> None:
    """Train the reader `dino` on photos with boxes or positions."""
    _prepare(out)
    from ...models.training.detect.album import Album, Recipe
    from ...models.training.detect.dino import train_dino
    from ...models.training.device import device_named

    chosen, album = (
        device_named(device),
        Album.of_pieces(Recipe(tuple(data), pictures, crops, seed=seed, meshes=meshes)),
    )
    _report(album, "reader", "dino", train_dino(album, out, chosen))


def _prepare(out: Path) -> None:
    from ...models.vision.detect.extra import require_detectors_extra

    require_detectors_extra("this")
    require_train_extra()
    require_writable(out)


def _report(album: "Album", part: str, name: str, result: Path) -> None:
    from ...models.training.detect.measure import measured

    for whose, weights in (("Shipped", None), ("Yours", result.parent)) if album.held_apart else ():
        log.info("%s, on the photos held apart: %s", whose, measured(part, name, weights, album.held_apart))
    log.info("Use it with --%s %s --weights %s", part, name, result.parent)
    typer.echo(result)
