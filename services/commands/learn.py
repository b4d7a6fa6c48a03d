"""`boardcast learn`: fit the reader to a club's own boards."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from ...game.errors import BoardcastError
from ...models.training.requirements import require_train_extra, require_writable

log = logging.getLogger(__name__)


def learn(
    folder: Annotated[Path, typer.Argument(help="Videos or folders of stills, each best with a PGN of the same name.")],
    out: Annotated[Path, typer.Option(help="The folder for reader.onnx; give it to --weights later.")] = Path(
        "weights"
    ),
    weights: Annotated[Path | None, typer.Option(help="Start from this folder's weights.")] = None,
    effort: Annotated[float, typer.Option(min=0.05, max=10, help="Scales the time spent on training.")] = 1.0,
    seed: Annotated[int, typer.Option(min=0, max=2**30)] = 0,
) -> None:
    """Learn a club's boards from its recorded games. The result is kept only if it measures better."""
    require_train_extra()
    from ...models.training.club.tuning import tune
    from ...models.training.networks.vision import ReaderNetwork
    from ...models.vision.choice import Vision
    from ..club import examples_of, find_games

    games = find_games(folder)
    require_writable(out)
    former = ReaderNetwork.load(weights / "reader.onnx" if weights and (weights / "reader.onnx").is_file() else None)
    outcome = tune(
        former, [examples_of(game, Vision(reader="grid", weights=weights)) for game in games], effort=effort, seed=seed
    )
    log.info("Your boards, held out: %s", outcome.club)
    if outcome.others:
        log.info("Other sets, rendered: %s", outcome.others)
    if not outcome.better:
        cause = "it forgot too much of other sets" if outcome.forgot else "it reads your boards no better"
        raise BoardcastError(f"the new reader was not kept: {cause}")
    outcome.reader.save(out / "reader.onnx")
    log.info("Use it with --weights %s", out)
    typer.echo(out / "reader.onnx")
