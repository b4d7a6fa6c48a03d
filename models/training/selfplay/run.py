"""A whole training run: the starting network, self-play, and a match that decides whether its result is kept."""

import logging
import random
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from ...moves.mcts.batch_search import BatchSearch
from ..moves.rated_games import read_games
from .matches import SearchPlayer, match, openings
from .network import SearchNetwork
from .rounds import SelfPlayConfig, train_by_self_play
from .run_folder import RunFolder
from .start_positions import start_positions
from .supervised import create_initial_network

log = logging.getLogger(__name__)

MAX_START_GAMES = 10_000
START_GAMES_PER_SECOND = 10
"""A short run reads fewer games, since replaying them would take longer than self-play."""
SAMPLED_GAME_PLIES = 40
PROMOTION_SCORE = 0.52


def train_search(run: RunFolder, config: SelfPlayConfig, gate_games: int, stockfish: str | None) -> None:
    """Do what is left of a run, and publish the self-play network if it beats the best so far."""
    create_initial_network(run, stockfish, config.device)
    if not (run.self_play_checkpoint.exists() and run.result.exists()):
        run.publish(run.start_network)
    if not config.seconds:
        return

    rng = random.Random(config.seed)
    champion = BatchSearch(run.result)
    starts = _starts(run, champion, min(config.seconds * START_GAMES_PER_SECOND, MAX_START_GAMES), rng)
    network = SearchNetwork.load(run.start_network)
    network.deepen(run.progress.beginning.blocks)
    train_by_self_play(network, starts, config, run.self_play_checkpoint)
    network.cpu().save(run.self_play_network)
    if run.self_play_network.read_bytes() == run.result.read_bytes():
        return

    candidate = SearchPlayer(BatchSearch(run.self_play_network), config.simulations)
    opponent = SearchPlayer(champion, config.simulations)
    gate = match(candidate, opponent, openings(champion, (gate_games + 1) // 2, rng), adjudicate=True)
    promoted = gate.score >= PROMOTION_SCORE
    if promoted:
        run.publish(run.self_play_network)
    log.info(
        "The self-play network scored %s against the best so far, and is %s", gate, "kept" if promoted else "dropped"
    )


def _starts(run: RunFolder, searcher: BatchSearch, game_count: int, rng: random.Random) -> NDArray[np.int64]:
    """Return positions from the run's first games or, if it has none, from games drawn from the network's priors."""
    files = run.progress.beginning.games
    if files:
        return start_positions((game.moves() for game in islice(read_games(*files), game_count)), rng)
    boards = openings(searcher, game_count, rng, SAMPLED_GAME_PLIES)
    return start_positions((board.move_stack for board in boards), rng)
