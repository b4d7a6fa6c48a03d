"""Makes the network that self-play begins with: a given one, or one trained on games labelled by Stockfish."""

import logging
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import chess
import torch

from ....game.errors import BoardcastError
from ...moves.mcts.batch_search import network_file
from ..checkpoints import load_checkpoint, save_checkpoint
from ..moves.rated_games import read_games
from .examples import SearchExamples
from .labelling import PositionLabeller
from .network import SearchNetwork
from .optimiser import SearchOptimiser, evaluate, rate_schedule
from .run_folder import RunFolder

log = logging.getLogger(__name__)

SHIPPED = "shipped"
NOTHING = "nothing"
POSITIONS_PER_FILE = 5000
BATCH_SIZE = 256
STEPS_PER_CHECKPOINT = 250


def create_initial_network(run: RunFolder, stockfish: str | None, device: torch.device) -> None:
    """Write the network that self-play starts from, unless it exists."""
    if run.start_network.exists():
        return

    beginning = run.progress.beginning
    torch.manual_seed(beginning.seed)
    start = beginning.start
    if not start:
        start = NOTHING if beginning.steps else SHIPPED

    if start == NOTHING:
        network = SearchNetwork()
    else:
        network = SearchNetwork.load(network_file(None if start == SHIPPED else Path(start)))

    if beginning.steps:
        network.deepen(beginning.blocks)
        _label_positions(run, stockfish)
        _train_supervised(run, network, device)

    run.save_progress()
    network.cpu().save(run.start_network)


def _label_positions(run: RunFolder, stockfish: str | None) -> None:
    """Label positions until there are enough, saving them and the progress after every file."""
    progress = run.progress
    beginning = run.progress.beginning
    if progress.positions_labelled >= beginning.positions or run.start_checkpoint.exists():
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

    labeller = PositionLabeller(boards(), stockfish, beginning.seed + progress.games_read)
    while True:
        examples = labeller.take(min(POSITIONS_PER_FILE, beginning.positions - progress.positions_labelled))
        if not examples:
            break
        examples.save(run.supervised_file(progress.lesson_files))
        progress.lesson_files += 1
        progress.positions_labelled += len(examples)
        run.save_progress()
        log.info("Labelled %d of %d positions", progress.positions_labelled, beginning.positions)

    if not progress.lesson_files:
        raise BoardcastError(f"{beginning.games[0]}: too few legal moves to learn from")


def _train_supervised(run: RunFolder, network: SearchNetwork, device: torch.device) -> None:
    """Train the network on the labelled positions. The first file is held out, if there are several."""
    steps = run.progress.beginning.steps
    files = run.supervised_files()
    held_out = SearchExamples.load(files.pop(0)).to(device) if len(files) > 1 else None
    examples = SearchExamples.join([SearchExamples.load(path) for path in files]).to(device)
    optimiser = SearchOptimiser(network.to(device))
    steps_done = load_checkpoint(run.start_checkpoint, "supervised", optimiser.parts, device)

    for first in range(steps_done, steps, STEPS_PER_CHECKPOINT):
        span = range(first, min(first + STEPS_PER_CHECKPOINT, steps))
        torch.manual_seed(run.progress.beginning.seed + first)
        losses = optimiser.learn(examples, BATCH_SIZE, [rate_schedule(step, step / steps) for step in span])
        save_checkpoint(run.start_checkpoint, "supervised", optimiser.parts, span.stop)
        log.info("Step %d of %d: policy loss %.3f, value error %.3f", span.stop, steps, *losses)

    if held_out:
        log.info("On positions held out: policy loss %.3f, value error %.3f", *evaluate(network, held_out))
