"""`boardcast worker`."""

import logging
from typing import Annotated

import typer

from ..threads import leave_cores_to_boards
from .options import Redis, VitalsHost, VitalsPort, Weights

log = logging.getLogger(__name__)


def worker(
    redis: Redis,
    device: Annotated[
        str, typer.Option(metavar="NAME", help="auto, cpu, cuda, mps or torch-cpu. All but cpu need the extra `gpu`.")
    ] = "auto",
    precision: Annotated[str, typer.Option(metavar="NAME", help="auto, full, half, int8 or distilled.")] = "auto",
    weights: Weights = None,
    host: VitalsHost = "127.0.0.1",
    port: VitalsPort = None,
) -> None:
    """Read and track boards for a `store`, on a GPU if there is one. Start any number."""
    leave_cores_to_boards()
    from ...models.vision.reader import open_reader
    from ..roles.letters import WORKER
    from ..roles.running import run_role
    from ..roles.worker import BoardWorker

    reader = open_reader(weights, device=device, precision=precision)
    log.info("Reading in %s", reader.description)
    run_role(WORKER, redis, BoardWorker(reader).run, host=host, port=port)
