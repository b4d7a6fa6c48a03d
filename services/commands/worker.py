"""`boardcast worker`."""

import logging
from typing import Annotated

import typer

from ...game.errors import BoardcastError
from ..threads import leave_cores_to_boards
from .options import Reader, Redis, VitalsHost, VitalsPort, Weights

log = logging.getLogger(__name__)


def worker(
    redis: Redis,
    device: Annotated[
        str, typer.Option(metavar="NAME", help="auto, cpu, cuda, mps or torch-cpu. All but cpu need the extra `gpu`.")
    ] = "auto",
    precision: Annotated[str, typer.Option(metavar="NAME", help="auto, full, half, int8 or distilled.")] = "auto",
    finder: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="grid, yolo or grid+yolo, for ingests that were given no --finder themselves."
        ),
    ] = None,
    reader: Reader = None,
    weights: Weights = None,
    host: VitalsHost = "127.0.0.1",
    port: VitalsPort = None,
) -> None:
    """Read and track boards for a `store`, on a GPU if there is one. Start any number."""
    leave_cores_to_boards()
    from ...models.vision.choice import Vision
    from ...models.vision.reader import open_reader
    from ..roles.letters import WORKER
    from ..roles.running import run_role
    from ..roles.worker import BoardWorker

    if (own := Vision(weights=weights).own).is_one_file and own.corners:
        raise BoardcastError(f"{weights}: this model finds boards, which is the ingests' job: give it to them")
    grid = open_reader(own.reader, device=device, precision=precision)
    vision = Vision.checked(finder, reader, weights)
    log.info("Reading in %s, with the reader %s", grid.description, "+".join(vision.readers))
    run_role(WORKER, redis, BoardWorker(grid, vision).run, host=host, port=port)
