"""`boardcast uci`."""

from typing import Annotated

import typer

from ...game.advice import MIDDLING_RATING
from .suggest import Elo, Model, ModelWeights, RatingScale, lines_of_input

LONGEST_COMMAND = 100_000
"""Characters: room for the longest game that the rules allow."""


def uci(
    elo: Elo = MIDDLING_RATING,
    model: Model = None,
    scale: RatingScale = "online",
    weights: ModelWeights = None,
    seed: Annotated[int | None, typer.Option(metavar="N", help="Makes its choices repeatable.")] = None,
) -> None:
    """Play as a person of that rating would, as an engine in any chess GUI."""
    from ...models.moves.catalogue import open_model
    from ...models.moves.encoding import pace_of_scale
    from ...models.moves.uci import UciPlayer

    player = UciPlayer(open_model(model, weights), elo or MIDDLING_RATING, pace_of_scale(scale), seed)
    for line in lines_of_input(LONGEST_COMMAND):
        if line.split()[0] == "quit":
            return
        for reply in player.hear(line if len(line) < LONGEST_COMMAND else "position"):
            typer.echo(reply)
