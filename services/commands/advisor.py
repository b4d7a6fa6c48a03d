"""`boardcast advisor`."""

from typing import Annotated

import typer

from .options import Redis, VitalsHost, VitalsPort


def advisor(
    redis: Redis,
    model: Annotated[str | None, typer.Option(metavar="NAME", help="The move model, as for `suggest`.")] = None,
    engine: Annotated[
        str | None,
        typer.Option(metavar="PROGRAM", help="A UCI engine, or `none`.", show_default="Stockfish, if installed"),
    ] = None,
    host: VitalsHost = "127.0.0.1",
    port: VitalsPort = None,
) -> None:
    """Work out suggestions and evaluations for a `store`. Each advisor uses one core; start any number."""
    from contextlib import closing
    from functools import partial

    from ...models.moves.panel import LocalPanel
    from ..roles.advising import ADVISOR, advise
    from ..roles.running import run_role

    with closing(LocalPanel(model, engine)) as panel:
        panel.start()
        run_role(ADVISOR, redis, partial(advise, panel), host=host, port=port)
