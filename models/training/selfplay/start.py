"""The network that self-play begins with: a given one, or one taught from games and Stockfish's labels."""

import io
import logging
import pickle
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import chess
import torch

from ....game.errors import BoardcastError
from ...moves.search.searcher import network_file
from ..moves.games import read_games
from .examples import Examples
from .learner import Learner, fit
from .lessons import Lessons
from .network import SearchNetwork
from .workspace import Workspace, write_whole

log = logging.getLogger(__name__)

SHIPPED, NOTHING = "shipped", "nothing"
POSITIONS_PER_FILE = 5000
STEPS_PER_CHECKPOINT = 250


def begin(workspace: Workspace, stockfish: str | None) -> None:
    """Writes the network of round 0, unless it is there."""
    if workspace.network(0).exists():
        return
    beginning = workspace.progress.beginning
    torch.manual_seed(beginning.seed)
    start = beginning.start or (NOTHING if beginning.games else SHIPPED)
    if start == NOTHING:
        network = SearchNetwork()
    else:
        network = SearchNetwork.load(network_file(None if start == SHIPPED else Path(start)))
    if beginning.games:
        _label(workspace, stockfish)
        _teach(workspace, network)
    workspace.save_progress()
    network.save(workspace.network(0))


def _label(workspace: Workspace, stockfish: str | None) -> None:
    progress, beginning = workspace.progress, workspace.progress.beginning
    if progress.positions_labelled >= beginning.positions or workspace.checkpoint.exists():
        return
    if not stockfish:
        raise BoardcastError("labelling games needs Stockfish: install it, or name it with --engine")

    def boards() -> Iterator[chess.Board]:
        for game in islice(read_games(*beginning.games), progress.games_read, None):
            progress.games_read += 1
            board = chess.Board()
            for move in game.moves():
                board.push(move)
            yield board

    lessons = Lessons(boards(), stockfish, beginning.seed + progress.games_read)
    while examples := lessons.take(min(POSITIONS_PER_FILE, beginning.positions - progress.positions_labelled)):
        examples.save(workspace.lesson(progress.lesson_files))
        progress.lesson_files += 1
        progress.positions_labelled += len(examples)
        workspace.save_progress()
        log.info("Labelled %d of %d positions", progress.positions_labelled, beginning.positions)
    if not progress.lesson_files:
        raise BoardcastError(f"{beginning.games[0]}: too few legal moves to learn from")


def _teach(workspace: Workspace, network: SearchNetwork) -> None:
    steps, seed, files = workspace.progress.beginning.steps, workspace.progress.beginning.seed, workspace.lessons()
    held_out = Examples.load([files.pop(0)]) if len(files) > 1 else None
    examples, learner, checkpoint = Examples.load(files), Learner(network), workspace.checkpoint
    parts, step = (network, *learner.optimisers), 0
    if checkpoint.exists():
        try:
            step, *states = torch.load(checkpoint, weights_only=True)
        except (OSError, RuntimeError, EOFError, KeyError, pickle.UnpicklingError) as error:
            raise BoardcastError(f"{checkpoint}: damaged; delete it to teach the network again") from error
        for part, state in zip(parts, states, strict=True):
            part.load_state_dict(state)
        log.info("Going on from step %d", step)
    for first in range(step, steps, STEPS_PER_CHECKPOINT):
        span = range(first, min(first + STEPS_PER_CHECKPOINT, steps))
        learnt = learner.learn([examples], span, steps, seed)
        torch.save([span.stop, *(part.state_dict() for part in parts)], buffer := io.BytesIO())
        write_whole(checkpoint, buffer.getvalue())
        log.info("Step %d of %d: policy loss %.3f, value error %.3f", span.stop, steps, *learnt)
    if held_out:
        log.info("On positions held out: policy loss %.3f, value error %.3f", *fit(network, held_out))
