"""`boardcast ingest`."""

from typing import Annotated

import typer

from ...game.errors import BoardcastError
from ..threads import leave_cores_to_boards
from .options import Fen, Finder, Redis, VitalsHost, VitalsPort, Weights


def ingest(
    redis: Redis,
    camera: Annotated[
        list[str] | None,
        typer.Option(
            metavar="SOURCE",
            help="As for `serve`: one for each board. The ingest also takes its share of the console's cameras.",
        ),
    ] = None,
    first_board: Annotated[int, typer.Option(min=1, metavar="N", help="The number of the first --camera's board.")] = 1,
    fen: Fen = None,
    finder: Finder = None,
    weights: Weights = None,
    host: VitalsHost = "127.0.0.1",
    port: VitalsPort = None,
) -> None:
    """Decode cameras for a `store`, and send the boards that have changed to its workers. Start any number."""
    leave_cores_to_boards()
    from ...broadcast.documents import MAX_BOARD
    from ...game.fen import parse_fen
    from ...models.vision.choice import Vision
    from ...stream.sources import open_source
    from ..roles.ingest import Ingest
    from ..roles.letters import INGEST
    from ..roles.running import run_role

    if first_board + len(camera or ()) - 1 > MAX_BOARD:
        raise BoardcastError(f"boards are numbered up to {MAX_BOARD}")
    if fen is not None:
        parse_fen(fen)
    if (own := Vision(weights=weights).own).is_one_file and own.pieces:
        raise BoardcastError(f"{weights}: this model detects pieces, which is the workers' job: give it to them")
    vision = Vision.checked(finder, "grid", weights)
    sources = dict(enumerate(map(open_source, camera or ()), first_board))
    run_role(INGEST, redis, Ingest(sources, fen, vision).run, host=host, port=port)
